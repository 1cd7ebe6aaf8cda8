"""The SQLite file under a study: compressed members, each named by the hash of its content."""

import hashlib
import os
import sqlite3
import stat
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa

from blend.reading.formats.any_file import STUDY_MARK

APPLICATION_ID = int.from_bytes(STUDY_MARK)
VERSION = 2
MEMBER_TABLES = (
    "CREATE TABLE members (name TEXT NOT NULL, piece INTEGER NOT NULL, size INTEGER NOT NULL, "
    "packed BLOB NOT NULL, PRIMARY KEY (name, piece))",
    "CREATE TABLE needs (member TEXT NOT NULL, needed TEXT NOT NULL, "
    "PRIMARY KEY (member, needed)) WITHOUT ROWID",
)
_PIECE = 1 << 24
"""In bytes. SQLite cannot hold a file of gigabytes in one value."""
_WAIT_SECONDS = 60
"""For another program to finish one read or one commit."""
_NAMES_ANOTHER_JOURNAL = bytes.fromhex("d9d505f920a163d7")
_SQLITE = b"SQLite format 3\0"
_LOG_MODE = slice(18, 20)
"""The header's bytes that tell a journal, 1, from a write-ahead log."""
_ZSTD = pa.Codec("zstd", 1)


class NewerFormatError(ValueError):
    def __init__(self, version: int) -> None:
        self.version = version


def name_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def journal_of(path: Path) -> Path:
    """Where SQLite keeps what it needs to take back a commit that was cut short."""
    return Path(f"{os.path.realpath(path)}-journal")


def log_of(path: Path) -> Path:
    """A write-ahead log. Blend keeps none, but SQLite would take its pages for the file's own."""
    return Path(f"{os.path.realpath(path)}-wal")


def _check_neighbours(path: Path) -> None:
    """Refuses what would lead SQLite to another file, which it would read or even delete."""
    if os.path.lexists(log_of(path)):
        raise ValueError(path)
    try:
        if not stat.S_ISREG(journal_of(path).lstat().st_mode):
            raise ValueError(path)
        with journal_of(path).open("rb") as journal:
            journal.seek(-len(_NAMES_ANOTHER_JOURNAL), os.SEEK_END)
            ending = journal.read()
    except OSError:
        return
    if ending == _NAMES_ANOTHER_JOURNAL:
        raise ValueError(path)


def error_code(error: BaseException) -> int:
    """SQLite's primary result code, or 0 for an error that is not from SQLite itself."""
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def _reachable(roots: str) -> str:
    """A query for the members that the query `roots` selects, with all that they need."""
    return (
        f"WITH RECURSIVE kept (name) AS ({roots} "
        "UNION SELECT needed FROM needs JOIN kept ON member = name) "
        "SELECT name FROM kept WHERE name IS NOT NULL"
    )


