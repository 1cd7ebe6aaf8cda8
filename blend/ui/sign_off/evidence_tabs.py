"""A rule in the factory's terms, by defect type and lot, and as code for the line."""

from dataclasses import replace
from typing import Any

import streamlit as st

from blend import api
from blend.study import signing
from blend.study.answers import TARGETS, Verification
from blend.study.choices import Rule
from blend.study.signing import Signed
from blend.study.value import Study
from blend.text import text
from blend.ui.components import controls, deliveries
from blend.ui.components.browser import chart
from blend.ui.components.display import ROWS_SHOWN, row, say, table
from blend.views import evidence, tables

_CODE_SHOWN = 20_000


def _line_figures(study: Study) -> None:
    def sets(name: str) -> controls.Changed[Any]:
        return controls.edits(
            lambda now, value: now.choosing(line=replace(now.choices.line, **{name: value}))
        )

    line = study.choices.line
    with row():
        controls.rate("plant.defect_rate", line.defect_rate, sets("defect_rate"))
        for name in ("escape_cost", "overkill_cost", "parts_per_day"):
            controls.number(
                f"plant.{name}", float(getattr(line, name)), (0, 1e12), sets(name), width=170
            )
    controls.toggle(
        "plant.stated", study.choices.line_stated, controls.chooses("line_stated"), box=True
    )


def on_the_line(signed: Signed, result: Verification) -> None:
    study, data = signed.study, result.data
    _line_figures(study)
    if not (data.n_ok and data.n_ng):
        return
    line = study.choices.line
    with st.container(horizontal=True):
        for name, (value, ends) in evidence.production(signed.verdict, line).items():
            st.metric(
                text(f"line.{name}"),
                value,
                ends or None,
                "off",
                delta_arrow="off",
                help=text(f"line.{name}_help"),
            )
    say(evidence.production_basis(signed.verdict), "quiet")
    if signed.rule.review_from is not None:
        say(text("plant.no_cost_curve"), "quiet")
        return
    dial = signed.dial(data)
    chart(
        evidence.cost(dial.curve, line, signed.rule.threshold, dial.sign),
        "cost",
        text("plant.cost_chart"),
    )
    controls.button("cheapest", text("plant.cheapest"), controls.does(signing.at_lowest_cost))


def breakdown(result: Verification) -> None:
    rates, spec = result.table(), result.verdict.spec
    if (listed := tables.breakdown(rates.head(ROWS_SHOWN))).empty:
        say(text("plant.no_roles"), "quiet")
        return
    limits = {"escape": spec.max_escape, "overkill": spec.max_overkill}
    for column, (kind, limit) in zip(st.columns(2), limits.items(), strict=True):
        if (rates["kind"] == kind).sum() > 1:
            with column:
                figure = evidence.breakdown(rates, kind, limit)
                chart(figure, f"by_{kind}", text(f"plant.{kind}_chart"))
    table(listed)


def exports(study: Study, rule: Rule) -> None:
    name, changed = controls.viewed("target", "python")
    name = name if name in TARGETS else "python"
    with row():
        controls.select(
            "plant.target",
            {key: target.title for key, target in TARGETS.items()},
            name,
            changed,
            width=240,
        )
        with st.spinner(text("progress.writing")):
            content = study.cached(
                "export", (signing.identity(rule), name), lambda: api.export(rule, name)
            )
        deliveries.download(
            text("control.download"), f"rule{TARGETS[name].suffix}", lambda: content, "export"
        )
    if TARGETS[name].suffix != ".xlsx":
        st.code(content[:_CODE_SHOWN].decode(errors="ignore"), name, height=380)
