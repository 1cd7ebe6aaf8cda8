"""A released rule and a candidate on the same parts, each at its own threshold."""

import math
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd
from msgspec import structs

from blend.analysis.evaluate import alone
from blend.analysis.recognising import met
from blend.analysis.result import Result
from blend.arrays import Counts, Mask
from blend.data.dataset import Dataset
from blend.data.roles import VARIANT
from blend.errors import InputError
from blend.methods import by_variant
from blend.methods.settings import Settings
from blend.reading.row_sets import judged_by
from blend.roc import binomial
from blend.roc.binomial import mcnemar
from blend.roc.confusion import Confusion
from blend.roc.curve import Curve
from blend.roc.goals import Goal
from blend.rules.formulas import (
    ByVariant,
    Formula,
    Sum,
    columns_of,
    direction,
    inner,
    own_scores,
)
from blend.rules.rule import Rule
from blend.rules.scoring import ranking_on, scores_on
from blend.signoff.applying import check_texts
from blend.signoff.products import check_product
from blend.signoff.rule_for_goal import make_rule
from blend.text import english

LISTS = ("newly_escaped", "newly_caught", "newly_rejected", "newly_passed")
Status = Literal["better", "worse", "not yet known"]
_CHANCE = 0.05
_UNSEEN = 0.05
"""The share of new escapes that the parts must rule out, where the gain is in overkill alone."""


def matched(released: Rule, data: Dataset, column: str) -> Rule:
    """One score, at the lowest threshold that holds back no more OK parts than the rule does."""
    formula, scores = alone(data, column), data.oriented(column)
    if not data.n_ok:
        raise InputError("change.no_ok")
    if ((curve := Curve.on(data, scores)).auc or 0.5) < 0.4:
        raise InputError("change.reversed", column=column)
    held = ~(scores_on(released.formula, data) < released.passes_below)
    goal = Goal("overkill", np.count_nonzero(held & ~data.labels) / data.n_ok)
    cut: tuple[Formula, float] = formula, curve.at_limit(goal)
    if isinstance(released.formula, ByVariant) and data.variant is not None:
        cut = by_variant.table_for(formula, scores, data, goal), 0.0
    rule = make_rule(data, "single", Settings(model=column), *cut, english("goal_name.matched"))
    return structs.replace(rule, spec=released.spec)


