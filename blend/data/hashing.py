"""Hashes of values that are the same in every process and every release."""

import zlib
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from blend.arrays import Floats, Hashes


def hash_rows(columns: "Iterable[Floats | pd.Categorical[Any]]", n: int) -> Hashes:
    return sum((hash_column(values) for values in columns), np.zeros(n, np.uint64))


def hash_column(values: "Floats | pd.Categorical[Any]") -> Hashes:
    if isinstance(values, pd.Categorical):
        codes = [zlib.crc32(str(category).encode()) for category in values.categories]
        return pd.util.hash_array(np.array([*codes, 0], np.uint64)).take(values.codes)
    # Adding zero makes -0.0 and 0.0 one value.
    return np.asarray(pd.util.hash_array(values + 0.0), np.uint64)
