"""Makes its own environment on first use. `run.py` opens the dashboard, `run.py test` runs the
tests, `run.py benchmark` the benchmarks, and any other words go to the `blend` command."""

import hashlib
import os
import re
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
# The benchmarks' peers hold some libraries back, so they get an environment of their own.
TASKS = {"test": ("pytest", ".venv"), "benchmark": ("benchmarks", ".venv-benchmark")}


def requirements(extra: str) -> list[str]:
    import tomllib  # Older Pythons lack it, and must get as far as being told so.

    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    own = (ROOT / "requirements.txt").read_text("utf-8").split()
    return [*own, *project["optional-dependencies"].get(extra, [])]


def cause(output: str) -> str:
    if re.search("ProxyError|ConnectionError|ConnectTimeout|SSLError|name resolution", output):
        return "The package server cannot be reached. The installation needs the internet, once."
    if re.search(
        "No matching distribution|Failed (to build|building)|ResolutionImpossible", output
    ):
        return (
            "A library has no ready-made version for this Python on this kind of computer. "
            "Try an earlier Python, such as 3.12."
        )
    return "The cause is above."


def environment(home: Path, extra: str) -> Path:
    """It holds the libraries alone. Blend itself runs from this folder."""
    python = home / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    needed = requirements(extra)
    done = home / f"installed-{hashlib.sha256(f'{ROOT}{needed}'.encode()).hexdigest()[:12]}"
    if not done.exists():
        print(f"Installing into {home}. This takes a minute or two, once.", file=sys.stderr)
        # Python 3.11 reads these in the local code page, and cannot start if that fails.
        for link in home.glob("[Ll]ib/**/site-packages/*blend*.pth"):
            if not link.read_bytes().isascii():
                link.unlink()
        if not any(home.glob("installed-*")):
            venv.create(home, with_pip=True)
        # An older Numba with a wheel is better than the newest, which would have to be compiled.
        wheels = "--prefer-binary", "--only-binary=numba,llvmlite"
        pip = [str(python), "-m", "pip", "install", "-q", *wheels, *needed]
        result = subprocess.run(
            pip, stderr=subprocess.PIPE, text=True, errors="replace", check=False
        )
        if result.returncode:
            print(
                f"{result.stderr}\nThe installation failed. {cause(result.stderr)}", file=sys.stderr
            )
            sys.exit(2)
        done.touch()
    return python


def main(words: list[str]) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036 (this runs before pip can check)
        sys.exit("Blend needs Python 3.11 or later.")
    module, home, extra = "blend", ".venv", ""
    if words and words[0] in TASKS:
        (module, home), extra, words = TASKS[words[0]], words[0], words[1:]
        os.chdir(ROOT)
        # The tests' workers are sent this folder's name in UTF-8, whatever the code page.
        os.environ["PYTHONIOENCODING"] = "utf-8"
    os.environ["PYTHONPATH"] = os.pathsep.join(
        filter(None, [str(ROOT), os.environ.get("PYTHONPATH")])
    )
    try:
        command = [str(environment(ROOT / home, extra)), "-m", module, *words]
        if os.name != "nt":
            os.execv(command[0], command)
        return subprocess.call(command)
    except (OSError, subprocess.CalledProcessError) as error:
        print(f"No environment could be made in {ROOT / home}: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
