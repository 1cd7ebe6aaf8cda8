"""A frozen rule on parts: verdicts for each, and with labels, a verdict on the rule."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from blend.analysis import origin
from blend.analysis.result import Result
from blend.analysis.shift import shifts
from blend.arrays import Floats, Mask
from blend.data.dataset import Categories, Dataset, Finding
from blend.errors import InputError
from blend.reading.row_sets import judged_by
from blend.roc import binomial
from blend.roc.confusion import Confusion
from blend.rules.formulas import direction, text_values
from blend.rules.rule import Rule, Spec
from blend.signoff.counted import one_row_each, whole_parts
from blend.signoff.design_effect import design_effects
from blend.signoff.verdict import Verdict
from blend.text import Message

_OVER = ("clearly over", "over in this sample")


def counts_of(rule: Rule, scores: Floats, ng: Mask) -> Confusion:
    """An escape is an NG part judged OK, and overkill an OK part judged NG. A review is neither."""
    codes = np.asarray(rule.verdicts(scores).codes)
    return Confusion.of(codes > np.where(ng, 0, 1), ng)


def part_counts(rule: Rule, data: Dataset) -> Confusion:
    """With each physical part counted once."""
    scores = rule.formula.score(data.columns)
    rows = one_row_each(data, scores)
    return counts_of(rule, scores[rows], data.labels[rows])


def check_texts(rule: Rule, data: Dataset) -> None:
    """Spelt another way, every part would fall under "other" and still get a verdict."""
    for name, known in rule.texts.items():
        if (
            known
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

    def table(self) -> pd.DataFrame:
        name = "id" if self.data.id_name in ("score", "verdict") else self.data.id_name
        verdicts = self.rule.verdicts(self.scores)
        lead = {name: self.data.ids, "score": self.scores, "verdict": verdicts}
        if direction(self.rule.formula) < 0:
            # `score` is the rule's, as in its exports, so the model's own goes beside it.
            lead["model_score"] = -self.scores + 0.0
        return self.data.listed(None, lead)

    def summary(self) -> dict[str, Any]:
        counts = pd.Series(self.rule.verdicts(self.scores)).value_counts(sort=False)
        return {
            "parts": len(self.scores),
            **{str(verdict).lower(): int(count) for verdict, count in counts.items()},
            "unscored": int(np.isnan(self.scores).sum()),
        }


def apply(rule: Rule, data: Dataset) -> Applied:
    whole = data if data.whole is None else data.whole
    check_texts(rule, whole)
    scores = rule.formula.score(whole.columns)
    findings = shifts(rule, data)
    if unscored := int(np.isnan(scores).sum()):
        said = Message("finding.unscored", n=unscored, verdict=rule.unscored)
        findings.append(Finding("unscored", said))
    return Applied(rule, whole, scores, tuple(findings))


@dataclass(frozen=True, eq=False)
class Verification(Result):
    rule: Rule
    data: Dataset
    scores: Floats
    counts: Confusion
    """On all these parts. The verdict may rest on fewer."""
    verdict: Verdict
    findings: tuple[Finding, ...]

    @property
    def status(self) -> str:
        return self.verdict.status

    @property
    def reviewed(self) -> Confusion:
        """`tp` NG parts and `fp` OK parts go to review."""
        return Confusion.of(
            np.asarray(self.rule.verdicts(self.scores) == "REVIEW"), self.data.labels
        )

    def summary(self) -> dict[str, Any]:
        review = self.reviewed
        return {**self.verdict.summary(), **asdict(self.counts), "review": review.tp + review.fp}

    def table(self) -> pd.DataFrame:
        """Escapes by defect type and by lot, and overkill by lot, with exact 95% intervals."""
        data, spec, verdicts = self.data, self.verdict.spec, self.rule.verdicts(self.scores)
        everything = pd.Categorical.from_codes(
            np.zeros(len(data), np.int8), pd.Index(["all parts"])
        )
        escape = (
            "escape",
            data.labels,
            np.asarray(verdicts == "OK"),
            spec.max_escape,
            data.effects[0],
        )
        overkill = (
            "overkill",
            ~data.labels,
            np.asarray(verdicts == "NG"),
            spec.max_overkill,
            data.effects[1],
        )
        cuts = [("total", everything, escape), ("total", everything, overkill)]
        for role, keys in sorted(data.described, key=lambda pair: not pair[0].ng_only):
            kinds = [escape] if role.ng_only else [escape, overkill]
            cuts += [(role.noun, keys, kind) for kind in kinds if role.in_breakdown]
        tables = [_rates(by, keys, *kind) for by, keys, kind in cuts]
        return pd.concat(tables, ignore_index=True)


def _rates(
    by: str,
    keys: Categories,
    kind: str,
    members: Mask,
    wrong: Mask,
    limit: float | None,
    effect: float,
) -> pd.DataFrame:
    names = np.array(["(none)", *map(str, keys.categories)], object)
    codes = keys.codes.astype(np.int64) + 1
    total = np.bincount(codes[members], minlength=len(names))
    count = np.bincount(codes[members & wrong], minlength=len(names))[total > 0]
    names, total = names[total > 0], total[total > 0]
    low, high = binomial.intervals(count, total, effect=effect)
    rate, most = count / total, np.inf if limit is None else limit
    over = np.select(
        [low > most, rate > most],
        list(_OVER),
        "no limit" if limit is None else "within",
    )
    table = {"by": by, "name": names, "kind": kind, "wrong": count, "parts": total}
    table |= {"rate": rate, "low": low, "high": high, "limit": over}
    return pd.DataFrame(table).sort_values("rate", ascending=False, kind="stable")


def _over_limit(result: Verification) -> Iterator[Finding]:
    table = result.table()
    over = table[table["limit"].isin(_OVER)]
    hidden = over[~over["kind"].isin(over.loc[over["by"] == "total", "kind"])]
    for (by, kind), rows in hidden.groupby(["by", "kind"]):
        worst = [
            Message("finding.share", name=row.name, wrong=row.wrong, parts=row.parts)
            for row in rows.itertuples()
        ]
        code = "finding.escapes_over" if kind == "escape" else "finding.overkill_over"
        yield Finding("over-limit", Message(code, role=by, worst=worst))


def own_verdict(rule: Rule) -> Verdict | None:
    """The verdict that the rule was made with, unless it has been edited since."""
    if rule.spec is None or rule.proof is None or rule.proof.seal != rule.seal:
        return None
    counts = rule.proof.counts
    basis = Message("basis.set_aside", n_ng=counts.n_ng, n_ok=counts.n_ok)
    return Verdict.of(counts, rule.spec, [basis], rule.proof.effects, rule.proof.confidence)


def rejected_unscored(rule: Rule, data: Dataset) -> int:
    """Analysis leaves out the OK parts without a score, but on the line they are overkill."""
    if data.whole is None or rule.unscored != "NG":
        return 0
    parts = data.with_unscored()
    return int(np.count_nonzero(np.isnan(rule.formula.score(parts.columns)) & ~parts.labels))


def without_proof(counts: Confusion, spec: Spec, basis: Sequence[Message]) -> Verdict:
    """Parts that made a rule flatter it, so they can fail it but never pass it."""
    flattered = Verdict.of(counts, spec, [*basis, Message("basis.even_so")])
    return flattered if flattered.status == "not met" else Verdict.of(Confusion(), spec, basis)


def without_parts(rule: Rule, spec: Spec) -> Verdict:
    """What the rule's own record shows of these limits."""
    if (made_with := own_verdict(rule)) is not None and spec == rule.spec:
        return made_with
    why = "basis.no_proof" if made_with is None else "basis.other_limits"
    return Verdict.of(Confusion(), spec, [Message(why)])


