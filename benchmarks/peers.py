"""The library beside the fastest peers, with the answers checked equal."""

import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pauc
import scors
from sklearn.metrics import auc, roc_auc_score, roc_curve
from sklearn.model_selection import StratifiedKFold, cross_val_score

import blend
from benchmarks.accuracy import ensemble_weights, learners
from benchmarks.common import parts, timed
from blend.analysis.evaluate import paired_tests
from blend.methods.registry import METHODS
from blend.roc.curve import Curve


def grid(data, method):
    values = blend.Axis().values
    shape = np.power if method == "power" else np.multiply
    a, b = ([shape(np.abs(s), v) for v in values] for s in data.scores.values())
    data = replace(data, scores={name: np.abs(s) for name, s in data.scores.items()})

    def peer():
        with ThreadPoolExecutor(2) as pool:
            return list(
                pool.map(lambda cell: scors.roc_auc(data.ng, cell[0] + cell[1]), product(a, b))
            )

    def ours():
        return blend.search(data, method, blend.Settings(scale="never")).candidates.values.ravel()

    return ours, peer, lambda mine, theirs: np.allclose(mine, theirs, rtol=0, atol=1e-8)


def reshaped(data, shape):
    return replace(data, scores={name: shape(s) for name, s in data.scores.items()})


def weights(data):
    scores = list(data.scores.values())
    return (
        lambda: METHODS["linear"].fit(data, blend.Settings()).formula,
        lambda: ensemble_weights(scores, data.ng),
        lambda formula, w: (
            roc_auc_score(data.ng, formula.score(data.scores))
            >= roc_auc_score(data.ng, w @ np.array(scores))
        ),
    )


def default_fit(data):
    scores = np.column_stack(list(data.scores.values()))

    def peer():
        folds = StratifiedKFold(5, shuffle=True, random_state=0)
        found = (
            cross_val_score(m, scores, data.ng, cv=folds, scoring="roc_auc")
            for m in learners().values()
        )
        return max(aucs.mean() for aucs in found)

    # A new dataset each time, so that nothing worked out for an earlier run is reused.
    return lambda: blend.fit(data.only(data.models)).held_out_auc, peer, lambda a, b: a > b - 0.02


def curve(data):
    scores = data.scores["model1"]

    def ours():
        found = Curve.of(scores, data.ng)
        found.corners()
        return found.auc

    return ours, lambda: auc(*roc_curve(data.ng, scores)[:2]), np.isclose


def delong(data):
    return (
        lambda: paired_tests(data)["model1", "model2"].z,
        lambda: pauc.compare(*(pauc.ROC(data.ng, s) for s in data.scores.values())).stat,
        np.isclose,
    )


def loading(data, folder, engine):
    path = Path(folder) / "scores.csv"
    data.table().drop(columns="defect_type").to_csv(path, index=False)
    return (
        lambda: blend.load(path).scores["model4"],
        lambda: pd.read_csv(path, engine=engine)["model4"],
        np.allclose,
    )


def cases(folder):
    for (n, share), method in product(
        [(10**5, 0.02), (10**6, 0.01), (10**5, 0.5), (2000, 0.1)], ("power", "linear")
    ):
        yield f"{method} grid, {n:,} parts, {share:.0%} NG", "scors", grid(parts(n, share), method)
    awkward = {
        "heavy ties": lambda s: (3 * s).round(),
        "skewed": lambda s: np.exp(6 * s),
        "outliers": lambda s: np.where(np.arange(len(s)) % 500, s, 1e9),
    }
    for name, shape in awkward.items():
        yield (
            f"power grid, 100,000 parts, {name}",
            "scors",
            grid(reshaped(parts(10**5, 0.02), shape), "power"),
        )
    for share in (0.02, 0.5):
        skewed = parts(10**5, share, shape="skewed", seed=21)
        yield (
            f"power grid, 100,000 parts, {share:.0%} NG, lognormal",
            "scors",
            grid(skewed, "power"),
        )
    for data in (blend.example("b"), parts(1000, 0.1, 4), parts(20_000, 0.05, 4)):
        yield f"default fit, {len(data):,} parts", "three learners, five folds", default_fit(data)
    yield "weights of 20 models, 100,000 parts", "AutoGluon", weights(parts(10**5, 0.02, 20))
    for share in (0.01, 0.5):
        yield (
            f"curve and AUC, 1,000,000 parts, {share:.0%} NG",
            "scikit-learn",
            curve(parts(10**6, share)),
        )
        yield f"paired DeLong, 1,000,000 parts, {share:.0%} NG", "pauc", delong(parts(10**6, share))
    for engine in ("c", "pyarrow"):
        job = loading(parts(10**6, 0.01, 4), folder, engine)
        yield "load a CSV, 1,000,000 parts, 4 models", f"pandas, {engine}", job


def main():
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for work, peer_name, (ours, peer, agree) in cases(folder):
            ours()
            (mine, answer), (theirs, expected) = timed(ours, 9, 3), timed(peer)
            if not agree(answer, expected):
                raise SystemExit(f"{work}: the answer differs from that of {peer_name}.")
            rows.append((work, peer_name, mine, theirs, theirs / mine))
    yield "Median seconds", pd.DataFrame(rows, columns=["work", "peer", "Blend", "peer's", "ratio"])
