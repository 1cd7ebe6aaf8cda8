"""The day of each part, from a column of times in whatever form a machine has written it."""

import re
import warnings
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from blend.data.dataset import Dataset

_NAMED = re.compile(r"(?i)time|date|zeit|datum|日時|日付|時刻")
_CLOCK = r"(?i)T?\d\d?:\d\d(:\d\d([.,]\d+)?)?( ?[AP]M)? ?(Z|UTC|GMT|JST|[+-]\d\d:?\d\d)?"
_PACKED = r"^(20\d{6})[-_T ]?\d{4,9}$"


def times_of(data: Dataset) -> "pd.Series[str] | None":
    times = data.times
    if times is None and not data.unordered:
        name = next(filter(_NAMED.search, data.extras.cells), None)
        times = None if name is None else pd.Series(data.extras.only(name).columns()[name])
    return None if times is None else times.astype("string[pyarrow]")


def _read(dates: pd.Index, **how: Any) -> "pd.DatetimeIndex | None":
    with warnings.catch_warnings(action="ignore"), suppress(ValueError, OverflowError):
        found = pd.DatetimeIndex(pd.to_datetime(dates, format="mixed", **how))
        return found if (found.year > 1990).all() else None
    return None


def days(times: "pd.Series[str]") -> "pd.Series[str] | None":
    """As 2026-03-27, or None if these are no dates."""
    sample = times.dropna().head(20)
    if len(sample) and sample.str.fullmatch(r"1\d{9}(\d{3}|\.\d+)?").all():
        whole_days = pd.to_numeric(times.str[:10], errors="coerce").astype(float) // 86_400
        codes, numbers = pd.factorize(whole_days)
        found = pd.to_datetime(numbers, unit="D")
    else:
        dates = times.str.replace(_PACKED, r"\1", regex=True).str.replace(_CLOCK, "", regex=True)
        codes, names = pd.factorize(dates.str.strip())
        if not len(names) or not names.str.contains(r"\d{8}|\d\D+\d").all():
            return None
        # Whether the day or the month comes first: the right reading keeps the days together.
        ways: tuple[dict[str, bool], ...] = ({}, {"dayfirst": True}, {"yearfirst": True})
        if not (readings := [each for how in ways if (each := _read(names, **how)) is not None]):
            return None
        found = min(readings, key=lambda each: each.max() - each.min())
    return pd.Series(
        np.array([*found.strftime("%Y-%m-%d"), None], object)[codes], dtype="string[pyarrow]"
    )
