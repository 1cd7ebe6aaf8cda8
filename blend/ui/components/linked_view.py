"""The linked histogram and ROC view."""

from collections.abc import Callable, Mapping
from typing import Any

import streamlit as st

from blend.study.answers import Confusion, Curve
from blend.study.draft import Dial, Draft
from blend.study.value import Study
from blend.text import language, section, text
from blend.ui.components import gallery
from blend.ui.components.browser import Listener, component, plotly_url
from blend.ui.components.display import say
from blend.ui.desk import desk
from blend.views import live, sentences


def show(
    study: Study,
    dial: Dial,
    name: str,
    moved: Callable[[Study, list[float]], Study],
    *,
    behind: Mapping[str, Curve] | None = None,
    judged: bool = False,
) -> None:
    """`moved` gets the one or two thresholds in the score's own units.

    Where the rule is `judged`, the verdict has the one bound on each rate, so none is shown here.
    """
    own = desk()

    def heard(move: dict[str, Any]) -> None:
        if move.get("typed") is not None:
            dial.check_typed(float(move["typed"]))
        own.edit(lambda now: moved(now, [float(value) for value in move["thresholds"]]))

    listener = Listener.on("linked", (dial.key, dial.sign), heard)
    data = {
        "view": study.cached(
            "view",
            (dial.key, name, language.get()),
            lambda: live.view(dial, name, behind or {}, banded=not judged),
        ),
        "state": live.state(dial, study.choices.line, listener.serial),
        "address": listener.address,
        "plotly": plotly_url(),
        "judged": judged,
        "listing": gallery.offered(dial.key, dial.listing),
        "setup": gallery.setup(),
        "words": _words(dial, judged),
    }
    scripts = "plotly.js", "send.js", "parts.js", "strips.js", "counts.js"
    component("linked", *scripts, html="linked_panel.html")(
        key="linked", data=data, on_gesture_change=lambda: None
    )


def _words(dial: Dial, judged: bool) -> dict[str, str]:
    words = section("linked") | ({} if dial.curve.effects == (1, 1) else section("linked_rows"))
    headlines = section("linked_rows") if judged else ()
    return words | {name: text("sign.on_loaded", said=words[name]) for name in headlines}


def limit_caveat(draft: Draft, counts: Confusion | None = None) -> None:
    """The place is held either way, so that the buttons under it are not drawn anew."""
    goal, place = draft.study.goal, st.empty()
    if goal.kind == "escape" and not draft.by_hand:
        with place:
            say(
                sentences.seen_not_shown(
                    counts or draft.counts, goal.value, draft.study.data.effects[0]
                ),
                "note",
            )
