"""The pages, and what every one of them starts with."""

import threading
from pathlib import Path
from typing import Any

import streamlit as st

from blend.errors import InputError, not_loaded
from blend.study import warm_up
from blend.study.store import study_file
from blend.study.value import Study
from blend.text import Message, language, on_page, text
from blend.ui import followed_file, languages, tour, visitor
from blend.ui.components import controls, deliveries, gallery
from blend.ui.components.display import say
from blend.ui.desk import Desk, desk

HERE = Path(__file__).parent
PAGES = ("data", "threshold", "combine", "compare", "two_stage", "sign_off", "monitor")
_running = threading.local()


def _navigation() -> tuple[st.Page, str]:
    def page(name: str, **more: Any) -> st.Page:
        return st.Page(f"pages/{name}.py", title=text(f"page.{name}"), **more)

    pages = [page(n, default=True, url_path="home") if n == "threshold" else page(n) for n in PAGES]
    # The default page has no address of its own, but people guess this one.
    shown = st.navigation([*pages, page("threshold", visibility="hidden")], position="top")
    return shown, shown.url_path if shown.url_path in PAGES else "threshold"


def run() -> None:
    on_page.set(True)
    language.set(languages.chosen())
    st.set_page_config("Blend", str(HERE / "icon.svg"), layout="wide")
    page, name = _navigation()
    st.logo(str(HERE / "logo.svg"), size="large")
    own, plumbing = desk(), st.container(key="plumbing")
    try:
        with plumbing:
            _prepare(own, name)
        _toolbar(own)
        tour.guide(own)
        followed_file.where_saved(own)
        _running.inside = True
        page.run()
    except InputError as error:
        say(str(error), "error")
    except ImportError as error:
        say(str(not_loaded(error)), "error")
    finally:
        _running.inside = False
        warm_up.once()


def _prepare(own: Desk, page: str) -> None:
    for sheet in ("style.css", "gallery.css"):
        st.html(HERE / sheet)
    with st.container(key="busy"), st.spinner(text("progress.working")):
        ready = visitor.greet(own)
        if visitor.drop_deleted(own):
            own.drop_gestures(Message("saving.deleted_elsewhere"))
        own.settle()
        if own.visitor is not None:
            followed_file.catch_up(own)
    visitor.announce(own)
    followed_file.watch(own)
    deliveries.start(own)
    gallery.start(own)
    if not ready:
        st.stop()
    if page != own.page:
        own.asked.clear()
        own.notice = own.notice if not own.page else None
    wanted, own.going_to, own.page = own.going_to, None, page
    if wanted in PAGES and wanted != page:
        st.switch_page(f"pages/{wanted}.py")


def _toolbar(own: Desk) -> None:
    with st.container(key="toolbar", horizontal=True, gap="xsmall", width="content"):
        looks: dict[str, Any] = {"type": "tertiary", "disabled": not own.history.past}
        controls.button("undo", text("toolbar.undo"), own.undo, icon=":material/undo:", **looks)
        looks["disabled"] = not own.history.future
        controls.button("redo", text("toolbar.redo"), own.redo, icon=":material/redo:", **looks)
        study = own.study
        deliveries.download(
            text("toolbar.download"),
            study_file.SUFFIX,
            lambda: study_file.to_bytes(study),
            "study",
            type="tertiary",
            help=text("toolbar.download_help"),
        )
        languages.control(own)
    with st.container(key="notices"):
        if own.notice is not None:
            say(str(own.notice), "error")
        if (reason := visitor.unsaved(own)) is not None:
            say(text("saving.failed", reason=reason), "warning")


def start() -> Study:
    """Each page's first call. A deep link to a cold server runs the page without `app.py`."""
    if not getattr(_running, "inside", False):
        _navigation()
        st.rerun()
    return desk().study
