"""Keeps a tab in step with the study file that it follows, and says where its edits are saved."""

from pathlib import Path

import streamlit as st

from blend.study.store import autosave, following
from blend.text import language, on_page, text
from blend.ui import desk as desks
from blend.ui import languages
from blend.ui.components import controls
from blend.ui.components.display import Tone, row, say
from blend.ui.desk import Desk

_LOOK_EVERY_SECONDS = 2


def _may_follow(desk: Desk, path: str) -> bool:
    """Only the file that this server was started with is every visitor's to see."""
    return desk.is_owner or path == desks.opening_file


def catch_up(desk: Desk) -> bool:
    """Whether that has changed what the page shows."""
    with desk.lock:
        shown = desk.study, desk.standing
        may_write = desk.is_owner and autosave.is_on()
        for path in {step.file for step in desk.sitting.steps if step.file}:
            if _may_follow(desk, path):
                sitting, standing = following.in_step(desk.sitting, path, may_write=may_write)
                if standing.replaced_by is not None:
                    desk.follow_anew(path, standing.replaced_by)
                    continue
                if path == sitting.own.present.file:
                    desk.standing = standing
                desk.become(**vars(sitting))
        if desk.standing != shown[1]:
            desk.on_change()
        return shown != (desk.study, desk.standing)


def watch(desk: Desk) -> None:
    if any(step.file for step in desk.sitting.steps):
        _look()


@st.fragment(run_every=_LOOK_EVERY_SECONDS)
def _look() -> None:
    on_page.set(True)
    language.set(languages.chosen())
    if desks.desk().visitor is not None and catch_up(desks.desk()):
        st.rerun()


def where_saved(desk: Desk) -> None:
    """One line, and only for those who have a study file."""
    place, path = st.container(key="where_saved"), desk.history.present.file
    if desk.sitting.set_aside is not None or desk.visitor is None:
        return
    if path and _may_follow(desk, path):
        with place:
            _of_followed(desk, Path(path).name)
    elif path:
        with place:
            say(text("following.copy", file=Path(path).name), "warning")
    elif desks.opening_file:
        name = Path(desks.opening_file).name
        with place, row("center"):
            say(text("following.left", file=name), "note")
            controls.button("back to file", text("following.back"), desk.back_to_file)


def _of_followed(desk: Desk, name: str) -> None:
    standing = desk.standing
    if standing.unread is not None:
        say(text("following.unread", file=name, reason=standing.unread), "warning")
    elif not autosave.is_on():
        say(text("following.no_save", file=name), "quiet")
    elif not desk.is_owner:
        say(text("following.visitor", file=name), "quiet")
    elif standing.unwritable is not None and standing.unwritable.code != "study.busy":
        tone: Tone = "quiet" if standing.is_saved else "warning"
        say(text("following.unwritable", file=name, reason=standing.unwritable), tone)
    else:
        say(text("following.saved" if standing.is_saved else "following.waits", file=name), "quiet")
