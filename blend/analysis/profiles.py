"""An input's values in one lot, as a few figures on the scale of the OK parts at sign-off.

The scale is that of normal scores, so a skewed input and a wild value need no special care. Scores
far on the NG side are left out, so that more defects do not pass for a shift of the good parts.
"""

import math
from collections.abc import Mapping, Sequence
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
    def centre(self) -> float:
        """In standard deviations. If most parts lie beyond the cut, the good ones have moved."""
        if 2 * self.kept < self.parts - self.missing:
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
    x, z = np.array(profile.values), np.array(profile.levels)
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
    missing = len(values) - len(known)
    return Seen(
        len(values),
        missing,
        len(z),
        float(z.sum()),
        float(z @ z),
        int(ties.max(initial=0)),
        tuple(marks),
    )


def aligned(data: Dataset, name: str, formula: Formula, offsets: Mapping[str, float]) -> Floats:
    """Another mix of variants is no shift."""
    values = np.asarray(data.columns[name], np.float64)
    if not (offsets and isinstance(formula, ByVariant)):
        return values
    own = np.array([*(offsets.get(each.name, 0.0) for each in formula.table), 0.0])
    return np.asarray(values - own[formula.places(data.columns)])


def _tied(values: Sequence[float], levels: Sequence[float]) -> Profile:
    merged = pd.Series(levels).groupby(np.array(values)).mean()
    return Profile(tuple(merged.index.tolist()), tuple(merged.round(4).tolist()))


def _between(each_lot: Sequence[Seen]) -> tuple[float, float]:
    if len(each_lot) < 2:
        return 0.0, 0.0
    noise = float(np.mean([1 / lot.kept for lot in each_lot]))
    centre, spread = np.var([(lot.centre, lot.spread) for lot in each_lot], 0, ddof=1)
    return round(max(float(centre) - noise, 0), 5), round(max(float(spread) - noise / 2, 0), 5)


def _profile(ok: Dataset, name: str, formula: Formula) -> Profile | None:
    from scipy.special import ndtr  # SciPy is slow to import

    offsets = {}
    if isinstance(formula, ByVariant):
        middles = pd.Series(ok.columns[name]).groupby(formula.places(ok.columns)).median().dropna()
        offsets = {
            formula.table[place].name: float(middles[place] - middles.mean())
            for place in middles.index
            if place >= 0
        }
    values, sign = aligned(ok, name, formula, offsets), ok.sign(name) if name in ok.scores else 0
    if not len(known := values[np.isfinite(values)].clip(-1e150, 1e150)):
        return None
    # Of few parts, the ends say little.
    levels = _GRID[ndtr(-np.abs(_GRID)) * len(known) >= min(2, len(known) / 2)]
    profile = _tied(np.quantile(known, ndtr(levels), method="nearest").tolist(), levels.tolist())
    whole = seen(values, profile, sign)
    groups = [] if ok.group is None else list(pd.Series(values).groupby(ok.group.codes))[:200]
    lots = [
        lot
        for _, own in groups
        if (lot := seen(np.asarray(own, np.float64), profile, sign)).kept >= 20
    ]
    return structs.replace(
        profile,
        centre=round(whole.centre, 4),
        spread=round(float(np.nan_to_num(whole.spread)), 4),
        between_lots=_between(lots),
        lots=max(len(lots), 1),
        missing=round(whole.missing / whole.parts, 4),
        commonest=round(whole.commonest / len(known), 4),
        offsets=offsets,
    )


def reported(data: Dataset) -> Dataset:
    """A later file may list only the parts that the detector has reported."""
    return data if data.silent is None else data.take(np.flatnonzero(~data.silent))


def profiles(data: Dataset, formula: Formula) -> dict[str, Profile]:
    parts, used = reported(data.with_unscored()), columns_of(formula)
    rows = np.flatnonzero(~parts.labels)
    ok = parts.with_columns(used).take(rows[:: len(rows) // _SAMPLED + 1])
    names = [name for name in (*ok.scores, *ok.features) if name not in ok.texts][:MOST_INPUTS]
    return {name: found for name in names if (found := _profile(ok, name, formula))}


def of_rule(rule: Rule) -> dict[str, Profile]:
    """A rule of version 1 has five percentiles of each score, and nothing of its measurements."""
    if rule.origin is None:
        return {}
    older = {
        name: structs.replace(
            _tied(sorted(marks), _NORMAL_LEVELS),
            centre=-0.062,
            spread=-0.06,
            commonest=float(len(set(marks)) < len(marks)),
        )
        for name, marks in rule.origin.percentiles.items()
        if len(marks) == len(LEVELS)
    }
    return {
        name: each for name, each in (rule.origin.profiles or older).items() if name in rule.columns
    }


def percentiles_of(profile: Profile) -> list[float]:
    return [float(value) for value in np.interp(_NORMAL_LEVELS, profile.levels, profile.values)]
