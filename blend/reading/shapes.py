"""Turns the shapes that scores arrive in into one table."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from blend.data import words
from blend.errors import InputError
from blend.reading import join, long_form, model_names, numbers, piles, wide_repeats
from blend.reading.options import Options
from blend.reading.proposals import classes
from blend.reading.table import Table
from blend.text import Message, english


def arrange(tables: Sequence[Table], options: Options) -> Table:
    for name, option in (
        (options.id, "--id"),
        (options.model, "--model"),
        (options.predicted, "--predicted"),
    ):
        if name and not any(table.find(name) for table in tables):
            tables[0].need(name, option)
    # Long form is filtered first, so that a filter may also pick a model.
    early = len(tables) == 1 and all(tables[0].find(name) for name in options.where)
    tables = [narrow(tables[0], options)] if early else tables
    tables = piles.piled([_unfold_classes(table, options) for table in tables], options)
    tables = [
        long_form.widened(classes.with_confidence_turned(t, options), options) for t in tables
    ]
    table = tables[0] if len(tables) == 1 else join.join(tables, options)
    table = wide_repeats.stacked(table, options)
    table = classes.derive(table, options.earlier.derived if options.earlier else {})
    return model_names.adopt(table if early else narrow(table, options), options)


def in_file(tables: Sequence[Table], name: str | None) -> tuple[int, str] | None:
    """The table and the column that FILE:COLUMN names."""
    if not name or ":" not in name or any(table.find(name) for table in tables):
        return None
    for place, table in enumerate(tables):
        for file in (table.path, table.name, table.name.partition(" (")[0]):
            if file and name.startswith(f"{file}:"):
                return place, table.need(name[len(file) + 1 :], name)
    return None


def chosen_apart(tables: Sequence[Table], options: Options) -> tuple[list[Table], Options]:
    """The tables and options, after the choices that are about one file alone."""
    tables = model_names.told_apart(tables)
    for name in (*options.file_ids, options.id):
        if found := in_file(tables, name):
            tables[found[0]] = replace(tables[found[0]], id=found[1])
            options = replace(options, id=None) if name == options.id else options
        elif name in options.file_ids:
            raise InputError(
                "columns.several_ids", name=name, files=[table.name for table in tables]
            )
    if found := in_file(tables, options.label):
        place, label = found
        for other, tag in enumerate(model_names.tags(tables)):
            if other != place and (own := tables[other].find(label)):
                tables[other] = tables[other].renamed({own: f"{tag}_predicted"})
        options = replace(options, label=label)
    return tables, options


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


def _unfold_classes(table: Table, options: Options) -> Table:
    """A sheet with the OK parts' scores in one column and the NG parts' in another."""
    if len(table.columns) != 2:
        return table
    ok = [name for name in table.columns if words.label_word(name) in words.OK]
    ng = [name for name in table.columns if words.label_word(name) in words.NG]
    if (len(ok), len(ng)) != (1, 1) or {*ok, *ng} & {*options.scores}:
        return table
    if not (table[ok[0]].numeric and table[ng[0]].numeric) or options.label:
        return table
    if np.allclose(table[ok[0]].parsed.values + table[ng[0]].parsed.values, 1, atol=1e-3):
        return table  # These are one part's two probabilities.
    sides = [
        Table(english("shape.column", name=name), {"score": table[name]}).take(
            np.flatnonzero(numbers.mask(pc.is_valid(table[name].text)))
        )
        for name in (*ok, *ng)
    ]
    both = piles.by_class(sides[:1], sides[1:])
    return replace(table, columns=both.columns, notes=(*table.notes, *both.notes))
