"""The released rule against a candidate, on the loaded parts."""

from functools import partial

import streamlit as st

from blend.study import releases
from blend.study.choices import Rule
from blend.study.value import Study
from blend.text import text
from blend.ui.components import controls, deliveries, gallery, header, rule_actions, uploads
from blend.ui.components.display import row, say, table
from blend.ui.desk import desk
from blend.views import changing, sentences


def _choice(study: Study, rule: Rule) -> int | str | None:
    which = releases.candidate(study, rule)
    with row():
        if which is not None:
            controls.select(
                "change.which",
                releases.candidates(study, rule),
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
        return changing.report(result, study.releases, study.choices.fields, album).encode()

    with row():
        deliveries.download(text("sign.report"), "change-report.html", report, type="primary")
        deliveries.download_table(text("change.download"), "changed-parts.csv", result.table)
        rule_actions.save(lambda: result.candidate)
        release = partial(releases.releasing, rule=result.candidate, name=name, note=headline)
        controls.button(
            f"release {result.candidate.as_run}", text("change.release"), controls.does(release)
        )
    listing, names = releases.listing(result), list(result.rows)
    for pair in (names[:2], names[2:]):
        gallery.whole(pair[0], result, listing, {each: text(f"heading.{each}") for each in pair}, 1)
    if not result.by_kind.empty:
        table(changing.by_kind(result))
