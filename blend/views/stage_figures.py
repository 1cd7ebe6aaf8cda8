"""Figures and tables for two stages."""

import math
import re
from typing import Any

import numpy as np
import pandas as pd

from blend.analysis.stages import TwoStages
from blend.arrays import Counts, Floats
from blend.data.dataset import Dataset
from blend.roc.goals import Goal
from blend.text import text
from blend.text.figures import exact
from blend.views.blends import heat, pin
from blend.views.style import ACCENT, GREY, NG, OK, Figure, axis, figure, plain

_GALLERY_WIDTH = 12


def flow(result: TwoStages) -> Figure:
    before, after = result.before, result.after
    nodes = [
        (f"{before.n_ng:,} NG", NG),
        (f"{before.n_ok:,} OK", OK),
        (text("chart.alarms", n=before.tp + before.fp), GREY),
        (text("chart.rejected", ng=after.tp, ok=after.fp), GREY),
        (text("chart.passed", ng=after.fn, ok=after.tn), GREY),
    ]
    faint = {NG: "rgba(226,96,26,0.45)", OK: "rgba(42,134,200,0.35)"}
    links = [
        (0, 2, before.tp, NG), (0, 4, before.fn, NG), (1, 2, before.fp, OK), (1, 4, before.tn, OK),
        (2, 3, after.tp, NG), (2, 3, after.fp, OK),
        (2, 4, max(after.fn - before.fn, 0), NG), (2, 4, max(before.fp - after.fp, 0), OK),
    ]  # fmt: skip
    source, target, value, colour = zip(*links, strict=True)
    sankey = {
        "type": "sankey",
        "node": {
            "label": [n[0] for n in nodes],
            "color": [n[1] for n in nodes],
            "thickness": 14,
            "pad": 24,
        },
        "link": {
            "source": source,
            "target": target,
            "value": value,
            "color": [faint[c] for c in colour],
        },
        "domain": {"y": [0, 0.94]},
        "valueformat": ",d",
        "arrangement": "fixed",
        "textfont": {"shadow": "none"},
    }
    titles = [
        {"text": text(title), "x": x, "y": 1, "xref": "paper", "yref": "paper", "xanchor": "center"}
        | {"yanchor": "bottom", "showarrow": False}
        for title, x in (("chart.stage_one", 0.25), ("chart.stage_two", 0.75))
    ]
    margin = {"l": 4, "r": 4, "t": 26, "b": 22}
    return figure([sankey], {}, {}, 300, margin=margin, annotations=titles)


def surface(
    found: tuple[Floats, Floats, Counts, Counts], result: TwoStages, escape_limit: float | None
) -> Figure:
    """F1, or the overkill of the pairs of thresholds that keep within an escape limit."""
    xs, ys, tp, fp = found
    n_ng, n_ok = result.after.n_ng, result.after.n_ok
    if escape_limit is None:
        values, name = 2 * tp / (tp + fp + n_ng), "F1"
    else:
        within = n_ng - tp <= Goal("escape", escape_limit).allowed(n_ng)
        values, name = np.where(within, fp / n_ok, np.nan), text("heading.overkill_rate")
    labels = [list(map(exact, values)) for values in (result.sign * xs, ys)]
    cells = heat(labels[0], labels[1], values, name, lower_is_better=escape_limit is not None)
    shown = (np.abs(xs - result.gate.threshold).argmin(), np.abs(ys - result.threshold).argmin())
    traces = [
        cells | {"hoverongaps": False},
        pin(labels[0][shown[0]], labels[1][shown[1]], text("chart.shown"), "circle-open", 17),
    ]
    x, y = (
        axis(
            text(title),
            type="category",
            showgrid=False,
            nticks=9,
            range=[-0.5, len(v) - 0.5],
        )
        for title, v in (("stages.first_threshold", xs), ("stages.second_threshold", ys))
    )
    return figure(traces, x, y, 400, dragmode=False)


def drivers(effects: "pd.Series[float]") -> Figure:
    top = effects.head(10)
    bars = {"type": "bar", "orientation": "h", "x": top.to_numpy(), "y": list(range(len(top)))}
    bars |= {"marker": {"color": ACCENT}, "hovertemplate": "%{x:.3f}<extra></extra>"}
    y = axis(
        "", tickvals=bars["y"], ticktext=[plain(name) for name in top.index], autorange="reversed"
    )
    return figure([bars], axis(text("chart.drivers")), y, 300)


def gallery(data: Dataset, rows: Counts) -> Figure | None:
    """The parts as pictures, if the features are the numbered pixels of a square."""
    names = [name for name in data.features if re.fullmatch(r"pixel_?\d+", name)]
    side, rows = math.isqrt(len(names)), rows[: 2 * _GALLERY_WIDTH]
    if side < 4 or side**2 != len(names) or not len(rows):
        return None
    images = np.array([data.features[name][rows] for name in names]).T.reshape(-1, side, side)
    lines = -(-len(rows) // _GALLERY_WIDTH)
    tiles = np.full((lines * _GALLERY_WIDTH, side + 1, side + 1), np.nan)
    tiles[: len(rows), :side, :side] = images
    sheet = tiles.reshape(lines, _GALLERY_WIDTH, side + 1, side + 1).swapaxes(1, 2)
    picture: dict[str, Any] = {"type": "heatmap", "z": sheet.reshape(lines * (side + 1), -1)}
    picture |= {"colorscale": "Greys", "showscale": False, "hoverinfo": "skip"}
    y = {"visible": False, "autorange": "reversed", "scaleanchor": "x"}
    return figure(
        [picture], {"visible": False}, y, 10 + 48 * lines, margin=dict.fromkeys("lrtb", 2)
    )
