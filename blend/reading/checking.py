"""From one table with a row for each part to a checked dataset."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from blend.arrays import Floats, Mask
from blend.data import words
from blend.data.as_read import Reading
from blend.data.dataset import Categories, Column, Dataset, Finding
from blend.data.roles import DEFECT_TYPE, ROLES
from blend.errors import InputError
from blend.reading import labels, proposals
from blend.reading.options import Options
from blend.reading.table import Cells, Table, distinct
from blend.text import Message


@dataclass(frozen=True)
class Assigned:
    id: str | None
    label: str | None
    roles: dict[str, str]
    scores: list[str]
    features: list[str]

    @property
    def used(self) -> set[str | None]:
        return {self.id, self.label, *self.roles.values(), *self.scores, *self.features}


def assign(table: Table, options: Options) -> Assigned:
    id_name = proposals.id_column(table, options)
    label = proposals.label_column(table, options)
    taken = {id_name, label, *options.scores}
    roles = {
        role.name: name
        for role in ROLES
        if (name := proposals.role_column(table, role, options, taken))
    }
    scores, features = proposals.value_columns(table, options, {id_name, label, *roles.values()})
    if label in (*scores, *features):
        raise InputError("columns.label_and_score", label=label)
    return Assigned(id_name, label, roles, scores, features)


def check(table: Table, options: Options) -> Dataset:
    given = assign(table, options)
    truth = _labels(table, given, options)
    lower = proposals.resolve(table, options.lower_is_ng, "--lower-is-ng")
    if stray := [name for name in lower if name not in given.scores]:
        raise InputError("columns.lower_not_score", stray=stray[0], scores=given.scores)
    data = Dataset(
        name=table.name,
        ids=_ids(table[given.id]) if given.id else _numbers(table),
        ng=truth.ng if truth else None,
        scores={name: table[name].floats() for name in given.scores},
        lower_is_ng=frozenset(lower),
        features={name: _feature(table[name]) for name in given.features},
        roles=_roles(table, given, truth, options),
        reading=_reading(table, given, truth, options),
        id_name=given.id or ("row" if "id" in table.columns else "id"),
    )
    notes = (*_notes(table, given, truth, options), *table.notes)
    data = replace(data, notes=notes)
    if not (faults := _faults(data.scores, truth, table.conflicts)):
        return data
    kept = _leave_out(data, faults, options)
    if truth is None:
        return kept
    unscored = np.any([~np.isfinite(values) for values in data.scores.values()], axis=0)
    return replace(kept, unscored_ok=np.flatnonzero(unscored & truth.known & ~truth.ng))


def _roles(
    table: Table, given: Assigned, truth: labels.Labels | None, options: Options
) -> "dict[str, Categories]":
    found = {name: table[column].levels for name, column in given.roles.items()}
    if truth is None:
        return found
    for role in ROLES:
        if role.ng_only and (levels := found.get(role.name)) is not None:
            codes = np.where(truth.ng, levels.codes, -1)
            levels = pd.Categorical.from_codes(codes, dtype=levels.dtype)
            found[role.name] = levels.remove_unused_categories()
    if truth.defect_type is not None and DEFECT_TYPE.name not in options.roles:
        found.setdefault(DEFECT_TYPE.name, truth.defect_type)
    return found


def _reading(
    table: Table, given: Assigned, truth: labels.Labels | None, options: Options
) -> Reading:
    named = bool(options.label) and not options.earlier
    rivals = proposals.label_columns(table, given.used) if named else ()
    return Reading(
        label=given.label,
        ng=tuple(dict.fromkeys((*truth.ng_values, *options.ng))) if truth else (),
        ok=truth.ok_values if truth else (),
        passed_over=tuple(rivals),
        ng_if_name_contains=options.ng_if_name_contains,
        id=given.id or options.id,
        roles={**options.roles, **given.roles},
        model=options.model,
        where=dict(options.where),
        decimal=options.decimal,
    )


def _labels(table: Table, given: Assigned, options: Options) -> labels.Labels | None:
    if given.label:
        return labels.from_column(given.label, table[given.label], options.ng, options.earlier)
    if options.labelled and options.ng_if_name_contains:
        if given.id is None:
            raise InputError("columns.no_names", file=table.name)
        return labels.from_names(
            table[given.id],
            options.ng_if_name_contains,
            table.name,
            all_may_be_ng=bool(options.earlier),
        )
    if options.labelled and options.ng:
        raise InputError("columns.no_label_for_ng", file=table.name, columns=table.columns)
    return None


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


def _feature(cells: Cells) -> Column:
    if not cells.numeric and not cells.empty:
        return cells.levels
    values = cells.floats()
    return np.where(np.isinf(values), np.nan, values) if np.isinf(values).any() else values


def _notes(
    table: Table, given: Assigned, truth: labels.Labels | None, options: Options
) -> list[Finding]:
    notes = []
    if truth and not any(note.code == "by_file" for note in table.notes):
        notes.append(Finding("labels", truth.said, given.label))
    elif not truth and options.labelled:
        word = labels.word_in_names(table[given.id]) if given.id else None
        said = (
            Message("finding.labels_in_names", word=word) if word else Message("finding.no_labels")
        )
        notes.append(Finding("no_labels", said))
    if not options.scores and not options.features:
        # A model must not go missing unnoticed because of its name or the state of its cells.
        numeric = proposals.measurements(table, given.used)
        spare = [
            name
            for name, cells in table.columns.items()
            if name not in (*given.used, *options.ignored)
            and (name in numeric or _spoilt_scores(name, cells))
        ]
        if spare:
            said = Message("finding.unused", spare=spare)
            notes.append(Finding("unused", said))
    return notes


def _spoilt_scores(name: str, cells: Cells) -> bool:
    if cells.numeric or cells.empty:
        return cells.empty and name in words.SCORE
    return any(re.fullmatch(r"\D{0,8}\d+[.,]\d+[^\d.]*", cell) for cell in cells.sample)


def _faults(
    scores: Mapping[str, Floats], truth: labels.Labels | None, conflicts: Mask | None
) -> dict[Message, Mask]:
    """The parts that each reason applies to; a part is listed under the first."""
    faults = {}
    if truth and conflicts is not None:
        faults[Message("left_out.conflict")] = conflicts
    for name, values in scores.items():
        if not np.isfinite(values).all():
            faults[Message("left_out.no_score", name=name)] = np.isnan(values)
            faults[Message("left_out.infinite", name=name)] = np.isinf(values)
    if truth:
        faults[Message("left_out.no_label")] = ~truth.known
    return {reason: parts for reason, parts in faults.items() if parts.any()}


def _leave_out(data: Dataset, faults: Mapping[Message, Mask], options: Options) -> Dataset:
    reasons = np.full(len(data), -1, np.int32)
    for code, parts in reversed(list(enumerate(faults.values()))):
        reasons[parts] = code
    out = np.flatnonzero(reasons >= 0)
    named = pd.Index(distinct(map(str, faults)))
    why = pd.Categorical.from_codes(reasons[out], named).remove_unused_categories()
    counts = zip(faults, np.bincount(reasons[out], minlength=len(faults)), strict=True)
    summary = [Message("left_out.count", reason=reason, n=n) for reason, n in counts if n]
    if len(out) == len(data) and options.labelled:
        raise InputError("left_out.all", file=data.name, reasons=summary)
    lost = 0 if data.ng is None else int(data.ng[out].sum())
    said = Message(
        "finding.left_out_ng" if lost else "finding.left_out",
        n=len(out),
        total=len(data),
        n_ng=lost,
        reasons=summary,
        first=data.ids[out[:3]],
    )
    notes = [*data.notes, Finding("left_out", said)]
    gapped = {
        name: np.where(np.isinf(v), np.nan, v) if np.isinf(v).any() else v
        for name, v in data.scores.items()
    }
    return replace(
        data.take(np.flatnonzero(reasons < 0)),
        notes=tuple(notes),
        left_out=pd.DataFrame({"part": data.ids[out], "reason": why}),
        whole=replace(data, ng=None, scores=gapped, notes=()),
    )
