"""Small datasets, and slow but obviously right oracles."""

import numpy as np
import pandas as pd
from hypothesis import strategies as st

from blend.data.dataset import Dataset
from blend.roc.curve import Curve
from blend.views.downloads import csv_bytes


def dataset(ng, features=None, group=None, **scores):
    ids = pd.Index([f"p{number}" for number in range(len(ng))])
    scores = {name: np.asarray(values, float) for name, values in scores.items()}
    roles = {} if group is None else {"group": pd.Categorical(group)}
    return Dataset("made", ids, np.asarray(ng, bool), scores, features=features or {}, roles=roles)


def curve(ok, ng):
    return Curve.of(np.array([*ok, *ng], float), np.arange(len(ok) + len(ng)) >= len(ok))


def pairwise_auc(ok, ng):
    ok, ng = np.asarray(ok, float), np.asarray(ng, float)[:, None]
    return ((ng > ok).sum() + (ng == ok).sum() / 2) / (ok.size * ng.size)


def line(seed=0, n_ok=150, n_ng=60, models=3):
    """Each model catches one defect type, on its own scale."""
    rng = np.random.default_rng(seed)
    ng = rng.permutation(np.arange(n_ok + n_ng) < n_ng)
    kind = rng.integers(models, size=len(ng))
    scores = {
        f"m{j}": (rng.normal(size=len(ng)) + 3 * (ng & (kind == j))) * 10.0**j - j
        for j in range(models)
    }
    return dataset(ng, **scores)


def shop(seed=0, n_ok=400, n_ng=200):
    """A table that no guess reads rightly: in `judge` 0 is NG, and `result` is a machine's."""
    rng = np.random.default_rng(seed)
    ng = rng.permutation(np.arange(n_ok + n_ng) < n_ng)
    camera, gloss = rng.normal(2.0 * ng), rng.normal(1 - 1.5 * ng)
    return pd.DataFrame(
        {
            "id": [f"s{seed}-{number}" for number in range(len(ng))],
            "judge": np.where(ng, 0, 1),
            "result": np.where(camera > 1.4, "NG", "OK"),
            "camera": camera,
            "gloss": gloss,
        }
    )


def saved(folder, name, frame):
    (folder / name).write_bytes(csv_bytes(frame))
    return folder / name


def counted(ng, flagged):
    ng, flagged = np.asarray(ng, bool), np.asarray(flagged, bool)
    cells = {"tn": ~ng & ~flagged, "fp": ~ng & flagged, "fn": ng & ~flagged, "tp": ng & flagged}
    return {name: int(parts.sum()) for name, parts in cells.items()}


# Ties, neighbouring floats and wild values, mixed.
score = st.one_of(
    st.integers(0, 4).map(float),
    st.sampled_from([0.1, np.nextafter(0.1, 1), np.nextafter(0.1, 0), -1e200, 1e200, 5e-324]),
    st.floats(-10, 10),
)
scores = st.lists(score, min_size=1, max_size=25)
