"""What has changed in production lots, by name, from a few figures of each."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from blend.analysis import profiles
from blend.analysis.changepoint import Reference, Series, Shift
from blend.analysis.profiles import Seen
from blend.arrays import Mask
from blend.data.dataset import Dataset, Finding
from blend.roc import binomial
from blend.rules.record import Profile
from blend.rules.rule import Rule
from blend.rules.terms import Plain
from blend.text import Message

Kind = Literal["up", "down", "moved", "spread", "stuck", "units", "missing", "defects", "fewer"]
"""Up and down are toward NG and toward OK. A measurement has no such side, and has only moved."""
_RISKS = {"centre": 0.0035, "spread": 0.0003, "rate": 0.0006}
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
        return LotFigures(self.name, *counts, inputs, self.time)


@dataclass(frozen=True)
class Signal:
    kind: Kind
    column: str | None
    since: str
    """The first lot that changed."""
    message: Message

    def summary(self) -> dict[str, Any]:
        return {
            "kind": self.kind,
            "column": self.column,
            "since": self.since,
            "text": str(self.message),
        }


def _sign(rule: Rule, name: str) -> float:
    return 0.0 if name not in rule.models else -1.0 if name in rule.lower_is_ng else 1.0


def figures(rule: Rule, lots: Mapping[str, Dataset]) -> list[LotFigures]:
    known, found = profiles.of_rule(rule), []
    for name, lot in lots.items():
        verdicts, parts = (
            np.bincount(rule.verdicts(rule.formula.score(lot.columns)).codes, minlength=3),
            profiles.reported(lot),
        )
        inputs = {
            column: profiles.seen(
                profiles.aligned(parts, column, rule.formula, each.offsets),
                each,
                _sign(rule, column),
            )
            for column, each in known.items()
        }
        times = lot.times
        first = times.dropna().head(1).astype(str).tolist() if times is not None else []
        found.append(LotFigures(name, len(lot), int(verdicts[2]), int(verdicts[1]), inputs, *first))
    return found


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


def _fault(seen: Seen, profile: Profile) -> tuple[Kind, dict[str, Any]] | None:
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
    return None


def _series(
    lots: Sequence[LotFigures], column: str, profile: Profile, n_ok: int, skipped: Mask
) -> tuple[Series, Series]:
    """Of the input's centre, and of its spread."""
    seen = [lot.inputs[column] for lot in lots]
    noise, own_noise = 1.15 / np.maximum([each.kept for each in seen], 1), 1.15 / max(n_ok, 1)
    noise = np.where(
        [2 * e.kept < e.parts - e.missing for e in seen],
        1 / np.maximum([e.parts for e in seen], 1),
        noise,
    )
    centres, spreads = np.where(skipped, np.nan, np.array([(e.centre, e.spread) for e in seen]).T)
    return (
        Series(
            centres,
            noise,
            Reference(profile.centre, own_noise, profile.between_lots[0], profile.lots),
        ),
        Series(
            spreads,
            noise / 2,
            Reference(profile.spread, own_noise, profile.between_lots[1], profile.lots),
        ),
    )


def _rates(lots: Sequence[LotFigures]) -> Series:
    """Defects are oversampled at sign-off, so only earlier lots can say what is ordinary."""
    from scipy.special import ndtri  # SciPy is slow to import

    parts, held = np.array([(lot.parts, lot.rejected + lot.reviewed) for lot in lots]).T
    share = (held + 0.5) / (parts + 1)
    z, usual = ndtri(share), np.cumsum(held + 0.5) / np.cumsum(parts + 1)
    density = np.exp(-(ndtri(usual) ** 2) / 2) / math.sqrt(2 * math.pi)
    return Series(z, usual * (1 - usual) / density**2 / parts, None)


