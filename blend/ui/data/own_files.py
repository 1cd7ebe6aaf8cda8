"""The user's own files, and how they are read."""

from dataclasses import dataclass
from typing import Any

import streamlit as st

from blend.errors import InputError
from blend.study import intake
from blend.study.choices import Source
from blend.study.sources import TABLE_TYPES
from blend.study.store import study_file
from blend.study.value import Study
from blend.text import english, text
from blend.ui.components import controls, file_list, header, question_box, roles_form, uploads
from blend.ui.components.display import row, say
from blend.ui.components.file_list import Slot
from blend.ui.desk import desk
from blend.views import sentences

_SLOT = Slot("main", intake.on_the_table, intake.with_batch)


def open_study(sources: list[Source], _followed: bool) -> None:
    if len(sources) > 1:
        raise InputError(
            "file.study", file=next(filter(study_file.is_study, sources), sources[0]).name
        )
    desk().open(study_file.read(sources[0]))


def show(study: Study) -> None:
    batch = intake.on_the_table(study)
    _inputs(can_add=bool(batch.files))
    if not batch.files:
        if study.main.files:
            say(text("files.stays"), "note")
        return
    if batch.problem is not None:
        question_box.show(batch, _SLOT, text("files.stays"))
    elif batch is study.main:
        say(text("files.loaded", parts=sentences.parts(study.data)), "good")
        header.findings(study.data, header.grave(study.main))
        question_box.show(batch, _SLOT)
    else:
        # A later Blend may have no question where the one that saved the study had one.
        again = controls.does(
            lambda now: intake.with_batch(now, intake.on_the_table(now).changed())
        )
        controls.button("read again", text("files.use"), again, type="primary")
    with st.container(border=True), st.spinner(text("progress.reading")):
        file_list.show(batch, _SLOT)
        roles_form.show(batch, _SLOT)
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
        adding = followed or own.view("adding", False)
        own.edit(lambda study: intake.with_sources(study, sources, adding=adding))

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
