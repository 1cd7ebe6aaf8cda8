"""What the pages say about the loaded data, before any result."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NoReturn

import streamlit as st

from blend.data.dataset import Dataset, Finding
from blend.data.examples import example
from blend.study import correcting, intake
from blend.study.batch import Batch
from blend.study.value import Study, findings_of
from blend.text import text
from blend.ui import tour
from blend.ui.components import controls, deliveries
from blend.ui.components.display import row, say
from blend.ui.desk import desk
from blend.views import sentences

_PLAIN = {
    "labels", "unused", "skipped", "sheet", "filter", "long_form", "paired", "stacked", "by_file",
    "classes", "confidence", "lots", "views", "repeats", "no_row", "verdicts", "own_verdict",
    "corrected",
}  # fmt: skip
_GRAVE = {
    "left_out", "conflicting_labels", "reversed", "giveaway", "only_ok", "only_ng", "set_aside",
    "several_rows", "collapsed_ids", "maybe_confidence", "other_order", "hidden",
    "side_by_side", "repeated_ids", "unfitting",
}  # fmt: skip


def example_button(name: str, label: str, **more: Any) -> None:
    load = controls.does(lambda study: intake.with_data(study, example(name)))
    controls.button(f"example {name} {more.get('type')}", label, load, **more)


def _remedy(data: Dataset, finding: Finding) -> None:
    column = finding.column or ""
    if finding.code == "reversed":
        flip = partial(intake.with_direction, model=column, lower=column not in data.lower_is_ng)
        controls.button(f"flip {column}", text("header.flip"), controls.does(flip))
    if finding.code == "giveaway" and len(data.inputs) > 1:
        drop = partial(intake.without_column, column=column)
        controls.button(f"drop {column}", text("header.drop"), controls.does(drop))
    if finding.code == "unfitting":
        forget = controls.does(correcting.without_unfitting)
        controls.button("forget corrections", text("correction.forget"), forget)


def findings(data: Dataset, found: Sequence[Finding], of: str = "") -> None:
    """`of` names other parts than the study's own, which are corrected through those."""
    for finding in found:
        with row("center"):
            said = text("finding.of", name=data.name, text=finding.text) if of else finding.text
            say(said, "note" if finding.code in _PLAIN else "warning")
            if not of:
                _remedy(data, finding)
            if finding.code == "left_out" and data.left_out is not None:
                name = "-".join(filter(None, (of, "left-out.csv")))
                deliveries.download_table(text("header.left_out"), name, data.left_out.copy)


def grave(batch: Batch) -> list[Finding]:
    """The findings that would spoil a result."""
    return [finding for finding in findings_of(batch) if finding.code in _GRAVE]


def about_files(batch: Batch) -> list[Finding]:
    """The findings to show beside the uploader: the grave ones, and a request for labels."""
    return [each for each in findings_of(batch) if each.code in (*_GRAVE, "no_labels")]


def fold_findings(batch: Batch, of: str = "") -> list[Finding]:
    """Puts the findings away in a popover, except the grave ones, which it gives."""
    found, serious = findings_of(batch), grave(batch)
    if folded := [finding for finding in found if finding not in serious]:
        n = sum(finding.code not in _PLAIN for finding in folded)
        code = (
            "header.how_read" if not n else "header.more_findings" if serious else "header.findings"
        )
        looks: dict[str, Any] = {"icon": ":material/warning:"} if n else {"type": "tertiary"}
        with st.popover(text(code, n=n), help=text("header.findings_help"), **looks):
            findings(batch.parts, folded, of)
    return serious


def show(study: Study, *, on_data_page: bool = False, said: Sequence[Finding] = ()) -> None:
    own = desk()
    if tour.is_on(own) and not on_data_page:
        return
    # With the user's own data, the way in has done its work.
    invite = study.is_example
    with row("center"):
        say(sentences.described(study.data), "lead" if on_data_page else "quiet")
        shown = findings_of(study.main) if on_data_page else fold_findings(study.main)
        if (invite or on_data_page) and not tour.is_on(own):
            looks = {"icon": ":material/explore:", "type": "secondary" if invite else "tertiary"}
            controls.button("tour start", text("tour.start"), partial(tour.go, own, 0), **looks)
        if invite and not on_data_page:
            looks = {"icon": ":material/upload:", "type": "primary"}
            controls.link(
                "own files", text("header.own_files"), "data", {"source": "files"}, **looks
            )
    # Always present, so that what follows keeps its place and is not drawn anew.
    with st.container(gap="xsmall"):
        if study.pending is not None and study.pending.files and not on_data_page:
            say(text("header.pending"), "warning")
        findings(study.data, [finding for finding in shown if finding not in said])


def dead_end(reason: str, example_name: str) -> NoReturn:
    """Say what is missing, and offer data that has it."""
    say(reason, "note")
    label = text("header.try", title=text(f"examples.{example_name}"))
    example_button(example_name, label, type="primary")
    st.stop()


def need_labels(study: Study, example_name: str, *, both: bool = True) -> None:
    data = study.data
    if data.ng is None:
        dead_end(text("header.no_labels"), example_name)
    if both and not (data.n_ok and data.n_ng):
        dead_end(text("header.one_class"), example_name)
