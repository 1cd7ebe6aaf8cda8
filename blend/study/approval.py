"""The rule that is being signed off: where it comes from."""

from collections.abc import Sequence
from dataclasses import replace

from msgspec import structs

from blend.analysis.choice import candidates
from blend.errors import InputError
from blend.rules.record import TypeLimit
from blend.signoff import making
from blend.signoff.proving import (
    fit_to_spec,
    is_one_model,
    with_own_parts,
)
from blend.study.choices import (
    AUTO,
    KeptRule,
    Proven,
    Recipe,
    Rule,
    Settings,
    Source,
    Spec,
)
from blend.study.draft import Draft
from blend.study.value import Study
from blend.text import Message, english
from blend.workers import Progress, quiet

USUAL_SPEC = Spec(max_escape=0.02)


def spec(study: Study) -> Spec:
    return study.choices.spec or USUAL_SPEC


def reviewing(study: Study) -> bool:
    return study.choices.review and spec(study).limits == 2


def with_type_limits(study: Study, limits: Sequence[TypeLimit]) -> Study:
    return study.choosing(spec=structs.replace(spec(study), by_type=tuple(limits)))


def kept(study: Study) -> KeptRule | None:
    place = study.choices.rule
    return study.rules[place] if isinstance(place, int) else None


def keeping(study: Study, rule: KeptRule) -> Study:
    """The rule joins the study's, as the last, and is the one to sign off."""
    rules = (*(other for other in study.rules if other.rule != rule.rule), rule)
    return unmoved(replace(study, rules=rules).choosing(rule=len(rules) - 1), rule.rule)


def movable(study: Study, rule: Rule) -> str:
    """What a move belongs to. For the rule that is fitted here, it outlasts a change of limits."""
    which = "" if study.choices.rule == "prove" else rule.thresholds
    return f"{rule.frozen} {which} {reviewing(study)}"


def unmoved(study: Study, rule: Rule) -> Study:
    moves = {of: to for of, to in study.edits.moves.items() if of != movable(study, rule)}
    return study.editing(moves=moves)


def bringing(study: Study, draft: Draft) -> Study:
    name = english(f"method_title.{draft.method}")
    rule = with_own_parts(draft.rule(), study.data)
    return keeping(study, KeptRule("brought", name, rule, draft.settings))


def opening(study: Study, rule: Rule, name: str) -> Study:
    """A rule file brings its own limits along."""
    study = keeping(study, KeptRule("file", name, rule))
    return study.choosing(spec=rule.spec or study.choices.spec, review=False)


def opening_file(study: Study, source: Source) -> Study:
    return opening(study, Rule.from_json(source.content or b"", source.name), source.name)


def choosing_rule(study: Study, which: int | str) -> Study:
    """A rule from a file comes back with its own limits, as when it was opened."""
    study = study.choosing(rule=which)
    chosen = kept(study)
    if chosen is None or chosen.kind != "file":
        return study
    return study.choosing(spec=chosen.rule.spec or study.choices.spec, review=False)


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
        brought = [each for each in study.rules if each.kind == "brought"]
        if brought and {*brought[-1].rule.columns} <= {*data.columns}:
            settings = _shared(brought[-1].settings, study)
            found.setdefault(
                Recipe(brought[-1].rule.method, settings), Message("sign.brought_method")
            )
    own = recipe(study)
    found.setdefault(own, Message("sign.as_given", method=Message(f"method_title.{own.method}")))
    return found


def made(study: Study, progress: Progress = quiet) -> making.MadeRule:
    how, limits, review = recipe(study), spec(study), reviewing(study)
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
    if study.choices.rule != "prove":
        return study
    if not spec(study).limits:
        raise InputError("proof.no_limit")
    how, seeds, done = recipe(study), _seeds(study), study.proven
    asked = Proven(how, spec(study), reviewing(study), len(seeds), done.rule) if done else None
    # Once lots have been added for a formula, it is frozen: other limits only move its threshold.
    if done and (done == asked or (done.recipe == how and study.has_lots_for(done.rule))):
        return study
    proven = Proven(how, spec(study), reviewing(study), len(seeds), made(study, progress).rule)
    return replace(study.without_proven(), proven=proven, seeds=seeds or study.seeds)


def _seeds(study: Study) -> tuple[int, ...]:
    """Those tried for a proof, with the present one. One model by itself has no use for any."""
    how = recipe(study)
    if is_one_model(study.data, how.method, how.settings):
        return ()
    return tuple(dict.fromkeys((*study.seeds, how.settings.seed)))
