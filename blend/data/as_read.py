"""What a file's columns, rows and labels were taken to mean. Later files are read alike."""

from typing import Literal

import msgspec

Rows = Literal["views", "repeats"]
NoRow = Literal["passes", "unscored"]
InName = Literal["word", "head", "last"]
"""What differs in the names of a part's rows: a word such as cam1, all from it on, or the end."""


class _Plain(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    pass


class FromConfidence(_Plain, frozen=True, tag_field="kind", tag="confidence"):
    """The confidence of a predicted class, turned into the confidence of NG."""

    confidence: str
    predicted: str
    ok: tuple[str, ...]
    """The predictions that mean OK."""
    whole: float = 1.0
    """Full confidence."""


class FromClasses(_Plain, frozen=True, tag_field="kind", tag="classes"):
    """The sum of the NG classes' probabilities."""

    columns: tuple[str, ...]


Derivation = FromConfidence | FromClasses


class Reading(_Plain, frozen=True):
    """For a column, None means that Blend found none, and "" that the user said so."""

    label: str | None = None
    vouched: bool = False
    """The user named the label column, although a machine's own verdict often has that heading."""
    ng: tuple[str, ...] = ()
    ok: tuple[str, ...] = ()
    unlabelled: tuple[str, ...] = ()
    passed_over: tuple[str, ...] = ()
    """Columns that looked like the label and were not it, such as a machine's own verdict."""
    ng_if_name_contains: tuple[str, ...] = ()
    ok_if_name_contains: tuple[str, ...] = ()
    id: str | None = None
    roles: dict[str, str] = {}
    by_variant: bool = False
    """The user named the variant column, and so asked for a threshold for each."""
    rows: Rows | None = None
    part_in_name: InName | None = None
    no_row: NoRow | None = None
    no_row_scores: dict[str, float] = {}
    """What stands in for each model's score where it wrote no row."""
    derived: dict[str, Derivation] = {}
    """The scores that Blend works out from other columns."""
    verdicts: tuple[str, ...] = ()
    """The models that say OK or NG, which count as 0 and 1."""
    texts: dict[str, tuple[str, ...]] = {}
    """In a rule: the values that each of its text features had."""
    model: str | None = None
    where: dict[str, str] = {}
    encoding: str | None = None
    sheet: str | None = None
    decimal: str | None = None

    @property
    def truth(self) -> tuple[object, ...]:
        """What decides which parts are NG."""
        return self.label, frozenset(self.ng), self.ng_if_name_contains, self.ok_if_name_contains


class Correction(_Plain, frozen=True):
    """The user's word against a file's label."""

    part: str
    was: Literal["OK", "NG"]
    to: Literal["OK", "NG", "excluded"]
    reason: str
    score: float | None = None
    """One of the part's scores, which tells it from others of its name."""
    file: str = ""
