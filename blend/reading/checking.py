"""From one table, and what its columns mean, to a checked dataset."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from msgspec import structs

from blend.arrays import Floats, Mask
from blend.data import words
from blend.data.as_read import Reading
from blend.data.dataset import Categories, Column, Dataset, Finding, as_categories
from blend.data.extras import Extras
from blend.data.roles import DEFECT_TYPE, PART, ROLES, VARIANT
from blend.reading import labels, row_sets
from blend.reading.options import Options, Question
from blend.reading.proposals import classes, descriptions
from blend.reading.proposals.meaning import Meaning
from blend.reading.proposals.numeric import measurements, named_scores
from blend.reading.proposals.truth import label_columns
from blend.reading.table import Cells, Table
from blend.text import Message


def check(table: Table, options: Options) -> Dataset:
    meaning = Meaning(table, options)
    truth, values, parts = meaning.labels, meaning.values.value, meaning.parts.value
    table = classes.derive(table, values.derived)
    data = Dataset(
        name=table.name,
        ids=_ids(table[meaning.id]) if meaning.id else _numbers(table),
        ng=truth.ng if truth else None,
        scores={name: _scores(table[name]) for name in values.scores},
        lower_is_ng=frozenset(meaning.lower_is_ng),
        features={name: _feature(table[name], name in options.texts) for name in values.features},
        roles=_roles(meaning),
        id_name=meaning.id or ("row" if "id" in table.columns else "id"),
        notes=(*meaning.evidence, *table.notes),
        extras=_extras(meaning),
        reading=_reading(meaning, table),
        passed_over=values.passed_over,
    )
    rows = row_sets.RowSet(
        _with_no_row(data, table, meaning), truth.known if truth else None, table.conflicts
    )
    if parts is not None and options.rows == "views":
        rows = rows.rolled_up(parts.of_row, parts.column)
    return rows.usable(labelled=options.labelled)


def _scores(cells: Cells) -> Floats:
    verdicts = labels.as_scores(cells)
    return cells.floats() if verdicts is None else verdicts


def _feature(cells: Cells, is_text: bool) -> Column:
    if is_text or not (cells.numeric or cells.empty):
        return as_categories(cells.levels)
    values = cells.floats()
    return np.where(np.isinf(values), np.nan, values) if np.isinf(values).any() else values


def _roles(meaning: Meaning) -> "dict[str, Categories]":
    truth, parts, options = meaning.labels, meaning.parts.value, meaning.options
    found = {}
    for role in ROLES:
        if not role.carried and (name := meaning.roles.get(role.name)) is not None:
            found[role.name] = levels = descriptions.levels(role, meaning.table[name])
            if role.ng_only and truth is not None:
                levels = pd.Categorical.from_codes(
                    np.where(truth.ng, levels.codes, -1), dtype=levels.dtype
                )
                found[role.name] = levels.remove_unused_categories()
    if truth and truth.defect_type is not None and DEFECT_TYPE.name not in options.roles:
        found.setdefault(DEFECT_TYPE.name, truth.defect_type)
    if parts is not None and parts.repeat and options.rows != "views":
        found[PART.name] = parts.of_row
    return found


def _says_when(name: str) -> bool:
    return name in words.LOT or name in words.TIME


def _extras(meaning: Meaning) -> Extras:
    table, values = meaning.table, meaning.values.value
    used = {*meaning.taken, *values.scores, *values.features}
    if not meaning.options.labelled:
        # A rule has no use for the labels and the other models, but they do have their roles.
        numeric = measurements(table, meaning.taken)
        used |= {*label_columns(table), *(named_scores(table, numeric) or numeric)}
        used -= {
            n for n in numeric if n not in (*values.scores, *values.features) and _says_when(n)
        }
    used -= {meaning.roles.get(role.name) for role in ROLES if role.carried}
    spare = ((name, cells) for name, cells in table.columns.items() if name not in used)
    return Extras({name: cells.data if cells.typed else cells.text for name, cells in spare})


def _reading(meaning: Meaning, table: Table) -> Reading:
    options, truth, parts = meaning.options, meaning.labels, meaning.parts.value
    verdicts = [f.column for f in meaning.label.evidence if f.column]
    named = bool(options.label) and not options.earlier
    rivals = (
        label_columns(table, {*meaning.taken, *meaning.values.value.scores}) if named else verdicts
    )
    # A later file is searched for parts afresh, unless the user has said what its rows are.
    part = {PART.name: parts.column} if parts and options.rows else {}
    return Reading(
        label=meaning.label.value,
        ng=tuple(dict.fromkeys((*truth.ng_values, *options.ng))) if truth else (),
        ok=truth.ok_values if truth else (),
        unlabelled=options.unlabelled,
        passed_over=tuple(rivals),
        ng_if_name_contains=options.ng_if_name_contains,
        ok_if_name_contains=options.ok_if_name_contains,
        id=meaning.id or options.id,
        roles={**options.roles, **meaning.roles, **part},
        by_variant=bool(options.roles.get(VARIANT.name)) and options.earlier is None,
        rows=options.rows,
        part_in_name=parts.in_name if parts and options.rows else None,
        no_row=options.no_row,
        derived=dict(table.derived),
        verdicts=tuple(
            f.column for f in meaning.values.evidence if f.code == "verdicts" and f.column
        ),
        model=options.model,
        where=dict(options.where),
        decimal=options.decimal,
    )


def _with_no_row(data: Dataset, table: Table, meaning: Meaning) -> Dataset:
    """A detector writes no row for a part that it passes. Leaving those out hides every escape."""
    options, truth = meaning.options, meaning.labels
    absent = {name: rows for name in data.scores if (rows := table[name].absent) is not None}
    silent: Mask | None = (
        np.logical_and.reduce([*absent.values()])
        if absent and len(absent) == len(data.scores)
        else None
    )
    if options.no_row is None and truth and silent is not None and (silent & truth.known).any():
        n, n_ng = (np.count_nonzero(silent & rows) for rows in (truth.known, truth.ng))
        raise Question(
            "no_row", "shape.no_row", file=table.name, n=n, n_ng=n_ng, first=data.ids[silent][:3]
        )
    if options.no_row != "passes":
        return data
    before = options.earlier.no_row_scores if options.earlier else {}
    stand_ins = {name: before.get(name, _below_all(data, name)) for name in data.scores}
    scores = {
        n: np.where(absent[n], stand_ins[n], v) if n in absent else v
        for n, v in data.scores.items()
    }
    assert data.reading is not None
    data = replace(
        data, scores=scores, reading=structs.replace(data.reading, no_row_scores=stand_ins)
    )
    if silent is None or not silent.any():
        return data
    note = Finding("no_row", Message("finding.no_row", n=np.count_nonzero(silent)))
    return replace(data, silent=silent, notes=(*data.notes, note))


def _below_all(data: Dataset, model: str) -> float:
    scores = data.oriented(model)
    scores = scores[np.isfinite(scores)]
    if not len(scores) or scores.min() > 0:
        return 0.0
    return data.sign(model) * float(np.floor(scores.min() - (np.ptp(scores) or 1) / 2))


def _ids(cells: Cells) -> pd.Index:
    text = cells.text
    if text.null_count:
        numbered = pc.cast(pa.array(np.arange(1, len(text) + 1)), pa.string())
        text = pc.coalesce(text, pc.binary_join_element_wise("part", numbered, " "))
    ids: pd.Index = pd.Index(pd.array(text, dtype=pd.StringDtype("pyarrow", np.nan)), copy=False)
    return ids


def _numbers(table: Table) -> pd.Index:
    """An empty row keeps its number, so that no verdict is matched back to the wrong part."""
    if table.positions is None:
        return pd.RangeIndex(1, len(table) + 1)
    return pd.Index(table.positions)
