"""The one place that makes a verdict: from a ledger, the limits, and where the threshold goes."""

from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Literal, TypeAlias

from msgspec import structs

from blend.data.dataset import Dataset
from blend.roc.confusion import Confusion
from blend.rules.record import Chosen, Proof, Spec
from blend.rules.rule import Rule
from blend.rules.scoring import scores_on
from blend.signoff.by_type import observed
from blend.signoff.counted import counts_of, one_row_each, reviewed_of
from blend.signoff.entries import Entry
from blend.signoff.ledger import Ledger
from blend.signoff.proven_threshold import can_place, goal_name, proven_thresholds
from blend.signoff.verdict import Price, Verdict
from blend.text import Message


@dataclass(frozen=True)
class Picked:
    """The thresholds of this rule, which were chosen with the ledger's parts in view."""

    rule: Rule


@dataclass(frozen=True)
class Placed:
    """Where all of the ledger's parts prove the limits, or come nearest to it."""

    review: bool = False


@dataclass(frozen=True)
class Settled:
    """Where the first lots that proved the limits put it. Later lots test it, and leave it."""

    review: bool = False


Threshold: TypeAlias = Literal["saved", "recounted", "fixed"] | Picked | Placed | Settled
"""The words all leave the ledger's rule at its own thresholds. With "saved" its stored proof stands
unless something is new, and with "recounted" it never does. "fixed" says that the thresholds were
set before any of these parts was seen."""


@dataclass(frozen=True, eq=False)
class Judgement:
    """A rule as a ledger has proved it. Each verdict is worked out when it is first asked for."""

    ledger: Ledger
    rule: Rule
    limits: Spec
    shaping: Dataset | None
    """The parts that the rule was made on. They flatter it, so they can only fail it."""

    @cached_property
    def by_proof(self) -> Verdict | None:
        """The verdict of the rule's proof alone. None without a sound one for these limits."""
        proof = self.rule.sound_proof
        return Verdict.by(proof, self.limits) if proof and self.rule.spec == self.limits else None

    @property
    def is_met(self) -> bool:
        return self.by_proof is not None and self.by_proof.status == "met"

    @cached_property
    def as_labelled(self) -> Verdict:
        """The verdict of the proof and the shaping parts, with the labels as they stand."""
        rule, limits, shaping = self.rule, self.limits, self.shaping
        verdict = self.by_proof or Verdict.of(Confusion(), limits, [])
        counted = verdict.escape.total, verdict.overkill.total
        seen = Price() if shaping is None or all(counted) else price_on(rule, shaping)
        types = [
            observed(limit, rule.formula, rule.passes_below, shaping)
            for limit in limits.by_type
            if shaping is not None
        ]
        if types and not (verdict.proof and verdict.proof.set_aside):
            verdict = verdict.seeing(types)
        if not any(counted):
            verdict = verdict.because(
                Message("basis.no_proof" if shaping is None else "basis.all_shaped")
            )
            basis = [*verdict.basis, Message("basis.even_so")]
            flattered = Verdict.of(seen.counts, limits, basis, types)
            verdict = replace(flattered, price=seen) if flattered.status == "not met" else verdict
        if rule.review_from is not None and not all(tally.key for tally in verdict.ledger):
            # A proof of version 1 does not say how many parts go to review.
            unknown = replace(verdict.price, unknown=True)
            seen = unknown if shaping is None else price_on(rule, shaping)
            verdict = replace(verdict, price=seen)
        step = Message("next.set_by_new" if rule.provisional else "next.add")
        return replace(verdict.priced(seen), next_step=step, provisional=rule.provisional)

    @cached_property
    def verdict(self) -> Verdict:
        """That, with the verdict on the labels as the files have them beside it.

        Correcting only the parts that a rule got wrong makes it look better than it is.
        """
        verdict = self.as_labelled
        if (as_read := self.ledger.uncorrected()) is None:
            return verdict
        chosen: Chosen = "fixed" if verdict.proof and verdict.proof.chosen == "fixed" else "picked"
        uncorrected = as_read.proved(self.rule, self.limits, chosen)
        return replace(verdict, uncorrected=carried_verdict(uncorrected))

    @cached_property
    def _settled(self) -> "Judgement | None":
        """At the threshold that these parts set, if this one is not met."""
        review = self.rule.review_from is not None and self.limits.limits == 2
        if self.as_labelled.status == "met" or not self.limits.limits:
            return None
        if not can_place(self.ledger, self.limits, review=review):
            return None
        return judge(self.ledger, self.limits, Settled(review))

    @property
    def instead(self) -> Rule | None:
        """The formula at the threshold that these parts do prove, if they do not prove this one."""
        return self._settled.rule if self._settled and self._settled.is_met else None

    @property
    def with_advice(self) -> Verdict:
        """The verdict. A provisional rule's asks for parts by the threshold that these set."""
        other = self._settled
        if other and self.rule.provisional and other.rule.thresholds != self.rule.thresholds:
            return replace(self.verdict, once_set=other.by_proof)
        return self.verdict


