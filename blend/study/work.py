"""Each command's work on a study. It gives the study with that work in it, and the result."""

from dataclasses import dataclass, replace

from blend.analysis.comparing import Comparison
from blend.analysis.contributions import Catches, Losses
from blend.analysis.evaluate import Evaluation
from blend.analysis.search import Search
from blend.analysis.search import search as search_method
from blend.analysis.stages import TwoStages
from blend.errors import InputError
from blend.rules.rule import Spec
from blend.signoff import making
from blend.signoff import verify as verifying
from blend.study import approval, combination, comparison, one_model, second_stage
from blend.study.asking import Goals, Limits, goal_of, spec_of
from blend.study.batch import Batch
from blend.study.choices import AUTO, Goal, KeptRule, Recipe, Rule, Settings
from blend.study.sources import Lot
from blend.study.value import Study
from blend.text import Message, text
from blend.workers import Progress


def evaluate(study: Study, goals: Goals) -> tuple[Study, Evaluation]:
    goal, data = goal_of(goals), study.data
    asked = study if goal is None else one_model.following(study, goal)
    result = one_model.evaluation(asked)
    if goal is None or goal.kind != "threshold":
        return asked, result
    # Beyond all of a model's scores, the threshold was meant for another model.
    for name, scores in data.scores.items():
        if scores.min() <= goal.value <= scores.max():
            study = one_model.with_threshold(study, name, goal.value)
    return study, result


@dataclass(frozen=True)
class Order:
    """What `fit` is asked for. None and 1 say nothing."""

    method: str | None
    settings: Settings | None
    goals: Goals
    review: bool = False
    tried: int = 1

    @property
    def goal(self) -> Goal | None:
        both = spec_of(self.goals).limits == 2
        return goal_of({**self.goals, "max_overkill": None} if both else self.goals)

    @property
    def empty(self) -> bool:
        said = self.method, self.settings, self.goal, self.goals.get("confidence")
        return said == (None,) * 4 and not self.review and self.tried == 1

    def completed_by(self, study: Study) -> "Order":
        """With the limits and the method of the rule that the study proves."""
        order, spec, recipe = self, study.choices.spec, approval.recipe(study)
        if spec is None or study.choices.rule != "prove":
            return order
        if self.goal is None:
            confidence = self.goals.get("confidence") or spec.confidence
            goals = Goals(
                max_escape=spec.max_escape, max_overkill=spec.max_overkill, confidence=confidence
            )
            order = replace(order, goals=goals, review=self.review or approval.reviewing(study))
        if self.method is None and spec_of(order.goals).limits:
            settings, tried = self.settings or recipe.settings, max(self.tried, recipe.tried)
            order = replace(order, method=recipe.method, settings=settings, tried=tried)
        return order


def search(
    study: Study, method: str, settings: Settings | None, progress: Progress
) -> tuple[Study, Search]:
    settings = settings or study.choices.settings
    found = search_method(study.data, method, settings, progress)
    if method in combination.BLENDS:
        study = study.choosing(method=method).setting(**vars(settings))
    return study, found


def prepared(study: Study, settings: Settings | None, test: Batch | None, goals: Goals) -> Study:
    """What is not given stays as the study has it."""
    study = study if settings is None else study.setting(**vars(settings))
    study = study if test is None else study.with_test(test)
    goal = goal_of(goals)
    return study if goal is None else comparison.following(study, goal)


def compare(study: Study, progress: Progress) -> tuple[Study, Comparison]:
    return study, comparison.compared(study, progress)


def catches(study: Study, progress: Progress) -> tuple[Study, Catches]:
    return study, comparison.catches(study, progress)


def without(study: Study, method: str | None, progress: Progress) -> tuple[Study, Losses]:
    return study, comparison.losses(study, method, progress)


def stage_settings(study: Study) -> Settings:
    chosen = study.choices
    return replace(chosen.settings, model=chosen.stage_model, stages=chosen.stages)


def stages(study: Study, settings: Settings | None, progress: Progress) -> tuple[Study, TwoStages]:
    if settings is not None and settings != stage_settings(study):
        shared = study.choices.settings
        study = study.setting(**vars(replace(settings, model=shared.model, stages=shared.stages)))
        study = second_stage.changed(
            study.choosing(stage_model=settings.model), **vars(settings.stages)
        )
    return study, second_stage.result(study, progress)


def fit(
    study: Study, order: Order, progress: Progress, *, inherit: bool
) -> tuple[Study, making.MadeRule]:
    """With `inherit` the study says what the order does not, up to the very rule that it signs."""
    if inherit and order.empty and (study.choices.spec or approval.kept(study)):
        return _as_signed(approval.proved(study, progress))
    order = order.completed_by(study) if inherit else order
    spec, goal, method = spec_of(order.goals), order.goal, order.method or AUTO
    if order.review and spec.limits < 2:
        raise InputError("proof.review_limits")
    settings = order.settings or Settings(seed=study.choices.settings.seed if inherit else 0)
    study = study.setting(seed=settings.seed)
    if not spec.limits:
        made = making.fit(study.data, method, settings, goal, progress)
        name = text(f"method_title.{made.rule.method}")
        return approval.keeping(study, KeptRule("brought", name, made.rule, settings)), made
    study = study.choosing(
        recipe=Recipe(method, settings, order.tried), spec=spec, review=order.review
    )
    made = approval.made(study, progress)
    # The next fit takes this one's place as the proven rule, so it is kept by itself as well.
    title = Message(f"method_title.{made.rule.method}")
    kept = KeptRule("file", text("sign.fitted", method=title, goal=made.rule.goal), made.rule)
    study = approval.keeping(study, kept).choosing(rule="prove")
    return approval.proved(replace(study, proven=None)), made


def _as_signed(study: Study) -> tuple[Study, making.MadeRule]:
    if (signed := approval.signed(study)) is None:
        raise InputError("sign.no_rule")
    if signed.verification is None:
        raise InputError("sign.no_parts")
    held_out = signed.rule.proof.counts if signed.rule.proof else None
    return study, making.MadeRule(
        signed.rule, signed.verification.data, held_out, verdict=signed.verdict
    )


def limits_for(rule: Rule, lot: Lot, limits: Limits) -> Spec:
    """Those given, else the rule's own, else the study's."""
    return spec_of(limits, rule.spec or (lot.study.choices.spec if lot.study else None))


def verify(rule: Rule, lot: Lot, limits: Limits, *, own: bool = False) -> verifying.Verification:
    return verifying.verify(rule, lot.batch.parts, limits_for(rule, lot, limits), own=own)


def apply(rule: Rule, lot: Lot) -> verifying.Applied:
    return verifying.apply(rule, lot.batch.parts)


def with_lot(rule: Rule, name: str, lot: Lot, limits: Limits) -> Study:
    """The study with this rule as the one being signed off, and the lot among its evidence."""
    batch = replace(lot.batch, options=replace(lot.batch.options, labelled=True))
    study = lot.study or Study(batch)
    spec, chosen, proven = limits_for(rule, lot, limits), study.choices, study.proven
    if (
        not (chosen.rule == "prove" and proven and (proven.rule, chosen.spec) == (rule, spec))
        or study.edits.move
    ):
        study = approval.opening(study, rule, name)
        study = study.choosing(spec=spec) if spec.limits else study
    own_parts = lot.study is not None and study.main.holds_the_same(batch)
    return study if own_parts else approval.with_lot(study, batch)
