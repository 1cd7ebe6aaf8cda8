"""A dataset as a study stores it, so that it opens as it was read, whatever Blend guesses later."""

import json
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from blend.data.as_read import Reading
from blend.data.dataset import Column, Dataset, Finding
from blend.data.extras import Extras
from blend.study.choices import Stored
from blend.study.store.members import Members
from blend.text import Message, Name
from blend.text.stored import as_json, as_typed, restored_name

Put = Callable[[list[Any]], str]
"""Stores some columns, and gives the name of their member."""
_TEXT = pd.StringDtype("pyarrow", np.nan)


class _Note(Stored, frozen=True):
    code: str
    column: str | None
    text: str
    message: dict[str, Any]


class StoredParts(Stored, frozen=True):
    name: str
    table: str
    """A member with the ids, the labels if there are any, scores, features, roles and extras."""
    labelled: bool
    scores: tuple[str, ...]
    features: tuple[str, ...]
    roles: tuple[str, ...]
    extras: tuple[str, ...]
    lower_is_ng: tuple[str, ...]
    id_name: str
    notes: tuple[_Note, ...]
    left_out: str | None
    """A member with the columns that `left_out_columns` names."""
    left_out_columns: tuple[str, ...]
    silent: tuple[int, ...] | None
    whole: "StoredParts | None"
    whole_labels: bytes | None
    arguments: tuple[str, ...]
    reading: Reading | None
    passed_over: int


def stored(data: Dataset, put: Put) -> StoredParts:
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
        left_out = put([listed[name] for name in listed])
    return StoredParts(
        name=data.name,
        table=put([*columns, *data.extras.arrays().values()]),
        labelled=data.ng is not None,
        scores=tuple(data.scores),
        features=tuple(data.features),
        roles=tuple(data.roles),
        extras=tuple(data.extras.cells),
        lower_is_ng=tuple(sorted(data.lower_is_ng)),
        id_name=data.id_name,
        notes=tuple(
            _Note(n.code, n.column, as_typed(n.message), as_json(n.message)) for n in data.notes
        ),
        left_out=left_out,
        left_out_columns=() if listed is None else tuple(listed.columns),
        silent=None if data.silent is None else tuple(np.flatnonzero(data.silent).tolist()),
        whole=None if data.whole is None else stored(data.whole, put),
        whole_labels=None if data.whole_labels is None else data.whole_labels.tobytes(),
        arguments=data.arguments,
        reading=data.reading,
        passed_over=data.passed_over,
    )


def restored(parts: StoredParts, members: Members, *, gaps: bool = False) -> Dataset:
    """Raises ValueError for what no dataset could hold."""
    ids, *rest = members.columns(parts.table)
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
    whole = restored(parts.whole, members, gaps=True) if parts.whole else None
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
        part, *others = members.columns(parts.left_out)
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


def _text(column: pa.ChunkedArray | pa.Array) -> pd.Index:
    """Other types, such as one long word that every row points to, could grow without limit."""
    plain = pa.types.is_string, pa.types.is_large_string, pa.types.is_primitive
    if len(column) and not any(is_kind(column.type) for is_kind in plain):
        raise ValueError(column.type)
    found: pd.Index = pd.Index(pd.array(column.cast(pa.large_string()), _TEXT), copy=False)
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


def _message(note: _Note) -> Message:
    return _worded(note.text, json.dumps(note.message))


@lru_cache(64)
def _worded(text: str, message: str) -> Message:
    """Most lots of a study have the same notes, and wording one takes longer than reading a lot."""
    words = restored_name(text, json.loads(message))
    return words.message if isinstance(words, Name) else Message("figure.verbatim", text=words)
