"""Reading a study's members: each checked against its name, and all of them within one cap."""

import sqlite3
import struct
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import msgspec
import pyarrow as pa

from blend.errors import InputError
from blend.study.store import columns
from blend.study.store.database import VERSION, NewerFormatError, error_code, name_of

MAX_BYTES = 16 * 10**9
MAX_RECORD_BYTES = 500_000_000
_DAMAGE = (
    ValueError, LookupError, TypeError, EOFError, RecursionError, RuntimeError, OSError,
    struct.error, zipfile.BadZipFile, zlib.error, msgspec.MsgspecError, pa.ArrowException,
    sqlite3.DatabaseError,
)  # fmt: skip
_NO_DAMAGE = (
    sqlite3.SQLITE_BUSY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_READONLY,
    sqlite3.SQLITE_FULL,
)  # fmt: skip

Unpack = Callable[[str, float], bytes]
"""Gives a member by its name, or raises OverflowError if it has more than so many bytes."""


class Members:
    def __init__(self, unpack: Unpack) -> None:
        self._unpack, self._room = unpack, MAX_BYTES
        self._files: dict[str, bytes] = {}

    def _spend(self, size: int) -> None:
        self._room -= max(size, 0)
        if self._room < 0:
            raise OverflowError(size)

    def _read(self, name: str, most: float = float("inf")) -> bytes:
        """A member counts toward the cap each time that it is read."""
        if len(name) != 64 or not name.isalnum():
            raise ValueError(name)
        content = self._unpack(name, min(most, self._room))
        self._spend(len(content))
        if name_of(content) != name:
            raise ValueError(name)
        return content

    def content(self, name: str) -> bytes:
        """A file's bytes. Named again, they count again, but are not unpacked again."""
        if name in self._files:
            self._spend(len(self._files[name]))
        else:
            self._files[name] = self._read(name)
        return self._files[name]

    def record(self, name: str) -> bytes:
        return self._read(name, MAX_RECORD_BYTES)

    def columns(self, name: str) -> list[pa.ChunkedArray]:
        return columns.from_stream(self._read(name), self._spend)


class Refusal(InputError):
    """Why a study cannot be opened."""


@contextmanager
def refusing(name: str) -> Iterator[None]:
    """Turns whatever goes wrong in reading a study into a message that names it."""
    try:
        yield
    except Refusal:
        raise
    except NewerFormatError as error:
        raise Refusal("study.newer", file=name, version=error.version, known=VERSION) from error
    except (OverflowError, MemoryError) as error:
        raise Refusal("study.too_large", file=name, limit=MAX_BYTES // 10**9) from error
    except _DAMAGE as error:
        if error_code(error) in _NO_DAMAGE:
            raise Refusal("study.unreadable", path=name, reason=str(error)) from error
        raise Refusal("study.damaged", file=name) from error
