"""An input's values in one lot, as a few figures on the scale of the OK parts at sign-off.

The scale is that of normal scores, so a skewed input and a wild value need no special care. Scores
far on the NG side are left out, so that more defects do not pass for a shift of the good parts.
"""

import math
from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from msgspec import structs

from blend.arrays import Floats
from blend.data.dataset import Dataset
from blend.rules.formulas import ByVariant, Formula, columns_of
from blend.rules.record import Profile
from blend.rules.rule import Rule
from blend.rules.terms import Plain

LEVELS = np.array([0.05, 0.25, 0.5, 0.75, 0.95])
_NORMAL_LEVELS = (-1.645, -0.674, 0.0, 0.674, 1.645)
_GRID = np.linspace(-2.5, 2.5, 21)
_FURTHEST, _GOOD_UP_TO = 3.0, 2.0
_SLOPE = 0.886
"""How far the mean of normal scores under that cut moves when they all move by 1."""
MOST_INPUTS = 60
_FEWEST = 20
_SAMPLED = 100_000


class Seen(Plain, frozen=True):
    """Those of one lot in several files can be added."""

    parts: int
    missing: int
    kept: int
    total: float
    squares: float
    """The sum of the kept normal scores, and that of their squares."""
    commonest: int
    wild: int
    """Measurements that lie far beyond all that were seen at sign-off."""
    percentiles: tuple[float, ...]
    """At `LEVELS`, in the input's own units. Empty if it has no value."""

    def __add__(self, other: "Seen") -> "Seen":
        both = [each for each in (self, other) if each.percentiles]
        weights = [each.parts - each.missing for each in both]
        marks = np.average([e.percentiles for e in both], 0, weights).tolist() if both else []
        sums: list[Any] = [
            a + b for a, b in zip(structs.astuple(self), structs.astuple(other), strict=True)
        ]
        return Seen(*sums[:-1], percentiles=tuple(marks))  # type: ignore[misc]

    @property
    def is_beyond(self) -> bool:
        return self.kept < min(10, (self.parts - self.missing) / 2)

    @property
    def centre(self) -> float:
        """In standard deviations. If hardly a part lies under the cut, the good ones have moved."""
        if self.is_beyond:
            return _GOOD_UP_TO
        return self.total / self.kept / _SLOPE if self.kept else math.nan

    @property
    def spread(self) -> float:
        """As a logarithm."""
        if self.kept < 20:
            return math.nan
        return math.log(max(self.squares / self.kept - (self.total / self.kept) ** 2, 1e-4)) / 2


def _normal(values: Floats, profile: Profile) -> Floats:
    """Beyond the known values, the scale goes on as it ended."""
    x, z = np.clip(profile.values, -1e150, 1e150), np.array(profile.levels)
    if len(x) == 1:
        return np.asarray(_FURTHEST * np.sign(values - x[0]))
    low = x[0] - (z[0] + _FURTHEST) * (x[1] - x[0]) / (z[1] - z[0])
    high = x[-1] + (_FURTHEST - z[-1]) * (x[-1] - x[-2]) / (z[-1] - z[-2])
    return np.asarray(np.interp(values, [low, *x, high], [-_FURTHEST, *z, _FURTHEST]))


def seen(values: Floats, profile: Profile, sign: float) -> Seen:
    """`sign` is that of the NG side, or 0 for a measurement, which has none."""
    known = np.sort(values[np.isfinite(values)]).clip(-1e150, 1e150)
    z = _normal(known, profile) * (sign or 1)
    z = z[z < _GOOD_UP_TO] if sign else z
    ties = np.diff(np.flatnonzero(np.diff(known, prepend=-np.inf, append=np.inf)))
    marks = known[(LEVELS * (len(known) - 1)).round().astype(int)].tolist() if len(known) else []
    low, high = profile.ends or (-math.inf, math.inf)
    wild = int(np.count_nonzero((known < 2 * low - high) | (known > 2 * high - low)))
    missing = len(values) - len(known)
    return Seen(
        len(values),
        missing,
        len(z),
        float(z.sum()),
        float(z @ z),
        int(ties.max(initial=0)),
        wild,
        tuple(marks),
    )


def _tied(column: str, parts: int, values: Sequence[float], levels: Sequence[float]) -> Profile:
    merged = pd.Series(levels).groupby(np.array(values)).mean()
    return Profile(column, parts, tuple(merged.index.tolist()), tuple(merged.round(4).tolist()))


