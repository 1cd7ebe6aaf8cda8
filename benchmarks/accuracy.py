"""The error of `auto` beside its peers, on parts that none of them has seen."""

from concurrent.futures import ProcessPoolExecutor
from functools import cache
from multiprocessing import get_context

import numpy as np
import pandas as pd
from autogluon.core.metrics import roc_auc
from autogluon.core.models.greedy_ensemble.ensemble_selection import EnsembleSelection
from scipy.stats import gmean
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score, roc_curve
from sklearn.model_selection import RepeatedStratifiedKFold, StratifiedGroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import blend
from benchmarks.common import SHARED

SCARCE = "Panels, fitted on 20 NG and at most 300 OK parts"


def ensemble_weights(scores, ng):
    """With the 25 rounds that AutoGluon's weighted ensemble uses."""
    selection = EnsembleSelection(25, "binary", roc_auc, random_state=np.random.RandomState(0))
    return selection.fit(scores, ng.astype(int)).weights_


def learners():
    """scikit-learn's, as they come."""
    return {
        "logistic": make_pipeline(StandardScaler(), LogisticRegression()),
        "forest": RandomForestClassifier(random_state=0),
        "boosting": HistGradientBoostingClassifier(random_state=0),
    }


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
    panels = {path.stem: blend.load(path) for path in sorted((SHARED / "panels").glob("*.csv"))}
    lines = {f"line {seed}": simulated(seed) for seed in range(6)}
    return {"Panels": panels, SCARCE: panels, "Real sets": real, "Simulated lines": lines}


def errors(task):
    kind, name, train_rows, test_rows = task
    train, test = (sets()[kind][name].take(rows) for rows in (train_rows, test_rows))
    x, new = (np.column_stack(list(parts.scores.values())) for parts in (train, test))
    scores = {
        "auto": blend.fit(train).rule.formula.score(test.columns),
        "best single": new[:, np.argmax([roc_auc_score(train.ng, column) for column in x.T])],
        "Caruana": new @ ensemble_weights(list(x.T), train.ng),
        **{key: peer.fit(x, train.ng).predict_proba(new)[:, 1] for key, peer in learners().items()},
    }

    def overkill(found):
        flagged, caught, _ = roc_curve(test.ng, found)
        return flagged[caught >= 0.95].min()

    return [
        {"set": name, "measure": measure} | {key: of(found) for key, found in scores.items()}
        for measure, of in (
            ("1 - AUC", lambda found: 1 - roc_auc_score(test.ng, found)),
            ("overkill at 5% escapes", overkill),
        )
    ]


def halves(data, scarce):
    """Both ways round. Small sets are halved more often, and no seed here was tuned on."""
    for seed in range(100, 110 if len(data) < 500 else 102):
        rng = np.random.default_rng(seed)
        ng, ok = (rng.permutation(np.flatnonzero(rows)) for rows in (data.ng, ~data.ng))
        most_ng, most_ok = (20, 300) if scarce else (None, None)
        for own in (0, 1):
            fitting = np.append(ng[own::2][:most_ng], ok[own::2][:most_ok])
            yield fitting, np.append(ng[1 - own :: 2], ok[1 - own :: 2])


def outer(kind, data):
    if kind.startswith("Panels"):
        return halves(data, kind == SCARCE)
    if data.group is not None and len(data.group.categories) >= 5:
        return StratifiedGroupKFold(5).split(data.ng, data.ng, data.group.codes)
    repeats = 10 if len(data) < 200 else 2
    return RepeatedStratifiedKFold(n_splits=5, n_repeats=repeats, random_state=0).split(
        data.ng, data.ng
    )


def with_ratios(table):
    """Geometric means of `auto` over each peer. The 0.002 tames a perfect score."""
    ratios = (table[["auto"]].to_numpy() + 0.002) / (table + 0.002)
    found = {"auto / peer": gmean(ratios)}
    if len(images := ratios[ratios.index.str.startswith("mvtec_")]):
        found["… on images"] = gmean(images)
    return pd.concat([table, pd.DataFrame(found, table.columns).T]).reset_index(names="set")


def main():
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        for kind, named in sets().items():
            tasks = [(kind, name, *s) for name, data in named.items() for s in outer(kind, data)]
            rows = pd.DataFrame([row for found in pool.map(errors, tasks) for row in found])
            for measure, some in rows.groupby("measure"):
                table = some.drop(columns="measure").groupby("set", sort=False).mean()
                yield f"{kind}: {measure}", with_ratios(table)
