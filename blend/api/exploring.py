"""Thresholds and combinations, before there is a rule."""

from typing import TypeVar, Unpack

from blend.analysis.comparison_rows import Comparison
from blend.analysis.contributions import Catches, Losses
from blend.analysis.evaluate import Evaluation
from blend.analysis.search import Search
from blend.analysis.stages import TwoStages
from blend.study import sources, work
from blend.study.asking import Goals
from blend.study.choices import Settings
from blend.study.sources import Data, Record
from blend.study.value import Study
from blend.workers import Progress, quiet

Result = TypeVar("Result")


def recorded(done: tuple[Study, Result], record: Record) -> Result:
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
    """Each model alone. A limit holds in the sample, unless a confidence is given.

    Args:
        data: A dataset, a DataFrame, a dictionary of columns, a study, or the paths of files.
        study: A study file in which to record the work.
        goal: At most one of `goal` ("youden", "f1" or "cost"), `threshold`, `max_escape` and
            `max_overkill`; with `confidence` or `line`.

    >>> data = blend.load([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8])
    >>> blend.evaluate(data).summary()["models"][0]["auc"]
    0.75
    """
    return recorded(work.evaluate(sources.study_of(data, study), goal), study)


def search(
    data: Data,
    method: str,
    settings: Settings | None = None,
    progress: Progress = quiet,
    *,
    study: Record = None,
) -> Search:
    """One method's candidates, on all parts. `compare` gives figures for new parts.

    Args:
        data: A dataset, a DataFrame, a dictionary of columns, a study, or the paths of files.
        method: A method such as "sum", "linear", "power" or "smooth".
        settings: See `Settings`.
        progress: Called with the share that is done, and a message.
        study: A study file in which to record the work.

    >>> round(blend.search(blend.example("b"), "linear").auc, 4)
    0.9872
    """
    return recorded(work.search(sources.study_of(data, study), method, settings, progress), study)


def compare(
    data: Data,
    settings: Settings | None = None,
    *,
    test: Data | None = None,
    progress: Progress = quiet,
    study: Record = None,
    **goal: Unpack[Goals],
) -> Comparison:
    """Every model and method on held-out parts, and the one to use.

    Args:
        data: A dataset, a DataFrame, a dictionary of columns, a study, or the paths of files.
        settings: See `Settings`.
        test: Other labelled parts to judge on, in place of folds.
        progress: Called with the share that is done, and a message.
        study: A study file in which to record the work.
        goal: At most one of `goal` ("youden", "f1" or "cost"), `threshold`, `max_escape` and
            `max_overkill`; with `confidence` or `line`.

    >>> blend.compare(blend.example("line")).recommended
    'smooth'
    """
    return recorded(work.compare(_prepared(data, settings, test, goal, study), progress), study)


def catches(
    data: Data,
    settings: Settings | None = None,
    *,
    test: Data | None = None,
    progress: Progress = quiet,
    study: Record = None,
    **goal: Unpack[Goals],
) -> Catches:
    """Which model catches which NG parts, each at the overkill of the rule that `compare` picks.

    Args:
        data: A dataset, a DataFrame, a dictionary of columns, a study, or the paths of files.
        settings: See `Settings`.
        test: Other labelled parts to judge on, in place of folds.
        progress: Called with the share that is done, and a message.
        study: A study file in which to record the work.
        goal: At most one of `goal` ("youden", "f1" or "cost"), `threshold`, `max_escape` and
            `max_overkill`; with `confidence` or `line`.
    """
    return recorded(work.catches(_prepared(data, settings, test, goal, study), progress), study)


def without(
    data: Data,
    method: str | None = None,
    settings: Settings | None = None,
    *,
    test: Data | None = None,
    progress: Progress = quiet,
    study: Record = None,
) -> Losses:
    """The held-out AUC that a method, by default the recommended one, loses without each model.

    Args:
        data: A dataset, a DataFrame, a dictionary of columns, a study, or the paths of files.
        method: The recommended one unless given.
        settings: See `Settings`.
        test: Other labelled parts to judge on, in place of folds.
        progress: Called with the share that is done, and a message.
        study: A study file in which to record the work.
    """
    prepared = _prepared(data, settings, test, {}, study)
    return recorded(work.without(prepared, method, progress), study)


def stages(
    data: Data,
    settings: Settings | None = None,
    *,
    test: Data | None = None,
    progress: Progress = quiet,
    study: Record = None,
    **goal: Unpack[Goals],
) -> TwoStages:
    """Two stages on held-out parts, beside stage one alone and the same learner as one stage.

    Args:
        data: A dataset, a DataFrame, a dictionary of columns, a study, or the paths of files.
        settings: See `Settings`.
        test: Other labelled parts to judge on, in place of folds.
        progress: Called with the share that is done, and a message.
        study: A study file in which to record the work.
        goal: At most one of `goal` ("youden", "f1" or "cost"), `threshold`, `max_escape` and
            `max_overkill`; with `confidence` or `line`.
    """
    return recorded(
        work.stages(_prepared(data, None, test, goal, study), settings, progress), study
    )
