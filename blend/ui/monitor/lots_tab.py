"""Production lots over time."""

from collections.abc import Sequence
from functools import partial

import streamlit as st

from blend.study import production
from blend.study.choices import Rule
from blend.study.records import DataFile
from blend.study.value import Study
from blend.text import retold, text
from blend.ui.components import controls, deliveries, uploads
from blend.ui.components.browser import chart
from blend.ui.components.display import Tone, row, say, table
from blend.views import verdict_text, watching

_SAID_OPEN = 2


def _uploader(code: str) -> None:
    uploads.uploader(code, lambda now, sources, _: production.with_sources(now, sources))


def simulation(study: Study) -> None:
    if study.is_example:
        controls.button(
            "simulate lots", text("monitor.simulate"), controls.does(production.with_simulated)
        )


def show(study: Study, rule: Rule) -> None:
    if not (files := production.watched_for(study, rule)):
        _uploader("monitor.upload")
        simulation(study)
        return
    result = production.shown(study, rule)
    changes, audit = watching.changes(result), watching.audit(result)
    with st.container(gap="xsmall"):
        tone: Tone = (
            "error" if result.alarms[-1] or result.broken else "note" if changes else "good"
        )
        say("\n".join(changes[:_SAID_OPEN]), tone, watching.headline(result))
        if result.verdict is not None:
            own = verdict_text.tone(result.verdict)
            say("\n".join(audit), "note" if own == "good" and tone == "error" else own)
        for finding in result.findings:
            say(finding.text, "warning")
    left, right = st.columns(2)
    with left:
        chart(watching.control_chart(result), "control", text("monitor.chart"))
    inputs = watching.inputs(result)
    column, changed = controls.viewed("watched input", "")
    column = column if column in inputs else next(iter(inputs), "")
    if column:
        with right:
            chart(watching.percentiles(result, column), "percentiles", text("monitor.percentiles"))
    with row():
        with st.popover(text("monitor.add"), icon=":material/add:"):
            _uploader("monitor.upload_more")
        deliveries.download_table(text("monitor.download"), "lots.csv", result.table)
        st.space("stretch")
        if len(inputs) > 1:
            controls.select(
                "monitor.input",
                inputs,
                column,
                changed,
                30,
                width=240,
                label_visibility="collapsed",
            )
    for said in changes[_SAID_OPEN:][:20]:
        say(said, "note")
    table(watching.lots(result).iloc[::-1], height=250 if len(result.lots) > 6 else "content")
    _removal(rule, [file for file, _ in files])


def _removal(rule: Rule, files: Sequence[DataFile]) -> None:
    titles = {each.id: retold(each.name) for each in files}
    shown, changed = controls.viewed("watched file", "")
    shown = shown if shown in titles else files[-1].id
    with row():
        controls.select("monitor.file", titles, shown, changed, 50, width=340)
        remove = controls.does(partial(production.without, rule=rule, file_id=shown))
        controls.button(f"unwatch {shown}", text("files.remove"), remove)
