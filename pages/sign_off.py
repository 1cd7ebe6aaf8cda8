"""From a specification to a verdict, a report and a rule for the line."""

from functools import partial

import streamlit as st

from blend.data.dataset import Dataset
from blend.study import releases
from blend.study.sign_off import rule_choice, rule_verdict
from blend.text import text
from blend.ui import navigation
from blend.ui.components import (
    controls,
    header,
    label_check,
    linked_view,
    rule_actions,
    variant_view,
)
from blend.ui.components.display import row, say, watched
from blend.ui.desk import desk, usable
from blend.ui.sign_off import evidence_tabs, inputs_row, next_lot, verdict_box
from blend.views import formula_text, sentences, verdict_text

study = navigation.start()
header.show(study)

proving = rule_choice.is_fitting(study)
with row():
    inputs_row.rule_source(study)
    if proving:
        inputs_row.method(study)
    inputs_row.specification(study)
with st.container():
    inputs_row.rule_file(study)
    if study.choices.review and not rule_choice.has_review_band(study):
        say(text("sign.band_needs_limits"), "note")
if proving:
    header.need_labels(study, "line", both=False)

desk().amend(study, study := watched(partial(rule_choice.proved, usable(study))))
if (signed := rule_verdict.signed(study)) is None:
    st.stop()
rule, result = signed.rule, signed.verification

with st.container(gap="xsmall"):
    verdict_box.banner(signed)
    for remark in signed.remarks:
        say(remark, "warning")
    if not isinstance(signed.parts, Dataset) and result is None:
        say(sentences.joined(str(signed.parts), text("sign.add_parts")), "quiet")
    if signed.set_by_lots and not proving:
        say(text("sign.set_by_lots"), "note")
    say(formula_text.rule(rule), "formula")
with row():
    if result is not None:
        verdict_box.report_button(study, result)
    rule_actions.save(lambda: rule)
    with st.popover(text("sign.add_lot"), icon=":material/add:"):
        next_lot.uploader(rule, "sign.lot_upload")
    if not releases.is_released(study, rule):
        said = verdict_text.headline(signed.verdict)
        release = partial(releases.with_release, rule=rule, name=study.data.name, note=said)
        controls.button(
            "release", text("sign.release"), controls.does(release), help=text("sign.release_help")
        )
    else:
        controls.link("to monitor", text("sign.watch"), "monitor", icon=":material/monitoring:")
    if proving:
        variant_view.toggle(study)
    if signed.moved:
        back = controls.does(signed.without_move)
        controls.button("back", text("sign.back"), back, icon=":material/undo:")
with st.container():
    if result is not None:
        name = formula_text.score_name(rule)
        linked_view.show(
            study,
            signed.dial(result.data),
            name,
            signed.with_thresholds,
            judged=True,
        )
    elif isinstance(signed.parts, Dataset):
        next_lot.verdicts(study, rule, signed.parts, "verdicts")

on_parts = ["line", "breakdown", "mistakes", "labels"] if result else []
repeated = result and result.repeatability
on_parts += ["repeats"] if repeated else []
collecting = study.lots or signed.verdict.asks_for_parts
tab, tabs = controls.tabs("sign_tab", [*on_parts, "lot", "export"], "lot" if collecting else "")
with tabs[tab]:
    if tab == "export":
        evidence_tabs.exports(study, rule)
    elif tab == "lot" or result is None:
        next_lot.show(signed)
    elif tab == "line":
        evidence_tabs.on_the_line(signed, result)
    elif tab == "breakdown":
        evidence_tabs.breakdown(result)
    elif tab == "labels":
        label_check.show(study)
    elif tab == "repeats" and repeated:
        evidence_tabs.repeatability(signed, repeated)
    else:
        rule_actions.mistakes(signed.judged(result))
