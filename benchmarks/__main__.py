import os
import sys
from importlib import import_module

# Scale is first, because a child process inherits its parent's peak memory.
NAMES = (
    "scale", "peers", "loading", "screen", "pictures", "saving", "actions", "accuracy", "stages",
    "guarantee", "monitoring",
)  # fmt: skip

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(NAMES):
        sys.exit(f"There is no benchmark {min(unknown)}. The benchmarks are {', '.join(NAMES)}.")
    # As the `blend` command sets it.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # On these sizes, scikit-learn's boosting is fastest on one thread.
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    for name in sys.argv[1:] or NAMES:
        for title, table in import_module(f"benchmarks.{name}").main():
            print(
                f"\n{title}\n{table.to_string(index=False, float_format='{:.4g}'.format)}",
                flush=True,
            )
