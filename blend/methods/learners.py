"""scikit-learn's learners, read out into plain formulas. Stacking and both stages share them."""

import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace
from sklearn import config_context
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from threadpoolctl import ThreadpoolController

from blend.arrays import Floats
from blend.data.dataset import Dataset
from blend.methods.learner_inputs import (
    balanced_quantiles,
    inputs,
    learning_rows,
    matrix,
    standardised,
)
from blend.methods.scale import landmarks, spread
from blend.methods.settings import Learner
from blend.roc.gaps import between
from blend.rules.formulas import Sum, Tree, Trees
from blend.rules.terms import Term

_threads = ThreadpoolController()

_BINS = 64
_WIDE = 50
_WILD = 1e6


class Trained(NamedTuple):
    """The formula gives the estimator's probability of NG; `design` is what the estimator saw."""

    formula: Sum | Trees
    estimator: Any
    design: Floats


def _expect_no_convergence() -> None:
    """A layer is under-trained on purpose, and a regression's last digits do not matter.

    This is set before each fit: scikit-learn's own `catch_warnings` on other threads undoes it.
    """
    warnings.filterwarnings("ignore", category=ConvergenceWarning)


def _weighted(terms: list[Term], weights: Floats, bias: float) -> Sum:
    used = [replace(t, weight=float(w)) for t, w in zip(terms, weights, strict=True) if w]
    return Sum(tuple(used) or (replace(terms[0], weight=0.0),), float(bias), "logistic")


def _standard_design(data: Dataset) -> tuple[list[Term], Floats]:
    terms = standardised(inputs(data), data)
    return terms, np.ascontiguousarray(matrix(terms, data).clip(-_WILD, _WILD))


def layer(data: Dataset, seed: int, epochs: int = 4, batch: int = 32) -> Trained:
    terms, design = _standard_design(data)
    _expect_no_convergence()
    model = MLPClassifier(
        hidden_layer_sizes=(),
        learning_rate_init=0.002,
        max_iter=epochs,
        batch_size=min(batch, len(data)),
        random_state=seed,
    ).fit(design, data.labels)
    return Trained(_weighted(terms, model.coefs_[0][:, 0], model.intercepts_[0][0]), model, design)


def _regression(design: Floats, data: Dataset, strength: float) -> Any:
    solver = "lbfgs" if design.shape[1] > _WIDE else "newton-cholesky"
    # The classes weigh alike. Scaling both is the same as setting C, which is being renamed.
    half = strength * len(data) / 2
    weights = {False: half / data.n_ok, True: half / data.n_ng}
    model = LogisticRegression(class_weight=weights, solver=solver, max_iter=200)
    return model.fit(design, data.labels)


def logistic(data: Dataset, _seed: int) -> Trained:
    terms, design = _standard_design(data)
    model = _regression(design, data, 0.1 if len(terms) > _WIDE else 1.0)
    return Trained(_weighted(terms, model.coef_[0], model.intercept_[0]), model, design)


def curves(data: Dataset, seed: int) -> Trained:
    """A broken line for each input, drawn toward a straight one unless the data insist."""
    terms = inputs(data)
    raw = matrix(terms, data)
    count = 3 if len(terms) > _WIDE else 8
    knots = [
        np.unique(np.r_[x.min(), balanced_quantiles(x, data.labels, count), x.max()]) for x in raw.T
    ]
    # A segment narrower than this would have an infinite slope.
    knots = [k[np.append(True, k[1:] > k[:-1] + 1e-290)] for k in knots]
    owner = np.repeat(np.arange(len(terms)), [len(k) - 1 for k in knots])
    if not len(owner):
        return logistic(data, seed)
    low, high = np.concatenate([k[:-1] for k in knots]), np.concatenate([k[1:] for k in knots])
    ramps = ((raw[:, owner] - low) / (high - low)).clip(0, 1)
    # One penalty on three kinds of column: a segment alone, an input's segments together (a line
    # in rank), and those by their widths (a line in the score). A bend has to earn its place.
    members = owner[:, None] == np.unique(owner)
    widths = (high - low) / np.array([spread(landmarks(x)) for x in raw.T])[owner]
    pooling = np.column_stack(
        [np.eye(len(owner)), members, 2 * members * widths.clip(0, 2)[:, None]]
    )
    design = ramps @ pooling
    model = _regression(design, data, 1.0)
    rises = pooling @ model.coef_[0]
    heights = (np.append(0, np.cumsum(rises[owner == j])) for j in range(len(terms)))
    shaped = [
        replace(term, knots=tuple(zip(x.tolist(), y.tolist(), strict=True)))
        for term, x, y in zip(terms, knots, heights, strict=True)
        if y.any()
    ]
    flat = (replace(terms[0], weight=0.0),)
    return Trained(
        Sum(tuple(shaped) or flat, float(model.intercept_[0]), "logistic"), model, design
    )


