"""Proposes what each column is, from its name and its values. The user's choices come first."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress

import numpy as np

from blend.data import words
from blend.data.roles import GROUP, Role
from blend.errors import InputError
from blend.reading import clues, labels
from blend.reading.options import ALL, NONE, Options, Question
from blend.reading.table import Cells, Table
from blend.text import Message

MOST_UNNAMED_MODELS = 50


def id_column(table: Table, options: Options) -> str | None:
    if options.id == NONE:
        return None
    if table.id or options.id:
        return table.id or table.need(options.id or "", "--id")
    chosen = (options.label, options.model, *options.roles.values())
    taken = {table.find(name) for name in (*chosen, *options.scores) if name}
    taken |= {name for name in options.features if name in table.columns}
    merits = {}
    for position, (name, cells) in enumerate(table.columns.items()):
        if (
            name in taken
            or clues.is_context(name)
            or name in words.MODEL
            or name in words.DEFECT_TYPE
        ):
            continue
        named = clues.is_id_name(name, cells)
        if cells.numeric and not named:
            free = position == 0 and name not in words.SCORE and name not in words.INDEX
            others = any(
                c.numeric and not clues.is_binary(c) for c in list(table.columns.values())[1:9]
            )
            if not (free and others and clues.counts_parts(cells)):
                continue
        elif (
            name in words.LABEL or not cells.sample or (not named and clues.has_label_words(cells))
        ):
            continue
        variety = len(set(cells.sample)) / len(cells.sample)
        files = bool(re.search(r"\.[A-Za-z]{3,4}$", cells.sample[0]))
        if variety > (0.02 if named or files else 0.9) and (named or not cells.measured):
            proper = named and name not in words.TIME
            merits[name] = (proper or files, round(variety, 1), not cells.numeric)
    return max(merits, key=merits.__getitem__, default=None)


def label_columns(table: Table, taken: Collection[str | None] = ()) -> list[str]:
    """The columns that could be the truth, by the best kind of evidence that the table has."""
    free = {
        name: cells
        for name, cells in table.columns.items()
        if name not in taken
        and name not in table.models
        and not any(name in copies for copies in table.aliases.values() if len(copies) > 1)
        and not clues.is_prediction(table, name)
        and (cells.whole_numbers or not cells.numeric)
    }
    named = [name for name in free if clues.is_label_name(name) and not free[name].empty]
    few = [name for name in named if len(set(free[name].sample)) <= 20]
    worded = [name for name, cells in free.items() if clues.has_label_words(cells)]
    two = [name for name in few if len(labels.values_of(free[name])) <= 2]
    two += [name for name in few if name in words.TRUTH and name not in two]
    # Beside a label, a column of remarks may say 'ok' here and there.
    worded = [n for n in worded if not two or 2 * free[n].text.null_count < len(table)]
    found = [name for name in free if name in two or name in worded]
    found = [
        name for name in found if name not in words.DEFECT_TYPE or clues.is_binary(free[name])
    ] or found
    varied = [n for n in found if n in words.TRUTH or len(labels.values_of(free[n])) > 1]
    if found:
        return sorted(varied or found, key=lambda name: name not in words.TRUTH)
    return [name for name in few if name not in words.SCORE and not free[name].numeric] or [
        name
        for name, cells in free.items()
        if not any(name in names for names in (words.SCORE, words.INDEX, words.ID))
        and not clues.is_context(name)
        and clues.is_binary(cells)
        and len(labels.values_of(cells)) == 2
    ]


def label_column(table: Table, options: Options) -> str | None:
    if not options.labelled or options.label == NONE or options.ng_if_name_contains:
        return None
    if options.label:
        return table.need(options.label, "--label")
    chosen = (
        options.id,
        options.roles.get(GROUP.name),
        options.model,
        *options.scores,
        *options.features,
    )
    found = label_columns(table, {table.find(name) for name in chosen if name})
    wanted = {words.label_word(value) for value in options.ng}
    read = {}
    for name in found:
        with suppress(Question):
            holds = wanted <= labels.values_of(table[name]).keys()
            read[name] = labels.from_column(name, table[name], options.ng if holds else ())
    holders = [name for name in read if wanted <= labels.values_of(table[name]).keys()]
    best = next(iter(holders or read or found), None)
    for other in found:
        if best and other != best and not _agree(table, best, other, read):
            raise Question(
                "label",
                "label.several",
                file=table.name,
                found=found,
            )
    if options.earlier and best in options.earlier.passed_over:
        raise Question(
            "label", "label.passed_over", file=table.name, name=best, first=options.earlier.label
        )
    return best


def _agree(table: Table, one: str, other: str, read: dict[str, labels.Labels]) -> bool:
    if one in read and other in read:
        return not read[one].disagreement(read[other]).any()
    # Values of unknown meaning agree with the label if they split the parts in the same way.
    a, b = (table[name].levels.codes.astype(np.int64) for name in (one, other))
    both = (a >= 0) & (b >= 0)
    return len(np.unique(a[both] << 32 | b[both])) == len(np.unique(b[both]))


def role_column(
    table: Table, role: Role, options: Options, taken: Collection[str | None]
) -> str | None:
    if (chosen := options.roles.get(role.name)) is not None:
        return table.need(chosen, role.option) if chosen else None

    def describes(name: str) -> bool:
        cells = table[name]
        if role.ng_only:
            return not clues.is_binary(cells) and not cells.empty
        return not clues.is_quantity(name, cells) and 1 < len(cells.levels.categories) < len(table)

    found = (name for names in role.proposed_from for name in table.columns if name in names)
    return next((name for name in found if name not in taken and describes(name)), None)


def measurements(table: Table, taken: Collection[str | None]) -> list[str]:
    """The numeric columns, without those that number, group or label the parts."""

    def measures(name: str, cells: Cells) -> bool:
        if name in taken or not cells.numeric or cells.empty:
            return False
        if name in table.models:
            return True
        if name in words.SETTING or name in words.TIME:
            return False
        if not cells.whole_numbers:
            return True
        if clues.is_prediction(table, name) or clues.is_label_name(name):
            scored = {"score", "prob", "model", "modell", "モデル"} & set(words.tokens(name))
            return (bool(scored) and not clues.is_label_name(name)) or len(set(cells.sample)) > 8
        if name in words.SCORE:
            return True
        numbering = name in words.INDEX or clues.is_id_name(name, cells)
        return not numbering and not (clues.is_context(name) and not clues.is_quantity(name, cells))

    found = [name for name, cells in table.columns.items() if measures(name, cells)]
    named = {*table.models, *(name for name in found if name in words.SCORE)}
    return [name for name in found if name in named or not clues.counts_parts(table[name])] or found


def named_scores(table: Table, numeric: Sequence[str]) -> list[str]:
    """The columns whose names say that they are scores, without P(OK) beside P(NG)."""
    found = [name for name in numeric if name in words.SCORE]

    def mirrors(name: str) -> bool:
        if (words.OK | {"0"}).isdisjoint(words.tokens(name)):
            return False
        values = table[name].parsed.values[:100]
        others = (table[other].parsed.values[:100] for other in found[:20] if other != name)
        return any(np.allclose(values + other, 1, atol=1e-3, equal_nan=True) for other in others)

    return [name for name in found if not mirrors(name)] or found


def resolve(table: Table, names: Sequence[str], option: str) -> list[str]:
    """A name may also stand for the same column in every file, or for every model's values."""
    aliases = {words.key(alias): targets for alias, targets in table.aliases.items()}
    found: list[str] = []
    for name in names:
        several = () if name in table.columns else aliases.get(words.key(name), ())
        found += several or [table.need(name, option)]
    return list(dict.fromkeys(found))


