"""False alarms on stable lots, and how soon a change is named, beside Laney's p' chart."""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import blend
from blend.analysis.lot_figures import figures
from blend.analysis.signals import signals
from blend.data.dataset import Dataset
from blend.roc.p_chart import PChart

STABLE, AFTER = 20, 40
LINES = {
    "ordinary": {},
    "lots differ by 0.05": {"between": 0.05},
    "lots differ by 0.2": {"between": 0.2},
    "lots of 100": {"size": 100},
    "lots of 5,000": {"size": 5000},
    "skewed scores": {"skewed": True},
    "10 lots at sign-off": {"marked": 10},
    "three models": {"models": 3},
    "lots follow each other": {"memory": 0.3},
}
CHANGES = {
    "step of 0.5 up": np.full(AFTER, 0.5),
    "step of 0.5 down": np.full(AFTER, -0.5),
    "step of 0.2 up": np.full(AFTER, 0.2),
    "step of 0.2 down": np.full(AFTER, -0.2),
    "drift of 0.005 a lot up": 0.005 * np.arange(1, 100),
    "drift of 0.005 a lot down": -0.005 * np.arange(1, 100),
    "drift of 0.02 a lot up": 0.02 * np.arange(1, AFTER + 1),
    "drift of 0.02 a lot down": -0.02 * np.arange(1, AFTER + 1),
}


class Line:
    """Sizes are in standard deviations of the OK parts. A change moves the first model."""

    def __init__(self, seed, between=0.1, size=500, skewed=False, marked=1, models=1, memory=0.0):
        self.rng, self.size, self.skewed = np.random.default_rng(seed), size, skewed
        self.between, self.memory, self.offset = between, memory, np.zeros((models, 1))
        lots = [self.lot(2000 // marked, 0.15).table().assign(lot=f"L{n}") for n in range(marked)]
        table = pd.concat(lots).drop(columns="id")
        method = "single" if models == 1 else "sum"
        self.rule = blend.fit(
            blend.load(table, scores=list(table.filter(like="m"))),
            method,
            max_overkill=0.03,
            tried=1,
        ).rule

    def lot(self, size, defects, shift=0.0):
        step = self.rng.normal(0, self.between, self.offset.shape)
        self.offset = self.memory * self.offset + np.sqrt(1 - self.memory**2) * step
        ng = self.rng.random(size) < defects
        scores = self.rng.normal(self.offset + 4.0 * ng)
        scores[0] += shift
        scores = np.exp(0.7 * scores) if self.skewed else scores
        return Dataset("lot", pd.RangeIndex(size), ng, {f"m{n}": s for n, s in enumerate(scores)})

    def run(self, shifts, defects=None):
        """The signals of each lot, and how far its reject rate lies out, in Laney's limits."""
        rates = defects or 0.02 * self.rng.lognormal(0, 0.2, len(shifts))
        made = {
            f"L{n}": self.lot(self.size, rate, shift)
            for n, (shift, rate) in enumerate(zip(shifts, rates, strict=True))
        }
        lots = figures(self.rule, made)
        rejected, parts = np.array([(lot.rejected, lot.parts) for lot in lots]).T
        chart = PChart.laney(rejected[:STABLE], parts[:STABLE])
        return signals(self.rule, lots), np.abs(rejected / parts - chart.centre) / (
            chart.limits(parts)[1] - chart.centre
        )


def lots_until(alarms):
    """One more than there are, if none comes."""
    return np.argmax([*alarms[STABLE:], True]) + 1


def changed(shifts, lines, reach, **kind):
    runs = [Line(1000 + seed, **kind).run(np.r_[np.zeros(STABLE), shifts]) for seed in range(lines)]
    named = [[any(s.column == "m0" for s in each) for each in found] for found, _ in runs]
    return np.array([*map(lots_until, named)]), np.array(
        [lots_until(out > reach) for _, out in runs]
    )


def stable(lines, **kind):
    """The share of lots with an alarm, and the limits that give the p' chart that share too."""
    runs = [Line(seed, **kind).run(np.zeros(STABLE + AFTER)) for seed in range(lines)]
    share = np.mean([[bool(each) for each in found] for found, _ in runs])
    return share, np.quantile([out[STABLE:] for _, out in runs], 1 - share)


def a_year(folder):
    line = Line(0, size=27_400, models=2)
    line.rule.save(folder / "rule.json")
    for day in pd.date_range("2026-01-01", periods=365):
        table = line.lot(line.size, 0.02).table().drop(columns="label")
        table.assign(time=str(day)).to_csv(
            folder / f"{day:%F}.csv", index=False, float_format="%.5f"
        )
    start, words = time.perf_counter(), [folder / "rule.json", *sorted(folder.glob("*.csv"))]
    done = subprocess.run(
        [sys.executable, "-m", "blend", "monitor", *words], capture_output=True, check=False
    )
    assert done.returncode < 2, done.stderr
    return time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e6


def main(lines=200):
    with tempfile.TemporaryDirectory() as folder:
        yield (
            "A year of daily files, 10,000,000 parts",
            pd.DataFrame([a_year(Path(folder))], columns=["seconds", "GB"]),
        )
    rows = []
    for name, kind in LINES.items():
        soon = changed(np.full(2, -0.5), lines, 1, **kind)[0] <= 2
        rows.append((name, stable(lines, **kind)[0], soon.mean()))
    yield (
        f"{lines} lines each",
        pd.DataFrame(rows, columns=["line", "false alarms", "step of 0.5 named in two lots"]),
    )
    rows, reach = [], stable(lines)[1]
    for name, shifts in CHANGES.items():
        own, chart = changed(shifts, lines // 2, reach)
        rows.append(
            (name, (own <= 2).mean(), np.median(own), np.median(chart), own.mean(), chart.mean())
        )
    names = ["change", "in two lots", "median", "p' median", "mean", "p' mean"]
    yield (
        f"Lots until the alarm, at the same false alarms. None counts as {AFTER + 1}, or 100",
        pd.DataFrame(rows, columns=names),
    )
