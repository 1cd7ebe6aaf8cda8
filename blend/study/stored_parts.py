"""A dataset as a study stores it, so that it opens as it was read, whatever Blend guesses later."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, Protocol, cast

import numpy as np
import pandas as pd
import pyarrow as pa

from blend.data.as_read import Reading
from blend.data.dataset import Column, Dataset, Finding
from blend.data.extras import Extras
from blend.study.choices import Stored
from blend.text import Message, english, on_page

Fetch = Callable[[str], bytes]


class Members(Protocol):
    def add(self, owner: object, content: Callable[[], bytes]) -> str:
        """Store the owner's content, unless that is done, and give the member's name."""


class _Note(Stored, frozen=True):
    code: str
    column: str | None
    text: str
    message: dict[str, Any]


class StoredParts(Stored, frozen=True):
    name: str
    table: str
    """An Arrow file: the ids, the labels if there are any, scores, features, roles and extras."""
    labelled: bool
    scores: tuple[str, ...]
    features: tuple[str, ...]
    roles: tuple[str, ...]
    extras: tuple[str, ...]
    lower_is_ng: tuple[str, ...]
    id_name: str
    notes: tuple[_Note, ...]
    left_out: str | None
    """An Arrow file with the columns that `left_out_columns` names."""
    left_out_columns: tuple[str, ...]
    silent: tuple[int, ...] | None
    whole: "StoredParts | None"
    whole_labels: bytes | None
    arguments: tuple[str, ...]
    reading: Reading | None
    passed_over: int


def stored(data: Dataset, members: Members) -> StoredParts:
    labels = [] if data.ng is None else [data.ng]
    columns = [
        data.ids,
        *labels,
        *data.scores.values(),
        *data.features.values(),
        *data.roles.values(),
    ]
    left_out = None
    if (listed := data.left_out) is not None:
        left_out = members.add(listed, lambda: _arrow([listed[name] for name in listed]))
    return StoredParts(
        name=data.name,
        table=members.add(data, lambda: _arrow([*columns, *data.extras.arrays().values()])),
        labelled=data.ng is not None,
        scores=tuple(data.scores),
        features=tuple(data.features),
        roles=tuple(data.roles),
        extras=tuple(data.extras.cells),
        lower_is_ng=tuple(sorted(data.lower_is_ng)),
        id_name=data.id_name,
        notes=tuple(
            _Note(n.code, n.column, _as_typed(n.message), _plain(n.message)) for n in data.notes
        ),
        left_out=left_out,
        left_out_columns=() if listed is None else tuple(listed.columns),
        silent=None if data.silent is None else tuple(np.flatnonzero(data.silent).tolist()),
        whole=None if data.whole is None else stored(data.whole, members),
        whole_labels=None if data.whole_labels is None else data.whole_labels.tobytes(),
        arguments=data.arguments,
        reading=data.reading,
        passed_over=data.passed_over,
    )


def restored(parts: StoredParts, fetch: Fetch, *, gaps: bool = False) -> Dataset:
    """Raises ValueError for what no dataset could hold."""
    ids, *rest = _columns(fetch(parts.table))
    ng = rest.pop(0).to_numpy() if parts.labelled else None
    names = (*parts.scores, *parts.features, *parts.roles)
    values = [_values(column) for _, column in zip(names, rest[: len(names)], strict=True)]
    extras = dict(zip(parts.extras, rest[len(names) :], strict=True))
    scores, features, roles = (
        {name: values.pop(0) for name in kind}
        for kind in (parts.scores, parts.features, parts.roles)
    )
    numbers = {name: v for name, v in scores.items() if isinstance(v, np.ndarray)}
    levels = {name: v for name, v in roles.items() if isinstance(v, pd.Categorical)}
    whole = restored(parts.whole, fetch, gaps=True) if parts.whole else None
    labels = None if parts.whole_labels is None else np.frombuffer(parts.whole_labels, np.int8)
    sound = (
        (ng is None or ng.dtype == np.bool_)
        and (len(numbers), len(levels)) == (len(parts.scores), len(parts.roles))
        and (gaps or all(np.isfinite(v).all() for v in numbers.values()))
        and {*parts.lower_is_ng} <= {*parts.scores}
        and (labels is None or (whole is not None and len(labels) == len(whole)))
        and all(0 <= row < len(ids) for row in parts.silent or ())
        and bool(parts.arguments)
    )
    if not sound:
        raise ValueError(parts.table)
    left_out = None
    if parts.left_out is not None:
        part, *others = _columns(fetch(parts.left_out))
        listed = [_ids(part), *map(_listed, others)]
        left_out = pd.DataFrame(dict(zip(parts.left_out_columns, listed, strict=True)))
    return Dataset(
        name=parts.name,
        ids=_ids(ids),
        ng=ng,
        scores=numbers,
        lower_is_ng=frozenset(parts.lower_is_ng),
        features=features,
        roles=levels,
        id_name=parts.id_name,
        notes=tuple(Finding(note.code, _message(note), note.column) for note in parts.notes),
        left_out=left_out,
        whole=whole,
        whole_labels=labels,
        extras=Extras(extras),
        silent=None if parts.silent is None else np.isin(np.arange(len(ids)), parts.silent),
        arguments=parts.arguments,
        reading=parts.reading,
        passed_over=max(parts.passed_over, 0),
    )


def _arrow(columns: list[Any]) -> bytes:
    table = pa.table(
        [c if isinstance(c, pa.ChunkedArray) else pa.array(c) for c in columns],
        [str(n) for n in range(len(columns))],
    )
    sink = pa.BufferOutputStream()
    with pa.ipc.new_file(sink, table.schema) as writer:
        writer.write_table(table)
    return bytes(sink.getvalue())


def _columns(content: bytes) -> list[pa.ChunkedArray]:
    # The columns alone are read: the metadata of a table could name Python types.
    table = pa.ipc.open_file(content).read_all()
    table.validate(full=True)
    return list(table.columns)


def _text(column: pa.ChunkedArray | pa.Array) -> pd.Index:
    found: pd.Index = pd.Index(
        pd.array(column.cast(pa.large_string()), pd.StringDtype("pyarrow", np.nan))
    )
    return found


def _ids(column: pa.ChunkedArray) -> pd.Index:
    if column.null_count:
        raise ValueError(column.type)
    return pd.Index(column.to_numpy()) if column.type == pa.int64() else _text(column)


def _values(column: pa.ChunkedArray) -> Column:
    if not pa.types.is_dictionary(column.type):
        return np.array(column.cast(pa.float64()).to_numpy(), np.float64)
    coded = column.combine_chunks()
    return pd.Categorical.from_codes(
        coded.indices.fill_null(-1).to_numpy(), _text(coded.dictionary)
    )


def _listed(column: pa.ChunkedArray) -> Any:
    coded = pa.types.is_dictionary(column.type)
    return _values(column) if coded else pd.arrays.ArrowExtensionArray(column)


def _as_typed(message: Message) -> str:
    token = on_page.set(False)
    try:
        return english(message.code, **message.figures)
    finally:
        on_page.reset(token)


def _plain(value: Any) -> Any:
    if isinstance(value, Message):
        return {"code": value.code, "figures": {k: _plain(v) for k, v in value.figures.items()}}
    return list(map(_plain, value)) if isinstance(value, tuple) else value


def _revived(value: Any) -> Any:
    if isinstance(value, dict):
        return Message(value["code"], **{k: _revived(v) for k, v in value["figures"].items()})
    return list(map(_revived, value)) if isinstance(value, list) else value


def _message(note: _Note) -> Message:
    """The catalogue is free to change. Where it no longer gives the stored words, they stay."""
    with suppress(LookupError, TypeError, ValueError, AttributeError):
        if _as_typed(message := _revived(note.message)) == note.text:
            return cast(Message, message)
    return Message("figure.verbatim", text=note.text)
