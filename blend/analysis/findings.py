"""What is valid but doubtful in a dataset, to be shown before any result."""

import math
from collections.abc import Iterator
from itertools import combinations

import numpy as np
import pandas as pd
import pyarrow as pa

from blend.arrays import Floats, Mask
from blend.data import words
from blend.data.dataset import Column, Dataset, Finding
from blend.data.roles import VARIANT
from blend.methods.by_variant import MOST_VARIANTS, Gain, wanted
from blend.methods.scale import as_is
from blend.methods.settings import Settings
from blend.reading.wide_repeats import look_like_repeats
from blend.roc.curve import Curve
from blend.roc.goals import Goal
from blend.rules.formulas import Sum
from blend.text import Message

FEW_NG = 30
_GLANCE = 500
_ENOUGH_PARTS = 50_000


def findings(data: Dataset) -> tuple[Finding, ...]:
    found = [*data.notes, *_classes(data), *_repeats(data)]
    varied = []
    for model, scores in data.scores.items() if len(data) > 1 else ():
        if scores.min() == scores.max():
            said = Message("finding.constant", model=model, score=scores[0])
            found.append(Finding("constant", said, model))
        else:
            varied.append(model)
            found += [*_reversed(data, model), *_clipped(model, scores)]
    found += [*_twins(data, varied), *_variants(data, varied), *_side_by_side(data)]
    for column in giveaways(data):
        said = Message("finding.giveaway", column=column)
        found.append(Finding("giveaway", said, column))
    return tuple(found)


def _classes(data: Dataset) -> Iterator[Finding]:
    if data.ng is None or len(data) == 0:
        return
    if data.n_ng == 0:
        said = Message("finding.only_ok")
        yield Finding("only_ok", said)
    elif data.n_ok == 0:
        said = Message("finding.only_ng")
        yield Finding("only_ng", said)
    elif (n_ng := data.physical[0]) < FEW_NG:
        bound = 1 - 0.05 ** (1 / n_ng)
        yield Finding(
            "few_ng",
            Message("finding.few_ng", n_ng=n_ng, bound=bound),
        )


def _repeats(data: Dataset) -> Iterator[Finding]:
    # Ids that only rise, as serial numbers do, cannot repeat, and that is far quicker to see.
    if data.part is not None or not data.named or (data.ids[:-1] < data.ids[1:]).all():
        return
    codes, names = data.ids.factorize()
    pa.default_memory_pool().release_unused()
    if data.group is not None and len(names) < len(data):
        # Lots may each count from 1.
        codes, pairs = pd.factorize(codes + len(names) * (data.group.codes.astype(np.int64) + 1))
        names = names[pairs % len(names)]
    if len(names) == len(data):
        return
    times = np.bincount(codes)
    repeated = np.flatnonzero(times > 1)
    yield Finding(
        "repeated_ids",
        Message("finding.repeated_ids", n=times[repeated].sum(), names=names[repeated[:3]]),
        data.id_name,
    )
    if data.ng is not None:
        as_ng = np.bincount(codes[data.ng], minlength=len(names))
        if len(both := np.flatnonzero((as_ng > 0) & (as_ng < times))):
            yield Finding(
                "conflicting_labels",
                Message("finding.conflicting_labels", n=len(both), names=names[both[:3]]),
                data.id_name,
            )


