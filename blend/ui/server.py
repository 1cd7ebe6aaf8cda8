"""What the browser fetches beside the page: a few parts at a time, and their pictures.

A drag cannot wait for a run of the page. Each address holds a secret that only its tab knows.
"""

import os
import sys
import threading
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

import streamlit as st
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from blend.errors import InputError
from blend.text import LANGUAGES, speaking, text

if TYPE_CHECKING:
    from blend.ui.showcase import Showcase

_MOST_SENT = 300_000_000
showcases: "WeakValueDictionary[str, Showcase]" = WeakValueDictionary()


def served(path: str) -> str:
    base = str(st.get_option("server.baseUrlPath")).strip("/")
    return f"/{base}{path}" if base else path


async def _answer(request: Request) -> Response:
    if (showcase := showcases.get(request.path_params["secret"])) is None:
        raise HTTPException(404)
    sent = bytearray()
    async for piece in request.stream():
        sent += piece
        if len(sent) > _MOST_SENT:
            raise HTTPException(413)
    try:
        what, asked = request.path_params["what"], dict(request.query_params)
        found = await run_in_threadpool(
            showcase.answer, what, asked, bytes(sent) if request.method == "POST" else None
        )
    except (LookupError, ValueError) as error:
        raise HTTPException(400) from error
    kind = "image/jpeg" if isinstance(found, bytes) else "application/json"
    headers = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}
    return Response(found, media_type=kind, headers=headers)


def routes() -> list[Route]:
    return [Route(served("/parts/{secret}/{what}"), _answer, methods=["GET", "POST"])]


def _announce() -> None:
    """Prints the owner's address, and opens it."""
    from blend.study.store import owner

    host = st.get_option("server.address")
    host = "127.0.0.1" if host in (None, "", "0.0.0.0", "::") else host
    scheme = "https" if st.get_option("server.sslCertFile") else "http"
    address = f"{scheme}://{host}:{st.get_option('server.port')}{served('/')}"
    wanted = os.environ.get("BLEND_LANGUAGE")
    try:
        with speaking(wanted if wanted in LANGUAGES else None):
            print(text("saving.address", address=f"{address}?token={owner.token()}"), flush=True)
    except InputError as error:
        print(error, file=sys.stderr)
    if not st.get_option("server.headless"):
        webbrowser.open(f"{address}?token={owner.ticket()}")


@asynccontextmanager
async def opening_the_browser(_: object) -> AsyncIterator[None]:
    """Streamlit leaves that to an app that has routes of its own."""
    threading.Thread(target=_announce, daemon=True).start()
    yield
