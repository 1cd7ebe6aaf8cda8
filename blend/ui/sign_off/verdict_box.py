"""A verdict with its reasons, and the report that holds it."""

from dataclasses import replace
from functools import partial

import streamlit as st

from blend.data.roles import TIME
from blend.study import intake
from blend.study.answers import Verification
from blend.study.choices import FIELDS, NONE
from blend.study.sign_off import rule_verdict
from blend.study.sign_off.rule_verdict import Signed
from blend.study.value import Study
from blend.text import text
from blend.ui.components import controls, deliveries
from blend.ui.components.display import row, say
from blend.ui.desk import desk
from blend.views import verdict_text
from blend.views.report import report


def banner(signed: Signed) -> None:
    verdict, result = signed.verdict, signed.verification
    said = "\n".join(verdict_text.reasons(verdict))
    say(said, verdict_text.tone(verdict), verdict_text.headline(verdict))
    say(verdict_text.basis(verdict), "quiet")
    if result is None:
        return
    if result.instead is not None:
        with row("center"):
            say(verdict_text.instead(result), "note")
            use = controls.does(rule_verdict.at_proven_threshold)
            controls.button("use proven", text("sign.use_proven"), use)
    drifts = any(claim.doubt == "trend" for claim in verdict.claims)
    if drifts and signed.study.main.files and signed.study.data.times is None:
        controls.button("no order", text("sign.no_order"), controls.does(_without_order))
    for finding in result.findings:
        say(finding.text, "warning")


def report_button(study: Study, result: Verification) -> None:
    def made() -> bytes:
        album, fields = desk().showcase.album(study.data), study.choices.fields
        return report(result, study.stated_line, None, fields, study.stem, album).encode()

    def sets(name: str, now: Study, said: str) -> Study:
        return now.choosing(fields={**now.choices.fields, name: said})

    deliveries.download(text("sign.report"), "report.html", made, type="primary")
    with st.popover(text("field.menu")):
        for name in FIELDS:
            said, changed = study.choices.fields.get(name, ""), controls.edits(partial(sets, name))
            controls.typed(f"field.{name}", said, changed, width=380)


def _without_order(study: Study) -> Study:
    options = study.main.options
    roles = {**options.roles, TIME.name: NONE}
    return intake.with_batch(study, study.main.changed(options=replace(options, roles=roles)))
