"""A test file: separate parts to judge on, in place of folds."""

from typing import NoReturn

import streamlit as st

from blend.study import intake
from blend.study.batch import Batch
from blend.study.value import Study
from blend.text import text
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


def _put(study: Study, test: Batch) -> Study:
    return study.with_test(test if test.files else None)


_SLOT = Slot("test", lambda study: study.test_batch, _put)
_INLET = which_file.Inlet(_SLOT, intake.with_test_sources, intake.with_other_test_files)


def uploader(code: str = "test.upload") -> None:
    own = desk()
    uploads.receiver(
        code,
        lambda new, followed: which_file.take(own, _INLET, new, adding=False, followed=followed),
    )


def show(study: Study) -> None:
    """On the page itself, since it decides every figure there. An open question stops the page."""
    place = st.container(gap="xsmall")
    if (test := study.test_batch) is None:
        return
    with place:
        which_file.show(_INLET)
        if test.problem is not None:
            question_box.show(test, _SLOT)
            _ask_for_files(test)
        if test.parts.ng is None:
            say(text("test.unlabelled", name=test.name), "warning")
            _ask_for_files(test)
        with row("center"):
            say(text("test.judging", name=test.name, parts=sentences.parts(test.parts)), "note")
            grave = header.fold_findings(test, "test")
            if test.files:
                with st.popover(text("test.how")), st.container(width=900):
                    _reading(test)
            _drop_button()
        header.findings(test.parts, grave, "test")


def _drop_button() -> None:
    controls.button("drop test", text("test.drop"), controls.does(lambda now: now.with_test(None)))


def _ask_for_files(test: Batch) -> NoReturn:
    """Stops the page, with the way to bring what is lacking in view."""
    with row():
        uploader("test.upload_more")
        _drop_button()
    with st.container(border=True):
        _reading(test)
    st.stop()


def _reading(test: Batch) -> None:
    file_list.show(test, _SLOT)
    roles_form.show(test, _SLOT)
