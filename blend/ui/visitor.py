"""Whose tab this is, and bringing it back after a refresh or a restart.

The browser keeps the visitor's secret and the tab's token in its own storage, not in the address,
so a shared link shares nothing. A new session starts from a copy of the sitting that they name.
"""

import secrets
import threading
from collections import OrderedDict
from dataclasses import replace
from functools import partial

import streamlit as st

from blend.errors import InputError
from blend.study.choices import Edits
from blend.study.history import Sitting
from blend.study.store import autosave, owner
from blend.study.store.saved_studies import Recent
from blend.study.value import Study
from blend.text import Message, language, section
from blend.ui import desk as desks
from blend.ui.components.browser import component, plotly_url
from blend.ui.desk import Desk

MAX_SITTINGS = 200
MAX_BYTES = 1_500_000_000
_SECONDS_FOR_A_REFUSAL = 0.5

# A refresh finds its results here, and with saving off, its work.
_sittings: OrderedDict[tuple[str, str], Sitting] = OrderedDict()
_lock = threading.Lock()


def _remember(key: tuple[str, str], sitting: Sitting) -> None:
    with _lock:
        if (
            key not in _sittings
            or _sittings[key].history.present.study.main is not sitting.history.present.study.main
        ):
            sizes = _sizes(sitting)
            for age, (old, held) in enumerate(reversed(list(_sittings.items())), 1):
                sizes |= _sizes(held)
                if age >= MAX_SITTINGS or sum(sizes.values()) > MAX_BYTES:
                    del _sittings[old]
        _sittings[key] = sitting
        _sittings.move_to_end(key)


def _sizes(sitting: Sitting) -> dict[int, int]:
    batches = {batch for step in sitting.steps for batch in step.study.batches}
    return {key: size for batch in batches for key, size in batch.sizes().items()}


def _is_work(study: Study) -> bool:
    """An example that was only looked at is not worth a place among the recent studies."""
    return (
        not study.is_example
        or len(study.batches) > 1
        or study.edits != Edits()
        or bool(study.kept_rules or study.files)
        or bool(study.main.corrections)
        or any(each.moved_to or each.band_moved_to for each in study.rules)
    )


def _keep(desk: Desk) -> None:
    assert desk.visitor is not None
    sitting = desk.sitting
    _remember((desk.visitor, desk.token), sitting)
    if (saver := autosave.shared()) is not None:
        own, line = sitting.own, sitting.own.present.line
        in_its_file = bool(own.present.file) and desk.standing.is_saved
        listed = desk.listing and _is_work(own.present.study) and not in_its_file
        # An entry is replaced only by work that builds on it, or by the tab that made it.
        known = {step.id for step in (*own.past, own.present) if step.line == line}
        known |= desk.made.get(line, set())
        saver.put(desk.visitor, desk.token, sitting, known if listed else None)


def _opened_with() -> str:
    study = desks.opening
    if study is None or desks.opening_file:
        return desks.opening_file
    return study.cached("fingerprint", None, study.fingerprint)


def _restore(desk: Desk, visitor: str, tab: str, own_tab: bool) -> None:
    found, saver = _sittings.get((visitor, tab)), autosave.shared()
    from_disk = found is None
    if found is None and saver is not None:
        saver.finish()
        found = saver.saved.sitting(visitor, tab)
    if found is None or desk.made:
        return
    # Who starts Blend with a file wants to see that file.
    if desks.opening is not None and (
        found.opened_with != _opened_with() or (from_disk and not own_tab)
    ):
        found = found.showing(desk.sitting)
    desk.listing = saver is not None and tab in saver.problems
    desk.become(**vars(found))


def _take_over(secret: str, visitor: str) -> None:
    """What a browser saved before it had the owner's token is the owner's from then on."""
    if secret != visitor:
        with _lock:
            for key in [key for key in _sittings if key[0] == secret]:
                _sittings[visitor, key[1]] = _sittings.pop(key)
    if (saver := autosave.shared()) is not None:
        saver.saved.welcome(secret)
        if secret != visitor:
            saver.finish()
            saver.saved.hand_over(secret, visitor)


