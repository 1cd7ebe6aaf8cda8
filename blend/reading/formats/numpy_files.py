"""NumPy's .npy and .npz files. Pickled objects in them are never loaded."""

import math
import re
import zipfile
from collections.abc import Mapping
from typing import IO, Any

import numpy as np
import pyarrow as pa
from numpy.lib import format as npy
from numpy.typing import NDArray

from blend.errors import InputError
from blend.reading.formats import limits, records
from blend.reading.formats.layout import named_by_content
from blend.reading.source import Source
from blend.reading.table import Table

Array = NDArray[Any]


def read_npy(source: Source) -> Table:
    with source.open() as file:
        array = _load(source.name, file, source.size)
    if not _is_tabular(array):
        raise InputError("format.array_shape", file=source.name, shape=str(array.shape))
    table = _table(source.name, _columns(source.name, "", array))
    return table if array.dtype.names else named_by_content(table)


def read_npz(source: Source) -> Table:
    name = source.name
    with source.open() as file, zipfile.ZipFile(file) as archive:
        members = {info.filename.removesuffix(".npy"): info for info in archive.infolist()}
        spelt = {key.lower(): key for key in members}
        splits = [s for s in ("_train", "_test", "") if {f"x{s}", f"y{s}"} <= spelt.keys()]
        arrays = {}
        for key in [spelt[axis + split] for split in splits for axis in "xy"] or members:
            with archive.open(members[key]) as member:
                arrays[key] = _load(name, member, members[key].file_size)
    if splits:
        return _pixels(name, splits, {key.lower(): array for key, array in arrays.items()})

    lengths = {key: len(array) for key, array in arrays.items() if _is_tabular(array)}
    if not lengths:
        shapes = [f"{key} {array.shape}" for key, array in arrays.items()]
        raise InputError("format.array_shapes", file=name, shapes=shapes)
    kept = records.of_the_parts(name, lengths)
    table = _table(name, [column for key in kept for column in _columns(name, key, arrays[key])])
    # np.savez numbers the arrays that it is given without a name.
    if all(re.fullmatch("arr_[0-9]+", key) for key in kept):
        table = named_by_content(table)
    return records.noting_unread(table, [key for key in arrays if key not in kept])


def _load(name: str, file: IO[bytes], size: int) -> Array:
    """The header is checked first, since NumPy reserves whatever memory it states."""
    first_version = npy.read_magic(file) == (1, 0)
    header = npy.read_array_header_1_0 if first_version else npy.read_array_header_2_0
    shape, _, dtype = header(file)
    if dtype.hasobject:
        raise InputError("format.objects", file=name)
    if math.prod(shape) * dtype.itemsize > size - file.tell():
        raise InputError("format.cut", file=name, kind="NumPy")
    limits.check(name, math.prod(shape), limits.MAX_CELLS, "cells")
    file.seek(0)
    return npy.read_array(file, allow_pickle=False)


def _is_tabular(array: Array) -> bool:
    return array.ndim > 0 and sum(extent != 1 for extent in array.shape[1:]) <= 1


def _columns(name: str, key: str, array: Array) -> list[tuple[str, Array]]:
    if array.dtype.names:
        return [pair for field in array.dtype.names for pair in _columns(name, field, array[field])]
    grid = array.reshape(len(array), math.prod(array.shape[1:]))
    limits.check_shape(name, *grid.shape)
    if key and grid.shape[1] == 1:
        return [(key, grid[:, 0])]
    return [(f"{key}_{i}" if key else str(i + 1), column) for i, column in enumerate(grid.T)]


def _table(name: str, columns: list[tuple[str, Array]]) -> Table:
    limits.check(name, len(columns), limits.MAX_COLUMNS, "columns")
    native = (np.ascontiguousarray(c, c.dtype.newbyteorder("=")) for _, c in columns)
    return records.from_columns(name, [key for key, _ in columns], [pa.array(c) for c in native])


def _pixels(name: str, splits: list[str], arrays: Mapping[str, Array]) -> Table:
    xs = [arrays[f"x{split}"] for split in splits]
    ys = [arrays[f"y{split}"].ravel() for split in splits]
    if any(len(x) != len(y) for x, y in zip(xs, ys, strict=True)):
        raise InputError("file.npz_lengths", file=name)
    x = np.concatenate([x.reshape(len(x), -1) for x in xs])
    limits.check_shape(name, *x.shape)
    split = np.repeat([split[1:] or "train" for split in splits], [len(y) for y in ys])
    pixels = [(f"pixel{i}", column) for i, column in enumerate(np.ascontiguousarray(x.T))]
    return _table(name, [("split", split), ("label", np.concatenate(ys)), *pixels])
