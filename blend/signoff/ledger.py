"""A frozen formula's evidence, lot after lot: the one account behind every verdict.

The escape rate only rises with the threshold, and overkill only falls. So one guarantee covers
every threshold that these parts support, whether a goal, a hand or the line picked it.
"""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate

import numpy as np
from msgspec import structs

from blend.analysis import origin
from blend.data.dataset import Dataset
from blend.data.pooled import pooled
from blend.reading.row_sets import judged_by
from blend.roc.confusion import Confusion
from blend.roc.curve import Curve
from blend.rules.formulas import Gate, Kernel, Trees, inner
from blend.rules.record import (
    Chosen,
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
from blend.signoff.met_before import Known, Recognised
from blend.signoff.signs import NG, OK, Signs, lot_numbers
from blend.signoff.verdict import USUAL_LOT, Price
from blend.signoff.weighing import Weighing
from blend.signoff.worked_out import WorkedOut, mark_of, mark_of_parts


@dataclass(frozen=True, eq=False)
class Ledger:
    rule: Rule
    """As it was made or opened."""
    lines: tuple[Entry | Tally, ...] = ()
    """Where the parts are not at hand, the rule's record of them stands in."""
    known: Known = field(default_factory=Known)
    """Beside the parts of the later entries."""
    tries: Tries = field(default_factory=Tries)
    set_aside: int = 0
    """If it is not 0, the first line is the rule's own parts."""
    inherited: float = 0.0
    """In the ledger of one defect type, what all NG parts have shown about lots."""
    worked_out: WorkedOut = field(default_factory=WorkedOut)

    @classmethod
    def blank(cls, rule: Rule) -> "Ledger":
        """For a single look, to which nothing that the rule has met counts."""
        met = rule.proof.seen if rule.proof else ()
        return cls(rule, known=Known((*filter(None, [rule.origin]), *met)))

    @classmethod
    def begun(cls, rule: Rule, own: Dataset | None, at_hand: Collection[str] = ()) -> "Ledger":
        """With the rule's own proof. `at_hand` has the keys of the lots that will be added."""
        known, proof = cls.blank(rule).known.origins, rule.sound_proof
        whole = [] if own is None else [origin.describe(own, rule.columns, origin.IN_A_STUDY)]
        if proof is None:
            return cls(rule, known=Known((*known, *whole)))
        lines: list[Entry | Tally] = list(proof.ledger)
        first = 1 if proof.set_aside else 0
        if first and own is not None:
            entry = Entry.own(rule.formula, own, proof.set_aside)
            relabelled = own.corrections or proof.ledger[0].corrected
            lines[0] = entry if relabelled or entry.key == lines[0].key else lines[0]
        if all(line.key in at_hand for line in lines[first:]):
            lines, known = lines[:first], known[:1]
        if any(proof.doubts):
            lines = [
                _only_what_tells_against(line, rule.spec) if isinstance(line, Tally) else line
                for line in lines
            ]
        return cls(rule, tuple(lines), Known((*known, *whole)), proof.tries, proof.set_aside)

    @property
    def relabelled(self) -> bool:
        """Whether the rule's own parts have other corrections now than its proof had."""
        proof, first = self.rule.proof, self.lines[0] if self.set_aside else None
        if proof is None or not proof.ledger or not isinstance(first, Entry):
            return False
        return (first.key, first.corrected) != (proof.ledger[0].key, proof.ledger[0].corrected)

    def adding(self, data: Dataset, like: Entry | None = None) -> "Ledger":
        """With one more lot. `like` is its entry in another ledger of the rule, which may serve."""
        columns = self.rule.columns
        fair = fair_sample(self.rule, scored := judged_by(data, columns))
        parts, earlier = mark_of_parts(fair, columns), [entry.source for entry in self.later]
        old = self.worked_out.result(
            ("recognised", columns, self.known.mark, earlier, parts),
            Recognised,
            lambda: Recognised.among(
                fair, columns, (*self.known.origins, *self._traces(origin.IN_A_STUDY))
            ),
            lambda found: found.fits(fair),
        )
        source, entry = mark_of(parts, old), like
        if entry is None or entry.given is not data or entry.source != source:
            entry = Entry.without(self.rule.formula, fair, old)
            entry = replace(entry, given=data, thinned=len(scored) - len(fair), source=source)
        return replace(self, lines=(*self.lines, entry))

    def up_to(self, end: int) -> "Ledger":
        """The ledger as it was with so many lines."""
        return replace(self, lines=self.lines[:end])

    @cached_property
    def marks(self) -> list[str]:
        """For each number of lines from 0, a hash of all that a proof on those depends on."""
        # A forest has too many numbers to spell out.
        rule = structs.asdict(self.rule) | {"formula": self.rule.formula_hash}
        start = mark_of(rule, self.tries, self.set_aside, self.inherited)
        lines = (line.mark if isinstance(line, Entry) else mark_of(line) for line in self.lines)
        return list(accumulate(lines, mark_of, initial=start))

    @cached_property
    def entries(self) -> list[Entry]:
        return [line for line in self.lines if isinstance(line, Entry)]

    @cached_property
    def later(self) -> list[Entry]:
        """The lots that have come since the rule was made."""
        return [line for line in self.lines[bool(self.set_aside) :] if isinstance(line, Entry)]

    def _traces(self, most: int) -> list[Origin]:
        """What is remembered of the later lots, with up to so many parts of each class."""
        if not (lots := [entry.rows for entry in self.later if len(entry.rows)]):
            return []
        found = origin.describe(pooled(lots, self.rule.columns), self.rule.columns, most)
        return [structs.replace(found, seen=" ".join(entry.key for entry in self.later))]

    @cached_property
    def _traces_in_a_rule(self) -> list[Origin]:
        return self._traces(origin.IN_A_RULE)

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
        return [
            line.tally(low, high) if isinstance(line, Entry) else self._moved(line, low, high)
            for line in self.lines
        ]

    def _moved(self, stored: Tally, low: float, high: float) -> Tally:
        then = self.rule.thresholds
        return _without_counts(stored, ng=low > then[0], ok=high < then[1])

    def carried(self, side: int) -> float:
        """What the rule's own data showed about lots, unless those parts are here to show it."""
        at_hand = self.set_aside and isinstance(self.lines[0], Entry) and not self.recorded
        own = 0.0 if at_hand or self.rule.origin is None else self.rule.origin.alike[side]
        return max(own, self.inherited if side == NG else 0.0)

    def alike(self, side: int) -> float:
        return max(self.signs[side].alike.shown, self.carried(side))

    def effect(self, side: int, limit: float | None, alike: float | None = None) -> float:
        if limit is None:
            return 1.0
        alike, proof = self.alike(side) if alike is None else alike, self.rule.proof
        least = proof.effects[side] if proof and self.recorded else 1.0
        if not alike:
            return least
        totals = [(self.curve.n_ng, self.curve.n_ok)[side]]
        totals += [(line.counts.n_ng, line.counts.n_ok)[side] for line in self.recorded]
        live = Signs(self.entries, side, flattered=False) if self.recorded else self.signs[side]
        sizes = [live.mean_lot_size, *(line.companions[side] for line in self.recorded)]
        size = float(np.average(sizes, weights=totals)) if any(totals) else USUAL_LOT
        return max(lots_alike.effect(alike, size, limit), least)

    def claim(
        self, side: int, at: Sequence[float], spec: Spec, level: float, effect: float
    ) -> Claim:
        """One class against its limit, with a look after each lot."""
        looks = []
        for line in self.lines:
            if isinstance(line, Entry):
                looks.append(line.look(side == NG, *at))
            else:
                looks += shares([self._moved(line, *at).counts], side)
        return Claim(tuple(look for look in looks if look[1]), spec.rates[side], level, effect)

    def trend(self, side: int) -> float:
        """In standard deviations, how much nearer to a mistake the next parts may lie.

        Half of the fall takes the average part to the last one, and it may go on as long again.
        """
        return 1.5 * self.signs[side].fall(self.signs[1 - side])

    def _lots(self) -> int:
        """Those with a part in the counts. One file that marks none tells nothing."""
        numbers = zip(lot_numbers(self.entries), self.entries, strict=True)
        live = {int(n) for lots, entry in numbers for n in np.unique(lots[entry.counted]) if n >= 0}
        found = len(live) + sum(
            max(line.lots, 1) for line in self.recorded if line.counts != Confusion()
        )
        if found > 1:
            return found
        return found if any(tally.lots for tally in self.tallies(*self.rule.thresholds)) else 0

    @cached_property
    def _narrowed(self) -> dict[tuple[TypeLimit | None, Spec], "Ledger | None"]:
        """The ledgers of `of_type` and `overall`, with all that they have worked out."""
        return {}

    def of_type(self, limit: TypeLimit, spec: Spec) -> "Ledger":
        """The same account, with only these among its NG parts."""
        if (limit, spec) not in self._narrowed:
            lines = by_type.lines_of(limit, self.lines, self.rule.proof)
            inherited = self.overall(spec).alike(NG)
            self._narrowed[limit, spec] = replace(self, lines=lines, inherited=inherited)
        return self._narrowed[limit, spec] or self

    def overall(self, spec: Spec) -> "Ledger":
        """The account behind the limits on all parts."""
        if (None, spec) not in self._narrowed:
            made_on = self.rule.origin
            lines = tuple(by_type.for_all_types(line, spec, made_on) for line in self.lines)
            self._narrowed[None, spec] = None if lines == self.lines else replace(self, lines=lines)
        return self._narrowed[None, spec] or self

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
        weighed = Weighing(ledger, NG, at, spec.of_type(limit), level).result()
        return TypeProof(limit, tuple(added), weighed.effect, weighed.doubt, untyped)

    def proved(self, rule: Rule, spec: Spec, chosen: Chosen) -> Rule:
        """The rule at its own thresholds, with this ledger's proof. Only `judge` asks for it."""
        at, level = rule.thresholds, self.tries.level(spec, chosen)
        overall = self.overall(spec)
        tallies, rule = overall.tallies(*at), structs.replace(rule, spec=spec, version=VERSION)
        ng, ok = (Weighing(overall, side, at, spec, level).result() for side in (NG, OK))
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
            seen=(*earlier, *self._traces_in_a_rule),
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
            if isinstance(line, Entry) and line.given:
                as_read = line.given.uncorrected or line.given
                if place or not self.set_aside:
                    ledger = ledger.adding(as_read, like=line)
                    continue
                line = Entry.own(self.rule.formula, as_read, self.set_aside)
            ledger = replace(ledger, lines=(*ledger.lines, line))
        return ledger


def _only_what_tells_against(tally: Tally, spec: Spec | None) -> Tally:
    """Counts under a doubt prove nothing. Those that are over a limit still speak against it."""
    most_escape, most_overkill = (1 if r is None else r for r in (spec or Spec()).rates)
    ng_within = (tally.counts.escape_rate or 0) <= most_escape
    return _without_counts(
        tally, ng=ng_within, ok=(tally.counts.overkill_rate or 0) <= most_overkill
    )


def _without_counts(tally: Tally, *, ng: bool = True, ok: bool = True) -> Tally:
    def kept(counts: Confusion) -> Confusion:
        return Confusion(
            *((0, 0) if ng else (counts.tp, counts.fn)), *((0, 0) if ok else (counts.fp, counts.tn))
        )

    return structs.replace(tally, counts=kept(tally.counts), reviewed=kept(tally.reviewed))
