"""Every method on the same held-out parts, and why the recommended one helps."""

from dataclasses import replace

from blend.analysis.choice import SINGLE, candidates
from blend.analysis.comparing import Contest
from blend.analysis.comparison_rows import Comparison, Row
from blend.analysis.contributions import Catches, Losses, without_each
from blend.errors import InputError
from blend.study.choices import METHODS, Goal, Settings
from blend.study.draft import Draft
from blend.study.value import Study
from blend.workers import Progress, quiet


def _settings(study: Study) -> Settings:
    return replace(study.choices.settings, pair=None)


def _key(study: Study) -> tuple[object, ...]:
    return _settings(study), study.test_data


def compared(study: Study, progress: Progress = quiet, *, every: bool = False) -> Comparison:
    """Each model, the recommendation and a simpler rule, or else `every` method."""
    key, goal = (_key(study), study.goal, every), study.goal
    return study.cached(
        "comparison", key, lambda: _contest(study).compared(goal, progress, every=every)
    )


def following(study: Study, goal: Goal) -> Study:
    if goal.kind == "threshold":
        raise InputError("compare.threshold")
    return study if goal == study.choices.goal else study.with_goal(goal)


def draft(study: Study, row: Row) -> Draft:
    return Draft(study, row.method, row.settings, *row.whole.cut(study.goal), study.goal.name)


def _need_several(study: Study) -> None:
    if len(study.data.models) < 2:
        raise InputError("compare.one_model", models=study.data.models)


def catches(study: Study, progress: Progress = quiet) -> Catches:
    """Each model alone, at the recommended rule's overkill."""
    _need_several(study)
    rate = advice(study, progress).quoted.counts.overkill_rate or 0.0
    return study.cached("catches", rate, lambda: Catches.at_overkill(study.data, rate))


def methods(study: Study) -> list[str]:
    return [row.name for row in candidates(study.data)]


def losses(study: Study, method: str | None = None, progress: Progress = quiet) -> Losses:
    """Of the recommended method, unless another is named."""
    _need_several(study)
    if method is not None and method not in METHODS:
        raise InputError("method.unknown", name=method, methods=METHODS)
    name, contest = method or advice(study, progress).recommended, _contest(study)
    return study.cached(
        "without",
        (_key(study), name, study.goal),
        lambda: without_each(contest.alone(name, study.goal), name, progress),
    )


def _contest(study: Study) -> Contest:
    return study.cached(
        "contest", _key(study), lambda: Contest(study.data, _settings(study), study.test_data)
    )


def advice(study: Study, progress: Progress = quiet) -> Comparison:
    return _contest(study).advice(study.goal, progress)


def listed(result: Comparison, *, every: bool) -> list[Row]:
    """In brief, the pick's row has the quoted figures, and the models stand for the best one."""
    if every:
        return list(result.rows)
    rows = [row for row in result.rows[:-1] if row.name != SINGLE or len(result.data.models) < 2]
    quoted = replace(result.quoted, name=result.recommended)
    return [*(row for row in rows if row.name != quoted.name), quoted]