def _binned(data: Dataset) -> tuple[list[Term], list[Floats], Floats, list[int]]:
    """Inputs as bin numbers, which no scale or float32 rounding can disturb, and their edges."""
    terms = inputs(data)
    edges, design = [], matrix(terms, data)
    bins = _BINS // 4 if len(terms) > _WIDE else _BINS
    for column in design.T:
        distinct = np.unique(column)
        upper = distinct if len(distinct) <= bins else balanced_quantiles(column, data.labels, bins)
        upper = upper[upper > distinct[0]]
        edges.append(np.column_stack([distinct[np.searchsorted(distinct, upper) - 1], upper]))
        column[:] = np.searchsorted(upper, column, side="right")
    # A worse score never makes a part safer.
    return terms, edges, design, [int(term.column in data.scores) for term in terms]


class _Nodes(NamedTuple):
    term: list[int]
    split: list[float]
    left: list[int]
    right: list[int]
    value: list[float]


def _forest(terms: list[Term], edges: list[Floats], grown: list[_Nodes], **rest: Any) -> Trees:
    used = sorted({term for nodes in grown for term in nodes.term if term >= 0}) or [0]
    number = {term: place for place, term in enumerate(used)}

    def tree(nodes: _Nodes) -> Tree:
        rows: list[tuple[int, float, int]] = []

        def add(node: int) -> None:
            place, term = len(rows), nodes.term[node]
            rows.append((-1, nodes.value[node], 0))
            if term >= 0:
                add(nodes.left[node])
                edge = between(*edges[term][int(nodes.split[node])].tolist())
                rows[place] = (number[term], edge, len(rows))
                add(nodes.right[node])

        add(0)
        return Tree(*zip(*rows, strict=True))

    return Trees(tuple(terms[j] for j in used), tuple(map(tree, grown)), **rest)


def bagging(data: Dataset, seed: int) -> Trained:
    terms, edges, design, monotone = _binned(data)
    rare = min(data.n_ok, data.n_ng)
    model = RandomForestClassifier(
        n_estimators=100 if data.features else 30,
        max_depth=12 if data.features else 6,
        min_samples_leaf=1 if data.features else max(rare // 50, 2),
        class_weight="balanced",
        monotonic_cst=monotone,
        random_state=seed,
    ).fit(design, data.labels)
    grown = [
        _Nodes(
            t.feature.tolist(),
            t.threshold.tolist(),
            t.children_left.tolist(),
            t.children_right.tolist(),
            (t.value[:, 0, 1] / len(model.estimators_)).tolist(),
        )
        for t in (estimator.tree_ for estimator in model.estimators_)
    ]
    return Trained(_forest(terms, edges, grown), model, design)


def boosting(data: Dataset, seed: int) -> Trained:
    terms, edges, design, monotone = _binned(data)
    wide = len(terms) > _WIDE
    model = HistGradientBoostingClassifier(
        max_iter=150 if data.features else 50,
        learning_rate=0.15,
        max_depth=6 if data.features else 2,
        max_leaf_nodes=16,
        max_features=0.2 if wide else 1.0,
        min_samples_leaf=int(np.clip(len(data) // 20, 2, 20)),
        l2_regularization=1.0,
        max_bins=_BINS + 1,
        monotonic_cst=monotone,
        early_stopping=False,
        random_state=seed,
    ).fit(design, data.labels)
    # scikit-learn has no public view of these trees; a test holds the reading to its predictions.
    grown = [
        _Nodes(
            np.where(nodes["is_leaf"], -1, nodes["feature_idx"]).tolist(),
            *(nodes[field].tolist() for field in ("num_threshold", "left", "right", "value")),
        )
        for nodes in (predictor.nodes for (predictor,) in model._predictors)
    ]
    bias = float(model._baseline_prediction.item())
    return Trained(_forest(terms, edges, grown, bias=bias, link="logistic"), model, design)


_LEARNERS: dict[Learner, tuple[Callable[[Dataset, int], Trained], int]] = {
    "layer": (layer, 20_000),
    "logistic": (logistic, 50_000),
    "curves": (curves, 30_000),
    "bagging": (bagging, 15_000),
    "boosting": (boosting, 40_000),
}


def learn(learner: Learner, data: Dataset, seed: int) -> Sum | Trees:
    """From all the dataset's scores and features, to a probability of NG."""
    train, most = _LEARNERS[learner]
    sample = data.take(learning_rows(data, seed, most))
    _expect_no_convergence()
    # OpenMP's threads spin while they wait, which is ruinous once the cores are shared.
    one_thread = _threads.select(user_api="openmp").limit(limits=1)
    with one_thread, config_context(assume_finite=True, skip_parameter_validation=True):
        return train(sample, seed).formula
