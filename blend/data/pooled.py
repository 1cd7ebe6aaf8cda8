"""The parts of several lots as one table, to list and to draw together."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa

from blend.arrays import Counts
from blend.data.dataset import Categories, Column, Dataset
from blend.data.extras import Extras
from blend.data.roles import GROUP, PART

Piece: TypeAlias = tuple[Counts, list[str]]
"""Each row's place among some texts, or -1 for a gap."""


def _piece(values: Column) -> Piece:
    if isinstance(values, np.ndarray):
        values = pd.Categorical(pd.Series(values).astype("string"))
    return values.codes, list(map(str, values.categories.tolist()))


def _texts(pieces: Sequence[Piece]) -> Categories:
    """The pieces end to end, with only the texts that occur."""
    starts = np.cumsum([0, *(len(texts) for _, texts in pieces)])
    places = np.concatenate(
        [
            np.where(own < 0, -1, own + start)
            for (own, _), start in zip(pieces, starts[:-1], strict=True)
        ]
    )
    occurs = np.bincount(places + 1, minlength=starts[-1] + 1)[1:] > 0
    texts = np.array([text for _, texts in pieces for text in texts], object)
    texts[~occurs] = None
    merged = pd.Categorical(pd.array(texts, "string"))
    return pd.Categorical.from_codes(np.append(merged.codes, -1)[places], dtype=merged.dtype)


def _column(pieces: Sequence[Column]) -> Column:
    if all(isinstance(piece, np.ndarray) for piece in pieces):
        return np.concatenate([np.asarray(piece) for piece in pieces])
    return _texts([_piece(piece) for piece in pieces])


def _role(name: str, lots: Sequence[Dataset]) -> Categories:
    def of(place: int, data: Dataset) -> Piece:
        values = data.roles.get(name)
        if name == PART.name:
            # Two lots may each count their parts from 1.
            codes = np.arange(len(data)) if values is None else values.codes
            numbers, places = np.unique(codes, return_inverse=True)
            return places, [f"{place + 1}-{number}" for number in numbers.tolist()]
        if values is not None:
            return _piece(values)
        return np.full(len(data), 0 if name == GROUP.name else -1), [data.name]

    return _texts([of(place, data) for place, data in enumerate(lots)])


def _extras(lots: Sequence[Dataset]) -> Extras:
    held = [data.extras.arrays() for data in lots]

    def joined(name: str) -> pa.ChunkedArray:
        types = {cells[name].type for cells in held if name in cells}
        kind = types.pop() if len(types) == 1 else pa.large_string()
        pieces = (
            cells[name].cast(kind).chunks if name in cells else [pa.nulls(len(data), kind)]
            for cells, data in zip(held, lots, strict=True)
        )
        return pa.chunked_array([chunk for piece in pieces for chunk in piece], kind)

    return Extras(
        {name: joined(name) for name in dict.fromkeys(n for cells in held for n in cells)}
    )


def pooled(lots: Sequence[Dataset], columns: Sequence[str]) -> Dataset:
    """Labelled parts in these columns. Where a file marks no lots, it is one itself."""
    first, *others = lots
    if not others:
        return first
    values = {name: _column([data.columns[name] for data in lots]) for name in columns}
    roles = dict.fromkeys([GROUP.name, *(name for data in lots for name in data.roles)])
    silent = [np.zeros(len(data), bool) if data.silent is None else data.silent for data in lots]
    left_out = [data.left_out for data in lots if data.left_out is not None]
    return replace(
        first,
        name=" + ".join(data.name for data in lots) if len(lots) < 4 else f"{first.name} + …",
        ids=first.ids.astype(str).append([data.ids.astype(str) for data in others]),
        ng=np.concatenate([data.labels for data in lots]),
        scores={name: np.asarray(values[name]) for name in first.scores if name in values},
        features={name: values[name] for name in first.features if name in values},
        lower_is_ng=first.lower_is_ng & {*columns},
        roles={name: _role(name, lots) for name in roles},
        notes=tuple(dict.fromkeys(note for data in lots for note in data.notes)),
        left_out=pd.concat(left_out, ignore_index=True) if left_out else None,
        whole=None,
        whole_labels=None,
        corrections=tuple(each for data in lots for each in data.corrections),
        uncorrected=None,
        extras=_extras(lots),
        silent=np.concatenate(silent) if any(map(np.any, silent)) else None,
        arguments=("NAME.study",),
    )
