"""Pictures of a search: the heatmap, the frontier, and the rule's boundary between two models."""

from collections.abc import Sequence
from itertools import cycle
from typing import Any

import numpy as np

from blend.arrays import Counts, Floats, Mask
from blend.data.dataset import Dataset
from blend.methods.solution import Frontier, Grid
from blend.roc.confusion import Confusion
from blend.rules.formulas import Formula, Sum, columns_of, ranking
from blend.text import retold, text
from blend.views.curves import span, thinned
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

_SCATTERED = 500
_MESH = 120


def _outline(cells: Mask, xs: Floats, ys: Floats) -> tuple[list[float | None], list[float | None]]:
    """The borders between marked cells and the rest, as broken lines."""
    x, y = (np.append(v, 2 * v[-1] - v[-2]) - (v[1] - v[0]) / 2 for v in (xs, ys))
    upright = np.argwhere(np.diff(cells, axis=0, prepend=False, append=False))
    level = np.argwhere(np.diff(cells, axis=1, prepend=False, append=False))
    ends = [(i, j, i, j + 1) for i, j in upright] + [(i, j, i + 1, j) for i, j in level]
    return (
        [value for i, _, k, _ in ends for value in (x[i], x[k], None)],
        [value for _, j, _, k in ends for value in (y[j], y[k], None)],
    )


def heat(x: Any, y: Any, values: Floats, name: str, *, lower_is_better: bool) -> dict[str, Any]:
    """The colours go to the better cells, where the choice is made."""
    known = values[np.isfinite(values)]
    low, high = (
        np.quantile(known, [0, 0.8] if lower_is_better else [0.2, 1]) if known.size else (0, 0)
    )
    style = ".2%" if lower_is_better else ".4f"
    return {
        "type": "heatmap",
        "x": x,
        "y": y,
        "z": values.T.round(7),
        **({"zmin": low, "zmax": high} if high > low else {"zmin": low - 1e-3, "zmax": high}),
        "colorscale": "Viridis",
        "reversescale": lower_is_better,
        "colorbar": {
            "title": {"text": name, "side": "right"},
            "thickness": 12,
            "tickformat": style,
        },
        "hovertemplate": f"%{{x}}, %{{y}}<br>{name} %{{z:{style}}}<extra></extra>",
    }


def pin(x: Any, y: Any, name: str, symbol: str, size: int) -> dict[str, Any]:
    colour = "#ff3d7f" if symbol.endswith("open") else "white"
    edge = {"color": "black", "width": 2.5 if symbol.endswith("open") else 1}
    return dots([x], [y], name, colour, size, symbol=symbol, line=edge) | {"hoverinfo": "skip"}


def heatmap(grid: Grid, chosen: tuple[int, int] | None = None) -> Figure:
    xs, ys = grid.axes
    traces = [
        heat(
            xs, ys, grid.values, retold(grid.aim.name), lower_is_better=grid.aim.kind == "overkill"
        ),
        line(*_outline(grid.ties, xs, ys), text("chart.ties"), "#d1242f", 1.3, hoverinfo="skip"),
        pin(xs[grid.best[0]], ys[grid.best[1]], text("chart.best"), "star", 13),
    ]
    if chosen is not None:
        traces.append(pin(xs[chosen[0]], ys[chosen[1]], text("chart.shown"), "circle-open", 19))
    x, y = (
        axis(
            text(f"chart.{grid.parameter}_of", model=plain(model)),
            range=[v[0] - (v[1] - v[0]) / 2, v[-1] + (v[1] - v[0]) / 2],
            showgrid=False,
        )
        for model, v in zip(briefs(grid.models).values(), grid.axes, strict=True)
    )
    return figure(traces, x, y, 300, dragmode=False)


def frontier(found: Frontier, shown: Confusion | None = None) -> Figure:
    drawn = thinned(found.fp, found.tp)
    path = line(found.fp[drawn], found.tp[drawn], text("chart.rules"), ACCENT, 1.5)
    path |= {
        "mode": "lines+markers",
        "customdata": drawn,
        "marker": {"size": 9 if len(drawn) < 60 else 5},
    }
    path["hovertemplate"] = text("chart.point", fp="%{x:,}", tp="%{y:,}") + "<extra></extra>"
    traces = (
        [path]
        if shown is None
        else [path, pin(shown.fp, shown.tp, text("chart.shown"), "circle-open", 19)]
    )
    x, y = (
        axis(title, tickformat=",d")
        | (
            {"dtick": 1, "range": [counts.min() - 0.4, counts.max() + 0.4]}
            if np.ptp(counts) < 8
            else {}
        )
        for title, counts in (
            (text("chart.ok_rejected"), found.fp),
            (text("chart.ng_caught"), found.tp),
        )
    )
    return figure(traces, x, y, 300, dragmode=False)


