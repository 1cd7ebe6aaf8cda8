"""What any page can do with the rule on screen: list its mistakes, save it, or sign it off."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from blend.study import approval
from blend.study.choices import Rule
from blend.study.draft import Draft, Judged
from blend.text import text
from blend.ui.components import controls, deliveries
from blend.ui.components.display import say, table
from blend.ui.desk import desk

_LISTED = 200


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
        own.edit(partial(approval.bringing, draft=draft))
        st.rerun()


def mistakes(judged: Judged) -> None:
    for column, kind in zip(st.columns(2), ("escapes", "overkill"), strict=True):
        parts = partial(judged.mistakes, escapes=kind == "escapes")
        shown = parts(most=_LISTED)
        with column:
            extent = "none" if shown.empty else "some" if len(shown) == _LISTED else "all"
            say(text(f"mistakes.{kind}_{extent}", n=_LISTED), "quiet")
            with st.container():
                if not shown.empty:
                    table(shown, height=250 if len(shown) > 6 else "content")
            deliveries.download_table(text(f"mistakes.download_{kind}"), f"{kind}.csv", parts)
