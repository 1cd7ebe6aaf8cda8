"""Scores that sink toward a mistake as time goes on. Counts over the whole time would hide it."""

import math
import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from blend.arrays import Counts, Floats, Hashes
from blend.data.dataset import Dataset
from blend.data.hashing import hash_rows
from blend.signoff.lots_alike import ranks

_FEWEST = 20
_MOST_KINDS = 50
_DAY_FIRST = re.compile(r"(\d\d?)([-/.])(\d\d?)[-/.](\d{4})")


def in_order(values: "pd.Series[str]") -> Floats:
    """Each value's place, with dates by the calendar and L9 before L10. NaN for a gap."""
    numbers = pd.to_numeric(values, errors="coerce").to_numpy(float, na_value=np.nan)
    if np.isfinite(numbers).sum() == values.count():
        return numbers
    codes, distinct = pd.factorize(values)
    names = list(map(str, distinct))
    dates = [found for name in names if (found := _DAY_FIRST.match(name))]
    # The days of a study take more values than its months.
    firsts, seconds = ({int(date[place]) for date in dates} for place in (1, 3))
    month_first = bool(dates) and dates[0][2] != "." and max(firsts) <= 12
    month_first = month_first and (max(seconds) > 12 or len(firsts) < len(seconds))

    def key(name: str) -> str:
        name = _DAY_FIRST.sub(r"\4-\1-\3" if month_first else r"\4-\3-\1", name, 1)
        return re.sub(r"\d+", lambda number: number[0].zfill(20), name)

    places = np.unique(list(map(key, names)), return_inverse=True)[1]
    return np.append(places, np.nan)[codes]


def _sorted_by_score(data: Dataset, scores: Floats, places: Floats) -> bool:
    order = np.argsort(places, kind="stable")
    steps = (np.diff(values[order]) for values in (scores, *data.scores.values()))
    return any(step.any() and ((step >= 0).all() or (step <= 0).all()) for step in steps)


def timeline(data: Dataset, scores: Floats) -> Floats:
    """When each of these parts of one class was made, from 0 to 1, by the best sign of it."""
    unknown = np.full(len(data), 0.5)
    if (times := data.times) is not None:
        places = in_order(times)
        unknown[np.isfinite(places)] = ranks(places[np.isfinite(places)])
        return unknown
    if data.unordered or len(data) < 2:
        return unknown
    rows, lots = np.arange(len(data), dtype=float), data.group
    if lots is not None and np.count_nonzero(np.diff(lots.codes)) >= len(lots.categories):
        return ranks(np.nan_to_num(in_order(pd.Series(lots.astype(object)))))
    if not _sorted_by_score(data, scores, rows):
        return (rows + 0.5) / len(rows)
    by_name = in_order(pd.Series(data.ids.astype(str)))
    return unknown if _sorted_by_score(data, scores, by_name) else ranks(by_name)


def _has_several_stems(names: pd.Index) -> bool:
    """Whether names differ in more than their digits. Few lots do, and Arrow tells it quickly."""
    return len(pc.unique(pc.replace_substring_regex(pa.array(names.array), r"\d+", ""))) > 1


def kinds(data: Dataset) -> Hashes:
    """Files are often sorted by defect or by folder. Without a time, that order is no trend."""
    if data.times is None and data.defect_type is not None:
        return hash_rows([data.defect_type], len(data))
    if data.times is None and data.named and _has_several_stems(data.ids):
        stems = pd.Categorical(data.ids.str.replace(r"\d+", "", regex=True))
        if 1 < len(stems.categories) <= _MOST_KINDS:
            return hash_rows([stems], len(data))
    return np.zeros(len(data), np.uint64)


@dataclass(frozen=True)
class Drift:
    fall: float = 0.0
    """From the first part to the last, in standard deviations."""
    z: float = 0.0
    """How far that is beyond chance."""


def drift(rank: Floats, when: Floats, kind: Counts, lots: Counts) -> Drift:
    """The regression of normal scores on time, within each kind."""
    from scipy.special import fdtrc, ndtri, stdtr  # SciPy is slow to import

    def centred(values: Floats) -> Floats:
        return np.asarray(values - np.bincount(kind, values)[kind] / np.bincount(kind)[kind])

    x, y, n = centred(when), centred(ndtri(rank)), len(rank)
    if n < _FEWEST or min(x @ x, y @ y) < 1e-9:
        return Drift()
    slope = float(x @ y / (x @ x))
    rest, sizes = y - slope * x, np.bincount(lots)
    noise, freedom = max(float(rest @ rest), 1e-12) / (n - 2), n - 2
    if 3 <= (k := int(np.count_nonzero(sizes))) < n:
        # Lots that scatter around the line line up by chance far more easily than parts do.
        scatter = float((np.bincount(lots, rest) ** 2 / np.maximum(sizes, 1)).sum()) / (k - 2)
        if fdtrc(k - 2, n - k, scatter / noise) < 0.01:
            noise, freedom = scatter, k - 2
    chance = stdtr(freedom, slope * math.sqrt(float(x @ x) / noise))
    return Drift(-slope, -float(ndtri(np.clip(chance, 1e-15, 1 - 1e-15))))
