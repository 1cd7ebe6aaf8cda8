"""Figures and tables for two stages."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from blend.analysis.stages import TwoStages
from blend.arrays import Counts, Floats
from blend.roc.goals import Goal
from blend.text import text
from blend.text.figures import exact
from blend.views.blends import heat, pin
from blend.views.style import ACCENT, GREY, NG, OK, Figure, axis, figure, line, plain

_GAP = 0.09


def _stacked(sizes: Floats, breaks: Sequence[int]) -> Floats:
    """Where each stream begins, with a gap before each of those in `breaks`."""
    gaps = _GAP * np.isin(np.arange(len(sizes)), breaks).cumsum()
    return np.asarray(np.cumsum(sizes) - sizes + gaps - gaps[-1] / 2)


def flow(result: TwoStages) -> Figure:
    """Six streams that keep their order from top to bottom, so that no band can cross another."""
    before, after = result.before, result.after
    counts = np.array(
        [before.fn, after.fn - before.fn, after.tp, after.fp, before.fp - after.fp, before.tn]
    )
    sizes = np.where(counts > 0, np.maximum(counts / counts.sum(), 0.008), 0)
    tops = [_stacked(sizes, breaks) for breaks in ([3], [1, 5], [2, 4])]
    x = np.linspace(0, 2, 41)
    eased = np.floor(x) + (x % 1) ** 2 * (3 - 2 * (x % 1))
    traces = []
    for stream in np.flatnonzero(counts):
        top, colour = (
            np.interp(eased, [0, 1, 2], [at[stream] for at in tops]),
            NG if stream < 3 else OK,
        )
        band = line(
            np.r_[x, x[::-1]],
            np.r_[top, top[::-1] + sizes[stream]],
            f"{counts[stream]:,}",
            colour,
            0,
        )
        traces.append(band | {"fill": "toself", "fillcolor": f"{colour}70", "hoverinfo": "name"})
    blocks = [
        (0, 0, 2, text("chart.ng_parts", n=before.n_ng)),
        (0, 3, 5, text("chart.ok_parts", n=before.n_ok)),
        (1, 1, 4, text("chart.alarms", n=before.tp + before.fp)),
        (2, 0, 1, text("chart.escape", n=after.fn)),
        (2, 2, 3, text("chart.rejected", ng=after.tp, ok=after.fp)),
        (2, 4, 5, text("chart.pass", n=after.tn)),
    ]
    labels = [
        {
            "text": text(title),
            "x": at,
            "y": 1,
            "yref": "paper",
            "yanchor": "bottom",
            "showarrow": False,
        }
        for title, at in (("chart.stage_one", 0.5), ("chart.stage_two", 1.5))
    ]
    for at, first, last, said in blocks:
        ends = [tops[at][first], tops[at][last] + sizes[last]]
        traces.append(line([at, at], ends, "", GREY, 8, hoverinfo="skip"))
        place = {
            "x": at,
            "y": sum(ends) / 2,
            "xanchor": "right" if at else "left",
            "xshift": -6 if at else 6,
        }
        labels.append(
            {"text": said, "showarrow": False, "yshift": 9 * (ends[1] - ends[0] < 0.04)} | place
        )
    x_axis, y_axis = (
        {"visible": False, "range": [-0.02, 2.02]},
        {"visible": False, "autorange": "reversed"},
    )
    margin = {"l": 4, "r": 4, "t": 26, "b": 4}
    return figure(
        traces,
        x_axis,
        y_axis,
        300,
        margin=margin,
        annotations=labels,
        showlegend=False,
        dragmode=False,
    )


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
