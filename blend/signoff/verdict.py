"""From a proof and a specification to met, not met or not proven, with its price and its basis."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from blend.roc.confusion import Confusion, share
from blend.rules.record import SHARES, Proof, Spec, Tally, Tries, TypeProof
from blend.signoff.claim import Claim, Observation, Status, shares
from blend.text import Message

ENOUGH_LOTS = 10
USUAL_LOT = 20
"""The parts of a class that are asked of each lot, before any lot has come."""
STEEP = 0.1
"""A rule that costs this share of a class is no plain success, unless a limit allows for it."""


@dataclass(frozen=True)
class Price:
    """What the rule does to the parts, as seen. A class with no proof parts has the rule's own."""

    counts: Confusion = Confusion()
    reviewed: Confusion = Confusion()
    unknown: bool = False
    """Some parts go to review, but how many is not on record."""

    @classmethod
    def of(cls, ledger: Sequence[Tally]) -> "Price":
        counts = sum((each.counts for each in ledger), Confusion())
        return cls(counts, sum((each.reviewed for each in ledger), Confusion()))

    @property
    def review_rate(self) -> float | None:
        """Of the OK parts, which are nearly all that a line makes."""
        return None if self.unknown else share(self.reviewed.fp, self.counts.n_ok)

    def filled(self, other: "Price") -> "Price":
        ng, ok = (self if self.counts.n_ng else other), (self if self.counts.n_ok else other)
        return Price(
            Confusion(ng.counts.tp, ng.counts.fn, ok.counts.fp, ok.counts.tn),
            Confusion(tp=ng.reviewed.tp, fp=ok.reviewed.fp),
            self.unknown,
        )


@dataclass(frozen=True)
class Verdict:
    spec: Spec
    escape: Claim
    overkill: Claim
    basis: tuple[Message, ...]
    """Which parts the bounds rest on, and what they cover."""
    price: Price = Price()
    proof: Proof | None = None
    next_step: Message | None = None
    """What to do with the parts that are asked for."""
    provisional: bool = False
    once_set: "Verdict | None" = None
    """Where the threshold is provisional, the verdict on the one that these parts set."""
    types: tuple[Claim, ...] = ()
    """One for each limit on a defect type."""
    uncorrected: "Verdict | None" = None
    """On the same rule, with the labels as the files have them."""

    def __repr__(self) -> str:
        return f"<Verdict {self.status!r} on {self.spec}>"

    @classmethod
    def of(
        cls,
        counts: Confusion,
        spec: Spec,
        basis: Sequence[Message],
        types: Sequence[TypeProof] = (),
    ) -> "Verdict":
        """One look at independent parts."""
        escape, overkill = (
            Claim(tuple(shares([counts], side)), limit, spec.confidence)
            for side, limit in enumerate(spec.rates)
        )
        proofs = types or [TypeProof(limit, ()) for limit in spec.by_type]
        claims = tuple(_of_type(each, spec.confidence) for each in proofs)
        return cls(spec, escape, overkill, tuple(basis), Price(counts), types=claims)

    @classmethod
    def by(cls, proof: Proof, spec: Spec) -> "Verdict":
        ledger = proof.ledger
        # The escape limit sets the threshold, and overkill is what remains.
        placed = proof.chosen == "placed", proof.chosen == "placed" and not spec.limits_escapes
        escape, overkill = (
            Claim(
                tuple(shares([each.counts for each in ledger], side)),
                limit,
                proof.confidence,
                proof.effects[side],
                placed[side],
                proof.doubts[side],
                _lot_size(ledger, side),
            )
            for side, limit in enumerate(spec.rates)
        )
        held = {each.limit: each for each in proof.types}
        types = tuple(
            _of_type(
                held.get(limit, TypeProof(limit, ())), proof.confidence, escape.lot_size, placed[0]
            )
            for limit in spec.by_type
        )
        basis = tuple(_basis(proof))
        return cls(spec, escape, overkill, basis, Price.of(ledger), proof, types=types)

    def seeing(self, shaping: Sequence[TypeProof]) -> "Verdict":
        """An observation needs no new parts, so those that shaped the rule count for it."""
        types = (
            replace(claim, added=(*seen.added, *claim.added), untyped=claim.untyped + seen.untyped)
            if isinstance(claim, Observation)
            else claim
            for claim, seen in zip(self.types, shaping, strict=True)
        )
        return replace(self, types=tuple(types))

    def priced(self, own: Price) -> "Verdict":
        return replace(self, price=self.price.filled(own))

    def because(self, *reasons: Message) -> "Verdict":
        """With these at the start of its basis."""
        return replace(self, basis=(*reasons, *self.basis))

    def rather_because(self, reason: Message, *last: Message) -> "Verdict":
        """With this in place of the first sentence of its basis, and any others at the end."""
        return replace(self, basis=(reason, *self.basis[1:], *last))

    @property
    def claims(self) -> tuple[Claim, Claim]:
        return self.escape, self.overkill

    @property
    def status(self) -> Status:
        found = {claim.status for claim in (*self.claims, *self.types)}
        if "not met" in found:
            return "not met"
        return "met" if found == {"met"} and self.spec.limits else "not shown"

    @property
    def asking(self) -> tuple[Claim, Claim]:
        """The claims that say how many parts are still needed."""
        return (self.once_set or self).claims

    @property
    def asks_for_parts(self) -> bool:
        asking = self.once_set or self
        return any(claim.more_needed for claim in (*asking.claims, *asking.types))

    @property
    def ledger(self) -> tuple[Tally, ...]:
        return self.proof.ledger if self.proof else ()

    @property
    def corrected(self) -> int:
        return sum(line.corrected for line in self.ledger)

    @property
    def tries(self) -> Tries:
        return self.proof.tries if self.proof else Tries()

    @property
    def is_plain_success(self) -> bool:
        """Met, at no price that would make a reader think again."""
        price, spec = self.price, self.spec
        unlimited = [
            price.counts.escape_rate if spec.max_escape is None else 0,
            price.counts.overkill_rate if spec.max_overkill is None else 0,
            price.review_rate,
        ]
        cheap = all((rate or 0) < STEEP for rate in unlimited)
        claims = *self.claims, *self.types
        proven = any(each.limit is not None and each.high is not None for each in claims)
        anyway = not self.corrected or (self.uncorrected and self.uncorrected.status == "met")
        open_ = price.unknown or self.tries.removed or not anyway
        return self.status == "met" and cheap and proven and not open_

    def summary(self) -> dict[str, Any]:
        return {
            "status": self.status,
            "max_escape": self.spec.max_escape,
            "max_overkill": self.spec.max_overkill,
            "confidence": self.spec.confidence,
            "escape_high": self.escape.high,
            "overkill_high": self.overkill.high,
            "more_ng_needed": self.asking[0].more_needed,
            "more_ok_needed": self.asking[1].more_needed,
            "ng_counted": self.escape.total,
            "ok_counted": self.overkill.total,
            "types": [
                {
                    "type": claim.of,
                    "max_escape": claim.limit,
                    "observation": isinstance(claim, Observation),
                    "status": claim.status,
                    "escaped": claim.wrong,
                    "parts": claim.total,
                    "escape_high": claim.high,
                    "more_needed": asking.more_needed,
                }
                for claim, asking in zip(self.types, (self.once_set or self).types, strict=True)
            ],
            "review_rate": self.price.review_rate,
            "lots": self.proof.lots if self.proof else 0,
            "corrections": self.corrected,
            "status_without_corrections": self.uncorrected and self.uncorrected.status,
            "tried": self.tries.total,
            "ledger": [
                {"name": each.name, **vars(each.counts), "known": each.known}
                for each in self.ledger
            ],
            "basis": " ".join(map(str, self.basis)),
        }


