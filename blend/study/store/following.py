"""A tab that follows a study file: it takes in the work of others, and writes its own."""

import threading
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from blend.errors import InputError
from blend.study.history import InFile, Sitting, Step
from blend.study.merging import merged
from blend.study.store import study_file
from blend.study.store.description import member_name
from blend.study.store.members import Refusal, refusing
from blend.study.value import Study
from blend.text import Message
from blend.writing import check_writable


class FollowedFile:
    """All tabs share one, and with it what has been read and worked out."""

    def __init__(self, path: str) -> None:
        self.path = Path(path)
        self._lock = threading.RLock()
        self._last: list[Study] = []
        self._converted: tuple[int, bytes, str | None] | None = None

    def _source(self) -> tuple[Path | bytes, str | None]:
        """The database and its head. Format 1 is converted, so that its records have names."""
        if not self.path.is_file():
            raise Refusal("study.unreadable", path=self.path.name, reason=Message("file.not_found"))
        if (head := study_file.head_of(self.path)) is not None:
            return self.path, head
        changed = self.path.stat().st_mtime_ns
        if self._converted is None or self._converted[0] != changed:
            content = study_file.to_bytes(study_file.read(self.path))
            self._converted = changed, content, study_file.head_of(content)
        return self._converted[1:]

    def latest(self, seen: InFile) -> InFile:
        """What the file holds now. Records that have not changed are the very ones of `seen`."""
        with self._lock, refusing(self.path.name):
            source, head = self._source()
            if head == seen.head:
                return seen
            self._last = [study_file.study_in(source, [*self._last, seen.study])]
            return InFile(self._last[0], str(member_name(self._last[0])))

    def grew_from(self, seen: InFile) -> bool:
        """Whether the file has gone on from `seen`, and is no other copy in its place."""
        with self._lock, refusing(self.path.name):
            return not seen.head or seen.head in study_file.earlier_heads(self._source()[0])

    def write(self, seen: InFile, mine: Study) -> InFile | None:
        """None if the file has changed since. It raises, and never waits, while it is in use."""
        with self._lock, study_file.editing(self.path, seconds=0) as file:
            if self.latest(seen).head != seen.head:
                return None
            file.load([seen.study])
            file.keep(mine)
            with refusing(self.path.name):
                return InFile(mine, str(self._source()[1]))


@cache
def followed(path: str) -> FollowedFile:
    return FollowedFile(path)


@dataclass(frozen=True)
class Standing:
    """How a tab stands to its file."""

    is_saved: bool = True
    """All of the tab's edits are in the file."""
    unread: Message | None = None
    """Why the tab may lack what is in the file."""
    unwritable: Message | None = None
    replaced_by: InFile | None = None
    """What the file holds, if that did not grow from what the tab last saw."""


def _taking_in(sitting: Sitting, path: str, now: InFile) -> Sitting:
    """Every step gets the work of others, so that Undo takes back only the tab's own.

    That work is later than any step, so it holds where both changed the same thing.
    """
    base = sitting.in_files[path].study

    def with_theirs(step: Step) -> Step:
        if step.file != path:
            return step
        return replace(step, study=merged(base, later=now.study, earlier=step.study))

    return replace(sitting.with_steps(with_theirs), in_files={**sitting.in_files, path: now})


def in_step(sitting: Sitting, path: str, *, may_write: bool) -> tuple[Sitting, Standing]:
    """The tab with what is new in the file, after its own edits have gone there if they can."""
    file, seen = followed(path), sitting.in_files[path]
    try:
        if (now := file.latest(seen)).head != seen.head:
            if now.study.id != seen.study.id or not file.grew_from(seen):
                return sitting, Standing(is_saved=False, replaced_by=now)
            sitting = _taking_in(sitting, path, now)
    except InputError as error:
        return sitting, Standing(is_saved=False, unread=error.message)
    base, own = now.study, sitting.own
    steps = [step for step in (*own.past, own.present) if step.file == path]
    # Files that are still in question may turn out to start another study.
    mine = replace(steps[-1].study, pending=base.pending) if steps else base
    if not may_write:
        return sitting, Standing(is_saved=mine == base)
    try:
        check_writable(path)
        written = now if mine == base else file.write(now, mine)
    except InputError as error:
        return sitting, Standing(is_saved=mine == base, unwritable=error.message)
    if written is None:
        return sitting, Standing(is_saved=False)
    return replace(sitting, in_files={**sitting.in_files, path: written}), Standing()
