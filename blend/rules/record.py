"""What a rule carries beside its formula: its limits, its data's traces, and its proof."""

import math
from itertools import pairwise
from typing import Literal

from blend.roc.confusion import Confusion
from blend.roc.goals import check_confidence, check_rate
from blend.rules.terms import Plain
from blend.text import Message

Doubt = Literal["", "trend", "worse", "labels"]
"""Why counts prove nothing: scores drift, the last lots break the limit, or labels conflict."""
Chosen = Literal["placed", "picked", "fixed"]
"""A threshold was placed on the proof parts by Blend, picked with them in view, or fixed before."""

SHARES = 20
"""Parts are set aside in twentieths."""


class TypeLimit(Plain, frozen=True):
    """On the escapes of one defect type or severity."""

    name: str
    rate: float

    def __post_init__(self) -> None:
        check_rate(Message("rate.escape"), self.rate)

    @property
    def is_observation(self) -> bool:
        """No number of parts proves a rate of 0, so that means none in the sample."""
        return self.rate == 0


class Spec(Plain, frozen=True):
    """What the customer requires of the rule."""

    max_escape: float | None = None
    max_overkill: float | None = None
    confidence: float = 0.95
    by_type: tuple[TypeLimit, ...] = ()

    def __post_init__(self) -> None:
        check_rate(Message("rate.escape"), self.max_escape)
        check_rate(Message("rate.overkill"), self.max_overkill)
        check_confidence(self.confidence)

    @property
    def limits(self) -> int:
        """All limits on escapes count as one, since the strictest threshold meets them all."""
        return self.limits_escapes + (self.max_overkill is not None)

    @property
    def limits_escapes(self) -> bool:
        return self.max_escape is not None or bool(self.by_type)

    def of_type(self, limit: TypeLimit) -> "Spec":
        return Spec(limit.rate, self.max_overkill, self.confidence)

    @property
    def rates(self) -> tuple[float | None, float | None]:
        """The limits on NG parts and on OK parts. Every pair in a record has this order."""
        return self.max_escape, self.max_overkill


class Profile(Plain, frozen=True):
    """How one input lay on the OK parts, to compare later lots with."""

    column: str
    parts: int
    values: tuple[float, ...]
    levels: tuple[float, ...]
    """Rising values, and the normal score of each."""
    variant: str | None = None
    """The parts are those of one variant, where each has its own threshold."""
    centre: float = 0.0
    spread: float = 0.0
    """Where the lots' own two figures lie for these parts, as they may not be 0 with ties."""
    between_lots: tuple[float, float] = (0.0, 0.0)
    """The variance of each from lot to lot."""
    lots: int = 1
    missing: float = 0.0
    commonest: float = 0.0
    """The shares of parts with a gap, and with the commonest value."""
    ends: tuple[float, float] | None = None
    """Of a measurement, over all parts."""

    def __post_init__(self) -> None:
        rising = all(a < b for row in (self.values, self.levels) for a, b in pairwise(row))
        if not (rising and 0 < len(self.values) == len(self.levels)):
            raise ValueError("a profile's values and levels must rise together")
        if self.lots < 1 or min(self.between_lots) < 0:
            raise ValueError("a profile has 1 lot or more, and no negative variance")


class Origin(Plain, frozen=True):
    """The data that a rule was made on."""

    name: str
    sha256: str
    n_ok: int
    n_ng: int
    made_by: str
    percentiles: dict[str, tuple[float, ...]] = {}  # noqa: RUF012 (msgspec copies it)
    """Only in version 1: of each model's scores on the OK parts, and then on all."""
    percentiles_of_all: dict[str, tuple[float, ...]] = {}  # noqa: RUF012 (msgspec copies it)
    seen: str = ""
    seen_ok: bytes = b""
    seen_ng: bytes = b""
    """A hash of all parts, then a name's hash and a value for each of a sample of them."""
    as_read: str = ""
    """That first hash without the user's corrections, if there were any."""
    columns: tuple[str, ...] = ()
    values_ok: bytes = b""
    values_ng: bytes = b""
    """The same parts' values in these columns, by which they are known after rounding."""
    alike: tuple[float, float] = (0.0, 0.0)
    """The correlation of the rule's scores within a lot, where lots were seen to differ."""
    types: dict[str, int] = {}  # noqa: RUF012 (msgspec copies it)
    """How many NG parts had each defect type and severity, of the commonest 200."""
    profiles: dict[str, Profile] = {}  # noqa: RUF012 (msgspec copies it)

    def __post_init__(self) -> None:
        if not all(0 <= correlation <= 1 for correlation in self.alike):
            raise ValueError("a correlation within lots must be from 0 to 1")
        for seen, values in ((self.seen_ok, self.values_ok), (self.seen_ng, self.values_ng)):
            if len(values) != len(seen) // 12 * 4 * len(self.columns):
                raise ValueError("each remembered part must have a value in each column")


