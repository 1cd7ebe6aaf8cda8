"""One browser tab: its study with the way back, and the gestures that have yet to change it.

Streamlit can end a run at any of its own calls, even inside a widget's callback, and the gesture is
then lost. So no callback edits here. Each run first compares every control with what was last heard
of it, and applies the differences; if that run is ended, the next one finds the same differences.
"""

import secrets
import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Protocol, cast

import streamlit as st

from blend.data.examples import example
from blend.errors import InputError
from blend.study.history import History, InFile, Sitting, Step
from blend.study.sign_off import later_lots, rule_choice
from blend.study.store.following import Standing, followed
from blend.study.value import Study
from blend.text import Message
from blend.ui.showcase import Showcase

Edit = Callable[[Study], Study]

opening: Study | None = None
"""What `blend app FILE` has every new visitor see."""
opening_file = ""
"""The path of that study, if it is a study file to follow."""


def usable(study: Study) -> Study:
    """The Sign-off page always shows limits, and what it shows must be what the study holds."""
    return study if study.choices.spec else study.choosing(spec=rule_choice.spec(study))


def first_sitting() -> Sitting:
    if opening is not None and opening_file:
        now = InFile(opening, "")
        # If it cannot be read any more, the page says so.
        with suppress(InputError):
            now = followed(opening_file).latest(now)
        return Sitting(History(Step(now.study, file=opening_file)), in_files={opening_file: now})
    return Sitting(History(Step(usable(opening or Study.of(example("b"))))))


def _brings_own_data(before: Study, after: Study) -> bool:
    return after.pending is not None or (after.id != before.id and bool(after.main.files))


def _gains_files_or_rules(before: Study, after: Study) -> bool:
    def held(study: Study) -> tuple[object, ...]:
        opened = [each.id for each in study.rules if each.source == "file"]
        return study.files, study.test, study.releases, opened

    return before.id == after.id and held(before) != held(after)


class Control(Protocol):
    key: str

    def hear(self, value: Any) -> None:
        """Act on the widget's value, if it is news. This must call nothing of Streamlit's."""


