"""Downloads. The file is made in the run that the click starts, from what that run shows.

Streamlit's own button makes it from the run before, which lacks what was typed with the click, and
which is forgotten after two minutes offline.
"""

import secrets
import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pandas as pd
import streamlit as st
from streamlit import runtime

from blend.text import text
from blend.ui.components import controls
from blend.ui.components.browser import component
from blend.ui.desk import Desk, desk
from blend.ui.server import served
from blend.views.downloads import csv_bytes

_run = threading.local()


@dataclass
class Delivery:
    """It is offered in every run until the browser says that it has taken it."""

    key: str
    name: str
    content: bytes | None

    def hear(self, value: Any) -> None:
        if (value or {}).get("taken"):
            self.content = None

    def offer(self) -> None:
        if self.content is not None and runtime.exists():
            files = runtime.get_instance().media_file_mgr
            path = files.add(self.content, "application/octet-stream", self.key, self.name, True)
            data = {"url": served(path), "name": self.name, "key": self.key}
            with _run.place:
                component("delivery")(key=self.key, data=data, on_taken_change=lambda: None)


def start(own: Desk) -> None:
    _run.place = st.container()
    for control in list(own.controls.values()):
        if isinstance(control, Delivery):
            control.offer()
            if control.content is None:
                own.controls.pop(control.key, None)


def download(label: str, name: str, make: Callable[[], bytes], kind: str = "", **more: Any) -> None:
    """`kind` names the button, where the file's name can change."""
    key = f"download {kind or name}"
    if controls.asks(key, label, icon=":material/download:", **more):
        own = desk()
        with _run.place.container(key=f"busy {key}"), st.spinner(text("progress.writing")):
            try:
                delivery = Delivery(f"delivery {secrets.token_hex(8)}", _named(name), make())
                own.controls[delivery.key] = delivery
            finally:
                own.asked.discard(key)
        delivery.offer()


def download_table(label: str, name: str, make: Callable[[], pd.DataFrame]) -> None:
    download(label, name, lambda: csv_bytes(make()))


def _named(name: str) -> str:
    """After the study. Python cannot import a file with a hyphen in its name."""
    stem = desk().study.stem
    name = stem + name if name.startswith(".") else f"{stem}-{name}"
    return name.replace("-", "_") if name.endswith(".py") else name
