"""A finished rule on parts, with or without labels: a verdict for each."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from msgspec import structs

from blend.analysis.result import Result
from blend.analysis.signals import Signal, in_one_lot
from blend.arrays import Floats
from blend.data.dataset import Dataset, Finding
from blend.errors import InputError
from blend.rules.falling import unguarded
from blend.rules.formulas import ByVariant, direction, inner, own_scores
from blend.rules.rule import Rule
from blend.rules.scoring import scores_on
from blend.rules.terms import text_values
from blend.signoff.products import other_products
from blend.text import Message


def check_texts(rule: Rule, data: Dataset) -> None:
    """Spelt another way, every part would fall under "other" and still get a verdict."""
    variant = rule.formula.column if isinstance(rule.formula, ByVariant) else None
    for name, known in rule.texts.items():
        if (
            known
            and name != variant
            and name in data.columns
            and len(found := text_values(data.columns[name]).remove_unused_categories().categories)
            and not found.isin(known).any()
        ):
            raise InputError("rule.other_texts", column=name, found=found[:4], known=known[:4])


@dataclass(frozen=True, eq=False)
class Applied(Result):
    rule: Rule
    data: Dataset
    """Every part of the input, in its order."""
    scores: Floats
    findings: tuple[Finding, ...]
    shifts: tuple[Signal, ...]
    index: pd.Index | None = None
    """That of the DataFrame which held the parts."""

    def table(self) -> pd.DataFrame:
        name = "id" if self.data.id_name in ("score", "verdict") else self.data.id_name
        verdicts = self.rule.verdicts(self.scores)
        lead = {name: self.data.ids, "score": self.scores, "verdict": verdicts}
        if direction(formula := self.rule.formula) < 0 or isinstance(formula, ByVariant):
            # `score` is the rule's, as in its exports, so the model's own goes beside it.
            lead["model_score"] = own_scores(formula, self.data.columns)
        table = self.data.listed(None, lead)
        return table if self.index is None else table.set_axis(self.index)

    def summary(self) -> dict[str, Any]:
        counts = pd.Series(self.rule.verdicts(self.scores)).value_counts(sort=False)
        return {
            "parts": len(self.scores),
            **{str(verdict).lower(): int(count) for verdict, count in counts.items()},
            "unscored": int(np.isnan(self.scores).sum()),
            "shift": bool(self.shifts),
            "shifts": [each.summary() for each in self.shifts],
        }


def own_product(rule: Rule, data: Dataset) -> Dataset:
    """Parts of an unknown variant stay: on the line, they are rejects."""
    foreign = other_products(structs.replace(rule, formula=inner(rule.formula)), data)[0]
    return data.take(np.flatnonzero(~foreign)) if foreign.any() else data


def apply(rule: Rule, data: Dataset) -> Applied:
    whole = data if data.whole is None else data.whole
    check_texts(rule, whole)
    scores = scores_on(rule.formula, whole)
    foreign, said_of_them = other_products(rule, whole)
    shifts = in_one_lot(rule, own_product(rule, whole if data.ng is None else data))
    shifts = [each for each in shifts if each.kind != "variant"]
    moved = (Finding("shift", each.message, each.column) for each in shifts)
    findings = [*unguarded(rule), *said_of_them, *moved]
    unscored = int(np.count_nonzero(np.isnan(scores) & ~foreign))
    scores[foreign] = np.nan
    if unscored:
        said = Message("finding.unscored", n=unscored, verdict=rule.unscored)
        findings.append(Finding("unscored", said))
    return Applied(rule, whole, scores, tuple(findings), tuple(shifts))
