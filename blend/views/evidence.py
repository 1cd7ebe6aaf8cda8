"""Figures and tables for a comparison of methods, and for a rule on the line."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from blend.analysis.comparison_rows import Row
from blend.arrays import Floats
from blend.roc.curve import Curve
from blend.roc.goals import Goal, Line
from blend.rules.record import Spec
from blend.signoff.breakdown import TOTAL
from blend.signoff.verdict import Verdict
from blend.text import text
from blend.views import sentences
from blend.views.curves import span, thinned
from blend.views.style import (
    ACCENT,
    GREY,
    NG,
    OK,
    Figure,
    axis,
    briefs,
    dots,
    figure,
    line,
    plain,
    rows_axis,
    upright,
)
from blend.views.tables import kind_names, worded

_ROWS_DRAWN = 12


def _ranged(x: Any, low: Any, high: Any, y: Any, name: str, colour: Any) -> dict[str, Any]:
    x, low, high = (np.array(values, float) for values in (x, low, high))
    bars = {"array": high - x, "arrayminus": x - low, "color": GREY, "thickness": 1.5, "width": 0}
    return dots(x, y, name, colour, 10) | {"error_x": bars, "cliponaxis": False}


def comparison(rows: Sequence[Row], recommended: str | None = None) -> Figure:
    """On the logarithm of 1 - AUC, so that 0.98 and 0.99 lie as far apart as 0.8 and 0.9."""
    y, aucs = list(range(len(rows))), np.array([row.held_out.auc for row in rows], float)
    low, high = np.array(
        [(r.held_out.interval.low, r.held_out.interval.high) for r in rows], float
    ).T
    errors = 1 - aucs[aucs < 1]
    # An AUC of 1 lies at the edge, a step beyond the best of the others.
    least = 10 ** np.floor(np.log10(errors.min(initial=0.01) / 2))

    def place(values: Floats) -> Floats:
        return np.asarray(-np.log10(np.maximum(1 - values, least)))

    held = _ranged(place(aucs), place(low), place(high), y, text("chart.held_out"), ACCENT)
    band = [
        {"type": "rect", "xref": "paper", "x0": 0, "x1": 1, "y0": n - 0.5, "y1": n + 0.5}
        | {"fillcolor": ACCENT, "opacity": 0.14, "line": {"width": 0}}
        for n, row in enumerate(rows)
        if row.name == recommended
    ]
    marks = [m * 10.0**-power for power in range(1, 1 - int(np.log10(least))) for m in (5, 2, 1)]
    marks = marks if len(marks) <= 9 else marks[2::3]
    ticks = [f"{1 - error:.10g}" for error in marks[:-1]] + [f"≥{1 - marks[-1]:.10g}"]
    x = axis("AUC", tickvals=place(1 - np.array(marks)), ticktext=ticks)
    trace = held | {"customdata": aucs, "hovertemplate": "%{customdata:.4f}<extra></extra>"}
    labels = rows_axis([row.title for row in rows])
    return figure([trace], x, labels, 80 + 30 * len(rows), shapes=band, showlegend=False)


def catches(shares: pd.DataFrame) -> Figure:
    shares = shares.head(30)
    cells = {
        "type": "heatmap",
        "z": shares.to_numpy(),
        "zmin": 0,
        "zmax": 1,
        "colorscale": "Viridis",
        "colorbar": {
            "title": {"text": text("chart.caught"), "side": "right"},
            "thickness": 12,
            "tickformat": ".0%",
        },
        "texttemplate": "%{z:.0%}",
        "hoverinfo": "skip",
        "xgap": 2,
        "ygap": 2,
    }
    models = [plain(name) for name in briefs(shares.columns).values()]
    x = axis("", tickvals=list(range(len(models))), ticktext=models, showgrid=False)
    y = rows_axis([str(name) for name in shares.index]) | {"showgrid": False}
    return figure([cells], x, y, 120 + 30 * len(shares))


def breakdown(rows: pd.DataFrame, limit: float | None) -> Figure:
    """One rate for the values of one role, worst first. Its title says if some are left out."""
    by, kind, total = rows["by"].iloc[0], rows["kind"].iloc[0], len(rows)
    rows, colour = rows.head(_ROWS_DRAWN), NG if kind == "escape" else OK
    trace = _ranged(rows["rate"], rows["low"], rows["high"], list(range(len(rows))), kind, colour)
    trace["hovertemplate"] = "%{x:.2%}<extra></extra>"
    rate = text(f"chart.{kind}_rate" if limit is None else f"chart.{kind}_rate_limit")
    code = "chart.by" if total == len(rows) else "chart.worst_by"
    title = text(code, role=worded("breakdown", by), n=len(rows), total=total)
    return figure(
        [trace],
        axis(rate, tickformat=".3~%", rangemode="tozero"),
        rows_axis(kind_names(rows)),
        100 + 20 * len(rows),
        shapes=[] if limit is None else [upright(limit)],
        showlegend=False,
        title={"text": title, "x": 0, "xanchor": "left", "font": {"size": 13}},
    )


def breakdowns(table: pd.DataFrame, spec: Spec) -> dict[tuple[str, str], Figure]:
    """For each role and each kind of mistake."""
    limits = dict(zip(("escape", "overkill"), spec.rates, strict=True))
    groups = table[table["by"] != TOTAL].groupby(["by", "kind"], sort=False)
    return {(str(by), str(kind)): breakdown(rows, limits[str(kind)]) for (by, kind), rows in groups}


def cost(curve: Curve, plant: Line, threshold: float, sign: float) -> Figure:
    """`sign` gives the thresholds their own units."""
    low, high = span(curve.ok, curve.ng)
    cheapest = curve.threshold(Goal("cost", line=plant))
    steps = curve.steps.at[1:][thinned(curve.steps.fp[1:], curve.steps.tp[1:])]
    xs = np.unique(np.r_[np.linspace(low, high, 300), steps.clip(low, high), cheapest, threshold])
    tp, fp = curve.flagged(xs)
    ys = plant.daily_cost(1 - tp / curve.n_ng, fp / curve.n_ok)
    best, own = (float(ys[np.searchsorted(xs, x)]) for x in (cheapest, threshold))
    traces = [
        line(sign * xs, ys, text("line.cost"), ACCENT, showlegend=False),
        dots(
            [sign * cheapest],
            [best],
            text("chart.lowest_cost", cost=best, threshold=sign * cheapest),
            OK,
            13,
            symbol="star",
        ),
        dots(
            [sign * threshold],
            [own],
            text("chart.own_cost", cost=own),
            NG,
            15,
            symbol="circle-open",
        ),
    ]
    return figure(
        traces,
        axis(text("chart.threshold")),
        axis(text("line.cost"), rangemode="tozero", tickformat=",.4~r"),
    )


def production(verdict: Verdict, plant: Line) -> dict[str, tuple[str, str]]:
    """The rates in the line's terms, and what they come to at the verdict's own bounds."""
    counts, reviewed = verdict.price.counts, verdict.price.reviewed

    def figures(escape: float, overkill: float) -> dict[str, str]:
        return {
            "ppm": text("figure.whole", n=plant.shipped_ppm(escape, overkill)),
            "yield_loss": sentences.percent((1 - plant.defect_rate) * overkill),
            "cost": text("figure.whole", n=plant.daily_cost(*np.array([escape, overkill]))),
        }

    escape, overkill = verdict.escape.high, verdict.overkill.high
    most = {} if escape is None or overkill is None else figures(escape, overkill)
    found = {
        name: (value, text("line.at_most", high=most[name]) if most else "")
        for name, value in figures(counts.fn / counts.n_ng, counts.fp / counts.n_ok).items()
    }
    if reviewed.tp + reviewed.fp:
        p = plant.defect_rate
        share = p * reviewed.tp / counts.n_ng + (1 - p) * reviewed.fp / counts.n_ok
        found["reviews"] = f"{plant.parts_per_day * share:,.0f}", ""
    return found


def production_basis(verdict: Verdict) -> str:
    return text("line.from_proof" if all(c.total for c in verdict.claims) else "line.from_own")
