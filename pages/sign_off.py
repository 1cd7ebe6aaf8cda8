"""From a specification to a verdict, a report and a rule for the line."""

from functools import partial

import streamlit as st

from blend.data.dataset import Dataset
from blend.study import approval
from blend.text import text
from blend.ui import navigation
from blend.ui.components import controls, header, linked_view, rule_actions
from blend.ui.components.display import row, say, watched
from blend.ui.desk import desk
from blend.ui.sign_off import evidence_tabs, inputs_row, next_lot, verdict_box
from blend.views import formula_text, sentences

study = navigation.start()
header.show(study)

proving = study.choices.rule == "prove"
with row():
    inputs_row.rule_source(study)
    if proving:
        inputs_row.method(study)
    inputs_row.specification(study)
with st.container():
    inputs_row.rule_file(study)
    if study.choices.review and not approval.reviewing(study):
        say(text("sign.band_needs_limits"), "note")
if proving:
    header.need_labels(study, "line", both=False)

desk().amend(study, study := watched(partial(approval.proved, study)))
if (signed := approval.signed(study)) is None:
    st.stop()
rule, result = signed.rule, signed.verification

with st.container():
    verdict_box.banner(signed.verdict, result.findings if result else ())
    for remark in signed.remarks:
        say(remark, "warning")
    if not isinstance(signed.parts, Dataset):
        say(sentences.joined(str(signed.parts), text("sign.add_parts")), "quiet")
    elif signed.made_with is not None:
        say(text("sign.made_with", verdict=sentences.verdict(signed.made_with)[0]), "quiet")
    elif not proving and signed.verdict.status == "not shown":
        say(text("sign.how_to_prove"), "quiet")
    say(formula_text.rule(rule), "formula")
with row():
    if result is not None:
        verdict_box.report_button(text("sign.report"), "report.html", study, result)
    rule_actions.save(lambda: rule)
    if signed.moved:
        back = controls.does(lambda now: now.editing(move=None))
        controls.button("back", text("sign.back"), back, icon=":material/undo:")
with st.container():
    if result is not None:
        name = formula_text.score_name(rule, len(result.data))
        linked_view.show(
            study, signed.dial(result.data), name, signed.with_thresholds, line=study.choices.line
        )
    elif isinstance(signed.parts, Dataset):
        next_lot.verdicts(study, rule, signed.parts, "verdicts")

on_parts = ["line", "breakdown", "mistakes"] if result else []
tab, tabs = controls.tabs("sign_tab", [*on_parts, "lot", "export"])
with tabs[tab]:
    if tab == "export":
        evidence_tabs.exports(study, rule)
    elif tab == "lot" or result is None:
        next_lot.show(study, rule)
    elif tab == "line":
        evidence_tabs.on_the_line(signed, result)
    elif tab == "breakdown":
        evidence_tabs.breakdown(result)
    else:
        rule_actions.mistakes(signed.judged(result))