def _variants(data: Dataset, models: list[str]) -> Iterator[Finding]:
    """For the best model, at the best balance."""
    if data.variant is None or not (models and data.n_ok and data.n_ng):
        return
    if wanted(data, Settings()) or not 1 < len(data.variant.categories) <= MOST_VARIANTS:
        return
    parts = data.take(np.arange(0, len(data), len(data) // _ENOUGH_PARTS + 1))
    model = max(models, key=lambda name: Curve.of(parts.oriented(name), parts.labels).auc or 0)
    if (gain := Gain.of(Sum((as_is(parts, model),)), parts, Goal())) is not None and gain.pays:
        said = Message(
            "finding.variants", column=data.heading(VARIANT), model=model, **gain.figures
        )
        yield Finding("variants", said, model)


def _side_by_side(data: Dataset) -> Iterator[Finding]:
    if columns := look_like_repeats(data.models):
        yield Finding("side_by_side", Message("finding.side_by_side", columns=columns))


def _reversed(data: Dataset, model: str) -> Iterator[Finding]:
    auc = None if data.ng is None else Curve.of(data.oriented(model), data.ng).auc
    if auc is None:
        return
    # The spread of a useless model's AUC, so that chance alone seldom raises the hint.
    chance = math.sqrt((len(data) + 1) / (12 * data.n_ok * data.n_ng))
    if auc < 0.5 - min(max(2 * chance, 0.05), 0.3):
        code = "finding.reversed_lower" if model in data.lower_is_ng else "finding.reversed"
        yield Finding("reversed", Message(code, model=model, auc=auc), model)


def _clipped(model: str, scores: Floats) -> Iterator[Finding]:
    for code, limit in (
        ("finding.clipped_high", scores.max()),
        ("finding.clipped_low", scores.min()),
    ):
        at_limit = scores == limit
        piled = int(np.count_nonzero(at_limit))
        if piled < max(5, 0.01 * len(scores)):
            continue
        # Grades and rounded scores tie everywhere; clipping piles parts up at one end only.
        _, ties = np.unique(scores[~at_limit], return_counts=True)
        if len(ties) >= 10 and piled > 4 * max(ties[-3:] if limit == scores.max() else ties[:3]):
            yield Finding(
                "clipped",
                Message(code, model=model, n=piled, limit=limit),
                model,
            )
            return


def _twins(data: Dataset, models: list[str]) -> Iterator[Finding]:
    glances: dict[bytes, list[str]] = {}
    for model in models:
        glances.setdefault(_ranks(data.oriented(model)[:_GLANCE]), []).append(model)
    for alike in glances.values():
        told = set()
        for one, other in combinations(alike, 2):
            if other in told:
                continue
            a, b = data.oriented(one), data.oriented(other)
            same = np.array_equal(a, b)
            # A handful of parts may fall into the same order by chance.
            if same or (len(data) >= 10 and _ranks(a) == _ranks(b)):
                told.add(other)
                code = "finding.identical" if same else "finding.same_ranks"
                yield Finding("identical", Message(code, model=other, other=one), other)


def _ranks(scores: Floats) -> bytes:
    return np.unique(scores, return_inverse=True)[1].tobytes()


def giveaways(data: Dataset) -> list[str]:
    """The columns that restate the label, or that are set for parts of one class only."""
    if data.ng is None or min(data.n_ok, data.n_ng) < 3:
        return []
    ng = data.ng
    found = set()
    only_on: dict[bool, dict[str, Mask]] = {True: {}, False: {}}
    for name, values in data.inputs.items():
        # A model may well separate the classes, or raise no false alarm. That is its job.
        is_model = name in data.scores
        if not is_model and _separates(values, ng):
            found.add(name)
        for flag in _flags(values):
            if np.array_equal(flag, ng) or np.array_equal(flag, ~ng):
                found.add(name)
            elif not (is_model and name in words.SCORE):
                for side in (True, False):
                    if flag.any() and not (flag & (ng != side)).any():
                        only_on[side][name] = flag
    for side, flags in only_on.items():
        size = data.n_ng if side else data.n_ok
        for name, flag in flags.items():
            count = int(np.count_nonzero(flag))
            by_chance = (size / len(data)) ** count * len(data.inputs)
            if count >= 0.05 * size and by_chance < 1e-4:
                found.add(name)
        # One column for each kind of fault: a rare kind proves nothing alone, but together the
        # columns mark each part of the class exactly once.
        if flags and size >= 20:
            marks = sum(flags.values(), np.zeros(len(data), np.int32))
            if np.count_nonzero(marks == 1) >= 0.95 * size:
                found.update(flags)
    return [name for name in data.inputs if name in found]


def _flags(values: Column) -> Iterator[Mask]:
    """Where the column is set: has a value at all, or the higher or rarer of its values."""
    if isinstance(values, pd.Categorical):
        yield values.codes >= 0
        if len(values.categories):
            yield values.codes != np.bincount(values.codes.astype(np.int64) + 1).argmax() - 1
        return
    low, high = values.min(), values.max()
    if np.isnan(low):
        yield ~np.isnan(values)
        low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    if low < high and not any(((v > low) & (v < high)).any() for v in (values[:_GLANCE], values)):
        yield values == high


def _separates(values: Column, ng: Mask) -> bool:
    if min(np.count_nonzero(ng), np.count_nonzero(~ng)) < 10:
        return False
    if isinstance(values, pd.Categorical):
        codes = values.codes.astype(np.int64) + 1
        total = np.bincount(codes)
        as_ng = np.bincount(codes[ng], minlength=len(total))
        # A column of names is pure too, but only because no value recurs.
        return 5 * len(total) <= len(ng) and bool(((as_ng == 0) | (as_ng == total)).all())
    for some, flags in ((values[:_GLANCE], ng[:_GLANCE]), (values, ng)):
        a, b = some[flags], some[~flags]
        if len(a) and len(b) and not (a.min() > b.max() or a.max() < b.min()):
            return False
    return True
