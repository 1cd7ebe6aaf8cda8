"""Looks a message up and fills in its figures. The head of `en.toml` explains the notation."""

import re
import string
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Any

from blend.text.figures import exact, on_one_line, percent

LANGUAGES = ("en", "ja")
language = ContextVar("language", default="en")
on_page = ContextVar("on_page", default=False)
"""Whether a message names the dashboard's controls, and not the command line's options."""

_BY_SURFACE = re.compile(r"\[\[(.*?)(?:\|\|(.*?))?\]\]")
_LIST = re.compile(r"(quoted|plain|clauses|sentences)(\d*)")


@contextmanager
def speaking(chosen: str | None) -> Iterator[None]:
    """None keeps the present language."""
    token = language.set(chosen or language.get())
    try:
        yield
    finally:
        language.reset(token)


def templates() -> Mapping[str, str]:
    return catalogue(language.get())


@cache
def catalogue(name: str) -> Mapping[str, str]:
    sections = tomllib.loads(Path(__file__).with_name(f"{name}.toml").read_text("utf-8"))
    return {
        f"{section}.{name}": template
        for section, entries in sections.items()
        for name, template in entries.items()
    }


def has(code: str) -> bool:
    return code in templates()


def section(name: str) -> dict[str, str]:
    """A section's templates, for the browser to fill in."""
    start = f"{name}."
    return {
        code.removeprefix(start): said
        for code, said in templates().items()
        if code.startswith(start)
    }


class _Formatter(string.Formatter):
    def format_field(self, value: Any, format_spec: str) -> str:
        value = retold(value) if isinstance(value, Name) else value
        simple = {"q": _quoted, "percent": percent, "exact": exact}
        if format_spec in simple:
            return text("figure.undefined") if value is None else simple[format_spec](value)
        if "|" in format_spec:
            one, several = format_spec.split("|")
            return f"{value:,} {one if value == 1 else several}"
        if kind := _LIST.fullmatch(format_spec):
            return _joined(list(value), kind[1], int(kind[2] or len(value)))
        return text("figure.undefined") if value is None else format(value, format_spec)


def _quoted(name: object) -> str:
    return text("figure.quoted", name=on_one_line(retold(name)))


def _joined(items: list[object], kind: str, most: int) -> str:
    shown = map(_quoted if kind == "quoted" else retold, items[:most])
    joined = text(f"between.{kind}").join(shown)
    return joined if len(items) <= most else text("figure.more", some=joined, n=len(items) - most)


def text(code: str, /, **figures: object) -> str:
    """The message, worded now."""
    template = templates()[code]
    if "[[" in template:
        template = _BY_SURFACE.sub(r"\2" if on_page.get() else r"\1", template)
    return _Formatter().vformat(template, (), figures)


class Name(str):
    """English words that keep the message they came from, so that they can be worded again."""

    message: "Message"


def english(code: str, /, **figures: object) -> Name:
    """A name for a rule, a study or JSON, which are the same in every language."""
    with speaking("en"):
        name = Name(text(code, **figures))
    name.message = Message(code, **figures)
    return name


def retold(name: object) -> str:
    """A name that `english` gave, in the present language. Users' text stays as it is."""
    return str(name.message if isinstance(name, Name) else name)


class Message:
    """A message that is worded only when it is shown, so that a result suits every reader."""

    def __init__(self, code: str, /, **figures: object) -> None:
        self.code = code
        self.figures = {name: _plain(value) for name, value in figures.items()}

    def __str__(self) -> str:
        return text(self.code, **self.figures)

    def __repr__(self) -> str:
        return f"Message({self.code!r}, **{self.figures!r})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Message) and vars(self) == vars(other)

    def __hash__(self) -> int:
        return hash((self.code, *self.figures.values()))


def _plain(value: object) -> object:
    """A figure as data that can be stored, and that keeps no table alive."""
    if isinstance(value, Message | Name | None) or type(value) in (str, int, float, bool):
        return value
    if isinstance(value, Iterable) and not isinstance(value, str):
        return tuple(map(_plain, value))
    # NumPy's numbers have `item`.
    return value.item() if hasattr(value, "item") else str(value)
