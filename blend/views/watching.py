"""Production lots in words and charts."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from blend.analysis import profiles
from blend.arrays import Floats, Mask
from blend.signoff.monitoring import Monitoring
from blend.study.choices import Rule
from blend.study.records import Release
from blend.text import retold, text
from blend.views import formula_text, verdict_text
from blend.views.sentences import joined, percent
from blend.views.style import GREY, NG, OK, Figure, axis, briefs, dots, figure, line, plain
from blend.views.tables import headed


def headline(result: Monitoring) -> str:
    last, n = result.lots[-1], len(result.lots)
    counts = {"lot": last.name, "rate": last.rejected / last.parts, "n": n}
    if result.broken and not result.alarms[-1]:
        return text("monitor.broken")
    if not result.changes:
        return text("monitor.stable", **counts)
    first = min(
        (signal.since for signal, *_ in result.changes), key=[lot.name for lot in result.lots].index
    )
    if result.alarms[-1]:
        first = min(
            (signal.since for signal in result.signals[-1]),
            key=[lot.name for lot in result.lots].index,
        )
    return text("monitor.alarm" if result.alarms[-1] else "monitor.over", since=first, **counts)


def changes(result: Monitoring) -> list[str]:
    """The latest first."""
    last, order = result.lots[-1].name, [lot.name for lot in result.lots]
    found = sorted(result.changes, key=lambda change: -order.index(change[2]))
    return [
        text(
            "monitor.since" if until == last else "monitor.from_to",
            since=s.since,
            until=until,
            said=s.message,
        )
        for s, _, until in found
    ]


def audit(result: Monitoring) -> list[str]:
    if result.verdict is None:
        return []
    said = text("monitor.withdrawn" if result.withdrawn else "monitor.audited")
    return [
        joined(said, verdict_text.headline(result.verdict)),
        *verdict_text.reasons(result.verdict),
    ]


def _lots_axis(result: Monitoring) -> dict[str, Any]:
    names = list(briefs((retold(lot.name) for lot in result.lots), 14).values())
    places = list(range(len(names) - 1, -1, -(len(names) // 6 + 1)))[::-1]
    ticks = [plain(names[place]) for place in places]
    return axis(
        text("heading.lot"),
        tickvals=places,
        ticktext=ticks,
        range=[-0.5, len(names) - 0.5],
        showgrid=False,
    )


def _alarms(result: Monitoring, values: Floats, marked: Mask) -> dict[str, Any]:
    trace = dots(
        np.flatnonzero(marked), values[marked], text("chart.alarm"), NG, 10, symbol="diamond"
    )
    return trace | {"hoverinfo": "skip"}


def _named(result: Monitoring, style: str) -> dict[str, Any]:
    names = [plain(retold(lot.name)) for lot in result.lots]
    return {
        "hovertext": names,
        "hovertemplate": f"%{{hovertext}}: %{{y:{style}}}<extra></extra>",
        "mode": "lines+markers",
        "marker": {"size": 6 if len(names) < 80 else 3},
    }


def control_chart(result: Monitoring) -> Figure:
    table = result.table()
    x, rates = np.arange(len(table)), table["reject_rate"].to_numpy()
    ends = np.repeat(x, 2) + np.tile([-0.5, 0.5], len(x))
    limits = [
        line(
            ends,
            np.repeat(table[name].to_numpy(), 2),
            text("chart.limits"),
            GREY,
            1.5,
            showlegend=name == "upper_limit",
            hoverinfo="skip",
        )
        for name in ("lower_limit", "upper_limit")
    ]
    centre = line(
        ends[[0, -1]], [result.chart.centre] * 2, "", GREY, 1, showlegend=False, hoverinfo="skip"
    )
    centre["line"]["dash"] = "dot"
    own = line(x, rates, text("chart.reject_rate"), OK, 2) | _named(result, ".2%")
    y = axis(text("chart.reject_rate"), tickformat=".3~%", rangemode="tozero")
    return figure(
        [*limits, centre, own, _alarms(result, rates, result.alarms)],
        _lots_axis(result),
        y,
        320,
        showlegend=True,
    )


def inputs(result: Monitoring) -> list[str]:
    """Those that have changed come first."""
    changed = [signal.column for signal, *_ in reversed(result.changes) if signal.column]
    return list(dict.fromkeys([*changed, *result.lots[0].inputs]))


def percentiles(result: Monitoring, column: str) -> Figure:
    """Each lot's middle half and middle nine tenths, over those of the OK parts at sign-off."""
    marks = np.array([lot.inputs[column].percentiles or [np.nan] * 5 for lot in result.lots]).T
    x, before = (
        np.arange(len(result.lots)),
        profiles.percentiles_of(profiles.of_rule(result.rule)[column]),
    )
    known, traces = x[np.isfinite(marks[2])], []
    for low, high, name in ((0, 4, "chart.nine_tenths"), (1, 3, "chart.half")):
        edge = np.r_[marks[low][known], marks[high][known][::-1]]
        band = line(np.r_[known, known[::-1]], edge, text(name), OK, 0, hoverinfo="skip")
        traces.append(band | {"fill": "toself", "fillcolor": f"{OK}{'44' if low else '22'}"})
    levels = [value for mark in before[::2] for value in (mark, mark, None)]
    signed = line(
        [-0.5, len(x) - 0.5, None] * 3,
        levels,
        text("chart.at_sign_off"),
        GREY,
        1.5,
        hoverinfo="skip",
    )
    signed["line"]["dash"] = "dash"
    middle = line(x, marks[2], "", OK, 2, showlegend=False) | _named(result, ".4g")
    own = np.array([any(signal.column == column for signal in each) for each in result.signals])
    traces += [signed, middle, _alarms(result, marks[2], own) | {"showlegend": False}]
    return figure(
        traces, _lots_axis(result), axis(plain(briefs([column])[column])), 320, showlegend=True
    )


def lots(result: Monitoring) -> pd.DataFrame:
    table = result.table()
    shown = table[["lot", "parts", "rejected"]].assign(
        lot=[retold(lot.name) for lot in result.lots],
        reject_rate=list(map(percent, table["reject_rate"])),
        upper_limit=list(map(percent, table["upper_limit"])),
        alarm=[
            text("between.plain").join(text(f"signal_name.{s.kind}", column=s.column) for s in each)
            for each in result.signals
        ],
    )
    return headed(shown)


def releases(released: Sequence[tuple[Release, Rule]]) -> pd.DataFrame:
    rows = [
        (each.start, retold(each.name), formula_text.decision(rule), each.note)
        for each, rule in reversed(released)
    ]
    return headed(pd.DataFrame(rows, columns=["date", "name", "Rule", "note"]))
