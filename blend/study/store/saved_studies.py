"""Where the dashboard saves: one database with each visitor's studies and tabs, within one cap.

A saved study goes only when its visitor deletes it, or goes on from it.
"""

import hashlib
import secrets
import sqlite3
import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec

from blend.errors import InputError
from blend.study.choices import Stored
from blend.study.history import Sitting, Step
from blend.study.store import old_folder
from blend.study.store.database import MEMBER_TABLES, Database
from blend.study.store.description import Reader, Writer
from blend.study.store.members import Members, refusing
from blend.study.store.study_file import reason_of
from blend.study.store.tabs import StoredStep, StoredTab
from blend.text import text
from blend.text.stored import name_codes, with_names

_TABLES = (
    *MEMBER_TABLES,
    "CREATE TABLE entries (key TEXT PRIMARY KEY, visitor TEXT NOT NULL, root TEXT NOT NULL, "
    "entry BLOB NOT NULL, saved REAL NOT NULL)",
    "CREATE TABLE tabs (visitor TEXT NOT NULL, tab TEXT NOT NULL, root TEXT NOT NULL, "
    "saved REAL NOT NULL, PRIMARY KEY (visitor, tab))",
    # The ids of deleted steps and lines, so that no tab which still shows one writes it back.
    "CREATE TABLE deleted (id TEXT PRIMARY KEY)",
    "CREATE TABLE not_saving (visitor TEXT PRIMARY KEY)",
)
_ROOTS = "SELECT root FROM entries UNION SELECT root FROM tabs"
_SWITCH_OFF = "INSERT OR IGNORE INTO not_saving VALUES (?)"
_SWITCH_ON = "DELETE FROM not_saving WHERE visitor = ?"
_MOST_TABS = 200
"""Of one visitor. Every load of the page is another."""
_TAB_DAYS, _DAY = 90, 86_400
_SWEEP_EVERY = 100


class Recent(Stored, frozen=True):
    """An entry in the list of recent studies."""

    key: str
    name: str
    parts: int
    rules: int
    release: str
    """The id of the release that is on the line, or nothing."""
    saved: float
    step: StoredStep


def _settled(step_id: str) -> str:
    """The id of a step without its pending files."""
    return f"{step_id} settled"


