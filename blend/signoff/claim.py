"""One rate against its limit, over all the looks that have been taken at it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, compress
from typing import Literal

import numpy as np

from blend.roc import binomial
from blend.roc.confusion import Confusion
from blend.roc.looks import Look, first_look, later_look
from blend.rules.record import Doubt

Status = Literal["met", "not met", "not shown"]


def shares(counts: Sequence[Confusion], side: int) -> list[Look]:
    """The mistakes and the parts of one class, in each lot that has any."""
    found = [((each.fn, each.n_ng), (each.fp, each.n_ok))[side] for each in counts]
    return [(wrong, total) for wrong, total in found if total]


@dataclass(frozen=True)
class Claim:
    """Both bounds are one-sided, and exact for independent parts."""

    added: tuple[Look, ...]
    """The mistakes and the parts of each lot, after each of which the user could have stopped."""
    limit: float | None
    confidence: float
    effect: float = 1
    """How many of the parts are worth one independent part."""
    placed: bool = False
    """The threshold was placed on these parts, at the order statistic that the limit allows."""
    doubt: Doubt = ""
    lot_size: int = 1
    """The effect holds for further lots of this many parts."""
    of: str = ""
    """The defect type or severity, if the limit is on that alone."""
    untyped: int = 0
    """Escapes that may be of that type too."""

    @property
    def wrong(self) -> int:
        return sum(wrong for wrong, _ in self.added)

    @property
    def total(self) -> int:
        return sum(total for _, total in self.added)

    @cached_property
    def _looks(self) -> list[Look]:
        return list(accumulate(self.added, lambda a, b: (a[0] + b[0], a[1] + b[1])))

    def _in_one_look(self, wrong: int) -> int:
        more = binomial.more_needed(wrong, wrong, self.limit or 0, self.confidence, self.effect)
        return wrong + (more or 0)

    @cached_property
    def _first(self) -> int:
        return int(first_look(self._looks, self._in_one_look(0)))

    def _on_boundary(self, wrong: int) -> tuple[int, float]:
        """The parts that the boundary for later looks asks for, and its confidence there."""
        effect, limit = self.effect, self.limit or 0
        fewest = binomial.more_needed(0, 0, limit, self.confidence) or 0
        first = max(round(self._first / effect), fewest)
        parts, level = later_look(math.ceil(wrong / effect), first, limit, self.confidence)
        return math.ceil(parts * effect), level

    def _later(self, wrong: int) -> tuple[int, float]:
        """The parts that a look after the first takes, and the confidence of its bound."""
        parts, level = self._on_boundary(wrong)
        return max(parts, self._in_one_look(wrong)), level

    @cached_property
    def _has_passed(self) -> bool:
        """A pass has spent its risk once and for all, so from then on the usual bound will do."""
        wrong, total = np.reshape(self._looks, (-1, 2)).T / self.effect
        usual = binomial.upper_bounds(wrong, total, self.confidence) <= (self.limit or 1)
        return any(
            total == self._first or total >= self._on_boundary(wrong)[0]
            for wrong, total in compress(self._looks, usual)
        )

    @property
    def looked_again(self) -> bool:
        """Whether the bound is wider than the usual one, for the looks that came before."""
        limited = self.limit is not None and 0 < self.limit < 1
        return limited and self.total > self._first and not self._has_passed

    @property
    def lapsed(self) -> bool:
        """It was met, until later mistakes."""
        return (
            self.status == "not shown" and not self.doubt and bool(self.limit) and self._has_passed
        )

    @property
    def allowed(self) -> int:
        """The mistakes that the bound is for. Fewer is luck that the placing may have chosen."""
        if not self.placed or self.limit is None or self.total != self._first:
            return self.wrong
        most = binomial.most_allowed(self.total, self.limit, self.confidence, self.effect)
        return max(self.wrong, most)

    @cached_property
    def high(self) -> float | None:
        wrong, total, effect, level = self.allowed, self.total, self.effect, self.confidence
        if not total or self.doubt:
            return None
        bound = binomial.upper_bound(wrong / effect, total / effect, level)
        if self.looked_again and self.limit is not None and self.low <= self.limit:
            wider = binomial.upper_bound(
                math.ceil(wrong / effect), total / effect, self._later(wrong)[1]
            )
            return max(bound, wider, math.nextafter(self.limit, 1))
        return bound

    @property
    def low(self) -> float:
        return binomial.lower_bound(
            self.wrong / self.effect, self.total / self.effect, self.confidence
        )

    @property
    def hangs_on_untyped(self) -> bool:
        """Where only rejected parts get a type, the typed ones would never show an escape."""
        if not self.untyped or self.high is None or self.high > (self.limit or 0):
            return False
        return self.total + self.untyped < self._in_one_look(self.wrong + self.untyped)

    @cached_property
    def status(self) -> Status:
        if self.limit is None or (self.high is not None and self.high <= self.limit):
            return "not shown" if self.hangs_on_untyped else "met"
        return "not met" if self.low > self.limit or self.doubt == "worse" else "not shown"

    @property
    def needed(self) -> int | None:
        """All the parts that prove the limit, if no further one is judged wrongly."""
        if not self.limit or self.doubt or self.hangs_on_untyped or self.status == "not met":
            return None
        if self.limit == 1 or self._has_passed or not self.wrong:
            return self._in_one_look(self.wrong)
        return self._later(self.wrong)[0]

    @property
    def more_needed(self) -> int | None:
        if self.status == "met":
            return 0
        return None if self.needed is None else max(self.needed - self.total, 1)


class Observation(Claim):
    """None may escape in the sample. That promises nothing about later parts."""

    @cached_property
    def high(self) -> float | None:
        return None

    @property
    def hangs_on_untyped(self) -> bool:
        return bool(self.untyped) and not self.wrong

    @cached_property
    def status(self) -> Status:
        if self.wrong:
            return "not met"
        return "met" if self.total and not self.untyped else "not shown"

    @property
    def needed(self) -> int | None:
        return None if self.total else 1
