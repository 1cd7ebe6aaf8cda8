"""The studies that a user has passed through, for undoing and redoing."""

import secrets
from dataclasses import dataclass, field, replace
from typing import Any

from blend.study.value import Study

MAX_STEPS = 200
MAX_BYTES = 1_500_000_000


@dataclass(frozen=True, eq=False)
class Step:
    study: Study
    page: str = ""
    """Where the edit that led here was made, so that undoing it can be seen."""
    id: str = field(default_factory=lambda: secrets.token_hex(8))


@dataclass(frozen=True)
class History:
    present: Step
    past: tuple[Step, ...] = ()
    future: tuple[Step, ...] = ()
    """The next to be redone comes first."""

    @property
    def steps(self) -> tuple[Step, ...]:
        return *self.past, self.present, *self.future

    def then(self, step: Step) -> "History":
        if step.study == self.present.study:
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

    def without(self, study_id: str, otherwise: Step) -> "History":
        """With no trace of a deleted study."""
        past, future = (
            tuple(step for step in steps if step.study.id != study_id)
            for steps in (self.past, self.future)
        )
        return History(
            otherwise if self.present.study.id == study_id else self.present, past, future
        )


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

    @property
    def own(self) -> History:
        """The user's own work. Files that are loaded during the tour belong to it."""
        if self.set_aside is None:
            return self.history
        loaded = [
            step for step in (*self.history.past, self.history.present) if step.study.main.files
        ]
        return self.set_aside.then(loaded[-1]) if loaded else self.set_aside

    def without(self, study_id: str, otherwise: Step) -> "Sitting":
        aside = self.set_aside and self.set_aside.without(study_id, otherwise)
        return replace(self, history=self.history.without(study_id, otherwise), set_aside=aside)

    @property
    def steps(self) -> tuple[Step, ...]:
        return *self.history.steps, *(self.set_aside.steps if self.set_aside else ())
