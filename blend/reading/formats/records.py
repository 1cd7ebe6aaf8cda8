"""Formats whose columns are already named and typed: DataFrames, Parquet and Feather."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from blend.data import words
from blend.errors import InputError
from blend.reading.formats import limits, printed
from blend.reading.source import Source
from blend.reading.table import Table, from_arrays
from blend.text import Message

_UNFIT = (pa.ArrowException, OverflowError, TypeError)


def from_frame(frame: pd.DataFrame, name: str = "DataFrame") -> Table:
    limits.check_shape(name, *frame.shape)
    if any(frame.index.names) or frame.index.dtype.kind not in "iu":
        levels = [level or "id" for level in frame.index.names]
        frame = frame.reset_index(names=levels, allow_duplicates=True)
    arrays = []
    for _, column in frame.items():
        array = _to_arrow(column)
        chunks = array.chunks if isinstance(array, pa.ChunkedArray) else [array]
        # The dataset must not change when the caller later edits the frame.
        arrays.append(pa.concat_arrays(chunks or [pa.nulls(0)]))
    return from_columns(name, [str(heading) for heading in frame.columns], arrays)


def _to_arrow(column: pd.Series) -> pa.Array | pa.ChunkedArray:
    with suppress(*_UNFIT):
        return pa.array(column, from_pandas=True)
    if column.dtype == object:
        column = pd.Series([_item(cell) for cell in column], dtype=object)
        with suppress(*_UNFIT):
            return pa.array(column, from_pandas=True)
    return pa.array(column.astype("string"), from_pandas=True)


def _item(cell: object) -> object:
    """A tensor's own value, since it prints only four decimals."""
    while isinstance(cell, list | tuple) and len(cell) == 1:
        cell = cell[0]
    with suppress(ValueError, RuntimeError, TypeError):
        return cell.item() if hasattr(cell, "item") else cell
    return cell


def from_columns(
    name: str, headings: Sequence[str], arrays: Sequence[pa.Array | pa.ChunkedArray]
) -> Table:
    names = [heading.strip() for heading in headings]
    return printed.unwrapped(from_arrays(name, names, [_plain(array) for array in arrays]))


def _plain(array: pa.Array | pa.ChunkedArray) -> pa.ChunkedArray:
    """Numbers or text, whatever the type was."""
    chunked = array if isinstance(array, pa.ChunkedArray) else pa.chunked_array([array])
    if isinstance(chunked.type, pa.ListType | pa.LargeListType | pa.FixedSizeListType):
        lengths = pc.list_value_length(chunked)
        if pc.max(lengths).as_py() == 1:
            filled = pc.fill_null(pc.equal(lengths, 1), False)
            places = pc.subtract(pc.cumulative_sum(pc.cast(filled, pa.int64())), 1)
            return _plain(pc.list_flatten(chunked).take(pc.if_else(filled, places, None)))
    if pa.types.is_integer(chunked.type):
        return chunked
    if pa.types.is_floating(chunked.type):
        return pc.cast(chunked, pa.float64())
    try:
        return pc.cast(chunked, pa.string())
    except pa.ArrowException:
        # Longer lists and images are neither scores nor names.
        return pa.chunked_array([pa.nulls(len(chunked), pa.string())])


def read_parquet(source: Source) -> Table:
    import pyarrow.parquet

    with source.open() as file:
        parquet = pyarrow.parquet.ParquetFile(file)
        limits.check_shape(source.name, parquet.metadata.num_rows, parquet.metadata.num_columns)
        return _from_arrow(source.name, parquet.read())


def read_feather(source: Source) -> Table:
    with source.open() as file:
        reader = pa.ipc.open_file(file)
        batches, rows = [], 0
        for i in range(reader.num_record_batches):
            batches.append(reader.get_batch(i))
            rows += len(batches[-1])
            limits.check_shape(source.name, rows, len(reader.schema))
    return _from_arrow(source.name, pa.Table.from_batches(batches, reader.schema))


def _from_arrow(name: str, table: pa.Table) -> Table:
    table = table.flatten()
    table.validate(full=True)
    return from_columns(name, table.column_names, table.columns)


def of_the_parts(name: str, lengths: Mapping[str, int]) -> list[str]:
    """The lists with a value for each part. Far shorter ones, such as class names, are not."""
    longest = max(lengths.values())
    for key, length in lengths.items():
        if length < longest and (2 * length > longest or is_telling(key)):
            sizes = [Message("format.length", key=key, n=n) for key, n in lengths.items()]
            raise InputError("format.lengths", file=name, sizes=sizes)
    return [key for key, length in lengths.items() if length == longest]


def is_telling(key: str) -> bool:
    """Whether the name is that of scores or labels."""
    return key in words.SCORE or key in words.TRUTH


def noting_unread(table: Table, keys: Sequence[str]) -> Table:
    if not keys:
        return table
    return table.noting("skipped", Message("format.unread", file=table.name, keys=keys))
