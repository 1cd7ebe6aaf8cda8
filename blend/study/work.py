"""Each command's work on a study. It gives the study with that work in it, and the result."""

from dataclasses import replace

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
from blend.study.choices import AUTO, KeptRule, Recipe, Rule, Settings
from blend.study.sources import Lot
from blend.study.value import Study
from blend.text import Message, text
from blend.workers import Progress


def evaluate(study: Study, goals: Goals) -> tuple[Study, Evaluation]:
    if (goal := goal_of(goals)) is not None:
        study = one_model.following(study, goal)
    return study, one_model.evaluation(study)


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
    study: Study,
    method: str | None,
    settings: Settings | None,
    goals: Goals,
    review: bool,
    tried: int,
    progress: Progress,
) -> tuple[Study, making.MadeRule]:
    """Asked for nothing in particular, it gives the rule that the study is signing off."""
    spec = spec_of(goals)
    goal = goal_of({**goals, "max_overkill": None} if spec.limits == 2 else goals)
    if review and spec.limits < 2:
        raise InputError("proof.review_limits")
    signing = study.choices.spec is not None or approval.kept(study) is not None
    if signing and (method, settings, goal, goals.get("confidence"), tried) == (
        None,
        None,
        None,
        None,
        1,
    ):
        return _as_signed(approval.proved(study, progress))

    settings = settings or Settings(seed=study.choices.settings.seed)
    study = study.setting(seed=settings.seed)
    if not spec.limits:
        made = making.fit(study.data, method or AUTO, settings, goal, progress)
        name = text(f"method_title.{made.rule.method}")
        return approval.keeping(study, KeptRule("brought", name, made.rule, settings)), made
    study = study.choosing(recipe=Recipe(method or AUTO, settings, tried), spec=spec, review=review)
    made = approval.made(study, progress)
    # The next fit takes this one's place as the proven rule, so it is kept by itself as well.
    name = text(
        "sign.fitted", method=Message(f"method_title.{made.rule.method}"), goal=made.rule.goal
    )
    study = approval.keeping(study, KeptRule("file", name, made.rule)).choosing(rule="prove")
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
