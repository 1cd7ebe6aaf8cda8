"""Thresholds and combinations, before there is a rule."""

from collections.abc import Callable
from typing import TypeVar, Unpack

from blend.analysis.comparison_rows import Comparison
from blend.analysis.contributions import Catches, Losses
from blend.analysis.evaluate import Evaluation
from blend.analysis.search import Search
from blend.analysis.stages import TwoStages
from blend.study import sources, work
from blend.study.asking import Goals
from blend.study.choices import Settings
from blend.study.sources import Data, Record, StudyPath
from blend.study.value import Study
from blend.workers import Progress, quiet

Result = TypeVar("Result")


def recorded(
    path: StudyPath, data: Data, do: Callable[[Record], tuple[Study | None, Result]]
) -> Result:
    """The result of some work, which is recorded in the study at `path` if there is one."""
    with sources.recording(path, data) as record:
        study, result = do(record)
        sources.keep(record, study)
    return result


def _on_study(path: StudyPath, data: Data, do: Callable[[Study], tuple[Study, Result]]) -> Result:
    return recorded(path, data, lambda record: do(sources.study_of(data, record)))


def _held_out(
    path: StudyPath,
    data: Data,
    asked: tuple[Settings | None, Data | None, Goals],
    do: Callable[[Study], tuple[Study, Result]],
) -> Result:
    settings, test, goals = asked

    def prepared(study: Study) -> Study:
        batch = None if test is None else sources.later(test, study.layout, keep=path is not None)
        return work.prepared(study, settings, batch, goals)

    return _on_study(path, data, lambda study: do(prepared(study)))


def evaluate(data: Data, *, study: StudyPath = None, **goal: Unpack[Goals]) -> Evaluation:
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
    return _on_study(study, data, lambda own: work.evaluate(own, goal))


def search(
    data: Data,
    method: str,
    settings: Settings | None = None,
    progress: Progress = quiet,
    *,
    study: StudyPath = None,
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
    return _on_study(study, data, lambda own: work.search(own, method, settings, progress))


def compare(
    data: Data,
    settings: Settings | None = None,
    *,
    test: Data | None = None,
    progress: Progress = quiet,
    study: StudyPath = None,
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
    return _held_out(study, data, (settings, test, goal), lambda own: work.compare(own, progress))


def catches(
    data: Data,
    settings: Settings | None = None,
    *,
    test: Data | None = None,
    progress: Progress = quiet,
    study: StudyPath = None,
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
    return _held_out(study, data, (settings, test, goal), lambda own: work.catches(own, progress))


def without(
    data: Data,
    method: str | None = None,
    settings: Settings | None = None,
    *,
    test: Data | None = None,
    progress: Progress = quiet,
    study: StudyPath = None,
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
    return _held_out(
        study, data, (settings, test, {}), lambda own: work.without(own, method, progress)
    )


def stages(
    data: Data,
    settings: Settings | None = None,
    *,
    test: Data | None = None,
    progress: Progress = quiet,
    study: StudyPath = None,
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
    return _held_out(
        study, data, (None, test, goal), lambda own: work.stages(own, settings, progress)
    )