def _thinned(rows: Counts) -> Counts:
    return rows[:: len(rows) // (_SCATTERED + 1) + 1]


def _drawn_rows(members: Mask, scores: Floats) -> Counts:
    """All of a small class. Of a large one, an even sample and the parts scored most wrongly."""
    rows = np.flatnonzero(members)
    if len(rows) <= _SCATTERED:
        return rows
    hardest = rows[np.argpartition(scores[rows], _SCATTERED // 5)[: _SCATTERED // 5]]
    return np.union1d(_thinned(rows), hardest)


def scatter(
    data: Dataset,
    pair: Sequence[str],
    formula: Formula,
    threshold: float,
    scores: Floats,
    visit: int | None = None,
) -> Figure:
    """Two models against each other. Any others are held at their median for the boundary."""
    a, b = (data.scores[model] for model in pair)
    shown = _drawn_rows(~data.labels, -scores), _drawn_rows(data.labels, scores)
    # The axes and the held models go by parts that no formula chose, so only the boundary moves.
    usual = [_thinned(np.flatnonzero(data.labels == label)) for label in (False, True)]
    ranges = [span(*(np.sort(values[rows]) for rows in usual)) for values in (a, b)]
    xs, ys = (np.linspace(*ends, _MESH) for ends in ranges)
    mesh = {name: np.full(_MESH**2, np.median(v[usual[0]])) for name, v in data.scores.items()}
    mesh |= {pair[0]: np.tile(xs, _MESH), pair[1]: np.repeat(ys, _MESH)}
    margin = ranking(formula, mesh).reshape(_MESH, _MESH) - threshold
    near = float(np.quantile(np.abs(margin), 0.1)) or 1.0
    region: dict[str, Any] = {
        "type": "contour",
        "x": xs,
        "y": ys,
        "z": ((margin + near / 99 * (margin >= 0)) / near * 99).clip(-99, 99).round().astype(int),
        "contours": {"type": "constraint", "operation": "<", "value": 0.5},
        "fillcolor": "rgba(226,96,26,0.13)",
        "line": {"color": NG, "width": 1.5},
        "name": text("chart.flagged"),
        "showlegend": True,
        "hoverinfo": "skip",
    }
    traces = [region]
    for rows, label, colour, symbol in zip(
        shown, ("OK", "NG"), (OK, NG), ("circle", "x"), strict=True
    ):
        x, y = a[rows].clip(*ranges[0]), b[rows].clip(*ranges[1])
        names = [plain(name) for name in data.ids.take(rows)]
        trace = dots(x, y, label, colour, 8 if len(data) < 300 else 5, symbol=symbol, opacity=0.8)
        traces.append(trace | {"hovertext": names, "hoverinfo": "text", "customdata": rows})
    if visit is not None:
        traces.append(pin(a[visit], b[visit], text("chart.visited"), "circle-open", 19))
    x_axis, y_axis = (
        axis(plain(model), range=ends)
        for model, ends in zip(briefs(pair).values(), ranges, strict=True)
    )
    return figure(traces, x_axis, y_axis, 300)


def has_shapes(formula: Formula) -> bool:
    return isinstance(formula, Sum) and any(term.power or term.knots for term in formula.terms)


def terms(formula: Formula, data: Dataset) -> Figure | None:
    """What each weight, power or learned curve does to a model's scores."""
    if not isinstance(formula, Sum):
        return None
    traces, short = [], briefs(columns_of(formula), 20)
    for term, colour in zip(formula.terms, cycle(SERIES)):
        sample = np.sort(data.scores[term.column][:: len(data) // 5000 + 1])
        scores = np.linspace(*span(sample), 80)
        if term.power is None:
            x, label = np.linspace(0, 1, 80), short[term.column]
        else:
            x, label = (
                (scores - term.shift) / term.scale,
                f"{short[term.column]}^{term.power:g}",
            )
        traces.append(line(x, term.shape(scores), label, colour))
    if formula.terms[0].power is None:
        x_axis = axis(text("chart.score_range"), tickformat=".0%")
    else:
        x_axis = axis(text("chart.score_scaled"))
        ends = [0, max(float(trace["x"].max()) for trace in traces)]
        traces.append(line(ends, ends, text("chart.power_one"), GREY, 1))
    return figure(traces, x_axis, axis(text("chart.adds")), 300, showlegend=True)
