"""Noticing that a lot's scores have moved from those that a rule was made on."""

import math
from collections.abc import Sequence

import numpy as np

from blend.arrays import Floats, Mask
from blend.data.dataset import Dataset, Finding
from blend.rules.rule import Rule
from blend.text import Message

_LEVELS = np.array([0.05, 0.25, 0.5, 0.75, 0.95])
_LEAST_SHIFT = 0.1


def _reported(data: Dataset) -> Mask:
    """A later file may list only the parts that the detector has reported."""
    return np.ones(len(data), np.bool_) if data.silent is None else ~data.silent


def percentiles(
    data: Dataset, columns: Sequence[str], members: Mask
) -> dict[str, tuple[float, ...]]:
    members = members & _reported(data)
    return {
        name: tuple(np.quantile(data.scores[name][members], _LEVELS, method="nearest").tolist())
        for name in columns
        if name in data.scores and members.any()
    }


def shifts(rule: Rule, data: Dataset) -> list[Finding]:
    """Models whose scores lie outside what any mix from all OK to the original one would give."""
    if (origin := rule.origin) is None:
        return []
    findings = []
    for name, of_ok in origin.percentiles.items():
        of_all = origin.percentiles_of_all.get(name, of_ok) if data.ng is None else of_ok
        if name not in data.scores or not len(of_ok) == len(of_all) == len(_LEVELS):
            continue
        scores = data.scores[name][_reported(data) & (True if data.ng is None else ~data.ng)]
        if len(scores) and (way := _way(np.sort(scores), of_ok, of_all, origin.n_ok)):
            now = np.median(scores)
            # A wider spread shows at one end, while the median may lean the other way.
            way = way if (now > of_ok[2]) == (way == "up") else "spread"
            said = Message(f"finding.shift_{way}", model=name, now=now, before=of_ok[2])
            findings.append(Finding("shift", said, name))
    return findings


def _way(ordered: Floats, of_ok: Sequence[float], of_all: Sequence[float], n: int) -> str | None:
    # Kolmogorov and Smirnov's bound at 1%, and never less than a shift that matters.
    allowed = max(1.63 * math.sqrt(1 / len(ordered) + 1 / max(n, 1)), _LEAST_SHIFT)
    up_to = np.searchsorted(ordered, np.maximum(of_ok, of_all), "right") / len(ordered)
    under = np.searchsorted(ordered, np.minimum(of_ok, of_all)) / len(ordered)
    if (up_to < _LEVELS - allowed).any():
        return "up"
    return "down" if (under > _LEVELS + allowed).any() else None
