"""The proposed column roles, shown for correction."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from blend.data.roles import ROLES, Role
from blend.study.answers import Form
from blend.study.batch import Batch
from blend.study.choices import NONE, Options, Question
from blend.text import text
from blend.ui.components import controls
from blend.ui.components.display import row, say
from blend.ui.components.file_list import Slot

_IN_NAME = "\0name"
_BOXES_IN_A_ROW = 5


def _sets(slot: Slot, name: str) -> controls.Changed[Any]:
    return slot.choosing(lambda options, value: replace(options, **{name: value}))


def _columns(names: Iterable[str], value: str | None) -> dict[str, str]:
    special = {NONE: text("roles.none"), _IN_NAME: text("roles.in_name")}
    return {name: special.get(name, name) for name in (NONE, *names, *filter(None, [value]))}


def show(batch: Batch, slot: Slot) -> None:
    """Later files have their scores and features from the first ones, so those are not offered."""
    form, first = batch.form, batch.options.earlier is None
    if form is not None:
        _single_columns(form, slot)
        if first:
            _value_columns(form, slot)
        with row():
            _filter(form, slot)
    asked = batch.problem.option if isinstance(batch.problem, Question) else None
    options = batch.options
    used = options.decimal or options.combine or options.model is not None
    with st.expander(text("roles.more"), bool(used) or asked in ("decimal", "combine")), row():
        _rare_choices(options, form.in_files if form else [], slot)


def _single_columns(form: Form, slot: Slot) -> None:
    def relabelled(options: Options, name: str) -> Options:
        if name == _IN_NAME:
            return replace(options, label=NONE, ng=(), ng_if_name_contains=word or "")
        return replace(options, label=name, ng=(), ng_if_name_contains=None)

    def with_ng(options: Options, values: list[str]) -> Options:
        # The values belong to this column, so it must stay the label when the files change.
        label_now = options.label or (None if by_class else label)
        return replace(options, ng=tuple(values), label=label_now)

    def with_role(role: Role, options: Options, name: str) -> Options:
        return replace(options, roles={**options.roles, role.name: name})

    label, word, of = form.label, form.word_in_names, slot.name
    in_name = form.options.ng_if_name_contains
    by_class = any(file.holds != "any" for file in form.attempt.files)
    rows = range(0, 3 + len(ROLES), _BOXES_IN_A_ROW)
    cells = iter([cell for _ in rows for cell in st.columns(_BOXES_IN_A_ROW)])
    with next(cells):
        controls.select(
            "roles.id", _columns(form.in_files, form.id), form.id, _sets(slot, "id"), of=of
        )
    with next(cells):
        shown = label if in_name is None else _IN_NAME
        labels = _columns([_IN_NAME, *form.label_choices], shown)
        controls.select(
            "roles.label", labels, shown, slot.choosing(relabelled), of=of, disabled=by_class
        )
    with next(cells):
        if in_name is not None:
            contains = _sets(slot, "ng_if_name_contains")
            controls.typed("roles.contains", in_name, lambda new: contains(new.strip()), of=of)
        else:
            off = by_class or not form.label_values
            controls.several(
                "roles.ng",
                form.label_values,
                form.ng,
                slot.choosing(with_ng),
                of=of,
                placeholder=text("roles.choose"),
                disabled=off,
            )
    for role in ROLES:
        with next(cells):
            column, changed = form.roles[role.name], slot.choosing(partial(with_role, role))
            columns = _columns(form.table.columns, column)
            controls.select(
                f"role.{role.name}",
                columns,
                column,
                changed,
                of=of,
                label=role.title,
                help=role.help,
            )
    if word and in_name is None:
        # The word is one of Blend's own, so it is safe in a label.
        take = partial(slot.choosing(relabelled), _IN_NAME)
        controls.button(f"in name {of}", text("roles.take_word", word=word), take, type="primary")


def _others(held: Sequence[str], shown: Sequence[str]) -> tuple[str, ...]:
    return tuple(name for name in held if name not in shown)


def _value_columns(form: Form, slot: Slot) -> None:
    scores, features = form.values

    def with_scores(options: Options, picked: list[str]) -> Options:
        # With none left, Blend would only propose the same again.
        ignored = _others(options.ignored, picked) + (
            () if picked or not features else tuple(scores)
        )
        return replace(options, scores=tuple(picked), ignored=ignored)

    def with_lower(options: Options, picked: list[str]) -> Options:
        waiting = _others(options.lower_is_ng, [*scores, *form.in_files])
        return replace(options, lower_is_ng=(*waiting, *picked))

    def with_features(options: Options, picked: Sequence[str]) -> Options:
        # A model stays a model, unless it was only a guess and is now wanted as a feature.
        stay = _others(scores, picked)
        return replace(
            options, features=tuple(picked), scores=stay, ignored=_others(options.ignored, picked)
        )

    def several(code: str, names: Sequence[str], value: list[str], change: Any) -> None:
        more = {"placeholder": text("roles.nothing"), "wrap": len(value) <= 30}
        controls.several(code, names, value, slot.choosing(change), **more)

    cells = st.columns([2, 1, 2])
    with cells[0]:
        several("roles.scores", form.numeric, scores, with_scores)
    with cells[1]:
        several(
            "roles.lower", scores, [n for n in form.options.lower_is_ng if n in scores], with_lower
        )
    with cells[2]:
        several("roles.features", _others(form.free, form.options.scores), features, with_features)
    if spare := form.spare:
        with cells[2].container(gap=None):
            add = partial(slot.choosing(with_features), [*features, *spare])
            controls.button(
                "spare", text("roles.use_spare", n=len(spare)), add, icon=":material/add:"
            )
            say(text("roles.spare", names=spare), "quiet")


def _filter(form: Form, slot: Slot) -> None:
    where, filtered = form.options.where, _sets(slot, "where")
    picked, pick = controls.viewed(f"filter {slot.name}", NONE)
    column = next(iter(where), picked if picked in form.in_files else NONE)

    def other_column(name: str) -> None:
        pick(name)
        if where:
            filtered({})

    columns = {NONE: text("roles.all_parts")} | {name: name for name in (*form.in_files, *where)}
    controls.select("roles.where", columns, column, other_column, of=slot.name, width=200)
    if column:
        value = where.get(column)
        controls.select(
            "roles.where_value",
            dict.fromkeys([*form.values_in(column), *filter(None, [value])]).keys(),
            value,
            lambda new: filtered({**where, column: new}),
            of=slot.name,
            placeholder=text("roles.choose_value"),
            accept_new_options=True,
            width=200,
        )


def _rare_choices(options: Options, in_files: list[str], slot: Slot) -> None:
    def select(name: str, shown: dict[str, str]) -> None:
        titles = {None: text("roles.automatic")} | shown
        controls.select(
            f"roles.{name}", titles, getattr(options, name), _sets(slot, name), of=slot.name
        )

    select("decimal", {".": text("roles.point"), ",": text("roles.comma")})
    select("model", _columns(in_files, options.model))
    select("combine", {"join": text("roles.join"), "stack": text("roles.stack")})
