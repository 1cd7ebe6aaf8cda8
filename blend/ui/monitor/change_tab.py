"""The released rule against a candidate, on the loaded parts."""

from functools import partial

import streamlit as st

from blend.study import releases
from blend.study.answers import Change
from blend.study.choices import Candidate, Rule
from blend.study.value import Study
from blend.text import retold, text
from blend.ui.components import controls, deliveries, gallery, header, rule_actions, uploads
from blend.ui.components.display import row, say, table
from blend.ui.desk import desk
from blend.views import changing, sentences


def _choice(study: Study, rule: Rule) -> Candidate | None:
    which = releases.candidate(study, rule)
    with row():
        if which is not None:
            controls.select(
                "change.which",
                {key: retold(name) for key, name in releases.candidates(study, rule).items()},
                which,
                controls.chooses("candidate"),
                50,
                width=340,
            )
        with st.popover(text("change.open")):
            uploads.uploader(
                "change.upload",
                lambda now, sources, _: releases.with_candidate_file(now, sources[0]),
                type="json",
                accept_multiple_files=False,
            )
        say(sentences.described(study.data), "quiet")
    return which


def _release(result: Change, name: str, note: str) -> None:
    """Unless the candidate is better, that takes a second click."""

    def release() -> None:
        desk().edit(partial(releases.with_release, rule=result.candidate, name=name, note=note))
        desk().set_view("monitor_tab", "history")

    key = f"release {result.candidate.as_run}"
    if result.status == "better":
        controls.button(key, text("change.release"), release)
        return
    with st.popover(text("change.release")):
        say(text("change.not_better"), "warning")
        controls.button(key, text("change.anyway"), release)


def show(study: Study, rule: Rule) -> None:
    if (which := _choice(study, rule)) is None or study.data.ng is None:
        say(text("change.how"), "note")
        controls.link("own files", text("header.own_files"), "data", {"source": "files"})
        return
    result, name = releases.change(study, rule, which), releases.candidates(study, rule)[which]
    headline = changing.headline(result)
    with st.container(gap="xsmall"):
        say("\n".join(changing.reasons(result)), changing.tone(result), headline)
        say(changing.rules(result)[1], "formula")
        header.findings(result.data, header.grave(study.main))

    def report() -> bytes:
        album = desk().showcase.album(result.data)
        return changing.report(
            result, releases.history(study), study.choices.fields, album
        ).encode()

    with row():
        deliveries.download(text("sign.report"), "change-report.html", report, type="primary")
        deliveries.download_table(text("change.download"), "changed-parts.csv", result.table)
        rule_actions.save(lambda: result.candidate)
        _release(result, name, headline)
    listing, names = releases.listing(result), list(result.rows)
    for pair in (names[:2], names[2:]):
        gallery.whole(pair[0], result, listing, {each: text(f"heading.{each}") for each in pair}, 1)
    if not result.by_kind.empty:
        table(changing.by_kind(result))
