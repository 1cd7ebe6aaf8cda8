"""Loading one large file and many small ones, beside just reading them with pandas."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import blend
from benchmarks.common import parts, timed


def beside_pandas(work, paths, **options):
    own = timed(partial(blend.load, paths, **options))[0]
    peer = timed(lambda: pd.concat(map(pd.read_csv, paths)))[0]
    return {"work": work, "Blend, s": own, "pandas, s": peer, "Blend ÷ pandas": own / peer}


def main():
    table, rows = parts(10**6, 0.05).table(), []
    with tempfile.TemporaryDirectory() as folder:
        table.to_csv(path := Path(folder) / "large.csv", index=False)
        rows.append(beside_pandas("1,000,000 parts", [path]))
        table.assign(id=np.repeat(table["id"].to_numpy()[::4], 4)).to_csv(path, index=False)
        rows.append(beside_pandas("1,000,000 views of 250,000 parts", [path], rows="views"))
        paths = [Path(folder) / f"lot{number}.csv" for number in range(5000)]
        for number, path in enumerate(paths):
            table[20 * number : 20 * number + 20].to_csv(path, index=False)
        rows += [beside_pandas(f"{n:,} files of 20 parts", paths[:n]) for n in (500, 5000)]
    yield "Loading", pd.DataFrame(rows)
