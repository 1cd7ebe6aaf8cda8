"""Catch nearly everything, then remove the false alarms."""

from functools import partial

import streamlit as st

from blend.study import second_stage
from blend.text import text
from blend.ui import navigation
from blend.ui.components import (
    goal_box,
    header,
    linked_view,
    rule_actions,
    settings_form,
    test_file,
)
from blend.ui.components.browser import chart
from blend.ui.components.display import row, say, table, watched
from blend.ui.two_stage import stage_choices, stage_tabs
from blend.views import sentences, stage_figures, tables

study = navigation.start()
data = study.data
header.show(study)
if len(data.models) < 2 and not data.features:
    with st.expander(text("stages.more_examples")):
        stage_choices.examples()
    header.dead_end(text("stages.nothing"), "dust")
header.need_labels(study, "dust")

with row():
    stage_choices.show(study)
    goal_box.show(study)
    with st.popover(text("stages.inputs_menu")):
        stage_choices.inputs(study)
        settings_form.seed(study)
        test_file.uploader()
    with st.popover(text("source.examples")):
        stage_choices.examples()
    stage_choices.back(study)
test_file.show(study)

result = watched(partial(second_stage.result, study))
draft = second_stage.draft(study)
with st.container():
    say(sentences.overturned(result), "lead")
    held_out = text("stages.held_out", on=result.trained.held_out_on)
    with row("center"):
        said = sentences.joined(sentences.outcome(result.after), sentences.pays(result), held_out)
        say(said, sentences.tone(result.after) if result.pays else "warning")
        if result.single_is_better:
            build = partial(watched, partial(second_stage.as_one_stage, study))
            rule_actions.bring("bring one stage", text("stages.build_single"), build)
    for note in result.trained.fit.notes:
        say(note, "note")
    if draft.by_hand:
        say(text("stages.picked"), "note")
    linked_view.limit_caveat(draft, result.after)

left, right = st.columns([5, 6])
with left:
    chart(stage_figures.flow(result), "flow", text("stages.flow"))
with right:
    table(tables.stages(result), 3)
    with row():
        rule_actions.offer(draft)
stage_tabs.show(study, result)
