"""A file on disk or in memory."""

import io
import os
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import BinaryIO, Literal

Holds = Literal["any", "ok", "ng"]
"""A file of one class needs no label column."""


@dataclass(frozen=True, eq=False)
class Source:
    path: str
    content: bytes | None = None
    """An upload or pasted cells; None for a file on disk."""

    @property
    def name(self) -> str:
        last = PurePosixPath(self.path.replace("\\", "/")).name
        # A path that is only a name is given itself, since Blend's own names carry their message.
        return self.path if last in ("", self.path) else last

    @property
    def size(self) -> int:
        with self.open() as file:
            return file.seek(0, os.SEEK_END)

    def open(self) -> BinaryIO:
        return Path(self.path).open("rb") if self.content is None else io.BytesIO(self.content)

    def head(self, size: int) -> bytes:
        with self.open() as file:
            return file.read(size)


@dataclass(frozen=True, eq=False)
class File:
    """A source, with what the user has said about it alone."""

    source: Source
    holds: Holds = "any"
    encoding: str | None = None
    sheet: str | None = None
