"""Finds each part's row in each of several tables. No part is multiplied or dropped."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from blend.arrays import Counts
from blend.data import words
from blend.errors import InputError
from blend.reading import clues, numbers
from blend.reading.options import NONE, Options, Question
from blend.reading.proposals import ids
from blend.reading.proposals.physical_parts import without_view
from blend.reading.table import Table
from blend.text import Message

Keys = list[pa.ChunkedArray]


def id_of(table: Table, options: Options) -> str | None:
    """The files may call their id column differently, so --id need fit only some of them."""
    fits = not options.id or table.find(options.id)
    return ids.id_column(table, options if fits else replace(options, id=None))


def ids_of(tables: Sequence[Table], options: Options) -> list[str | None]:
    """Each table's own best id, unless only other columns name the same parts."""
    own = [id_of(table, options) for table in tables]
    if options.id == NONE or _share(tables, own):
        return own
    return next((names for names in _other_ids(tables, options, own) if _share(tables, names)), own)


def _other_ids(
    tables: Sequence[Table], options: Options, own: list[str | None]
) -> Iterator[list[str | None]]:
    if not options.id and not any(table.id for table in tables):
        for name in dict.fromkeys(n for table in tables for n in ids.candidates(table, options)):
            # Two lines may well inspect other parts at the same moments.
            if name not in words.TIME:
                yield [table.find(name) or best for table, best in zip(tables, own, strict=True)]
    # Whole numbers under an unknown heading are ids too, if the files share them.
    firsts = [
        name or next(iter(table.columns), None) for name, table in zip(own, tables, strict=True)
    ]
    if all(name and _could_name(table, name) for table, name in zip(tables, firsts, strict=True)):
        yield firsts


def _could_name(table: Table, name: str) -> bool:
    cells = table[name]
    return (
        name not in words.SCORE
        and (cells.whole_numbers or not cells.numeric)
        and len(cells) > 2
        and is_unique(cells.text)
    )


def _share(tables: Sequence[Table], names: Sequence[str | None]) -> bool:
    keys = [table[name].text for table, name in zip(tables, names, strict=True) if name]
    if len(keys) < len(tables):
        return False
    glances = ((other[:300], keys[0]) for other in keys[1:] if not other.equals(keys[0]))
    return all(
        overlap(one, first) or overlap(loosened(one), loosened(first)) for one, first in glances
    )


def keys_of(table: Table, id_name: str, context: Sequence[str] = ()) -> pa.ChunkedArray:
    if not context:
        return table[id_name].text
    parts = [pc.fill_null(table[name].text, "") for name in context]
    return pc.binary_join_element_wise(*parts, table[id_name].text, "/")


def loosened(keys: pa.ChunkedArray) -> pa.ChunkedArray:
    """Ids without what tools add or lose: folders, extension, case and leading zeros."""
    plain = pc.utf8_lower(pc.utf8_normalize(keys, "NFKC"))
    plain = pc.replace_substring_regex(plain, r"^.*[/\\]|\.([a-z][a-z0-9]{1,3}|0)$", "")
    return pc.replace_substring_regex(plain, "^0+([0-9]+)$", r"\1")


def overlap(one: pa.ChunkedArray, other: pa.ChunkedArray) -> int:
    return int(numbers.mask(pc.is_in(one, other.drop_null().combine_chunks())).sum())


def is_unique(keys: pa.ChunkedArray) -> bool:
    return bool(pc.count_distinct(keys, mode="all").as_py() == len(keys))


@dataclass(frozen=True)
class Match:
    names: pa.ChunkedArray
    rows: Sequence[Counts | None]
    """Each part's row in each table: -1 where it has none, and None where all are in order."""
    remark: Message | None = None


