"""The error (1 - AUC) of `auto` beside three baselines, on outer folds that none of them sees."""

from concurrent.futures import ProcessPoolExecutor
from functools import cache
from multiprocessing import get_context

import numpy as np
import pandas as pd
from autogluon.core.metrics import roc_auc
from autogluon.core.models.greedy_ensemble.ensemble_selection import EnsembleSelection
from scipy.stats import gmean
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import RepeatedStratifiedKFold, StratifiedGroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import blend
from benchmarks.common import SHARED
from blend.analysis.choice import choose
from blend.methods.registry import METHODS


def ensemble_weights(scores, ng):
    """With the 25 rounds that AutoGluon's weighted ensemble uses."""
    selection = EnsembleSelection(25, "binary", roc_auc, random_state=np.random.RandomState(0))
    return selection.fit(scores, ng.astype(int)).weights_


def simulated(seed):
    """Three to five models on unlike scales, each catching one defect type."""
    rng = np.random.default_rng(seed)
    units = 10.0 ** rng.uniform(-1, 3, rng.integers(3, 6))
    models = tuple(
        blend.SimulatedModel(u, u / 4, u * rng.uniform(1.9, 2.6), u / 2.5) for u in units
    )
    shape = ("normal", "skewed", "heavy tails")[seed % 3]
    plan = blend.Simulation(2000, 200, models, shape, rng.uniform(0, 0.6), len(models), seed=seed)
    return blend.simulate(plan)


@cache
def sets():
    def files(folder):
        return sorted((SHARED / "scores" / folder).rglob("*.csv"))

    real = {
        "rocr_hiv": blend.load(SHARED / "reference/rocr_hiv.csv", ng="1"),
        "aSAH": blend.load(
            SHARED / "reference/aSAH.csv",
            label="outcome",
            ng="Poor",
            scores=["wfns", "s100b", "ndka"],
        ),
        "kaggle_oof": blend.load(files("kaggle_oof_3models")),
        "ToyConveyor": blend.load(files("dcase2020_eval_ToyConveyor")),
        "nab_ec2": blend.load(files("nab_ec2"), scores=["anomaly_score"]),
    }
    for name in ("cable", "capsule"):
        real[f"mvtec {name}"] = blend.load(files("mvtec_3models"), where={"category": name})
    return {"Real sets": real, "Simulated lines": {f"line {s}": simulated(s) for s in range(6)}}


def errors(task):
    kind, name, train_rows, test_rows = task
    train, test = (sets()[kind][name].take(rows) for rows in (train_rows, test_rows))
    x, new = (np.column_stack(list(parts.scores.values())) for parts in (train, test))
    stacked = make_pipeline(StandardScaler(), LogisticRegression()).fit(x, train.ng)
    scores = {
        "auto": METHODS[choose(train, blend.Settings())]
        .fit(train, blend.Settings())
        .formula.score(test.columns),
        "best single": new[:, np.argmax([roc_auc_score(train.ng, column) for column in x.T])],
        "Caruana": new @ ensemble_weights(list(x.T), train.ng),
        "logistic": stacked.decision_function(new),
    }
    return {"set": name} | {key: 1 - roc_auc_score(test.ng, s) for key, s in scores.items()}


def outer(data):
    if data.group is not None and len(data.group.categories) >= 5:
        return StratifiedGroupKFold(5).split(data.ng, data.ng, data.group.codes)
    repeats = 10 if len(data) < 200 else 2
    return RepeatedStratifiedKFold(n_splits=5, n_repeats=repeats, random_state=0).split(
        data.ng, data.ng
    )


def main():
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        for kind, named in sets().items():
            tasks = [(kind, name, *split) for name, data in named.items() for split in outer(data)]
            table = pd.DataFrame(pool.map(errors, tasks)).groupby("set", sort=False).mean()
            table.loc["auto / baseline"] = gmean(table[["auto"]].to_numpy() / table)
            yield f"{kind}: mean error, and the geometric mean of the ratios", table.reset_index()
