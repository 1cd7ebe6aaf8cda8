"""A rule on the line."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from blend.api.exploring import recorded
from blend.api.loading import open_rule
from blend.errors import known_language
from blend.signoff.applying import Applied
from blend.signoff.change import Change
from blend.signoff.monitoring import Monitoring
from blend.study import after_release, sources, work
from blend.study.sources import Data, RuleLike, StudyPath
from blend.text import speaking
from blend.workers import Progress, quiet


def apply(rule: RuleLike, data: Data, *, study: StudyPath = None) -> Applied:
    """A score and a verdict for every part, in input order. The table keeps a DataFrame's index.

    Args:
        rule: A rule, a result of `fit`, or the path of a rule file.
        data: A dataset, a DataFrame, a dictionary of columns, a study, or the paths of files.
        study: A study file in which to record the work.

    >>> rule = blend.fit(blend.example("a"), threshold=1.5)
    >>> blend.apply(rule, {"model1": [1.0, 2.0]}).table()["verdict"].tolist()
    ['OK', 'NG']
    """
    rule = open_rule(rule)
    with sources.recording(study, data) as record:
        result = work.apply(rule, lot := sources.lot_for(rule, data, record, labelled=False))
        if record is not None:
            sources.keep(record, work.with_lot(rule, rule.method, lot))
    if isinstance(data, pd.DataFrame) and len(data) == len(result.data):
        # Without its names, which a column of the table may have too.
        return replace(result, index=data.index.set_names([None] * data.index.nlevels))
    return result


def monitor(
    rule: RuleLike,
    data: Data,
    *,
    progress: Progress = quiet,
    study: StudyPath = None,
    **options: Any,
) -> Monitoring:
    """Production lots over time: the control chart, and what has changed.

    Args:
        rule: A rule, a result of `fit`, or the path of a rule file.
        data: A dataset, a DataFrame, a dictionary of columns, a study, or the paths of files.
        progress: Called with the share that is done, and a message.
        study: A study file in which to record the work.
        options: Those of `load`.
    """
    rule = open_rule(rule)
    return recorded(
        study,
        data,
        lambda record: after_release.monitor(rule, rule.method, data, record, progress, **options),
    )


def change(
    released: RuleLike, candidate: RuleLike, data: Data, *, study: StudyPath = None, **options: Any
) -> Change:
    """Two rules on the same parts. The candidate may also be the name of a score column.

    Args:
        released: The rule that is on the line.
        candidate: Another rule, or the name of a score column.
        data: A dataset, a DataFrame, a dictionary of columns, a study, or the paths of files.
        study: A study file in which to record the work.
        options: Those of `load`.
    """
    rule, other = open_rule(released), after_release.candidate_of(candidate)
    names = rule.method, other if isinstance(other, str) else other.method
    return recorded(
        study,
        data,
        lambda record: after_release.change(rule, other, names, data, record, **options),
    )


def change_report(
    result: Change,
    *,
    fields: Mapping[str, str] | None = None,
    pictures: str | Path | None = None,
    language: str | None = None,
) -> str:
    """The report on a change, as one self-contained HTML page.

    Args:
        result: What `change` gave.
        fields: Text for "product", "station", "model_version", "document" and "comments".
        pictures: A folder from which pictures may be read.
        language: "en" or "ja".
    """
    from blend.views import changing

    said = work.with_fields(None, fields or {})[1]
    with speaking(known_language(language)):
        return changing.report(result, (), said, sources.album(result.data, pictures))
