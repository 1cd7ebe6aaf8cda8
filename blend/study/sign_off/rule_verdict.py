"""The rule that is being signed off, with its ledger and its one verdict."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from msgspec import structs

from blend.data.dataset import Dataset
from blend.roc.curve import Curve
from blend.rules.falling import unguarded
from blend.rules.formulas import direction, own_scores, ranking
from blend.signoff.applying import Applied, apply
from blend.signoff.judging import Picked, Settled, Threshold
from blend.signoff.proven_threshold import can_place, limits_of, narrowest_band
from blend.signoff.repeatability import Repeatability
from blend.signoff.verdict import Verdict
from blend.signoff.verify import STALE, Verification, verification_of
from blend.study.choices import Goal, Rule, Spec
from blend.study.draft import Dial, Judged, by_hand, turned
from blend.study.listing import Listing
from blend.study.records import StudyRule
from blend.study.sign_off import later_lots, rule_choice
from blend.study.sign_off.rule_account import Account, account
from blend.study.value import Study
from blend.text import Message, english
from blend.workers import Progress, quiet


@dataclass(frozen=True, eq=False)
class Signed:
    """The rule with its verdict. Without labelled parts, that is the one in its own record."""

    study: Study
    record: StudyRule
    account: Account
    rule: Rule
    verdict: Verdict
    verification: Verification | None

    @property
    def parts(self) -> Dataset | Message:
        return self.account.loaded

    @property
    def moved(self) -> bool:
        return rule_choice.move(self.study, self.record) is not None

    @property
    def set_by_lots(self) -> bool:
        """Whether later parts have put the threshold elsewhere than it was saved."""
        ledger = self.account.ledger
        elsewhere = self.rule.thresholds != ledger.rule.thresholds
        return elsewhere and bool(ledger.later) and not self.moved

    @property
    def remarks(self) -> list[Message]:
        """Where the rule takes the loaded data otherwise than other pages, or a lot waits."""
        data, parts, found = self.study.data, self.parts, []
        if isinstance(parts, Dataset) and parts.n_ng != data.n_ng:
            found.append(Message("sign.read_anew", n_ok=parts.n_ok, n_ng=parts.n_ng))
        if self.verification is None:
            found += [finding.message for finding in unguarded(self.rule)]
        if self.account.stale:
            found.append(STALE)
        turned = [
            m for m in self.rule.models if m in data.lower_is_ng and m not in self.rule.lower_is_ng
        ]
        if turned:
            found.append(Message("sign.other_direction", models=turned))
        return found + later_lots.waiting(self.study, self.rule)

    def judged(self, found: Verification) -> Judged:
        rule = self.rule
        return Judged(found.data, rule.formula, found.scores, rule.passes_below, rule.threshold)

    def dial(self, data: Dataset) -> Dial:
        rule = self.rule
        banded = rule.review_from is not None or rule_choice.has_review_band(self.study)
        thresholds = (rule.passes_below, rule.threshold) if banded else (rule.threshold,)
        curve = _curve(self.study, rule, data)
        return Dial(
            (rule.formula, data),
            curve,
            thresholds,
            rule.goal,
            Listing.under(rule.formula, data),
            turned(rule.formula, data),
        )

    def with_thresholds(self, study: Study, own: Sequence[float]) -> Study:
        """In the score's own units. The same parts give their verdict on these."""
        low, *_, high = sorted(2 * [value * direction(self.rule.formula) + 0.0 for value in own])
        return rule_choice.with_move(study, self.record.id, (low, high))

    def moved_to(self, study: Study, other: Rule) -> Study:
        return rule_choice.with_move(study, self.record.id, other.thresholds)

    def without_move(self, study: Study) -> Study:
        return rule_choice.with_move(study, self.record.id, None)


def _curve(study: Study, rule: Rule, data: Dataset) -> Curve:
    formula = rule.formula
    return study.cached(
        "rule's curve",
        (formula, data),
        lambda: Curve.on(data, ranking(formula, data.columns)),
    )


def _threshold(study: Study, record: StudyRule, held: Account, spec: Spec) -> Threshold:
    """Where the thresholds go: by hand; else by the limits, if they are still free; else stay."""
    ledger, rule, review = held.ledger, held.ledger.rule, rule_choice.has_review_band(study)
    if (move := rule_choice.move(study, record)) is not None:
        return Picked(structs.replace(rule.at(*move), goal=by_hand(), provisional=False))
    done = record.fitting if rule_choice.is_fitting(study) else None
    asked_anew = (done.limits, done.review) != (spec, review) if done else review
    free = asked_anew or (rule.provisional and bool(ledger.later))
    if free and spec.limits and can_place(ledger, spec, review=review):
        return Settled(review)
    if asked_anew and review and held.own is not None:
        band = narrowest_band(_curve(study, rule, held.own), limits_of(spec))
        return Picked(structs.replace(rule.at(*band), goal=english("goal_name.band")))
    made_here = done or record.source == "brought"
    return "recounted" if made_here and rule.spec != spec else "saved"


def signed(study: Study, progress: Progress = quiet) -> Signed | None:
    """None until a rule file has been opened."""
    study, spec = rule_choice.proved(study, progress), rule_choice.spec(study)
    if (chosen := rule_choice.chosen(study)) is None:
        return None
    held = account(study, chosen.rule, spec)

    def judged() -> tuple[Rule, Verdict, Verification | None]:
        judgement = held.judged(spec, _threshold(study, chosen, held, spec))
        if (rule := judgement.rule).reading is not None:
            rule = structs.replace(rule, reading=later_lots.reading_for(rule, study))
            judgement = replace(judgement, rule=rule)
        found = verification_of(judgement)
        return rule, judgement.verdict if found is None else found.verdict, found

    move = rule_choice.move(study, chosen)
    key = (
        held.ledger,
        spec,
        rule_choice.has_review_band(study),
        study.choices.rule,
        move,
        chosen.source,
    )
    return Signed(study, chosen, held, *study.cached("signed", key, judged))


def at_lowest_cost(study: Study) -> Study:
    if (now := signed(study)) is None or now.verification is None:
        return study
    curve = _curve(study, now.rule, now.verification.data)
    cheapest = curve.threshold(Goal("cost", line=study.choices.line))
    return now.with_thresholds(study, [cheapest * direction(now.rule.formula)])


def at_proven_threshold(study: Study) -> Study:
    now = signed(study)
    if now is None or now.verification is None or (other := now.verification.instead) is None:
        return study
    return now.moved_to(study, other)


def applied(study: Study, rule: Rule, data: Dataset) -> Applied:
    return study.cached("applied", (rule.seal, data), lambda: apply(rule, data))


def flipping(found: Repeatability) -> Listing:
    """Every run of the parts that change verdict."""
    rows = np.flatnonzero(found.flipping_runs)
    rows = rows[np.argsort(found.part.codes[rows], kind="stable")]
    return Listing.of(
        found.runs, {"flipping": rows}, own_scores(found.rule.formula, found.runs.columns)
    )


def judged_parts(study: Study, found: Applied) -> Listing:
    """Those that do not pass, the highest score first."""
    rows = np.flatnonzero(~(found.scores < found.rule.passes_below))
    shelves = {"held": rows[np.argsort(-found.scores[rows], kind="stable")]}
    listing = Listing.of(found.data, shelves, own_scores(found.rule.formula, found.data.columns))
    return listing if found.data.name == study.data.name else replace(listing, beside=(study.data,))
