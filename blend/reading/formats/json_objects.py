"""JSON objects that hold no table: a single part, or a server's complaint."""

from collections.abc import Mapping
from typing import Any

from blend.data import words
from blend.errors import InputError
from blend.reading import numbers
from blend.reading.formats import limits, printed
from blend.reading.formats.json_records import flat

Object = Mapping[str, Any]
_COMPLAINTS = frozenset(
    ("error", "errors", "errormessage", "errorcode", "message", "msg", "detail", "exception")
)
_FEW = 10


def has_objects(value: Any) -> bool:
    return isinstance(value, list) and any(isinstance(item, dict) for item in value)


def has_own_score(document: Object) -> bool:
    named = (v for k, v in document.items() if isinstance(v, str) and words.SCORE.exactly(k))
    return any(numbers.is_number(printed.value(value)) for value in named)


def is_one_part(document: Object) -> bool:
    """An object with an id, whose short lists and objects are its own scores."""
    if len(document) > limits.MAX_COLUMNS:
        return False
    nested = {key: value for key, value in document.items() if isinstance(value, list | dict)}
    if any(
        len(value) > _FEW or has_objects(value) or (key in words.TRUTH and len(value) > 1)
        for key, value in nested.items()
    ):
        return False
    own = document.keys() - nested.keys()
    # A name may as well be that of the run.
    named = any(words.ID.exactly(key) and key.lower() != "name" for key in own)
    labelled = any(map(words.TRUTH.exactly, own)) and any(map(words.ID.exactly, own))
    failed = any(is_complaint(key, value) for key, value in document.items())
    # In a long map of names to scores, one part may be called 'image'.
    return labelled or (named and not failed and len(own) <= 2 * _FEW)


def is_complaint(key: str, value: Any) -> bool:
    """A list of numbers under 'error' is a score, such as a reconstruction error."""
    first = next(iter(value), None) if isinstance(value, list) else value
    if isinstance(first, dict) and all(map(str.isdigit, first)):
        return False
    measured = isinstance(first, str) and numbers.is_number(first) and not first.isdigit()
    return "".join(words.tokens(key)) in _COMPLAINTS and bool(value) and not measured


def check_complaint(name: str, document: Object) -> None:
    if len(document) > 5 * _FEW or has_own_score(document):
        return
    said = {key: value for key, value in document.items() if is_complaint(key, value)}
    status = str(document.get("status") or document.get("statusCode") or document.get("code"))
    failed = status == "error" or False in (document.get("success"), document.get("ok"))
    if said or failed or (status.isdigit() and 400 <= int(status[:4]) < 600):
        texts = [text for text in flat(name, said or document).values() if text]
        raise InputError("format.message", file=name, said=" ".join(" ".join(texts).split())[:80])
