"""The one way from files or a DataFrame to a dataset."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

import pandas as pd
import pyarrow as pa
from msgspec import structs

from blend.data.dataset import Dataset
from blend.errors import InputError
from blend.reading import later, shapes
from blend.reading.checking import check
from blend.reading.formats import any_file, records
from blend.reading.options import Options
from blend.reading.source import File, Source
from blend.reading.table import Table

Named: TypeAlias = str | os.PathLike[str] | Source
Sources: TypeAlias = Named | Sequence[Named] | pd.DataFrame


def load(source: Sources = (), **options: Any) -> Dataset:
    """Read files of scores, or a DataFrame, with the keywords of `blend.load`."""
    files, rest = files_of(() if isinstance(source, pd.DataFrame) else source, **options)
    chosen = Options().updated(**rest)
    if isinstance(source, pd.DataFrame):
        return read_frame(source, files, chosen)
    return read(files, chosen)


def read_frame(frame: pd.DataFrame, files: Sequence[File], options: Options) -> Dataset:
    if frame.empty:
        raise InputError("file.empty_frame")
    tables = {File(Source("")): records.from_frame(frame), **cells_of(files, options)}
    return check(*arrange(tables, options))


def files_of(
    source: Named | Sequence[Named],
    *,
    ok_file: Named | None = None,
    ng_file: Named | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    **rest: Any,
) -> tuple[tuple[File, ...], dict[str, Any]]:
    """The files that these keywords name, and the keywords that are left."""

    def opened(name: Named) -> Source:
        return name if isinstance(name, Source) else any_file.on_disk(os.fspath(name))

    several = [source] if isinstance(source, str | os.PathLike | Source) else source
    files = [File(opened(name), "any", encoding, sheet) for name in several]
    if ok_file:
        files.append(File(opened(ok_file), "ok", encoding, sheet))
    if ng_file:
        files.append(File(opened(ng_file), "ng", encoding, sheet))
    return tuple(files), rest


def read(files: Sequence[File], options: Options) -> Dataset:
    data = checked(files, *arrange(cells_of(files, options), options))
    # Arrow keeps freed memory for itself, which would double the footprint of a large file.
    if len(data) > 2_000_000:
        pa.default_memory_pool().release_unused()
    return data


def cells_of(files: Sequence[File], options: Options) -> dict[File, Table]:
    return {file: cells(file, options) for file in files}


def cells(file: File, options: Options) -> Table:
    if options.earlier is not None:
        return later.cells(file, options.decimal, options.earlier)
    return any_file.read(file.source, file.encoding, file.sheet, options.decimal)


def arrange(tables: Mapping[File, Table], options: Options) -> tuple[Table, Options]:
    """One table with a row for each part, and the options that hold for it."""
    if not tables:
        raise InputError("file.none")
    options = later.following(options, list(tables.values()))
    plain, ok, ng = (
        [table for file, table in tables.items() if file.holds == holds]
        for holds in ("any", "ok", "ng")
    )
    if ok or ng:
        plain.append(shapes.by_class(ok, ng))
        options = replace(options, label=shapes.CLASS, ng=(), ng_if_name_contains=None)
    return shapes.arrange(plain, options), options


def checked(files: Sequence[File], table: Table, options: Options) -> Dataset:
    """The dataset, with the record of how its files were read."""
    data = check(table, options)
    assert data.reading is not None
    said = {
        name: value
        for name in ("encoding", "sheet")
        for file in reversed(files)
        if (value := getattr(file, name))
    }
    if any(file.holds != "any" for file in files):
        options = replace(options, label=None)
    prefix = {"any": "", "ok": "--ok-file=", "ng": "--ng-file="}
    arguments = (
        *(prefix[file.holds] + file.source.path for file in files),
        *options.arguments(),
        *(f"--{name}={value}" for name, value in said.items()),
    )
    return replace(data, arguments=arguments, reading=structs.replace(data.reading, **said))
