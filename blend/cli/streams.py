"""Standard output and errors, whatever their code page."""

import codecs
import os
import sys
from contextlib import suppress
from io import TextIOWrapper

_PLAINER = {
    "≥": ">=", "≤": "<=", "−": "-", "–": "-", "×": "x", "…": "...", "★": "*", "“": '"', "”": '"',
    "′": "'", "±": "+-", "→": "->", "←": "<-",
}  # fmt: skip


def _plainer(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    letter = error.object[error.start]
    return _PLAINER.get(letter) or letter.encode(
        "ascii", "backslashreplace"
    ).decode(), error.start + 1


def prepare(language: str | None) -> None:
    """The next program reads by the code page, so that stays unless it lacks the language."""
    codecs.register_error("blend", _plainer)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, TextIOWrapper):
            lacks = language == "ja" and not "あ".encode(stream.encoding, "ignore")
            stream.reconfigure(encoding="utf-8" if lacks else None, errors="blend")


def give_up_output() -> None:
    """Python would otherwise complain again, as it flushes at exit."""
    with suppress(OSError):
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
