"""From data to a rule that comes with a guarantee for a specification."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from blend.analysis.choice import candidates
from blend.analysis.comparing import AUTO, Contest
from blend.analysis.evaluate import alone
from blend.arrays import Counts
from blend.data.dataset import Dataset
from blend.data.folds import most_folds
from blend.errors import InputError
from blend.methods import by_variant
from blend.methods.registry import method as method_named
from blend.methods.settings import Settings
from blend.methods.solution import Solution
from blend.reading.row_sets import judged_by
from blend.roc.binomial import more_needed
from blend.roc.curve import Curve
from blend.roc.goals import Goal
from blend.rules.formulas import ByVariant, Formula, ranking
from blend.rules.record import SHARES, Spec, Tries
from blend.rules.rule import Rule
from blend.signoff.by_type import check_types, highest_holding
from blend.signoff.entries import Entry, distinct_parts, holdout_bucket
from blend.signoff.judging import Picked, Placed, judge
from blend.signoff.ledger import Ledger
from blend.signoff.proven_threshold import can_place, goal_name, limits_of, narrowest_band
from blend.signoff.rule_for_goal import MadeRule, fit_for, make_rule, only_method
from blend.text import Message
from blend.workers import Progress, quiet

_FEWEST_TO_SHAPE = 10
_ROOM = 1.3
"""The next formula's lots may differ a little more."""


def choices(data: Dataset, method: str, settings: Settings) -> int:
    """What else the user could have named, with these parts in view."""
    if method == AUTO and settings.model is None:
        return 1 + data.passed_over
    return len(candidates(data)) + max(len(data.models) - 1, 0) + data.passed_over


def is_one_model(data: Dataset, method: str, settings: Settings) -> bool:
    """No part shapes a formula that is just one named model, so every part can prove it."""
    method = only_method(data, method)
    single = method != AUTO and method_named(method).fewest_models == 1
    single = single and not by_variant.wanted(data, settings)
    return single and (len(data.models) == 1 or bool(settings.model))


def _needed(spec: Spec, tries: Tries, effects: Sequence[float] = (1, 1)) -> list[float]:
    """Of each class, if none is judged wrongly."""
    level = tries.level(spec, "placed")
    return [
        0 if limit is None else more_needed(0, 0, limit, level, effect) or math.inf
        for limit, effect in zip(spec.rates, effects, strict=True)
    ]


