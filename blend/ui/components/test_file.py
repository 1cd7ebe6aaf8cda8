"""A test file: separate parts to judge on, in place of folds."""

import streamlit as st

from blend.study import intake
from blend.study.batch import Batch
from blend.study.value import Study
from blend.text import text
from blend.ui.components import controls, file_list, header, question_box, roles_form, uploads
from blend.ui.components.display import row, say
from blend.ui.components.file_list import Slot
from blend.views import sentences


def _put(study: Study, test: Batch) -> Study:
    return study.with_test(test if test.files else None)


_SLOT = Slot("test", lambda study: study.test_batch, _put)


def uploader() -> None:
    uploads.uploader(
        "test.upload",
        lambda study, sources, followed: intake.with_test_sources(study, sources, adding=followed),
    )


def show(study: Study) -> None:
    """On the page itself, since it decides every figure there. An open question stops the page."""
    place = st.container(gap="xsmall")
    if (test := study.test_batch) is None:
        return
    with place:
        with row("center"):
            grave = []
            if test.problem is None:
                say(
                    text("test.judging", name=test.parts.name, parts=sentences.parts(test.parts)),
                    "note",
                )
                grave = header.fold_findings(test, "test")
            if test.files and test.problem is None:
                with st.popover(text("test.how")), st.container(width=900):
                    _reading(test)
            controls.button(
                "drop test", text("test.drop"), controls.does(lambda now: now.with_test(None))
            )
        if test.problem is not None:
            question_box.show(test, _SLOT)
            with st.container(border=True):
                _reading(test)
            st.stop()
        header.findings(test.parts, grave, "test")


def _reading(test: Batch) -> None:
    file_list.show(test, _SLOT)
    roles_form.show(test, _SLOT)
