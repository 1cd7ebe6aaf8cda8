"""The page's language: the user's own choice, else that of `--language`, else the browser's."""

import os

import streamlit as st

from blend.text import LANGUAGES, language, speaking, text
from blend.ui.components import controls
from blend.ui.desk import Desk


def usual() -> str:
    browser = (st.context.locale or "").lower().partition("-")[0]
    return next(
        name for name in (os.environ.get("BLEND_LANGUAGE"), browser, "en") if name in LANGUAGES
    )


def chosen() -> str:
    """A choice holds only against the language that it was made in place of."""
    own, _, in_place_of = str(st.context.cookies.get("blend_language", "")).partition("-")
    return own if own in LANGUAGES and in_place_of == usual() else usual()


def control(own: Desk) -> None:
    """The browser keeps the choice and loads the page again, which brings the work back."""
    other = next(name for name in LANGUAGES if name != language.get())
    with speaking(other):
        name = text("toolbar.language")

    def switch() -> None:
        own.language_wanted = f"{other}-{usual()}"

    controls.button("language", name, switch, type="tertiary")
