"""What the user has chosen and set by hand, as plain data, with the types that it is made of."""

from dataclasses import replace
from typing import Literal

import msgspec

from blend.analysis.comparing import AUTO
from blend.analysis.lot_figures import LotFigures
from blend.methods.registry import METHODS, method
from blend.methods.settings import MAX_STEPS, Aim, Axis, Learner, Settings, Stages
from blend.reading.options import NONE, Answer, Options, Question
from blend.reading.source import File, Holds, Source
from blend.roc.goals import Goal, Line
from blend.rules.formulas import Formula
from blend.rules.record import Spec, Tally, TypeLimit
from blend.rules.rule import Rule
from blend.signoff.verify import FIELDS
from blend.text import Message, english

__all__ = [
    "AUTO", "FIELDS", "MAX_STEPS", "METHODS", "NONE", "Aim", "Answer", "Axis", "BlendEdit",
    "Choices", "Edits", "File", "Glimpse", "Goal", "Holds", "KeptRule", "Learner", "Line",
    "Options", "Proven", "Question", "Recipe", "Release", "Rule", "Settings", "Source", "Spec",
    "Stages", "Stored", "TypeLimit", "Watched", "read_by",
]  # fmt: skip


class Stored(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Written with every field, so that a later change of a default changes no stored study."""


class Recipe(Stored, frozen=True):
    """How the rule to be proved is fitted."""

    method: str = AUTO
    settings: Settings = Settings()
    tried: int | None = None
    """The user's word on how many methods they looked at. Without it, all that they could have."""


class Choices(Stored, frozen=True):
    goal: Goal | None = None
    """None leaves it to the data."""
    model: str | None = None
    """On the Threshold page. None is the best."""
    method: str = "linear"
    """On the Combine page."""
    settings: Settings = Settings()
    stage_model: str | None = None
    stages: Stages = Stages()
    """With `stage_model`, for the Two stages page alone: a comparison does not inherit them."""
    rule: int | Literal["prove", "file"] = "prove"
    """What is signed off: a place in the study's rules, a new fit, or a file yet to be opened."""
    recipe: Recipe = Recipe()
    spec: Spec | None = None
    review: bool = False
    line: Line = Line(0.01, 100, 2)
    line_stated: bool = False
    """The line's figures are the user's own, and so belong in the report."""
    candidate: int | str | None = None
    """For a change: a place in the study's rules, or a score column."""
    fields: dict[str, str] = {}
    """What the report's head says, by the names in `FIELDS`."""


class BlendEdit(Stored, frozen=True):
    """A formula that the user has picked or adjusted, in place of a search's own."""

    method: str
    settings: Settings
    formula: Formula
    threshold: float | None = None
    cell: tuple[str, str, int, int] | None = None
    """The heatmap's two models, and the cell that was clicked."""
    step: int | None = None
    """The point of the frontier that was clicked."""


class Edits(Stored, frozen=True):
    thresholds: dict[str, float] = {}
    """Of single models, in their own units."""
    blends: tuple[BlendEdit, ...] = ()
    variants: dict[str, dict[str, float]] = {}
    """For a formula's hash, the variants' thresholds on its score."""
    stages: tuple[float, float] | None = None
    moves: dict[str, tuple[float, float]] = {}
    """The thresholds of rules that were moved on the Sign-off page."""


class KeptRule(Stored, frozen=True):
    kind: Literal["brought", "file"]
    name: str
    rule: Rule
    settings: Settings = Settings()
    """For fitting a brought rule's method again."""

    @classmethod
    def fitted(cls, rule: Rule) -> "KeptRule":
        title = Message(f"method_title.{rule.method}")
        return cls("file", english("sign.fitted", method=title, goal=rule.goal), rule)


class Proven(Stored, frozen=True):
    """Stored, so that a later Blend, which may fit otherwise, shows the rule that was signed."""

    recipe: Recipe
    spec: Spec
    review: bool
    seeds: int
    rule: Rule


class Glimpse(Stored, frozen=True):
    """What remains of a lot that was removed after its verdict had been seen."""

    formula: str
    lot: str
    """The hashes of the formula that it was added for, and of its files."""
    tally: Tally


class Release(Stored, frozen=True):
    """A rule that went on the line."""

    rule: Rule
    name: str
    date: str
    note: str = ""


class Watched(Stored, frozen=True, weakref=True):
    """What remains of a production file. A year of them would not fit in a study."""

    rule: str
    """Its `as_run`."""
    name: str
    sha256: str
    size: int
    lots: tuple[LotFigures, ...]


def read_by(name: str, settings: Settings) -> Settings:
    """What a blend's own formula depends on."""
    return replace(method(name).reads(settings), model=None)
