"""A frozen formula's evidence, lot after lot: the one account behind every verdict.

The escape rate only rises with the threshold, and overkill only falls. So one guarantee covers
every threshold that these parts support, whether a goal, a hand or the line picked it.
"""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from msgspec import structs

from blend.analysis import origin
from blend.data.dataset import Dataset
from blend.data.pooled import pooled
from blend.reading.row_sets import judged_by
from blend.roc import binomial
from blend.roc.confusion import Confusion
from blend.roc.curve import Curve
from blend.rules.formulas import Gate, Kernel, Trees, inner
from blend.rules.record import (
    Chosen,
    Doubt,
    Origin,
    Proof,
    Spec,
    Tally,
    Tries,
    TypeLimit,
    TypeProof,
)
from blend.rules.rule import VERSION, Rule
from blend.signoff import by_type, lots_alike
from blend.signoff.audit import fair_sample
from blend.signoff.claim import Claim, shares
from blend.signoff.entries import Entry
from blend.signoff.signs import NG, OK, Signs, lot_numbers
from blend.signoff.verdict import USUAL_LOT, Price

_WORST_LOT = 3
"""In standard deviations between lots."""
_WORSE_BY_CHANCE = 0.01


class _Weighed(NamedTuple):
    """What the scores of one class add to its counts. `Proof` explains each."""

    effect: float = 1.0
    clear: bool = False
    doubt: Doubt = ""
    outlasts_trend: bool = False


