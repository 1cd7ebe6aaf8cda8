"""The studies that a user has passed through, for undoing and redoing."""

import secrets
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from blend.study.value import Study

MAX_STEPS = 200
MAX_BYTES = 1_500_000_000


def _new_id() -> str:
    return secrets.token_hex(8)


@dataclass(frozen=True, eq=False)
class Step:
    study: Study
    page: str = ""
    """Where the edit that led here was made, so that undoing it can be seen."""
    id: str = field(default_factory=_new_id)
    line: str = field(default_factory=_new_id)
    """The same for steps that build on each other. Only those replace each other when saved."""
    file: str = ""
    """The path of the study file that this step follows."""

    def edited(self, study: Study, page: str) -> "Step":
        """The next step. Other data starts another line, since the old would otherwise be lost."""
        if study.id != self.study.id:
            return Step(study, page)
        keeps_the_data = not self.study.main.files or study.main.has_files_of(self.study.main)
        return Step(study, page, line=self.line if keeps_the_data else _new_id(), file=self.file)

    def is_among(self, deleted: Collection[str]) -> bool:
        return self.id in deleted or self.line in deleted


@dataclass(frozen=True)
class History:
    present: Step
    past: tuple[Step, ...] = ()
    future: tuple[Step, ...] = ()
    """The next to be redone comes first."""

    @classmethod
    def at(cls, steps: Sequence[Step], place: int) -> "History":
        return cls(steps[place], tuple(steps[:place]), tuple(steps[place + 1 :]))

    @property
    def steps(self) -> tuple[Step, ...]:
        return *self.past, self.present, *self.future

    def then(self, step: Step) -> "History":
        if (step.study, step.file) == (self.present.study, self.present.file):
            return self
        past = [self.present]
        sizes = step.study.sizes() | self.present.study.sizes()
        for earlier in reversed(self.past):
            held = len(sizes)
            sizes |= earlier.study.sizes()
            if len(past) == MAX_STEPS or (len(sizes) > held and sum(sizes.values()) > MAX_BYTES):
                break
            past.append(earlier)
        return History(step, tuple(reversed(past)))

    def amended(self, study: Study) -> "History":
        """For a result that is stored in the study, and is no edit."""
        return replace(self, present=replace(self.present, study=study))

    def undone(self) -> "History":
        if not self.past:
            return self
        return History(self.past[-1], self.past[:-1], (self.present, *self.future))

    def redone(self) -> "History":
        if not self.future:
            return self
        return History(self.future[0], (*self.past, self.present), self.future[1:])

    def without(self, deleted: Collection[str]) -> "History | None":
        """Without the deleted steps, at the last one before them. None if no step is left."""
        kept = [not step.is_among(deleted) for step in self.steps]
        steps = [step for step, stays in zip(self.steps, kept, strict=True) if stays]
        return History.at(steps, max(sum(kept[: len(self.past) + 1]) - 1, 0)) if steps else None


class InFile(NamedTuple):
    """A state of a study file."""

    study: Study
    head: str
    """The file's own name for that state."""


View = dict[str, Any]


@dataclass(frozen=True)
class Sitting:
    """All that a browser tab needs in order to come back as it was."""

    history: History
    view: View = field(default_factory=dict)
    """What is purely visual, such as the open tabs."""
    set_aside: History | None = None
    """The user's own work, during the tour."""
    opened_with: str = ""
    """Tells the files that the server was started with from others."""
    in_files: dict[str, InFile] = field(default_factory=dict)
    """What each followed file held when the tab last looked. The rest is the tab's own work."""

    @property
    def own(self) -> History:
        """The user's own work, also during the tour."""
        return self.set_aside or self.history

    def without(self, deleted: Collection[str]) -> "Sitting | None":
        """With no trace of what was deleted. None if no step is left.

        The steps of a followed file go together, or the rest would be written as if undone.
        """
        files = {step.file for step in self.steps if step.file and step.is_among(deleted)}
        deleted = {*deleted, *(step.id for step in self.steps if step.file in files)}
        if (history := self.history.without(deleted)) is None:
            return None
        aside = self.set_aside and self.set_aside.without(deleted)
        rest = replace(self, history=history, set_aside=aside)
        followed = {step.file for step in rest.steps}
        return replace(rest, in_files={p: s for p, s in self.in_files.items() if p in followed})

    def showing(self, opening: "Sitting") -> "Sitting":
        """With what Blend was started with as the next step. Earlier work is one Undo away."""
        own, step = self.own, opening.history.present
        earlier = [
            each for each in (*own.past, own.present) if step.file and each.file == step.file
        ]
        if earlier:
            step = replace(earlier[-1], id=_new_id())
        elif step.file in self.in_files:
            step = replace(step, study=self.in_files[step.file].study)
        return replace(
            self, history=own.then(step), set_aside=None, in_files=opening.in_files | self.in_files
        )

    def with_steps(self, change: Callable[[Step], Step]) -> "Sitting":
        def changed(history: History) -> History:
            return History.at([*map(change, history.steps)], len(history.past))

        aside = self.set_aside and changed(self.set_aside)
        return replace(self, history=changed(self.history), set_aside=aside)

    @property
    def steps(self) -> tuple[Step, ...]:
        return *self.history.steps, *(self.set_aside.steps if self.set_aside else ())
