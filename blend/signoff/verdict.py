"""From counts and a specification to met, not met or not shown."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from blend.roc import binomial
from blend.roc.confusion import Confusion
from blend.rules.rule import Spec
from blend.text import Message

Status = Literal["met", "not met", "not shown"]


@dataclass(frozen=True)
class Claim:
    """One rate against its limit, if it has one. Both bounds are one-sided and exact."""

    wrong: int
    total: int
    limit: float | None
    confidence: float
    effect: float = 1
    """How many of the parts are worth one independent part."""
    placed: bool = False
    """The threshold was placed on these parts, at the order statistic that the limit allows."""

    @property
    def high(self) -> float | None:
        wrong, effect = self.wrong, self.effect
        if not self.total:
            return None
        if self.placed and self.limit is not None:
            # Fewer mistakes than allowed is luck that the placing may have chosen.
            wrong = max(
                wrong, binomial.most_allowed(self.total, self.limit, self.confidence, effect)
            )
        return binomial.upper_bound(wrong / effect, self.total / effect, self.confidence)

    @property
    def low(self) -> float:
        return binomial.lower_bound(
            self.wrong / self.effect, self.total / self.effect, self.confidence
        )

    @property
    def status(self) -> Status:
        if self.limit is None or (self.high is not None and self.high <= self.limit):
            return "met"
        return "not met" if self.low > self.limit else "not shown"

    @property
    def more_needed(self) -> int | None:
        """Further parts, all judged rightly, that would show the limit."""
        if self.limit is None or self.status == "met":
            return 0
        if self.status == "not met":
            return None
        return binomial.more_needed(
            self.wrong, self.total, self.limit, self.confidence, self.effect
        )


@dataclass(frozen=True)
class Verdict:
    spec: Spec
    escape: Claim
    overkill: Claim
    basis: tuple[Message, ...]
    """Which parts the bounds rest on."""

    @classmethod
    def of(
        cls,
        counts: Confusion,
        spec: Spec,
        basis: Sequence[Message],
        effects: tuple[float, float] = (1, 1),
        placed_at: float | None = None,
    ) -> "Verdict":
        """`placed_at` is the confidence at which the threshold was placed on these parts."""
        level, placed = placed_at or spec.confidence, placed_at is not None
        overkill_placed = placed and spec.max_escape is None
        return cls(
            spec,
            Claim(counts.fn, counts.n_ng, spec.max_escape, level, effects[0], placed),
            Claim(counts.fp, counts.n_ok, spec.max_overkill, level, effects[1], overkill_placed),
            tuple(basis),
        )

    @property
    def status(self) -> Status:
        found = {self.escape.status, self.overkill.status}
        if "not met" in found:
            return "not met"
        return "met" if found == {"met"} and self.spec.limits else "not shown"

    def summary(self) -> dict[str, Any]:
        return {
            "status": self.status,
            "max_escape": self.spec.max_escape,
            "max_overkill": self.spec.max_overkill,
            "confidence": self.spec.confidence,
            "escape_high": self.escape.high,
            "overkill_high": self.overkill.high,
            "more_ng_needed": self.escape.more_needed,
            "more_ok_needed": self.overkill.more_needed,
            "basis": " ".join(map(str, self.basis)),
        }
