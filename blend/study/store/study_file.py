"""The study file: opening it, and changing it so that nobody's work is lost."""

import io
import os
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from blend.errors import InputError, reason_for
from blend.study.choices import Source
from blend.study.merging import merged
from blend.study.store import format1, lock, members
from blend.study.store.database import MEMBER_TABLES, Database, error_code, journal_of, log_of
from blend.study.store.description import Reader, Writer, member_name
from blend.study.store.figures import with_possible_figures
from blend.study.store.members import Members, refusing
from blend.study.value import Study
from blend.writing import (
    check_writable,
    draft_mode,
    is_stream,
    remove_drafts,
    replacing,
    write_atomically,
    write_errors,
)

SUFFIX = ".study"
WAIT_SECONDS = 1800
"""For another command to finish with the study. One that has been suspended never does."""
_TABLES = (
    *MEMBER_TABLES,
    "CREATE TABLE head (name TEXT NOT NULL)",
    # The heads that this one grew from. A backup that is copied over the file lacks the latest.
    "CREATE TABLE earlier (name TEXT PRIMARY KEY) WITHOUT ROWID",
)
_ADD_EARLIER = "INSERT OR IGNORE INTO earlier VALUES (?)"
_HEAD = "SELECT name FROM head"
_MOST_IN_MEMORY = 1_500_000_000
"""SQLite gives a database of up to 2 GB as bytes."""
_LONGEST_NAME = 255
"""In bytes, on the usual file systems."""


def is_study(name: object) -> bool:
    path = name.path if isinstance(name, Source) else name
    return isinstance(path, str | os.PathLike) and Path(path).suffix.lower() == SUFFIX


def head_of(source: Path | bytes) -> str | None:
    """A name for the study's present state, which is quick to get. None if it is no database."""
    try:
        with closing(Database(source)) as database, database.transaction():
            database.check(_TABLES)
            return str(database.value(_HEAD))
    except sqlite3.DatabaseError as error:
        if error_code(error) != sqlite3.SQLITE_NOTADB:
            raise
        return None


def earlier_heads(source: Path | bytes) -> set[str]:
    """The states that the study in a database has passed through."""
    with closing(Database(source)) as database, database.transaction():
        database.check(_TABLES)
        return {str(name) for (name,) in database.execute("SELECT name FROM earlier")}


def study_in(source: Path | bytes, known: Iterable[Study]) -> Study:
    """The study in a file of any format. Call it under `refusing`."""
    if source == b"" or head_of(source) is None:
        with io.BytesIO(source) if isinstance(source, bytes) else source.open("rb") as file:
            return with_possible_figures(format1.read(file))
    with closing(Database(source)) as database, database.transaction():
        database.check(_TABLES)
        if database.unpacked_size() > members.MAX_BYTES:
            raise OverflowError(members.MAX_BYTES)
        study = Reader(Members(database.get), known).study(str(database.value(_HEAD)))
    return with_possible_figures(study)


def read(where: str | os.PathLike[str] | Source, known: Iterable[Study] = ()) -> Study:
    """The study in a file or an upload. What it shares with those in `known` is not read again."""
    source = where if isinstance(where, Source) else Source(os.fspath(where))
    if source.content is not None:
        with refusing(source.name):
            return study_in(source.content, known)
    path = Path(source.path)
    try:
        # SQLite gives one reason for every file that it cannot open.
        held = None if path.is_file() and os.access(path, os.R_OK) else path.read_bytes()
    except OSError as error:
        raise InputError("study.unreadable", path=source.path, reason=reason_for(error)) from error
    with refusing(source.name):
        study = study_in(path if held is None else held, known)
    return replace(study, last_seen={os.path.realpath(path): study})


def _fill(database: Database, study: Study, earlier: Iterable[str] = ()) -> None:
    with database.transaction(writing=True):
        database.create(_TABLES)
        database.execute("INSERT INTO head VALUES (?)", (Writer(database).study(study),))
        for name in sorted(earlier):
            database.execute(_ADD_EARLIER, (name,))


def to_bytes(study: Study, earlier: Iterable[str] = ()) -> bytes:
    with closing(Database()) as database:
        _fill(database, study, earlier)
        return database.to_bytes()


def _write_whole(study: Study, path: str | Path, earlier: Iterable[str]) -> None:
    if sum(study.sizes().values()) <= _MOST_IN_MEMORY:
        write_atomically(path, to_bytes(study, earlier))
        return
    target = Path(os.path.realpath(path))
    with write_errors(path), replacing(target) as draft:
        draft.touch(draft_mode(target), exist_ok=False)
        with closing(Database(draft)) as database:
            # A draft that is cut short is thrown away, so it needs no journal file.
            database.execute("PRAGMA journal_mode = MEMORY")
            _fill(database, study, earlier)


def _stamp(target: Path) -> tuple[int, ...] | None:
    """What tells that a file has been made, replaced or written to."""
    if not target.exists():
        return None
    found = target.stat()
    return found.st_ino, found.st_size, found.st_mtime_ns


def _can_have_a_journal(target: Path) -> bool:
    """A journal goes by one of a file's names, so under another the file would be damaged."""
    fits = len(os.fsencode(journal_of(target).name)) <= _LONGEST_NAME
    return fits and target.stat().st_nlink == 1


