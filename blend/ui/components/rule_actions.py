"""What any page can do with the rule on screen: list its mistakes, save it, or sign it off."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from blend.study.choices import Rule
from blend.study.draft import Draft, Judged
from blend.study.sign_off import rule_choice
from blend.text import text
from blend.ui.components import controls, deliveries, gallery
from blend.ui.desk import desk


def save(rule: Callable[[], Rule], of: str = "") -> None:
    deliveries.download(text("rule_action.save"), "rule.json", lambda: rule().to_json(), of)


def offer(draft: Draft, of: str = "") -> None:
    """`of` tells it from another rule on the same page."""
    save(draft.rule, of)
    bring(f"bring {of}", text("rule_action.bring"), lambda: draft)


def bring(name: str, label: str, made: Callable[[], Draft]) -> None:
    if controls.asks(name, label, icon=":material/verified:"):
        own, draft = desk(), made()
        own.asked.discard(name)
        own.page = own.going_to = "sign_off"
        own.edit(partial(rule_choice.with_brought_rule, draft=draft))
        st.rerun()


def mistakes(judged: Judged) -> None:
    """The worst first."""
    counts = judged.counts
    strips = [
        gallery.Strip(text("mistakes.escapes"), "ng", 0, counts.fn),
        gallery.Strip(text("mistakes.overkill"), "ok", counts.tn, counts.n_ok, descending=True),
    ]
    gallery.show("mistakes", judged.formula, judged.listing, strips, 3)
    for column, kind in zip(st.columns(2), ("escapes", "overkill"), strict=True):
        with column:
            parts = partial(judged.mistakes, escapes=kind == "escapes")
            deliveries.download_table(text(f"mistakes.download_{kind}"), f"{kind}.csv", parts)