def hashed(secret: str) -> str:
    """What is stored in place of a browser's secret."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()[:32]


@dataclass(frozen=True)
class _Home:
    """One visitor's part of the database, inside a transaction."""

    database: Database
    visitor: str

    @property
    def is_on(self) -> bool:
        return not self.database.value("SELECT 1 FROM not_saving WHERE visitor = ?", self.visitor)

    def deleted(self) -> set[str]:
        return {each for (each,) in self.database.execute("SELECT id FROM deleted")}

    def entries(self) -> list[Recent]:
        """The latest first."""
        query = "SELECT entry FROM entries WHERE visitor = ? ORDER BY saved DESC"
        rows = self.database.execute(query, (self.visitor,))
        pair = tuple[Recent, object]
        return [with_names(*msgspec.json.decode(entry, type=pair)) for (entry,) in rows]

    def put_entry(self, key: str, step: Step, saved: float) -> None:
        study, stored = step.study, StoredStep.of(step, Writer(self.database))
        release = study.releases[-1].id if study.releases else ""
        entry = Recent(key, study.data.name, len(study.data), study.n_rules, release, saved, stored)
        content = msgspec.json.encode((entry, name_codes(entry)), enc_hook=str)
        row = key, self.visitor, stored.root, content, saved
        self.database.execute("INSERT OR REPLACE INTO entries VALUES (?, ?, ?, ?, ?)", row)

    def list_study(self, step: Step, known: Collection[str]) -> None:
        """Takes the place of an entry at one of the `known` steps, unless a release would go."""
        known = {*known, *map(_settled, known)}
        entries, releases = self.entries(), {"", *(each.id for each in step.study.releases)}
        keys = [each.key for each in entries if each.step.id in known and each.release in releases]
        if step.study.pending:
            # Files that are still in question may start another study, and be deleted with it.
            step = replace(step, study=replace(step.study, pending=None), id=_settled(step.id))
        if keys or Writer(self.database).study(step.study) not in {e.step.root for e in entries}:
            self.put_entry(keys[0] if keys else secrets.token_hex(8), step, time.time())

    def tabs(self) -> list[tuple[str, str, float]]:
        """Each tab's name, member and time, the latest first."""
        query = "SELECT tab, root, saved FROM tabs WHERE visitor = ? ORDER BY saved DESC"
        return self.database.execute(query, (self.visitor,)).fetchall()

    def tab_at(self, root: str) -> StoredTab:
        return msgspec.json.decode(Members(self.database.get).record(root), type=StoredTab)

    def put_tab(self, name: str, tab: StoredTab | None, saved: float = 0) -> None:
        self.database.execute(
            "DELETE FROM tabs WHERE visitor = ? AND tab = ?", (self.visitor, name)
        )
        if tab is not None:
            root = self.database.put(msgspec.json.encode(tab), tab.roots)
            row = self.visitor, name, root, saved
            self.database.execute("INSERT INTO tabs VALUES (?, ?, ?, ?)", row)

    def delete(self, entry: Recent, in_memory: Sequence[Step]) -> None:
        """Also the steps, of any tab, that lead to it or from it, or that hold only its data."""
        self.database.execute("DELETE FROM entries WHERE key = ?", (entry.key,))
        others, own = [each.step for each in self.entries()], entry.step
        tabs = [(name, self.tab_at(root), saved) for name, root, saved in self.tabs()]
        steps = [own, *(step for _, tab, _ in tabs for step in tab.steps)]
        stored = {step.line for step in steps if step.study == own.study and not step.file}
        steps += [StoredStep.of(step, None) for step in in_memory]
        # A followed file is not deleted with a copy of it.
        steps = [step for step in steps if not step.file or step.line == own.line]
        members = self.database.needed_by([own.root])
        holders = self.database.needing(members - self.database.needed_by([s.root for s in others]))
        alike = [step for step in steps if (step.study, step.data) == (own.study, own.data)]
        lines = {step.line for step in alike if step.id == own.id}
        if not any((step.study, step.data) == (own.study, own.data) for step in others):
            lines = {step.line for step in alike}
        if own.study not in {step.study for step in others}:
            lines |= stored
        gone = {s.id for s in (*alike, *(s for s in steps if s.has_pending)) if s.root in holders}
        gone |= {step.id for step in steps if _settled(step.id) == own.id}
        # A line that two tabs took different ways goes on in another entry.
        gone = (gone | lines) - {name for step in others for name in (step.id, step.line)}
        for each in gone:
            self.database.execute("INSERT OR IGNORE INTO deleted VALUES (?)", (each,))
        for name, tab, saved in tabs:
            if (rest := tab.without(gone)) != tab:
                self.put_tab(name, rest, saved)


