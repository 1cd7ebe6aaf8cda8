"""What the scores of one class add to its counts: lots that differ, a trend, or bad last lots."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from blend.roc import binomial
from blend.rules.record import Doubt, Spec
from blend.signoff import lots_alike
from blend.signoff.claim import Claim
from blend.signoff.signs import NG

if TYPE_CHECKING:
    from blend.signoff.ledger import Ledger

_WORST_LOT = 3
"""In standard deviations between lots."""
_WORSE_BY_CHANCE = 0.01


class Weighed(NamedTuple):
    """`Proof` explains each."""

    effect: float = 1.0
    clear: bool = False
    doubt: Doubt = ""
    outlasts_trend: bool = False


@dataclass(frozen=True, eq=False)
class Weighing:
    """One class of a ledger, at a lower and an upper threshold, against its limit."""

    ledger: "Ledger"
    side: int
    at: Sequence[float]
    spec: Spec
    level: float

    def result(self) -> Weighed:
        if self.spec.rates[self.side] is None:
            return Weighed()
        if self._is_relabelled:
            return Weighed(self._effect, doubt="labels")
        claim, clear = self._plain_claim, self._is_clear
        if claim.status == "not shown" and (before := self._effect_when_met()):
            claim = replace(claim, effect=min(before, claim.effect))
        if claim.status != "not met" and self._is_lately_broken(claim):
            return Weighed(claim.effect, clear, "worse")
        if claim.status != "met" or not (trend := self.ledger.trend(self.side)):
            return Weighed(claim.effect, clear)
        outlasts = self._claim_if_worse(trend, claim.effect).status == "met"
        return Weighed(claim.effect, clear, "" if outlasts else "trend", outlasts)

    @property
    def _is_relabelled(self) -> bool:
        return any(line.relabelled for line in self.ledger.lines)

    @cached_property
    def _effect(self) -> float:
        return self.ledger.effect(self.side, self.spec.rates[self.side])

    def _claim(self, effect: float) -> Claim:
        return self.ledger.claim(self.side, self.at, self.spec, self.level, effect)

    def _claim_if_worse(self, by: float, effect: float) -> Claim:
        """The claim if every score lay so many standard deviations nearer to a mistake."""
        scale = self.ledger.signs[self.side].scale
        step = (by * scale or math.inf) * (1 if self.side == NG else -1)
        return replace(self, at=[each + step for each in self.at])._claim(effect)

    @cached_property
    def _is_clear(self) -> bool:
        """Whether lots differ, but even the worst to be expected would hold no mistake."""
        if self._effect <= 1 or self.ledger.recorded or self.ledger.carried(self.side):
            return False
        alike = self.ledger.signs[self.side].alike.shown
        spread = math.sqrt(alike / max(1 - alike, 1e-9))
        return not self._claim_if_worse(_WORST_LOT * spread, 1).wrong

    @cached_property
    def _plain_claim(self) -> Claim:
        """The claim with the effect that all the lots show."""
        return self._claim(1.0 if self._is_clear else self._effect)

    @cached_property
    def _earlier(self) -> "Weighing | None":
        """The weighing before the last lot, if that could have met the limit and it is no worse."""
        earlier = replace(self, ledger=self.ledger.up_to(len(self.ledger.lines) - 1))
        if self.ledger.signs[self.side].last_is_worse or earlier._claim(1).status != "met":
            return None
        return earlier

    @property
    def _has_no_history(self) -> bool:
        return len(self.ledger.lines) < 2 or self._effect == 1

    @property
    def _question(self) -> tuple[object, ...]:
        mark, at = self.ledger.marks[-1], np.array(self.at)
        return "effect when met", mark, self.side, at, self.spec, self.level

    def _effect_when_met(self) -> float:
        """The effect with which the limit was met before the last lot, or 0 if it was not.

        A lot that is no worse than the earlier ones takes no verdict away.
        """
        if self._has_no_history:
            return 0.0
        # Each answer may rest on the one before it. Hundreds of lots are too deep to recurse.
        waiting = [self]
        while (earlier := waiting[-1]._unanswered_before()) is not None:
            waiting.append(earlier)
        return [each._answer() for each in reversed(waiting)][-1]

    def _unanswered_before(self) -> "Weighing | None":
        """The earlier weighing, if this one's answer has to wait for the same question on it."""
        if self.ledger.worked_out.has(self._question) or (earlier := self._earlier) is None:
            return None
        asks = not earlier._has_no_history and earlier._plain_claim.status == "not shown"
        return earlier if asks else None

    def _answer(self) -> float:
        def work_out() -> float:
            if (earlier := self._earlier) is None:
                return 0.0
            then = earlier.result()
            was_met = earlier._claim(then.effect).status == "met" and not then.doubt
            return then.effect if was_met else 0.0

        return self.ledger.worked_out.result(
            self._question, float, work_out, lambda effect: effect == 0 or effect >= 1
        )

    def _is_lately_broken(self, claim: Claim) -> bool:
        """Whether the latest lots break the limit by themselves, which a long record would hide."""
        wrong, total, limit, made_on = 0, 0, claim.limit or 0, self.ledger.rule.origin
        level = 1 - _WORSE_BY_CHANCE / max(len(claim.added) - 1, 1)
        usual = 0.0 if made_on is None else made_on.alike[self.side]
        for more_wrong, more in reversed(claim.added[1:]):
            wrong, total = wrong + more_wrong, total + more
            effect = lots_alike.effect(usual, more, limit)
            if binomial.lower_bound(wrong / effect, total / effect, level) > limit:
                return True
        return False
