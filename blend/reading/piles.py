"""Files with the same columns and other parts, such as one for each lot, go under each other."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from blend.arrays import Counts, Floats
from blend.data import words
from blend.data.dataset import Finding
from blend.data.unique_names import distinct
from blend.errors import InputError
from blend.reading import clues, labels, matching, model_names, numbers
from blend.reading.options import Options, Question
from blend.reading.proposals.truth import label_columns
from blend.reading.table import Cells, Table
from blend.text import Message

MOST_MODELS = 200
CLASS = "label"
_INSPECTED_AGAIN = 0.2
"""Up to this share of the ids may recur in files of other parts."""


def piled(tables: Sequence[Table], options: Options) -> list[Table]:
    """One table for each pile. The piles are about the same parts."""
    if options.combine == "stack" and len(tables) > 1:
        return [stack(tables)]
    alike: dict[frozenset[str], list[Table]] = {}
    for table in tables:
        alike.setdefault(frozenset(map(words.key, table.columns)), []).append(table)
    found = []
    for same in alike.values():
        stacked = stack(same) if len(same) > 1 and options.combine is None else None
        found += [stacked] if stacked is not None and _other_parts(same, stacked, options) else same
    if len(found) > MOST_MODELS:
        raise Question("combine", "shape.many_files", n=len(found), most=MOST_MODELS)
    return found


def _other_parts(tables: Sequence[Table], stacked: Table, options: Options) -> bool:
    """It looks at all the files at once: comparing each pair would take minutes for a year's."""
    id_name = matching.ids_of(tables[:2], options)[0]
    truths = label_columns(tables[0])
    if id_name and not all(clues.is_counter(t[t.need(id_name, "")]) for t in tables[:5]):
        return _by_ids(tables, stacked, id_name)
    if id_name and _by_ids(tables, stacked, id_name):
        return True
    # Rows that are only numbered are the same parts as far as their labels show it.
    if truths and not id_name:
        kinds = {_hashed(table[table.need(truths[0], "")]) for table in tables}
        if len(kinds) > 1 and (len(kinds) == len(tables) or len(tables) > MOST_MODELS):
            return True
        if len(kinds) > 1:
            raise Question("combine", "shape.some_same", together=stacked.name)
    telling = truths and len(labels.values_of(stacked[stacked.need(truths[0], "")])) > 1
    if not telling and _dated(tables):
        raise Question("combine", "shape.lots_or_models", together=stacked.name)
    return False


def _hashed(cells: Cells) -> bytes:
    return hashlib.sha256(repr(cells.text.to_pylist()).encode()).digest()


def _dated(tables: Sequence[Table]) -> bool:
    """Whether the files are named as lots are: after a day or a lot, and otherwise alike."""
    stems = {re.sub("[0-9]+", "", table.name) for table in tables}
    name = tables[0].name
    timely = (
        re.search(r"[0-9]{4}[-_.]?[01][0-9][-_.]?[0-3][0-9]", name)
        or name in words.LOT
        or name in words.PERIOD
    )
    return len(stems) == 1 and bool(timely)


def _by_ids(tables: Sequence[Table], stacked: Table, id_name: str) -> bool:
    context = [n for n in tables[0].columns if clues.is_context(n) and n not in words.FOLD]
    keys = matching.keys_of(stacked, id_name, context)
    files = np.repeat(np.arange(len(tables)), [len(table) for table in tables])
    shares = _recurring(keys, files)
    if shares.max() <= _INSPECTED_AGAIN:
        # good/000.png and crack/000.png are two parts, but img/000.png and 000.png are one.
        loose = _recurring(matching.loosened(keys), files)
        foldered = numbers.matches(keys, r"[/\\]").all()
        if foldered and not context and loose.min() == 1 and len({*map(len, tables)}) == 1:
            raise Question(
                "combine",
                "shape.folders",
                name=tables[0].name,
                name2=tables[1].name,
                a=keys[0],
                b=keys[len(tables[0])],
            )
        shares = shares if foldered else loose
    # In a long run of lots, a small one may be nearly all parts that were inspected again.
    if shares.max() <= _INSPECTED_AGAIN or (
        len(tables) > 10 and shares.mean() <= _INSPECTED_AGAIN / 2
    ):
        return True
    if shares.min() == 0:
        raise Question("combine", "shape.some_same", together=stacked.name)
    return False


def _recurring(keys: pa.ChunkedArray, files: Counts) -> Floats:
    """For each file, the share of its rows whose id another file has too."""
    codes = pc.dictionary_encode(pc.fill_null(keys, "")).combine_chunks().indices.to_numpy()
    first, last = np.empty((2, codes.max() + 1), np.int64)
    first[codes[::-1]], last[codes] = files[::-1], files
    return np.bincount(
        files, (first != last)[codes] & numbers.mask(pc.is_valid(keys))
    ) / np.bincount(files)


def _under(tables: Sequence[Table]) -> Table:
    lead = tables[0]
    for table in tables[1:]:
        if len(table.columns) != len(lead.columns) or not all(map(table.find, lead.columns)):
            raise InputError(
                "shape.other_columns",
                name=lead.name,
                columns=lead.columns,
                file=table.name,
                columns2=table.columns,
            )
    notes: dict[str, list[Finding]] = {}
    for note in (note for table in tables for note in table.notes):
        notes.setdefault(note.code, []).append(note)
    return replace(
        lead,
        name=model_names.together(tables),
        columns={n: Cells.stack([t[t.need(n, "")] for t in tables]) for n in lead.columns},
        notes=tuple(note for alike in notes.values() for note in _first_few(alike)),
        positions=None,
    )


def _first_few(alike: Sequence[Finding]) -> list[Finding]:
    if len(alike) <= 3:
        return list(alike)
    return [*alike[:2], Finding(alike[0].code, Message("finding.more_files", n=len(alike) - 2))]


def _tagged(tables: Sequence[Table], heading: str, values: Sequence[str]) -> Table:
    """The tables under each other, with a column that has each one's value."""
    table = _under(tables)
    rows = np.repeat(np.arange(len(tables)), [len(each) for each in tables])
    tags = Cells(
        pa.chunked_array([pa.array(values, pa.string()).take(rows)]),
        lambda row: tables[rows[row]].name,
    )
    names = distinct([heading, *table.columns])
    return replace(
        table,
        columns=dict(zip([*names[1:], heading], [*table.columns.values(), tags], strict=True)),
    )


def stack(tables: Sequence[Table]) -> Table:
    table = replace(_tagged(tables, words.SOURCE, [table.name for table in tables]), stacked=True)
    return table.noting("stacked", Message("finding.stacked", n=len(tables)))


def by_class(ok: Sequence[Table], ng: Sequence[Table]) -> Table:
    """Files of OK parts and files of NG parts as one table with the column `CLASS`."""
    sides = ["OK"] * len(ok) + ["NG"] * len(ng)
    tables = [_as_scores(table, [*ok, *ng]) for table in (*ok, *ng)]
    said = [
        Message("shape.class_of_file", side=side, name=table.name)
        for side, table in zip(sides, tables, strict=True)
    ]
    return _tagged(tables, CLASS, sides).noting("by_file", Message("finding.by_file", files=said))


def _as_scores(table: Table, both: Sequence[Table]) -> Table:
    """The only numbers in a file of one class are its scores, whatever they are called."""
    numeric = [name for name, cells in table.columns.items() if cells.numeric and name != "id"]
    alike = table.headed and all(other.columns.keys() == table.columns.keys() for other in both)
    return table if alike or len(numeric) != 1 else table.renamed({numeric[0]: "score"})
