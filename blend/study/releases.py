"""The rules that have gone on the line, and a candidate to follow the last of them."""

import secrets
from collections.abc import Collection
from dataclasses import replace
from datetime import date

from msgspec import structs

from blend.data.dataset import Dataset
from blend.reading.source import Source
from blend.rules.formulas import own_scores
from blend.rules.rule import Rule
from blend.signoff.change import Change
from blend.signoff.judging import carried_verdict
from blend.signoff.verdict import Verdict
from blend.study.batch import Layout
from blend.study.choices import Candidate
from blend.study.listing import Listing
from blend.study.records import Release
from blend.study.sign_off import later_lots, rule_choice
from blend.study.value import Study
from blend.text import english


def released(study: Study) -> Release | None:
    return study.releases[-1] if study.releases else None


def rule_of(study: Study, release: Release) -> Rule:
    return study.rule(release.rule_id).rule


def history(study: Study) -> list[tuple[Release, Rule]]:
    """Each release with its rule, the first one first."""
    return [(each, rule_of(study, each)) for each in study.releases]


def unproven(study: Study, rule: Rule) -> Verdict | None:
    """The rule's own verdict, if that is not Met and no lot has been added to it."""
    found = carried_verdict(rule)
    return found if found and found.status != "met" and not study.has_lots_for(rule) else None


def is_released(study: Study, rule: Rule) -> bool:
    release = released(study)
    return release is not None and rule_of(study, release).as_run == rule.as_run


def with_release(study: Study, rule: Rule, name: str, note: str = "") -> Study:
    if is_released(study, rule):
        return study
    study, record = rule_choice.keep(study, rule, name)
    release = Release(secrets.token_hex(8), record.id, name, date.today().isoformat(), note)
    return replace(study, releases=(*study.releases, release))


def with_asked_release(study: Study, rule: Rule, name: str, note: str) -> Study:
    """As `with_release`, for a command. It relies on one that a page has just made, too."""
    if not is_released(study, rule):
        return with_release(study, rule, name, note)
    *earlier, last = study.releases
    return replace(study, releases=(*earlier, structs.replace(last, commands=last.commands + 1)))


def release_if_new(study: Study, rule: Rule, name: str) -> Study:
    """Releases the rule, unless it ever was. Naming an old one does not put it back on the line."""
    if any(earlier.as_run == rule.as_run for _, earlier in history(study)):
        return study
    return with_release(rule_choice.with_rule_if_none(study, rule, name), rule, name)


def with_released_file(study: Study, source: Source) -> Study:
    return with_release(study, Rule.from_json(source.content or b"", source.name), source.name)


def with_candidate(study: Study, rule: Rule, name: str) -> Study:
    study, record = rule_choice.keep(study, rule, name)
    return study.choosing(candidate=Candidate(rule_id=record.id))


def with_candidate_file(study: Study, source: Source) -> Study:
    return with_candidate(study, Rule.from_json(source.content or b"", source.name), source.name)


def candidates(study: Study, rule: Rule) -> dict[Candidate, str]:
    """The names of the scores that the rule does not read, and then of the study's other rules."""
    data = study.data
    unused = (note.message.figures.get("spare") for note in data.notes if note.code == "unused")
    spare = [str(name) for names in unused if isinstance(names, tuple) for name in names]
    own = rule.models if len(rule.models) == 1 else []
    found: dict[Candidate, str] = {
        Candidate(column=name): english("change.column", name=name)
        for name in (*data.models, *spare)
        if name not in (*own, *rule.features)
    }
    for number, each in enumerate(study.kept_rules, 1):
        if each.rule.as_run != rule.as_run:
            found[Candidate(rule_id=each.id)] = english("sign.earlier", name=each.name, n=number)
    return found


def candidate(study: Study, rule: Rule) -> Candidate | None:
    offered = candidates(study, rule)
    return (
        study.choices.candidate if study.choices.candidate in offered else next(iter(offered), None)
    )


def layout(
    rule: Rule, other: Rule | str, study: Study | None, lower_is_ng: Collection[str] = ()
) -> Layout:
    """For the columns of both. A new score takes the direction of the one that it replaces."""
    own = later_lots.layout(rule, study)
    if isinstance(other, Rule):
        more = later_lots.layout(other, study)
    else:
        lower = other in lower_is_ng or (len(rule.models) == 1 and bool(rule.lower_is_ng))
        more = Layout(None, (other,), (), (other,) if lower else (), ())
    both = {
        name: tuple(dict.fromkeys((*getattr(own, name), *getattr(more, name))))
        for name in ("scores", "features", "lower_is_ng", "texts")
    }
    return replace(own, **both)  # type: ignore[arg-type]


def parts_for(rule: Rule, other: Rule | str, study: Study) -> Dataset:
    both, data = layout(rule, other, study, study.data.lower_is_ng), study.data
    if {*both.scores, *both.features} <= {*data.columns} or not study.main.files:
        return data
    return study.main.under(both).parts


def change(study: Study, rule: Rule, which: Candidate) -> Change:
    other = study.rule(which.rule_id).rule if which.rule_id else which.column or ""
    key = rule.as_run, other if isinstance(other, str) else other.as_run
    return study.cached(
        "change", key, lambda: Change.of(rule, other, parts_for(rule, other, study))
    )


def listing(found: Change) -> Listing:
    return Listing.of(
        found.data, found.rows, own_scores(found.candidate.formula, found.data.columns)
    )
