"""The closer looks at two stages."""

from functools import partial
from typing import Any

import streamlit as st

from blend.study import second_stage
from blend.study.answers import TwoStages
from blend.study.value import Study
from blend.text import text
from blend.ui.components import controls, deliveries, gallery, linked_view
from blend.ui.components.browser import chart
from blend.ui.components.display import row, say, table
from blend.views import stage_figures, tables


def _counts(_: Study, result: TwoStages) -> None:
    sides = zip(
        ("alone", "both"), result.thresholds_used(), (result.before, result.after), strict=True
    )
    for column, (name, used, counts) in zip(st.columns(2), sides, strict=True):
        with column:
            code = f"stages.{name}_at" if len(set(used)) == 1 else f"stages.{name}_by_fold"
            listed = [f"{threshold:.6g}" for threshold in used]
            say(text(code, threshold=used[0], each=listed, accuracy=counts.accuracy), "quiet")
            table(tables.matrix(counts))
            table(tables.classification(counts), 3)


def _overturned(_: Study, result: TwoStages) -> None:
    titles = {kind: text(f"overturned.{kind}") for kind in ("rightly", "wrongly")}
    gallery.whole("overturned", result, second_stage.overturned(result), titles)
    for column, kind in zip(st.columns(2), titles, strict=True):
        with column:
            listed = partial(result.overturned_parts, rightly=kind == "rightly")
            deliveries.download_table(text("control.download"), f"overturned-{kind}.csv", listed)
    if len(drivers := result.drivers()) > 1:
        say(text("stages.drivers"), "quiet")
        chart(stage_figures.drivers(drivers), "drivers", text("stages.drivers"))


def _both(study: Study, result: TwoStages) -> None:
    def clicked(now: Study, cell: Any) -> Study:
        return now.editing(
            stages=(float(surface[0][int(cell[0])]), float(surface[1][int(cell[1])]))
        )

    surface, limit = second_stage.surface(study), None
    with row():
        shown, changed = controls.viewed("colour by", "f1")
        titles = {"f1": text("heading.f1"), "overkill": text("aims.overkill")}
        controls.select("stages.colour", titles, shown, changed, width=250)
        if shown == "overkill":
            limit = controls.rate("stages.surface_limit", *controls.viewed("surface limit", 0.03))
    figure = stage_figures.surface(surface, result, limit)
    chart(figure, "surface", text("stages.surface"), controls.edits(clicked), result.trained)
    say(text("stages.click"), "quiet")


def _first(study: Study, _: TwoStages) -> None:
    if study.choices.stages.classic:
        say(text("stages.classic_fixed"), "note")
        return
    dial = second_stage.first_dial(study)
    linked_view.show(
        study,
        dial,
        text("stages.first"),
        lambda now, own: second_stage.changed(now, threshold=own[0]),
    )
    say(text("stages.retrains"), "quiet")


_TABS = {"counts": _counts, "overturned": _overturned, "both": _both, "first": _first}


def show(study: Study, result: TwoStages) -> None:
    tab, tabs = controls.tabs("stage_tab", list(_TABS))
    with tabs[tab]:
        _TABS[tab](study, result)
