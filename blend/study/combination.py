"""Several models under one method: its search, and what the user picks from it."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from msgspec import structs

from blend.analysis.comparing import Contest
from blend.analysis.comparison_rows import Comparison
from blend.analysis.contributions import Catches
from blend.analysis.search import Search, search
from blend.errors import InputError
from blend.methods.solution import Frontier, Grid
from blend.roc.confusion import Confusion
from blend.roc.curve import Curve
from blend.rules.formulas import Formula, Margins, columns_of, direction
from blend.study import one_model
from blend.study.choices import METHODS, BlendEdit, Goal, Settings, read_by
from blend.study.draft import Dial, Draft, by_hand, curve_of
from blend.study.listing import Listing
from blend.study.value import Study
from blend.workers import Progress, quiet

BLENDS = [name for name, row in METHODS.items() if row.blends]


def method(study: Study) -> str:
    return study.choices.method if study.choices.method in BLENDS else "linear"


def pair(study: Study) -> tuple[str, str]:
    """The two models on the axes. Of many, the two strongest come first."""
    models = study.data.models
    ranked = models if len(models) == 2 else list(one_model.curves(study))
    if len(models) > 2:
        scores = study.data.scores
        ranked.sort(key=lambda name: bool(scores[name].min() == scores[name].max()))
    return study.choices.settings.pair or (ranked[0], ranked[1])


def settings(study: Study) -> Settings:
    """What the method's own formula depends on. Which two models are drawn is not part of that."""
    return replace(read_by(method(study), study.choices.settings.following(study.goal)), pair=None)


def searched(study: Study, progress: Progress = quiet) -> Search:
    name = method(study)
    read = read_by(name, replace(study.choices.settings.following(study.goal), pair=pair(study)))
    return study.cached("search", (name, read), lambda: search(study.data, name, read, progress))


def held_out(study: Study, progress: Progress = quiet) -> Comparison:
    name, read, test = method(study), settings(study), study.test_data
    return study.cached(
        "held out",
        (name, read, test),
        lambda: Contest(study.data, read, test).alone(name, Goal(), progress),
    )


@dataclass(frozen=True, eq=False)
class Combination:
    """The search, and the rule from it that is on screen."""

    study: Study
    search: Search
    edit: BlendEdit | None
    draft: Draft

    @property
    def picked(self) -> bool:
        """Whether the formula is the user's, and not the search's own."""
        return self.edit is not None and self.edit.formula != self.search.fit.formula

    @property
    def visit(self) -> int | None:
        """The row of the NG part that a recipe looks at in the step on screen."""
        return None

    @property
    def dropped(self) -> list[str]:
        used = columns_of(self.draft.formula)
        return [model for model in self.study.data.models if model not in used]

    @property
    def undrawn(self) -> bool:
        """Whether the rule reads more models than the two on the axes."""
        return bool({*columns_of(self.draft.formula)} - {*pair(self.study)})

    def cell(self, grid: Grid) -> tuple[int, int] | None:
        """The cell whose blend is on screen."""
        cells = [grid.best]
        if self.edit and self.edit.cell and self.edit.cell[:2] == grid.models:
            cells.insert(0, self.edit.cell[2:])
        return next(
            (c for c in cells if _on(grid, c) and grid.formula(*c) == self.draft.formula), None
        )

    def with_cell(self, study: Study, grid: Grid, cell: tuple[int, int]) -> Study:
        if not _on(grid, cell):
            return study
        return self._with(study, grid.formula(*cell), cell=(*grid.models, *cell))

    def with_point(self, study: Study, frontier: Frontier, step: int) -> Study:
        if not 0 <= step < len(frontier.votes):
            return study
        formula = frontier.formula(frontier.thresholds[step].tolist(), frontier.votes[step])
        return self._with(study, formula, step=step)

    def with_threshold(self, study: Study, own: float) -> Study:
        formula = self.draft.formula
        threshold = own * direction(formula) + 0.0
        return self._with(study, formula, threshold=threshold, cell=self.edit and self.edit.cell)

    def with_margin(self, study: Study, model: str, own: float) -> Study:
        """One model's threshold, with the others held."""
        # An earlier move may have arrived since this was drawn.
        formula = (self._current(study) or self.draft).formula
        terms = (structs.replace(t, shift=own) if t.column == model else t for t in formula.terms)
        return self._with(study, structs.replace(formula, terms=tuple(terms)))

    def without_edit(self, study: Study) -> Study:
        edit = self._current(study)
        return study.editing(blends=tuple(e for e in study.edits.blends if e is not edit))

    def _current(self, study: Study) -> BlendEdit | None:
        return _edit(study, self.draft.method, self.draft.settings)

    def _with(self, study: Study, formula: Formula, **more: Any) -> Study:
        others = self.without_edit(study).edits.blends
        edit = BlendEdit(self.draft.method, self.draft.settings, formula, **more)
        return study.editing(blends=(*others, edit))


