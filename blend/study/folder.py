"""Where the dashboard saves: a folder for each visitor, within one cap on their size.

    members/<hash>      descriptions, files and tables, as in a study file, and each written once
    studies/<name>      a recent study: which description is its latest
    tabs/<token>        a browser tab: the descriptions of its history, and its view

An edit thus writes a few kilobytes, however many parts there are.
"""

import hashlib
import os
import re
import secrets
import threading
import time
import weakref
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import structs

from blend.errors import InputError, reason_for
from blend.study import archive
from blend.study.choices import Stored
from blend.study.history import History, Sitting, Step
from blend.text import text
from blend.writing import write_atomically

Head = TypeVar("Head")

_MEMBER = re.compile(rb'"([0-9a-f]{64})"')
_MOST_TABS = 200
_SWEEP_EVERY = 100
# Another server may be about to name a member that it has just written.
_GRACE_SECONDS = 600


class _Step(Stored, frozen=True):
    id: str
    page: str
    study: str
    description: str


class _History(Stored, frozen=True):
    steps: tuple[_Step, ...]
    at: int

    def keeping(self, wanted: Callable[[_Step], bool]) -> "_History":
        present = self.steps[self.at]
        steps = tuple(step for step in self.steps if step is present or wanted(step))
        return _History(steps, steps.index(present))


class _Tab(Stored, frozen=True):
    history: _History
    set_aside: _History | None
    view: dict[str, Any]
    opened_with: str

    @property
    def histories(self) -> list[_History]:
        return [self.history, *filter(None, [self.set_aside])]

    def keeping(self, wanted: Callable[[_Step], bool]) -> "_Tab":
        aside = self.set_aside and self.set_aside.keeping(wanted)
        return structs.replace(self, history=self.history.keeping(wanted), set_aside=aside)


class Recent(Stored, frozen=True):
    key: str
    name: str
    parts: int
    rules: int
    saved: float
    step: _Step


class _Members:
    """One visitor's members. It remembers what it has written, so that nothing is encoded twice."""

    def __init__(self, path: Path) -> None:
        self.path, self.written = path, 0
        self._names: dict[int, str] = {}
        self._named_by: dict[str, set[str]] = {}

    def add(self, owner: object, content: Callable[[], bytes]) -> str:
        name = self._names.get(id(owner))
        if name is None or not (self.path / name).exists():
            name = archive.name_of(made := content())
            if not (self.path / name).exists():
                write_atomically(self.path / name, made, 0o600)
                self.written += len(made)
            self._names[id(owner)] = name
            weakref.finalize(owner, self._names.pop, id(owner), None).atexit = False
        return name

    def read(self, name: str) -> bytes:
        return (self.path / name).read_bytes()

    def needed_by(self, step: _Step) -> set[Path]:
        if step.description not in self._named_by:
            found = _MEMBER.findall(self.read(step.description))
            self._named_by[step.description] = {name.decode() for name in found}
        return {self.path / name for name in (step.description, *self._named_by[step.description])}


@dataclass(frozen=True)
class _Home:
    path: Path
    members: _Members

    def heads(self, kind: str, shape: type[Head]) -> Iterator[tuple[Path, Head | None]]:
        """The newest first. None stands for one that a newer Blend wrote, or that is damaged."""
        dated = []
        for path in (self.path / kind).glob("*.json"):
            with suppress(OSError):
                dated.append((path.stat().st_mtime_ns, path))
        for _, path in sorted(dated, reverse=True):
            try:
                yield path, msgspec.json.decode(path.read_bytes(), type=shape)
            except (OSError, msgspec.MsgspecError):
                yield path, None

    def write(self, path: Path, head: object) -> None:
        write_atomically(path, content := msgspec.json.encode(head), 0o600)
        self.members.written += len(content)


