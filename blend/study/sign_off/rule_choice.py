"""The rule that is being signed off: where it comes from."""

from collections.abc import Sequence
from dataclasses import replace

from msgspec import structs

from blend.analysis.choice import candidates
from blend.errors import InputError
from blend.rules.record import TypeLimit
from blend.signoff import rule_for_goal
from blend.signoff.rule_for_limits import (
    fit_to_spec,
    is_one_model,
    with_own_parts,
)
from blend.study.choices import AUTO, PROVE, Recipe, Rule, Settings, Source, Spec
from blend.study.draft import Draft
from blend.study.records import Fitting, RuleSource, StudyRule, Thresholds, fitted_name
from blend.study.value import Study
from blend.text import Message, english
from blend.workers import Progress, quiet

USUAL_SPEC = Spec(max_escape=0.02)


def spec(study: Study) -> Spec:
    return study.choices.spec or USUAL_SPEC


def has_review_band(study: Study) -> bool:
    return study.choices.review and spec(study).limits == 2


def is_fitting(study: Study) -> bool:
    """Whether Sign-off fits and proves its own rule."""
    return study.choices.rule == PROVE


def kept(study: Study) -> StudyRule | None:
    """The kept rule that is being signed off, if it is one."""
    return next((each for each in study.rules if each.id == study.choices.rule), None)


def chosen(study: Study) -> StudyRule | None:
    """The rule that is being signed off. None until it is fitted, or its file is opened."""
    return study.fitted if is_fitting(study) else kept(study)


def with_limits(study: Study, limits: Spec, review: bool | None = None) -> Study:
    """The limits on Sign-off. A kept rule remembers them for when it is chosen again."""
    review = study.choices.review if review is None else review
    record = chosen(study)
    # Other limits give another fit, unless lots have frozen the formula.
    if record is not None and (not is_fitting(study) or study.has_lots_for(record.rule)):
        study = study.with_record(structs.replace(record, limits=limits, review=review))
    return study.choosing(spec=limits, review=review)


def with_type_limits(study: Study, limits: Sequence[TypeLimit]) -> Study:
    return with_limits(study, structs.replace(spec(study), by_type=tuple(limits)))


def move(study: Study, record: StudyRule) -> Thresholds | None:
    """Where a hand has put the rule's thresholds."""
    return record.band_moved_to if has_review_band(study) else record.moved_to


def with_move(study: Study, rule_id: str, to: Thresholds | None) -> Study:
    """None takes the move back. A rule that has gone since it was drawn moves no other."""
    which = "band_moved_to" if has_review_band(study) else "moved_to"
    for record in study.rules:
        if record.id == rule_id:
            return study.with_record(structs.replace(record, **{which: to}))
    return study


def keep(
    study: Study, rule: Rule, name: str, source: RuleSource = "file"
) -> tuple[Study, StudyRule]:
    """The study with this among its kept rules, and the rule's one record."""
    record = study.record_of(rule) or StudyRule.of(rule, name, source)
    if record.source == "trial":
        record = structs.replace(record, source=source)
    return study.with_record(record), record


def with_chosen_rule(study: Study, which: str) -> Study:
    """A rule comes back with the limits that it last had."""
    is_back, study = study.choices.rule != which, study.choosing(rule=which)
    if is_back and is_fitting(study) and (own := study.fitted) and own.fitting:
        if own.limits and study.has_lots_for(own.rule):
            return study.choosing(spec=own.limits, review=own.review)
        return study.choosing(spec=own.fitting.limits, review=own.fitting.review)
    if (record := kept(study)) is None or (record.source == "brought" and not record.limits):
        return study
    limits = record.limits or record.rule.spec or study.choices.spec
    return study.choosing(spec=limits, review=record.review)


def with_rule_if_none(study: Study, rule: Rule, name: str) -> Study:
    """Keeps the rule. It is the one to sign off if there is none, and no limits await a fit."""
    study, record = keep(study, rule, name)
    is_free = chosen(study) is None and not (is_fitting(study) and study.choices.spec)
    return with_chosen_rule(study, record.id) if is_free else study


def with_brought(study: Study, rule: Rule, settings: Settings) -> Study:
    """The rule is the last of those that were brought, and the one to sign off."""
    study, record = keep(study, rule, english(f"method_title.{rule.method}"), "brought")
    record = structs.replace(record, source="brought", settings=settings)
    rules = (*(each for each in study.rules if each.id != record.id), record)
    return with_move(with_chosen_rule(replace(study, rules=rules), record.id), record.id, None)


