"""Puts tables about the same parts side by side. No part is multiplied or dropped."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from blend.arrays import Counts, Mask
from blend.data import words
from blend.errors import InputError
from blend.reading import clues, labels, model_names, numbers, proposals
from blend.reading.options import NONE, Options, Question
from blend.reading.table import Cells, Table, distinct
from blend.text import Message


def id_of(table: Table, options: Options) -> str | None:
    """The files may call their id column differently, so --id need fit only some of them."""
    fits = not options.id or table.find(options.id)
    return proposals.id_column(table, options if fits else replace(options, id=None))


def ids_of(tables: Sequence[Table], options: Options) -> list[str | None]:
    """Whole numbers under an unknown heading are ids too, if the files share them."""
    found = [id_of(table, options) for table in tables]
    if all(found) or options.id == NONE:
        return found
    guessed = [
        name or next(iter(table.columns), "") for name, table in zip(found, tables, strict=True)
    ]
    if not all(guessed):
        return found
    columns = [table[name] for table, name in zip(tables, guessed, strict=True)]
    for name, cells in zip(guessed, columns, strict=True):
        nameable = cells.whole_numbers or not cells.numeric
        shared = 2 * overlap(cells.text, columns[0].text) >= min(len(cells), len(columns[0])) > 2
        if name in words.SCORE or not (nameable and shared and _unique(cells.text)):
            return found
    return list(guessed)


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


def _unique(keys: pa.ChunkedArray) -> bool:
    return bool(pc.count_distinct(keys, mode="all").as_py() == len(keys))


def join(tables: Sequence[Table], options: Options, tags: Sequence[str] | None = None) -> Table:
    """`tags` name the models; without them the files' names do."""
    name = model_names.together(tables)
    ids = ids_of(tables, options)
    named = [id_name for id_name in ids if id_name]
    notes = tuple(dict.fromkeys(note for table in tables for note in table.notes))
    scored = next((table for table in tables if proposals.measurements(table, ())), tables[0])
    joined = Table(name, {}, notes, scored.path, all(table.headed for table in tables))
    if len(named) < len(tables):
        if len({len(table) for table in tables}) > 1:
            sizes = [Message("join.size", file=table.name, n=len(table)) for table in tables]
            raise Question("ng_file", "join.unpaired", sizes=sizes)
        joined = joined.noting("paired", Message("finding.by_position"))
        aligned = list(tables)
        key = next((t[i] for t, i in zip(tables, ids, strict=True) if i), None)
    else:
        keys, rows, remark = _match(tables, named)
        aligned = [t if r is None else t.take(r) for t, r in zip(tables, rows, strict=True)]
        key = Cells(keys, aligned[0][named[0]].place)
        joined = joined.noting("paired", remark) if remark else joined
    rest = [
        replace(table, columns={n: cells for n, cells in table.columns.items() if n != id_name})
        for table, id_name in zip(aligned, ids, strict=True)
    ]
    if key is not None:
        joined = replace(joined, columns={named[0]: key}, id=named[0])
    conflicts = np.zeros(len(aligned[0]), np.bool_)
    for table in aligned:
        conflicts |= False if table.conflicts is None else table.conflicts
    return _merge(joined, rest, conflicts, options, tags)


def _match(
    tables: Sequence[Table], ids: Sequence[str]
) -> tuple[pa.ChunkedArray, list[Counts | None], Message | None]:
    """The id of every part, its row in each table (-1 if absent), and anything worth a note."""
    pairs = list(zip(tables, ids, strict=True))
    keys = [keys_of(table, name) for table, name in pairs]
    context: list[str] = []
    shared = [n for n in tables[0].columns if all(n in table.columns for table in tables)]
    for name in (n for n in shared if clues.is_context(n) or n in words.DEFECT_TYPE):
        if not all(map(_unique, keys)):
            longer = [keys_of(table, id_name, [*context, name]) for table, id_name in pairs]
            if len(pc.unique(longer[0])) > len(pc.unique(keys[0])):
                keys, context = longer, [*context, name]
    if all(other.equals(keys[0]) for other in keys[1:]):
        return keys[0], [None] * len(tables), None

    for (table, name), own in zip(pairs, keys, strict=True):
        if (row := numbers.first(numbers.mask(pc.is_null(own)))) is not None:
            raise InputError("join.empty_id", place=table[name].place(row))
        if not _unique(own):
            firsts = pc.index_in(own, own.combine_chunks()).to_numpy()
            row = int((firsts != np.arange(len(own))).argmax())
            raise InputError("join.repeated_id", place=table[name].place(row), own=own[row])
    shown, remark = keys, None
    if not all(overlap(own, keys[0]) for own in keys[1:]):
        keys = [loosened(own) for own in keys]
        remark = Message("finding.loose_ids")
        for table, own, exact in zip(tables[1:], keys[1:], shown[1:], strict=True):
            if not (_unique(own) and _unique(keys[0]) and overlap(own, keys[0])):
                raise InputError(
                    "join.no_common_id",
                    name=tables[0].name,
                    file=table.name,
                    shown=shown[0][0],
                    exact=exact[0],
                )
    every = pa.chunked_array([chunk for own in keys for chunk in own.chunks]).combine_chunks()
    union = pc.unique(every)
    spelt = pa.chunked_array([chunk for own in shown for chunk in own.chunks])
    rows = [pc.fill_null(pc.index_in(union, own.combine_chunks()), -1).to_numpy() for own in keys]
    return spelt.take(pc.index_in(union, every)), [r.astype(np.int64) for r in rows], remark


