"""Each command's work on a study. It gives the study with that work in it, and the result."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from blend.analysis.comparison_rows import Comparison
from blend.analysis.contributions import Catches, Losses
from blend.analysis.evaluate import Evaluation
from blend.analysis.search import Search
from blend.analysis.search import search as search_method
from blend.analysis.stages import TwoStages
from blend.errors import InputError
from blend.methods.own_units import from_own_units
from blend.methods.solution import runnable
from blend.rules.formulas import direction
from blend.rules.record import Spec
from blend.signoff import applying, rule_for_goal
from blend.signoff import verify as verifying
from blend.signoff.applying import Applied, check_texts
from blend.signoff.products import check_product
from blend.signoff.proven_threshold import limits_of
from blend.signoff.repeatability import Repeatability
from blend.signoff.verdict import Price
from blend.signoff.verify import FIELDS, Verification, verification_of
from blend.study import combination, comparison, one_model, second_stage
from blend.study.asking import Goals, Limits, goal_of, spec_of
from blend.study.batch import Batch
from blend.study.choices import AUTO, PROVE, Goal, Recipe, Rule, Settings
from blend.study.records import fitted_name
from blend.study.sign_off import later_lots, rule_account, rule_choice, rule_verdict
from blend.study.sources import Lot
from blend.study.value import Study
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
    """What `fit` is asked for. None says nothing."""

    method: str | None
    settings: Settings | None
    goals: Goals
    review: bool = False
    tried: int | None = None

    @property
    def goal(self) -> Goal | None:
        """Beside a limit, a threshold is no goal: it is what the verdict is asked on."""
        goals, limits = Goals(**self.goals), spec_of(self.goals).limits
        goals["max_overkill"] = None if limits == 2 else goals.get("max_overkill")
        goals["threshold"] = None if limits else goals.get("threshold")
        goals["max_escape_by_type"] = None
        return goal_of(goals) or next(iter(limits_of(spec_of(self.goals))), None)

    @property
    def leaves_the_rule(self) -> bool:
        """Whether nothing is said, but perhaps a threshold."""
        said = self.method, self.settings, self.tried, self.goals.get("confidence")
        no_goal = self.goal is None or self.goal.kind == "threshold"
        return said == (None,) * 4 and no_goal and not self.review

    def completed_by(self, study: Study) -> "Order":
        """With the limits and the method of the rule that the study proves."""
        order, spec, recipe = self, study.choices.spec, rule_choice.recipe(study)
        if spec is None or not rule_choice.is_fitting(study):
            return order
        if self.goal is None:
            confidence = self.goals.get("confidence") or spec.confidence
            goals = Goals(
                max_escape=spec.max_escape,
                max_overkill=spec.max_overkill,
                confidence=confidence,
                max_escape_by_type={limit.name: limit.rate for limit in spec.by_type},
            )
            order = replace(
                order, goals=goals, review=self.review or rule_choice.has_review_band(study)
            )
        if self.method is None and spec_of(order.goals).limits:
            settings, tried = self.settings or recipe.settings, self.tried or recipe.tried
            order = replace(order, method=recipe.method, settings=settings, tried=tried)
        return order


def search(
    study: Study, method: str, settings: Settings | None, progress: Progress
) -> tuple[Study, Search]:
    settings = settings or study.choices.settings
    found = search_method(study.data, method, settings.following(study.goal), progress)
    if method in combination.BLENDS:
        study = study.choosing(method=method).setting(**vars(settings))
    return study, found


def prepared(study: Study, settings: Settings | None, test: Batch | None, goals: Goals) -> Study:
    """What is not given stays as the study has it."""
    if settings is not None and settings.by_variant and study.data.variant is None:
        raise InputError("variants.no_column")
    study = study if settings is None else study.setting(**vars(settings))
    study = study if test is None else study.with_test(test)
    goal = goal_of(goals)
    return study if goal is None else comparison.following(study, goal)


def compare(study: Study, progress: Progress) -> tuple[Study, Comparison]:
    return study, comparison.compared(study, progress, every=True)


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
) -> tuple[Study, rule_for_goal.MadeRule]:
    """With `inherit` the study says what the order does not, up to the very rule that it signs."""
    threshold = order.goals.get("threshold")
    if inherit and order.leaves_the_rule and (study.choices.spec or rule_choice.kept(study)):
        return _as_signed(rule_choice.proved(study, progress), threshold)
    order = order.completed_by(study) if inherit else order
    spec, goal, method = spec_of(order.goals), order.goal, order.method or AUTO
    if order.review and spec.limits < 2:
        raise InputError("proof.review_limits")
    settings = order.settings or Settings(seed=study.choices.settings.seed if inherit else 0)
    if threshold is not None:
        settings = replace(settings, by_variant=False)
    elif inherit and settings.by_variant is None:
        settings = replace(settings, by_variant=study.choices.settings.by_variant)
    if settings.by_variant and not inherit and study.data.variant is None:
        raise InputError("variants.no_column")
    study = study.setting(seed=settings.seed, by_variant=settings.by_variant)
    if not spec.limits:
        made = rule_for_goal.fit(study.data, method, settings, goal, progress)
        return rule_choice.with_brought(study, made.rule, settings), made
    if threshold is not None and order.review:
        raise InputError("proof.threshold_and_band")
    if threshold is not None and rule_for_goal.only_method(study.data, method) == AUTO:
        raise InputError("proof.threshold_needs_method")
    recipe = Recipe(method, settings, order.tried)
    asked = study.choosing(recipe=recipe, spec=spec, review=order.review, rule=PROVE)
    asked = asked.choosing(commands=study.choices.commands + 1)
    study = rule_choice.proved(asked, progress)
    fresh = rule_choice.made(study, progress) if study is not asked else None
    study = _without_move(study)
    if fresh and threshold is None and not study.has_lots_for(fresh.rule):
        made = fresh
    else:
        study, made = _as_signed(study, threshold)
        made = replace(made, notes=fresh.notes if fresh else ())
    # The next fit takes this one's place as the proven rule, so it is kept by itself as well.
    return rule_choice.keep(study, made.rule, fitted_name(made.rule))[0], made


def _as_signed(study: Study, threshold: float | None) -> tuple[Study, rule_for_goal.MadeRule]:
    if (signed := rule_verdict.signed(study)) is None:
        raise InputError("sign.no_rule")
    if signed.verification is None:
        raise InputError("sign.no_parts")
    data, verdict, formula = signed.verification.data, signed.verdict, signed.rule.formula
    if threshold is not None:
        cut = runnable(formula, from_own_units(float(threshold), formula, data), data)
        return _as_signed(signed.with_thresholds(study, [cut * direction(formula)]), None)
    if not verdict.ledger:
        return study, rule_for_goal.MadeRule(signed.rule, data, verdict=verdict)
    counts, auc = Price.of(verdict.ledger).counts, signed.account.ledger.curve.auc
    return study, rule_for_goal.MadeRule(signed.rule, data, counts, auc, verdict)


def limits_for(rule: Rule, lot: Lot, limits: Limits) -> Spec:
    """Those given, else the rule's own, else the study's."""
    return spec_of(limits, rule.spec or (lot.study.choices.spec if lot.study else None))


def verify(
    rule: Rule, name: str, lot: Lot, limits: Limits, *, own: bool = False
) -> tuple[Study | None, Verification]:
    """A single look, unless a study keeps a ledger for the rule. Then all that it holds counts."""
    spec, study = limits_for(rule, lot, limits), lot.study
    if lot.recorded:
        if lot.batch.parts.ng is None:
            raise InputError("data.unlabelled")
        check_texts(rule, lot.batch.parts)
        check_product(rule, lot.batch.parts)
        asked = spec if spec.limits and any(v is not None for v in limits.values()) else None
        study = _signing_off(with_lot(rule, name, lot), rule, name, asked)
    if study is not None and (lot.recorded or study.has_lots_for(rule)):
        held = rule_account.account(study, rule, spec)
        if (found := verification_of(held.judged(spec, "saved"))) is not None:
            verdict = found.verdict.because(*later_lots.waiting(study, rule))
            return study, replace(found, verdict=verdict)
        return study, verifying.verify(rule, lot.batch.parts, spec, own=True)
    return study, verifying.verify(rule, lot.batch.parts, spec, own=own)


def apply(rule: Rule, lot: Lot) -> Applied:
    return applying.apply(rule, lot.batch.parts)


def repeatability(rule: Rule, name: str, lot: Lot) -> tuple[Study | None, Repeatability]:
    found = Repeatability.of(rule, lot.batch.parts)
    return with_lot(rule, name, lot) if lot.recorded else None, found


def with_fields(
    study: Study | None, given: Mapping[str, str]
) -> tuple[Study | None, dict[str, str]]:
    """The report's fields: those given, on top of the study's."""
    said = {name.replace("-", "_"): str(value) for name, value in given.items()}
    if unknown := said.keys() - {*FIELDS}:
        raise InputError("field.unknown", name=min(unknown), known=FIELDS)
    fields = {**(study.choices.fields if study else {}), **said}
    return study and study.choosing(fields=fields), fields


def with_lot(rule: Rule, name: str, lot: Lot) -> Study:
    """The study with this rule, and the lot in its ledger. What Sign-off has chosen stays."""
    batch = replace(lot.batch, options=replace(lot.batch.options, labelled=True))
    study = rule_choice.with_rule_if_none(lot.study or Study(batch), rule, name)
    listed = any(each.lot.holds_the_same(batch) for each in study.lots)
    own_parts = lot.study is not None and study.main.holds_the_same(batch) and not listed
    return study if own_parts else later_lots.with_lot(study, rule, batch)


def _signing_off(study: Study, rule: Rule, name: str, asked: Spec | None) -> Study:
    """Sign-off shows the rule that was judged. Only limits that were `asked` replace its own."""
    shown = rule_choice.chosen(study)
    if shown is None or shown.rule != rule or asked not in (None, study.choices.spec):
        study, record = rule_choice.keep(study, rule, name)
        study = rule_choice.with_chosen_rule(study, record.id)
    if asked is None:
        return study
    return rule_choice.with_limits(study, asked).choosing(commands=study.choices.commands + 1)


def _without_move(study: Study) -> Study:
    """The fitted rule as it was fitted. Where a hand had moved it, that is kept as a rule."""
    assert study.fitted is not None
    if rule_choice.move(study, study.fitted) is None:
        return study
    signed = rule_verdict.signed(study)
    assert signed is not None
    return signed.without_move(rule_choice.keep(study, signed.rule, fitted_name(signed.rule))[0])