def match(tables: Sequence[Table], names: Sequence[str], options: Options) -> Match:
    shown = _with_context(tables, names)
    if all(other.equals(shown[0]) for other in shown[1:]):
        return Match(shown[0], [None] * len(tables))
    for table, name, own in zip(tables, names, shown, strict=True):
        if (row := numbers.first(numbers.mask(pc.is_null(own)))) is not None:
            raise InputError("join.empty_id", place=table[name].place(row))
        if finding := ids.collapsed(name, table[name]):
            raise InputError("join.collapsed", file=table.name, finding=finding.message)
    keys, remark = _spelt_alike(tables, shown)
    repeating = [i for i, own in enumerate(keys) if not is_unique(own)]
    if repeating and (options.rows is None or (options.rows == "repeats" and len(repeating) > 1)):
        place, own = tables[repeating[0]][names[repeating[0]]].place, keys[repeating[0]]
        row = int(pd.Series(own.to_pandas()).duplicated().argmax())
        code = "join.repeated_id" if options.rows is None else "join.repeats_in_two"
        raise Question("rows", code, place=place(row), own=own[row])
    return _paired(keys, keys if repeating else shown, remark)


def _with_context(tables: Sequence[Table], names: Sequence[str]) -> Keys:
    """Where ids repeat, a lot or a category may complete them, as in cable/good/001.png."""
    pairs, context = list(zip(tables, names, strict=True)), list[str]()
    keys = [keys_of(table, name) for table, name in pairs]
    for column in tables[0].columns:
        describes = clues.is_context(column) or column in words.DEFECT_TYPE
        if describes and all(column in t.columns for t in tables) and not all(map(is_unique, keys)):
            longer = [keys_of(table, name, [*context, column]) for table, name in pairs]
            if len(pc.unique(longer[0])) > len(pc.unique(keys[0])):
                keys, context = longer, [*context, column]
    return keys


def _spelt_alike(tables: Sequence[Table], keys: Keys) -> tuple[Keys, Message | None]:
    """The strictest spelling under which the most ids meet, if it merges none within a file."""

    def met(spelt: Keys) -> list[int]:
        return [overlap(pc.unique(own), spelt[0]) for own in spelt[1:]]

    exact, counts = met(keys), [len(pc.unique(own)) for own in keys]
    if all(n == min(count, counts[0]) for n, count in zip(exact, counts[1:], strict=True)):
        return keys, None
    loose = [loosened(own) for own in keys]
    if (
        [len(pc.unique(own)) for own in loose] == counts
        and sum(more := met(loose)) > sum(exact)
        and all(more)
    ):
        return loose, Message("finding.loose_ids")
    if all(exact):
        return keys, None
    by_part = [loosened(without_view(own, "word")) for own in keys]
    if sum(map(is_unique, by_part)) == len(keys) - 1 and all(met(by_part)):
        return by_part, Message("finding.by_part")
    other = 1 + exact.index(0)
    raise InputError(
        "join.no_common_id",
        name=tables[0].name,
        file=tables[other].name,
        shown=keys[0][0],
        exact=keys[other][0],
    )


def _paired(keys: Keys, shown: Keys, remark: Message | None) -> Match:
    """A part gets as many rows as the table with the most has. The others repeat their last."""
    coded = pc.dictionary_encode(_chained(keys).combine_chunks())
    codes = np.split(
        coded.indices.to_numpy().astype(np.int64), np.cumsum([len(k) for k in keys])[:-1]
    )
    counts = np.array([np.bincount(own, minlength=len(coded.dictionary)) for own in codes])
    most = counts.max(axis=0)
    part = np.repeat(np.arange(len(most)), most)
    nth = np.arange(len(part)) - np.repeat(np.cumsum(most) - most, most)
    rows: list[Counts | None] = []
    for own, count in zip(codes, counts, strict=True):
        place = (np.cumsum(count) - count)[part] + np.minimum(nth, count[part] - 1)
        rows.append(
            np.where(count[part] > 0, np.argsort(own, kind="stable").take(place, mode="clip"), -1)
        )
    _, first = np.unique(np.concatenate(codes), return_index=True)
    return Match(_chained(shown).take(first[part]), rows, remark)


def _chained(keys: Keys) -> pa.ChunkedArray:
    return pa.chunked_array([chunk for own in keys for chunk in own.chunks])
