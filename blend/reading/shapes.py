"""Turns the shapes that scores arrive in into one table with a row for each part."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from blend.data import words
from blend.errors import InputError
from blend.reading import clues, join, model_names, numbers, proposals
from blend.reading.options import NONE, Options, Question
from blend.reading.table import Cells, Table, distinct
from blend.text import Message, text
from blend.text.figures import quoted

MOST_MODELS = 200
CLASS = "label"


def arrange(tables: Sequence[Table], options: Options) -> Table:
    if options.combine not in (None, "join", "stack"):
        raise InputError("shape.combine", combine=options.combine)
    for name, option in ((options.id, "--id"), (options.model, "--model")):
        if name and not any(table.find(name) for table in tables):
            tables[0].need(name, option)
    # Long form is filtered first, so that a filter may also pick a model.
    early = len(tables) == 1 and all(tables[0].find(name) for name in options.where)
    tables = [narrow(tables[0], options)] if early else model_names.told_apart(tables)
    tables = [_widen(_unfold_classes(table, options), options) for table in tables]
    piles = [pile[0] if len(pile) == 1 else stack(pile) for pile in _piles(tables, options)]
    table = piles[0] if len(piles) == 1 else join.join(piles, options)
    return model_names.adopt(table if early else narrow(table, options), options)


def narrow(table: Table, options: Options) -> Table:
    for name, value in options.where.items():
        cells = table[table.need(name, "--where")]
        keep = cells.equals(value)
        if not keep.any():
            raise InputError(
                "shape.no_match",
                file=table.name,
                value=value,
                name=name,
                categories=cells.levels.categories,
            )
        table = table.take(np.flatnonzero(keep))
        used = Message("finding.filter", column=name, value=value, n=len(table), total=len(keep))
        table = table.noting("filter", used)
    return table


def _widen(table: Table, options: Options) -> Table:
    """Long form is one file per model, written one under the other."""
    column = _model_column(table, options)
    if column is None:
        return table
    levels = table[column].levels
    if (row := numbers.first(levels.codes < 0)) is not None:
        raise InputError("shape.empty_model", place=table[column].place(row))
    if len(levels.categories) > MOST_MODELS:
        raise InputError(
            "shape.many_models", file=table.name, column=column, most_models=MOST_MODELS
        )
    rest = replace(table, columns={n: c for n, c in table.columns.items() if n != column})
    id_name = join.id_of(rest, options)
    spelt = [words.key(level) for level in levels.categories]
    firsts = np.array([spelt.index(word) for word in spelt])
    models = {str(levels.categories[i]): firsts[levels.codes] == i for i in np.unique(firsts)}
    pieces = [
        replace(rest.take(np.flatnonzero(rows)), name=f"{table.name} ({quoted(model)})", id=id_name)
        for model, rows in models.items()
    ]
    wide = replace(join.join(pieces, options, list(models)), name=table.name)
    return wide.noting(
        "long_form",
        Message("finding.long_form", file=table.name, column=column),
    )


def _model_column(table: Table, options: Options) -> str | None:
    if options.model is not None:
        return None if options.model == NONE else table.find(options.model)
    named = [name for name in table.columns if name in words.MODEL]
    named = [n for n in named if not table[n].numeric or n not in options.scores]
    named = [n for n in named if not table[n].numeric or table[n].whole_numbers]
    for name in named:
        wanted = {*options.scores, *options.lower_is_ng}
        if not table[name].numeric and not wanted.isdisjoint(table[name].sample):
            return name
    id_name = join.id_of(table, options)
    if id_name is None:
        return next((name for name in named if _repeats_labels(table, name)), None)
    ids = table[id_name].text
    if not named and not any(
        pc.sum(pc.equal(ids, i)).as_py() > 1 for i in table[id_name].sample[:1]
    ):
        return None
    # 'Model' may as well be the product's. It is the scoring model only if parts recur under it.
    parts = len(pc.unique(ids))
    truths = proposals.label_columns(table)

    def pairs(name: str) -> int:
        return len(pc.unique(join.keys_of(table, id_name, [name])))

    for name in named:
        if pairs(name) > 1.3 * parts and len(table[name].levels.categories) <= MOST_MODELS:
            return name
    if 2 * parts > len(table) or any(pairs(name) > parts for name in truths):
        return None
    for name, cells in table.columns.items():
        other = clues.is_context(name) or name in words.TIME or name in (id_name, *truths)
        if other or cells.numeric:
            continue
        if pairs(name) == len(table) >= 0.9 * parts * len(cells.levels.categories):
            return name
    return None


def _repeats_labels(table: Table, name: str) -> bool:
    """Without ids, the sign of long form is that every model lists the same labels in order."""
    truths, models = proposals.label_columns(table), table[name].levels
    if not truths or table[name].numeric or not 1 < len(models.categories) <= MOST_MODELS:
        return False
    truth = table[truths[0]].levels.codes
    runs = [truth[models.codes == i] for i in range(len(models.categories))]
    return all(np.array_equal(run, runs[0]) for run in runs)


def _piles(tables: Sequence[Table], options: Options) -> list[list[Table]]:
    """Files with the same columns and other parts, such as one per lot, go under each other."""
    if options.combine:
        return [list(tables)] if options.combine == "stack" else [[table] for table in tables]
    alike: dict[frozenset[str], list[Table]] = {}
    for table in tables:
        alike.setdefault(frozenset(map(words.key, table.columns)), []).append(table)
    piles = []
    for same in alike.values():
        apart = [_other_parts(a, b, options) for i, a in enumerate(same) for b in same[:i]]
        if any(apart) and not all(apart):
            raise Question(
                "combine",
                "shape.some_same",
                together=model_names.together(same),
            )
        piles += [same] if all(apart) else [[table] for table in same]
    return piles


def _other_parts(one: Table, other: Table, options: Options) -> bool:
    first, second = join.ids_of([one, other], options)
    if first and second:
        context = [n for n in one.columns if clues.is_context(n) and n in other.columns]
        context = [name for name in context if name not in words.FOLD]
        a, b = join.keys_of(one, first, context), join.keys_of(other, second, context)
        if join.overlap(a, b):
            return False
        # good/000.png and crack/000.png are two parts, but img/000.png and 000.png are one.
        foldered = all(numbers.matches(keys[:100], r"[/\\]").all() for keys in (a, b))
        loose = join.overlap(join.loosened(a), join.loosened(b))
        if foldered and not context and loose == len(a) == len(b):
            raise Question(
                "combine",
                "shape.folders",
                name=one.name,
                name2=other.name,
                a=a[0],
                b=b[0],
            )
        return foldered or not loose
    truths = [name for name in proposals.label_columns(one) if name in other.columns]
    return bool(truths) and not one[truths[0]].text.equals(other[truths[0]].text)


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
    columns = {n: Cells.stack([t[t.need(n, "")] for t in tables]) for n in lead.columns}
    conflicts = [np.zeros(len(t), np.bool_) if t.conflicts is None else t.conflicts for t in tables]
    return replace(
        lead,
        name=model_names.together(tables),
        columns=columns,
        notes=tuple(note for table in tables for note in table.notes),
        conflicts=np.concatenate(conflicts),
    )


def _tagged(table: Table, heading: str, pieces: Sequence[Table], values: Sequence[str]) -> Table:
    tags = [
        Cells.repeat(v, len(piece), piece.name) for v, piece in zip(values, pieces, strict=True)
    ]
    names = distinct([heading, *table.columns])
    cells = [*table.columns.values(), Cells.stack(tags)]
    return replace(table, columns=dict(zip([*names[1:], heading], cells, strict=True)))


def stack(tables: Sequence[Table]) -> Table:
    table = _tagged(_under(tables), words.SOURCE, tables, [table.name for table in tables])
    return table.noting(
        "stacked",
        Message("finding.stacked", n=len(tables)),
    )


def by_class(ok: Sequence[Table], ng: Sequence[Table]) -> Table:
    """Files of OK parts and files of NG parts as one table with the column `CLASS`."""
    sides = ["OK"] * len(ok) + ["NG"] * len(ng)
    tables = [_as_scores(table, [*ok, *ng]) for table in (*ok, *ng)]
    said = [
        Message("shape.class_of_file", side=side, name=table.name)
        for side, table in zip(sides, tables, strict=True)
    ]
    labelled = _tagged(_under(tables), CLASS, tables, sides)
    return labelled.noting("by_file", Message("finding.by_file", files=said))


def _as_scores(table: Table, both: Sequence[Table]) -> Table:
    """The only numbers in a file of one class are its scores, whatever they are called."""
    numeric = [name for name, cells in table.columns.items() if cells.numeric and name != "id"]
    alike = table.headed and all(other.columns.keys() == table.columns.keys() for other in both)
    return table if alike or len(numeric) != 1 else table.renamed({numeric[0]: "score"})


def _unfold_classes(table: Table, options: Options) -> Table:
    """A sheet with the OK parts' scores in one column and the NG parts' in another."""
    ok = [name for name in table.columns if words.label_word(name) in words.OK]
    ng = [name for name in table.columns if words.label_word(name) in words.NG]
    if (len(ok), len(ng), len(table.columns)) != (1, 1, 2) or {*ok, *ng} & {*options.scores}:
        return table
    if not (table[ok[0]].numeric and table[ng[0]].numeric) or options.label:
        return table
    if np.allclose(table[ok[0]].parsed.values + table[ng[0]].parsed.values, 1, atol=1e-3):
        return table  # These are one part's two probabilities.
    sides = [
        Table(text("shape.column", name=name), {"score": table[name]}).take(
            np.flatnonzero(numbers.mask(pc.is_valid(table[name].text)))
        )
        for name in (*ok, *ng)
    ]
    both = by_class(sides[:1], sides[1:])
    return replace(table, columns=both.columns, notes=(*table.notes, *both.notes))
