"""The public functions. They take the command line's words, and do the same work on a study.

Wherever one takes `data`, that is a dataset, a study, a DataFrame, or the path of files or of a
study. Given a study, it takes from there what it is not told. `study=` names a study file in which
to record the work, as `--study` does.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar, Unpack

from blend.analysis.comparison_rows import Comparison
from blend.analysis.contributions import Catches, Losses
from blend.analysis.evaluate import Evaluation
from blend.analysis.search import Search
from blend.analysis.stages import TwoStages
from blend.data.dataset import Dataset, Finding
from blend.signoff.applying import Applied
from blend.signoff.change import Change
from blend.signoff.making import MadeRule
from blend.signoff.monitoring import Monitoring
from blend.signoff.repeatability import Repeatability
from blend.signoff.verify import Verification
from blend.study import after_release, sources, work
from blend.study.asking import Goals, Limits, known
from blend.study.choices import Line, Settings
from blend.study.sources import Data, Record, RuleLike
from blend.study.sources import open_rule as open_rule
from blend.study.value import Study, findings_of
from blend.workers import Progress, quiet

Result = TypeVar("Result")


def load(source: Data = (), **options: Any) -> Dataset:
    """Read files of scores, a DataFrame or a study. Options are needed only where there is doubt.

    The keywords are the command line's data options: `label`, `ng`, `id`, `group`, `defect_type`,
    `scores`, `lower_is_ng`, `features`, `where`, `ok_file`, `ng_file`, `ng_if_name_contains`,
    `model`, `combine`, `encoding`, `sheet` and `decimal`. An empty name, as in `group=""`, means
    that there is none. Bad input raises `InputError`. See docs/input-files.md.
    """
    return sources.study_of(source, **options).data


def load_for(rule: RuleLike, source: Data, **options: Any) -> Dataset:
    """`load` for a rule: just its columns, read as its own files were. Options come first."""
    return sources.lot_for(open_rule(rule), source, **options).batch.parts


def findings(data: Data) -> tuple[Finding, ...]:
    """What is valid but doubtful in the data."""
    return findings_of(sources.study_of(data).main)


def _recorded(done: tuple[Study, Result], record: Record) -> Result:
    if record is not None:
        done[0].save(record)
    return done[1]


def _prepared(
    data: Data, settings: Settings | None, test: Data | None, goals: Goals, record: Record
) -> Study:
    study = sources.study_of(data, record)
    batch = None if test is None else sources.later(test, study.layout, keep=record is not None)
    return work.prepared(study, settings, batch, goals)


def evaluate(data: Data, *, study: Record = None, **goal: Unpack[Goals]) -> Evaluation:
    """Each model alone. A limit holds in the sample, unless a confidence is given."""
    return _recorded(work.evaluate(sources.study_of(data, study), goal), study)


def search(
    data: Data,
    method: str,
    settings: Settings | None = None,
    progress: Progress = quiet,
    *,
    study: Record = None,
) -> Search:
    """One method's candidates, on all parts. These figures flatter; `compare` holds parts out."""
    return _recorded(work.search(sources.study_of(data, study), method, settings, progress), study)


def compare(
    data: Data,
    settings: Settings | None = None,
    *,
    test: Data | None = None,
    progress: Progress = quiet,
    study: Record = None,
    **goal: Unpack[Goals],
) -> Comparison:
    """Every model and method on held-out parts, and the one to use."""
    return _recorded(work.compare(_prepared(data, settings, test, goal, study), progress), study)


def catches(
    data: Data,
    settings: Settings | None = None,
    *,
    test: Data | None = None,
    progress: Progress = quiet,
    study: Record = None,
    **goal: Unpack[Goals],
) -> Catches:
    """Which model catches which NG parts, each at the overkill of the rule that `compare` picks."""
    return _recorded(work.catches(_prepared(data, settings, test, goal, study), progress), study)


def without(
    data: Data,
    method: str | None = None,
    settings: Settings | None = None,
    *,
    test: Data | None = None,
    progress: Progress = quiet,
    study: Record = None,
) -> Losses:
    """The held-out AUC that a method, by default the recommended one, loses without each model."""
    prepared = _prepared(data, settings, test, {}, study)
    return _recorded(work.without(prepared, method, progress), study)


def stages(
    data: Data,
    settings: Settings | None = None,
    *,
    test: Data | None = None,
    progress: Progress = quiet,
    study: Record = None,
    **goal: Unpack[Goals],
) -> TwoStages:
    """Two stages on held-out parts, beside stage one alone and the same learner as one stage."""
    return _recorded(
        work.stages(_prepared(data, None, test, goal, study), settings, progress), study
    )