@dataclass(frozen=True, eq=False)
class OneScore(Combination):
    """The models make one score, which has one threshold."""

    @property
    def dial(self) -> Dial:
        return self.draft.dial(curve_of(self.study, self.draft.formula))


@dataclass(frozen=True, eq=False)
class EachModel(Combination):
    """Each model has a threshold of its own."""

    formula: Margins
    frontier: Frontier

    @property
    def step(self) -> int | None:
        step = self.edit.step if self.edit else None
        return step if step is not None and 0 <= step < len(self.frontier.votes) else None

    @property
    def visit(self) -> int | None:
        visits = self.frontier.visits
        return None if visits is None or self.step is None else int(visits[self.step])

    def caught_alone(self, model: str) -> pd.Index:
        return Catches.under(self.study.data, self.formula).only_by(model)

    def dial(self, model: str) -> Dial:
        """The model's curve over the parts that it decides."""
        data, k = self.study.data, self.formula.k
        own = next(term for term in self.formula.terms if term.column == model)
        others = tuple(term for term in self.formula.terms if term is not own)

        def open_parts() -> tuple[Curve, Confusion, Listing]:
            votes = np.sum([term.values(data.scores) >= 0 for term in others], axis=0)
            deciding = votes == k - 1
            settled = Confusion.of((votes >= k)[~deciding], data.labels[~deciding])
            listing = Listing.partly(data, data.oriented(model), sign, deciding, votes >= k)
            return Curve.of(data.oriented(model)[deciding], data.labels[deciding]), settled, listing

        key, sign = (model, others, k), data.sign(model)
        curve, settled, listing = self.study.cached("open parts", key, open_parts)
        turned = (model, data) if sign < 0 else None
        return Dial(
            key, curve, (sign * own.shift + 0.0,), self.draft.goal, listing, turned, settled
        )


def _on(grid: Grid, cell: tuple[int, int]) -> bool:
    return all(0 <= place < len(axis) for place, axis in zip(cell, grid.axes, strict=True))


def _edit(study: Study, name: str, read: Settings) -> BlendEdit | None:
    """A blend that the user has picked stays when the search aims at another goal."""
    own = (e for e in study.edits.blends if e.method == name)
    return next((e for e in own if replace(e.settings, aim=read.aim) == read), None)


def shown(study: Study, progress: Progress = quiet) -> OneScore | EachModel:
    found, name, read, goal = searched(study, progress), method(study), settings(study), study.goal
    edit = _edit(study, name, read)
    if isinstance(found.candidates, Frontier):
        formula = (
            edit.formula
            if edit
            else study.cached("cut", (name, read, goal), lambda: found.fit.cut(study.data, goal)[0])
        )
        if not isinstance(formula, Margins):
            raise InputError("study.edit_misfit")
        draft = Draft(study, name, read, formula, 0.0, by_hand() if edit else goal.name, bool(edit))
        return EachModel(study, found, edit, draft, formula, found.candidates)
    formula = edit.formula if edit else found.fit.formula
    if edit and edit.threshold is not None:
        draft = Draft(study, name, read, formula, edit.threshold, by_hand(), by_hand=True)
    else:
        draft = Draft(
            study, name, read, formula, curve_of(study, formula).threshold(goal), goal.name
        )
    return OneScore(study, found, edit, draft)


def aims_elsewhere(study: Study) -> bool:
    """Whether the search looks at an escape limit that the threshold does not follow."""
    aimed = settings(study).aim.goal
    return aimed is not None and aimed != study.goal