class Desk:
    def __init__(self) -> None:
        self.token = secrets.token_hex(16)
        self.visitor: str | None = None
        self.sitting = first_sitting()
        self.is_owner = False
        """Whether the visitor has the token of the person who started Blend."""
        self.made: dict[str, set[str]] = {}
        """For each line, the ids of the steps that were made in this tab."""
        self.standing = Standing()
        self.listing = False
        """Whether the present study is to be the one among the recent studies."""
        self.has_new_data = False
        """Whether parts have come since the page last asked if they were saved."""
        self._stepped_back = False
        self._unstored: tuple[str, Study, Study] | None = None
        self.on_change: Callable[[], None] = lambda: None

        self.page = ""
        self.going_to: str | None = None
        self.notice: Message | None = None
        self.controls: dict[str, Control] = {}
        self.pressed: deque[Callable[[], object]] = deque()
        self.asked: set[str] = set()
        """Buttons that were pressed, and that act where they are drawn."""
        self.language_wanted = ""
        self.showcase = Showcase()
        self.lock = threading.RLock()

    @property
    def history(self) -> History:
        return self.sitting.history

    @property
    def study(self) -> Study:
        return self.history.present.study

    def become(self, **changes: Any) -> None:
        """The one way in which the sitting changes."""
        with self.lock:
            before, left = self.sitting, self.study.batches
            self.sitting = replace(before, **changes)
            for batch in {*left} - {*self.study.batches}:
                batch.forget()
            self.has_new_data |= not {*left}.issuperset(self.study.batches)
            if self.sitting != before:
                self.on_change()

    def edit(self, change: Edit) -> None:
        with self.lock:
            before = self._as_shown()
            study = change(before)
            if self.sitting.set_aside is not None and _brings_own_data(before, study):
                # Other data belongs to the user's own work, with its limits and not the tour's.
                self.end_tour()
                study = change(before := self.study)
            elif self.sitting.set_aside is not None and _gains_files_or_rules(before, study):
                # The user is at work on the tour's study, which must not be thrown away.
                self.become(history=self.sitting.own.then(self.history.present), set_aside=None)
            if study != before:
                self.step_to(self.history.present.edited(study, self.page))

    def _as_shown(self) -> Study:
        """The study, with a result that this page shows and that is not stored in it."""
        page, study, with_result = self._unstored or ("", None, None)
        return (
            with_result if with_result and (page, study) == (self.page, self.study) else self.study
        )

    def end_tour(self) -> None:
        self.become(history=self.sitting.own, set_aside=None)

    def step_to(self, step: Step) -> None:
        if self._stepped_back and step.line != self.history.present.line:
            # The study that is left is listed as it was last seen, beside what was undone.
            self.made.pop(self.history.present.line, None)
            self.listing = True
            self.on_change()
        self.made.setdefault(step.line, set()).add(step.id)
        self.listing, self._stepped_back = True, False
        self.become(history=self.history.then(step))

    def open(self, study: Study) -> None:
        """Shows a study from elsewhere. It replaces no saved one, even if it is a version of it."""
        self.show(Step(usable(study)))

    def show(self, step: Step) -> None:
        """Goes on with another of the user's own studies, also from the tour."""
        self.end_tour()
        self.step_to(replace(step, page=self.page))

    def back_to_file(self) -> None:
        """Shows the study file that Blend was started with, and any edits that it still lacks."""
        self.become(**vars(self.sitting.showing(first_sitting())))

    def amend(self, before: Study, after: Study) -> None:
        """Stores a result in the study, unless the user has moved on.

        Looking must not change a followed file, so there it waits for an edit on the same page.
        """
        with self.lock:
            if self.study is not before or after is before:
                return
            step = self.history.present
            was_asked_for = step.page == self.page and step.id in self.made.get(step.line, ())
            if step.file and not was_asked_for:
                tried = (
                    before if after.seeds == before.seeds else replace(before, seeds=after.seeds)
                )
                self._unstored, after = (self.page, tried, after), tried
            self.become(history=self.history.amended(after))

    def follow_anew(self, path: str, now: InFile) -> None:
        """Shows what has replaced a followed file. The tab's steps of it become copies."""
        was_shown = self.history.present.file == path
        copies = self.sitting.with_steps(lambda s: replace(s, file="") if s.file == path else s)
        self.listing, self.standing = self.listing or was_shown, Standing()
        self.become(**vars(replace(copies, in_files={**copies.in_files, path: now})))
        if was_shown:
            self.step_to(Step(now.study, file=path))
            self.notice = Message("following.replaced", file=Path(path).name)

    def undo(self) -> None:
        if self.history.past:
            self._go(self.history.undone(), self.history.present.page)

    def redo(self) -> None:
        if self.history.future:
            self._go(self.history.redone(), self.history.future[0].page)

    def _go(self, history: History, page: str) -> None:
        """Undoing passes through a study's first state, which must not replace its last."""
        self.listing, self._stepped_back, self.going_to = False, True, page
        self.become(
            history=history.amended(later_lots.remembering_tries(history.present.study, self.study))
        )

    def view(self, name: str, default: Any) -> Any:
        return self.sitting.view.get(name, default)

    def set_view(self, name: str, value: object) -> None:
        self.become(view={**self.sitting.view, name: value})

    def settle(self) -> None:
        """Edits first, then buttons, which thus act on what was typed just before."""
        with self.lock:
            heard = [
                (control, st.session_state.get(control.key, self))
                for control in list(self.controls.values())
            ]
            before, notice = self.sitting, self.notice
            self.notice = None
            for control, value in heard:
                if value is not self:
                    self._trying(partial(control.hear, value))
            if self.notice is not None:
                self.pressed.clear()
            if self.notice is None and not self.pressed and self.sitting is before:
                self.notice = notice
            while self.pressed:
                self._trying(self.pressed.popleft())

    def drop_gestures(self, why: Message) -> None:
        """They were meant for a study that is gone, and must not change the one in its place."""
        with self.lock:
            self.controls.clear()
            self.pressed.clear()
            self.asked.clear()
            self.notice = why

    def _trying(self, action: Callable[[], object]) -> None:
        try:
            action()
        except InputError as error:
            self.notice = error.message


def desk() -> Desk:
    if "desk" not in st.session_state:
        st.session_state.desk = Desk()
    return cast(Desk, st.session_state.desk)
