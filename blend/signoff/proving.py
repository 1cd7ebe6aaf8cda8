"""From data to a rule that comes with a guarantee for a specification."""

from dataclasses import replace

import numpy as np
from msgspec import structs

from blend.analysis.choice import choose
from blend.analysis.comparing import AUTO
from blend.analysis.origin import first_copies
from blend.data.dataset import Dataset
from blend.data.folds import deal, most_folds
from blend.errors import InputError
from blend.methods.registry import method as method_named
from blend.methods.settings import Settings
from blend.reading.row_sets import judged_by
from blend.roc.binomial import more_needed, most_allowed
from blend.roc.confusion import Confusion
from blend.roc.curve import Curve
from blend.roc.goals import Goal
from blend.rules.formulas import ranking
from blend.rules.rule import Proof, Rule, Spec
from blend.signoff.counted import one_row_each
from blend.signoff.design_effect import design_effects
from blend.signoff.making import MadeRule, make_rule, only_method
from blend.signoff.verify import (
    counts_of,
    own_verdict,
    part_counts,
    rejected_unscored,
    without_proof,
)
from blend.text import Message, text
from blend.workers import Progress, quiet

_SHARES = 20
_FEWEST_TO_SHAPE = 10


def _set_aside(
    data: Dataset, spec: Spec, level: float, seed: int
) -> tuple[Dataset, Dataset] | None:
    """Parts to shape the rule, and at least half to prove it. None if there are too few."""
    limits = (spec.max_escape, spec.max_overkill)
    needed = [0 if limit is None else more_needed(0, 0, limit, level) for limit in limits]
    shares = min(_SHARES, most_folds(data))
    if None in needed or shares < 2:
        return None
    share = deal(data, shares, seed)
    for last in range((shares + 1) // 2, shares):
        proof, shaping = (data.take(np.flatnonzero(rows)) for rows in (share < last, share >= last))
        shaping = shaping.scored_in(data.models)
        if min(shaping.n_ok, shaping.n_ng) < _FEWEST_TO_SHAPE:
            break
        if all(n >= (least or 0) for n, least in zip(proof.physical, needed, strict=True)):
            return shaping, proof
    return None


def limits_of(spec: Spec) -> list[Goal]:
    """The escape limit first: it sets the threshold, and overkill is what remains."""
    escape = [Goal("escape", spec.max_escape)] if spec.max_escape is not None else []
    return escape if spec.max_overkill is None else [*escape, Goal("overkill", spec.max_overkill)]


def _tightened(
    goal: Goal, parts: Dataset, level: float, effects: tuple[float, float], lost: int
) -> Goal:
    """The limit in the sample that shows the true one. `lost` OK parts are rejected anyway."""
    total, effect, lost = (
        (parts.n_ng, effects[0], 0) if goal.kind == "escape" else (parts.n_ok, effects[1], lost)
    )
    allowed = most_allowed(total + lost, goal.value, level, effect) - lost
    return replace(goal, value=max(allowed, 0) / max(total, 1))


def narrowest_band(curve: Curve, goals: list[Goal]) -> tuple[float, float]:
    """The highest threshold within the escape limit, and the lowest within the overkill limit."""
    if len(goals) < 2 or not (curve.n_ok and curve.n_ng):
        raise InputError("proof.band")
    low, high = map(curve.at_limit, goals)
    return low, max(low, high)


def _why_unproven(data: Dataset) -> Message:
    if data.group is not None and most_folds(data) < 2 <= min(data.n_ok, data.n_ng):
        return Message("basis.single_lot")
    return Message("basis.too_few")


def fit_to_spec(
    data: Dataset,
    method: str,
    settings: Settings,
    spec: Spec,
    *,
    review: bool = False,
    tried: int = 1,
    progress: Progress = quiet,
) -> MadeRule:
    """`tried` is the number of methods among which this one was picked by looking at the parts."""
    if tried < 1:
        raise InputError("proof.tried", tried=tried)
    method, goals = only_method(data, method, settings), limits_of(spec)
    # Either limit could fail by chance, for any method tried, so they all share the risk.
    level = round(1 - (1 - spec.confidence) / (spec.limits * tried), 12)
    # A part that lacks one model's score is evidence if the rule turns out not to read that model.
    parts = data.with_unscored()
    if not (once := first_copies(parts)).all():
        parts = parts.take(np.flatnonzero(once))
    # No part shapes a formula that is just one named model.
    given = method != AUTO and method_named(method).fewest_models == 1
    given = given and (len(data.models) == 1 or bool(settings.model))
    split = (parts, parts) if given else _set_aside(parts, spec, level, settings.seed)
    shaping, proof = split or (parts, None)
    shaping = shaping.scored_in(data.models)

    method = choose(shaping, settings, progress) if method == AUTO else method
    found = method_named(method).fit(shaping, settings, progress)
    formula, threshold = found.cut(shaping, goals[0])
    name = (
        text("goal_name.both", first=goals[0].name, second=goals[1].name)
        if review
        else goals[0].name
    )
    rule = structs.replace(make_rule(data, method, settings, formula, threshold, name), spec=spec)
    data, parts = judged_by(data, rule.columns), parts.scored_in(rule.columns)

    def banded(curve: Curve, limits: list[Goal]) -> Rule:
        low, high = narrowest_band(curve, limits)
        return structs.replace(rule, threshold=high, review_from=low if low < high else None)

    if proof is None:
        rule = banded(replace(found, formula=formula).curve(parts), goals) if review else rule
        verdict = without_proof(part_counts(rule, parts), spec, [_why_unproven(parts)])
        return MadeRule(rule, data, verdict=verdict, notes=found.notes)

    proof = proof.scored_in(rule.columns)
    scores = ranking(formula, proof.columns)
    if proof.part is not None:
        rows = np.flatnonzero(one_row_each(proof, scores))
        proof, scores = proof.take(rows), scores[rows]
    curve, effects = Curve.on(proof, scores), design_effects(proof, scores, spec)
    lost = round(rejected_unscored(rule, data) * proof.n_ok / max(data.n_ok, 1))
    goals = [_tightened(goal, proof, level, effects, 0 if review else lost) for goal in goals]
    rule = (
        banded(curve, goals)
        if review
        else structs.replace(rule, threshold=curve.threshold(goals[0]))
    )
    counts = counts_of(rule, formula.score(proof.columns), proof.labels)
    counts += Confusion(fp=lost if rule.unscored == "NG" else 0)
    rule = structs.replace(rule, proof=Proof(counts, level, rule.seal, effects))
    return MadeRule(rule, data, counts, curve.auc, own_verdict(rule), found.notes)
