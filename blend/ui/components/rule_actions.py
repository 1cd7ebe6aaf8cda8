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


def save(rule: Callable[[], Rule]) -> None:
    deliveries.download(text("rule_action.save"), "rule.json", lambda: rule().to_json())


def offer(draft: Draft) -> None:
    save(draft.rule)
    if controls.asks("bring", text("rule_action.bring"), icon=":material/verified:"):
        own = desk()
        own.asked.discard("bring")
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
