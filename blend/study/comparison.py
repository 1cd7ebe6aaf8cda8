"""Every method on the same held-out parts, and why the recommended one helps."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from blend.analysis.comparing import Comparison, Row, compare
from blend.analysis.contributions import Catches, Losses, without_each
from blend.errors import InputError
from blend.study.choices import METHODS, Goal, Settings
from blend.study.draft import Draft
from blend.study.value import Study
from blend.text import Message
from blend.workers import Progress, quiet


def _settings(study: Study) -> Settings:
    return replace(study.choices.settings, pair=None)


def _key(study: Study) -> tuple[object, ...]:
    return _settings(study), study.test_data


def compared(
    study: Study, progress: Progress = quiet, show: Callable[[Sequence[Row]], None] = lambda _: None
) -> Comparison:
    """`show` gets the rows as they finish. A change of goal fits nothing again."""
    data, test, goal = study.data, study.test_data, study.goal
    fitted = study.cached(
        "comparison",
        _key(study),
        lambda: compare(data, _settings(study), goal, test=test, progress=progress, show=show),
    )
    if fitted.goal == goal:
        return fitted
    progress(0.95, Message("progress.counting"))
    return study.cached("at goal", (_key(study), goal), lambda: fitted.at(goal))


def following(study: Study, goal: Goal) -> Study:
    if goal.kind == "threshold":
        raise InputError("compare.threshold")
    return study if goal == study.choices.goal else study.with_goal(goal)


def draft(study: Study) -> Draft:
    result, goal = compared(study), study.goal
    best = result[result.recommended]
    formula, threshold = study.cached(
        "cut", (_key(study), goal), lambda: best.fit.cut(study.data, goal)
    )
    return Draft(study, best.method, _settings(study), formula, threshold, goal.name)


def _need_several(study: Study) -> None:
    if len(study.data.models) < 2:
        raise InputError("compare.one_model", models=study.data.models)


def catches(study: Study, progress: Progress = quiet) -> Catches:
    """Each model alone, at the recommended rule's overkill."""
    _need_several(study)
    rate = compared(study, progress).quoted.counts.overkill_rate or 0.0
    return study.cached("catches", rate, lambda: Catches.at_overkill(study.data, rate))


def methods(study: Study, progress: Progress = quiet) -> list[str]:
    return [row.name for row in compared(study, progress).rows if row.name in METHODS]


def losses(study: Study, method: str | None = None, progress: Progress = quiet) -> Losses:
    """Of the recommended method, unless another is named."""
    _need_several(study)
    if method is not None and method not in METHODS:
        raise InputError("method.unknown", name=method, methods=METHODS)
    result = compared(study, progress)
    name = method or result.recommended
    return study.cached(
        "without",
        (_key(study), name),
        lambda: without_each(result, name, _settings(study), progress),
    )
