"""Asks which loaded file an upload replaces, where neither its name nor its content tells."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import streamlit as st

from blend.study.arrivals import WhichFile
from blend.study.choices import Source
from blend.study.value import Study
from blend.text import text
from blend.ui.components import controls
from blend.ui.components.display import row, say
from blend.ui.components.file_list import Slot
from blend.ui.desk import Desk, desk

_MOST_BUTTONS = 6


@dataclass(frozen=True)
class Inlet:
    """How uploads get into a slot: among its files, or in place of them all."""

    slot: Slot
    among: Callable[..., Study]
    """Takes the study, the sources, `adding` and `said`, and may raise `WhichFile`."""
    afresh: Callable[[Study, Sequence[Source]], Study]

    @property
    def key(self) -> str:
        return f"which {self.slot.name}"

    def held(self, study: Study) -> list[Source]:
        batch = self.slot.get(study)
        return [file.source for file in batch.files] if batch else []


@dataclass
class _Upload:
    """It stays out of the study until it has a place there."""

    key: str
    sources: list[Source]
    adding: bool
    held: list[Source]
    """The files that were loaded when it came. With others, the question no longer stands."""
    said: dict[Source, str | None] = field(default_factory=dict)
    question: WhichFile | None = None

    def hear(self, value: Any) -> None:
        """It has no widget of its own."""


def _waiting(own: Desk, inlet: Inlet) -> _Upload | None:
    upload = own.controls.get(inlet.key)
    if isinstance(upload, _Upload) and upload.held == inlet.held(own.study):
        return upload
    own.controls.pop(inlet.key, None)
    return None


def take(own: Desk, inlet: Inlet, sources: list[Source], *, adding: bool, followed: bool) -> None:
    """`followed` files were dropped while others were on their way, and belong with those."""
    if followed and (earlier := _waiting(own, inlet)) is not None:
        _place(own, inlet, replace(earlier, sources=[*earlier.sources, *sources]))
    else:
        _place(own, inlet, _Upload(inlet.key, sources, adding or followed, inlet.held(own.study)))


def _place(own: Desk, inlet: Inlet, upload: _Upload) -> None:
    own.controls.pop(inlet.key, None)
    try:
        own.edit(
            lambda now: inlet.among(now, upload.sources, adding=upload.adding, said=upload.said)
        )
    except WhichFile as question:
        own.controls[inlet.key] = replace(upload, question=question)


def show(inlet: Inlet) -> None:
    own = desk()
    if (upload := _waiting(own, inlet)) is None or (question := upload.question) is None:
        return

    def answer(path: str | None) -> None:
        if _waiting(own, inlet) is upload:
            _place(own, inlet, replace(upload, said={**upload.said, question.source: path}))

    def afresh() -> None:
        if _waiting(own, inlet) is upload:
            del own.controls[inlet.key]
            own.edit(lambda study: inlet.afresh(study, upload.sources))

    def offer(name: str, said: str, action: Callable[[], object]) -> None:
        with row("center"):
            controls.button(f"{inlet.key} {name}", text("answer.choose"), action)
            say(said)

    with st.container(border=True, gap="xsmall"):
        say(question.message, "warning")
        if len(question.paths) > _MOST_BUTTONS:
            controls.select("which.replaced", question.paths, None, answer, of=inlet.key)
        else:
            for path in question.paths:
                offer(f"replaces {path}", text("which.replaces", file=path), partial(answer, path))
        offer("beside", text("which.beside"), partial(answer, None))
        if not upload.adding:
            offer("afresh", text(f"which.afresh_{inlet.slot.name}"), afresh)
        cancel = partial(own.controls.pop, inlet.key, None)
        controls.button(f"{inlet.key} cancel", text("files.discard"), cancel, type="tertiary")