class SavedStudies:
    def __init__(self, path: Path, cap: int) -> None:
        self.path, self.cap = path, cap
        self._file = path / "saved.sqlite"
        self._deleted: set[str] = set()
        self._saves = 0

    def make_folder(self) -> None:
        """Only this account can read it."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.path.mkdir(0o700, exist_ok=True)
        self.path.chmod(0o700)

    @contextmanager
    def _changing(self, visitor: str) -> Iterator[_Home]:
        try:
            self.make_folder()
            with closing(Database(self._file, create=True)) as database:
                self._file.chmod(0o600)
                with database.transaction(writing=True):
                    if database.is_empty:
                        database.create(_TABLES)
                    with refusing(str(self._file)):
                        database.check(_TABLES)
                    yield _Home(database, hashed(visitor))
        except (sqlite3.Error, OSError) as error:
            raise InputError("write.failed", path=self.path, reason=reason_of(error)) from error

    @contextmanager
    def _reading(
        self, visitor: str, name: str = "", *, wait: bool = True
    ) -> Iterator[_Home | None]:
        """None while nothing has been saved."""
        with refusing(name or str(self._file)):
            if not self._file.exists():
                yield None
                return
            with closing(Database(self._file, wait=wait)) as database, database.transaction():
                if not database.is_empty:
                    database.check(_TABLES)
                yield None if database.is_empty else _Home(database, hashed(visitor))

    def welcome(self, visitor: str) -> None:
        """Takes over what the released Blend's folder of hashed files holds for this visitor."""
        if not (old := self.path / hashed(visitor)).is_dir():
            return
        found = old_folder.read(old)
        with self._changing(visitor) as home:
            # A kill after the commit leaves the folder, whose entries must not come twice.
            if not home.database.value("SELECT 1 FROM deleted WHERE id = ?", found.mark):
                for key, step, saved in found.entries:
                    home.put_entry(key, step, saved)
                for name, sitting, saved in found.tabs:
                    home.put_tab(name, StoredTab.of(sitting, Writer(home.database)), saved)
                if found.is_off:
                    home.database.execute(_SWITCH_OFF, (home.visitor,))
                home.database.execute("INSERT INTO deleted VALUES (?)", (found.mark,))
        found.remove()

    def hand_over(self, visitor: str, to: str) -> None:
        """One visitor's studies and tabs become another's, who is the same person."""
        with self._reading(visitor) as home:
            if home is None or not (home.entries() or home.tabs() or not home.is_on):
                return
        with self._changing(visitor) as home:
            if _Home(home.database, hashed(to)).tabs():
                # The owner is saving in another browser, which this one must not switch off.
                home.database.execute(_SWITCH_ON, (home.visitor,))
            for table in ("entries", "tabs", "not_saving"):
                query = f"UPDATE OR REPLACE {table} SET visitor = ? WHERE visitor = ?"
                home.database.execute(query, (hashed(to), home.visitor))

    def is_on(self, visitor: str) -> bool:
        with self._reading(visitor) as home:
            return home is None or home.is_on

    def switch(self, visitor: str, on: bool) -> None:
        """Off, no tab comes back either, since it would come back as it no longer is."""
        with self._changing(visitor) as home:
            if on:
                home.database.execute(_SWITCH_ON, (home.visitor,))
                return
            home.database.execute(_SWITCH_OFF, (home.visitor,))
            for name, *_ in home.tabs():
                home.put_tab(name, None)
            home.database.sweep(_ROOTS)

    def deleted(self) -> set[str]:
        """The ids of all deleted steps and lines. No click waits for it: saving checks again."""
        with suppress(InputError), self._reading("", wait=False) as home:
            self._deleted = home.deleted() if home else set()
        return self._deleted

    def save(self, visitor: str, tab: str, sitting: Sitting, known: Collection[str] | None) -> None:
        """With `known` the study is listed too, in place of an entry at one of those steps."""
        with self._changing(visitor) as home:
            deleted = home.deleted()
            if not home.is_on or (rest := sitting.without(deleted)) is None:
                return
            stored = StoredTab.of(rest, Writer(home.database))
            home.put_tab(hashed(tab), stored, time.time())
            if known is not None and not sitting.own.present.is_among(deleted):
                home.list_study(sitting.own.present, known)
            if self._saves % _SWEEP_EVERY == 0 or home.database.size() > self.cap:
                self._make_room(home, hashed(tab), stored)
            self._saves += 1

    def _make_room(self, home: _Home, name: str, tab: StoredTab) -> None:
        """Only Undo gives way, and no other visitor's of today. If it is too little, none does."""
        database = home.database
        database.execute("DELETE FROM tabs WHERE saved < ?", (time.time() - _TAB_DAYS * _DAY,))
        for old, *_ in home.tabs()[_MOST_TABS:]:
            home.put_tab(old, None)
        database.sweep(_ROOTS)
        if database.size() > self.cap:
            for other, *_ in home.tabs():
                home.put_tab(other, tab if other == name else None, time.time())
            database.execute("DELETE FROM tabs WHERE saved < ?", (time.time() - _DAY,))
            database.sweep(_ROOTS)
        if database.size() > self.cap:
            home.put_tab(name, tab.without_undo(), time.time())
            database.sweep(_ROOTS)
        if database.size() > self.cap:
            raise InputError("saving.full", limit=self.cap / 1e9)

    def sitting(self, visitor: str, tab: str) -> Sitting | None:
        """That tab's, or else the visitor's latest."""
        with self._reading(visitor, text("saving.last_work")) as home:
            if home is None or not (roots := {name: root for name, root, _ in home.tabs()}):
                return None
            stored = home.tab_at(roots.get(hashed(tab)) or next(iter(roots.values())))
            return stored.restored(Reader(Members(home.database.get)))

    def recent(self, visitor: str) -> list[Recent]:
        with self._reading(visitor) as home:
            return home.entries() if home else []

    def reopen(self, visitor: str, key: str) -> Step:
        """The entry as it is by now, on a line of its own."""
        with self._reading(visitor) as home:
            for entry in home.entries() if home else ():
                if home and entry.key == key:
                    study = Reader(Members(home.database.get)).study(entry.step.root)
                    return Step(study, id=entry.step.id)
        raise InputError("saving.gone")

    def delete(self, visitor: str, key: str, in_memory: Sequence[Step] = ()) -> None:
        with self._changing(visitor) as home:
            for entry in home.entries():
                if entry.key == key:
                    home.delete(entry, in_memory)
            home.database.sweep(_ROOTS)
            self._deleted = home.deleted()