class Database:
    """One connection.

    While it is open, nothing else in this process may open and close the same file: on POSIX that
    would drop SQLite's locks.
    """

    def __init__(
        self, source: Path | bytes | None = None, *, create: bool = False, wait: bool = True
    ) -> None:
        """Of a file, of a file's content, or of a new database in memory."""
        address = "file::memory:"
        if isinstance(source, Path):
            _check_neighbours(source)
            # A share's host goes into the path, since SQLite takes no host in an address.
            path = Path(os.path.realpath(source)).as_uri().removeprefix("file://")
            address = f"file://{'' if path.startswith('/') else '//'}{path}"
            address += "?mode=rwc" if create else "?mode=rw"
        elif source is not None and source.startswith(_SQLITE) and source[_LOG_MODE] != b"\1\1":
            raise ValueError(source[_LOG_MODE])
        self._connection = sqlite3.connect(
            address, _WAIT_SECONDS if wait else 0, isolation_level=None, uri=True
        )
        self.execute = self._connection.execute
        self._connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, 2 * _PIECE)
        try:
            if isinstance(source, bytes):
                self._connection.deserialize(source)
            for setting in ("trusted_schema = OFF", "cell_size_check = ON", "secure_delete = ON"):
                self.execute(f"PRAGMA {setting}")
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._connection.close()

    def to_bytes(self) -> bytes:
        return self._connection.serialize()

    @contextmanager
    def transaction(self, *, writing: bool = False) -> Iterator[None]:
        """All that is read in it is of one moment, and all that is written counts or none does."""
        if writing and not self.value("PRAGMA page_count"):
            # Deleted data must not stay in the file, and this can be set only while it is empty.
            self.execute("PRAGMA auto_vacuum = FULL")
        self.execute("BEGIN IMMEDIATE" if writing else "BEGIN")
        try:
            yield
            self._connection.commit()
        finally:
            self._connection.rollback()

    def value(self, query: str, *values: object) -> object:
        """The first cell that the query gives, or None."""
        row = self.execute(query, values).fetchone()
        return row and row[0]

    @property
    def is_empty(self) -> bool:
        return not self.value("SELECT count(*) FROM sqlite_master")

    def create(self, tables: Sequence[str]) -> None:
        self.execute(f"PRAGMA application_id = {APPLICATION_ID}")
        self.execute(f"PRAGMA user_version = {VERSION}")
        for table in tables:
            self.execute(table)

    def check(self, tables: Sequence[str]) -> None:
        """Refuses any other schema, since a view or a trigger would be a stranger's code."""
        version = self.value("PRAGMA user_version")
        if self.value("PRAGMA application_id") != APPLICATION_ID:
            raise ValueError(version)
        if isinstance(version, int) and version > VERSION:
            raise NewerFormatError(version)
        if version != VERSION or self.value("PRAGMA journal_mode") == "wal":
            raise ValueError(version)
        found = self.execute("SELECT sql FROM sqlite_master WHERE sql IS NOT NULL")
        if {sql for (sql,) in found} != {*tables}:
            raise ValueError(version)

    def has(self, name: str) -> bool:
        return self.value("SELECT 1 FROM members WHERE name = ?", name) is not None

    def put(self, content: bytes, needs: Collection[str] = ()) -> str:
        """Stores a member that names those in `needs`, unless it is there, and gives its name."""
        if not self.has(name := name_of(content)):
            whole = memoryview(content)
            for number, start in enumerate(range(0, len(content) or 1, _PIECE)):
                piece = whole[start : start + _PIECE]
                row = name, number, len(piece), _ZSTD.compress(piece, asbytes=True)
                self.execute("INSERT INTO members VALUES (?, ?, ?, ?)", row)
            pairs = ((name, needed) for needed in needs)
            self._connection.executemany("INSERT OR IGNORE INTO needs VALUES (?, ?)", pairs)
        return name

    def get(self, name: str, most: float) -> bytes:
        """A member's content. It raises OverflowError before it would unpack more than `most`."""
        pieces = []
        query = "SELECT size, packed FROM members WHERE name = ? ORDER BY piece"
        for size, packed in self.execute(query, (name,)):
            if not 0 <= size <= _PIECE:
                raise ValueError(name)
            if (most := most - size) < 0:
                raise OverflowError(name)
            pieces.append(_ZSTD.decompress(packed, size, asbytes=True))
        return b"".join(pieces)

    def unpacked_size(self) -> float:
        return float(self.execute("SELECT total(max(size, 0)) FROM members").fetchone()[0])

    def size(self) -> int:
        """The bytes that the file takes once the transaction is over."""
        pages, free, each = (
            self.execute(f"PRAGMA {name}").fetchone()[0]
            for name in ("page_count", "freelist_count", "page_size")
        )
        return int((pages - free) * each)

    def needed_by(self, names: Collection[str]) -> set[str]:
        """These members, with all that they need."""
        found, waiting = set[str](), {*names}
        while waiting:
            found.add(name := waiting.pop())
            rows = self.execute("SELECT needed FROM needs WHERE member = ?", (name,))
            waiting |= {needed for (needed,) in rows} - found
        return found

    def needing(self, names: Collection[str]) -> set[str]:
        """These members, with all that need one of them."""
        found, pairs = {*names}, self.execute("SELECT member, needed FROM needs").fetchall()
        while more := {member for member, needed in pairs if needed in found} - found:
            found |= more
        return found

    def is_sound(self, roots: str) -> bool:
        """Whether just the members are here that those of the query `roots` need.

        No hash guards the links, and a sweep along damaged ones would delete what is needed.
        """
        names = "SELECT name FROM members NOT INDEXED"
        return not self.value(
            f"SELECT EXISTS ({names} WHERE name NOT IN ({_reachable(roots)})) OR EXISTS "
            f"(SELECT 1 FROM needs WHERE member NOT IN ({names}) OR needed NOT IN ({names}))"
        )

    def sweep(self, roots: str) -> None:
        """Deletes every member that is not needed by those which the query `roots` selects."""
        self.execute(f"DELETE FROM members WHERE name NOT IN ({_reachable(roots)})")
        self.execute("DELETE FROM needs WHERE member NOT IN (SELECT name FROM members)")
