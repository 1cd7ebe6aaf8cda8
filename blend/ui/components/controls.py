"""Widgets that show a value and report a change. None of them holds a value of its own.

A control named by a code takes its label from the catalogue, and its help text from that code with
`_help` after it.
"""

import secrets
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from blend.study.value import Study
from blend.text import has, text
from blend.ui.desk import Edit, desk
from blend.views.style import briefs

Value = TypeVar("Value")
Number = TypeVar("Number", int, float)
Changed = Callable[[Value], object]


def edits(change: Callable[[Study, Any], Study]) -> Changed[Any]:
    """The change applies to the study as it is by then, which another gesture may have altered."""
    own = desk()
    return lambda value: own.edit(lambda study: change(study, value))


def does(change: Edit) -> Callable[[], None]:
    return partial(desk().edit, change)


def chooses(name: str) -> Changed[Any]:
    return edits(lambda study, value: study.choosing(**{name: value}))


def viewed(name: str, default: Value) -> tuple[Value, Changed[Value]]:
    """The value and the way to change it, for a control that is purely visual."""
    return desk().view(name, default), partial(desk().set_view, name)


@dataclass
class _Bound:
    key: str
    first: Any
    shown: Any
    changed: Changed[Any]
    drawn_in: object

    def hear(self, value: Any) -> None:
        if value != self.shown:
            self.shown = value
            self.changed(value)


def fresh_key(name: str) -> str:
    return f"{name} {secrets.token_hex(4)}"


def _moment() -> object:
    """The same until the user does something."""
    return desk().history.present.id, desk().sitting.view


def _bound(name: str, value: object, changed: Changed[Any]) -> _Bound:
    """A value that has changed by other means gets a new widget, with that value as its default.

    The old one, in a closed popover, would miss the value and send back its own.
    """
    controls = desk().controls
    bound = controls.get(name)
    if not isinstance(bound, _Bound) or bound.shown != value or bound.key not in st.session_state:
        bound = controls[name] = _Bound(fresh_key(name), value, value, changed, _moment())
    bound.changed = changed
    return bound


