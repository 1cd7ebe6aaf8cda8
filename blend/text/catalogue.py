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
_KEPT_IN_ENGLISH = (
    "goal_name.", "aim.", "example.", "mnist.", "method_title.", "simulate.name", "sign.fitted",
    "file.pasted", "monitor.day", "breakdown.blank", "change.column", "left_out.",
    "correction.excluded",
)  # fmt: skip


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
        simple = {"q": _quoted, "percent": percent, "exact": exact, "name": retold}
        if format_spec in simple:
            return text("figure.undefined") if value is None else simple[format_spec](value)
        if "|" in format_spec:
            one, several = format_spec.split("|")
            return f"{value:,} {one if value == 1 else several}"
        if kind := _LIST.fullmatch(format_spec):
            return _joined(list(value), kind[1], int(kind[2] or len(value)))
        return text("figure.undefined") if value is None else format(value, format_spec)


def _quoted(name: object) -> str:
    return text("figure.quoted", name=on_one_line(name))


def _joined(items: list[object], kind: str, most: int) -> str:
    shown = map(_quoted if kind == "quoted" else str, items[:most])
    joined = text(f"between.{kind}").join(shown)
    return joined if len(items) <= most else text("figure.more", some=joined, n=len(items) - most)


def text(code: str, /, **figures: object) -> str:
    """The message, worded now."""
    template = templates()[code]
    if "[[" in template:
        template = _BY_SURFACE.sub(r"\2" if on_page.get() else r"\1", template)
    return _Formatter().vformat(template, (), figures)


def english(code: str, /, **figures: object) -> str:
    """For a name that goes into a rule, a study or JSON, which are the same in every language."""
    with speaking("en"):
        return text(code, **figures)


@cache
def _english_names() -> list[tuple[str, re.Pattern[str]]]:
    """The most particular first."""
    found = []
    for code, template in catalogue("en").items():
        if code.startswith(_KEPT_IN_ENGLISH):
            pieces = list(string.Formatter().parse(template))
            pattern = "".join(
                re.escape(fixed) + (f"(?P<{name}>.+?)" if name else "")
                for fixed, name, *_ in pieces
            )
            found.append((sum(len(piece[0]) for piece in pieces), code, re.compile(pattern)))
    return [(code, pattern) for _, code, pattern in sorted(found, key=lambda each: -each[0])]


def retold(name: object) -> str:
    """A name that `english` gave, in the present language. Any other stays as it is."""
    if language.get() == "en" or not isinstance(name, str):
        return str(name)
    for code, pattern in _english_names():
        if match := pattern.fullmatch(name):
            parts = {key: retold(part) for key, part in match.groupdict().items()}
            # A template that only joins other names fits too much, unless those are known too.
            if all(
                parts[key] != match[key]
                for key in parts.keys() & {"first", "second", "method", "goal"}
            ):
                return re.sub(r":[^}]*\}", "}", templates()[code]).format(**parts)
    return name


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
    if value is None or isinstance(value, Message) or type(value) in (str, int, float, bool):
        return value
    if isinstance(value, Iterable) and not isinstance(value, str):
        return tuple(map(_plain, value))
    # NumPy's numbers have `item`.
    return value.item() if hasattr(value, "item") else str(value)