@dataclass(frozen=True, eq=False)
class Ledger:
    rule: Rule
    """As it was made or opened."""
    lines: tuple[Entry | Tally, ...] = ()
    """Where the parts are not at hand, the rule's record of them stands in."""
    known: tuple[Origin, ...] = ()
    """Parts that cannot count again, beside those of the later entries."""
    tries: Tries = field(default_factory=Tries)
    set_aside: int = 0
    """If it is not 0, the first line is the rule's own parts."""
    inherited: float = 0.0
    """In the ledger of one defect type, what all NG parts have shown about lots."""

    @classmethod
    def blank(cls, rule: Rule) -> "Ledger":
        """For a single look, to which nothing that the rule has met counts."""
        met = rule.proof.seen if rule.proof else ()
        return cls(rule, known=(*filter(None, [rule.origin]), *met))

    @classmethod
    def begun(cls, rule: Rule, own: Dataset | None, at_hand: Collection[str] = ()) -> "Ledger":
        """With the rule's own proof. `at_hand` has the keys of the lots that will be added."""
        ledger, proof = cls.blank(rule), rule.sound_proof
        whole = [] if own is None else [origin.describe(own, rule.columns, origin.IN_A_STUDY)]
        if proof is None:
            return replace(ledger, known=(*ledger.known, *whole))
        lines: list[Entry | Tally] = list(proof.ledger)
        first = 1 if proof.set_aside else 0
        if first and own is not None:
            entry = Entry.own(rule.formula, own, proof.set_aside)
            relabelled = own.corrections or proof.ledger[0].corrected
            lines[0] = entry if relabelled or entry.key == lines[0].key else lines[0]
        if all(line.key in at_hand for line in lines[first:]):
            lines, ledger = lines[:first], replace(ledger, known=ledger.known[:1])
        if any(proof.doubts):
            lines = [_without_counts(line) if isinstance(line, Tally) else line for line in lines]
        return cls(rule, tuple(lines), (*ledger.known, *whole), proof.tries, proof.set_aside)

    @property
    def relabelled(self) -> bool:
        """Whether the rule's own parts have other corrections now than its proof had."""
        proof, first = self.rule.proof, self.lines[0] if self.set_aside else None
        if proof is None or not proof.ledger or not isinstance(first, Entry):
            return False
        return (first.key, first.corrected) != (proof.ledger[0].key, proof.ledger[0].corrected)

    def adding(self, data: Dataset) -> "Ledger":
        before = [*self.known, *self._traces(origin.IN_A_STUDY)]
        fair = fair_sample(self.rule, scored := judged_by(data, self.rule.columns))
        entry = Entry.later(self.rule.formula, data if fair is scored else fair, before)
        entry = replace(entry, given=data, thinned=len(scored) - len(fair))
        return replace(self, lines=(*self.lines, entry))

    @cached_property
    def entries(self) -> list[Entry]:
        return [line for line in self.lines if isinstance(line, Entry)]

    @cached_property
    def later(self) -> list[Entry]:
        """The lots that have come since the rule was made."""
        return [line for line in self.lines[bool(self.set_aside) :] if isinstance(line, Entry)]

    def _traces(self, most: int) -> list[Origin]:
        if not (lots := [entry.rows for entry in self.later if len(entry.rows)]):
            return []
        found = origin.describe(pooled(lots, self.rule.columns), self.rule.columns, most)
        return [structs.replace(found, seen=" ".join(entry.key for entry in self.later))]

    @cached_property
    def recorded(self) -> list[Tally]:
        return [line for line in self.lines if isinstance(line, Tally)]

    @cached_property
    def curve(self) -> Curve:
        curves = [entry.curve for entry in self.entries]
        if len(curves) == 1:
            return curves[0]
        ok, ng = (
            np.sort(np.concatenate([[], *scores]))
            for scores in ((c.ok for c in curves), (c.ng for c in curves))
        )
        return Curve(ok, ng, floor=max((c.floor for c in curves), default=-math.inf))

    @cached_property
    def signs(self) -> tuple[Signs, Signs]:
        flattered = isinstance(inner(self.rule.formula), Trees | Kernel | Gate)
        shown = [line if isinstance(line, Entry) else Entry.sketched(line) for line in self.lines]
        return Signs(shown, NG, flattered), Signs(shown, OK, flattered)

    def tallies(self, low: float, high: float) -> list[Tally]:
        """Counts for each lot.

        Stored counts are dropped if the new threshold could cause more mistakes.
        """
        then = self.rule.thresholds
        return [
            line.tally(low, high)
            if isinstance(line, Entry)
            else _without_counts(line, ng=low > then[0], ok=high < then[1])
            for line in self.lines
        ]

    def _carried(self, side: int) -> float:
        """What the rule's own data showed about lots, unless those parts are here to show it."""
        at_hand = self.set_aside and isinstance(self.lines[0], Entry) and not self.recorded
        own = 0.0 if at_hand or self.rule.origin is None else self.rule.origin.alike[side]
        return max(own, self.inherited if side == NG else 0.0)

    def alike(self, side: int) -> float:
        return max(self.signs[side].alike.shown, self._carried(side))

    def effect(self, side: int, limit: float | None, alike: float | None = None) -> float:
        if limit is None:
            return 1.0
        alike, proof = self.alike(side) if alike is None else alike, self.rule.proof
        least = proof.effects[side] if proof and self.recorded else 1.0
        if not alike:
            return least
        totals = [(self.curve.n_ng, self.curve.n_ok)[side]]
        totals += [(line.counts.n_ng, line.counts.n_ok)[side] for line in self.recorded]
        live = Signs(self.entries, side, flattered=False).mean_lot_size
        sizes = [live, *(line.companions[side] for line in self.recorded)]
        size = float(np.average(sizes, weights=totals)) if any(totals) else USUAL_LOT
        return max(lots_alike.effect(alike, size, limit), least)

    def claim(
        self, side: int, at: Sequence[float], spec: Spec, level: float, effect: float
    ) -> Claim:
        counts = [tally.counts for tally in self.tallies(*at)]
        return Claim(tuple(shares(counts, side)), spec.rates[side], level, effect)

    def trend(self, side: int) -> float:
        """In standard deviations, how much nearer to a mistake the next parts may lie.

        Half of the fall takes the average part to the last one, and it may go on as long again.
        """
        return 1.5 * self.signs[side].fall(self.signs[1 - side])

    def _weighed(self, side: int, at: Sequence[float], spec: Spec, level: float) -> _Weighed:
        if (limit := spec.rates[side]) is None:
            return _Weighed()
        signs, effect = self.signs[side], self.effect(side, limit)
        if any(line.relabelled for line in self.lines):
            return _Weighed(effect, doubt="labels")

        def if_worse(by: float, effect: float) -> Claim:
            """As if every score lay so many standard deviations nearer to a mistake."""
            step = (by * signs.scale or math.inf) * (1 if side == NG else -1)
            return self.claim(side, [at[0] + step, at[1] + step], spec, level, effect)

        clear = False
        if effect > 1 and not self.recorded and not self._carried(side):
            spread = math.sqrt(signs.alike.shown / max(1 - signs.alike.shown, 1e-9))
            clear = not if_worse(_WORST_LOT * spread, 1).wrong
        effect = 1.0 if clear else effect
        claim = self.claim(side, at, spec, level, effect)
        if claim.status == "not shown" and (before := self._effect_when_met(side, at, spec, level)):
            claim = replace(claim, effect=(effect := min(before, effect)))
        if claim.status != "not met" and self._lately_broken(side, claim):
            return _Weighed(effect, clear, "worse")
        if claim.status != "met" or not (trend := self.trend(side)):
            return _Weighed(effect, clear)
        outlasts = if_worse(trend, effect).status == "met"
        return _Weighed(effect, clear, "" if outlasts else "trend", outlasts)

    def _effect_when_met(self, side: int, at: Sequence[float], spec: Spec, level: float) -> float:
        """A lot that is no worse than the earlier ones takes no verdict away. 0 if none stood."""
        if len(self.lines) < 2 or self.effect(side, spec.rates[side]) == 1:
            return 0.0
        earlier = replace(self, lines=self.lines[:-1])
        if (
            self.signs[side].last_is_worse
            or earlier.claim(side, at, spec, level, 1).status != "met"
        ):
            return 0.0
        then = earlier._weighed(side, at, spec, level)
        was_met = earlier.claim(side, at, spec, level, then.effect).status == "met"
        return then.effect if was_met and not then.doubt else 0.0

    def _lately_broken(self, side: int, claim: Claim) -> bool:
        """A long good record must not hide that the latest lots break the limit by themselves."""
        wrong, total, limit = 0, 0, claim.limit or 0
        level = 1 - _WORSE_BY_CHANCE / max(len(claim.added) - 1, 1)
        usual = 0.0 if self.rule.origin is None else self.rule.origin.alike[side]
        for more_wrong, more in reversed(claim.added[1:]):
            wrong, total = wrong + more_wrong, total + more
            effect = lots_alike.effect(usual, more, limit)
            if binomial.lower_bound(wrong / effect, total / effect, level) > limit:
                return True
        return False

    def _lots(self) -> int:
        """Those with a part in the counts. One file that marks none tells nothing."""
        numbers = zip(lot_numbers(self.entries), self.entries, strict=True)
        live = {int(n) for lots, entry in numbers for n in np.unique(lots[entry.counted]) if n >= 0}
        found = len(live) + sum(
            max(line.lots, 1) for line in self.recorded if line.counts != Confusion()
        )
        marked = any(tally.lots for tally in self.tallies(*self.rule.thresholds))
        return found if found > 1 or marked else 0

    def of_type(self, limit: TypeLimit, spec: Spec) -> "Ledger":
        """The same account, with only these among its NG parts."""
        lines = by_type.lines_of(limit, self.lines, self.rule.proof)
        return replace(self, lines=lines, inherited=self.overall(spec).alike(NG))

    def overall(self, spec: Spec) -> "Ledger":
        """The account behind the limits on all parts."""
        lines = tuple(by_type.for_all_types(line, spec, self.rule.origin) for line in self.lines)
        return self if lines == self.lines else replace(self, lines=lines)

    def _type_proof(
        self, limit: TypeLimit, at: Sequence[float], spec: Spec, level: float
    ) -> TypeProof:
        ledger, record = self.of_type(limit, spec), by_type.on_record(limit, self.rule.proof)
        added = [(tally.counts.fn, tally.counts.n_ng) for tally in ledger.tallies(*at)]
        untyped = record.untyped if record and self.recorded else 0
        for place, line in enumerate(self.lines):
            if isinstance(line, Entry):
                seen = by_type.observed(limit, self.rule.formula, at[0], line.rows)
                untyped += seen.untyped
                added[place] = seen.added[0] if limit.is_observation else added[place]
        if limit.is_observation:
            return TypeProof(limit, tuple(added), untyped=untyped)
        weighed = ledger._weighed(NG, at, spec.of_type(limit), level)
        return TypeProof(limit, tuple(added), weighed.effect, weighed.doubt, untyped)

    def proved(self, rule: Rule, spec: Spec, chosen: Chosen) -> Rule:
        """The rule at its own thresholds, with this ledger's proof. Only `judge` asks for it."""
        at, level = rule.thresholds, self.tries.level(spec, chosen)
        overall = self.overall(spec)
        tallies, rule = overall.tallies(*at), structs.replace(rule, spec=spec, version=VERSION)
        ng, ok = (overall._weighed(side, at, spec, level) for side in (NG, OK))
        earlier = self.rule.proof.seen if self.rule.proof and self.recorded else ()
        proof = Proof(
            counts=Price.of(tallies).counts,
            confidence=level,
            seal=rule.seal,
            effects=(ng.effect, ok.effect),
            ledger=tuple(tallies),
            lots=overall._lots(),
            tries=self.tries,
            chosen=chosen,
            set_aside=self.set_aside,
            clear=(ng.clear, ok.clear),
            doubts=(ng.doubt, ok.doubt),
            outlasts_trend=ng.outlasts_trend or ok.outlasts_trend,
            unordered=any(entry.parts.unordered for entry in self.entries),
            seen=(*earlier, *self._traces(origin.IN_A_RULE)),
            types=tuple(self._type_proof(limit, at, spec, level) for limit in spec.by_type),
        )
        traces = rule.origin and structs.replace(
            rule.origin, alike=(overall.alike(NG), overall.alike(OK))
        )
        return structs.replace(rule, proof=proof, origin=traces)

    def uncorrected(self) -> "Ledger | None":
        """With the labels of the files, if any of those at hand has been corrected."""
        if not any(entry.given and entry.given.uncorrected for entry in self.entries):
            return None
        ledger = replace(self, lines=())
        for place, line in enumerate(self.lines):
            as_read = (
                isinstance(line, Entry) and line.given and (line.given.uncorrected or line.given)
            )
            if as_read and (place or not self.set_aside):
                ledger = ledger.adding(as_read)
            else:
                own = Entry.own(self.rule.formula, as_read, self.set_aside) if as_read else line
                ledger = replace(ledger, lines=(*ledger.lines, own))
        return ledger


def _without_counts(tally: Tally, *, ng: bool = True, ok: bool = True) -> Tally:
    def kept(counts: Confusion) -> Confusion:
        return Confusion(
            *((0, 0) if ng else (counts.tp, counts.fn)), *((0, 0) if ok else (counts.fp, counts.tn))
        )

    return structs.replace(tally, counts=kept(tally.counts), reviewed=kept(tally.reviewed))