def value_columns(
    table: Table, options: Options, taken: Collection[str | None]
) -> tuple[list[str], list[str]]:
    """The scores and the features."""
    every = ALL in options.features and ALL not in table.columns
    named = [name for name in options.features if not (every and name == ALL)]
    features = resolve(table, named, "--feature")
    scores = resolve(table, options.scores, "--score")
    numeric = measurements(table, {*taken, *features}) if every or not scores else []
    if not scores:
        scores = [name for name in table.models if name in numeric] or named_scores(table, numeric)
    if not scores and not options.features:
        # Beside real scores, a column of 0 and 1 is a flag or another tool's verdict.
        plain = [n for n in numeric if n not in words.INDEX] or numeric
        scores = [name for name in plain if not clues.is_binary(table[name])] or plain
        if len(scores) > MOST_UNNAMED_MODELS:
            raise Question(
                "scores",
                "columns.no_named_score",
                file=table.name,
                n=len(numeric),
            )
    if every:
        features += numeric
    scores = [name for name in scores if name not in options.ignored]
    features = [name for name in features if name not in (*scores, *options.ignored)]
    if not scores and not features:
        shown = [
            Message("columns.first_value", name=name, value=cells.sample[0] if cells.sample else "")
            for name, cells in list(table.columns.items())[:12]
        ]
        raise InputError("columns.no_scores", file=table.name, columns=shown)
    return scores, features
