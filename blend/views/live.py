"""What the browser needs to move a threshold by itself: two figures and a table of exact counts."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from blend.arrays import Floats
from blend.roc import binomial
from blend.roc.confusion import Confusion
from blend.roc.curve import Curve
from blend.roc.gaps import between
from blend.roc.goals import Line
from blend.study.draft import Dial
from blend.text import retold, text
from blend.views import curves
from blend.views.style import ACCENT, brief, to_json

_HEIGHT = 250
_DECISIVE = 300
_SPREAD = 120


def positions(curve: Curve) -> Floats:
    """Each gap around the lowest NG and the highest OK scores, and an even spread over the rest."""
    ok, ng = curve.ok, curve.ng
    marks = [_first_distinct(ng), -_first_distinct(-ok[::-1][: 200 * _DECISIVE])]
    marks += [s[np.linspace(0, len(s) - 1, _SPREAD).astype(int)] for s in (ok, ng) if len(s)]
    scores = np.unique(np.concatenate(marks))
    scores = np.append(scores, np.nextafter(scores, np.inf))
    padded = [np.r_[-np.inf, s, np.inf] for s in (ok, ng)]
    places = [np.searchsorted(s, scores) for s in (ok, ng)]
    below = np.maximum(*(s[at] for s, at in zip(padded, places, strict=True)))
    above = np.minimum(*(s[at + 1] for s, at in zip(padded, places, strict=True)))
    above, first = np.unique(above, return_index=True)
    inner = [
        between(*gap) for gap in zip(below[first][1:-1].tolist(), above[1:-1].tolist(), strict=True)
    ]
    # Round values in between let the line glide across wide gaps.
    low, high = curves.span(ok, ng)
    step = 10.0 ** np.floor(np.log10((high / 2 - low / 2) / 20))
    glide = [float(f"{k * step:.14g}") for k in range(int(low // step) + 1, int(high // step) + 1)]
    ends = [curve.just_under(-np.inf), curve.just_under(np.inf)]
    found = np.unique([*inner, *glide, *ends])
    return found[found > curve.floor]


def _first_distinct(ordered: Floats) -> Floats:
    return ordered[np.flatnonzero(np.diff(ordered, prepend=-np.inf))[:_DECISIVE]]


def counts_at(curve: Curve, thresholds: Floats, settled: Confusion) -> dict[str, Any]:
    tp, fp = curve.flagged(thresholds)
    tp, fp = tp + settled.tp, fp + settled.fp
    table: dict[str, Any] = {"t": thresholds, "tp": tp, "fp": fp}
    n_ng, n_ok = curve.n_ng + settled.n_ng, curve.n_ok + settled.n_ok
    kinds = (("escape", n_ng - tp, n_ng), ("overkill", fp, n_ok))
    for (name, wrong, total), effect in zip(kinds, curve.effects, strict=True):
        distinct, which = np.unique(wrong, return_inverse=True)
        table[name] = np.column_stack(binomial.intervals(distinct, total, effect=effect)).round(9)[
            which
        ]
    return table


def state(dial: Dial, line: Line, serial: int) -> str:
    """`serial` is that of the last move heard, so that the browser knows what this answers."""
    chosen = counts_at(dial.curve, np.array(dial.thresholds, float), dial.settled)
    return to_json({"chosen": chosen, "goal": retold(dial.goal), "line": line, "serial": serial})


def view(dial: Dial, name: str, behind: Mapping[str, Curve], *, banded: bool) -> str:
    """`behind` are other curves to draw thinly."""
    curve, settled = dial.curve, dial.settled
    own = curves.roc_line(curve, brief(name, 36), ACCENT, 3, settled)
    whole = curve.auc is not None and settled == Confusion()
    band = [curves.roc_band(curve, ACCENT)] if banded and whole else []
    title = name if dial.sign > 0 else text("chart.lower_is_ng", name=name)
    histogram, edges = curves.histogram(curve, title, sign=dial.sign), curves.edges_of(curve)
    histogram["layout"]["height"] = _HEIGHT
    return to_json(
        {
            "histogram": histogram,
            "roc": curves.roc_figure([*band, *curves.roc_lines(behind, 1.3), own], _HEIGHT),
            "bars": {
                "edges": edges,
                "ok": curves.below_edges(curve.ok, edges) + settled.tn,
                "ng": curves.below_edges(curve.ng, edges) + settled.fn,
            },
            "positions": counts_at(curve, positions(curve), settled),
            "sign": dial.sign,
            "n_ng": curve.n_ng + settled.n_ng,
            "n_ok": curve.n_ok + settled.n_ok,
        }
    )
