"""An uploader that hands its files over to the study, and then empties itself."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import streamlit as st
from streamlit.runtime.memory_uploaded_file_manager import MemoryUploadedFileManager
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.runtime.uploaded_file_manager import UploadedFile

from blend.study.choices import Source
from blend.study.value import Study
from blend.text import text
from blend.ui.components import controls
from blend.ui.components.browser import component
from blend.ui.desk import desk

Take = Callable[[Study, list[Source], bool], Study]
"""It is told whether these files were dropped while others were still on their way."""


@dataclass
class _Uploader:
    key: str
    take: Callable[[list[Source], bool], None]
    taken: set[str] = field(default_factory=set)

    def hear(self, value: Any) -> None:
        # The list keeps a nameless entry for each file that has been released.
        listed = value if isinstance(value, list) else [value]
        new = [f for f in listed if isinstance(f, UploadedFile) and f.file_id not in self.taken]
        if not new:
            return
        followed = bool(self.taken)
        self.taken |= {file.file_id for file in new}
        _release(new)
        self.take(
            [Source(f.name, f.getvalue()) for f in sorted(new, key=lambda f: f.name)], followed
        )


def _release(files: list[UploadedFile]) -> None:
    """Streamlit keeps every upload until the session ends, and has no public way to release one."""
    context = get_script_run_ctx()
    if context and isinstance(context.uploaded_file_mgr, MemoryUploadedFileManager):
        for file in files:
            context.uploaded_file_mgr.remove_file(context.session_id, file.file_id)


def uploader(code: str, take: Take, **more: Any) -> None:
    """An uploader whose files edit the study."""
    own = desk()

    def taken(sources: list[Source], followed: bool) -> None:
        own.edit(lambda study: take(study, sources, followed))

    receiver(code, taken, **more)


def receiver(code: str, taken: Callable[[list[Source], bool], None], **more: Any) -> None:
    """Only a new widget is empty, and the browser says when one will lose no file."""
    own, name = desk(), code.replace(".", "-")
    control, finished = own.controls.get(code), (st.session_state.get(name) or {}).get("finished")
    if (
        not isinstance(control, _Uploader)
        or control.key == finished
        or control.key not in st.session_state
    ):
        control = own.controls[code] = _Uploader(controls.fresh_key("files"), taken)
    control.take = taken
    more.setdefault("accept_multiple_files", True)
    with st.container(gap=None, key=f"{name}-zone"):
        st.file_uploader(text(code), key=control.key, **more)
        data = {"zone": f"{name}-zone", "key": control.key, "taken": len(control.taken)}
        component("dropzone")(key=name, data=data, on_finished_change=lambda: None)
