"""A frozen rule on labelled parts: the verdict on the rule, and all that stands behind it."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

import pandas as pd

from blend.analysis import origin
from blend.analysis.result import Result
from blend.analysis.signals import shifts
from blend.arrays import Floats
from blend.data.dataset import Dataset, Finding
from blend.data.pooled import pooled
from blend.reading.row_sets import judged_by
from blend.roc.confusion import Confusion
from blend.rules.falling import unguarded
from blend.rules.formulas import direction
from blend.rules.record import Chosen, Proof, Spec
from blend.rules.rule import Rule
from blend.rules.scoring import scores_on
from blend.signoff import breakdown
from blend.signoff.applying import check_texts
from blend.signoff.by_type import observed
from blend.signoff.counted import counts_of, one_row_each, reviewed_of
from blend.signoff.entries import Entry
from blend.signoff.ledger import Ledger
from blend.signoff.products import check_product, other_products
from blend.signoff.proven_threshold import is_met, settled
from blend.signoff.repeatability import Repeatability, has_repeats
from blend.signoff.verdict import Price, Verdict
from blend.text import Message

FIELDS = ("product", "station", "model_version", "document", "comments")
"""What a report says about the qualification, in the user's own words."""
STALE = Message("basis.relabelled")


@dataclass(frozen=True, eq=False)
class Verification(Result):
    rule: Rule
    data: Dataset
    verdict: Verdict
    latest: Dataset
    """The parts that came last."""
    instead: Rule | None = None
    """The formula at the threshold that these parts do prove, if they do not prove this one."""
    summed: bool = False
    """The summary's counts are the ledger's, and not those of all these parts."""
    given: tuple[Dataset, ...] = ()
    """The files behind `data`, with the parts that did not count again."""

    @property
    def repeated(self) -> Dataset | None:
        """The latest parts that were run more than once."""
        latest_first = reversed((self.latest, *self.given))
        return next((data for data in latest_first if has_repeats(data)), None)

    @cached_property
    def scores(self) -> Floats:
        return scores_on(self.rule.formula, self.data)

    @cached_property
    def counts(self) -> Confusion:
        """On all these parts. The verdict may rest on fewer."""
        return counts_of(self.rule, self.scores, self.data.labels)

    @property
    def reviewed(self) -> Confusion:
        return reviewed_of(self.rule, self.scores, self.data.labels)

    @property
    def status(self) -> str:
        return self.verdict.status

    @cached_property
    def findings(self) -> tuple[Finding, ...]:
        over = breakdown.over_limit(self.table())
        foreign = other_products(self.rule, self.latest)[1]
        flips = () if self.repeatability is None else self.repeatability.findings
        return *unguarded(self.rule), *foreign, *over, *flips, *shifts(self.rule, self.latest)

    @cached_property
    def repeatability(self) -> Repeatability | None:
        return None if self.repeated is None else Repeatability.of(self.rule, self.repeated)

    def summary(self) -> dict[str, Any]:
        counted, other = Price.of(self.verdict.ledger), self.instead
        shown = counted if self.summed else Price(self.counts, self.reviewed)
        return {
            **self.verdict.summary(),
            **asdict(shown.counts),
            "flipping": self.repeatability and int(self.repeatability.flips.sum()),
            "review": shown.reviewed.tp + shown.reviewed.fp,
            "proven_threshold": other and other.threshold * direction(other.formula) + 0.0,
        }

    def table(self) -> pd.DataFrame:
        return breakdown.rates(self.rule, self.data, self.scores, self.verdict)


def price_on(rule: Rule, data: Dataset) -> Price:
    """With each physical part counted once."""
    scores = scores_on(rule.formula, data)
    rows = one_row_each(data, scores)
    scores, ng = scores[rows], data.labels[rows]
    return Price(counts_of(rule, scores, ng), reviewed_of(rule, scores, ng))


def own_verdict(rule: Rule) -> Verdict | None:
    """The verdict that the rule carries, unless it has been edited since."""
    return Verdict.by(proof, rule.spec) if (proof := rule.sound_proof) and rule.spec else None


def verdict_on(rule: Rule, spec: Spec, shaping: Dataset | None) -> Verdict:
    """By the rule's proof. The parts that shaped it flatter it, so they can only fail it."""
    carried = own_verdict(rule) if rule.spec == spec else None
    verdict = carried or Verdict.of(Confusion(), spec, [])
    counted = verdict.escape.total, verdict.overkill.total
    seen = Price() if shaping is None or all(counted) else price_on(rule, shaping)
    types = [
        observed(limit, rule.formula, rule.passes_below, shaping)
        for limit in spec.by_type
        if shaping is not None
    ]
    if types and not (verdict.proof and verdict.proof.set_aside):
        verdict = verdict.seeing(types)
    if not any(counted):
        verdict = verdict.because(
            Message("basis.no_proof" if shaping is None else "basis.all_shaped")
        )
        flattered = Verdict.of(seen.counts, spec, [*verdict.basis, Message("basis.even_so")], types)
        verdict = replace(flattered, price=seen) if flattered.status == "not met" else verdict
    if rule.review_from is not None and not all(tally.key for tally in verdict.ledger):
        # A proof of version 1 does not say how many parts go to review.
        seen = replace(verdict.price, unknown=True) if shaping is None else price_on(rule, shaping)
        verdict = replace(verdict, price=seen)
    step = Message("next.set_by_new" if rule.provisional else "next.add")
    return replace(verdict.priced(seen), next_step=step, provisional=rule.provisional)