class Editing:
    """A study file that no other program changes meanwhile.

    That is checked all the same: a drive may not share locks, and a file may be copied over.
    """

    def __init__(self, path: str | Path) -> None:
        self.path, self._target = path, Path(os.path.realpath(path))
        self._head: str | None = None
        self._as_converted: str | None = None
        self._merged_in: Study | None = None
        self._stamp = _stamp(self._target)
        self.study: Study | None = None
        """What the file holds, once it has been loaded."""

    def load(self, known: Iterable[Study] = ()) -> Study | None:
        """None if there is no such file yet."""
        if self._target.exists():
            head = None
            # Taken before the study, so that a change in between is noticed. `read` words faults.
            with suppress(InputError), refusing(self._target.name):
                head = head_of(self._target)
            self._stamp = _stamp(self._target)
            self.study = read(self.path, known)
            self._head = head
            if head is None and sum(self.study.sizes().values()) <= _MOST_IN_MEMORY:
                self._as_converted = head_of(to_bytes(self.study))
        return self.study

    def with_changes_of(self, study: Study) -> Study | None:
        """The file's study with what has been done to this one since it was read from it."""
        base = study.last_seen.get(str(self._target))
        if self.study is None:
            self._merged_in = study
        if base is None or self.study is None:
            return None
        name = member_name(base)
        if self.study.id != study.id or (name is not None and name not in self._states()):
            raise InputError("study.replaced", path=self.path)
        self._merged_in = study
        return merged(base, study, self.study)

    def has_passed_through(self, study: Study) -> bool:
        """Whether that is an unchanged copy of the file, as it is or as it once was."""
        copies = (member_name(each) for each in study.last_seen.values() if each == study)
        return not self._states().isdisjoint(copies)

    def note_saved(self, study: Study) -> None:
        """From here on, only later changes to this study count as its own."""
        # Studies that were made from it before still differ from the file by their own changes.
        seen = {**study.last_seen, str(self._target): replace(study, last_seen={})}
        object.__setattr__(study, "last_seen", seen)

    def keep(self, study: Study, *, grew_from_it: bool = True) -> None:
        """Makes this the file's study. After a kill or a full disk, the file is as it was."""
        if study != self.study:
            self._write(study, grew_from_it)
        if self._merged_in is not None and self._merged_in.id == study.id:
            self.note_saved(self._merged_in)

    def _write(self, study: Study, grew_from_it: bool) -> None:
        try:
            in_place = grew_from_it and self._head and _can_have_a_journal(self._target)
            if not (in_place and self._change(study)):
                self._replace(study, self._states() if grew_from_it else set())
            self._stamp = _stamp(self._target)
        except (sqlite3.Error, OSError) as error:
            raise InputError("write.failed", path=self.path, reason=reason_of(error)) from error
        self.study = study

    def _change(self, study: Study) -> bool:
        """Writes what is new into the file. False if damage that reading missed forbids that."""
        try:
            with closing(Database(self._target)) as database, database.transaction(writing=True):
                if database.value(_HEAD) != self._head:
                    raise InputError("study.changed_meanwhile", path=self.path)
                if not database.is_sound(_HEAD):
                    return False
                if (head := Writer(database).study(study)) != self._head:
                    database.execute("UPDATE head SET name = ?", (head,))
                    database.execute(_ADD_EARLIER, (self._head,))
                    database.sweep(_HEAD)
        except sqlite3.DatabaseError as error:
            # A damaged header can mark the file as one to be read only.
            if error_code(error) not in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_READONLY):
                raise
            self._stamp = _stamp(self._target)
            return False
        self._head = head
        return True

    def _states(self) -> set[str]:
        """The file's head and those before it. Format 1 has the head that it would convert to."""
        if self._head is not None:
            with suppress(InputError), refusing(self._target.name):
                return {self._head, *earlier_heads(self._target)}
        return set(filter(None, [self._head, self._as_converted]))

    def _replace(self, study: Study, earlier: Iterable[str]) -> None:
        check_writable(self.path)
        if _stamp(self._target) != self._stamp:
            raise InputError("study.changed_meanwhile", path=self.path)
        # SQLite would apply them to the new file.
        for leftover in filter(os.path.lexists, (journal_of(self._target), log_of(self._target))):
            leftover.unlink()
        _write_whole(study, self.path, earlier)
        self._head = None


def reason_of(error: sqlite3.Error | OSError) -> object:
    return reason_for(error) if isinstance(error, OSError) else str(error)


@contextmanager
def editing(
    path: str | Path,
    seconds: float | None = None,
    waiting: Callable[[float], None] = lambda _: None,
) -> Iterator[Editing]:
    """Waits its turn for up to `seconds`. Others can read the file meanwhile."""
    check_writable(path)
    target, seconds = Path(os.path.realpath(path)), WAIT_SECONDS if seconds is None else seconds
    with ExitStack() as held:
        with write_errors(path):
            try:
                held.enter_context(lock.holding(target, seconds, waiting))
            except TimeoutError:
                raise InputError("study.busy", path=path) from None
            remove_drafts(target)
            file = Editing(path)
        yield file


def save(study: Study, path: str | Path) -> None:
    """Any other file than the one that the study came from is replaced, as was asked."""
    if is_stream(path):
        write_atomically(path, to_bytes(study))
        return
    with editing(path) as file:
        try:
            file.load([*study.last_seen.values(), study])
        except InputError as error:
            if error.message.code != "study.damaged":
                raise
        together = file.with_changes_of(study)
        file.keep(together or study, grew_from_it=together is not None)
        file.note_saved(study)
