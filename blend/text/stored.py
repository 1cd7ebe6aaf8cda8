"""Messages as JSON. A stored name keeps its code beside its English words."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, TypeVar, cast

from msgspec import Struct, structs

from blend.text.catalogue import Message, Name, english, on_page

Record = TypeVar("Record", bound=Struct)

_NAMING_FIELDS = frozenset({"name", "goal", "path"})


def as_json(value: Any) -> Any:
    """A message, or one of its figures, as plain data."""
    message = value.message if isinstance(value, Name) else value
    if isinstance(message, Message):
        figures = {name: as_json(figure) for name, figure in message.figures.items()}
        return {"code": message.code, "figures": figures}
    return list(map(as_json, value)) if isinstance(value, tuple) else value


def _from_json(value: Any) -> Any:
    if isinstance(value, dict):
        return Message(value["code"], **{k: _from_json(v) for k, v in value["figures"].items()})
    return list(map(_from_json, value)) if isinstance(value, list) else value


def as_typed(message: Message) -> Name:
    """The message in English, as the command line words it."""
    token = on_page.set(False)
    try:
        return english(message.code, **message.figures)
    finally:
        on_page.reset(token)


def restored_name(words: str, stored: Any) -> str:
    """The words with their message. The catalogue may have changed, and then the words stay."""
    with suppress(LookupError, TypeError, ValueError, AttributeError, OverflowError):
        if (name := as_typed(_from_json(stored))) == words:
            return name
    return words


def _renamed(value: Any, rename: Callable[[str], str]) -> Any:
    """The records in `value`, with every name passed through `rename`."""
    if isinstance(value, tuple) and value and isinstance(value[0], Struct):
        items = tuple(_renamed(item, rename) for item in value)
        return value if all(new is old for new, old in zip(items, value, strict=True)) else items
    if not isinstance(value, Struct):
        return value
    changes = {}
    for field in value.__struct_fields__:
        old = getattr(value, field)
        is_name = field in _NAMING_FIELDS and isinstance(old, str)
        if (new := rename(old) if is_name else _renamed(old, rename)) is not old:
            changes[field] = new
    return structs.replace(value, **changes) if changes else value


def name_codes(record: Struct) -> dict[str, Any]:
    """The message of each of Blend's own names in the record, by its English words."""
    codes = {}

    def note(name: str) -> str:
        if isinstance(name, Name):
            codes[str(name)] = as_json(name)
        return name

    _renamed(record, note)
    return codes


def with_names(record: Record, codes: object) -> Record:
    """The record that was read, with the messages that `name_codes` gave for it."""
    if not (codes and isinstance(codes, Mapping)):
        return record
    names = {words: restored_name(words, stored) for words, stored in codes.items()}
    return cast(Record, _renamed(record, lambda name: names.get(name, name)))
