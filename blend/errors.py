"""The one error that users see."""

import re
from functools import partial
from typing import Any

from blend.text import Message, english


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


def not_loaded(error: ImportError | OSError) -> InputError:
    """A library that is missing, or that lacks one of the system's own."""
    code = (
        "install.runtime"
        if re.search(r"(?i)\bdll\b", f"{error} {error.__context__}")
        else "install.broken"
    )
    return InputError(code, reason=str(error).strip().partition("\n")[0])