def verify(
    rule: Rule, data: Dataset, spec: Spec | None = None, *, own: bool = False
) -> Verification:
    """With `own`, the rule's own data brings back the verdict that it was made with."""
    spec, data = spec or rule.spec or Spec(), judged_by(data, rule.columns)
    check_texts(rule, data)
    scores = rule.formula.score(data.columns)
    counts = counts_of(rule, scores, data.labels)
    made_with = own_verdict(rule) if spec == rule.spec else None
    if own and made_with is not None and origin.is_origin(rule.origin, data, rule.columns):
        verdict = made_with
    elif (new := ~whole_parts(data, origin.seen(rule.origin, data, rule.columns))).any():
        verdict = _on_new_parts(rule, data, scores, new, spec)
    else:
        basis = [Message("basis.own_parts")]
        if made_with is not None:
            basis.append(Message("basis.stands", status=Message(f"status.{made_with.status}")))
        elif rule.proof is None and rule.spec is not None:
            basis.append(Message("basis.none_set_aside"))
        verdict = without_proof(part_counts(rule, data), spec, basis)
    result = Verification(rule, data, scores, counts, verdict, ())
    return replace(result, findings=(*_over_limit(result), *shifts(rule, data)))


def _on_new_parts(rule: Rule, data: Dataset, scores: Floats, new: Mask, spec: Spec) -> Verdict:
    once = origin.first_copies(data)
    rows, unscored = np.flatnonzero(new & once), rejected_unscored(rule, data)
    if data.part is not None:
        rows = rows[one_row_each(data.take(rows), scores[rows])]
    parts = data if len(rows) == len(data) else data.take(rows)
    counts = counts_of(rule, scores[rows], parts.labels) + Confusion(fp=unscored)
    basis = [Message("basis.new_parts", n_ng=counts.n_ng, n_ok=counts.n_ok)]
    if not new.all():
        basis.append(Message("basis.some_old", n=np.count_nonzero(~new)))
    if data.part is not None or not once.all():
        basis.append(Message("basis.repeats"))
    if unscored:
        basis.append(Message("basis.unscored", n=unscored))
    return Verdict.of(counts, spec, basis, design_effects(parts, scores[rows], spec))
