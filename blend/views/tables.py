"""Results as tables for people to read: with worded headings, and figures written out."""

from collections.abc import Mapping, Sequence

import pandas as pd

from blend.analysis.comparison_rows import Row
from blend.analysis.evaluate import Pairs
from blend.analysis.stages import TwoStages
from blend.data.corrections import left_out_reasons
from blend.data.dataset import Dataset
from blend.data.roles import ROLES
from blend.data.unique_names import distinct
from blend.roc.confusion import Confusion
from blend.roc.curve import Curve
from blend.roc.delong import auc_interval
from blend.rules.formulas import ByVariant
from blend.rules.record import Tally
from blend.rules.rule import Rule
from blend.signoff.breakdown import OVER, TOTAL
from blend.signoff.verdict import Price
from blend.text import english, has, retold, text
from blend.text.figures import exact
from blend.views import formula_text
from blend.views.sentences import percent


def headed(table: pd.DataFrame) -> pd.DataFrame:
    """For a table whose columns are Blend's own."""
    return table.rename(columns=lambda name: worded("heading", name))


def worded(section: str, code: str) -> str:
    return text(f"{section}.{code}") if has(f"{section}.{code}") else code


def comparison(rows: Sequence[Row], recommended: str | None = None) -> pd.DataFrame:
    def cells(row: Row) -> dict[str, str]:
        low, high = row.held_out.interval.low, row.held_out.interval.high
        counted = row.counts != Confusion()
        return {
            "Rule": f"{row.title} ★" if row.name == recommended else row.title,
            "held_out": text("figure.auc", auc=row.held_out.auc),
            "interval": text("figure.undefined")
            if low is None
            else text("figure.range", low=f"{low:.3f}", high=f"{high:.3f}"),
            "fitted": text("figure.auc", auc=row.fitted_auc),
            "escape_rate": percent(row.counts.escape_rate) if counted else "…",
            "overkill_rate": percent(row.counts.overkill_rate) if counted else "…",
        }

    return headed(pd.DataFrame([cells(row) for row in rows]))


def models(curves: Mapping[str, Curve], limit: float) -> pd.DataFrame:
    rows = [
        (name, curve.auc, ends.low, ends.high, curve.partial_auc(limit))
        for name, curve in curves.items()
        for ends in [auc_interval(curve)]
    ]
    return headed(pd.DataFrame(rows, columns=["model", "auc", "low", "high", "partial_auc"]))


def pairs(tests: Pairs) -> pd.DataFrame:
    def chance(p: float | None) -> str:
        return text("figure.undefined") if p is None else f"{p:.2g}" if p > 1e-6 else "< 1e-06"

    rows = [(a, b, t.difference, t.low, t.high, chance(t.p)) for (a, b), t in tests.items()]
    return headed(
        pd.DataFrame(rows, columns=["model", "against", "difference", "low", "high", "p"])
    )


def kind_names(table: pd.DataFrame) -> list[str]:
    """A breakdown's lots, types or variants. Only the name for a blank cell is Blend's own."""
    blank = english("breakdown.blank")
    return [retold(blank) if name == blank else name for name in table["name"]]


def breakdown(table: pd.DataFrame) -> pd.DataFrame:
    """Only the verdict speaks for the total, and a row is marked only beyond chance."""
    table = table[table["by"] != TOTAL]

    def of_both(code: str, first: Sequence[object], second: Sequence[object]) -> list[str]:
        return [text(code, low=a, high=b) for a, b in zip(first, second, strict=True)]

    shown = {
        "by": [worded("breakdown", by) for by in table["by"]],
        "name": kind_names(table),
        "kind": [text(f"breakdown.{kind}") for kind in table["kind"]],
        "wrong": of_both("figure.share", list(table["wrong"]), list(table["parts"])),
        "rate": list(map(percent, table["rate"])),
        "interval": of_both(
            "figure.range", *(list(map(percent, table[n])) for n in ("low", "high"))
        ),
        "limit": [text("breakdown.over") if code == OVER else "" for code in table["limit"]],
    }
    if not any(shown["limit"]):
        del shown["limit"]
    return headed(pd.DataFrame(shown))


def stages(result: TwoStages) -> pd.DataFrame:
    table = result.table().drop(columns=["precision", "accuracy"])
    return headed(table.assign(rule=[text(f"stage_rule.{code}") for code in table["rule"]]))


def matrix(counts: Confusion) -> pd.DataFrame:
    cells = {"judged_ok": [counts.tn, counts.fn], "judged_ng": [counts.fp, counts.tp]}
    return headed(pd.DataFrame({"": [text("heading.ok_parts"), text("heading.ng_parts")], **cells}))


def classification(counts: Confusion) -> pd.DataFrame:
    of_ok = Confusion(counts.tn, counts.fp, counts.fn, counts.tp)
    rows = [
        (name, c.precision, c.recall, c.f1, c.n_ng) for name, c in (("OK", of_ok), ("NG", counts))
    ]
    return headed(pd.DataFrame(rows, columns=["", "precision", "recall", "f1", "parts"]))


def ledger(tallies: Sequence[Tally]) -> pd.DataFrame:
    """Each line of a verdict's evidence, and their sum."""
    names = distinct(retold(each.name) for each in tallies)
    rows = [(name, each.counts, each.known) for name, each in zip(names, tallies, strict=True)]
    rows.append((text("lot.sum"), Price.of(tallies).counts, sum(each.known for each in tallies)))
    table = pd.DataFrame(
        [(name, c.n_ng, c.fn, c.n_ok, c.fp, known) for name, c, known in rows],
        columns=["lot", "ng_parts", "escaped", "ok_parts", "rejected", "known"],
    )
    return headed(table if table["known"].any() else table.drop(columns="known"))


def variant_thresholds(rule: Rule) -> pd.DataFrame | None:
    if not isinstance(formula := rule.formula, ByVariant):
        return None
    own = formula_text.variant_thresholds(formula, rule.threshold)
    table = {"variant": list(own), "threshold": list(map(exact, own.values()))}
    if rule.review_from is not None:
        table["review_from"] = list(
            map(exact, formula_text.variant_thresholds(formula, rule.review_from).values())
        )
    return headed(pd.DataFrame(table))


def left_out(data: Dataset, most: int) -> pd.DataFrame:
    """The first of the parts that were left out, each with its reason in the present language."""
    if data.left_out is None:
        return pd.DataFrame()
    table, names = data.left_out.head(most), left_out_reasons(data)
    return parts(table.assign(reason=[retold(names.get(each, each)) for each in table["reason"]]))


def parts(table: pd.DataFrame) -> pd.DataFrame:
    """A list of parts. Only its first two columns and the roles have Blend's own headings."""
    own = {*table.columns[:2], *(role.heading for role in ROLES)}
    return table.rename(columns=lambda name: worded("heading", name) if name in own else name)
