"""The browser components. All charts share the one plotly.js that the `plotly` package carries."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import streamlit as st
from streamlit.components.v1 import declare_component

from blend.text import text
from blend.ui.desk import desk
from blend.ui.server import served
from blend.views.style import Figure, to_json

HERE = Path(__file__).parent


@cache
def _source(*names: str) -> str:
    return "\n".join((HERE / name).read_text("utf-8") for name in names)


def component(name: str, *scripts: str, html: str | None = None) -> Callable[..., Any]:
    js = _source(*scripts, f"{name}.js")
    # Shadow DOM breaks Plotly's layout.
    return st.components.v2.component(
        f"blend_{name}", js=js, html=html and _source(html), isolate_styles=False
    )


def plotly_url() -> str:
    """Declaring a component is the one way to have Streamlit serve a folder from a package."""
    spec = find_spec("plotly")
    assert spec is not None and spec.origin is not None
    folder = declare_component("plotly", path=Path(spec.origin).parent / "package_data")
    return served(f"/component/{folder.name}/plotly.min.js")


@dataclass
class Listener:
    """A component's gestures. Each is sent as state, since Streamlit can lose a trigger."""

    key: str
    address: str
    """The session and what the component shows. A gesture that was made on another is dropped."""
    act: Callable[[Any], object]
    serial: int = 0

    @classmethod
    def on(cls, key: str, subject: Hashable, act: Callable[[Any], object]) -> "Listener":
        controls = desk().controls
        before = controls.get(key)
        address = f"{desk().token[:8]} {hash(subject)}"
        listener = cls(key, address, act, before.serial if isinstance(before, Listener) else 0)
        controls[key] = listener
        return listener

    def hear(self, value: Any) -> None:
        gesture = (value or {}).get("gesture")
        if isinstance(gesture, dict) and gesture["serial"] > self.serial:
            self.serial = gesture["serial"]
            if gesture["address"] == self.address:
                self.act(gesture["value"])


def chart(
    figure: Figure,
    key: str,
    description: str,
    clicked: Callable[[Any], object] | None = None,
    subject: Hashable = None,
    listing: str | None = None,
) -> None:
    """`clicked` gets a heatmap cell as [x index, y index], or a point's custom data.

    With a `listing`, that is the row of a part, and a click opens it.
    """
    data = {
        "figure": to_json(figure),
        "plotly": plotly_url(),
        "description": description,
        "address": None,
        "listing": listing,
        "name": key,
        "save": text("gallery.save_chart"),
    }
    if clicked is not None:
        data["address"] = Listener.on(key, subject, clicked).address
        data["description"] = text("control.arrow_keys", description=description)
    component("chart", "plotly.js", "send.js")(
        key=key, data=data, height=figure["layout"]["height"], on_gesture_change=lambda: None
    )
