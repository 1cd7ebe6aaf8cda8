"""Two stages against the fair baselines, on held-out parts."""

import pandas as pd

import blend
from benchmarks.common import SHARED, timed
from blend.analysis import stages
from blend.roc.goals import Goal
from blend.views import sentences, tables


def studies():
    train, test = (
        blend.load(SHARED / "mnist_3_5.npz", ng="3", features="all", where={"split": split})
        for split in ("train", "test")
    )
    yield "MNIST, classic", train, blend.Stages(classic=True), test
    yield "MNIST, default", train, blend.Stages(), test
    yield "MNIST, logistic stage one", train, blend.Stages(train_first="logistic"), test
    path = SHARED / "measurements/steel_plates_faults.csv"
    steel = blend.load(path, label="Bumps", features=list(pd.read_csv(path).columns[:-7]))
    path = SHARED / "measurements/ai4i2020.csv"
    ai4i = blend.load(path, label="Machine failure", features=list(pd.read_csv(path).columns[2:8]))
    for name, data in (("Steel plates (bumps)", steel), ("AI4I", ai4i)):
        yield f"{name}, default", data, blend.Stages(), None
        yield f"{name}, logistic stage one", data, blend.Stages(train_first="logistic"), None


def main():
    for name, data, chosen, test in studies():
        seconds, trained = timed(
            lambda d=data, c=chosen, t=test: stages.train(d, blend.Settings(stages=c), t), 1
        )
        result = trained.at(Goal())
        yield f"{name}, {seconds:.0f} s. {sentences.pays(result)}", tables.stages(result)