def judge(
    ledger: Ledger, limits: Spec, threshold: Threshold, shaping: Dataset | None = None
) -> Judgement:
    """The ledger's formula at that threshold, against the limits."""
    rule = ledger.rule
    match threshold:
        case "saved" if not ledger.lines or _proof_stands(ledger, limits):
            pass
        case "saved" | "recounted":
            rule = ledger.proved(rule, limits, _how_chosen(ledger))
        case "fixed":
            rule = ledger.proved(rule, limits, "fixed")
        case Picked(picked):
            rule = ledger.proved(picked, limits, "picked")
        case Placed(review):
            rule = _placed_rule(ledger, limits, review)
        case Settled(review):
            rule = _settled_rule(ledger, limits, review)
    return Judgement(ledger, rule, limits, shaping)


def carried_verdict(rule: Rule) -> Verdict | None:
    """The verdict that the rule carries, unless it has been edited since."""
    return judge(Ledger(rule), rule.spec, "saved").by_proof if rule.spec else None


def is_met(rule: Rule) -> bool:
    """Whether the verdict that the rule carries is Met."""
    return rule.spec is not None and judge(Ledger(rule), rule.spec, "saved").is_met


def price_on(rule: Rule, data: Dataset) -> Price:
    """What the rule does to these parts, with each physical part counted once."""
    scores = scores_on(rule.formula, data)
    rows = one_row_each(data, scores)
    scores, ng = scores[rows], data.labels[rows]
    return Price(counts_of(rule, scores, ng), reviewed_of(rule, scores, ng))


def _proof_stands(ledger: Ledger, limits: Spec) -> bool:
    """Whether the rule's stored proof is for these limits, and the ledger has nothing new."""
    proof = ledger.rule.sound_proof
    same = proof is not None and ledger.rule.spec == limits and proof.tries == ledger.tries
    return same and not ledger.later and not ledger.relabelled


def _how_chosen(ledger: Ledger) -> Chosen:
    """How the threshold of the ledger's rule stands to the parts that the ledger holds."""
    proof = ledger.rule.sound_proof
    if ledger.rule.provisional or (proof and proof.chosen != "fixed" and ledger.lines):
        return proof.chosen if proof and _adds_nothing(ledger, proof) else "picked"
    return "fixed"


def _adds_nothing(ledger: Ledger, proof: Proof) -> bool:
    """Whether the lots since the proof hold only known parts, which change no bound."""
    more = ledger.lines[len(proof.ledger) :]
    empty = all(isinstance(line, Entry) and not len(line.rows) for line in more)
    return empty and len(ledger.lines) >= len(proof.ledger) and not ledger.relabelled


def _placed_rule(ledger: Ledger, limits: Spec, review: bool) -> Rule:
    """The rule at the thresholds that the limits give. It is provisional unless they are met."""
    if not can_place(ledger, limits, review=review):
        return ledger.proved(structs.replace(ledger.rule, provisional=True), limits, "placed")
    rule = ledger.rule.at(*proven_thresholds(ledger, limits, review=review))
    rule = structs.replace(rule, goal=goal_name(limits, review=review))
    rule = ledger.proved(rule, limits, "placed")
    return structs.replace(rule, provisional=not is_met(rule))


def _settled_rule(ledger: Ledger, limits: Spec, review: bool) -> Rule:
    """The rule at the thresholds of the first lots that prove any, with the proof of all lots."""

    @cache
    def placed_after(end: int) -> Rule:
        return _placed_rule(ledger if end == last else ledger.up_to(end), limits, review)

    def proves(end: int) -> bool:
        asked = "proves a threshold", ledger.marks[end], limits, review
        return ledger.worked_out.result(asked, bool, lambda: not placed_after(end).provisional)

    last = len(ledger.lines)
    # A single line has no history, and hashing the rule's own parts would cost more than it saves.
    first = next(filter(proves, range(1, last + 1)), last) if last > 1 else last
    if first < last:
        return ledger.proved(placed_after(first), limits, "picked")
    rule = placed_after(last)
    if not rule.provisional or rule.review_from is not None or not limits.limits_escapes:
        return rule
    # A few new NG parts do not undo what the parts that shaped the formula have shown.
    verdict = carried_verdict(rule)
    assert verdict is not None
    unproven = any(claim.status != "met" for claim in (verdict.escape, *verdict.types))
    if unproven and rule.threshold > ledger.rule.threshold:
        return ledger.proved(rule.at(*ledger.rule.thresholds), limits, "picked")
    return rule
