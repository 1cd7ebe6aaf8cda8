"""Formats whose columns are already named: DataFrames, Parquet, JSON Lines and NumPy archives."""

import json
from collections.abc import Iterator, Mapping
from itertools import chain, islice
from typing import Any, TextIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from blend.errors import InputError
from blend.reading.formats import limits
from blend.reading.formats.encoding import open_text
from blend.reading.source import Source
from blend.reading.table import Table, from_arrays


def from_frame(frame: pd.DataFrame, name: str = "DataFrame") -> Table:
    limits.check_shape(name, *frame.shape)
    if any(frame.index.names) or frame.index.dtype.kind not in "iu":
        levels = [level or "id" for level in frame.index.names]
        frame = frame.reset_index(names=levels, allow_duplicates=True)
    arrays = []
    for _, column in frame.items():
        try:
            array = pa.array(column, from_pandas=True)
        except (pa.ArrowException, OverflowError, TypeError):
            array = pa.array(column.astype("string"), from_pandas=True)
        # The dataset must not change when the caller later edits the frame.
        arrays.append(
            _plain(
                pa.concat_arrays(pa.chunked_array(array).chunks or [pa.nulls(0)])
                if isinstance(array, pa.ChunkedArray)
                else pa.concat_arrays([array])
            )
        )
    return from_arrays(name, [str(heading).strip() for heading in frame.columns], arrays)


def _plain(array: pa.Array | pa.ChunkedArray) -> pa.ChunkedArray:
    """Numbers or text, whatever the type was."""
    chunked = array if isinstance(array, pa.ChunkedArray) else pa.chunked_array([array])
    if pa.types.is_integer(chunked.type):
        return chunked
    if pa.types.is_floating(chunked.type):
        return pc.cast(chunked, pa.float64())
    try:
        return pc.cast(chunked, pa.string())
    except pa.ArrowException:
        # Lists and images are neither scores nor names.
        return pa.chunked_array([pa.nulls(len(chunked), pa.string())])


def read_parquet(source: Source) -> Table:
    import pyarrow.parquet

    with source.open() as file:
        parquet = pyarrow.parquet.ParquetFile(file)
        limits.check_shape(source.name, parquet.metadata.num_rows, parquet.metadata.num_columns)
        table = parquet.read().flatten()
    table.validate(full=True)
    names = [name.strip() for name in table.column_names]
    return from_arrays(source.name, names, [_plain(column) for column in table.columns])


def read_npz(source: Source) -> Table:
    with source.open() as file, np.load(file, allow_pickle=False) as archive:
        members = {member.lower(): member for member in archive.files}
        splits = [s for s in ("_train", "_test", "") if {f"x{s}", f"y{s}"} <= members.keys()]
        if not splits:
            raise InputError("file.npz_names", file=source.name, files=archive.files)
        xs = [archive[members[f"x{split}"]] for split in splits]
        ys = [archive[members[f"y{split}"]].ravel() for split in splits]
    if any(len(x) != len(y) for x, y in zip(xs, ys, strict=True)):
        raise InputError("file.npz_lengths", file=source.name)
    x = np.concatenate([x.reshape(len(x), -1) for x in xs])
    limits.check_shape(source.name, *x.shape)
    split = np.repeat([split[1:] or "train" for split in splits], [len(y) for y in ys])
    columns = [split, np.concatenate(ys), *np.ascontiguousarray(x.T)]
    names = ["split", "label", *(f"pixel{i}" for i in range(x.shape[1]))]
    return from_arrays(source.name, names, [_plain(pa.array(column)) for column in columns])


def read_json(source: Source, encoding: str, decimal: str | None) -> Table:
    chunks: dict[str, list[pa.Array]] = {}
    count = 0
    with open_text(source, encoding) as text:
        records = (_flat(record) for record in _records(source.name, text))
        while batch := list(islice(records, 20_000)):
            for name in dict.fromkeys(chain.from_iterable(batch)):
                chunks.setdefault(name, [pa.nulls(count, pa.string())])
            count += len(batch)
            limits.check_shape(source.name, count, len(chunks))
            for name, chunk in chunks.items():
                chunk.append(pa.array([record.get(name) for record in batch], pa.string()))
    arrays = [pa.chunked_array(chunk) for chunk in chunks.values()]
    table = from_arrays(source.name, list(chunks), arrays, mark=decimal or ".")
    filled = np.zeros(count, np.bool_)
    for array in arrays:
        filled |= pc.is_valid(array).to_numpy()
    return table if filled.all() else table.take(np.flatnonzero(filled))


def _records(name: str, text: TextIO) -> Iterator[Mapping[str, Any]]:
    """One for each line, empty for an empty line, so that rows keep their numbers."""
    # Numbers stay text, to be read as in any other file.
    decode = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str).decode
    listing = text.read(4096).lstrip().startswith("[")
    text.seek(0)
    for row, line in enumerate([text.read()] if listing else text, 1):
        try:
            found = decode(line) if line.strip() and not line.startswith(("```", "#", "//")) else {}
        except (json.JSONDecodeError, RecursionError) as error:
            at = getattr(error, "lineno", 1) if listing else row
            raise InputError("file.not_json", file=name, row=at) from None
        for record in found if listing else [found]:
            if not isinstance(record, dict):
                raise InputError("file.not_object", file=name, row=row)
            yield record


def _flat(record: Mapping[str, Any], prefix: str = "") -> dict[str, str | None]:
    flat: dict[str, str | None] = {}
    for name, value in record.items():
        if isinstance(value, list):
            value = {str(i): item for i, item in enumerate(value)}
        if isinstance(value, dict):
            flat |= _flat(value, f"{prefix}{name}.")
        else:
            flat[prefix + name.strip()] = None if value is None else str(value)
    return flat
