"""The user's own files, and how they are read."""

from dataclasses import dataclass
from typing import Any

import streamlit as st

from blend.errors import InputError
from blend.study import arrivals, intake
from blend.study.batch import Batch
from blend.study.choices import Source
from blend.study.sources import TABLE_TYPES
from blend.study.store import study_file
from blend.study.value import Study
from blend.text import english, text
from blend.ui.components import (
    controls,
    file_list,
    header,
    question_box,
    roles_form,
    uploads,
    which_file,
)
from blend.ui.components.display import row, say
from blend.ui.components.file_list import Slot
from blend.ui.desk import desk
from blend.views import sentences

_SLOT = Slot("main", intake.on_the_table, intake.with_edited_files)
_LOADED = Slot("loaded", lambda study: study.main, intake.with_batch)
_INLET = which_file.Inlet(_SLOT, intake.with_sources, intake.with_other_files)


def open_study(sources: list[Source], _followed: bool) -> None:
    if len(sources) > 1:
        raise InputError(
            "file.study", file=next(filter(study_file.is_study, sources), sources[0]).name
        )
    desk().open(study_file.read(sources[0]))


def show(study: Study) -> None:
    _inputs(can_add=bool(intake.on_the_table(study).files))
    which_file.show(_INLET)
    if study.pending is None:
        if study.main.files:
            _loaded(study)
    elif study.pending.files:
        _pending(study, study.pending)
    elif study.main.files:
        say(text("files.stays"), "note")


def _loaded(study: Study) -> None:
    said = [text("files.loaded", parts=sentences.parts(study.data))]
    if replaced := _just_replaced(study):
        said.append(text("files.replaced", files=replaced))
    say("\n".join(said), "good")
    if replaced:
        _other_models(desk().history.past[-1].study, study)
    header.findings(study.data, header.about_files(study.main))
    question_box.show(study.main, _SLOT)
    _reading(study.main, _SLOT)


def _other_models(before: Study, study: Study) -> None:
    """A model is named after its heading, so a new version may bring it under another name."""
    old, new = before.data.models, study.data.models
    gone, come = [m for m in old if m not in new], [m for m in new if m not in old]
    if gone and come:
        say(text("files.other_models", gone=gone, come=come), "warning")


def _just_replaced(study: Study) -> list[str]:
    """The files of which the last edit brought a new version."""
    past = desk().history.past
    if not past or past[-1].study.id != study.id:
        return []
    before = past[-1].study.main.files
    paths = {file.source.path for file in before if not arrivals.is_pasted(file.source)}
    new = (file.source for file in study.main.files if not arrivals.is_among(file, before))
    return [source.path for source in new if source.path in paths]


def _pending(study: Study, batch: Batch) -> None:
    """Files that have given no data yet, above the loaded ones if they are other files."""
    new = [file for file in batch.files if not arrivals.is_among(file, study.main.files)]
    if batch.problem is not None:
        question_box.show(batch, _SLOT, text("files.stays"))
    else:
        # A later Blend may have no question where the one that saved the study had one.
        again = controls.does(
            lambda now: intake.with_batch(now, intake.on_the_table(now).changed())
        )
        controls.button("read again", text("files.use"), again, type="primary")
    if new and not any(file in batch.attempt.tables for file in new):
        with st.container(border=True):
            file_list.show(batch, _SLOT, only=new)
    else:
        _reading(batch, _SLOT)
        if new and study.main.files:
            controls.button("discard", text("files.discard"), controls.does(intake.without_pending))
    if new and study.main.files:
        say(text("files.in_use", parts=sentences.parts(study.data)), "note")
        _reading(study.main, _LOADED)


def _reading(batch: Batch, slot: Slot) -> None:
    with st.container(border=True), st.spinner(text("progress.reading")):
        file_list.show(batch, slot)
        roles_form.show(batch, slot)
        file_list.preview(batch)


@dataclass
class _Pasted:
    key: str
    cells: str = ""

    def hear(self, value: Any) -> None:
        self.cells = value or ""


def _inputs(*, can_add: bool) -> None:
    own = desk()

    def take(sources: list[Source], followed: bool) -> None:
        if any(map(study_file.is_study, sources)):
            open_study(sources, followed)
            return
        adding = own.view("adding", False)
        if adding and not followed:
            own.edit(intake.without_broken_upload)
        which_file.take(own, _INLET, sources, adding=adding, followed=followed)

    def take_pasted() -> None:
        if isinstance(pasted, _Pasted) and pasted.cells.strip():
            source = Source(english("file.pasted"), pasted.cells.encode("utf-8-sig", "replace"))
            own.controls.pop("pasted", None)
            take([source], False)

    uploads.receiver("files.upload", take)
    pasted = own.controls.setdefault("pasted", _Pasted(controls.fresh_key("pasted")))
    # Another key closes a popover, which must not stay over the files that it has brought.
    turn = [id(file.source) for file in intake.on_the_table(own.study).files[-1:]]
    with row("center"):
        with st.popover(text("files.folder"), icon=":material/folder:", key=f"folder menu {turn}"):
            uploads.receiver(
                "files.upload_folder",
                take,
                accept_multiple_files="directory",
                type=list(TABLE_TYPES),
                width=460,
            )
        with st.popover(
            text("files.paste"), icon=":material/content_paste:", key=f"menu {pasted.key}"
        ):
            st.text_area(text("files.cells"), key=pasted.key, height=180, width=460)
            controls.button("read cells", text("files.read_cells"), take_pasted, type="primary")
        if can_add:
            controls.toggle("files.adding", *controls.viewed("adding", False))
