"""A rule's mistakes by defect type and by lot, and those that chance does not explain."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from blend.arrays import Floats, Mask
from blend.data.dataset import Categories, Dataset, Finding
from blend.data.roles import ROLES
from blend.data.words import key
from blend.roc import binomial
from blend.rules.rule import Rule
from blend.signoff.verdict import Verdict
from blend.text import Message, english, has

OVER = "clearly over"
TOTAL = "total"


def rates(rule: Rule, data: Dataset, scores: Floats, verdict: Verdict) -> pd.DataFrame:
    """Escapes by defect type and by lot, and overkill by lot, with exact 95% intervals."""
    spec, judged, ng = verdict.spec, rule.verdicts(scores), data.labels
    everything = pd.Categorical.from_codes(np.zeros(len(data), np.int8), pd.Index(["all parts"]))
    escape = "escape", ng, np.asarray(judged == "OK"), spec.max_escape, data.effects[0]
    overkill = "overkill", ~ng, np.asarray(judged == "NG"), spec.max_overkill, data.effects[1]
    cuts = [(TOTAL, everything, escape), (TOTAL, everything, overkill)]
    for role, keys in sorted(data.described, key=lambda pair: not pair[0].ng_only):
        kinds = [escape] if role.ng_only else [escape, overkill]
        cuts += [(role.noun, keys, kind) for kind in kinds if role.in_breakdown]
    own = {key(limit.name): limit.rate for limit in spec.by_type}
    typed = {role.noun for role in ROLES if role.ng_only}
    tables = (_rates(by, keys, *kind, own if by in typed else {}) for by, keys, kind in cuts)
    return pd.concat(tables, ignore_index=True)


def _rates(
    by: str,
    keys: Categories,
    kind: str,
    members: Mask,
    wrong: Mask,
    limit: float | None,
    effect: float,
    own_limits: Mapping[str, float],
) -> pd.DataFrame:
    names = np.array([english("breakdown.blank"), *map(str, keys.categories)], object)
    codes = keys.codes.astype(np.int64) + 1
    total = np.bincount(codes[members], minlength=len(names))
    count = np.bincount(codes[members & wrong], minlength=len(names))[total > 0]
    names, total = names[total > 0], total[total > 0]
    low, high = binomial.intervals(count, total, effect=effect)
    # Of many lots, some are over by chance alone, so they share one risk of a false alarm.
    surely = binomial.intervals(count, total, 1 - 0.05 / max(len(names), 1), effect)[0]
    usual = np.inf if limit is None else limit
    rate, most = (
        count / total,
        np.array([own_limits.get(key(n), usual) if own_limits else usual for n in names]),
    )
    over = np.select(
        [surely > most, rate > most, most < np.inf],
        [OVER, "over in this sample", "within"],
        "no limit",
    )
    table = {"by": by, "name": names, "kind": kind, "wrong": count, "parts": total}
    table |= {"rate": rate, "low": low, "high": high, "limit": over}
    return pd.DataFrame(table).sort_values("rate", ascending=False, kind="stable")


def over_limit(table: pd.DataFrame) -> Iterator[Finding]:
    over = table[table["limit"] == OVER]
    hidden = over[~over["kind"].isin(over.loc[over["by"] == TOTAL, "kind"])]
    for (by, kind), rows in hidden.groupby(["by", "kind"]):
        worst = [
            Message("finding.share", name=row.name, wrong=row.wrong, parts=row.parts)
            for row in rows.itertuples()
        ]
        code = "finding.escapes_over" if kind == "escape" else "finding.overkill_over"
        yield Finding(
            "over-limit",
            Message(
                code, role=Message(f"breakdown.{by}") if has(f"breakdown.{by}") else by, worst=worst
            ),
        )
