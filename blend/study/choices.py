"""What the user has chosen and set by hand, as plain data, with the types that it is made of."""

from dataclasses import replace

import msgspec

from blend.analysis.comparing import AUTO
from blend.methods.registry import METHODS, method
from blend.methods.settings import MAX_STEPS, Aim, Axis, Learner, Settings, Stages
from blend.reading.options import NONE, Answer, Options, Question
from blend.reading.source import File, Holds, Source
from blend.roc.goals import Goal, Line
from blend.rules.formulas import Formula
from blend.rules.record import Spec, TypeLimit
from blend.rules.rule import Rule
from blend.signoff.verify import FIELDS

__all__ = [
    "AUTO", "FIELDS", "MAX_STEPS", "METHODS", "NONE", "Aim", "Answer", "Axis", "BlendEdit",
    "Choices", "Edits", "File", "Goal", "Holds", "Learner", "Line", "Options", "Question",
    "Recipe", "Rule", "Settings", "Source", "Spec", "Stages", "Stored", "TypeLimit", "read_by",
]  # fmt: skip

PROVE, NEXT_FILE = "prove", "file"
"""In place of a rule's id: the rule that is fitted on Sign-off, and a file yet to be opened."""


class Stored(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Written with every field, so that a later change of a default changes no stored study."""


class Recipe(Stored, frozen=True):
    """How the rule to be proved is fitted."""

    method: str = AUTO
    settings: Settings = Settings()
    tried: int | None = None
    """The user's word on how many methods they looked at. Without it, all that they could have."""


class Candidate(Stored, frozen=True):
    """What the released rule is compared with: one of the study's rules, or a score column."""

    rule_id: str | None = None
    column: str | None = None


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
    rule: str = PROVE
    """The id of the rule that is signed off."""
    fitted: str | None = None
    """The id of the rule that `PROVE` stands for, once that has been fitted."""
    commands: int = 0
    """How many have asked for the rule and the limits that are chosen. No Undo takes that back."""
    recipe: Recipe = Recipe()
    spec: Spec | None = None
    review: bool = False
    line: Line = Line(0.01, 100, 2)
    line_stated: bool = False
    """The line's figures are the user's own, and so belong in the report."""
    candidate: Candidate | None = None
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


def read_by(name: str, settings: Settings) -> Settings:
    """What a blend's own formula depends on."""
    return replace(method(name).reads(settings), model=None)
