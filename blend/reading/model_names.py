"""Names for models that have a file each, and for a set of files."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile
from pathlib import PurePosixPath

from blend.data.unique_names import distinct
from blend.reading.options import Options
from blend.reading.proposals.ids import id_column
from blend.reading.proposals.numeric import measurements, named_scores
from blend.reading.table import Table
from blend.text import english


def together(tables: Sequence[Table]) -> str:
    names = [table.name for table in tables]
    if len(names) <= 2:
        return english("file.two", a=names[0], b=names[1]) if len(names) == 2 else names[0]
    return english("file.several", first=names[0], n=len(names) - 1)


def _path(table: Table) -> PurePosixPath:
    return PurePosixPath((table.path or table.name).replace("\\", "/").removesuffix(".gz"))


def told_apart(tables: Sequence[Table]) -> list[Table]:
    """Files of the same name get their folder into it."""
    names = [table.name for table in tables]
    counts = Counter(names)
    longer = [
        str(_path(table).parent.name / PurePosixPath(name)) if counts[name] > 1 else name
        for table, name in zip(tables, names, strict=True)
    ]
    return [replace(t, name=name) for t, name in zip(tables, distinct(longer), strict=True)]


def tags(tables: Sequence[Table]) -> list[str]:
    """The part of each file's name, or else of its folder's, that the others do not share."""
    stems = [_path(table).stem for table in tables]
    if len(set(stems)) == len(stems):
        return _differences(stems)
    folders = [_path(table).parent.parts[::-1] for table in tables]
    for level in zip(*folders, strict=False):
        if len(set(level)) == len(level):
            return list(level)
        if len(set(zip(level, stems, strict=True))) == len(level):
            return [f"{a}_{b}" for a, b in zip(level, _differences(stems), strict=True)]
    return [f"{stem} ({stems[: i + 1].count(stem)})" for i, stem in enumerate(stems)]


def _differences(stems: Sequence[str]) -> list[str]:
    pieces = [re.split("(?<=[-_. ])|(?=[-_. ])", stem) for stem in stems]
    start = _shared_start(pieces)
    end = _shared_start([piece[start:][::-1] for piece in pieces])
    short = ["".join(piece[start : len(piece) - end]).strip("-_. ") for piece in pieces]
    telling = all(re.search(r"[^\W\d]", name) for name in short) and len(set(short)) == len(short)
    return short if telling else list(stems)


def _shared_start(pieces: Sequence[Sequence[str]]) -> int:
    return len(list(takewhile(lambda column: len(set(column)) == 1, zip(*pieces, strict=False))))


def adopt(table: Table, options: Options) -> Table:
    """A rule that kept one of several models knows it by its file's name, also when it is alone."""
    if len(options.scores) != 1 or table.find(name := options.scores[0]) or len(table.models) > 1:
        return table
    tail = "/".join((*_path(table).parent.parts[-1:], _path(table).stem))
    if not re.search(rf"(^|[-_. /]){re.escape(name)}($|[-_. /])", tail):
        return table
    numeric = measurements(table, {id_column(table, Options())})
    own = named_scores(table, numeric) or numeric
    return table.renamed({own[0]: name}) if len(own) == 1 else table
