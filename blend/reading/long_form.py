"""A row for each part and model: one file for each model, written one under the other."""

from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from blend.data import words
from blend.errors import InputError
from blend.reading import clues, join, matching, numbers
from blend.reading.options import NONE, Options
from blend.reading.piles import MOST_MODELS
from blend.reading.proposals.truth import label_columns
from blend.reading.table import Table
from blend.text import Message, english
from blend.text.figures import on_one_line


def widened(table: Table, options: Options) -> Table:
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
    id_name = matching.id_of(rest, options)
    spelt = [words.key(level) for level in levels.categories]
    firsts = np.array([spelt.index(word) for word in spelt])
    models = {str(levels.categories[i]): firsts[levels.codes] == i for i in np.unique(firsts)}
    pieces = [
        replace(
            rest.take(np.flatnonzero(rows)),
            name=f"{table.name} ({english('figure.quoted', name=on_one_line(model))})",
            id=id_name,
            path=f"{table.path} {model}",
        )
        for model, rows in models.items()
    ]
    wide = replace(join.join(pieces, options, list(models)), name=table.name, path=table.path)
    return wide.noting(
        "long_form",
        Message("finding.long_form", file=table.name, column=column),
    )


def _model_column(table: Table, options: Options) -> str | None:
    if options.model is not None:
        return None if options.model == NONE else table.find(options.model)
    named = [
        name
        for name in table.columns
        if name in words.MODEL and _could_name_models(table, name, options)
    ]
    wanted = {*options.scores, *options.lower_is_ng}
    if asked := [
        n for n in named if not table[n].numeric and not wanted.isdisjoint(table[n].sample)
    ]:
        return asked[0]
    if (id_name := matching.id_of(table, options)) is None:
        return next((name for name in named if _repeats_labels(table, name)), None)
    ids = table[id_name].text
    if not named and not any(
        pc.sum(pc.equal(ids, i)).as_py() > 1 for i in table[id_name].sample[:1]
    ):
        return None
    # 'Model' may as well be the product's. It is the scoring model only if parts recur under it.
    parts = len(pc.unique(ids))
    recurring = (n for n in named if _pairs(table, id_name, n) > 1.3 * parts)
    found = next((n for n in recurring if len(table[n].levels.categories) <= MOST_MODELS), None)
    return found or (None if options.rows else _crossed_with_parts(table, id_name, parts))


def _could_name_models(table: Table, name: str, options: Options) -> bool:
    return not table[name].numeric or (name not in options.scores and table[name].whole_numbers)


def _pairs(table: Table, id_name: str, name: str) -> int:
    return len(pc.unique(matching.keys_of(table, id_name, [name])))


def _crossed_with_parts(table: Table, id_name: str, parts: int) -> str | None:
    """Under any heading, the names of models are text that each part has once."""
    truths = label_columns(table)
    if 2 * parts > len(table) or any(_pairs(table, id_name, name) > parts for name in truths):
        return None
    for name, cells in table.columns.items():
        other = (
            clues.is_context(name)
            or name in words.TIME
            or name in words.OF_ROW
            or name in (id_name, *truths)
        )
        if not (other or cells.numeric) and _pairs(table, id_name, name) == len(
            table
        ) >= 0.9 * parts * len(cells.levels.categories):
            return name
    return None


def _repeats_labels(table: Table, name: str) -> bool:
    """Without ids, the sign of long form is that every model lists the same labels in order."""
    truths, models = label_columns(table), table[name].levels
    if not truths or table[name].numeric or not 1 < len(models.categories) <= MOST_MODELS:
        return False
    truth = table[truths[0]].levels.codes
    runs = [truth[models.codes == i] for i in range(len(models.categories))]
    return all(np.array_equal(run, runs[0]) for run in runs)
