"""Who catches what, and what is lost without each model."""

from functools import partial

import streamlit as st

from blend.study import comparison
from blend.study.choices import METHODS
from blend.study.value import Study
from blend.text import text
from blend.ui.components import controls, deliveries
from blend.ui.components.browser import chart
from blend.ui.components.display import ROWS_SHOWN, say, table, watched
from blend.views import evidence, tables


def show(study: Study, recommended: str) -> None:
    st.subheader(text("compare.why"), anchor=False)
    tab, tabs = controls.tabs("why_tab", ["catches", "without"])
    with tabs[tab]:
        if tab == "catches":
            _catches(study)
        else:
            _without(study, recommended)


def _catches(study: Study) -> None:
    catches = comparison.catches(study)
    say(text("compare.catches_at", rate=catches.overkill), "quiet")
    left, right = st.columns(2)
    with left:
        table(tables.headed(catches.table()))
        if (shares := catches.by_defect_type()) is not None:
            chart(evidence.catches(shares), "catches", text("compare.catches_chart"))
    with right:
        parts = catches.by_part()
        st.dataframe(parts.head(ROWS_SHOWN).rename_axis(text("compare.hardest")), height=300)
        deliveries.download_table(
            text("control.download"), "catches.csv", lambda: parts.reset_index(names="(part)")
        )


def _without(study: Study, recommended: str) -> None:
    titles = {name: METHODS[name].title for name in comparison.methods(study)}
    name, changed = controls.viewed(f"without {study.id}", recommended)
    name = name if name in titles else recommended
    controls.select("control.method", titles, name, changed, of="without", width=240)
    losses = watched(partial(comparison.losses, study, name))
    say(text("compare.without", columns=losses.columns), "quiet")
    table(tables.headed(losses.table()), 4)
