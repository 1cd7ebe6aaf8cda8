"""What every formula is made of: a column read, scaled and shaped, and the guard over them."""

from collections.abc import Mapping
from itertools import pairwise
from typing import TypeAlias

import msgspec
import numpy as np
import pandas as pd

from blend.arrays import Floats
from blend.data.dataset import Categories, Column, as_categories, plain_text
from blend.errors import InputError

Columns: TypeAlias = Mapping[str, Column]

# The name under which a gate's second formula reads the first one's score.
STAGE_ONE = "(stage one)"

# Any number of terms can be added without overflow.
LARGEST = 1e300


def _as_typed(number: float) -> str:
    return str(number).removesuffix(".0")


def text_values(column: Column) -> Categories:
    if isinstance(column, pd.Categorical):
        return as_categories(column)
    # A table whose categories all happen to look like numbers may hold them as numbers.
    return pd.Categorical(column).rename_categories(_as_typed)


class Plain(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """Data that goes to JSON and comes back checked."""


class Term(Plain, frozen=True):
    """`weight * shape((value - shift) / scale)`, the shape being a power, a curve or nothing."""

    column: str
    weight: float = 1.0
    shift: float = 0.0
    scale: float = 1.0
    """Negative where a lower value means NG."""
    power: float | None = None
    """Applied to the scaled value, or to 0 where that is negative."""
    knots: tuple[tuple[float, float], ...] = ()
    """Joined by straight lines, and level beyond the ends."""
    fill: float | None = None
    """Stands in for a gap in a feature. Without it, a gap leaves the part unscored."""
    equals: str | None = None
    """Makes the value 1 where the column holds this text and 0 elsewhere; "" matches a gap."""

    def __post_init__(self) -> None:
        if self.scale == 0 or (self.power is not None and self.power <= 0):
            raise ValueError("a term's scale must not be 0, and its power must be above 0")
        if len(self.knots) == 1 or any(a[0] >= b[0] for a, b in pairwise(self.knots)):
            raise ValueError("a term's knots must be two or more, and rise")

    def read(self, columns: Columns) -> Floats:
        if self.column not in columns:
            raise InputError("rule.needs_column", column=self.column, columns=columns)
        column = columns[self.column]
        if self.equals == "":
            return np.asarray(pd.isna(column), np.float64)
        if self.equals is not None:
            texts = text_values(column)
            values = np.where(pd.isna(texts), np.nan, texts == plain_text(self.equals))
        elif isinstance(column, pd.Categorical):
            raise InputError("rule.needs_numbers", column=self.column)
        else:
            infinite = np.isinf(column)
            values = np.where(infinite, np.nan, column) if infinite.any() else column
        return values if self.fill is None else np.where(np.isnan(values), self.fill, values)

    def shape(self, values: Floats) -> Floats:
        with np.errstate(over="ignore"):
            if (self.shift, self.scale) != (0, 1):
                values = (values - self.shift) / self.scale
            if self.power is not None:
                values = np.maximum(values, 0) ** self.power
            if self.knots:
                values = np.interp(values, *np.array(self.knots).T)
            values = values * self.weight
        return np.clip(values, -LARGEST, LARGEST, out=values)

    def values(self, columns: Columns) -> Floats:
        return self.shape(self.read(columns))


class Guard(Plain, frozen=True):
    """Puts a part with any score well beyond the OK parts' above all other parts.

    Each term is 0 at the OK parts' median, and 1 at the fence.
    """

    terms: tuple[Term, ...]
    top: float

    def __post_init__(self) -> None:
        if not self.terms:
            raise ValueError("a guard needs a term")

    def over(self, total: Floats, columns: Columns) -> Floats:
        """Among such parts, too, a higher score always means a higher result."""
        beyond, rise = np.zeros(len(total), np.bool_), np.zeros(len(total))
        for term in self.terms:
            share = np.maximum(term.values(columns), 0)
            beyond |= share >= 1
            rise += 1 - 1 / (1 + share)
        gaps = np.isnan(total + rise)
        return np.where(
            gaps, np.nan, np.where(beyond, self.top + rise, np.minimum(total, self.top))
        )
