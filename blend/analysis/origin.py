"""What a rule remembers of its parts, so that none of them is later taken for new evidence.

Neither half of a part's identity can be trusted alone: lots reuse names, and coarse scores recur.
So parts count as known when their names and values, or their values alone, agree with the
remembered ones more often than chance would have it.
"""

import math
from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from msgspec.structs import replace
from numpy.typing import NDArray

from blend.analysis.shift import percentiles
from blend.arrays import Counts, Floats, Mask, Places
from blend.data.dataset import Dataset, hash_rows
from blend.reading.row_sets import judged_by
from blend.rules.rule import Origin
from blend.text import text
from blend.version import __version__

_REMEMBERED = 2000
_RECORD = np.dtype([("name", "<u4"), ("value", "<f8")])
_BEYOND_CHANCE = 4


def _values(data: Dataset, columns: Sequence[str]) -> Floats:
    """One number for each part, coarse enough to survive a trip through a spreadsheet."""
    total, known = np.zeros(len(data)), data.columns
    for name in sorted(columns):
        if isinstance(column := known[name], np.ndarray):
            total += np.nan_to_num(column.clip(-1e30, 1e30))
    fraction, exponent = np.frexp(total)
    return np.asarray(np.ldexp((fraction * 2**36).round(), exponent - 36))


def _names(data: Dataset, rows: Counts) -> Places:
    """0 stands for no name."""
    if not data.named:
        return np.zeros(len(rows), np.uint32)
    hashes = pd.util.hash_array(data.ids.take(rows).to_numpy(object), categorize=False)
    return np.maximum(hashes.astype(np.uint32), np.uint32(1))


def _records(packed: bytes) -> NDArray[Any]:
    return np.frombuffer(packed, _RECORD, len(packed) // _RECORD.itemsize)


def _key(data: Dataset, values: Floats) -> str:
    return f"{int(pd.util.hash_array(hash_rows([values], len(data)) + data.labels).sum()):016x}"


def describe(data: Dataset, columns: Sequence[str]) -> Origin:
    data = judged_by(data, columns)
    values = _values(data, columns)

    def sample(members: Mask) -> bytes:
        rows = np.flatnonzero(members)
        if len(rows) > _REMEMBERED:
            rows = np.random.default_rng(0).choice(rows, _REMEMBERED, replace=False)
        records = np.rec.fromarrays([_names(data, rows), values[rows]], _RECORD)
        return np.sort(records).tobytes()

    return Origin(
        name=data.name,
        sha256=data.digest,
        n_ok=data.n_ok,
        n_ng=data.n_ng,
        made_by=f"Blend {__version__}",
        percentiles=percentiles(data, columns, ~data.labels),
        percentiles_of_all=percentiles(data, columns, np.ones(len(data), bool)),
        seen=_key(data, values),
        seen_ok=sample(~data.labels),
        seen_ng=sample(data.labels),
    )


def merged(first: Origin, later: Origin) -> Origin:
    """For a rule that was made on one dataset and adjusted on another."""
    if later.seen in first.seen:
        return first
    return replace(
        later,
        name=text("rule.adjusted_on", first=first.name, later=later.name),
        n_ok=first.n_ok + later.n_ok,
        n_ng=first.n_ng + later.n_ng,
        seen=f"{first.seen} {later.seen}",
        seen_ok=first.seen_ok + later.seen_ok,
        seen_ng=first.seen_ng + later.seen_ng,
    )


def is_origin(origin: Origin | None, data: Dataset, columns: Sequence[str]) -> bool:
    """The same values and labels, in any order, and not all under other names."""
    if origin is None or _key(data, _values(data, columns)) not in origin.seen:
        return False
    known = _records(origin.seen_ng or origin.seen_ok)["name"]
    rows = np.flatnonzero(data.labels == bool(origin.seen_ng))
    return not (data.named and known.any()) or bool(np.isin(_names(data, rows), known).any())


def _by_name(known: NDArray[Any], names: Places, values: Floats, near: float) -> Mask:
    """The parts with a remembered name and nearly its value, as after rounding."""
    pairs = pd.DataFrame({"name": names, "value": values}).reset_index()
    pairs = pairs.merge(pd.DataFrame(known[known["name"] > 0]).drop_duplicates("name"), on="name")
    now, then = pairs["value_x"].to_numpy(), pairs["value_y"].to_numpy()
    close, ordered = np.abs(now - then) <= near, np.sort(then)
    neighbours = np.searchsorted(ordered, now + near, "right") - np.searchsorted(
        ordered, now - near
    )
    chance = (neighbours - close) / max(len(now) - 1, 1)
    found = np.zeros(len(names), bool)
    if close.sum() - chance.sum() > _BEYOND_CHANCE * math.sqrt(chance @ (1 - chance)) + 2:
        found[pairs["index"].to_numpy()[close]] = True
    return found


def _by_value(known: Floats, values: Floats) -> Mask:
    """One part for each remembered value, if more recur than the ties in each set predict."""
    codes, distinct = pd.factorize(np.append(known, values), use_na_sentinel=False)
    old, new = (np.bincount(c, minlength=len(distinct)) for c in np.split(codes, [len(known)]))
    # A pile of clipped scores says nothing, and would drown the rest.
    telling = old + new <= max(0.05 * len(codes), 4)
    a, b = old[telling], new[telling]
    tie = [float(c @ (c - 1)) / max(float(c.sum()) * float(c.sum() - 1), 1) for c in (a, b)]
    excess = a @ b - float(a.sum()) * float(b.sum()) * sum(tie) / 2
    shared = distinct[telling][a * b > 0]
    if np.allclose(shared, shared.round(6), 1e-10, 0) or (shared == shared.astype("f4")).all():
        # Values this short can meet by chance even where neither set has a tie of its own.
        tie.append(float(a @ b) / max(float(a.sum()) * float(b.sum()), 1))
    if excess <= _BEYOND_CHANCE * math.sqrt(max(tie) / 2) * (a.sum() + b.sum()) + 2:
        return np.zeros(len(values), bool)
    codes = codes[len(known) :]
    return np.asarray(pd.Series(codes).groupby(codes).cumcount() < old[codes])


def seen(origin: Origin | None, data: Dataset, columns: Sequence[str]) -> Mask:
    """The parts that helped to make the rule, or cannot be told from those that did."""
    found = np.full(len(data), is_origin(origin, data, columns))
    if origin is None or found.any():
        return found
    values = _values(data, columns)
    near = float(np.subtract(*np.quantile(values, [0.95, 0.05]))) / 200
    remembered = (origin.seen_ok, origin.n_ok), (origin.seen_ng, origin.n_ng)
    # A part is the same part after its label has been corrected.
    for (packed, total), label in product(remembered, (False, True)):
        known, rows = _records(packed), np.flatnonzero(data.labels == label)
        names = _names(data, rows)
        old = _by_name(known, names, values[rows], near)
        named = np.isin(known["name"], names[old])
        old[~old] = _by_value(known["value"][~named], values[rows][~old])
        # Of a large class only a sample is remembered, so more old parts hide among the rest.
        hidden = old.sum() * (total / max(len(known), 1) - 1)
        found[rows if hidden > 0.01 * len(rows) else rows[old]] = True
    return found


def first_copies(data: Dataset) -> Mask:
    """False for each further row of a part that is listed more than once."""
    first = np.ones(len(data), bool)
    if data.named:
        keys = data.fingerprints + data.labels
        rows = np.flatnonzero(pd.Series(keys).duplicated(keep=False))
        first[rows] = ~pd.DataFrame({"key": keys[rows], "id": data.ids.take(rows)}).duplicated()
    return first
