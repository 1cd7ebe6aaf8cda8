"""A rule in the factory's terms, by defect type and lot, and as code for the line."""

from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from blend import api
from blend.study.answers import TARGETS, Repeatability, Verification
from blend.study.choices import Rule
from blend.study.sign_off import rule_verdict
from blend.study.sign_off.rule_verdict import Signed
from blend.study.value import Study
from blend.text import text
from blend.ui.components import controls, deliveries, gallery
from blend.ui.components.browser import chart
from blend.ui.components.display import ROWS_SHOWN, row, say, table
from blend.views import evidence, repeats, sentences, tables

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
    controls.button("cheapest", text("plant.cheapest"), controls.does(rule_verdict.at_lowest_cost))


def breakdown(result: Verification) -> None:
    rates = result.table()
    if not (charts := evidence.breakdowns(rates, result.verdict.spec)):
        say(text("plant.no_roles"), "quiet")
        return
    for role in dict.fromkeys(by for by, _ in charts):
        for column, kind in zip(st.columns(2), ("escape", "overkill"), strict=True):
            if (role, kind) in charts:
                with column:
                    chart(charts[role, kind], f"by_{role}_{kind}", text(f"plant.{kind}_chart"))
    table(tables.breakdown(rates.head(ROWS_SHOWN)))
    if len(rates) > ROWS_SHOWN:
        deliveries.download_table(
            text("plant.all_rows"), "breakdown.csv", partial(tables.breakdown, rates)
        )


def repeatability(signed: Signed, result: Repeatability) -> None:
    say(repeats.headline(result), "lead")
    table(repeats.agreement(result))
    say(sentences.joined(text("repeats.legend"), repeats.bias(result)), "quiet")
    if (banded := result.banded) is None:
        return
    with row("center"):
        say(repeats.band(result), "note")
        use = controls.does(lambda now: signed.moved_to(now, banded))
        controls.button("hold flips", text("repeats.use_band"), use)
    left, right = st.columns(2)
    with left:
        chart(repeats.spread(result), "flips", text("repeats.chart"))
        say(repeats.undrawn(result), "quiet")
    with right:
        table(tables.headed(result.table()), height=300)
        deliveries.download_table(text("control.download"), "flipping.csv", result.table)
    gallery.whole(
        "flipping", result, rule_verdict.flipping(result), {"flipping": text("repeats.runs")}, 1
    )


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
                "export", (rule.content_hash, name), lambda: api.export(rule, name)
            )
        deliveries.download(
            text("control.download"), f"rule{TARGETS[name].suffix}", lambda: content, "export"
        )
    if TARGETS[name].suffix != ".xlsx":
        st.code(content[:_CODE_SHOWN].decode(errors="ignore"), name, height=380)
