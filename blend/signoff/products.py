"""Parts of a product that a rule was not made for. They never pass."""

import numpy as np
import pandas as pd

from blend.arrays import Mask
from blend.data import words
from blend.data.dataset import Dataset, Finding
from blend.errors import InputError
from blend.rules.formulas import ByVariant
from blend.rules.rule import Rule
from blend.rules.terms import text_values
from blend.text import Message

_NO_PRODUCT = (words.SAMPLING, words.FOLD, words.LOT, words.TIME, words.PERIOD)


def _cells(data: Dataset, column: str) -> "pd.Series[str] | None":
    named = (
        {} if data.reading is None else {name: role for role, name in data.reading.roles.items()}
    )
    if (values := data.roles.get(named.get(column, ""), data.columns.get(column))) is not None:
        return pd.Series(text_values(values))
    if column not in data.extras.cells:
        return None
    return pd.Series(data.extras.only(column).columns()[column])


def _filters(rule: Rule) -> dict[str, str]:
    """Those that chose a kind of part. A split or a lot says nothing of later parts."""
    where = rule.reading.where if rule.reading else {}
    return {name: value for name, value in where.items() if not any(name in n for n in _NO_PRODUCT)}


def other_products(rule: Rule, data: Dataset) -> tuple[Mask, list[Finding]]:
    """Those of an unknown variant, or outside the filter that the rule was made under."""
    foreign, found = np.zeros(len(data), np.bool_), []
    if isinstance(formula := rule.formula, ByVariant):
        foreign = formula.places(data.columns) < 0
        if foreign.any():
            names = pd.Series(text_values(data.columns[formula.column])[foreign]).astype("string")
            said = Message(
                "finding.unknown_variant",
                n=foreign.sum(),
                names=names.fillna("").unique(),
                verdict=rule.unscored,
            )
            found.append(Finding("unknown_variant", said, formula.column))
    for column, value in _filters(rule).items():
        asked = data.reading.where.get(column) if data.reading else None
        if (cells := _cells(data, column)) is None or asked is not None:
            if asked is None or words.key(asked) != words.key(value):
                code = "finding.product_unknown" if asked is None else "finding.product_asked"
                found.append(Finding("product", Message(code, column=column, value=value), column))
            continue
        codes, held = pd.factorize(cells)
        other = np.array(
            [*(words.key(str(name)) != words.key(value) for name in held), bool(value)]
        )[codes]
        if other.any():
            figures = {"column": column, "value": value, "verdict": rule.unscored}
            found.append(
                Finding(
                    "other_product",
                    Message("finding.other_product", n=other.sum(), **figures),
                    column,
                )
            )
        foreign = foreign | other
    return foreign, found


def check_product(rule: Rule, data: Dataset) -> None:
    """Parts of another product are no evidence about the rule."""
    for finding in other_products(rule, data)[1]:
        if finding.code == "other_product":
            figures = finding.message.figures
            raise InputError("rule.other_product", file=data.name, **figures)
