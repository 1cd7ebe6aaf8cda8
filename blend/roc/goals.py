"""How a threshold is chosen: each goal is a loss over escapes and overkill."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from blend.arrays import Counts, Floats
from blend.errors import InputError
from blend.roc.binomial import most_allowed
from blend.text import Message, english


def check_rate(name: Message, value: float | None) -> None:
    if value is not None and not 0 <= value <= 1:
        raise InputError("rate.range", name=name, value=value)


def check_confidence(value: float | None) -> None:
    if value is not None and not 0.5 <= value < 1:
        raise InputError("rate.confidence", value=value)


@dataclass(frozen=True)
class Line:
    """The production line. The sample's NG share says nothing about its defect rate.

    Args:
        defect_rate: As a fraction.
        escape_cost: Of one escape, in any currency.
        overkill_cost: Of one rejected good part.
        parts_per_day: The line's volume.
    """

    defect_rate: float
    escape_cost: float
    overkill_cost: float
    parts_per_day: float = 10_000

    def __post_init__(self) -> None:
        check_rate(Message("rate.defect"), self.defect_rate)
        amounts = (self.escape_cost, self.overkill_cost, self.parts_per_day)
        if not all(0 <= amount < math.inf for amount in amounts):
            raise InputError("goal.costs")

    def daily_cost(self, escape: Floats, overkill: Floats) -> Floats:
        p = self.defect_rate
        per_part = p * escape * self.escape_cost + (1 - p) * overkill * self.overkill_cost
        return self.parts_per_day * per_part

    def shipped_ppm(self, escape: float, overkill: float) -> float | None:
        bad, good = self.defect_rate * escape, (1 - self.defect_rate) * (1 - overkill)
        return 1e6 * bad / (bad + good) if bad + good else None


@dataclass(frozen=True)
class Goal:
    kind: Literal["youden", "f1", "escape", "overkill", "cost", "threshold"] = "youden"
    value: float = 0.0
    """The limit, or the threshold."""
    confidence: float | None = None
    """Without it, a limit holds in the sample alone."""
    line: Line | None = None

    def __post_init__(self) -> None:
        check_confidence(self.confidence)
        if self.kind in ("escape", "overkill"):
            check_rate(Message(f"rate.{self.kind}"), self.value)
        if not math.isfinite(self.value):
            raise InputError("goal.not_finite", value=self.value)
        if self.kind == "cost" and self.line is None:
            raise InputError("goal.needs_line")

    @property
    def name(self) -> str:
        if self.kind not in ("escape", "overkill") or not self.value:
            return english(f"goal_name.{self.kind}")
        limit = self.value * 100
        if self.confidence is None:
            return english(f"goal_name.{self.kind}_limit", limit=limit)
        return english(
            f"goal_name.{self.kind}_shown", limit=limit, confidence=self.confidence * 100
        )

    def allowed(self, total: int) -> int:
        """How many parts of the limited class may be judged wrongly."""
        if self.confidence is None:
            # 0.29 * 100 is 28.999999999999996.
            return math.floor(round(self.value * total, 6))
        return max(most_allowed(total, self.value, self.confidence), 0)

    def in_sample(self, n_ng: int, n_ok: int, effects: tuple[float, float]) -> "Goal":
        """The plain limit that shows this one, where several rows are worth only one part."""
        if self.confidence is None or effects == (1, 1):
            return self
        total, effect = (n_ng, effects[0]) if self.kind == "escape" else (n_ok, effects[1])
        allowed = max(most_allowed(total, self.value, self.confidence, effect), 0)
        return Goal(self.kind, allowed / max(total, 1))

    def loss(self, fn: Counts, fp: Counts, n_ng: int, n_ok: int) -> Floats:
        """Never falls as either count rises, which the threshold searches rely on."""
        if self.kind == "f1":
            return (fn + fp) / (2 * n_ng - fn + fp)
        if self.line is not None and self.kind == "cost":
            return self.line.daily_cost(fn / n_ng, fp / n_ok)
        if self.kind in ("escape", "overkill"):
            held, free, n_held = (fn, fp, n_ng) if self.kind == "escape" else (fp, fn, n_ok)
            excess = np.maximum(held - self.allowed(n_held), 0)
            return excess * float(n_ng + n_ok + 1) + free
        return fn * float(n_ok) + fp * float(n_ng)

    def pick(self, fn: Counts, fp: Counts, n_ng: int, n_ok: int) -> int:
        """The best candidate. Of equals, the one with fewest escapes, then least overkill."""
        loss = self.loss(fn, fp, n_ng, n_ok)
        best = np.flatnonzero(loss == loss.min())
        return int(best[np.lexsort((fp[best], fn[best]))[0]])
