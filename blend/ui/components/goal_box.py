"""The goal, which serves every page."""

from blend.study.choices import Goal
from blend.study.value import Study
from blend.text import retold, text
from blend.ui.components import controls

_GOALS = {
    "youden": Goal(),
    "f1": Goal("f1"),
    "no_escapes": Goal("escape"),
    "no_overkill": Goal("overkill"),
    "escape": Goal("escape", 0.02),
    "overkill": Goal("overkill", 0.05),
}


def show(study: Study) -> None:
    goal = study.goal
    limited = goal.kind in _GOALS and goal.value > 0 and goal.confidence is None
    titles = {}
    for name, usual in _GOALS.items():
        if usual.value:
            last, _ = controls.viewed(f"last {name} limit", usual.value)
            usual = goal if limited and goal.kind == name else Goal(usual.kind, last)
        if study.can_follow(usual):
            titles[usual] = text(f"goals.{name}")
    # A command may have recorded a goal that the page does not offer.
    titles.setdefault(goal, retold(goal.name).capitalize())
    follow = controls.edits(Study.with_goal)
    controls.select("control.goal", titles, goal, follow, width=200)
    if limited:
        _, remember = controls.viewed(f"last {goal.kind} limit", goal.value)

        def changed(limit: float) -> None:
            follow(Goal(goal.kind, limit))
            remember(limit or goal.value)

        controls.rate(f"control.{goal.kind}_limit", goal.value, changed)
