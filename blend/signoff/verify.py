"""A frozen rule on labelled parts: the verdict on the rule, and all that stands behind it."""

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
from blend.rules.record import Spec
from blend.rules.rule import Rule
from blend.rules.scoring import scores_on
from blend.signoff import breakdown
from blend.signoff.applying import check_texts
from blend.signoff.counted import counts_of, reviewed_of
from blend.signoff.judging import Judgement, carried_verdict, is_met, judge
from blend.signoff.ledger import Ledger
from blend.signoff.products import check_product, other_products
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


def verification_of(judgement: Judgement) -> Verification | None:
    """The verdict with the parts behind it. None if no parts are at hand."""
    rule, own, later = judgement.rule, judgement.shaping, judgement.ledger.later
    lots = [entry.rows for entry in later if len(entry.rows)]
    if not (lots := lots if own is None else [own, *lots]):
        return None
    given = tuple(each for each in (own, *(entry.given for entry in later)) if each is not None)
    data, verdict = pooled(lots, rule.columns), judgement.with_advice
    return Verification(rule, data, verdict, lots[-1], judgement.instead, bool(later), given)


def verify(
    rule: Rule, data: Dataset, spec: Spec | None = None, *, own: bool = False
) -> Verification:
    """A single look. With `own`, parts that the rule has met bring back the proof that it has."""
    spec, data = spec or rule.spec or Spec(), judged_by(data, rule.columns)
    check_texts(rule, data)
    check_product(rule, data)
    ledger, carried = Ledger.blank(rule).adding(data), carried_verdict(rule)
    if len(ledger.entries[0].rows) or ledger.entries[0].thinned:
        judgement = judge(ledger, spec, "fixed")
        verdict = replace(judgement.with_advice, next_step=Message("next.single_look"))
        return Verification(rule, data, verdict, data, judgement.instead)
    relabelled = carried is not None and ledger.entries[0].relabelled
    if own and carried is not None and not relabelled:
        is_origin = origin.is_origin(rule.origin, data, rule.columns)
        anew = spec != rule.spec or data.corrections or carried.corrected
        ledger = Ledger.begun(rule, data if is_origin and anew else None)
        judgement = judge(ledger, spec, "saved" if spec == rule.spec else "recounted", data)
        return Verification(rule, data, judgement.verdict, data)
    verdict = judge(Ledger(rule.unproved()), spec, "saved", data).verdict
    if relabelled:
        return Verification(rule, data, verdict.because(STALE), data)
    stands = is_met(rule) and verdict.status != "not met" and spec == rule.spec
    last = [Message("basis.stands")] if stands else []
    return Verification(rule, data, verdict.rather_because(Message("basis.own_parts"), *last), data)
