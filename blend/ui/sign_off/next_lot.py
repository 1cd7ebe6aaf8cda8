"""A finished rule on parts that it has not seen."""

import streamlit as st

from blend.data.dataset import Dataset
from blend.study import approval
from blend.study.batch import Batch
from blend.study.choices import Rule, Source
from blend.study.value import Study
from blend.text import text
from blend.ui.components import (
    controls,
    deliveries,
    file_list,
    header,
    question_box,
    roles_form,
    uploads,
)
from blend.ui.components.display import row, say, table
from blend.ui.components.file_list import Slot
from blend.ui.desk import desk
from blend.ui.sign_off import verdict_box
from blend.views import tables
from blend.views.downloads import csv_bytes


def verdicts(study: Study, rule: Rule, data: Dataset, name: str) -> None:
    applied = approval.applied(study, rule, data)
    counts = applied.summary()
    code = "lot.judged" if rule.review_from is None else "lot.judged_with_review"
    say(
        text(code, name=data.name, ok=counts["ok"], review=counts["review"], ng=counts["ng"]),
        "lead",
    )
    for finding in applied.findings:
        if data.ng is None or finding.code != "shift":
            say(finding.text, "warning")
    table(tables.verdicts(applied), height=250)
    deliveries.download(
        text("lot.download"), "verdicts.csv", lambda: csv_bytes(applied.table()), name
    )


def show(study: Study, rule: Rule) -> None:
    own = desk()

    def take(now: Study, sources: list[Source], followed: bool) -> Study:
        adding = followed or own.view("adding to lot", False)
        own.become(view={**own.sitting.view, "lot": -1, "adding to lot": False})
        return approval.with_lot_sources(now, rule, sources, adding=adding)

    uploads.uploader("lot.upload", take)
    if not (lots := approval.lots(study, rule)):
        return
    place, changed = controls.viewed("lot", -1)
    place = place if 0 <= place < len(lots) else len(lots) - 1
    lot, stored = lots[place], study.lots[place]
    slot = Slot(
        f"lot {place}",
        lambda now: next(iter(approval.lots(now, rule)[place:]), None),
        lambda now, batch: approval.with_lot_at(now, rule, place, batch),
    )

    def removed(now: Study) -> Study:
        return approval.with_lot_at(now, rule, place, None) if stored in now.lots else now

    with row():
        titles = {number: _title(each) for number, each in enumerate(lots)}
        controls.select("lot.which", titles, place, changed, 50, width=400)
        controls.button(f"remove lot {id(stored)}", text("lot.remove"), controls.does(removed))
        grave = header.fold_findings(lot, "lot") if lot.problem is None else []
        controls.toggle("lot.adding", *controls.viewed("adding to lot", False))
    question_box.show(lot, slot)
    if lot.files:
        with st.expander(text("lot.how"), expanded=lot.problem is not None):
            file_list.show(lot, slot)
            roles_form.show(lot, slot)
    if lot.problem is not None:
        return
    header.findings(lot.parts, grave, "lot")
    if lot.parts.ng is not None:
        result = approval.verified(study, rule, lot.parts)
        verdict_box.banner(result.verdict, result.findings)
        verdict_box.report_button(text("lot.report"), "lot-report.html", study, result)
    verdicts(study, rule, lot.parts, "lot verdicts")


def _title(lot: Batch) -> str:
    return lot.files[0].source.name if lot.data is None else lot.data.name
