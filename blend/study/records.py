"""A study's one record of each rule, release and later file. Other records name them by id."""

from dataclasses import dataclass
from typing import Literal

from blend.analysis.lot_figures import LotFigures
from blend.rules.record import Tally
from blend.study.batch import Batch
from blend.study.choices import Recipe, Rule, Settings, Spec, Stored
from blend.text import english

RuleSource = Literal["trial", "brought", "file"]
"""Fitted on Sign-off and not yet kept; brought from another page; or finished, as in a file."""
Thresholds = tuple[float, float]


class Fitting(Stored, frozen=True):
    """What a rule was fitted and proved for."""

    recipe: Recipe
    limits: Spec
    review: bool
    seeds: int


class StudyRule(Stored, frozen=True, weakref=True):
    """The rule is stored, so that a later Blend, which may fit otherwise, shows what was signed."""

    id: str
    rule: Rule
    name: str
    source: RuleSource
    limits: Spec | None = None
    review: bool = False
    """As they were last set for this rule. None leaves the limits to the rule's own."""
    moved_to: Thresholds | None = None
    band_moved_to: Thresholds | None = None
    """Where a hand has put the thresholds, without a review band and with one."""
    settings: Settings = Settings()
    """For fitting a brought rule's method again."""
    fitting: Fitting | None = None

    @classmethod
    def of(cls, rule: Rule, name: str, source: RuleSource = "file") -> "StudyRule":
        """A new record. Two processes that add the same rule give it the same id."""
        return cls(rule.content_hash[:16], rule, name, source)


def fitted_name(rule: Rule) -> str:
    return english("sign.fitted", method=english(f"method_title.{rule.method}"), goal=rule.goal)


class Release(Stored, frozen=True):
    """A rule on the line, until the next release."""

    id: str
    rule_id: str
    name: str
    start: str
    """A date."""
    note: str = ""
    commands: int = 0
    """How many have asked for it since. After one, no Undo takes it back."""


class RemovedLot(Stored, frozen=True):
    """What remains of a lot that was removed after its verdict had been seen."""

    formula: str
    lot: str
    """The hashes of the formula that it was added for, and of its files."""
    tally: Tally


class Watched(Stored, frozen=True):
    """A production file's lots under one rule, as a few figures of each."""

    rule: str
    """The rule's `as_run`."""
    number: int
    """The order in which the files came."""
    lots: tuple[LotFigures, ...]
    is_audit: bool = False
    """It came into the rule's ledger as production, and so leaves that with its figures."""


@dataclass(frozen=True, eq=False)
class DataFile:
    """A file that came after the main ones: a lot to sign off on, a day's production, or both."""

    id: str
    name: str
    sha256: str
    size: int
    batch: Batch | None = None
    """Its parts, with how they were read. Production without labels leaves only its figures."""
    number: int = 0
    """Its turn among the lots, since each is a further look."""
    ledgers: tuple[str, ...] = ()
    """The hashes of the formulas that it was added for, in that order."""
    watched: tuple[Watched, ...] = ()
    commands: int = 0
    """How many have recorded it. After one, no Undo of an earlier upload of it removes it."""

    @property
    def lot(self) -> Batch:
        """The batch of a file that is among the study's lots."""
        assert self.batch is not None
        return self.batch

    def watched_under(self, rule: Rule) -> Watched | None:
        return next((each for each in self.watched if each.rule == rule.as_run), None)