def _merge(
    joined: Table,
    tables: Sequence[Table],
    conflicts: Mask,
    options: Options,
    tags: Sequence[str] | None,
) -> Table:
    """A column that repeats what the others say is kept once; one that differs is kept for each."""
    owners: dict[str, list[int]] = {}
    spelling: dict[str, str] = {}
    for i, table in enumerate(tables):
        names = {n: spelling.setdefault(words.key(n), n) for n in table.columns}
        tables = [*tables[:i], table.renamed(names), *tables[i + 1 :]]
        for name in tables[i].columns:
            owners.setdefault(name, []).append(i)
    truths = _label_names(tables, options)
    numeric = [proposals.measurements(table, truths) for table in tables]
    scored = [proposals.named_scores(t, names) for t, names in zip(tables, numeric, strict=True)]

    shared: dict[str, Cells] = {}
    for name, having in owners.items():
        copies = [tables[i][name] for i in having]
        is_score = any(name in scored[i] or numeric[i] == [name] for i in having)
        describes = name in words.DEFECT_TYPE or clues.is_context(name)
        if len(copies) > 1 and name in truths:
            conflicts |= _conflicts(name, copies, options)
            shared[name] = _coalesce(copies)
        elif len(copies) > 1 and not is_score and (describes or not _differ(copies).any()):
            shared[name] = _coalesce(copies)
    if options.labelled and conflicts.sum() > max(2, 0.2 * len(conflicts)):
        raise Question(
            "combine",
            "join.labels_differ",
            name=joined.name,
            n=int(conflicts.sum()),
            n2=len(conflicts),
        )

    own = [[n for n in s or m if n not in shared] for s, m in zip(scored, numeric, strict=True)]
    # A score that every model's file has is the score; an extra one in some file is a by-product.
    common = [n for n, having in owners.items() if 1 < len(having) == sum(map(bool, own))]
    own = [[n for n in names if n in common] or names for names in own]
    entries = [(None, name, cells) for name, cells in {**joined.columns, **shared}.items()]
    wanted = [name for _, name, _ in entries]
    placed: list[tuple[int | None, str, Cells]] = list(entries)
    for name, having in owners.items():
        if name not in shared:
            found = (
                [tags[i] for i in having] if tags else model_names.tags([tables[i] for i in having])
            )
            for i, tag in zip(having, found, strict=True):
                alone = len(having) == 1 and not tags
                wanted.append(name if alone else tag if own[i] == [name] else f"{tag}_{name}")
                placed.append((i, name, tables[i][name]))
    final = list(zip(distinct(wanted), placed, strict=True))
    aliases = {alias: names for table in tables for alias, names in table.aliases.items()}
    for name in owners.keys() - shared.keys():
        aliases[name] = tuple(new for new, (i, old, _) in final if old == name and i is not None)
    return replace(
        joined,
        columns={new: cells for new, (_, _, cells) in final},
        models=tuple(new for new, (i, old, _) in final if i is not None and old in own[i]),
        aliases=aliases,
        origins={new: tables[i].origin(old) for new, (i, old, _) in final if i is not None},
        conflicts=conflicts,
    )


def _label_names(tables: Sequence[Table], options: Options) -> set[str]:
    if options.label:
        return {name for table in tables if (name := table.find(options.label))}
    found = {name for table in tables for name in proposals.label_columns(table)}
    # Beside a column named as the truth, each model's 'result' is its own verdict.
    return {name for name in found if name in words.TRUTH} or found


def _differ(copies: Sequence[Cells]) -> Mask:
    if all(cells.numeric for cells in copies):
        values = [cells.parsed.values for cells in copies]
        low, high = reduce(np.fmin, values), reduce(np.fmax, values)
        return np.asarray((low < high) & ~np.isclose(low, high, rtol=1e-12, atol=0))
    known = _coalesce(copies).text
    return np.asarray(np.any([numbers.mask(pc.not_equal(c.text, known)) for c in copies], axis=0))


def _conflicts(name: str, copies: Sequence[Cells], options: Options) -> Mask:
    """One file's 'NG' and another's '1' agree."""
    try:
        read = [labels.from_column(name, cells, options.ng) for cells in copies]
    except Question:
        return _differ(copies)
    ng = np.any([one.ng for one in read], axis=0)
    return np.asarray(ng & np.any([one.known & ~one.ng for one in read], axis=0))


def _coalesce(copies: Sequence[Cells]) -> Cells:
    lead = copies[0]
    if lead.text.null_count == 0:
        return lead
    return Cells(pc.coalesce(*(cells.text for cells in copies)), lead.place, lead.mark)
