"""JSON objects, one for each part, to columns. Nested keys are joined with a point."""

from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import chain, islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from blend.arrays import Counts
from blend.reading.formats import limits

Columns = dict[str, pa.ChunkedArray]
# Sets a place in a list apart from a key that ends in '.0', until the columns are named.
_PLACE = "\0"


def columns_of(name: str, records: Iterable[Mapping[str, Any]]) -> Columns:
    chunks: dict[str, list[pa.Array]] = {}
    count = 0
    flats = (flat(name, record) for record in records)
    while batch := list(islice(flats, max(100, 200_000 // max(len(chunks), 10)))):
        keys = dict.fromkeys(chain(chunks, *batch))
        limits.check_shape(name, count + len(batch), len(keys))
        for key in keys:
            chunk = chunks.setdefault(key, [pa.nulls(count, pa.string())])
            chunk.append(pa.array([record.get(key) for record in batch], pa.string()))
        count += len(batch)
    return _named({key: pa.chunked_array(chunk) for key, chunk in chunks.items()})


def column_of(name: str, key: str, values: list[Any]) -> Columns:
    """Several columns if the values are lists or objects."""
    try:
        return {key.strip(): pa.chunked_array([pa.array(values, pa.string())])}
    except pa.ArrowException:
        return columns_of(name, ({key: value} for value in values))


def flat(name: str, record: Mapping[str, Any], prefix: str = "") -> dict[str, str | None]:
    found: dict[str, str | None] = {}
    for key, value in record.items():
        if isinstance(value, list):
            limits.check(name, len(value), limits.MAX_COLUMNS, "columns")
            places = {str(i): item for i, item in enumerate(value)}
            found |= flat(name, places, f"{prefix}{key}{_PLACE}")
        elif isinstance(value, dict):
            limits.check(name, len(value), limits.MAX_COLUMNS, "columns")
            found |= flat(name, value, f"{prefix}{key}.")
        else:
            found[prefix + key.strip()] = None if value is None else str(value)
    return found


def _named(columns: Columns) -> Columns:
    """A list that never has a second element is the value itself."""
    siblings = Counter(key.partition(_PLACE)[0] for key in columns if _PLACE in key)
    named: Columns = {}
    for key, cells in columns.items():
        stem, *places = key.split(_PLACE)
        alone = set(places) == {"0"} and siblings[stem] == 1
        heading = stem.strip() if alone else key.replace(_PLACE, ".")
        named[heading] = pc.coalesce(named[heading], cells) if heading in named else cells
    return named


def filled_rows(columns: Columns) -> Counts:
    return np.flatnonzero(np.any([pc.is_valid(c).to_numpy() for c in columns.values()], axis=0))
