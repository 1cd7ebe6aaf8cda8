"""The one way from files or a DataFrame to a dataset."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

import pandas as pd
import pyarrow as pa
from msgspec import structs

from blend.data.dataset import Dataset
from blend.errors import InputError
from blend.reading import later, piles, shapes
from blend.reading.checking import check
from blend.reading.expanding import expanded
from blend.reading.formats import any_file, records
from blend.reading.options import Options
from blend.reading.proposals.truth import may_be_verdicts
from blend.reading.source import File, Holds, Source
from blend.reading.table import Table
from blend.text import Message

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
    return _recorded(check(*arrange(tables, options)), options)


def _recorded(data: Dataset, given: Options, **said: str) -> Dataset:
    assert data.reading is not None
    vouched = bool(given.label) and may_be_verdicts(data.reading.label or "")
    return replace(data, reading=structs.replace(data.reading, vouched=vouched, **said))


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

    def opened(name: Named) -> list[Source]:
        return (
            [name]
            if isinstance(name, Source)
            else list(map(any_file.on_disk, expanded(os.fspath(name))))
        )

    several = [source] if isinstance(source, str | os.PathLike | Source) else source
    named: list[tuple[Named, Holds]] = [(name, "any") for name in several]
    named += [(ok_file, "ok")] if ok_file else []
    named += [(ng_file, "ng")] if ng_file else []
    return tuple(
        File(each, holds, encoding, sheet) for name, holds in named for each in opened(name)
    ), rest


def read(files: Sequence[File], options: Options) -> Dataset:
    data = checked(files, options, *arrange(cells_of(files, options), options))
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
    """One table, and the options that hold for it."""
    if not tables:
        raise InputError("file.none")
    apart, options = shapes.chosen_apart(list(tables.values()), options)
    options = later.following(options, apart)
    plain, ok, ng = (
        [table for file, table in zip(tables, apart, strict=True) if file.holds == holds]
        for holds in ("any", "ok", "ng")
    )
    unheeded = list(_unheeded(tables, options, by_class=bool(ok or ng)))
    if ok or ng:
        plain.append(piles.by_class(ok, ng))
        options = options.relabelled(piles.CLASS)
    table = later.headed_alike(shapes.arrange(plain, options), options)
    return (
        table.noting("unheeded", Message("finding.unheeded", options=unheeded))
        if unheeded
        else table
    ), options


def _unheeded(tables: Mapping[File, Table], options: Options, *, by_class: bool) -> Iterator[str]:
    """The options that have nothing to apply to."""
    of_values = {
        "--ng": options.ng,
        "--ok": options.ok,
        "--label": options.label and not options.earlier,
    }
    idle = {
        "--sheet": any(file.sheet for file in tables)
        and not any(t.sheets for t in tables.values()),
        "--encoding": any(f.encoding for f in tables)
        and not any(t.encoding for t in tables.values()),
        "--combine": options.combine and len(tables) == 1,
        "--no-row": options.no_row and len(tables) == 1 and not options.earlier,
        "--ng-if-name-contains": by_class and options.by_name,
        **(of_values if by_class or options.by_name else {}),
    }
    return (name for name, given in idle.items() if given)


def checked(files: Sequence[File], given: Options, table: Table, options: Options) -> Dataset:
    """The dataset, with the record of how its files were read."""
    said = {
        name: value
        for name in ("encoding", "sheet")
        for file in reversed(files)
        if (value := getattr(file, name))
    }
    prefix = {"any": "", "ok": "--ok-file=", "ng": "--ng-file="}
    arguments = (
        *(prefix[file.holds] + file.source.path for file in files),
        *given.arguments(),
        *(f"--{name}={value}" for name, value in said.items()),
    )
    return replace(_recorded(check(table, options), given, **said), arguments=arguments)
