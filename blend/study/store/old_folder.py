"""Reads one visitor's folder of hashed files, in which the dashboard of study format 1 saved.

members/<hash>      descriptions, files and tables, as in a study file of format 1
studies/<key>.json  a recent study
tabs/<hash>.json    a browser tab, with its history
off                 there if saving was switched off
"""

import shutil
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec

from blend.errors import InputError
from blend.study.history import History, Sitting, Step
from blend.study.store import format1
from blend.study.store.database import name_of
from blend.study.store.members import Members, refusing


class _Step(msgspec.Struct):
    id: str
    page: str
    description: str


class _History(msgspec.Struct):
    steps: list[_Step]
    at: int


class _Tab(msgspec.Struct):
    history: _History
    set_aside: _History | None
    view: dict[str, Any]
    opened_with: str


class _Entry(msgspec.Struct):
    key: str
    saved: float
    step: _Step


@dataclass
class Found:
    """What could be read, each with its name and its time."""

    path: Path
    is_off: bool
    entries: list[tuple[str, Step, float]] = field(default_factory=list)
    tabs: list[tuple[str, Sitting, float]] = field(default_factory=list)
    is_whole: bool = True

    @property
    def mark(self) -> str:
        """The same for the same folder."""
        steps = [(name, sitting.history.present.id) for name, sitting, _ in self.tabs]
        listed = [(key, step.id) for key, step, _ in self.entries]
        return name_of(repr((self.path.name, steps, listed)).encode())

    def remove(self) -> None:
        """A study that could not be read stays, with all that it may need."""
        if self.is_whole:
            shutil.rmtree(self.path, ignore_errors=True)


def read(path: Path) -> Found:
    members = Members(lambda name, _: (path / "members" / name).read_bytes())
    found, reader = Found(path, (path / "off").exists()), format1.Reader(members)

    def step(old: _Step) -> Step:
        study = reader.study(members.record(old.description))
        return Step(study, old.page, old.id, line=name_of(f"{path.name} {study.id}".encode()))

    def history(old: _History) -> History:
        return History.at([*map(step, old.steps)], old.at)

    for file in sorted(path.glob("studies/*.json")):
        try:
            with refusing(file.name):
                entry = msgspec.json.decode(file.read_bytes(), type=_Entry)
                found.entries.append((entry.key, step(entry.step), entry.saved))
        except InputError:
            found.is_whole = False
    for file in sorted(path.glob("tabs/*.json")):
        with suppress(InputError), refusing(file.name):
            tab = msgspec.json.decode(file.read_bytes(), type=_Tab)
            aside = history(tab.set_aside) if tab.set_aside else None
            sitting = Sitting(history(tab.history), tab.view, aside, tab.opened_with)
            found.tabs.append((file.stem, sitting, file.stat().st_mtime))
    return found
