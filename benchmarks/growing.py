"""What one more lot, or one more label correction, costs in a study that has many already."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import blend
from benchmarks.common import parts
from benchmarks.histories import HISTORIES
from blend.study import correcting, sources
from blend.study.sign_off import later_lots

FEW, MANY = 10, 200
_IN_A_NEW_PROCESS = """
import sys, time, blend
rule, first, lot, study = sys.argv[1:]
blend.verify(rule, first)  # The libraries are loaded, and nothing of the study is known.
start = time.perf_counter()
blend.verify(rule, lot, study=study)
print(time.perf_counter() - start)
"""


def grown(history, folder, lots):
    """Brings the study to so many lots. The last is verified, which works out all before it."""
    rule, path = blend.open_rule(folder / "rule.json"), folder / "line.study"
    study = blend.Study.open(path)
    for number in range(len(study.lots) + 1, lots):
        lot = sources.later(history.lot(number, folder), later_lots.layout(rule), keep=True)
        if history.corrected and number % 7 == 0:
            row = int(lot.parts.labels.argmax())
            lot = lot.correcting([correcting.correction(lot.parts, row, "OK", "seen again")])
        study = later_lots.with_lot(study, rule, lot)
    study.save(path)
    blend.verify(rule, history.lot(lots, folder), study=path)


def next_lot(history, folder, number):
    """The seconds that this lot takes in process and as a command, each the least of three."""
    rule, lot, copy = folder / "rule.json", history.lot(number, folder), folder / "copy.study"

    def run(*words):
        shutil.copy(folder / "line.study", copy)
        start = time.perf_counter()
        done = subprocess.run([sys.executable, *map(os.fspath, words)], capture_output=True)
        assert done.stdout, done.stderr
        return time.perf_counter() - start, done.stdout

    inside = ("-c", _IN_A_NEW_PROCESS, rule, folder / "lot1.csv", lot, copy)
    command = ("-m", "blend", "verify", rule, lot, "--study", copy)
    return min(float(run(*inside)[1]) for _ in range(3)), min(run(*command)[0] for _ in range(3))


def lots_row(name, history):
    with tempfile.TemporaryDirectory() as made:
        folder, times = Path(made), []
        history.rule(folder).save(rule := folder / "rule.json")
        blend.verify(rule, history.lot(1, folder), study=folder / "line.study")
        for number in (FEW, MANY):
            grown(history, folder, number - 1)
            times.append(next_lot(history, folder, number))
    row = {"history": name}
    for way, few, many in zip(("in process", "command"), *times, strict=True):
        row |= {f"{way}, {FEW}th": few, f"{way}, {MANY}th": many, f"{way}, ratio": many / few}
    return row


def corrections_row():
    study, times = blend.Study.of(parts(20_000, 0.05)), []
    for part in study.data.ids[:1000]:
        start = time.perf_counter()
        study = study.correct(part, "excluded", "blurred")
        times.append(time.perf_counter() - start)
    few, many = (float(np.median(times[end - 5 : end])) for end in (10, 1000))
    return {"10th": few, "1,000th": many, "ratio": many / few}


def tables():
    yield "Adding a lot, s", pd.DataFrame([lots_row(*each) for each in HISTORIES.items()])
    yield "Correcting a label of 20,000 parts, s", pd.DataFrame([corrections_row()])
