"""One production lot as a few figures, and the faults that these show by themselves."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np

from blend.analysis import profiles
from blend.analysis.profiles import Seen
from blend.arrays import Floats
from blend.data.dataset import Dataset
from blend.data.days import times_of
from blend.roc import binomial
from blend.rules.formulas import ByVariant
from blend.rules.record import Profile
from blend.rules.rule import Rule
from blend.rules.terms import Plain
from blend.text import Message

Fault = Literal["stuck", "units", "missing", "wild"]
_UNITS = {
    "kelvin": (1.0, 273.15),
    "fahrenheit": (1.8, 32.0),
    "kelvin_fahrenheit": (1.8, -459.67),
    **{str(factor): (factor, 0.0) for factor in (10, 25.4, 60, 100, 255, 1000)},
}
_FAR = 4
"""In widths of the middle nine tenths."""


class LotFigures(Plain, frozen=True):
    name: str
    parts: int
    rejected: int
    reviewed: int
    unknown: int
    """Of a variant that the rule has no threshold for."""
    inputs: dict[str, Seen]
    time: str = ""
    """Of its first part, as the file has it."""

    def __post_init__(self) -> None:
        if not 0 <= self.rejected <= self.parts > 0:
            raise ValueError("a lot's rejects must be among its parts")

    def __add__(self, other: "LotFigures") -> "LotFigures":
        inputs = {name: own + other.inputs[name] for name, own in self.inputs.items()}
        counts = (
            self.parts + other.parts,
            self.rejected + other.rejected,
            self.reviewed + other.reviewed,
        )
        return LotFigures(self.name, *counts, self.unknown + other.unknown, inputs, self.time)


def sign_of(rule: Rule, name: str) -> float:
    return 0.0 if name not in rule.models else -1.0 if name in rule.lower_is_ng else 1.0


def figures(rule: Rule, lots: Mapping[str, Dataset]) -> list[LotFigures]:
    return [of_lot(rule, name, lot, rule.formula.score(lot.columns)) for name, lot in lots.items()]


def of_lot(rule: Rule, name: str, lot: Dataset, scores: Floats) -> LotFigures:
    known, formula, parts = profiles.of_rule(rule), rule.formula, profiles.reported(lot)
    _, reviewed, rejected = np.bincount(rule.verdicts(scores).codes, minlength=3).tolist()
    own = {
        v: profiles.of_variant(parts, formula, v) for v in {each.variant for each in known.values()}
    }
    inputs = {
        key: profiles.seen(
            np.asarray(own[each.variant].columns[each.column], np.float64),
            each,
            sign_of(rule, each.column),
        )
        for key, each in known.items()
    }
    unknown = (
        np.count_nonzero(formula.places(lot.columns) < 0) if isinstance(formula, ByVariant) else 0
    )
    times = times_of(lot.head(50))
    first = [] if times is None else times.dropna().head(1).tolist()
    return LotFigures(name, len(lot), rejected, reviewed, int(unknown), inputs, *first)


def _other_unit(now: Sequence[float], before: Sequence[float]) -> str | None:
    """The conversion that takes the values back to where they were, if they are far from it."""
    width, own_width = before[-1] - before[0], now[-1] - now[0]
    if abs(now[2] - before[2]) < _FAR * min(width, own_width) or not (width and own_width):
        return None
    for name, (factor, offset) in _UNITS.items():
        for back in (np.array(now) * factor + offset, (np.array(now) - offset) / factor):
            if (
                before[0] <= back[2] <= before[-1]
                and 0.5 < (back[3] - back[1]) / (before[3] - before[1] or width) < 2
            ):
                return name
    return None


def fault_in(seen: Seen, profile: Profile) -> tuple[Fault, dict[str, Any]] | None:
    """What needs no history to be seen."""
    if (
        seen.missing
        and binomial.lower_bound(seen.missing, seen.parts, 0.9999) > 2 * profile.missing + 0.01
    ):
        return "missing", {"share": seen.missing / seen.parts, "before": profile.missing}
    if (known := seen.parts - seen.missing) < 10:
        return None
    if binomial.lower_bound(seen.commonest, known, 0.9999) > 2 * profile.commonest + 0.2:
        return "stuck", {"share": seen.commonest / known}
    before = profiles.percentiles_of(profile)
    if unit := _other_unit(seen.percentiles, before):
        how = (
            Message(f"unit.{unit}") if unit.isidentifier() else Message("unit.factor", factor=unit)
        )
        return "units", {"how": how, "now": seen.percentiles[2], "before": before[2]}
    if seen.wild >= max(3, known / 100) and profile.ends:
        return "wild", {"share": seen.wild / known, "low": profile.ends[0], "high": profile.ends[1]}
    return None
