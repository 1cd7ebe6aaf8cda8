"""The visitor's recent studies, and a study from a file."""

from datetime import datetime
from functools import partial

import streamlit as st

from blend.text import text
from blend.ui.components import controls, uploads
from blend.ui.components.display import row, say
from blend.ui.data.own_files import open_study
from blend.ui.desk import desk
from blend.ui.visitor import Shelf

_LISTED = 8


def show() -> None:
    recent, file = st.columns([3, 2], gap="large")
    with file:
        uploads.receiver("studies.upload", open_study, accept_multiple_files=False)
    if (shelf := Shelf.of(desk())) is None:
        with recent:
            say(text("studies.server_off"), "note")
        return
    with file:
        controls.toggle("studies.saving", shelf.is_on, shelf.switch)
        say(
            text("studies.kept", limit=shelf.saved.cap / 1e9)
            if shelf.is_on
            else text("studies.off"),
            "quiet",
        )
        say(text("studies.of_owner" if desk().is_owner else "studies.of_browser"), "quiet")
    with recent:
        _recent(shelf)


def _recent(shelf: Shelf) -> None:
    entries = shelf.recent()
    say(text("studies.recent" if entries else "studies.none"), "quiet")
    with st.container(
        height=330 if len(entries) > _LISTED else "content", border=False, gap="xsmall"
    ):
        for entry in entries:
            with row("center"):
                when = datetime.fromtimestamp(entry.saved).astimezone()
                say(
                    text(
                        "studies.entry",
                        name=entry.name,
                        n=entry.parts,
                        rules=entry.rules,
                        when=f"{when:%Y-%m-%d %H:%M:%S}",
                    )
                    + (text("studies.released") if entry.release else "")
                )
                is_open = shelf.is_open(entry)
                label = text("studies.is_open" if is_open else "studies.open")
                controls.button(
                    f"reopen {entry.key}",
                    label,
                    partial(shelf.reopen, entry),
                    disabled=is_open,
                    width=100,
                )
                with st.popover(text("studies.delete"), key=f"delete menu {entry.key}"):
                    say(text("studies.delete_warning"), "quiet")
                    controls.button(
                        f"delete {entry.key}",
                        text("studies.confirm"),
                        partial(shelf.delete, entry),
                        type="primary",
                    )