def _between(each_lot: Sequence[Seen]) -> tuple[float, float]:
    if len(each_lot) < 2:
        return 0.0, 0.0
    noise = float(np.mean([1 / lot.kept for lot in each_lot]))
    centre, spread = np.var([(lot.centre, lot.spread) for lot in each_lot], 0, ddof=1)
    return round(max(float(centre) - noise, 0), 5), round(max(float(spread) - noise / 2, 0), 5)


def _profile(ok: Dataset, name: str, whole: Dataset) -> Profile | None:
    from scipy.special import ndtr  # SciPy is slow to import

    values, sign = (
        np.asarray(ok.columns[name], np.float64),
        ok.sign(name) if name in ok.scores else 0,
    )
    if not len(known := values[np.isfinite(values)].clip(-1e150, 1e150)):
        return None
    # Of few parts, the ends say little.
    levels = _GRID[ndtr(-np.abs(_GRID)) * len(known) >= min(2, len(known) / 2)]
    marks = np.quantile(known, ndtr(levels), method="nearest")
    profile = _tied(name, len(known), marks.tolist(), levels.tolist())
    own = seen(values, profile, sign)
    groups = [] if ok.group is None else list(pd.Series(values).groupby(ok.group.codes))[:200]
    lots = [
        lot
        for _, each in groups
        if (lot := seen(np.asarray(each, np.float64), profile, sign)).kept >= 20
    ]
    every = pd.Series(np.zeros(1) if sign else whole.features[name]).clip(-1e150, 1e150)
    return structs.replace(
        profile,
        centre=round(own.centre, 4),
        spread=round(float(np.nan_to_num(own.spread)), 4),
        between_lots=_between(lots),
        lots=max(len(lots), 1),
        missing=round(own.missing / own.parts, 4),
        commonest=round(own.commonest / len(known), 4),
        ends=(float(every.min()), float(every.max())) if every.nunique() > _FEWEST else None,
    )


def of_variant(data: Dataset, formula: Formula, variant: str | None) -> Dataset:
    if variant is None or not isinstance(formula, ByVariant):
        return data
    own = np.array([*(each.name == variant for each in formula.table), False])
    return data.take(np.flatnonzero(own[formula.places(data.columns)]))


def reported(data: Dataset) -> Dataset:
    """A later file may list only the parts that the detector has reported."""
    return data if data.silent is None else data.take(np.flatnonzero(~data.silent))


def profiles(data: Dataset, formula: Formula) -> dict[str, Profile]:
    """By the input's name. Variants score differently, so each has its own, the largest first."""
    parts = reported(data.with_unscored())
    rows = np.flatnonzero(~parts.labels)
    ok = parts.with_columns(columns_of(formula)).take(rows[:: len(rows) // _SAMPLED + 1])
    names = [name for name in (*ok.scores, *ok.features) if name not in ok.texts]
    kinds: dict[str | None, Dataset] = {None: ok}
    if isinstance(formula, ByVariant):
        each = ((row.name, of_variant(ok, formula, row.name)) for row in formula.table)
        kinds = {
            name: own
            for name, own in sorted(each, key=lambda pair: -len(pair[1]))
            if len(own) >= _FEWEST
        }
    return {
        name if variant is None else f"{name} ({variant})": structs.replace(found, variant=variant)
        for variant, name in list(product(kinds, names))[:MOST_INPUTS]
        if (found := _profile(kinds[variant], name, parts))
    }


def of_rule(rule: Rule) -> dict[str, Profile]:
    """A rule of version 1 has five percentiles of each score, and nothing of its measurements."""
    if rule.origin is None:
        return {}
    older = {
        name: structs.replace(
            _tied(name, rule.origin.n_ok, sorted(marks), _NORMAL_LEVELS),
            centre=-0.062,
            spread=-0.06,
            commonest=float(len(set(marks)) < len(marks)),
        )
        for name, marks in rule.origin.percentiles.items()
        if len(marks) == len(LEVELS)
    }
    return {
        name: each
        for name, each in (rule.origin.profiles or older).items()
        if each.column in rule.columns
    }


def percentiles_of(profile: Profile) -> list[float]:
    return [float(value) for value in np.interp(_NORMAL_LEVELS, profile.levels, profile.values)]
