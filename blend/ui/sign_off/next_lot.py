"""The lots that are added for a rule: its ledger, and a verdict on each part."""

import streamlit as st

from blend.data.dataset import Dataset
from blend.study.choices import Rule, Source
from blend.study.sign_off import later_lots, rule_verdict
from blend.study.sign_off.rule_verdict import Signed
from blend.study.value import Study
from blend.text import retold, text
from blend.ui.components import (
    controls,
    deliveries,
    file_list,
    gallery,
    header,
    question_box,
    roles_form,
    uploads,
)
from blend.ui.components.display import row, say, table
from blend.ui.components.file_list import Slot
from blend.ui.desk import desk
from blend.views import tables
from blend.views.downloads import csv_bytes

_ONE_CLASS = ("only_ng", "only_ok")
"""A lot may well bring just the class that was asked for."""


def verdicts(study: Study, rule: Rule, data: Dataset, name: str) -> None:
    applied = rule_verdict.applied(study, rule, data)
    counts = applied.summary()
    code = "lot.judged" if rule.review_from is None else "lot.judged_with_review"
    say(
        text(code, name=data.name, ok=counts["ok"], review=counts["review"], ng=counts["ng"]),
        "lead",
    )
    for finding in applied.findings:
        if finding.code != "unguarded" and (data.ng is None or finding.code != "shift"):
            say(finding.text, "warning")
    gallery.whole(
        name, applied, rule_verdict.judged_parts(study, applied), {"held": text("lot.held")}
    )
    deliveries.download(
        text("lot.download"), "verdicts.csv", lambda: csv_bytes(applied.table()), name
    )


def uploader(rule: Rule, code: str) -> None:
    own = desk()

    def take(now: Study, sources: list[Source], followed: bool) -> Study:
        adding = followed or own.view("adding to lot", False)
        own.become(view={**own.sitting.view, "lot": "", "adding to lot": False})
        return later_lots.with_lot_sources(now, rule, sources, adding=adding)

    uploads.uploader(code, take)


def show(signed: Signed) -> None:
    study, rule = signed.study, signed.rule
    uploader(rule, "lot.upload")
    if not (lots := later_lots.lots(study, rule)):
        return
    if signed.account.ledger.later:
        table(tables.ledger(signed.verdict.ledger))
    ids = [each.id for each in study.lots]
    shown, changed = controls.viewed("lot", "")
    place = ids.index(shown) if shown in ids else len(ids) - 1
    lot, shown = lots[place], ids[place]
    slot = Slot(
        f"lot {shown}",
        lambda now: later_lots.lot_read_for(now, rule, shown),
        lambda now, batch: later_lots.with_changed_lot(now, shown, batch),
    )
    remove = controls.does(lambda now: later_lots.without_lot(now, shown))
    with row():
        titles = {own: retold(each.name) for own, each in zip(ids, lots, strict=True)}
        controls.select("lot.which", titles, shown, changed, 50, width=400)
        controls.button(f"remove lot {shown}", text("lot.remove"), remove)
        grave = header.fold_findings(lot, "lot") if lot.problem is None else []
        controls.toggle("lot.adding", *controls.viewed("adding to lot", False))
    question_box.show(lot, slot)
    if lot.files:
        with st.expander(text("lot.how"), expanded=lot.problem is not None):
            file_list.show(lot, slot)
            roles_form.show(lot, slot)
    if lot.problem is None:
        header.findings(lot.parts, [f for f in grave if f.code not in _ONE_CLASS], "lot")
        _standing(signed, place, lot.parts)
        verdicts(study, rule, lot.parts, "lot verdicts")


def _standing(signed: Signed, place: int, parts: Dataset) -> None:
    """Why a labelled lot adds nothing to the verdict, if it does not."""
    line, rule, file = signed.account.places[place], signed.rule, signed.study.lots[place]
    if line is None and parts.ng is not None and rule.formula_hash not in file.ledgers:
        with row("center"):
            say(text("lot.of_another"), "note")
            count = controls.does(lambda now: later_lots.add_lot_to_ledger(now, rule, file.id))
            controls.button(f"count lot {file.id}", text("lot.count"), count)
    elif line is not None and (known := signed.verdict.ledger[line].known):
        say(text("lot.known", n=known, total=len(parts)), "warning")
