"""A guided tour. Each stop is a page and a study; the user's own history waits meanwhile."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import streamlit as st

from blend.data.examples import example
from blend.study.choices import Line, Spec
from blend.study.history import History, Step
from blend.study.value import Study
from blend.text import text
from blend.ui.components import controls
from blend.ui.components.display import say
from blend.ui.desk import Desk, usable


@dataclass(frozen=True)
class Stop:
    name: str
    page: str
    choices: Mapping[str, Any] = field(default_factory=dict)


_PLANT = {"line": Line(0.01, 100, 2), "line_stated": True}
STOPS = (
    Stop("escape", "threshold", {"model": "lines"}),
    Stop("why", "threshold", {"model": "patches"}),
    Stop("blend", "combine"),
    Stop("saving", "compare", _PLANT),
    Stop("signature", "sign_off", _PLANT | {"spec": Spec(0.05)}),
)


def is_on(desk: Desk) -> bool:
    return desk.sitting.set_aside is not None


def go(desk: Desk, number: int) -> None:
    stop, view = STOPS[number], desk.sitting.view
    study = usable(Study.of(example("pictures")).choosing(**stop.choices))
    back_to = view.get("tour from") if is_on(desk) else desk.page
    desk.going_to = stop.page
    desk.become(
        history=History(Step(study)),
        set_aside=desk.sitting.own,
        view={**view, "tour": number, "tour from": back_to},
    )


def _leave(desk: Desk) -> None:
    desk.going_to = desk.view("tour from", None)
    desk.end_tour()


def guide(desk: Desk) -> None:
    slot = st.empty()
    if not is_on(desk):
        return
    number = min(int(desk.view("tour", 0)), len(STOPS) - 1)
    stop, last = STOPS[number], number == len(STOPS) - 1
    title = text("tour.stop", n=number + 1, total=len(STOPS), title=text(f"tour_title.{stop.name}"))
    with slot.container(horizontal=True, vertical_alignment="center", key="tour"):
        say(text(f"tour_text.{stop.name}"), "plain", title)
        controls.button(
            "tour back", text("tour.back"), partial(go, desk, number - 1), disabled=not number
        )
        if not last:
            controls.button(
                "tour next", text("tour.next"), partial(go, desk, number + 1), type="primary"
            )
        controls.button(
            "tour end",
            text("tour.end"),
            partial(_leave, desk),
            type="primary" if last else "secondary",
        )
