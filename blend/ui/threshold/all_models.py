"""Every model at once."""

import streamlit as st

from blend.study import one_model
from blend.study.value import Study
from blend.text import text
from blend.ui.components import controls
from blend.ui.components.browser import chart
from blend.ui.components.display import say, table
from blend.views import curves, tables


def overlay(study: Study) -> None:
    found = one_model.curves(study)
    left, right = st.columns(2)
    with left:
        chart(curves.roc(found), "overlay", text("threshold.overlay"))
    with right:
        limit = controls.rate(
            "threshold.partial", *controls.viewed("partial limit", 0.1), ends=(0.01, 100)
        )
        table(tables.models(found, limit), 4)
        with st.spinner(text("progress.testing_pairs")):
            pairs = one_model.pairs(study)
        if pairs:
            say(text("threshold.pairs"), "quiet")
            table(tables.pairs(pairs), 4)


def precision(study: Study) -> None:
    say(text("threshold.precision_caveat"), "quiet")
    chart(
        curves.precision_recall(one_model.curves(study)), "precision", text("threshold.precision")
    )