@dataclass(frozen=True, eq=False)
class Change(Result):
    released: Rule
    candidate: Rule
    data: Dataset
    """The parts that both can score."""
    matched: bool = False
    """The candidate's threshold was set on these parts."""
    unscored_ng: int = 0
    """Further NG parts, which only the released rule can score."""

    @classmethod
    def of(cls, released: Rule, candidate: Rule | str, data: Dataset) -> "Change":
        more = [candidate] if isinstance(candidate, str) else candidate.columns
        if lacking := [name for name in (*released.columns, *more) if name not in data.columns]:
            raise InputError("sign.lacks", columns=lacking)
        n_ng, data = (
            judged_by(data, released.columns).n_ng,
            judged_by(data, [*released.columns, *more]),
        )
        other = matched(released, data, candidate) if isinstance(candidate, str) else candidate
        for rule in (released, other):
            check_texts(rule, data)
            check_product(rule, data)
        return cls(released, other, data, isinstance(candidate, str), n_ng - data.n_ng)

    @cached_property
    def _part(self) -> Counts:
        return (
            np.arange(len(self.data))
            if self.data.part is None
            else self.data.part.codes.astype(np.int64)
        )

    def _wrong(self, rule: Rule) -> Mask:
        """For each row, whether any run of its part is judged wrongly. Review holds it back."""
        wrong = (scores_on(rule.formula, self.data) < rule.passes_below) == self.data.labels
        return np.asarray(np.bincount(self._part, wrong) > 0)[self._part]

    @cached_property
    def _first_rows(self) -> Mask:
        return ~pd.Series(self._part * 2 + self.data.labels).duplicated().to_numpy()

    @cached_property
    def _mistakes(self) -> tuple[Mask, Mask]:
        return self._wrong(self.released) & self._first_rows, self._wrong(
            self.candidate
        ) & self._first_rows

    @property
    def counts(self) -> tuple[Confusion, Confusion]:
        ng = self.data.labels[self._first_rows]
        before, after = (
            Confusion.of(wrong[self._first_rows] != ng, ng) for wrong in self._mistakes
        )
        return before, after

    @cached_property
    def rows(self) -> dict[str, Counts]:
        (before, after), ng = self._mistakes, self.data.labels
        found = (
            after & ~before & ng,
            before & ~after & ng,
            after & ~before & ~ng,
            before & ~after & ~ng,
        )
        return dict(zip(LISTS, map(np.flatnonzero, found), strict=True))

    @property
    def sizes(self) -> dict[str, int]:
        return {name: len(rows) for name, rows in self.rows.items()}

    @property
    def chances(self) -> tuple[float, float]:
        """Of the change in escapes, and of that in overkill."""
        escaped, caught, rejected, passed = self.sizes.values()
        effect = 1 + self._luck_of_matching**2 / max(escaped + caught, 1)
        return mcnemar(escaped / effect, caught / effect), mcnemar(rejected, passed)

    @cached_property
    def _luck_of_matching(self) -> float:
        """Other OK parts would have given another threshold. How many escapes that typically is."""
        if not self.matched:
            return 0.0
        ng, scores = self.data.labels, ranking_on(self.candidate.formula, self.data)
        curve = Curve.of(scores[self._first_rows], ng[self._first_rows])
        luck, fp = (
            math.sqrt(self.sizes["newly_rejected"] + self.sizes["newly_passed"]),
            self.counts[1].fp,
        )
        ends = (float(np.clip((fp + way * luck) / curve.n_ok, 0, 1)) for way in (-1, 1))
        most, fewest = (curve.counts(curve.at_limit(Goal("overkill", end))).fn for end in ends)
        return (most - fewest) / 2

    @cached_property
    def by_kind(self) -> pd.DataFrame:
        """For each defect type, severity and variant, those with most new escapes first."""
        found = []
        for role, values in self.data.described:
            if role.ng_only or role == VARIANT:
                lists = {
                    "ng_parts": np.flatnonzero(self.data.labels & self._first_rows),
                    **self.rows,
                }
                table = pd.DataFrame(
                    {name: pd.Series(values[rows]).value_counts() for name, rows in lists.items()}
                )
                found.append(table.rename_axis("name").reset_index().assign(by=role.noun))
        table = (
            pd.concat(found) if found else pd.DataFrame(columns=["by", "name", "ng_parts", *LISTS])
        )
        table = table[["by", "name", "ng_parts", *LISTS]].astype({"name": str})
        return table.sort_values("newly_escaped", ascending=False, kind="stable", ignore_index=True)

    @cached_property
    def shaped(self) -> bool:
        """Whether the candidate's formula was fitted to these parts, and so suits them."""
        formula = inner(self.candidate.formula)
        plain = isinstance(formula, Sum) and len(formula.terms) == 1
        return not plain and bool(
            met(self.candidate.origin, self.data, columns_of(self.candidate.formula))[0].any()
        )

    @cached_property
    def judgement(self) -> tuple[Status, str]:
        """With the code of its reason."""
        escaped, caught, rejected, passed = self.sizes.values()
        escapes, overkill = (
            np.sign(more - fewer) * (chance < _CHANCE)
            for more, fewer, chance in zip(
                (escaped, rejected), (caught, passed), self.chances, strict=True
            )
        )
        kinds = self.by_kind[self.by_kind["newly_escaped"] > self.by_kind["newly_caught"]]
        splits = zip(kinds["newly_escaped"], kinds["newly_caught"], strict=True)
        if escapes > 0 or any(mcnemar(*split) < _CHANCE / len(self.by_kind) for split in splits):
            return "worse", "escapes" if escapes > 0 else "kind"
        if overkill > 0:
            return ("not yet known", "trade") if escapes else ("worse", "overkill")
        if len(kinds):
            return "not yet known", "kind"
        if not (escapes or overkill):
            return "not yet known", "chance" if any(self.sizes.values()) else "same"
        unseen = binomial.upper_bound(escaped, self.counts[0].n_ng, 0.95) > _UNSEEN
        if not escapes and (escaped > caught or unseen):
            return "not yet known", "few_ng"
        if self.shaped or self.unscored_ng:
            return "not yet known", "shaped" if self.shaped else "unscored"
        return "better", "escapes" if escapes else "overkill"

    @property
    def status(self) -> Status:
        return self.judgement[0]

    def table(self) -> pd.DataFrame:
        """Every part that is judged otherwise, the new escapes first."""
        rows = np.concatenate(list(self.rows.values()))
        parts = self.data.take(rows)
        lead = {"change": np.repeat(LISTS, list(self.sizes.values())), "part": parts.ids}
        scores = {"released_score": self.released, "candidate_score": self.candidate}
        return parts.listed(
            None,
            lead | {name: own_scores(rule.formula, parts.columns) for name, rule in scores.items()},
        )

    def summary(self) -> dict[str, Any]:
        before, after = self.counts
        return {
            "status": self.status,
            **{name: self.data.ids.take(rows).tolist() for name, rows in self.rows.items()},
            "escape_p": self.chances[0],
            "overkill_p": self.chances[1],
            "released": asdict(before),
            "candidate": asdict(after),
            "candidate_threshold": self.candidate.threshold * direction(self.candidate.formula)
            + 0.0,
            "by": self.by_kind.to_dict("records"),
        }
