"""The proposed column roles, shown for correction."""

import re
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
_BOXES_IN_A_ROW = 6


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
    options = batch.options
    used = options.decimal or options.combine or options.rows or options.no_row or options.file_ids
    opened = used or options.model is not None or options.unlabelled or options.by_name
    with st.expander(
        text("roles.more"),
        bool(opened)
        or (
            form is not None
            and batch.attempt.table is None
            and form.side_by_side
            and not isinstance(batch.problem, Question)
        ),
    ):
        with row():
            _rare_choices(options, form.in_files if form else [], slot)
            for role in ROLES:
                if role.rare and form is not None and not form.roles[role.name]:
                    _role(form, slot, role, width=170)
        if form is not None and form.side_by_side:
            with row():
                _ids_apart(form, slot)


def _name_words(code: str, name: str, options: Options, slot: Slot) -> None:
    def changed(typed: str) -> None:
        # An empty word keeps the label in the names until one is typed.
        _sets(slot, name)(tuple(word.strip() for word in re.split("[,、]", typed)))

    controls.typed(code, ", ".join(getattr(options, name)), changed, of=slot.name)


def _single_columns(form: Form, slot: Slot) -> None:
    def relabelled(options: Options, name: str) -> Options:
        if name == _IN_NAME:
            return options.relabelled(NONE, ng_if_name_contains=(word or "",))
        return options.relabelled(name)

    def with_ng(options: Options, values: list[str]) -> Options:
        # The values belong to this column, so it must stay the label when the files change.
        label_now = options.label or (None if by_class else label)
        return options.relabelled(
            label_now, ng=tuple(values), unlabelled=_others(options.unlabelled, values)
        )

    label, word, of = form.label, form.word_in_names, slot.name
    in_name = form.options.by_name
    by_class = any(file.holds != "any" for file in form.attempt.files)
    roles = [role for role in ROLES if form.roles[role.name] or not role.rare]
    rows = range(0, 3 + len(roles), _BOXES_IN_A_ROW)
    cells = iter([cell for _ in rows for cell in st.columns(_BOXES_IN_A_ROW)])
    with next(cells):
        with_id = slot.choosing(lambda options, name: replace(options, id=name, file_ids=()))
        controls.select("roles.id", _columns(form.in_files, form.id), form.id, with_id, of=of)
    with next(cells):
        shown = _IN_NAME if in_name else form.label_chosen
        labels = _columns([_IN_NAME, *form.label_choices], shown)
        controls.select(
            "roles.label", labels, shown, slot.choosing(relabelled), of=of, disabled=by_class
        )
    with next(cells):
        if in_name:
            _name_words("roles.contains", "ng_if_name_contains", form.options, slot)
        else:
            off = by_class or not form.label_values
            controls.several(
                "roles.ng",
                form.label_values,
                form.ng,
                slot.choosing(with_ng),
                of=of,
                disabled=off,
            )
    for role in roles:
        with next(cells):
            _role(form, slot, role)
    if word and not in_name:
        # The word is one of Blend's own, so it is safe in a label.
        take = partial(slot.choosing(relabelled), _IN_NAME)
        controls.button(f"in name {of}", text("roles.take_word", word=word), take, type="primary")


def _role(form: Form, slot: Slot, role: Role, **more: Any) -> None:
    def with_role(options: Options, name: str) -> Options:
        return replace(options, roles={**options.roles, role.name: name})

    column = form.roles[role.name]
    controls.select(
        f"role.{role.name}",
        _columns(form.table.columns, column),
        column,
        slot.choosing(with_role),
        of=slot.name,
        label=role.title,
        help=role.help,
        **more,
    )


def _others(held: Sequence[str], shown: Sequence[str]) -> tuple[str, ...]:
    return tuple(name for name in held if name not in shown)


def _value_columns(form: Form, slot: Slot) -> None:
    scores, features, lower = form.values.scores, form.values.features, form.values.lower_is_ng

    def with_scores(options: Options, picked: list[str]) -> Options:
        # With none left, Blend would only propose the same again.
        ignored = _others(options.ignored, picked) + (
            () if picked or not features else tuple(scores)
        )
        turned = dict.fromkeys([*options.lower_is_ng, *lower])
        return replace(options, scores=tuple(picked), lower_is_ng=tuple(turned), ignored=ignored)

    def with_lower(options: Options, picked: list[str]) -> Options:
        waiting = _others(options.lower_is_ng, [*scores, *form.in_files])
        # A model that Blend has turned itself stays turned until the scores are named.
        named = tuple(scores) if _others(lower, options.lower_is_ng) else options.scores
        return replace(options, scores=named, lower_is_ng=(*waiting, *picked))

    def with_features(options: Options, picked: Sequence[str]) -> Options:
        # A model stays a model, unless it was only a guess and is now wanted as a feature.
        stay = _others(scores, picked)
        return replace(
            options,
            features=tuple(picked),
            scores=stay,
            lower_is_ng=tuple(dict.fromkeys([*options.lower_is_ng, *lower])),
            ignored=_others(options.ignored, picked),
        )

    def several(code: str, names: Sequence[str], value: list[str], change: Any) -> None:
        more = {"placeholder": text("roles.nothing"), "wrap": len(value) <= 30}
        controls.several(code, names, value, slot.choosing(change), of=slot.name, **more)

    cells = st.columns([2, 1, 2])
    with cells[0]:
        several("roles.scores", form.scorable, scores, with_scores)
    with cells[1]:
        several("roles.lower", scores, lower, with_lower)
    with cells[2]:
        several("roles.features", _others(form.free, form.options.scores), features, with_features)
    if spare := form.spare:
        with cells[2].container(gap=None):
            add = partial(slot.choosing(with_features), [*features, *spare])
            controls.button(
                f"spare {slot.name}",
                text("roles.use_spare", n=len(spare)),
                add,
                icon=":material/add:",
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
            f"roles.{name}",
            titles,
            getattr(options, name),
            _sets(slot, name),
            of=slot.name,
            width=170,
        )

    select("decimal", {".": text("roles.point"), ",": text("roles.comma")})
    select("model", _columns(in_files, options.model))
    select("combine", {"join": text("roles.join"), "stack": text("roles.stack")})
    select("rows", {"views": text("roles.views"), "repeats": text("roles.repeats")})
    select("no_row", {"passes": text("roles.passes"), "unscored": text("roles.unscored")})
    select("predicted", _columns(in_files, options.predicted))
    if options.by_name:
        _name_words("roles.ok_contains", "ok_if_name_contains", options, slot)
    if options.unlabelled:
        changed = slot.choosing(lambda now, values: replace(now, unlabelled=tuple(values)))
        held = list(options.unlabelled)
        controls.several("roles.unlabelled", held, held, changed, of=slot.name, width=260)


def _ids_apart(form: Form, slot: Slot) -> None:
    def with_id(file: str, options: Options, name: str) -> Options:
        others = (said for said in options.file_ids if not said.startswith(f"{file}:"))
        return replace(options, file_ids=(*others, f"{file}:{name}"))

    for number, file in enumerate(form.files):
        name, changed = form.id_in(file), slot.choosing(partial(with_id, file.name))
        with st.container(width=220, gap=None):
            say(text("files.id_of", file=file.name), "quiet")
            controls.select(
                "roles.id",
                list(file.columns),
                name,
                changed,
                of=f"{slot.name} {number}",
                label_visibility="collapsed",
            )