def with_brought_rule(study: Study, draft: Draft) -> Study:
    return with_brought(study, with_own_parts(draft.rule(), study.data), draft.settings)


def with_opened_rule(study: Study, rule: Rule, name: str) -> Study:
    """The rule is the one to sign off, with the limits that its file has."""
    study, record = keep(study, rule, name)
    record = structs.replace(record, limits=None if rule.spec else record.limits, review=False)
    study = study.with_record(record).choosing(review=False, spec=rule.spec or study.choices.spec)
    return with_chosen_rule(study, record.id)


def with_rule_file(study: Study, source: Source) -> Study:
    """Who opens a file wants to see the thresholds that are in it."""
    rule = Rule.from_json(source.content or b"", source.name)
    study = with_opened_rule(study, rule, source.name)
    return with_move(study, study.choices.rule, None)


def recipe(study: Study) -> Recipe:
    chosen = study.choices.recipe
    return structs.replace(chosen, settings=_shared(chosen.settings, study))


def _shared(settings: Settings, study: Study) -> Settings:
    """With what holds for every page."""
    own = study.choices.settings
    return replace(settings, seed=own.seed, by_variant=own.by_variant)


def recipes(study: Study) -> dict[Recipe, Message]:
    """What can be fitted and proved. A method picked with the parts in view shares the risk."""
    data, base = study.data, _shared(Settings(), study)
    entries = candidates(data)
    found = {Recipe(AUTO, base): Message("method_title.auto")}
    if len(entries) > 1:
        found |= {Recipe(e.name, base): Message(f"method_title.{e.name}") for e in entries}
        found |= {
            Recipe(entries[0].name, replace(base, model=model)): Message("sign.alone", model=model)
            for model in data.models
        }
        brought = [each for each in study.rules if each.source == "brought"]
        if brought and {*brought[-1].rule.columns} <= {*data.columns}:
            settings = _shared(brought[-1].settings, study)
            found.setdefault(
                Recipe(brought[-1].rule.method, settings), Message("sign.brought_method")
            )
    own = recipe(study)
    found.setdefault(own, Message("sign.as_given", method=Message(f"method_title.{own.method}")))
    return found


def made(study: Study, progress: Progress = quiet) -> rule_for_goal.MadeRule:
    how, limits, review = recipe(study), spec(study), has_review_band(study)
    if not limits.limits:
        raise InputError("proof.no_limit")
    seeds = max(len(_seeds(study)), 1)
    return study.cached(
        "proven",
        (how, limits, review, seeds),
        lambda: fit_to_spec(
            study.data,
            how.method,
            how.settings,
            limits,
            review=review,
            tried=how.tried,
            seeds=seeds,
            progress=progress,
        ),
    )


def proved(study: Study, progress: Progress = quiet) -> Study:
    """The study with its rule fitted and proved, if that is asked for and not yet done."""
    if not is_fitting(study):
        return study
    if not spec(study).limits:
        raise InputError("proof.no_limit")
    seeds, done = _seeds(study), study.fitted
    asked = Fitting(recipe(study), spec(study), has_review_band(study), len(seeds))
    if done and done.fitting:
        # With lots in its ledger a formula is frozen: other limits only move its threshold.
        frozen = done.fitting.recipe == asked.recipe and study.has_lots_for(done.rule)
        if frozen or done.fitting == asked:
            return study
    rule = made(study, progress).rule
    return replace(_with_fitted(study, rule, asked), seeds=seeds or study.seeds)


def _with_fitted(study: Study, rule: Rule, fitting: Fitting) -> Study:
    """A move outlasts a change of limits, as long as they give the same formula."""
    study, formula = study.without_fitted(), rule.formula_hash
    record = study.record_of(rule)
    if record is None:
        record = StudyRule.of(rule, fitted_name(rule), "trial")
        earlier = [r for r in study.rules if r.fitting and r.rule.formula_hash == formula]
        for each in earlier[-1:]:
            moves = {"moved_to": each.moved_to, "band_moved_to": each.band_moved_to}
            record = structs.replace(record, **moves)
        rules = (each for each in study.rules if each.source != "trial" or each not in earlier)
        study = replace(study, rules=tuple(rules))
    return study.with_record(structs.replace(record, fitting=fitting)).choosing(fitted=record.id)


def _seeds(study: Study) -> tuple[int, ...]:
    """Those tried for a proof, with the present one. One model by itself has no use for any."""
    how = recipe(study)
    if is_one_model(study.data, how.method, how.settings):
        return ()
    return tuple(dict.fromkeys((*study.seeds, how.settings.seed)))
