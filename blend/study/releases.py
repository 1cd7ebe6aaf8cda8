"""The rules that have gone on the line, and a candidate to follow the last of them."""

from collections.abc import Collection
from dataclasses import replace
from datetime import date

from blend.data.dataset import Dataset
from blend.reading.source import Source
from blend.rules.formulas import own_scores
from blend.rules.rule import Rule
from blend.signoff.change import Change
from blend.signoff.verdict import Verdict
from blend.signoff.verify import own_verdict
from blend.study import later_lots
from blend.study.batch import Layout
from blend.study.choices import KeptRule, Release
from blend.study.listing import Listing
from blend.study.value import Study
from blend.text import english, text


def released(study: Study) -> Release | None:
    return study.releases[-1] if study.releases else None


def unproven(study: Study, rule: Rule) -> Verdict | None:
    """The rule's own verdict, if that is not Met and no lot has been added to it."""
    found = own_verdict(rule)
    return found if found and found.status != "met" and not study.has_lots_for(rule) else None


def is_released(study: Study, rule: Rule) -> bool:
    return bool(study.releases) and study.releases[-1].rule.as_run == rule.as_run


def releasing(study: Study, rule: Rule, name: str, note: str = "") -> Study:
    if is_released(study, rule):
        return study
    return replace(
        study, releases=(*study.releases, Release(rule, name, date.today().isoformat(), note))
    )


def knowing(study: Study, rule: Rule, name: str) -> Study:
    """A command that names an earlier release does not put it back on the line."""
    known = any(each.rule.as_run == rule.as_run for each in study.releases)
    return study if known else releasing(study, rule, name)


def releasing_file(study: Study, source: Source) -> Study:
    return releasing(study, Rule.from_json(source.content or b"", source.name), source.name)


def with_candidate(study: Study, rule: Rule, name: str) -> Study:
    rules = (
        (*study.rules, KeptRule("file", name, rule))
        if all(rule != each.rule for each in study.rules)
        else study.rules
    )
    return replace(study, rules=rules).choosing(candidate=[each.rule for each in rules].index(rule))


def with_candidate_file(study: Study, source: Source) -> Study:
    return with_candidate(study, Rule.from_json(source.content or b"", source.name), source.name)


def candidates(study: Study, rule: Rule) -> dict[int | str, str]:
    """The scores that the rule does not read, and then the study's other rules."""
    data = study.data
    unused = (note.message.figures.get("spare") for note in data.notes if note.code == "unused")
    spare = [str(name) for names in unused if isinstance(names, tuple) for name in names]
    own = rule.models if len(rule.models) == 1 else []
    found: dict[int | str, str] = {
        name: english("change.column", name=name)
        for name in (*data.models, *spare)
        if name not in (*own, *rule.features)
    }
    for place, each in enumerate(study.rules):
        if each.rule.as_run != rule.as_run:
            found[place] = text("sign.earlier", name=each.name, n=place + 1)
    return found


def candidate(study: Study, rule: Rule) -> int | str | None:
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


def change(study: Study, rule: Rule, which: int | str) -> Change:
    other = study.rules[which].rule if isinstance(which, int) else which
    key = rule.as_run, other if isinstance(other, str) else other.as_run
    return study.cached(
        "change", key, lambda: Change.of(rule, other, parts_for(rule, other, study))
    )


def listing(found: Change) -> Listing:
    return Listing.of(
        found.data, found.rows, own_scores(found.candidate.formula, found.data.columns)
    )
