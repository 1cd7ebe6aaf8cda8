"""The threshold that a ledger's parts prove: the Neyman-Pearson umbrella rule."""

import math
from bisect import bisect_left
from dataclasses import replace
from typing import Literal

from blend.errors import InputError
from blend.roc.binomial import most_allowed
from blend.roc.curve import Curve
from blend.roc.gaps import between
from blend.roc.goals import Goal
from blend.rules.record import Spec, TypeLimit
from blend.rules.terms import LARGEST
from blend.signoff.by_type import highest_holding
from blend.signoff.ledger import Ledger
from blend.signoff.signs import NG, OK
from blend.text import english


def limits_of(spec: Spec) -> list[Goal]:
    """The escape limit first: it sets the threshold, and overkill is what remains."""
    loosest = max((limit.rate for limit in spec.by_type), default=None)
    rates = loosest if spec.max_escape is None else spec.max_escape, spec.max_overkill
    kinds: tuple[Literal["escape", "overkill"], ...] = "escape", "overkill"
    return [Goal(kind, rate) for kind, rate in zip(kinds, rates, strict=True) if rate is not None]


def goal_name(spec: Spec, *, review: bool) -> str:
    first, *second = (goal.name for goal in limits_of(spec))
    if spec.by_type:
        first = english(
            "goal_name.types" if spec.max_escape is None else "goal_name.and_types", goal=first
        )
    return english("goal_name.both", first=first, second=second[0]) if review else first


def narrowest_band(curve: Curve, goals: list[Goal]) -> tuple[float, float]:
    """The highest threshold within the escape limit, and the lowest within the overkill limit."""
    if len(goals) < 2 or not (curve.n_ok and curve.n_ng):
        raise InputError("proof.band")
    low, high = map(curve.at_limit, goals)
    return low, max(low, high)


def _within_record(ledger: Ledger, side: int, threshold: float) -> float:
    """Counts whose parts are not at hand say nothing of a threshold nearer to those parts."""
    low, high = ledger.rule.thresholds
    if not any((line.counts.n_ng, line.counts.n_ok)[side] for line in ledger.recorded):
        return threshold
    return min(threshold, low) if side == NG else max(threshold, high)


def _in_sample(ledger: Ledger, goal: Goal, spec: Spec, *, review: bool) -> Goal:
    """The limit in the sample that proves the true one, or else no mistake at all."""
    side, curve = NG if goal.kind == "escape" else OK, ledger.curve
    total, level = (curve.n_ng, curve.n_ok)[side], ledger.tries.level(spec, "placed")
    effect = ledger.effect(side, goal.value)

    def too_many(wrong: int) -> bool:
        cut = _within_record(ledger, side, curve.at_limit(replace(goal, value=wrong / total)))
        at = (-math.inf if review and side == OK else cut), cut
        return ledger.claim(side, at, spec, level, effect).status != "met"

    # A mere hint that lots differ costs no parts here, only a more careful threshold.
    hinted = max(effect, ledger.effect(side, goal.value, ledger.signs[side].alike.hinted))
    counted = ledger.claim(side, ledger.rule.thresholds, spec, level, effect).total
    most = min(most_allowed(counted, goal.value, level, hinted), total - 1)
    allowed = bisect_left(range(most + 1), True, key=too_many) - 1
    return replace(goal, value=max(allowed, 0) / total)


def _with_room(ledger: Ledger, side: int, threshold: float) -> float:
    """A trend that chance may explain costs a margin. Only a sure one costs the verdict."""
    signs, threshold = ledger.signs[side], _within_record(ledger, side, threshold)
    step = ledger.trend(side) * signs.scale * (-1 if side == NG else 1)
    if not 0 < abs(step) < LARGEST or signs.surely_falls(ledger.signs[1 - side]):
        return threshold
    return ledger.curve.lifted(between(*sorted([threshold + step, threshold + 1.1 * step])))


def _for_limit(ledger: Ledger, goal: Goal, spec: Spec, *, review: bool) -> float:
    side, curve = NG if goal.kind == "escape" else OK, ledger.curve
    goal = _in_sample(ledger, goal, spec, review=review)
    return _with_room(ledger, side, curve.at_limit(goal) if review else curve.threshold(goal))


def _for_type(ledger: Ledger, limit: TypeLimit, spec: Spec, *, review: bool) -> float:
    own = ledger.of_type(limit, spec)
    if own.curve.n_ng and not limit.is_observation:
        return _for_limit(own, Goal("escape", limit.rate), spec.of_type(limit), review=review)
    seen = [highest_holding(limit, ledger.rule.formula, entry.rows) for entry in ledger.entries]
    if not ledger.set_aside:
        # The parts that shaped the rule are not here, and the limit held on them at its threshold.
        seen.append(ledger.rule.passes_below)
    return _within_record(own, NG, min(seen, default=math.inf))


def can_place(ledger: Ledger, spec: Spec, *, review: bool) -> bool:
    """Whether the ledger has parts of each class that sets a threshold."""
    curve, goals = ledger.curve, limits_of(spec)[: 1 + review]
    return all(curve.n_ng if goal.kind == "escape" else curve.n_ok for goal in goals)


def proven_thresholds(ledger: Ledger, spec: Spec, *, review: bool) -> tuple[float, float]:
    """The lower and the upper threshold at which the parts prove the limits, or come nearest."""
    curve, goals = ledger.curve, limits_of(spec)
    cuts = [_for_type(ledger, limit, spec, review=review) for limit in spec.by_type]
    if spec.max_escape is not None or not cuts:
        overall = ledger.overall(spec)
        usable = overall.curve.n_ng or not spec.limits_escapes
        cuts.append(
            _for_limit(overall, goals[0], spec, review=review)
            if usable
            else ledger.rule.passes_below
        )
    low = high = min(cuts) if min(cuts) < math.inf else ledger.rule.passes_below
    if review:
        high = max(low, _for_limit(ledger, goals[1], spec, review=True))
    elif ledger.later and not curve.n_ok:
        # NG parts alone cannot show that a higher threshold than the rule's own gains anything.
        low = high = min(low, ledger.rule.threshold)
    return low, high
