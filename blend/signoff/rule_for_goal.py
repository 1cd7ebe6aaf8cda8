"""From data to a rule, for a goal."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import pandas as pd

from blend.analysis import origin
from blend.analysis.choice import candidates
from blend.analysis.comparing import AUTO, Contest
from blend.analysis.evaluate import default_goal
from blend.analysis.profiles import profiles
from blend.analysis.result import Result
from blend.data.as_read import Reading
from blend.data.dataset import Dataset
from blend.data.folds import deal, most_folds
from blend.errors import InputError
from blend.methods import by_variant
from blend.methods.registry import method as method_named
from blend.methods.settings import Settings
from blend.methods.solution import CrossFitted, PerModel, Solution, Staged
from blend.reading.row_sets import judged_by
from blend.roc.confusion import Confusion
from blend.roc.goals import Goal
from blend.roc.resampling import in_own_units, threshold_range
from blend.rules.formulas import ByVariant, Formula, columns_of, direction
from blend.rules.record import Origin
from blend.rules.rule import VERSION, Rule
from blend.rules.scoring import scores_on
from blend.signoff.counted import counts_of
from blend.signoff.entries import Entry
from blend.signoff.signs import NG, OK, Signs
from blend.signoff.verdict import Verdict
from blend.text import Message
from blend.workers import Progress, quiet

_MOST_TEXTS = 200


@dataclass(frozen=True, eq=False)
class MadeRule(Result):
    rule: Rule
    data: Dataset
    held_out: Confusion | None = None
    held_out_auc: float | None = None
    verdict: Verdict | None = None
    notes: tuple[Message, ...] = ()
    threshold_range: tuple[float, float] | None = None
    """Over resamples of the parts, where a goal has set it."""

    def save(self, path: str | Path) -> None:
        self.rule.save(path)

    @property
    def counts(self) -> Confusion:
        return counts_of(self.rule, scores_on(self.rule.formula, self.data), self.data.labels)

    def table(self) -> pd.DataFrame:
        rows = {"held out": self.held_out, "all parts": self.counts}
        rates = {
            name: {"escape_rate": counts.escape_rate, "overkill_rate": counts.overkill_rate}
            for name, counts in rows.items()
            if counts is not None
        }
        return pd.DataFrame.from_dict(rates, orient="index")

    def summary(self) -> dict[str, Any]:
        held_out = self.held_out or Confusion()
        sign, review_from = direction(self.rule.formula), self.rule.review_from
        return {
            "method": self.rule.method,
            "columns": self.rule.columns,
            "goal": self.rule.goal,
            "threshold": self.rule.threshold * sign + 0.0,
            **variant_summary(self.rule),
            "threshold_range": self.threshold_range,
            "review_from": None if review_from is None else review_from * sign + 0.0,
            "lower_is_ng": self.rule.lower_is_ng,
            "held_out_auc": self.held_out_auc,
            "held_out_escape_rate": held_out.escape_rate,
            "held_out_overkill_rate": held_out.overkill_rate,
            "n_ok": self.data.n_ok,
            "n_ng": self.data.n_ng,
            **asdict(self.counts),
            **(self.verdict.summary() if self.verdict else {}),
        }


def variant_summary(rule: Rule) -> dict[str, Any]:
    if not isinstance(formula := rule.formula, ByVariant):
        return {}
    own = formula.at(rule.threshold).items()
    return {"variant_thresholds": {name: direction(formula.of) * t + 0.0 for name, t in own}}


def _for_formula(reading: Reading, data: Dataset, formula: Formula) -> Reading:
    """With what the formula's own columns need, and the values that its texts had."""
    used = columns_of(formula)
    return msgspec.structs.replace(
        reading,
        no_row_scores={n: v for n, v in reading.no_row_scores.items() if n in used},
        derived={n: v for n, v in reading.derived.items() if n in used},
        verdicts=tuple(n for n in reading.verdicts if n in used),
        texts={
            name: tuple(sorted(values.categories)) if len(values.categories) <= _MOST_TEXTS else ()
            for name, values in data.texts.items()
            if name in used
        },
    )


