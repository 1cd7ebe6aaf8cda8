"""The one error that users see."""

import re
from functools import partial
from typing import Any

from blend.text import LANGUAGES, Message, english


class InputError(ValueError):
    """Bad input. The message is plain text that names the cause and the remedy."""

    def __init__(self, code: str, /, **figures: object) -> None:
        self.message = Message(code, **figures)
        super().__init__(english(code, **self.message.figures))

    def __str__(self) -> str:
        return str(self.message)

    def __reduce__(self) -> tuple[Any, ...]:
        # So that it can cross from a worker process.
        return partial(InputError, self.message.code, **self.message.figures), ()


def reason_for(error: OSError) -> Message | str:
    """The system words its own reasons in English."""
    if isinstance(error, FileNotFoundError):
        return Message("file.not_found")
    return Message("file.denied") if isinstance(error, PermissionError) else error.strerror or ""


def known_language(name: str | None) -> str | None:
    if name not in (None, *LANGUAGES):
        raise InputError("columns.one_of", option="language", allowed=LANGUAGES, value=name)
    return name


def not_loaded(error: ImportError | OSError) -> InputError:
    """A library that is missing, or that lacks one of the system's own."""
    code = (
        "install.runtime"
        if re.search(r"(?i)\bdll\b", f"{error} {error.__context__}")
        else "install.broken"
    )
    return InputError(code, reason=str(error).strip().partition("\n")[0])
