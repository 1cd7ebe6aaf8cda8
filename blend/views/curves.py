"""Histograms, ROC curves and precision-recall curves. None grows with the number of parts."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any

import numpy as np

from blend.arrays import Counts, Floats
from blend.roc import binomial
from blend.roc.confusion import Confusion
from blend.roc.curve import Curve
from blend.text import text
from blend.views.style import (
    ACCENT,
    GREY,
    NG,
    OK,
    SERIES,
    Figure,
    axis,
    briefs,
    dots,
    figure,
    line,
    plain,
)

_POINTS = 300
_RUG = 60


def span(*classes: Floats) -> tuple[float, float]:
    """An axis range for sorted scores that a wild one does not stretch."""
    classes = tuple(scores for scores in classes if len(scores))
    cuts = [min(-(-len(scores) // 50), (len(scores) - 1) // 3) for scores in classes]
    low = min(float(scores[cut]) for scores, cut in zip(classes, cuts, strict=True))
    high = max(float(scores[-1 - cut]) for scores, cut in zip(classes, cuts, strict=True))
    if high > low:
        reach = (high - low) * 0.6
        inside = [
            s[np.searchsorted(s, low - reach) : np.searchsorted(s, high + reach)] for s in classes
        ]
        classes = tuple(scores for scores in inside if len(scores)) or classes
    low, high = min(float(s[0]) for s in classes), max(float(s[-1]) for s in classes)
    if len(classes) == 2:
        # A long tail of NG scores must not squeeze the place where the decision is made.
        ok, ng = classes
        decided = max(float(ok[-1 - len(ok) // 20]), float(ng[len(ng) // 4]))
        if 0 < 5 * (decided / 2 - low / 2) < high / 2 - low / 2:
            high = low + 3 * (decided - low)
    pad = (high / 2 - low / 2) / 12 if high > low else abs(high) / 2 or 1.0
    pad = max(pad, abs(high) * 1e-12, 1e-300)
    return max(low - pad, -1e307), min(high + pad, 1e307)


def edges_of(curve: Curve) -> Floats:
    bars = int(np.clip(2.5 * (curve.n_ok + curve.n_ng) ** 0.5, 24, 70))
    return np.linspace(*span(curve.ok, curve.ng), bars + 1)


def below_edges(scores: Floats, edges: Floats) -> Counts:
    """The end bars take all that lies beyond them."""
    return np.asarray(np.r_[0, np.searchsorted(scores, edges[1:-1]), len(scores)])


def histogram(curve: Curve, name: str, lines: Sequence[float] = (), sign: float = 1) -> Figure:
    """Each class as shares of itself, so that a few NG parts stand as tall as many OK ones.

    `sign` gives the axis the units of a lower-is-NG model.
    """
    edges = edges_of(curve)
    low, high = edges[0], edges[-1]
    traces: list[dict[str, Any]] = []
    beyond = 0
    classes = (("OK", curve.ok, OK, curve.ok[-_RUG:]), ("NG", curve.ng, NG, curve.ng[:_RUG]))
    for row, (label, scores, colour, nearest) in enumerate(classes):
        if not len(scores):
            continue
        counts = np.diff(below_edges(scores, edges))
        beyond += len(scores) - int(np.diff(np.searchsorted(scores, [low, high]))[0])
        traces.append(
            {
                "type": "bar",
                "name": f"{label} ({len(scores):,})",
                "x": sign * (edges[:-1] / 2 + edges[1:] / 2),
                "y": counts / len(scores),
                "marker": {"color": f"{colour}73", "line": {"color": colour, "width": 1}},
            }
        )
        rug = dots(
            sign * nearest.clip(low, high),
            [row] * len(nearest),
            label,
            colour,
            symbol="line-ns-open",
        )
        traces.append(rug | {"yaxis": "y2", "showlegend": False})
    title = text("chart.beyond", name=plain(name), n=beyond) if beyond else plain(name)
    marks = [
        {"type": "line", "x0": x, "x1": x, "y0": 0, "y1": 1, "yref": "paper", "line": {"width": 2}}
        for x in (sign * np.clip(lines, low, high)).tolist()
    ]
    return figure(
        traces,
        axis(title, range=sorted([sign * low, sign * high]), anchor="y2", showgrid=False),
        axis(text("chart.share"), tickformat=".0%", domain=[0.09, 1]),
        yaxis2={"domain": [0, 0.08], "visible": False, "range": [-0.6, 1.6]},
        barmode="overlay",
        bargap=0,
        shapes=marks,
    )


def thinned(fp: Counts, tp: Counts) -> Counts:
    """Which points of a rising curve to draw: evenly along it, and closely near both corners."""
    if len(fp) <= 3 * _POINTS:
        return np.arange(len(fp))
    along = fp / max(fp[-1], 1) + tp / max(tp[-1], 1)
    picks = (
        np.searchsorted(along, np.linspace(0, along[-1], _POINTS)),
        np.searchsorted(fp, np.geomspace(1, max(fp[-1], 1), _POINTS // 2).astype(int)),
        np.searchsorted(tp, tp[-1] - np.geomspace(1, max(tp[-1], 1), _POINTS // 2).astype(int)),
        np.searchsorted(fp, [1]) - 1,
        np.searchsorted(tp, [tp[-1]]),
    )
    return np.unique(np.r_[0, np.concatenate(picks), len(fp) - 1].clip(0, len(fp) - 1))


def roc_line(
    curve: Curve, name: str, colour: str, width: float = 2.5, settled: Confusion = Confusion()
) -> dict[str, Any]:
    fp, tp = curve.corners()
    drawn = thinned(fp, tp)
    x = (fp[drawn] + settled.fp) / max(curve.n_ok + settled.n_ok, 1)
    y = (tp[drawn] + settled.tp) / max(curve.n_ng + settled.n_ng, 1)
    label = name if curve.auc is None or settled != Confusion() else f"{name} (AUC {curve.auc:.4f})"
    hover = text("chart.roc_point", overkill="%{x:.2%}", caught="%{y:.2%}")
    return line(x.round(7), y.round(7), label, colour, width, hovertemplate=hover)


def roc_figure(traces: list[dict[str, Any]], height: int = 340) -> Figure:
    chance = line([0, 1], [0, 1], "chance", GREY, 1, showlegend=False, hoverinfo="skip")
    chance["line"]["dash"] = "dot"
    rates = {"range": [-0.02, 1.02], "tickformat": ".3~%"}
    return figure(
        [chance, *traces],
        axis(text("chart.overkill_axis"), **rates),
        axis(text("chart.ng_caught"), **rates),
        height,
        showlegend=True,
        legend={"x": 1, "y": 0.02, "xanchor": "right", "bgcolor": "rgba(0,0,0,0)"},
    )


def roc_lines(curves: Mapping[str, Curve], width: float = 2.5) -> list[dict[str, Any]]:
    short = briefs(curves)
    return [
        roc_line(curve, short[name], colour, width)
        for (name, curve), colour in zip(curves.items(), cycle(SERIES))
    ]


def roc(curves: Mapping[str, Curve]) -> Figure:
    return roc_figure(roc_lines(curves), 400)


def roc_at(curve: Curve, name: str, counts: Confusion) -> Figure:
    point = dots([counts.overkill_rate], [counts.recall], text("chart.the_rule"), NG, 12)
    return roc_figure([roc_line(curve, name, ACCENT), point])


def precision_recall(curves: Mapping[str, Curve]) -> Figure:
    traces, short = [], briefs(curves)
    for (name, curve), colour in zip(curves.items(), cycle(SERIES)):
        precision, recall = curve.precision_recall()
        drawn = thinned(curve.steps.fp[1:], curve.steps.tp[1:])
        label = text("chart.average_precision", name=short[name], value=curve.average_precision)
        trace = line(np.r_[0, recall[drawn]], np.r_[precision[0], precision[drawn]], label, colour)
        trace["line"]["shape"] = "vh"
        traces.append(
            trace
            | {
                "hovertemplate": text(
                    "chart.precision_point", recall="%{x:.1%}", precision="%{y:.1%}"
                )
            }
        )
    rates = {"range": [-0.02, 1.02], "tickformat": ".0%"}
    return figure(
        traces,
        axis(text("linked.recall"), **rates),
        axis(text("linked.precision"), **rates),
        400,
        showlegend=True,
    )


def roc_band(curve: Curve, colour: str) -> dict[str, Any]:
    """Around the exact 95% intervals of both rates, at each threshold."""
    fp, tp = curve.corners()
    drawn = thinned(fp, tp)
    (least_tp, most_tp), (least_fp, most_fp) = (
        binomial.intervals(counts[drawn], total, effect=effect)
        for counts, total, effect in zip(
            (tp, fp), (curve.n_ng, curve.n_ok), curve.effects, strict=True
        )
    )
    x, y = np.r_[least_fp, most_fp[::-1]].round(5), np.r_[most_tp, least_tp[::-1]].round(5)
    band = line(x, y, text("chart.band"), colour, 0, hoverinfo="skip")
    return band | {"fill": "toself", "fillcolor": f"{colour}26"}
