"""Finds the table in a JSON document: records, columns, pandas' layouts, or names with scores."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

import pyarrow as pa

from blend.data import words
from blend.errors import InputError
from blend.reading import numbers
from blend.reading.formats import limits, printed, records
from blend.reading.formats.json_objects import (
    Object,
    check_complaint,
    has_objects,
    has_own_score,
    is_complaint,
    is_one_part,
)
from blend.reading.formats.json_records import Columns, column_of, columns_of
from blend.reading.formats.layout import named_by_content
from blend.reading.table import Table, from_arrays

_DEEPEST = 4
_SAMPLE = 50


@dataclass(frozen=True)
class _Found:
    """A place in the document that may hold the parts."""

    key: str
    columns: Callable[[], Columns]
    sure: bool
    """False for lists and objects that may as well be settings, such as an image's size."""
    unread: tuple[str, ...] = ()


def to_table(name: str, document: Any, key: str | None, decimal: str | None) -> Table:
    if not document:
        raise InputError("file.no_rows", file=name)
    if isinstance(document, list):
        return _from_list(name, document, decimal)
    found = [] if is_one_part(document) else list(_search(name, document, "", _DEEPEST))
    sure = [each for each in found if each.sure]
    if not sure:
        check_complaint(name, document)
        if not found or has_own_score(document):
            return from_columns(name, columns_of(name, [document]), decimal)
        # Numbers at the top may be the scores, and what was found below them only settings.
        loose = [k for k, v in document.items() if isinstance(v, str) and numbers.is_number(v)]
        if len(loose) > 1 and found[0].key and len(loose) >= _length(found[0].columns()):
            raise InputError("format.json_unclear", file=name, keys=list(document))
    found = sure or found
    chosen = found if len(found) == 1 else [each for each in found if each.key == key]
    if len(chosen) != 1:
        raise InputError("format.json_tables", file=name, keys=[each.key for each in found])
    return records.noting_unread(from_columns(name, chosen[0].columns(), decimal), chosen[0].unread)


def _length(columns: Columns) -> int:
    return max(map(len, columns.values()), default=0)


def from_columns(name: str, columns: Columns, decimal: str | None) -> Table:
    if not columns:
        raise InputError("file.no_rows", file=name)
    table = from_arrays(name, list(columns), list(columns.values()), mark=decimal or ".")
    limits.check_shape(name, len(table), len(columns))
    return printed.unwrapped(table)


def _from_list(name: str, values: list[Any], decimal: str | None) -> Table:
    top = values[0]
    if isinstance(top, list) and any(isinstance(c, str) and words.is_heading(c) for c in top):
        return from_columns(name, _from_rows(name, top, values[1:]), decimal)
    if all(isinstance(value, dict) for value in values):
        return from_columns(name, columns_of(name, values), decimal)
    columns = column_of(name, "", values)
    numbered = {str(i): cells for i, cells in enumerate(columns.values(), 1)}
    return named_by_content(from_columns(name, numbered, decimal))


def _from_rows(name: str, header: list[Any], rows: list[Any]) -> Columns:
    for number, row in enumerate(rows, 1):
        if not isinstance(row, list) or len(row) != len(header):
            count = len(row) if isinstance(row, list) else 1
            raise InputError("format.json_row", file=name, row=number, n=count, width=len(header))
    lists = {str(key): [row[i] for row in rows] for i, key in enumerate(header)}
    if len(lists) < len(header):
        lists = {f"{key} ({i + 1})": [row[i] for row in rows] for i, key in enumerate(header)}
    return _from_lists(name, lists)


def _search(name: str, node: Object, path: str, depth: int) -> Iterator[_Found]:
    if whole := _as_a_whole(name, node, path):
        yield whole
        return
    maps = {k: v for k, v in node.items() if isinstance(v, dict) and records.is_telling(k)}
    if len(maps) > 1 and _is_grid(maps):
        yield _Found(path or next(iter(maps)), lambda: _from_grid(name, maps), sure=True)
        node = {key: value for key, value in node.items() if key not in maps}
    lengths = {len(v) for v in node.values() if isinstance(v, list) and not has_objects(v[:1])}
    lists: dict[str, list[Any]] = {}
    for key, value in node.items():
        inner = f"{path}.{key}" if path else key
        # pandas' orient="table" describes its columns in a list of objects.
        if not value or is_complaint(key, value) or (key == "schema" and "data" in node):
            continue
        if isinstance(value, dict) and _are_columns(value, max(lengths, default=0)):
            lists |= {f"{key}.{own}": values for own, values in value.items()}
        elif isinstance(value, dict) and depth:
            yield from _search(name, value, inner, depth - 1)
        elif isinstance(value, list) and all(isinstance(item, dict) for item in value):
            yield _records(name, inner, value)
        elif isinstance(value, list):
            lists[key] = value
    if lists:
        longest = max(map(len, lists.values()))
        unread = tuple(key for key, values in lists.items() if len(values) < longest)
        sure = any(records.is_telling(key) and len(v) > 1 for key, v in lists.items())
        key = path or next(iter(lists))
        if all(map(words.is_label_word, lists)):
            padded = {k: v + [None] * (longest - len(v)) for k, v in lists.items()}
            yield _Found(key, lambda: _from_lists(name, padded), sure=True)
        else:
            yield _Found(key, lambda: _from_lists(name, lists), sure, unread)


def _are_columns(node: Object, length: int) -> bool:
    """Lists as long as those beside them, as in {"scores": {"cnn": [...]}, "labels": [...]}."""
    return length > 1 and all(
        isinstance(value, list) and len(value) == length and not has_objects(value[:1])
        for value in node.values()
    )