def _to_set_aside(
    parts: Dataset, queue: Counts, needed: Sequence[float], of_types: Mapping[str, float]
) -> int:
    """At least half of the parts, and enough to prove the rule. 0 if too few would be left."""
    shares, enough = min(SHARES, most_folds(parts)), 0
    for last in range((shares + 1) // 2, shares) if shares > 1 else ():
        proof, shaping = (
            parts.take(np.flatnonzero(rows)) for rows in (queue < last, queue >= last)
        )
        shaping = shaping.scored_in(parts.models)
        if min(shaping.n_ok, shaping.n_ng) < _FEWEST_TO_SHAPE:
            break
        if all(n >= least for n, least in zip(proof.physical, needed, strict=True)):
            enough = enough or last
            typed = (
                (proof.take(np.flatnonzero(proof.of_kind(name))), n) for name, n in of_types.items()
            )
            if all(own.physical[0] >= least for own, least in typed):
                return last
    # New parts must make up for a scarce type, whatever is set aside.
    return enough


def _worth_counting(parts: Dataset, spec: Spec, tries: Tries) -> bool:
    """Too few parts that were in view can cost more new ones, for the sharing, than they save."""
    short = (n - held for n, held in zip(_needed(spec, tries), parts.physical, strict=True))
    return all(n <= afresh for n, afresh in zip(short, _needed(spec, Tries()), strict=True))


def _why_unproven(data: Dataset) -> Message:
    if data.group is not None and most_folds(data) < 2 <= min(data.n_ok, data.n_ng):
        return Message("basis.single_lot")
    return Message("basis.too_few")


def _curve(found: Solution, formula: Formula, parts: Dataset) -> Curve:
    if isinstance(formula, ByVariant):
        return Curve.on(parts, ranking(formula, parts.columns))
    return replace(found, formula=formula).curve(parts)


def fit_to_spec(
    data: Dataset,
    method: str,
    settings: Settings,
    spec: Spec,
    *,
    review: bool = False,
    tried: int | None = None,
    seeds: int = 1,
    progress: Progress = quiet,
) -> MadeRule:
    """`tried` is the user's word on the methods that they looked at. `seeds` were tried as well."""
    if tried is not None and tried < 1:
        raise InputError("proof.tried", tried=tried)
    tries = Tries(tried or choices(data, method, settings), tried or 0, seeds)
    method, goals = only_method(data, method), limits_of(spec)
    parts = distinct_parts(data)
    check_types(spec, data)
    of_types = {t.name: _needed(spec.of_type(t), tries)[0] for t in spec.by_type if t.rate}

    def fitted(shaping: Dataset, set_aside: int) -> tuple[Ledger, Solution]:
        shaping = shaping.scored_in(data.models)
        name = Contest(shaping, settings).pick(goals[0], progress) if method == AUTO else method
        found = fit_for(shaping, name, settings, goals[0], progress)
        formula, threshold = by_variant.cut(found, shaping, goals[0], settings, parts)
        rule = make_rule(data, name, settings, formula, threshold, goal_name(spec, review=review))
        low = high = threshold
        if review:
            low, high = narrowest_band(_curve(found, formula, shaping), goals)
        low = min([low, *(highest_holding(limit, formula, shaping) for limit in spec.by_type)])
        rule = rule.at(low, high if review else low)
        if not set_aside:
            # New parts owe nothing for a choice that was made before they were seen.
            return Ledger(rule, tries=Tries(declared=tries.declared)), found
        own = Entry.own(formula, data, set_aside)
        return Ledger(rule, (own,), tries=tries, set_aside=set_aside), found

    if one_model := is_one_model(data, method, settings):
        ledger, found = fitted(parts, SHARES if _worth_counting(parts, spec, tries) else 0)
    else:
        queue = holdout_bucket(data, parts)
        last = _to_set_aside(parts, queue, _needed(spec, tries), of_types)
        ledger, found = fitted(parts.take(np.flatnonzero(queue >= last)), last)
        # Only a formula can show that its lots differ, and that more of them must prove it.
        effects = [ledger.effect(side, limit) for side, limit in enumerate(spec.rates)]
        if last and max(effects) > 1:
            sizes = (_needed(spec, tries, [e * room for e in effects]) for room in (_ROOM, 1))
            more = max(_to_set_aside(parts, queue, needed, of_types) for needed in sizes)
            if more > last:
                ledger, found = fitted(parts.take(np.flatnonzero(queue >= more)), more)

    data = judged_by(data, ledger.rule.columns)
    judgement = judge(ledger, spec, Placed(review), data)
    rule, verdict = judgement.rule, judgement.verdict
    if not ledger.lines:
        why = Message("basis.in_view") if one_model else _why_unproven(parts)
        return MadeRule(rule, data, verdict=verdict.rather_because(why), notes=found.notes)
    return MadeRule(rule, data, verdict.price.counts, ledger.curve.auc, verdict, found.notes)


def with_own_parts(rule: Rule, data: Dataset) -> Rule:
    """A rule of one model, whose threshold was picked on these parts, has them as its proof."""
    if rule.models != rule.columns[:1] or rule.formula != alone(data, rule.columns[0]):
        return rule
    tries = Tries(choices(data, rule.method, Settings()))
    ledger = Ledger(rule, (Entry.own(rule.formula, data),), tries=tries, set_aside=SHARES)
    return judge(ledger, Spec(), Picked(rule)).rule


def for_goal(data: Dataset, model: str, goal: Goal) -> Rule:
    """One model at the threshold that proves a limit with the goal's confidence, if any does."""
    assert goal.confidence is not None
    escape, overkill = (goal.value, None) if goal.kind == "escape" else (None, goal.value)
    spec = Spec(escape, overkill, goal.confidence)
    rule = Rule(method="single", goal=goal.name, threshold=0.0, formula=alone(data, model))
    ledger = Ledger(rule, (Entry.own(rule.formula, data),), set_aside=SHARES)
    if not can_place(ledger, spec, review=False):
        raise InputError("goal.one_class", name=goal.name, n_ok=data.n_ok, n_ng=data.n_ng)
    return judge(ledger, spec, Placed()).rule
