"""Making a rule, and the evidence for it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Unpack

from blend.api.exploring import recorded
from blend.api.loading import open_rule
from blend.errors import known_language
from blend.signoff.repeatability import Repeatability
from blend.signoff.rule_for_goal import MadeRule
from blend.signoff.verify import Verification
from blend.study import sources, work
from blend.study.asking import Goals, Limits, known
from blend.study.choices import Line, Settings
from blend.study.sources import Data, RuleLike, StudyPath
from blend.text import speaking
from blend.workers import Progress, quiet


def fit(
    data: Data,
    method: str | None = None,
    settings: Settings | None = None,
    *,
    review: bool = False,
    tried: int | None = None,
    progress: Progress = quiet,
    study: StudyPath = None,
    **goal: Unpack[Goals],
) -> MadeRule:
    """Make a rule. Given a study and nothing else, it gives the rule that the study signs off.

    Args:
        data: A dataset, a DataFrame, a dictionary of columns, a study, or the paths of files.
        method: "auto" unless given.
        settings: See `Settings`.
        review: Meet both limits with a review band.
        tried: How many methods or models you tried on these parts. None is all that you could have.
        progress: Called with the share that is done, and a message.
        study: A study file in which to record the work.
        goal: As for `evaluate`. A limit gives a verdict: `max_escape`, `max_escape_by_type` and
            `max_overkill`, at `confidence`. With a `threshold` too, the verdict is on that.

    >>> blend.fit(blend.example("line"), max_escape=0.02).verdict.status
    'met'
    """
    order, inherit = work.Order(method, settings, goal, review, tried), sources.is_study(data)
    return recorded(
        study,
        data,
        lambda record: work.fit(sources.study_of(data, record), order, progress, inherit=inherit),
    )


def _verified(
    rule: RuleLike,
    data: Data,
    limits: Limits,
    path: StudyPath,
    fields: Mapping[str, str],
    *,
    own: bool,
) -> tuple[Verification, sources.Lot, dict[str, str]]:
    rule = open_rule(rule)
    known(limits, Limits.__annotations__)
    with sources.recording(path, data) as record:
        lot = sources.lot_for(rule, data, record)
        study, result = work.verify(rule, rule.method, lot, limits, own=own)
        study, said = work.with_fields(study, fields)
        sources.keep(record, study)
    return result, lot, said


def verify(
    rule: RuleLike, data: Data, *, study: StudyPath = None, **limits: Unpack[Limits]
) -> Verification:
    """Test a rule on new labelled parts. With `study`, on all the lots that it holds there.

    Args:
        rule: A rule, a result of `fit`, or the path of a rule file.
        data: A dataset, a DataFrame, a dictionary of columns, a study, or the paths of files.
        study: A study file in which to record the work.
        limits: `max_escape`, `max_escape_by_type`, `max_overkill` and `confidence`, in place of
            the rule's own.

    >>> rule = blend.fit(blend.example("a"), threshold=1.5)
    >>> lot = {"label": ["NG"] * 3, "model1": [1.9, 2.4, 2.2]}
    >>> blend.verify(rule, lot, max_escape=0.05).summary()["more_ng_needed"]
    56
    """
    return _verified(rule, data, limits, study, {}, own=False)[0]


def repeatability(
    rule: RuleLike, data: Data, *, study: StudyPath = None, **options: Any
) -> Repeatability:
    """How often the runs of one part agree, with each other and with the truth.

    Args:
        rule: A rule, a result of `fit`, or the path of a rule file.
        data: A dataset, a DataFrame, a dictionary of columns, a study, or the paths of files.
        study: A study file in which to record the work.
        options: Those of `load`.
    """
    rule = open_rule(rule)
    with sources.recording(study, data) as record:
        lot = sources.lot_for(rule, data, record, **sources.as_runs(rule, data, options))
        with_lot, result = work.repeatability(rule, rule.method, lot)
        sources.keep(record, with_lot)
    return result


def report(
    rule: RuleLike,
    data: Data,
    *,
    line: Line | None = None,
    command: str | None = None,
    fields: Mapping[str, str] | None = None,
    pictures: str | Path | None = None,
    language: str | None = None,
    study: StudyPath = None,
    **limits: Unpack[Limits],
) -> str:
    """The sign-off report, as one self-contained HTML page.

    Args:
        rule: A rule, a result of `fit`, or the path of a rule file.
        data: A dataset, a DataFrame, a dictionary of columns, a study, or the paths of files.
        line: The line's figures, for PPM and cost.
        command: Printed as the way to make the report again.
        fields: Text for "product", "station", "model_version", "document" and "comments".
        pictures: A folder from which pictures may be read.
        language: "en" or "ja".
        study: A study file in which to record the work.
        limits: `max_escape`, `max_escape_by_type`, `max_overkill` and `confidence`, in place of
            the rule's own.
    """
    from blend.views.report import report as page

    result, lot, said = _verified(rule, data, limits, study, fields or {}, own=True)
    album = sources.album(lot.batch.parts, pictures)
    with speaking(known_language(language)):
        return page(result, line or lot.line, command, said, album=album)


def export(rule: RuleLike, target: str) -> bytes:
    """The rule as code, or as a workbook, with its test vectors.

    Args:
        rule: A rule, a result of `fit`, or the path of a rule file.
        target: "python", "c", "csharp" or "excel".
    """
    from blend.rules import export as exports

    with speaking("en"):
        return exports.export(open_rule(rule), target)
