"""Labels and scores as scikit-learn takes them, as one table."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from blend.data.unique_names import distinct
from blend.errors import InputError


def _models(y_score: Any, classes: Sequence[object]) -> dict[str, Any]:
    if isinstance(y_score, pd.DataFrame | Mapping):
        return {str(name): np.asarray(values) for name, values in y_score.items()}
    scores = np.asarray(y_score)
    if scores.ndim == 1 or scores.shape[1:] == (1,):
        return {str(getattr(y_score, "name", None) or "score"): scores.ravel()}
    if scores.ndim != 2:
        raise InputError("arrays.shape", shape=str(scores.shape))
    sums = scores.sum(axis=1) if scores.dtype.kind == "f" else np.zeros(1)
    if scores.shape[1] == len(classes) and np.allclose(sums, 1, atol=1e-4):
        # As from `predict_proba`: a column for each class, in their order.
        return {f"prob_{name}": column for name, column in zip(classes, scores.T, strict=True)}
    return {f"model{number}": column for number, column in enumerate(scores.T, 1)}


def _shared_index(y_true: Any, y_score: Any) -> pd.Index | None:
    """scikit-learn pairs rows by position and pandas by index, so the two must agree."""
    given = [y_true, *(y_score.values() if isinstance(y_score, Mapping) else [y_score])]
    indexes = [each.index for each in given if isinstance(each, pd.Series | pd.DataFrame)]
    for one, other in combinations(indexes, 2):
        # Fresh row numbers say nothing, unless the other index has them in another order.
        counted = any(each.equals(pd.RangeIndex(len(each))) for each in (one, other))
        if not one.equals(other) and (not counted or {*one} == {*other}):
            raise InputError("arrays.indexes")
    return next((each for each in indexes if each.dtype.kind not in "iu"), None)


def frame_of(y_true: Any, y_score: Any) -> tuple[pd.DataFrame, dict[str, Any]]:
    """Rows pair by position. With it come the keywords that say which column is which."""
    labels = np.asarray(y_true)
    if labels.ndim != 1 and labels.shape[1:] != (1,):
        raise InputError("arrays.shape", shape=str(labels.shape))
    models = _models(y_score, sorted(pd.Series(labels.ravel()).dropna().unique().tolist(), key=str))
    for name, values in models.items():
        if values.shape != (len(labels),):
            raise InputError("arrays.lengths", name=name, shape=str(values.shape), n=len(labels))
    label = distinct([*models, "label"])[-1]
    probabilities = all(name.startswith("prob_") for name in models) and not hasattr(
        y_score, "items"
    )
    said = {"label": label} if probabilities else {"label": label, "scores": list(models)}
    return pd.DataFrame({label: labels.ravel(), **models}, _shared_index(y_true, y_score)), said
