"""The one error that users see."""

from functools import partial
from typing import Any

from blend.text import Message


class InputError(ValueError):
    """Bad input. The message is plain text that names the cause and the remedy."""

    def __init__(self, code: str, /, **figures: object) -> None:
        self.message = Message(code, **figures)
        super().__init__(str(self.message))

    def __reduce__(self) -> tuple[Any, ...]:
        # So that it can cross from a worker process.
        return partial(InputError, self.message.code, **self.message.figures), ()