def _check_counts(*numbers: int) -> None:
    if not all(0 <= n < 10**12 for n in numbers):
        raise ValueError("a proof's counts must be numbers of parts")


class Tally(Plain, frozen=True):
    """One line of a ledger: the parts that came together, at the rule's thresholds."""

    name: str
    counts: Confusion
    reviewed: Confusion = Confusion()
    """`tp` NG parts and `fp` OK parts go to review."""
    key: str = ""
    """A hash of the parts. The rule's own have none."""
    lots: int = 0
    """How many lots are marked among them."""
    companions: tuple[float, float] = (1.0, 1.0)
    """The size of a part's lot within its class, on average."""
    known: int = 0
    """Further rows, which do not count because the rule had met their parts before."""
    relabelled: int = 0
    """Those of them that it had met under the other label."""
    sketch: tuple[bytes, bytes] = (b"", b"")
    """Evenly spaced scores of each class, in 32 bits, to compare later lots with."""
    corrected: int = 0
    """The parts that the user has relabelled or excluded."""
    thinned: int = 0
    """Labelled parts that do not count, since those of their verdict were labelled more often."""

    def __post_init__(self) -> None:
        _check_counts(*vars(self.counts).values(), *vars(self.reviewed).values(), self.lots)
        if not all(1 <= size < 10**12 for size in self.companions):
            raise ValueError("a lot holds 1 part or more")
        if any(len(scores) % 4 for scores in self.sketch):
            raise ValueError("a sketch holds 32-bit numbers")


class Tries(Plain, frozen=True):
    """Every further chance that a rule has had at a verdict. They all share the risk."""

    choices: int = 1
    """The methods and models among which it was picked with its own parts in view."""
    declared: int = 0
    """That number in the user's own word, if they gave one."""
    seeds: int = 1
    rules: int = 0
    """Other rules that were tried on its later lots first."""
    removed: tuple[Tally, ...] = ()
    """Lots with a mistake that were taken out again."""

    def __post_init__(self) -> None:
        _check_counts(self.choices - 1, self.seeds - 1, self.rules)

    @property
    def total(self) -> int:
        return self.choices * self.seeds * (1 + self.rules + len(self.removed))

    def level(self, spec: Spec, chosen: Chosen) -> float:
        """The confidence of each bound. A threshold that is free to move could fail either."""
        shares = self.total * (1 if chosen == "fixed" else max(spec.limits, 1))
        return min(round(1 - (1 - spec.confidence) / shares, 12), math.nextafter(1, 0))


class TypeProof(Plain, frozen=True):
    """The counts behind the limit on one type. An observation's include the shaping parts."""

    limit: TypeLimit
    added: tuple[tuple[int, int], ...]
    """For each line of the ledger, the escapes and the parts."""
    effect: float = 1.0
    doubt: Doubt = ""
    untyped: int = 0
    """The escapes whose type is blank."""

    def __post_init__(self) -> None:
        _check_counts(
            self.untyped, *(n for wrong, total in self.added for n in (wrong, total - wrong))
        )
        if not 1 <= self.effect < 10**12:
            raise ValueError("a proof's effects must be 1 or more")


class Proof(Plain, frozen=True):
    """The counts on parts that shaped neither the formula nor the choice of method."""

    counts: Confusion
    confidence: float
    """Of each bound: above the specification's where the risk is shared among several claims."""
    seal: str
    """Ties the counts to one rule and specification: an edited rule does not inherit them."""
    effects: tuple[float, float] = (1.0, 1.0)
    """How many NG and OK parts are worth one independent part, where lots differ."""
    ledger: tuple[Tally, ...] = ()
    """What the counts are the sum of, in the order in which it came."""
    lots: int = 0
    tries: Tries = Tries()
    chosen: Chosen = "placed"
    set_aside: int = 0
    """The twentieths of the rule's own parts that are in the ledger."""
    doubts: tuple[Doubt, Doubt] = ("", "")
    clear: tuple[bool, bool] = (False, False)
    """Lots differ, but all lie so far from the threshold that it does not matter."""
    outlasts_trend: bool = False
    """The scores drift, but the limits hold even if they go on as long again."""
    unordered: bool = False
    """The user has said that the rows are in no order of time."""
    seen: tuple[Origin, ...] = ()
    """The later lots, so that they do not count again."""
    types: tuple[TypeProof, ...] = ()

    def __post_init__(self) -> None:
        check_confidence(self.confidence)
        _check_counts(*vars(self.counts).values(), self.lots, SHARES - self.set_aside)
        if not all(1 <= effect < 10**12 for effect in self.effects):
            raise ValueError("a proof's effects must be 1 or more")
        if self.ledger and sum((each.counts for each in self.ledger), Confusion()) != self.counts:
            raise ValueError("a proof's counts must be the sum of its ledger")