def _of_type(proof: TypeProof, level: float, lot_size: int = 1, placed: bool = False) -> Claim:
    limit, added = proof.limit, tuple(look for look in proof.added if look[1])
    kind = Observation if limit.is_observation else Claim
    return kind(
        added,
        limit.rate,
        level,
        proof.effect,
        placed,
        proof.doubt,
        lot_size,
        limit.name,
        proof.untyped,
    )


def _lot_size(ledger: Sequence[Tally], side: int) -> int:
    totals = [(each.counts.n_ng, each.counts.n_ok)[side] for each in ledger]
    sizes = sum(each.companions[side] * n for each, n in zip(ledger, totals, strict=True))
    return round(sizes / sum(totals)) if any(totals) else USUAL_LOT


def _basis(proof: Proof) -> Iterator[Message]:
    counts, own = proof.counts, proof.set_aside
    if counts.n_ng or counts.n_ok:
        code = "new_parts" if not own else "all_parts" if proof.set_aside == SHARES else "set_aside"
        yield Message(f"basis.{code}", n_ng=counts.n_ng, n_ok=counts.n_ok)
    if known := sum(each.known for each in proof.ledger):
        yield Message("basis.some_old", n=known)
    if thinned := sum(each.thinned for each in proof.ledger):
        yield Message("basis.thinned", n=thinned)
    for place, line in enumerate(proof.ledger):
        if not line.counts.n_ng and any(
            n for t in proof.types for _, n in t.added[place : place + 1]
        ):
            yield Message("basis.for_types", name=line.name)
    yield from _shared(proof.tries)
    if any(proof.clear):
        yield Message("basis.clear")
    if proof.outlasts_trend:
        yield Message("basis.outlasts_trend")
    if proof.unordered:
        yield Message("basis.unordered")
    if counts.n_ng or counts.n_ok:
        few = "few_lots" if proof.lots > 1 else "one_lot" if proof.lots else "no_lots"
        yield Message(f"basis.{'lots' if proof.lots >= ENOUGH_LOTS else few}", n=proof.lots)


def _shared(tries: Tries) -> Iterator[Message]:
    if tries.declared:
        yield Message("basis.declared", n=tries.declared)
    elif tries.choices > 1:
        yield Message("basis.choices", n=tries.choices)
    if tries.seeds > 1:
        yield Message("basis.seeds", n=tries.seeds)
    if tries.rules:
        yield Message("basis.rules", n=tries.rules)
    if tries.removed:
        yield Message("basis.removed", lots=[each.name for each in tries.removed])
