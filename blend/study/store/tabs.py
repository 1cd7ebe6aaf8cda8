"""A browser tab as it is saved: its steps, each of which names a study's member."""

from collections.abc import Collection
from typing import Any

from msgspec import structs

from blend.study.choices import Stored
from blend.study.history import History, InFile, Sitting, Step
from blend.study.store.description import Reader, Writer


class StoredStep(Stored, frozen=True):
    id: str
    line: str
    page: str
    file: str
    study: str
    data: str
    """The study's id, and the digest of its parts."""
    has_pending: bool
    root: str

    @classmethod
    def of(cls, step: Step, writer: Writer | None) -> "StoredStep":
        """Without a writer it names no member."""
        study = step.study
        held = study.id, study.main.as_read.digest, study.pending is not None
        root = writer.study(study) if writer else ""
        return cls(step.id, step.line, step.page, step.file, *held, root)

    def restored(self, reader: Reader) -> Step:
        return Step(reader.study(self.root), self.page, self.id, self.line, self.file)


class _History(Stored, frozen=True):
    steps: tuple[StoredStep, ...]
    at: int

    @classmethod
    def of(cls, history: History, writer: Writer) -> "_History":
        return cls(tuple(StoredStep.of(step, writer) for step in history.steps), len(history.past))

    def restored(self, reader: Reader) -> History:
        return History.at([step.restored(reader) for step in self.steps], self.at)

    def without(self, deleted: Collection[str]) -> "_History | None":
        kept = [step.id not in deleted and step.line not in deleted for step in self.steps]
        steps = tuple(step for step, stays in zip(self.steps, kept, strict=True) if stays)
        return _History(steps, max(sum(kept[: self.at + 1]) - 1, 0)) if steps else None


class StoredTab(Stored, frozen=True):
    history: _History
    set_aside: _History | None
    view: dict[str, Any]
    opened_with: str
    in_files: dict[str, tuple[str, str]]
    """For each path, the member here and the head there."""

    @classmethod
    def of(cls, sitting: Sitting, writer: Writer) -> "StoredTab":
        aside = _History.of(sitting.set_aside, writer) if sitting.set_aside else None
        in_files = {path: (writer.study(s), head) for path, (s, head) in sitting.in_files.items()}
        history = _History.of(sitting.history, writer)
        return cls(history, aside, sitting.view, sitting.opened_with, in_files)

    def restored(self, reader: Reader) -> Sitting:
        aside = self.set_aside.restored(reader) if self.set_aside else None
        in_files = {
            path: InFile(reader.study(root), head) for path, (root, head) in self.in_files.items()
        }
        return Sitting(self.history.restored(reader), self.view, aside, self.opened_with, in_files)

    @property
    def steps(self) -> tuple[StoredStep, ...]:
        return *self.history.steps, *(self.set_aside.steps if self.set_aside else ())

    @property
    def roots(self) -> set[str]:
        return {root for root, _ in self.in_files.values()} | {step.root for step in self.steps}

    def without(self, deleted: Collection[str]) -> "StoredTab | None":
        """As `Sitting.without`."""
        files = {s.file for s in self.steps if s.file and (s.id in deleted or s.line in deleted)}
        return self._without({*deleted, *(step.id for step in self.steps if step.file in files)})

    def _without(self, deleted: Collection[str]) -> "StoredTab | None":
        if (history := self.history.without(deleted)) is None:
            return None
        aside = self.set_aside and self.set_aside.without(deleted)
        rest = structs.replace(self, history=history, set_aside=aside)
        followed = {step.file for step in rest.steps}
        in_files = {path: held for path, held in self.in_files.items() if path in followed}
        return structs.replace(rest, in_files=in_files)

    def without_undo(self) -> "StoredTab | None":
        histories = filter(None, [self.history, self.set_aside])
        present = {history.steps[history.at].id for history in histories}
        return self._without({step.id for step in self.steps} - present)