def with_uncorrected(verdict: Verdict, ledger: Ledger, rule: Rule) -> Verdict:
    """Correcting only the parts that a rule got wrong makes it look better than it is."""
    if (as_read := ledger.uncorrected()) is None:
        return verdict
    chosen: Chosen = "fixed" if verdict.proof and verdict.proof.chosen == "fixed" else "picked"
    return replace(verdict, uncorrected=own_verdict(as_read.proved(rule, verdict.spec, chosen)))


def chosen_for(ledger: Ledger) -> Chosen:
    """How the threshold of the ledger's rule stands to the parts, now that they are these."""
    proof = ledger.rule.sound_proof
    if ledger.rule.provisional or (proof and proof.chosen != "fixed" and ledger.lines):
        return proof.chosen if proof and _adds_nothing(ledger, proof) else "picked"
    return "fixed"


def _adds_nothing(ledger: Ledger, proof: Proof) -> bool:
    """A lot that holds only known parts changes no bound."""
    more = ledger.lines[len(proof.ledger) :]
    empty = all(isinstance(line, Entry) and not len(line.rows) for line in more)
    return empty and len(ledger.lines) >= len(proof.ledger) and not ledger.relabelled


def on_ledger(
    ledger: Ledger, rule: Rule, spec: Spec, own: Dataset | None
) -> tuple[Verdict, Verification | None]:
    """Of a rule that this ledger has proved. `own` has the parts that it was made on."""
    own = None if own is None else judged_by(own, rule.columns)
    lots: Sequence[Dataset] = [entry.rows for entry in ledger.later if len(entry.rows)]
    verdict = with_uncorrected(verdict_on(rule, spec, own), ledger, rule)
    if not (lots := lots if own is None else [own, *lots]):
        return verdict, None
    instead = None
    if verdict.status != "met" and spec.limits and ledger.entries:
        other = settled(ledger, spec, review=rule.review_from is not None and spec.limits == 2)
        instead = other if other and is_met(other) else None
        if other and rule.provisional and other.thresholds != rule.thresholds:
            verdict = replace(verdict, once_set=own_verdict(other))
    data = pooled(lots, rule.columns)
    given = tuple(each for each in (own, *(e.given for e in ledger.later)) if each is not None)
    return verdict, Verification(rule, data, verdict, lots[-1], instead, bool(ledger.later), given)


def verify(
    rule: Rule, data: Dataset, spec: Spec | None = None, *, own: bool = False
) -> Verification:
    """A single look. With `own`, parts that the rule has met bring back the proof that it has."""
    spec, data = spec or rule.spec or Spec(), judged_by(data, rule.columns)
    check_texts(rule, data)
    check_product(rule, data)
    ledger, carried = Ledger.blank(rule).adding(data), own_verdict(rule)
    if len(ledger.entries[0].rows) or ledger.entries[0].thinned:
        verdict, found = on_ledger(ledger, ledger.proved(rule, spec, "fixed"), spec, None)
        verdict = replace(verdict, next_step=Message("next.single_look"))
        return Verification(rule, data, verdict, data, found.instead if found else None)
    if carried is not None and ledger.entries[0].relabelled:
        return Verification(
            rule, data, verdict_on(rule.unproved(), spec, data).because(STALE), data
        )
    if own and carried is not None:
        is_origin = origin.is_origin(rule.origin, data, rule.columns)
        anew = spec != rule.spec or data.corrections or carried.corrected
        ledger = Ledger.begun(rule, data if is_origin and anew else None)
        stands = spec == rule.spec and not ledger.relabelled
        proved = rule if stands else ledger.proved(rule, spec, chosen_for(ledger))
        verdict = with_uncorrected(verdict_on(proved, spec, data), ledger, proved)
        return Verification(rule, data, verdict, data)
    verdict = verdict_on(rule.unproved(), spec, data)
    basis = (Message("basis.own_parts"), *verdict.basis[1:])
    if carried and carried.status == "met" and verdict.status != "not met" and spec == rule.spec:
        basis += (Message("basis.stands"),)
    verdict = replace(verdict, basis=basis)
    return Verification(rule, data, verdict, data)