def greet(desk: Desk) -> bool:
    """Whether the page can be drawn. A first visit has no cookie, and does not wait to be known."""
    if (given := st.query_params.get("token")) is not None:
        desk.is_owner = desk.is_owner or owner.admits(given)
        del st.query_params["token"]
    hello = (st.session_state.get("tab") or {}).get("hello")
    # After a restart, the browser repeats what it told the server before.
    if desk.visitor is None and isinstance(hello, dict) and hello.get("session") == desk.token:
        secret = str(hello.get("visitor"))
        desk.is_owner = desk.is_owner or owner.is_token(str(hello.get("owner")))
        visitor = owner.token() if desk.is_owner else secret
        try:
            _take_over(secret, visitor)
            _restore(desk, visitor, str(hello.get("tab")), bool(hello.get("own")))
        except InputError as error:
            desk.notice = error.message
        desk.become(opened_with=_opened_with())
        desk.visitor, desk.on_change = visitor, partial(_keep, desk)
        _keep(desk)
    return desk.visitor is not None or st.context.cookies.get("blend") != "1"


def drop_deleted(desk: Desk) -> bool:
    """Takes what any tab has deleted out of this one. Whether that was the study on its screen."""
    saver = autosave.shared()
    deleted = saver.saved.deleted() if saver else set()
    if not any(step.is_among(deleted) for step in desk.sitting.steps):
        return False
    with desk.lock:
        was_shown = desk.history.present.is_among(deleted)
        desk.listing = desk.listing and not desk.sitting.own.present.is_among(deleted)
        fresh = replace(desks.first_sitting(), view=desk.sitting.view, opened_with=_opened_with())
        desk.become(**vars(desk.sitting.without(deleted) or fresh))
    return was_shown


def announce(desk: Desk) -> None:
    """Call it once the gestures are settled: a changing `run` tells the browser that they are."""
    data = {"token": desk.token, "known": desk.visitor is not None, "run": secrets.token_hex(4)}
    data |= {
        "owner": owner.token() if desk.is_owner else "",
        "language": language.get(),
        "wanted": desk.language_wanted,
        "uploader": section("uploader"),
    }
    component("tab", "plotly.js", "gestures.js")(
        key="tab", data=data | {"plotly": plotly_url()}, on_hello_change=lambda: None
    )
    _wake_on_reconnect()


@st.fragment(run_every=24 * 3600)
def _wake_on_reconnect() -> None:
    """Only a page with a timed fragment asks for a run when its connection comes back."""


def unsaved(desk: Desk) -> Message | None:
    """Why the latest work is not on disk, although saving is on."""
    if (saver := autosave.shared()) is None:
        return None
    # New parts are what may not fit. Other clicks do not wait for the disk.
    if desk.has_new_data or desk.token in saver.problems:
        desk.has_new_data = False
        saver.finish(_SECONDS_FOR_A_REFUSAL)
    return saver.problems.get(desk.token)


class Shelf:
    """One visitor's saved studies."""

    def __init__(self, desk: Desk, visitor: str, saver: autosave.Autosave) -> None:
        self._desk, self._visitor, self._saver = desk, visitor, saver
        self.saved = saver.saved

    @classmethod
    def of(cls, desk: Desk) -> "Shelf | None":
        saver = autosave.shared()
        return None if saver is None or desk.visitor is None else cls(desk, desk.visitor, saver)

    @property
    def is_on(self) -> bool:
        return self.saved.is_on(self._visitor)

    def switch(self, on: bool) -> None:
        self._saver.finish()
        self.saved.switch(self._visitor, on)
        self._desk.listing = True
        _keep(self._desk)

    def recent(self) -> list[Recent]:
        self._saver.finish(2)
        return self.saved.recent(self._visitor)

    def is_open(self, entry: Recent) -> bool:
        return entry.step.id == self._desk.history.present.id

    def reopen(self, entry: Recent) -> None:
        self._desk.show(self.saved.reopen(self._visitor, entry.key))

    def delete(self, entry: Recent) -> None:
        self._saver.finish()
        with _lock:
            sittings = [each for key, each in _sittings.items() if key[0] == self._visitor]
        # While saving is off, the database knows nothing of the tabs.
        self.saved.delete(self._visitor, entry.key, [s for each in sittings for s in each.steps])
        deleted = self.saved.deleted()
        with _lock:
            for key, sitting in list(_sittings.items()):
                if (rest := sitting.without(deleted)) is None:
                    del _sittings[key]
                else:
                    _sittings[key] = rest
        drop_deleted(self._desk)
        self._saver.try_again(self._visitor)
        _keep(self._desk)
