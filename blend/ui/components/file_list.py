"""A batch's files, and how each is read."""

import codecs
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, get_args

import streamlit as st

from blend.study.batch import Batch
from blend.study.choices import File, Holds, Options
from blend.study.value import Study
from blend.text import section, text
from blend.ui.components import controls
from blend.ui.components.display import say

_SHOWN_OPEN = 3
_LISTED = 20


@dataclass(frozen=True)
class Slot:
    """A place in the study that holds a batch: the main files, the test file or a lot."""

    name: str
    get: Callable[[Study], Batch | None]
    put: Callable[[Study, Batch], Study]

    def changing(self, change: Callable[[Batch, Any], Batch]) -> controls.Changed[Any]:
        def changed(study: Study, value: Any) -> Study:
            batch = self.get(study)
            new = batch and change(batch, value)
            return study if new is None or new is batch else self.put(study, new)

        return controls.edits(changed)

    def choosing(self, change: Callable[[Options, Any], Options]) -> controls.Changed[Any]:
        return self.changing(
            lambda batch, value: batch.changed(options=change(batch.options, value))
        )


def show(batch: Batch, slot: Slot, only: Sequence[File] = ()) -> None:
    files = only or batch.files
    title, many = text("files.count", n=len(files)), len(files) > _SHOWN_OPEN
    with st.expander(title, expanded=batch.attempt.table is None) if many else st.container():
        unread_first = sorted(files, key=batch.attempt.tables.__contains__)
        for file in files if len(files) <= _LISTED else unread_first[:_LISTED]:
            _file_row(batch, slot, file)
        if len(files) > _LISTED:
            say(text("files.more", n=len(files) - _LISTED), "quiet")


def _file_row(batch: Batch, slot: Slot, file: File) -> None:
    # The widgets outlive the file, so they must not hold it.
    table, which = batch.attempt.tables.get(file), id(file.source)
    of = f"{slot.name} {which}"

    def sets(name: str) -> controls.Changed[Any]:
        return slot.changing(
            lambda now, value: now.changed(
                [replace(f, **{name: value}) if id(f.source) == which else f for f in now.files]
            )
        )

    def removed(now: Batch, _: None) -> Batch:
        rest = [other for other in now.files if id(other.source) != which]
        return now if len(rest) == len(now.files) else now.changed(rest)

    name, holds, reading, last = st.columns([3.6, 2, 2, 1.3], vertical_alignment="bottom")
    with name:
        size = (
            text("files.unread")
            if table is None
            else text("files.size", rows=len(table), columns=len(table.columns))
        )
        say(f"{file.source.path}\n{size}")
    with holds:
        kinds = {kind: text(f"holds.{kind}") for kind in get_args(Holds)}
        controls.select("files.holds", kinds, file.holds, sets("holds"), of=of)
    with reading:
        if table is not None and table.sheets:
            controls.select("files.sheet", table.sheets, table.sheet, sets("sheet"), of=of)
        elif file.sheet is not None:
            controls.button(f"sheet {of}", text("files.find_sheet"), partial(sets("sheet"), None))
        elif table is None or table.encoding:
            encoding = _canonical(file.encoding or (table.encoding if table else None))
            offered = {encoding: encoding.upper()} if encoding else {}
            controls.select(
                "files.encoding", offered | section("encodings"), encoding, sets("encoding"), of=of
            )
    with last:
        controls.button(
            f"remove {of}",
            text("files.remove"),
            partial(slot.changing(removed), None),
            width="stretch",
        )


def _canonical(encoding: str | None) -> str | None:
    try:
        return encoding and codecs.lookup(encoding).name
    except LookupError:
        return encoding


def preview(batch: Batch) -> None:
    if (form := batch.form) is not None:
        with st.expander(text("files.preview"), expanded=batch.problem is not None):
            st.dataframe(form.table.preview(50, 60), hide_index=True, height=215, placeholder="")
