"""An attribute agreement study in words, tables and a figure."""

from itertools import cycle

import numpy as np
import pandas as pd

from blend.rules.formulas import ByVariant, direction
from blend.signoff.repeatability import Repeatability, Share
from blend.text import text
from blend.views import formula_text
from blend.views.sentences import joined
from blend.views.style import (
    ACCENT,
    GREY,
    SERIES,
    Figure,
    axis,
    dots,
    figure,
    line,
    rows_axis,
    upright,
)
from blend.views.tables import headed

PARTS_DRAWN = 20


def _share(found: Share | None) -> str:
    if found is None or not found.total:
        return text("figure.undefined")
    return text("repeats.share", **vars(found))


def _kappa(value: float | None) -> str:
    return text("figure.undefined") if value is None else f"{value:.3f}"


def headline(result: Repeatability) -> str:
    same, flips = result.overall.same, int(result.flips.sum())
    near = same.total - same.count - flips
    return joined(
        text("repeats.flips" if flips else "repeats.no_flips", n=flips, total=same.total),
        text("repeats.to_review", n=near) if near else "",
    )


def agreement(result: Repeatability) -> pd.DataFrame:
    """A row for each station, and one for all runs. Each share has its exact 95% interval."""
    everything = text("repeats.between" if result.stations else "repeats.all_runs")
    rows = [
        (
            name,
            _share(a.same),
            _kappa(a.kappa),
            _share(a.right),
            _kappa(a.kappa_truth),
            _share(a.miss),
            _share(a.false_alarm),
        )
        for name, a in (*result.stations.items(), (everything, result.overall))
    ]
    names = ["runs_of", "same", "kappa", "right", "kappa_truth", "miss", "false_alarm"]
    return headed(pd.DataFrame(rows, columns=names)[names[:3] if result.runs.ng is None else names])


def bias(result: Repeatability) -> str:
    clear = [(name, each) for name, each in result.biases.items() if each.clear]
    # Of two stations, the second only mirrors the first.
    said = [
        text("repeats.bias", station=name, **vars(each))
        for name, each in clear[: 1 if len(result.biases) == 2 else None]
    ]
    return joined(*said) or (text("repeats.no_bias") if result.biases else "")


def band(result: Repeatability) -> str:
    if result.banded is None:
        return ""
    reviewed = result.to_review
    return text(
        "repeats.band",
        rule=formula_text.decision(result.banded),
        n=reviewed.count,
        total=reviewed.total,
    )


def undrawn(result: Repeatability) -> str:
    total = int(result.flips.sum())
    return text("repeats.drawn", n=PARTS_DRAWN, total=total) if total > PARTS_DRAWN else ""


def spread(result: Repeatability) -> Figure:
    """Each run of the parts that flip, around the threshold."""
    listed, sign = result.table().head(PARTS_DRAWN), direction(result.rule.formula)
    rows = np.flatnonzero(result.flipping_runs)
    places = pd.Index(listed["part"]).get_indexer(pd.Index(result.part[rows].astype(object)))
    rows, places = rows[places >= 0], places[places >= 0]
    ends = np.column_stack([listed["lowest"], listed["highest"], np.full(len(listed), np.nan)])
    traces = [
        line(ends.ravel(), np.repeat(np.arange(len(listed)), 3), "", GREY, 1.5, showlegend=False)
    ]
    stations = {text("repeats.run"): np.ones(len(rows), bool)}
    if result.station is not None:
        stations = {name: np.asarray(result.station[rows] == name) for name in result.stations}
    for (name, own), colour in zip(stations.items(), cycle((ACCENT, *SERIES))):
        traces.append(
            dots(sign * result.scores[rows[own]], places[own], name, colour, 9, opacity=0.85)
        )
    names = [str(name) for name in listed["part"]]
    if "label" in listed:
        names = [
            text("repeats.part", name=n, label=label)
            for n, label in zip(names, listed["label"], strict=True)
        ]
    marks = [upright(sign * cut) for cut in set(result.rule.thresholds)]
    title = text("chart.margin" if isinstance(result.rule.formula, ByVariant) else "chart.score")
    return figure(traces, axis(title), rows_axis(names), 100 + 20 * len(names), shapes=marks)
