"""Which method should go on the line?"""

from collections.abc import Sequence

import streamlit as st

from blend.study import comparison
from blend.study.answers import Row
from blend.study.choices import METHODS
from blend.text import section, text
from blend.ui import navigation
from blend.ui.compare import why_it_helps
from blend.ui.components import goal_box, header, rule_actions, settings_form, test_file
from blend.ui.components.browser import chart
from blend.ui.components.display import row, say, table, watched
from blend.views import evidence, sentences, tables

study = navigation.start()
data = study.data
header.show(study)
if len(data.models) < 2 and not data.features:
    header.dead_end(text("compare.nothing"), "line")
header.need_labels(study, "line")

with row():
    goal_box.show(study)
    with st.popover(text("compare.settings")):
        test_file.uploader()
        settings_form.show(study, {name for method in METHODS.values() for name in method.options})
test_file.show(study)

answer, early = st.container(), st.empty()


def show(rows: Sequence[Row]) -> None:
    with early:
        table(tables.comparison(rows), height="content")


with answer:
    result = watched(lambda progress: comparison.compared(study, progress, show))
    say(sentences.recommendation(result), "good")
    if study.goal.kind == "escape":
        say(text("outcome.held_out_not_shown"), "note")
early.empty()

left, right = st.columns([5, 6])
with left:
    chart(evidence.comparison(result.rows, result.recommended), "comparison", text("compare.chart"))
with right:
    hints = {
        text(f"heading.{name}"): st.column_config.Column(help=hint)
        for name, hint in section("heading_help").items()
    }
    table(
        tables.comparison(result.rows, result.recommended),
        height="content",
        row_height=30,
        column_config=hints,
    )
say(text("compare.honest", on=result.held_out_on), "quiet")
with row():
    rule_actions.offer(comparison.draft(study))
for note in result[result.recommended].fit.notes:
    say(note, "quiet")

if len(data.models) > 1:
    why_it_helps.show(study, result.recommended)
