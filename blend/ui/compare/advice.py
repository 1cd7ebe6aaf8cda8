"""The recommended rule, a simpler one, and the rows that they are judged among."""

from collections.abc import Sequence

import streamlit as st

from blend.study import comparison
from blend.study.answers import Comparison, Row
from blend.study.value import Study
from blend.text import section, text
from blend.ui.components import rule_actions
from blend.ui.components.browser import chart
from blend.ui.components.display import row, say, table
from blend.views import evidence, formula_text, sentences, tables


def _offer(study: Study, found: Row, of: str = "") -> None:
    with row("center"):
        say(formula_text.of_row(found, study.goal), "formula")
        rule_actions.offer(comparison.draft(study, found), of)


def recommended(study: Study, result: Comparison) -> None:
    say(sentences.recommendation(result), sentences.tone(result.quoted.counts))
    _offer(study, result[result.recommended])


def simpler(study: Study, result: Comparison) -> None:
    if (line := study.stated_line or study.goal.line) and (said := sentences.saving(result, line)):
        say(said, "lead")
    if said := sentences.disagreement(result):
        say(said, "warning")
    if result.simpler is not None:
        say(sentences.simpler(result))
        _offer(study, result[result.simpler], "simpler")


def rows(shown: Sequence[Row], result: Comparison) -> None:
    left, right = st.columns([5, 6])
    with left:
        chart(evidence.comparison(shown, result.recommended), "comparison", text("compare.chart"))
    with right:
        hints = {
            text(f"heading.{name}"): st.column_config.Column(help=hint)
            for name, hint in section("heading_help").items()
        }
        listed = tables.comparison(shown, result.recommended)
        table(listed, height="content", row_height=30, column_config=hints)


def footnote(study: Study, result: Comparison) -> None:
    best = result[result.recommended]
    said = [
        text(
            "compare.honest_on_test" if result.tested else "compare.honest", on=result.held_out_on
        ),
        text("outcome.held_out_not_shown") if study.goal.kind == "escape" else "",
        sentences.threshold_range(comparison.draft(study, best).threshold_range),
        *map(str, best.fit.notes),
    ]
    say(sentences.joined(*said), "quiet")
