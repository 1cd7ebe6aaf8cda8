"""Colours and layout. A figure is a plain Plotly dictionary, which is far quicker to build."""

import html
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import takewhile
from typing import Any

import msgspec
import numpy as np

Figure = dict[str, Any]

# Okabe and Ito's colours are safe for colour-blind readers, and work on light and on dark.
OK, NG, REVIEW = "#2a86c8", "#e2601a", "#e6b000"
ACCENT, GREY, GRID = "#009e73", "#8a8f98", "rgba(138,143,152,0.2)"
SERIES = ("#8a6fdf", "#cc79a7", "#b8960c", "#56b4e9", "#7f8c3a", "#a0653a", "#6b7a8f", "#d4506a")


def plain(text: object) -> str:
    """Users' text, which Plotly would otherwise read as markup or as a template."""
    return html.escape(str(text), quote=False).replace("%{", "%\u200b{")


def brief(name: str, most: int = 26) -> str:
    """Cut in the middle, since long names tend to differ at their ends."""
    return name if len(name) <= most else f"{name[: most // 2 - 1]}…{name[-(most // 2) :]}"


def briefs(names: Iterable[str], most: int = 26) -> dict[str, str]:
    """Short names that still differ: where two would be cut alike, they show where they part."""
    short = {name: brief(name, most) for name in names}
    for cut, count in Counter(short.values()).items():
        if count > 1:
            alike = [name for name in short if short[name] == cut]
            short |= dict(zip(alike, _where_they_part(alike, most), strict=True))
    return short if len(set(short.values())) == len(short) else {name: name for name in short}


def _where_they_part(names: Sequence[str], most: int) -> list[str]:
    shared = takewhile(lambda letters: len(set(letters)) == 1, zip(*names, strict=False))
    start = max(len(list(shared)) - most // 5, 0)
    head = f"{names[0][: most // 5]}…" if start else ""
    room = most - len(head)
    return [
        head + name[start : start + room - 1] + ("…" if len(name) >= start + room else "")
        for name in names
    ]


def axis(title: str, **more: Any) -> dict[str, Any]:
    return {
        "title": {"text": title, "standoff": 8},
        "gridcolor": GRID,
        "zeroline": False,
        "automargin": True,
        "exponentformat": "e",
        **more,
    }


def rows_axis(labels: Sequence[str]) -> dict[str, Any]:
    short = briefs(labels, 32)
    ticks = [plain(short[label]) for label in labels]
    return axis(
        "",
        tickvals=list(range(len(labels))),
        ticktext=ticks,
        ticklabelstandoff=8,
        range=[len(labels) - 0.5, -0.5],
    )


def upright(x: float) -> dict[str, Any]:
    """A dashed line, for a limit or a threshold."""
    place = {"type": "line", "x0": x, "x1": x, "yref": "paper", "y0": 0, "y1": 1}
    return place | {"line": {"color": GREY, "dash": "dash", "width": 1.5}}


def figure(traces: list[dict[str, Any]], x: Any, y: Any, height: int = 340, **more: Any) -> Figure:
    layout = {
        "height": height,
        "margin": {"l": 56, "r": 12, "t": 30, "b": 44},
        "paper_bgcolor": "rgba(0,0,0,0)",
        "plot_bgcolor": "rgba(0,0,0,0)",
        "font": {"size": 13, "family": "Source Sans, system-ui, sans-serif"},
        "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"},
        "hovermode": "closest",
        "xaxis": x,
        "yaxis": y,
    }
    return {"data": traces, "layout": layout | more}


def line(x: Any, y: Any, name: str, colour: str, width: float = 2.5, **more: Any) -> dict[str, Any]:
    trace = {"type": "scatter", "mode": "lines", "x": x, "y": y, "name": plain(name)}
    return trace | {"line": {"color": colour, "width": width}} | more


def dots(x: Any, y: Any, name: str, colour: str, size: float = 8, **marker: Any) -> dict[str, Any]:
    trace = {"type": "scatter", "mode": "markers", "x": x, "y": y, "name": plain(name)}
    return trace | {"marker": {"color": colour, "size": size, **marker}}


def _listed(value: "np.ndarray[Any, Any] | np.generic") -> Any:
    return value.tolist()


def to_json(payload: object) -> str:
    """NaN and infinity become null."""
    return msgspec.json.encode(payload, enc_hook=_listed).decode()