class _Watch:
    def __init__(self, rule: Rule, lots: Sequence[LotFigures], readiness: float) -> None:
        self.readiness = readiness
        self.rule, self.lots, self.known = rule, lots, profiles.of_rule(rule)
        self.found: list[list[Signal]] = [[] for _ in lots]
        self.centres: dict[str, Series] = {}

    def add(
        self, lot: int, kind: Kind, column: str | None, since: int, code: str = "", **said: Any
    ) -> None:
        message = Message(f"signal.{code or kind}", column=column, **said)
        self.found[lot].append(Signal(kind, column, self.lots[since].name, message))

    def faults(self, column: str) -> Mask:
        faults = [_fault(lot.inputs[column], self.known[column]) for lot in self.lots]
        kinds, since = [fault and fault[0] for fault in faults], 0
        for lot, fault in enumerate(faults):
            since = since if lot and kinds[lot] == kinds[lot - 1] else lot
            if fault:
                self.add(lot, fault[0], column, since, **fault[1])
        return np.array([kind in ("stuck", "units") for kind in kinds])

    def moved(self, lot: int, column: str, shift: Shift) -> None:
        sign, before = _sign(self.rule, column), profiles.percentiles_of(self.known[column])[2]
        way = "rose" if shift.size * (sign or 1) > 0 else "fell"
        kind: Kind = "moved" if not sign else "up" if shift.size > 0 else "down"
        now = self.lots[lot].inputs[column].percentiles[2]
        self.add(lot, kind, column, shift.since, f"{kind}_{way}", now=now, before=before)

    def input(self, column: str, n_ok: int) -> None:
        centres, spreads = _series(self.lots, column, self.known[column], n_ok, self.faults(column))
        self.centres[column], among = centres, len(self.known) / self.readiness
        shifts = zip(
            centres.shifts(_RISKS["centre"] / among),
            spreads.shifts(_RISKS["spread"] / among),
            strict=True,
        )
        for lot, (centre, spread) in enumerate(shifts):
            if centre:
                self.moved(lot, column, centre)
            elif spread:
                self.add(
                    lot, "spread", column, spread.since, "wider" if spread.size > 0 else "narrower"
                )

    def _explained(self, lot: int, rate: Shift) -> tuple[str, Shift] | None:
        """The score whose good parts have moved that way since, although not enough by itself."""
        for column in (name for name in self.centres if _sign(self.rule, name)):
            lots = np.flatnonzero(np.isfinite(self.centres[column].values[: lot + 1]))
            if len(window := lots[lots >= rate.since]) and window[-1] == lot:
                size, chance, _ = self.centres[column].compared(lots[lots < rate.since], window)
                if chance < 0.05 and size / rate.size > 0.5:
                    return column, Shift(rate.since, size)
        return None

    def rate(self) -> None:
        named = np.array([bool(each) for each in self.found])
        rates = _rates(self.lots)
        for lot, shift in enumerate(rates.shifts(_RISKS["rate"])):
            if shift is None or named[lot]:
                continue
            if (cause := self._explained(lot, shift)) is not None:
                self.moved(lot, *cause)
                continue
            own, earlier = self.lots[lot], self.lots[: shift.since]
            before = sum(e.rejected + e.reviewed for e in earlier) / sum(e.parts for e in earlier)
            now = (own.rejected + own.reviewed) / own.parts
            self.add(
                lot,
                "defects" if shift.size > 0 else "fewer",
                None,
                shift.since,
                now=now,
                before=before,
            )


def signals(rule: Rule, lots: Sequence[LotFigures], readiness: float = 1) -> list[list[Signal]]:
    """For each lot, in the order of time. `readiness` multiplies the risk of a false one."""
    watch = _Watch(rule, lots, readiness)
    for column in watch.known if lots and rule.origin else ():
        watch.input(column, rule.origin.n_ok if rule.origin else 0)
    if lots:
        watch.rate()
    return watch.found


def in_one_lot(rule: Rule, data: Dataset) -> list[Signal]:
    """With labels, the OK parts alone are compared. A note may be readier than an alarm."""
    parts = data if data.ng is None else data.take(np.flatnonzero(~data.ng))
    return signals(rule, figures(rule, {data.name: parts}), 30)[0] if len(parts) else []


def shifts(rule: Rule, data: Dataset) -> list[Finding]:
    return [Finding("shift", each.message, each.column) for each in in_one_lot(rule, data)]
