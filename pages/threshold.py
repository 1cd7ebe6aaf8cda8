"""One model: where should its threshold go?"""

from functools import partial

import streamlit as st

from blend.study import one_model
from blend.text import text
from blend.ui import navigation
from blend.ui.components import (
    controls,
    goal_box,
    header,
    label_check,
    linked_view,
    rule_actions,
    variant_view,
)
from blend.ui.components.display import row, say
from blend.ui.threshold import all_models
from blend.views import sentences

study = navigation.start()
data = study.data
header.show(study)
header.need_labels(study, "a", both=False)
if not data.models:
    header.dead_end(text("threshold.no_scores"), "a")

model = one_model.model(study)
with row():
    controls.select("control.model", data.models, model, controls.chooses("model"), 26, width=240)
    goal_box.show(study)
    draft = one_model.draft(study)
    variant_view.toggle(study, moving=True)
    if draft.by_hand and not study.by_variant:
        back = controls.does(lambda now: one_model.with_threshold(now, model, None))
        controls.button("back", text("control.back_to_goal"), back, icon=":material/undo:")

curve = one_model.curves(study)[model]
draft = variant_view.show(
    draft,
    model,
    partial(
        linked_view.show,
        study,
        draft.dial(curve),
        model,
        lambda now, own: one_model.with_threshold(now, model, own[0]),
    ),
)
linked_view.limit_caveat(draft)
with row("center"):
    auc = sentences.auc(curve.auc, one_model.interval(study, model))
    said = sentences.joined(
        text("threshold.auc", auc=auc), sentences.threshold_range(draft.threshold_range)
    )
    if study.by_variant:
        said = text("threshold.auc_by_variant", auc=draft.auc, one=curve.auc)
    st.text(said, help=text("threshold.auc_help"), width="stretch")
    rule_actions.offer(draft)

tab, tabs = controls.tabs("threshold_tab", ["mistakes", "labels", "models", "precision"])
with tabs[tab]:
    if tab == "mistakes":
        rule_actions.mistakes(draft.judged)
    elif tab == "labels":
        label_check.show(study)
    elif not (data.n_ok and data.n_ng):
        say(text("threshold.one_class"), "note")
    elif tab == "models":
        all_models.overlay(study)
    else:
        all_models.precision(study)
