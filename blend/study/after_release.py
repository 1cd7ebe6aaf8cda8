"""The work of the commands and functions that follow a release."""

from pathlib import Path
from typing import Any

from blend.rules.rule import Rule
from blend.signoff.change import Change
from blend.signoff.monitoring import Monitoring
from blend.study import production, releases, sources
from blend.study.sources import Data, Record, RuleLike
from blend.study.value import Study
from blend.workers import Progress


def monitor(
    rule: Rule, name: str, data: Data, record: Record, progress: Progress, **given: Any
) -> tuple[Study, Monitoring]:
    if sources.is_study(data):
        study = sources.study_of(data, record)
        return study, production.monitoring(study, rule)
    before = sources.recorded(record)
    files, options = sources.production_files(rule, data, **given)
    added = production.adding(
        before, rule, production.arrivals(rule, before, files, options), progress
    )
    study = releases.release_if_new(added.study, rule, name)
    return study, production.monitoring(study, rule, added)


def candidate_of(given: RuleLike) -> Rule | str:
    """A name that is no file, and does not look like one, is that of a score column."""
    if isinstance(given, str) and not (given.lower().endswith(".json") or Path(given).is_file()):
        return given
    return sources.open_rule(given)


def change(
    rule: Rule, other: Rule | str, names: tuple[str, str], data: Data, record: Record, **given: Any
) -> tuple[Study, Change]:
    if sources.is_study(data):
        study = sources.study_of(data, record, **given)
        parts = releases.parts_for(rule, other, study)
    else:
        before, lower = sources.recorded(record), given.pop("lower_is_ng", None) or ()
        layout = releases.layout(rule, other, before, [lower] if isinstance(lower, str) else lower)
        batch = sources.later(data, layout, keep=record is not None, **given)
        held = (each for each in (before.batches if before else ()) if each.holds_the_same(batch))
        study, parts = before or Study(batch), batch.corrected_as(next(held, batch)).parts
    found = Change.of(rule, other, parts)
    study = releases.release_if_new(study, rule, names[0])
    return releases.with_candidate(study, found.candidate, names[1]), found
