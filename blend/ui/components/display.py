"""Showing text, tables and progress."""

import html
import time
from collections.abc import Callable
from typing import Any, Literal, TypeVar

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from blend.text import Message, text
from blend.workers import Progress

Value = TypeVar("Value")
Tone = Literal["plain", "lead", "quiet", "formula", "note", "warning", "error", "good"]

ROWS_SHOWN = 1000
_PROGRESS_EVERY = 0.15


def say(said: str | Message, tone: Tone = "plain", title: str = "") -> None:
    """Show text as it is. Streamlit's own messages render Markdown, and fetch its images."""
    role = ' role="alert"' if tone == "error" else ""
    heading = f"<strong>{html.escape(title)}</strong>" if title else ""
    st.html(f'<p class="blend-say {tone}"{role}>{heading}{html.escape(str(said))}</p>')


def row(align: Literal["bottom", "center"] = "bottom") -> DeltaGenerator:
    return st.container(horizontal=True, vertical_alignment=align)


def table(frame: pd.DataFrame, digits: int | None = None, **more: Any) -> None:
    number = st.column_config.NumberColumn(format=f"%.{digits}f" if digits else "%.7g")
    config = {str(name): number for name, kind in frame.dtypes.items() if kind.kind == "f"}
    config |= more.pop("column_config", {})
    more = {"placeholder": text("figure.undefined") if digits else ""} | more
    st.dataframe(frame.head(ROWS_SHOWN), hide_index=True, column_config=config, **more)


def watched(work: Callable[[Progress], Value]) -> Value:
    """Work with a progress bar, if it takes a while.

    Streamlit ends an overtaken run at its next call, so reporting progress also abandons work that
    a change of setting has made obsolete.
    """
    slot, last = st.empty(), 0.0

    def progress(done: float, doing: Message) -> None:
        nonlocal last
        if time.monotonic() - last > _PROGRESS_EVERY:
            slot.progress(min(done, 1.0), f"{doing}…")
            last = time.monotonic()

    slot.progress(0, text("progress.working"))
    try:
        return work(progress)
    finally:
        slot.empty()