def _records(name: str, key: str, objects: list[Object]) -> _Found:
    return _Found(key, lambda: columns_of(name, objects), sure=True)


def _from_lists(name: str, lists: Mapping[str, list[Any]]) -> Columns:
    limits.check(name, len(lists), limits.MAX_COLUMNS, "columns")
    columns: Columns = {}
    for key in records.of_the_parts(name, {key: len(values) for key, values in lists.items()}):
        columns |= column_of(name, key, lists[key])
    return columns


def _as_a_whole(name: str, node: Object, path: str) -> _Found | None:
    """The shapes in which every key of an object belongs to the table."""
    if isinstance(header := node.get("columns"), list) and isinstance(node.get("data"), list):
        index = node.get("index") or []
        if index and len(index) != len(node["data"]):
            records.of_the_parts(name, {"index": len(index), "data": len(node["data"])})
        return _Found(path, lambda: _with_ids(index, _from_rows(name, header, node["data"])), True)
    if _is_grid(node):
        inner = next(iter(node.values()))
        sure = not path or any(map(records.is_telling, chain(islice(node, _SAMPLE), inner)))
        return _Found(path, lambda: _from_grid(name, node), sure)
    if _maps_names(node):
        leaf = path.rpartition(".")[2]
        telling = records.is_telling(leaf)
        return _Found(path, lambda: _from_map(name, node, leaf if telling else ""), telling)
    return None


def _is_grid(node: Object) -> bool:
    """Objects with the same keys and plain values: pandas' orient="columns" or "index"."""
    if not all(isinstance(value, dict) and value for value in node.values()):
        return False
    first, *others = islice(node.values(), _SAMPLE)
    if not others:
        keyed = all(map(str.isdigit, first)) or any(map(words.is_heading, first))
        plain = all(map(_is_plain, first.values()))
        return keyed and plain and not is_complaint(next(iter(node)), first)
    nested = [value for value in first.values() if not _is_plain(value)]
    # A long list inside is a table of its own, as in {"train": {"scores": [...]}, "test": ...}.
    if any(len(value) > max(len(node), 4) or has_objects(value) for value in nested):
        return False
    if len(nested) == len(first) and len(node) <= max(map(len, nested)):
        return False
    return all(2 * len(first.keys() & o.keys()) >= min(len(first), len(o)) for o in others)


def _from_grid(name: str, node: Object) -> Columns:
    outer, inner = list(node), list(dict.fromkeys(chain.from_iterable(node.values())))

    def as_headings(keys: list[str]) -> tuple[bool, bool, int]:
        sample = keys[:_SAMPLE]
        named = any(map(words.is_heading, sample))
        return not all(key.isdigit() for key in sample), named, -len(keys)

    if as_headings(outer) == as_headings(inner):
        raise InputError("format.json_axes", file=name, outer=outer[:5], inner=inner[:5])
    if as_headings(outer) < as_headings(inner):
        return _with_ids(outer, columns_of(name, node.values()))
    limits.check_shape(name, len(inner), len(outer))
    lists = {key: [column.get(part) for part in inner] for key, column in node.items()}
    return _with_ids(inner, _from_lists(name, lists))


def _with_ids(index: list[Any], columns: Columns) -> Columns:
    """As in a DataFrame, an index that only counts the rows is not the id."""
    ids = [str(each) for each in index]
    counts = all(each == str(i) for i, each in enumerate(ids))
    if counts or (all(map(str.isdigit, ids)) and any(key in words.ID for key in columns)):
        return columns
    return {"key" if "id" in columns else "id": pa.chunked_array([ids], pa.string()), **columns}


def _maps_names(node: Object) -> bool:
    """Whether the keys name parts, and each value is a score, a label or a few of these."""
    keys = list(islice(node, _SAMPLE))
    # Among many parts, one may be called 'image'.
    if sum(words.is_heading(key) or words.is_label_word(key) for key in keys) > (len(node) > 20):
        return False
    if all(map(records.is_telling, keys)) and len(node) < _SAMPLE:
        return False
    values = [_single(node[key]) for key in keys]
    if all(isinstance(value, list) for value in values):
        few = len(set(map(len, values))) == 1 and 0 < len(values[0]) < len(node)
        plain = all(_is_plain(item) for value in values for item in value) if few else False
        return plain and not any(map(records.is_telling, keys))
    if not all(map(_is_plain, node.values())):
        return False
    cells = [printed.value(str(value)) for value in values if value is not None]
    scores = 2 * sum(map(numbers.is_number, cells)) > len(cells)
    labels = any(words.is_label_word(cell) or cell in ("True", "False") for cell in cells)
    return len(node) > 1 and (scores or (labels and not any(map(numbers.is_number, cells))))


def _from_map(name: str, node: Object, heading: str) -> Columns:
    columns = column_of(name, heading, list(node.values()))
    if not heading:
        numbered = [str(i + 2) for i in range(len(columns))]
        table = printed.unwrapped(from_arrays(name, numbered, list(columns.values())))
        columns = dict(zip(named_by_content(table).columns, columns.values(), strict=True))
    ids = pa.chunked_array([pa.array(list(node), pa.string())])
    return {"key" if "id" in columns else "id": ids, **columns}


def _single(value: Any) -> Any:
    while isinstance(value, list) and len(value) == 1:
        value = value[0]
    return value


def _is_plain(value: Any) -> bool:
    return not isinstance(_single(value), list | dict)
