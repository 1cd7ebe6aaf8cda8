"""Every API call and command, from small inputs to large."""

import subprocess
import sys
import tempfile
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

import blend
from benchmarks.common import parts, timed
from blend.views.downloads import csv_bytes

NG_SHARES = {50: 0.4, 10_000: 0.05, 1_000_000: 0.01}
SIZES = list(product(NG_SHARES, (2, 20)))


def sample(n, models):
    return parts(n, NG_SHARES[n], models, "skewed", seed=11)


def calls(folder):
    def fresh(name="scores", **options):
        # A new dataset each time, so that nothing worked out for an earlier run is reused.
        data = blend.load(folder / f"{name}.csv", **options)
        return partial(data.only, data.models)

    first, later, lots = fresh(), fresh("next"), fresh("lots")
    variants, runs = fresh("variants", variant="variant"), fresh("runs", rows="repeats")
    data = first()
    rule, matrix = (
        blend.fit(data, "linear", max_escape=0.02),
        np.column_stack([*data.scores.values()]),
    )
    by_type = {data.table()["defect_type"][data.ng].iloc[0]: 0.05}
    found = {
        "load": lambda: blend.load(folder / "scores.csv"),
        "load, arrays": lambda: blend.load(data.ng, matrix),
        "evaluate": lambda: blend.evaluate(first()).summary(),
    }
    for method in ("linear", "power", "thresholds", "smooth", "boosting", "two-stage"):
        found[f"search, {method}"] = lambda method=method: blend.search(first(), method)
    return found | {
        "compare, every row": lambda: blend.compare(first()).summary(),
        "catches": lambda: blend.catches(first()).table(),
        "without": lambda: blend.without(first()).table(),
        "stages": lambda: blend.stages(first()).summary(),
        "fit": lambda: blend.fit(first()).summary(),
        "fit, with a limit": lambda: blend.fit(first(), max_escape=0.02).summary(),
        "fit, limit by type": lambda: blend.fit(first(), max_escape_by_type=by_type).summary(),
        "fit, by variant": lambda: blend.fit(variants(), max_escape=0.02).summary(),
        "BlendClassifier": lambda: blend.BlendClassifier().fit(matrix, data.ng).predict(matrix),
        "apply": lambda: blend.apply(rule, later()).table(),
        "verify": lambda: blend.verify(rule, later()).summary(),
        "repeatability": lambda: blend.repeatability(rule, runs()).summary(),
        "monitor, 20 lots": lambda: blend.monitor(rule, lots()).summary(),
        "change": lambda: blend.change(rule, "model1", later()).summary(),
        "export, Excel": lambda: blend.export(rule, "excel"),
        "report": lambda: blend.report(rule, first()),
    }


def commands(folder):
    def run(words):
        line = [sys.executable, "-m", "blend", *words.split()]
        if subprocess.run(line, cwd=folder, capture_output=True, check=False).returncode > 1:
            raise SystemExit(f"blend {words} failed.")

    lines = (
        "--help",
        "evaluate scores.csv",
        "search scores.csv --method power",
        "fit scores.csv --max-escape 0.02 --out rule.json",
        "apply rule.json next.csv --out out.csv",
        "verify rule.json next.csv",
        "repeatability rule.json runs.csv",
        "monitor rule.json lots.csv",
        "change rule.json model1 next.csv",
        "export rule.json --to c --out rule.c",
        "report rule.json scores.csv --out report.html",
    )
    return {f"blend {words.split()[0]}": partial(run, words) for words in lines}


def main():
    blend.compare(sample(50, 3)).summary()
    table = {}
    with tempfile.TemporaryDirectory() as name:
        for n, models in SIZES:
            write_files(folder := Path(name), n, models)
            jobs = calls(folder) | commands(folder)
            table[f"{n:,} × {models}"] = {name: timed(job, 3, 1.5)[0] for name, job in jobs.items()}
    yield "Median seconds, by parts × models", pd.DataFrame(table).reset_index(names="work")


def write_files(folder, n, models):
    """The first parts, and other parts as variants, as three runs of each, and as 20 lots."""
    other = parts(n, NG_SHARES[n], models, "skewed", seed=12).table()
    other["id"] = "n" + other["id"].astype(str)
    rng, scores = np.random.default_rng(0), list(other.filter(like="model"))
    runs = pd.concat([other.head(n // 3)] * 3, ignore_index=True)
    runs[scores] += rng.normal(0, 0.05, (len(runs), models))
    files = {
        "scores": sample(n, models).table(),
        "next": other,
        "variants": other.assign(variant=rng.choice(["cover", "housing", "bracket"], n)),
        "runs": runs,
        "lots": other[["id", *scores]].assign(lot=[f"L{20 * row // n:02}" for row in range(n)]),
    }
    for name, table in files.items():
        (folder / f"{name}.csv").write_bytes(csv_bytes(table))