def _traces(data: Dataset, formula: Formula) -> Origin:
    """What the data shows about lots goes with the rule, so that one new lot is not overrated."""
    found = origin.describe(data, columns_of(formula))
    found = msgspec.structs.replace(found, profiles=profiles(data, formula))
    if data.group is None:
        return found
    entries = [Entry.own(formula, data)]
    ng, ok = (Signs(entries, side, flattered=False).alike.shown for side in (NG, OK))
    return msgspec.structs.replace(found, alike=(ng, ok))


def make_rule(
    data: Dataset, method: str, settings: Settings, formula: Formula, threshold: float, goal: str
) -> Rule:
    recorded = {"seed", *method_named(method).options}
    return Rule(
        version=VERSION,
        reading=data.reading and _for_formula(data.reading, data, formula),
        method=method,
        goal=goal,
        threshold=threshold,
        formula=formula,
        features=tuple(name for name in columns_of(formula) if name not in data.scores),
        settings={
            k: v
            for k, v in msgspec.json.decode(msgspec.json.encode(settings)).items()
            if k in recorded
        },
        origin=_traces(data, formula),
    )


def only_method(data: Dataset, method: str) -> str:
    entries = candidates(data) if method == AUTO else []
    return entries[0].name if len(entries) == 1 else method


def fit_for(
    data: Dataset, method: str, settings: Settings, goal: Goal, progress: Progress
) -> Solution:
    """Stage one has a recall target of its own, so only other methods' aim follows the goal."""
    row = method_named(method)
    return row.fit(data, settings if row.uses_features else settings.following(goal), progress)


def _cross_counted(data: Dataset, found: CrossFitted, goal: Goal, seed: int) -> Confusion:
    """Out-of-fold scores, with each fold judged at the threshold that the others give."""
    scores = found.unseen_scores
    fold, counts = deal(data.ungrouped(), 3, seed), Confusion()
    for rows in (fold == number for number in range(3)):
        others = replace(found, unseen_scores=scores[~rows])
        _, threshold = others.cut(data.take(np.flatnonzero(~rows)), goal)
        counts += Confusion.of(scores[rows] >= threshold, data.labels[rows])
    return counts


def fit(
    data: Dataset,
    method: str = AUTO,
    settings: Settings = Settings(),
    goal: Goal | None = None,
    progress: Progress = quiet,
) -> MadeRule:
    goal = goal or (settings.aim.goal if data.n_ng else None) or default_goal(data)
    method, contest = only_method(data, method), Contest(data, settings)
    if method == AUTO and goal.kind == "threshold":
        raise InputError("proof.threshold_needs_method")
    can_hold_out = min(data.n_ok, data.n_ng) >= 3 and most_folds(data) > 1
    held_out = auc = None
    if method == AUTO and can_hold_out:
        row = contest.advice(goal, progress).quoted
        method, found, held_out, auc = row.method, row.fit, row.counts, row.held_out.auc
    else:
        method = contest.pick(goal, progress) if method == AUTO else method
        found = fit_for(data, method, settings, goal, progress)
        if can_hold_out and goal.kind != "threshold" and not method_named(method).uses_features:
            row = contest.alone(method, goal, progress).quoted
            held_out, auc = row.counts, row.held_out.auc
    if type(found) is Solution:
        data = judged_by(data, columns_of(found.formula))
    formula, threshold = by_variant.cut(found, data, goal, settings)
    if isinstance(found, CrossFitted) and held_out is None and can_hold_out:
        # Two stages are slow to train again, and have scored each part out of fold already.
        held_out = _cross_counted(data, found, goal, settings.seed)
    rule = make_rule(data, method, settings, formula, threshold, found.goal_name(goal))
    ends = (
        None
        if isinstance(found, PerModel | Staged) or isinstance(formula, ByVariant)
        else threshold_range(found.curve(data), goal)
    )
    ends = in_own_units(
        ends and (min(ends[0], threshold), max(ends[1], threshold)), direction(formula)
    )
    return MadeRule(rule, data, held_out, auc, notes=found.notes, threshold_range=ends)
