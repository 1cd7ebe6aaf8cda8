"""What has changed in production lots, by name, from a few figures of each."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from blend.analysis import profiles
from blend.analysis.changepoint import Reference, Series, Shift
from blend.analysis.lot_figures import LotFigures, fault_in, of_lot, sign_of
from blend.analysis.origin import remembered
from blend.arrays import Mask
from blend.data.dataset import Dataset, Finding
from blend.roc import binomial
from blend.rules.formulas import ranking
from blend.rules.record import Profile
from blend.rules.rule import Rule
from blend.rules.scoring import scores_on
from blend.text import Message

Kind = Literal[
    "up",
    "down",
    "moved",
    "spread",
    "stuck",
    "units",
    "missing",
    "wild",
    "variant",
    "defects",
    "fewer",
]
"""Up and down are toward NG and toward OK. A measurement has no such side, and has only moved."""
_RISKS = {"centre": 0.0035, "spread": 0.0003, "rate": 0.0006}
_TIMES_AS_MANY, _SHARE_MORE = 1.5, 0.03
"""A lot may hold back so many times the share at sign-off, and this much more, without an alarm.

Sign-off's mix of OK and NG parts is seldom the line's, so its share is only a rough guide. The
factor allows for that where the share is large, and the addition where it is near zero.
"""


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


def _series(
    lots: Sequence[LotFigures], column: str, profile: Profile, skipped: Mask
) -> tuple[Series, Series]:
    """Of the input's centre, and of its spread."""
    seen = [lot.inputs[column] for lot in lots]
    noise, own_noise = (
        1.15 / np.maximum([each.kept for each in seen], 1),
        1.15 / max(profile.parts, 1),
    )
    noise = np.where(
        [e.is_beyond for e in seen],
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
    # A lot with hardly any rejects says less than the usual share would suggest.
    both = np.array([share, np.cumsum(held + 0.5) / np.cumsum(parts + 1)])
    density = np.exp(-(ndtri(both) ** 2) / 2) / math.sqrt(2 * math.pi)
    return Series(ndtri(share), (both * (1 - both) / density**2).max(0) / parts, None)


def _ok_held(rule: Rule) -> float | None:
    """The share of OK parts that did not pass at sign-off, if the rule's record tells."""
    ledger = rule.sound_proof.ledger if rule.sound_proof else ()
    if n_ok := sum(line.counts.n_ok for line in ledger):
        return sum(line.counts.fp + line.reviewed.fp for line in ledger) / n_ok
    if rule.origin is None or not rule.origin.values_ok:
        return None
    columns = dict(zip(rule.origin.columns, remembered(rule.origin)[0].table.T, strict=True))
    if not {*rule.columns} <= {*columns}:
        return None
    return float(np.mean(ranking(rule.formula, columns) >= rule.passes_below))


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
        faults = [fault_in(lot.inputs[column], self.known[column]) for lot in self.lots]
        kinds = [fault and fault[0] for fault in faults]
        for lot, fault in enumerate(faults):
            if fault:
                self.add(lot, fault[0], column, self.since(kinds, lot), **fault[1])
        return np.array([kind in ("stuck", "units") for kind in kinds])

    def moved(self, lot: int, column: str, shift: Shift) -> None:
        sign, before = (
            sign_of(self.rule, self.known[column].column),
            profiles.percentiles_of(self.known[column])[2],
        )
        way = "rose" if shift.size * (sign or 1) > 0 else "fell"
        kind: Kind = "moved" if not sign else "up" if shift.size > 0 else "down"
        now = self.lots[lot].inputs[column].percentiles[2]
        self.add(lot, kind, column, shift.since, f"{kind}_{way}", now=now, before=before)

    def input(self, column: str) -> None:
        centres, spreads = _series(self.lots, column, self.known[column], self.faults(column))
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

    def since(self, marked: Sequence[object], lot: int) -> int:
        """The first of the run of lots that are marked like this one."""
        return next((n + 1 for n in reversed(range(lot)) if marked[n] != marked[lot]), 0)

    def variants(self) -> None:
        marked = [lot.unknown >= max(3, lot.parts / 100) for lot in self.lots]
        for lot in np.flatnonzero(marked).tolist():
            share = self.lots[lot].unknown / self.lots[lot].parts
            self.add(lot, "variant", None, self.since(marked, lot), share=share)

    def against_sign_off(self) -> None:
        """A line that is bad from its first lot shows no change from lot to lot."""
        if (origin := self.rule.origin) is None or (overkill := _ok_held(self.rule)) is None:
            return
        before = (origin.n_ng + overkill * origin.n_ok) / max(origin.n_ng + origin.n_ok, 1)
        held = [lot.rejected + lot.reviewed for lot in self.lots]
        most = _TIMES_AS_MANY * before + _SHARE_MORE
        marked = [
            not named and binomial.lower_bound(n, lot.parts, 0.9999) > most
            for n, lot, named in zip(held, self.lots, self.found, strict=True)
        ]
        for lot in np.flatnonzero(marked).tolist():
            now = held[lot] / self.lots[lot].parts
            self.add(
                lot,
                "defects",
                None,
                self.since(marked, lot),
                "over_sign_off",
                now=now,
                before=before,
            )

    def _explained(self, lot: int, rate: Shift) -> tuple[str, Shift] | None:
        """The score whose good parts have moved that way since, although not enough by itself."""
        for column in (
            name for name in self.centres if sign_of(self.rule, self.known[name].column)
        ):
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
            kind: Kind = "defects" if shift.size > 0 else "fewer"
            # Scores of only a few values cannot show whether the good parts have moved.
            coarse = all(len(each.values) < 5 for each in self.known.values())
            self.add(
                lot, kind, None, shift.since, "rate" if coarse else kind, now=now, before=before
            )


def signals(rule: Rule, lots: Sequence[LotFigures], readiness: float = 1) -> list[list[Signal]]:
    """For each lot, in the order of time. `readiness` multiplies the risk of a false one."""
    watch = _Watch(rule, lots, readiness)
    if lots:
        for column in watch.known:
            watch.input(column)
        watch.variants()
        watch.rate()
        watch.against_sign_off()
    return watch.found


def in_one_lot(rule: Rule, data: Dataset) -> list[Signal]:
    """With labels, the OK parts alone are compared. A note may be readier than an alarm."""
    parts, scores = data, scores_on(rule.formula, data)
    if data.ng is not None:
        parts, scores = data.take(np.flatnonzero(~data.ng)), scores[~data.ng]
    return signals(rule, [of_lot(rule, data.name, parts, scores)], 30)[0] if len(parts) else []


def shifts(rule: Rule, data: Dataset) -> list[Finding]:
    return [Finding("shift", each.message, each.column) for each in in_one_lot(rule, data)]