def _worded(code: str, more: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    """The control's name among the tab's, and its arguments."""
    hint = text(f"{code}_help") if has(f"{code}_help") else None
    name, label = f"{code} {more.pop('of', '')}".strip(), more.pop("label", None) or text(code)
    return name, {"label": label, "help": hint} | more


def _labels(options: Iterable[Value] | Mapping[Value, str], most: int) -> dict[Value, str]:
    """Streamlit tells options apart by their labels, so no two may be alike."""
    titles = (
        dict(options) if isinstance(options, Mapping) else {each: str(each) for each in options}
    )
    short, labels = briefs(titles.values(), most), dict[Value, str]()
    taken: set[str] = set()
    for option, title in titles.items():
        label, number = short[title], 1
        while label in taken:
            label = f"{short[title]} ({(number := number + 1)})"
        taken.add(label)
        labels[option] = label
    return labels


def select(
    code: str,
    options: Iterable[Value] | Mapping[Value, str],
    value: Value | None,
    changed: Changed[Value],
    most: int = 200,
    **more: Any,
) -> None:
    """A value that is not among the options leaves the box empty, as an open question."""
    (name, more), labels = _worded(code, more), _labels(options, most)
    meaning: dict[str, Any] = {label: option for option, label in labels.items()}
    shown = next((label for label, option in meaning.items() if option == value), None)

    def picked(label: str | None) -> None:
        if label is not None and (label in meaning or more.get("accept_new_options")):
            changed(meaning.get(label, label))

    index = None if shown is None else list(meaning).index(shown)
    more = {"placeholder": text("control.choose")} | more
    st.selectbox(options=list(meaning), index=index, key=_bound(name, shown, picked).key, **more)


def several(
    code: str,
    options: Iterable[str],
    value: Sequence[str],
    changed: Changed[list[str]],
    **more: Any,
) -> None:
    name, more = _worded(code, more)
    key = _bound(name, list(value), changed).key
    more = {"placeholder": text("control.choose")} | more
    st.multiselect(options=list(dict.fromkeys([*options, *value])), default=value, key=key, **more)


def toggle(
    code: str, value: bool, changed: Changed[bool], *, box: bool = False, **more: Any
) -> bool:
    name, more = _worded(code, more)
    (st.checkbox if box else st.toggle)(value=value, key=_bound(name, value, changed).key, **more)
    return value


def typed(code: str, value: str, changed: Changed[str], **more: Any) -> None:
    name, more = _worded(code, more)
    st.text_input(value=value, key=_bound(name, value, changed).key, **more)


def slider(code: str, value: int, most: int, changed: Changed[int], **more: Any) -> None:
    name, more = _worded(code, more)
    st.slider(
        min_value=1,
        max_value=most,
        value=value,
        key=_bound(f"{name} {most}", value, changed).key,
        **more,
    )


def _number(
    code: str,
    value: float | None,
    ends: tuple[float, float],
    changed: Changed[Any],
    more: dict[str, Any],
) -> None:
    name, more = _worded(code, more)
    kind = int if isinstance(value, int) else float
    # A command may have recorded a value beyond what the page offers.
    inside = ends[0] if value is None else value
    low, high = kind(min(ends[0], inside)), kind(max(ends[1], inside))
    looks = {"width": 150} if kind is int else {"width": 150, "step": 1.0, "format": "%g"}
    bound = _bound(name, value, changed)
    # With a default, an emptied box would jump to it. Without one, the value must be sent.
    optional = "placeholder" in more
    default: Any = None if optional else value
    # It is sent again in the runs that follow a reload, which the box may be too slow to see.
    if optional and bound.drawn_in == _moment():
        st.session_state[bound.key] = value
    st.number_input(
        min_value=low,
        max_value=high,
        value=default,
        key=bound.key,
        **looks | more,
    )


def number(
    code: str, value: Number, ends: tuple[float, float], changed: Changed[Number], **more: Any
) -> Number:
    _number(code, value, ends, lambda new: new is None or changed(new), more)
    return value


def rate(
    code: str,
    value: float,
    changed: Changed[float],
    ends: tuple[float, float] = (0, 100),
    **more: Any,
) -> float:
    """A percentage on screen, a fraction in the study."""
    more = {"step": 0.5, "width": 170} | more
    number(code, _percentage(value), ends, lambda new: changed(_fraction(new)), **more)
    return value


def optional_rate(code: str, value: float | None, changed: Changed[float | None]) -> None:
    more = {"step": 0.5, "width": 150, "placeholder": text("control.none")}
    shown = None if value is None else _percentage(value)
    _number(
        code, shown, (0, 100), lambda new: changed(None if new is None else _fraction(new)), more
    )


def _percentage(fraction: float) -> float:
    return round(fraction * 100.0, 10)


def _fraction(percentage: float) -> float:
    return round(percentage / 100, 12)


def _chosen(
    section: str, names: Sequence[str], usual: str = ""
) -> tuple[dict[str, str], str, _Bound]:
    titles = {text(f"{section}.{name}"): name for name in names}
    value, changed = viewed(section, usual)
    value = value if value in names else names[0]
    bound = _bound(
        f"{section} {len(names)}",
        text(f"{section}.{value}"),
        lambda title: changed(titles.get(title, value)),
    )
    return titles, value, bound


def tabs(
    section: str, names: Sequence[str], usual: str = ""
) -> tuple[str, dict[str, DeltaGenerator]]:
    """The open tab's name, so that only that one does any work, and each tab's container."""
    titles, value, bound = _chosen(section, names, usual)
    drawn = st.tabs(list(titles), default=bound.first, key=bound.key, on_change="rerun")
    return value, dict(zip(names, drawn, strict=True))


def segments(section: str, names: Sequence[str]) -> str:
    titles, value, bound = _chosen(section, names)
    label = text(f"{section}.label")
    st.segmented_control(
        label,
        list(titles),
        default=bound.first,
        required=True,
        label_visibility="collapsed",
        key=bound.key,
    )
    return value


def button(name: str, label: str, action: Callable[[], object], **more: Any) -> None:
    """The action runs at the start of the next run, after the edits that came with the click."""
    st.button(label, name, on_click=desk().pressed.append, args=(action,), **more)


def asks(name: str, label: str, **more: Any) -> bool:
    """A button that acts where it is drawn. It is true until its name leaves `Desk.asked`."""
    own = desk()
    button(name, label, partial(own.asked.add, name), **more)
    return name in own.asked


def link(
    name: str, label: str, page: str, view: Mapping[str, object] | None = None, **more: Any
) -> None:
    own = desk()

    def follow() -> None:
        own.going_to = page
        own.become(view={**own.sitting.view, **(view or {})})

    button(name, label, follow, **more)