def fit(
    data: Data,
    method: str | None = None,
    settings: Settings | None = None,
    *,
    review: bool = False,
    tried: int | None = None,
    progress: Progress = quiet,
    study: Record = None,
    **goal: Unpack[Goals],
) -> MadeRule:
    """A rule, by the method "auto" unless one is named. With a limit, it comes with a verdict.

    A named method or model is taken as picked with the parts in view, unless `tried` says how many
    were. With a limit and a `threshold`, the verdict is on that threshold.

    Given a study and nothing else, it gives the rule that the study is signing off.
    """
    order, inherit = work.Order(method, settings, goal, review, tried), sources.is_study(data)
    return _recorded(
        work.fit(sources.study_of(data, study), order, progress, inherit=inherit), study
    )


def apply(rule: RuleLike, data: Data, *, study: Record = None) -> Applied:
    """A score and a verdict for every part, in input order."""
    rule = open_rule(rule)
    result = work.apply(rule, lot := sources.lot_for(rule, data, study, labelled=False))
    if study is not None:
        work.with_lot(rule, rule.method, lot, {}).save(study)
    return result


def _verified(
    rule: RuleLike,
    data: Data,
    limits: Limits,
    record: Record,
    fields: Mapping[str, str],
    *,
    own: bool,
) -> tuple[Verification, sources.Lot, dict[str, str]]:
    rule = open_rule(rule)
    known(limits, Limits.__annotations__)
    lot = sources.lot_for(rule, data, record)
    study, result = work.verify(rule, rule.method, lot, limits, own=own)
    study, said = work.with_fields(study, fields)
    if study is not None and record is not None:
        study.save(record)
    return result, lot, said


def verify(
    rule: RuleLike, data: Data, *, study: Record = None, **limits: Unpack[Limits]
) -> Verification:
    """A frozen rule on new labelled parts, against its own limits unless others are given.

    With `study`, the parts join the rule's ledger there, and all that it holds is judged.
    """
    return _verified(rule, data, limits, study, {}, own=False)[0]


def repeatability(
    rule: RuleLike, data: Data, *, study: Record = None, **options: Any
) -> Repeatability:
    """How often the runs of one part agree, with each other and with the truth.

    The options are those of `load`, such as `part` and `station`.
    """
    rule = open_rule(rule)
    lot = sources.lot_for(rule, data, study, **sources.as_runs(rule, data, options))
    recorded, result = work.repeatability(rule, rule.method, lot)
    if recorded is not None and study is not None:
        recorded.save(study)
    return result


def monitor(
    rule: RuleLike, data: Data, *, progress: Progress = quiet, study: Record = None, **options: Any
) -> Monitoring:
    """Production lots over time: the control chart, and what has changed."""
    rule = open_rule(rule)
    return _recorded(
        after_release.monitor(rule, rule.method, data, study, progress, **options), study
    )


def change(
    released: RuleLike, candidate: RuleLike, data: Data, *, study: Record = None, **options: Any
) -> Change:
    """Two rules on the same parts. The candidate may also be the name of a score column."""
    rule, other = open_rule(released), after_release.candidate_of(candidate)
    names = rule.method, other if isinstance(other, str) else other.method
    return _recorded(after_release.change(rule, other, names, data, study, **options), study)


def change_report(
    result: Change, *, fields: Mapping[str, str] | None = None, pictures: str | Path | None = None
) -> str:
    """The report on a change, as one self-contained HTML page."""
    from blend.views import changing

    said = work.with_fields(None, fields or {})[1]
    return changing.report(result, (), said, sources.album(result.data, pictures))


def export(rule: RuleLike, target: str) -> bytes:
    """The rule as code, or as a workbook, with its test vectors."""
    from blend.rules import export as exports

    return exports.export(open_rule(rule), target)


def report(
    rule: RuleLike,
    data: Data,
    *,
    line: Line | None = None,
    command: str | None = None,
    fields: Mapping[str, str] | None = None,
    pictures: str | Path | None = None,
    study: Record = None,
    **limits: Unpack[Limits],
) -> str:
    """The sign-off report, as one self-contained HTML page.

    `fields` may give its product, station, model_version, document and comments.
    """
    from blend.views.report import report as page

    result, lot, said = _verified(rule, data, limits, study, fields or {}, own=True)
    return page(
        result, line or lot.line, command, said, album=sources.album(lot.batch.parts, pictures)
    )
