"""Results that took long to work out, each under a hash of everything that it depends on.

A verdict depends on what each earlier lot gave when it came. With these results at hand, a new lot
does not replay them all. A changed lot gives other hashes, so no stale result is ever found.
"""

import hashlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, TypeVar

import msgspec
import numpy as np
import pandas as pd
import pyarrow as pa

from blend.data.dataset import Dataset
from blend.reading.row_sets import judged_by
from blend.version import __version__

Value = TypeVar("Value")

ALGORITHM = 3
"""Raise it with any change in how parts are recognised, thresholds placed or lots weighed."""


def _plain(value: Any) -> object:
    if isinstance(value, np.ndarray):
        return value.dtype.str, hashlib.sha256(np.ascontiguousarray(value).data).digest()
    if isinstance(value, pd.Categorical):
        return value.codes, value.categories
    if isinstance(value, pd.Index | pd.Series):
        return pa.array(value).to_numpy(zero_copy_only=False).tolist()
    return str(value)


_encode = msgspec.msgpack.Encoder(enc_hook=_plain).encode


def _spelled_out(value: object) -> object:
    """With every field of a record. Which defaults it leaves out depends on how it was made."""
    if isinstance(value, msgspec.Struct):
        value = msgspec.structs.astuple(value)
    if isinstance(value, dict):
        value = tuple(value.items())
    if isinstance(value, tuple | list):
        return list(map(_spelled_out, value))
    # MessagePack holds neither the huge numbers of an edited rule nor every name of a file.
    too_large = isinstance(value, int) and value.bit_length() > 63
    return ascii(value) if too_large or (isinstance(value, str) and not value.isascii()) else value


def mark_of(*values: object) -> str:
    """A hash of plain data and arrays, the same in every process."""
    return hashlib.sha256(_encode(_spelled_out(values))).hexdigest()[:32]


def mark_of_parts(data: Dataset, columns: Sequence[str]) -> str:
    """A hash of all that a formula on these columns, and its ledger, can learn from the parts."""
    parts = judged_by(data, columns)
    return mark_of(
        (parts.ids, parts.ng, parts.scores, parts.features, parts.roles),
        (parts.silent, parts.times, parts.reading, parts.whole_labels),
        parts.uncorrected and mark_of_parts(parts.uncorrected, columns),
    )


def _key(depends_on: Sequence[object]) -> str:
    return mark_of(__version__, ALGORITHM, *depends_on)


@dataclass(frozen=True, eq=False)
class WorkedOut:
    results: dict[str, str] = field(default_factory=dict)
    """Each as JSON, so that a study can store it."""

    def has(self, depends_on: Sequence[object]) -> bool:
        return _key(depends_on) in self.results

    def result(
        self,
        depends_on: Sequence[object],
        shape: type[Value],
        work_out: Callable[[], Value],
        is_possible: Callable[[Value], bool] = lambda _: True,
    ) -> Value:
        """The result that is at hand for these inputs. One that cannot be right is worked out."""
        key = _key(depends_on)
        with suppress(KeyError, msgspec.DecodeError, RecursionError):
            if is_possible(found := msgspec.json.decode(self.results[key], type=shape)):
                return found
        found = work_out()
        self.results[key] = msgspec.json.encode(found).decode()
        return found
