"""Where the pictures of some parts come from."""

import math
import os
import re
import secrets
import threading
from abc import ABC, abstractmethod
from collections import OrderedDict
from collections.abc import Collection, Iterable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

from blend.data import drawn
from blend.data.dataset import Dataset
from blend.data.roles import PICTURE
from blend.data.words import BETWEEN_VIEWS, PICTURE_TYPES
from blend.errors import InputError
from blend.pictures.index import Index
from blend.pictures.shrinking import MAX_BYTES, Unshown, jpeg, shrunk

_KEPT_BYTES = 64_000_000
_MOST_FILES = 2_000_000


def file_names(data: Dataset) -> "pd.Series[str]":
    """Of each part's main picture, without its folders."""
    named = data.carried(PICTURE)
    names = (pd.Series(data.ids) if named is None else named).astype("string[pyarrow]").fillna("")
    return names.str.replace(r" \| .*|^[^|]*[/\\]", "", regex=True).str.lower()


def contested(*lots: Dataset) -> set[str]:
    """The names of files that different parts claim, as when each lot counts its parts from 1."""
    names = (
        file_names(lot)
        if lot.part is None
        else pd.DataFrame({"name": file_names(lot), "part": lot.part}).drop_duplicates()["name"]
        for lot in lots
    )
    every = pd.concat(list(names))
    return set(every[every.duplicated()])


class Album(ABC):
    """It keeps the latest pictures that it has made, up to a fixed size."""

    def __init__(self) -> None:
        self.id = secrets.token_hex(6)
        self._kept: OrderedDict[tuple[str, int], bytes] = OrderedDict()
        self._bytes, self._lock = 0, threading.Lock()

    @abstractmethod
    def views(self, parts: Dataset, contested: Collection[str] = ()) -> list[list[str]]:
        """The names of each part's pictures, the main one first.

        `contested` has the names that several parts give their files.
        """

    @abstractmethod
    def _make(self, view: str, size: int) -> bytes: ...

    def picture(self, view: str, size: int) -> bytes:
        with self._lock:
            if (view, size) in self._kept:
                self._kept.move_to_end((view, size))
                return self._kept[view, size]
        return self.keep(view, size, self._make(view, size))

    def keep(self, view: str, size: int, content: bytes) -> bytes:
        with self._lock:
            self._bytes += len(content) - len(self._kept.pop((view, size), b""))
            self._kept[view, size] = content
            while self._bytes > _KEPT_BYTES:
                self._bytes -= len(self._kept.popitem(last=False)[1])
        return content


class _Files(Album):
    @abstractmethod
    def index(self) -> Index: ...

    def views(self, parts: Dataset, contested: Collection[str] = ()) -> list[list[str]]:
        named = parts.carried(PICTURE)
        columns = [] if named is None else [named.astype("string").fillna("").tolist()]
        for cells in parts.extras.arrays().values():
            texts = (str(cell) for cell in cells.to_pylist())
            columns.append([each if each.lower().endswith(PICTURE_TYPES) else "" for each in texts])
        lots = [parts.name] * len(parts) if parts.group is None else parts.group.tolist()
        ids = parts.ids.tolist() if parts.named else [""] * len(parts)
        rows = zip(file_names(parts), ids, lots, *columns, strict=True)
        return [self._of_part(name in contested, *row) for name, *row in rows]

    def _of_part(self, contested: bool, part: str, lot: object, *cells: str) -> list[str]:
        index = self.index()
        paths = [
            path.strip() for cell in cells for path in cell.split(BETWEEN_VIEWS) if path.strip()
        ]
        # Lots may each count their parts from 1, in folders of their own.
        folder, find = (
            re.sub(r"\.[A-Za-z]\w{1,6}$", "", str(lot)),
            partial(index.file, contested=contested),
        )
        found = [find(name) or find(f"{folder}/{name}") for name in paths or [part]]
        views = [] if paths or contested else index.views(part)
        return list(dict.fromkeys(filter(None, [*found, *views])))


class Folder(_Files):
    """On the computer that runs Blend."""

    def __init__(self, path: str | Path) -> None:
        super().__init__()
        if not Path(path).is_dir():
            raise InputError("pictures.no_folder", path=path)
        self._root = Path(path).resolve()
        self._index: Index | None = None
        self._listing = threading.Lock()

    def _paths(self) -> Iterator[str]:
        for folder, inner, files in os.walk(self._root):
            # Windows has links to folders that `walk` would follow.
            inner[:] = [
                name for name in inner if Path(folder, name).resolve() == Path(folder, name)
            ]
            start = Path(folder).relative_to(self._root).as_posix()
            yield from files if start == "." else (f"{start}/{name}" for name in files)

    def index(self) -> Index:
        with self._listing:
            if self._index is None:
                self._index = Index(islice(self._paths(), _MOST_FILES), self._root.name)
            return self._index

    def _make(self, view: str, size: int) -> bytes:
        try:
            path = (self._root / view).resolve(strict=True)
            if not (path.is_relative_to(self._root) and path.is_file()):
                raise Unshown("missing")
            if path.stat().st_size > MAX_BYTES:
                raise Unshown("huge")
            with path.open("rb") as file:
                return shrunk(file, size)
        except (OSError, RuntimeError) as error:
            raise Unshown("missing") from error


class InBrowser(Exception):
    """The browser has yet to send this file."""


class Picked(_Files):
    """On the user's own computer. The browser sends a file only when it is to be shown."""

    def __init__(self, paths: Iterable[str], root: str = "") -> None:
        super().__init__()
        self._index = Index(islice(paths, _MOST_FILES), root)

    def index(self) -> Index:
        return self._index

    def _make(self, view: str, size: int) -> bytes:
        raise InBrowser


class _Drawn(Album):
    def views(self, parts: Dataset, contested: Collection[str] = ()) -> list[list[str]]:
        return [[name] for name in parts.ids]

    def _make(self, view: str, size: int) -> bytes:
        return jpeg(Image.fromarray(drawn.picture(int(view.removeprefix("part")) - 1)), size)


class _Pixels(Album):
    """Features that are the numbered pixels of a square. Its pixels are a picture's name."""

    def views(self, parts: Dataset, contested: Collection[str] = ()) -> list[list[str]]:
        values = np.nan_to_num(np.array([parts.features[name] for name in _pixels(parts)])).T.clip(
            0
        )
        ink = 255 * values / values.max(axis=1, initial=1e-9, keepdims=True)
        return [[(255 - row.astype(np.uint8)).tobytes().hex()] for row in ink]

    def _make(self, view: str, size: int) -> bytes:
        side = math.isqrt(len(view) // 2)
        picture = Image.frombytes("L", (side, side), bytes.fromhex(view))
        return jpeg(picture.resize((224, 224), Image.Resampling.NEAREST), size)


def _pixels(data: Dataset) -> list[str]:
    names = [
        name
        for name in data.features
        if re.fullmatch(r"pixel_?\d+", name) and name not in data.texts
    ]
    return names if 16 <= len(names) == math.isqrt(len(names)) ** 2 <= 128**2 else []


_DRAWN, _PIXELS = _Drawn(), _Pixels()


def album_for(data: Dataset, chosen: Album | None) -> Album | None:
    """Parts that bring their own pictures show those, and no other example shows any."""
    if data.arguments[:2] == ("--example", "pictures"):
        return _DRAWN
    if _pixels(data):
        return _PIXELS
    return None if data.arguments[0] == "--example" else chosen
