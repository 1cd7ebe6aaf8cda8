"""What a rule remembers of the parts that it was made on."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from blend.arrays import Counts, Floats, Places
from blend.data.dataset import Dataset
from blend.data.hashing import hash_rows
from blend.reading.row_sets import judged_by
from blend.rules.record import Origin
from blend.version import __version__

IN_A_RULE = 2000
IN_A_STUDY = 100_000
"""How many parts of each class are remembered."""
_COLUMNS = 3
_RECORD = np.dtype([("name", "<u4"), ("value", "<f8")])


def _numbers(data: Dataset, name: str) -> Floats:
    column = data.columns.get(name)
    if not isinstance(column, np.ndarray):
        return np.zeros(len(data))
    return np.asarray(np.nan_to_num(column.clip(-1e30, 1e30)))


def sums(data: Dataset, columns: Sequence[str]) -> Floats:
    """One number for each part, coarse enough to survive a trip through a spreadsheet."""
    fraction, exponent = np.frexp(sum(_numbers(data, name) for name in sorted(columns)))
    return np.asarray(np.ldexp((fraction * 2**36).round(), exponent - 36))


def table(data: Dataset, columns: Sequence[str]) -> Floats:
    """A row for each part, with no more digits than are remembered."""
    values = np.array([_numbers(data, name) for name in columns], np.float32)
    return values.reshape(len(columns), len(data)).T.astype(np.float64)


def hashed(names: pd.Index) -> Places:
    """Never 0, which stands for no name."""
    hashes = pd.util.hash_array(names.to_numpy(object), categorize=False)
    return np.maximum(hashes.astype(np.uint32), np.uint32(1))


def _names(data: Dataset, rows: Counts) -> Places:
    return hashed(data.ids.take(rows)) if data.named else np.zeros(len(rows), np.uint32)


def key(data: Dataset, columns: Sequence[str]) -> str:
    """The same for the same values and labels, in any order."""
    rows = hash_rows([sums(data, columns)], len(data)) + data.labels
    return f"{int(pd.util.hash_array(rows).sum()):016x}"


def _as_read(data: Dataset, columns: Sequence[str]) -> str:
    return key(judged_by(data.uncorrected, columns) if data.uncorrected else data, columns)


def _mix(data: Dataset) -> dict[str, int]:
    found = (pd.Series(values).value_counts() for role, values in data.described if role.ng_only)
    return {str(name): int(n) for counts in found for name, n in counts.head(200).items() if n}


def _by_name_and_value(names: Places, values: Floats) -> Counts:
    """The order of `np.lexsort`, which is slow. Few names tie, so only those need their values."""
    order = np.argsort(names)
    same = np.diff(names[order]) == 0
    tied = np.flatnonzero(np.append(same, False) | np.append(False, same))
    rows = order[tied]
    order[tied] = rows[np.lexsort((rows, values[rows], names[rows]))]
    return order


def describe(data: Dataset, columns: Sequence[str], most: int = IN_A_RULE) -> Origin:
    data = judged_by(data, columns)
    # Scores tell parts apart better than features, which may take only a few values.
    numeric = (name for name in (*data.scores, *data.features) if name not in data.texts)
    kept = tuple(name for name in numeric if name in columns)[:_COLUMNS]
    totals, values = sums(data, columns), table(data, kept)

    def sample(ng: bool) -> tuple[bytes, bytes]:
        rows = np.flatnonzero(data.labels == ng)
        if len(rows) > most:
            rows = np.random.default_rng(0).choice(rows, most, replace=False)
        names = _names(data, rows)
        order = _by_name_and_value(names, totals[rows])
        records = np.rec.fromarrays([names[order], totals[rows[order]]], _RECORD)
        return records.tobytes(), values[rows[order]].astype("<f4").tobytes()

    (seen_ok, values_ok), (seen_ng, values_ng) = sample(False), sample(True)
    return Origin(
        name=data.name,
        sha256=data.digest,
        n_ok=data.n_ok,
        n_ng=data.n_ng,
        made_by=f"Blend {__version__}",
        seen=key(data, columns),
        as_read=_as_read(data, columns) if data.uncorrected else "",
        seen_ok=seen_ok,
        seen_ng=seen_ng,
        columns=kept,
        values_ok=values_ok,
        values_ng=values_ng,
        types=_mix(data),
    )


class Remembered(NamedTuple):
    """A sample of one class, of `total` parts."""

    ng: bool
    records: NDArray[Any]
    table: Floats
    total: int


def remembered(origin: Origin) -> tuple[Remembered, Remembered]:
    """The OK parts, and the NG parts."""

    def of(ng: bool, packed: bytes, values: bytes, total: int) -> Remembered:
        records = np.frombuffer(packed, _RECORD, len(packed) // _RECORD.itemsize)
        rows = np.frombuffer(values, "<f4").reshape(len(records), len(origin.columns))
        return Remembered(ng, records, np.nan_to_num(rows).astype(np.float64), total)

    return (
        of(False, origin.seen_ok, origin.values_ok, origin.n_ok),
        of(True, origin.seen_ng, origin.values_ng, origin.n_ng),
    )


def is_origin(origin: Origin | None, data: Dataset, columns: Sequence[str]) -> bool:
    """The same values and labels, in any order, and not all under other names.

    The user's corrections do not make other parts of them.
    """
    if origin is None:
        return False
    corrected = data.uncorrected or origin.as_read
    same_file = corrected and _as_read(data, columns) == (origin.as_read or origin.seen)
    if not same_file and key(data, columns) not in origin.seen:
        return False
    known = remembered(origin)[bool(origin.seen_ng)].records["name"]
    rows = np.flatnonzero(data.labels == bool(origin.seen_ng))
    return not (data.named and known.any()) or bool(np.isin(_names(data, rows), known).any())