def _hashed(secret: str) -> str:
    """What a browser says never becomes part of a path, and the folder does not hold its secret."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()[:32]


class Folder:
    def __init__(self, path: Path, cap: int) -> None:
        self.path, self.cap = path, cap
        self._homes: dict[str, _Home] = {}
        self._ours: set[str] = set()
        self._room, self._saves = 0, 0
        self._lock = threading.Lock()

    def _home_named(self, name: str) -> _Home:
        path = self.path / name
        return self._homes.setdefault(name, _Home(path, _Members(path / "members")))

    def _home(self, visitor: str, *, making: bool = False) -> _Home:
        home = self._home_named(_hashed(visitor))
        if making:
            self._ours.add(home.path.name)
            self.path.parent.mkdir(parents=True, exist_ok=True)
            for path in (
                self.path,
                home.path,
                *(home.path / n for n in ("members", "studies", "tabs")),
            ):
                path.mkdir(0o700, exist_ok=True)
            self.path.chmod(0o700)
        return home

    @contextmanager
    def explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise InputError("write.failed", path=self.path, reason=reason_for(error)) from error

    def is_on(self, visitor: str) -> bool:
        return not os.path.exists(self._home(visitor).path / "off")  # noqa: PTH110 (it never raises)

    def switch(self, visitor: str, on: bool) -> None:
        """Off, no tab comes back either, since it would come back as it no longer is."""
        with self._lock:
            home = self._home(visitor, making=True)
            if on:
                (home.path / "off").unlink(missing_ok=True)
                return
            (home.path / "off").touch(0o600)
            for path, _ in home.heads("tabs", _Tab):
                path.unlink(missing_ok=True)
            self._sweep()

    def save(self, visitor: str, tab: str, sitting: Sitting, known: Collection[str] | None) -> None:
        """With `known` the study is listed too, in place of an entry at one of those steps."""
        own = sitting.own.present
        too_large = InputError("saving.too_large", limit=self.cap / 1e9)
        with self._lock:
            if not self.is_on(visitor):
                return
            home = self._home(visitor, making=True)
            path = home.path / "tabs" / f"{_hashed(tab)}.json"
            if sum(own.study.sizes().values()) > self.cap:
                path.unlink(missing_ok=True)
                raise too_large
            aside = _stored(sitting.set_aside, home) if sitting.set_aside else None
            home.write(
                path, _Tab(_stored(sitting.history, home), aside, sitting.view, sitting.opened_with)
            )
            listed = None if known is None else self._list(home, own, known)
            self._room -= home.members.written
            home.members.written, self._saves = 0, self._saves + 1
            if self._room < 0 or self._saves % _SWEEP_EVERY == 0:
                self._sweep()
            if listed is not None and not listed.exists():
                raise too_large

    def _list(self, home: _Home, step: Step, known: Collection[str]) -> Path:
        """Two tabs that take one study different ways each get an entry, so neither loses work."""
        entries = (entry for _, entry in home.heads("studies", Recent) if entry)
        keys = (e.key for e in entries if e.step.study == step.study.id and e.step.id in known)
        key, data = next(keys, secrets.token_hex(8)), step.study.data
        path = home.path / "studies" / f"{key}.json"
        home.write(
            path,
            Recent(key, data.name, len(data), step.study.n_rules, time.time(), _step(step, home)),
        )
        return path

    def sitting(self, visitor: str, tab: str) -> Sitting | None:
        """That tab's, or else the visitor's latest."""
        home = self._home(visitor)
        paths = [home.path / "tabs" / f"{_hashed(tab)}.json"]
        if not os.path.exists(paths[0]):  # noqa: PTH110 (it never raises)
            paths = [path for path, _ in islice(home.heads("tabs", _Tab), 1)]
        if not paths:
            return None
        name = text("saving.last_work")
        reader = archive.Reader(home.members.read, name)

        def history(held: _History) -> History:
            steps = tuple(_restored(step, reader) for step in held.steps)
            return History(steps[held.at], steps[: held.at], steps[held.at + 1 :])

        with archive.refusing(name):
            found = msgspec.json.decode(paths[0].read_bytes(), type=_Tab)
            aside = history(found.set_aside) if found.set_aside else None
            return Sitting(history(found.history), found.view, aside, found.opened_with)

    def recent(self, visitor: str) -> list[Recent]:
        return [entry for _, entry in self._home(visitor).heads("studies", Recent) if entry]

    def reopen(self, visitor: str, entry: Recent) -> Step:
        with archive.refusing(entry.name):
            return _restored(
                entry.step, archive.Reader(self._home(visitor).members.read, entry.name)
            )

    def delete(self, visitor: str, entry: Recent) -> bool:
        """Whether the study is gone from every tab as well: it stays while another entry has it."""
        study = entry.step.study
        with self._lock:
            home = self._home(visitor, making=True)
            (home.path / "studies" / f"{entry.key}.json").unlink(missing_ok=True)
            last = all(other.step.study != study for other in self.recent(visitor))
            for path, tab in home.heads("tabs", _Tab) if last else ():
                if tab is None or any(h.steps[h.at].study == study for h in tab.histories):
                    path.unlink(missing_ok=True)
                elif (rest := tab.keeping(lambda step: step.study != study)) != tab:
                    _rewrite(home, path, rest)
            self._sweep()
        return last

    def _sweep(self) -> None:
        """Keeps the newest studies that fit, then the newest tabs, and deletes what is left."""
        homes = [self._home_named(path.name) for path in self.path.glob("[0-9a-f]" * 32)]
        stats = {path: found for home in homes for path, found in _files(home)}
        kept: set[Path] = set()
        self._room = self.cap

        def fits(home: _Home, head: Path, steps: list[_Step]) -> bool:
            try:
                needed = {head}.union(*(home.members.needed_by(step) for step in steps))
            except OSError:
                return False
            size = sum(stats[path].st_size for path in needed - kept if path in stats)
            if size <= self._room:
                self._room -= size
                kept.update(needed)
            return head in kept

        def newest(
            kind: str, shape: type[Head], most: int | None
        ) -> list[tuple[_Home, Path, Head | None]]:
            found = [(h, *head) for h in homes for head in islice(h.heads(kind, shape), most)]
            dated = (each for each in found if each[1] in stats)
            return sorted(dated, key=lambda each: -stats[each[1]].st_mtime_ns)

        for home, path, entry in newest("studies", Recent, None):
            if entry is None:
                # A newer Blend may have written it, so nothing that it may need is touched.
                kept.update(file for file in stats if home.path in file.parents)
            elif not fits(home, path, [entry.step]):
                path.unlink(missing_ok=True)
        for home, path, tab in newest("tabs", _Tab, _MOST_TABS):
            if tab is None or fits(home, path, [s for h in tab.histories for s in h.steps]):
                continue
            if fits(home, path, [h.steps[h.at] for h in tab.histories]):
                _rewrite(home, path, tab.keeping(lambda _: False))
        for path in stats.keys() - kept:
            ours = path.parents[1].name in self._ours
            if ours or time.time() - stats[path].st_mtime > _GRACE_SECONDS:
                path.unlink(missing_ok=True)


def _files(home: _Home) -> Iterator[tuple[Path, os.stat_result]]:
    for path in home.path.glob("*/*"):
        with suppress(OSError):
            yield path, path.stat()


def _rewrite(home: _Home, path: Path, tab: _Tab) -> None:
    """It must not pass for the visitor's latest tab."""
    before = path.stat()
    home.write(path, tab)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def _step(step: Step, home: _Home) -> _Step:
    description = home.members.add(step, lambda: archive.described(step.study, home.members))
    return _Step(step.id, step.page, step.study.id, description)


def _stored(history: History, home: _Home) -> _History:
    return _History(tuple(_step(step, home) for step in history.steps), len(history.past))


def _restored(step: _Step, reader: archive.Reader) -> Step:
    return Step(reader.study(reader.fetch(step.description)), step.page, step.id)
