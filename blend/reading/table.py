"""A file's cells before they have roles. Every cell remembers where it came from."""

import difflib
import re
from bisect import bisect_right
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from blend.arrays import Counts, Floats, Mask
from blend.data import words
from blend.data.as_read import Derivation
from blend.data.dataset import Finding
from blend.data.unique_names import distinct
from blend.errors import InputError
from blend.reading import numbers
from blend.reading.options import Question
from blend.text import Message

SAMPLE = 300
_MOST_CHUNKS = 200
FORMULA_START = r"\s*[=+\-@＝＋－＠]"
"""Text that a spreadsheet would run. Downloads put an apostrophe before it; reading removes it."""


@dataclass(frozen=True, eq=False)
class Cells:
    """One column: text as it stands in the file, or numbers if the file has types."""

    data: pa.ChunkedArray
    place: Callable[[int], Message | str]
    """The file, row and column of a cell, for messages."""
    mark: str | None = "."
    absent: Mask | None = None
    """After a join: the parts for which the column's file has no row."""

    def __len__(self) -> int:
        return len(self.data)

    @property
    def typed(self) -> bool:
        return not pa.types.is_string(self.data.type)

    @cached_property
    def text(self) -> pa.ChunkedArray:
        """Without stray spaces; null where empty."""
        return _tidy(self.data)

    @cached_property
    def sample(self) -> list[str]:
        """The first filled cells."""
        found = _tidy(self.data[:SAMPLE]).drop_null()
        if len(found) < min(len(self), SAMPLE) / 2:
            found = self.text.drop_null()[:SAMPLE]
        return [cell for cell in found.to_pylist() if words.key(cell) not in words.MISSING]

    @cached_property
    def empty(self) -> bool:
        if self.typed and self.data.null_count < len(self) and self.sample:
            return False
        if self.numeric:
            return bool(np.isnan(self.parsed.values).all())
        return not self.sample and all(
            words.key(v) in words.MISSING for v in self.levels.categories
        )

    @cached_property
    def numeric(self) -> bool:
        """Mostly numbers. A stray word must give an error, and not hide the column."""
        first = (
            self.data[:SAMPLE]
            if self.data[:SAMPLE].null_count == 0
            else self.data.drop_null()[:SAMPLE]
        )
        if self.typed or numbers.plain_floats(first) is not None:
            return True
        return bool(self.sample) and 2 * sum(map(numbers.is_number, self.sample)) >= len(
            self.sample
        )

    @property
    def measured(self) -> bool:
        """Numbers that have their unit in the cell, as in '0.52 mm'."""
        cells = self.sample[:20]
        return bool(cells) and all(re.fullmatch(r"\D{0,2}\d+[.,]\d+\s*[^\d.]*", c) for c in cells)

    @cached_property
    def parsed(self) -> numbers.Numbers:
        if self.typed or self.mark == ".":
            values = numbers.plain_floats(self.data)
            if values is not None:
                return numbers.Numbers(values)
        return numbers.parse(self.text, self.mark)

    @cached_property
    def whole_numbers(self) -> bool:
        if not self.numeric:
            return False
        values = self.parsed.values
        return not any((np.floor(v) < v).any() for v in (values[:SAMPLE], values))

    def floats(self) -> Floats:
        if (row := self.parsed.not_a_number) is not None:
            raise InputError("cell.not_a_number", place=self.place(row), text=self.text[row])
        if (row := self.parsed.ambiguous) is not None:
            raise Question(
                "decimal",
                "cell.ambiguous",
                place=self.place(row),
                text=self.text[row],
            )
        return self.parsed.values

    @cached_property
    def levels(self) -> pd.Categorical:
        coded = pc.dictionary_encode(self.text).combine_chunks()
        names = pd.Index(coded.dictionary.to_pandas(), dtype=pd.StringDtype("pyarrow", np.nan))
        codes = pc.fill_null(coded.indices, -1) if coded.null_count else coded.indices
        return pd.Categorical.from_codes(codes.to_numpy(), names, validate=False)

    def equals(self, value: str) -> Mask:
        hits = [words.key(level) == words.key(value) for level in self.levels.categories]
        # Ids keep their leading zeros, so 007 must not also pick 7.
        exact = [level == value.strip() for level in self.levels.categories]
        chosen = exact if any(exact) and value.strip().isdigit() else hits
        return np.array([*chosen, not value.strip()], np.bool_).take(self.levels.codes)

    def take(self, rows: Counts) -> "Cells":
        """A row of -1 gives an empty cell."""
        place = self.place
        data = self.data.take(pa.array(rows, mask=rows < 0))
        absent = rows < 0 if self.absent is None else (rows < 0) | self.absent[rows]
        return Cells(
            data, lambda row: place(int(rows[row])), self.mark, absent if absent.any() else None
        )

    @staticmethod
    def stack(pieces: Sequence["Cells"]) -> "Cells":
        starts = [0, *accumulate(map(len, pieces))]
        places = [piece.place for piece in pieces]

        def place(row: int) -> Message | str:
            piece = bisect_right(starts, row) - 1
            return places[piece](row - starts[piece])

        alike = len({piece.data.type for piece in pieces}) == 1
        arrays = [piece.data if alike else piece.text for piece in pieces]
        data = pa.chunked_array([c for array in arrays for c in array.chunks], arrays[0].type)
        marks = {piece.mark for piece in pieces}
        if data.num_chunks > _MOST_CHUNKS and data.nbytes < 1 << 30:
            data = pa.chunked_array([data.combine_chunks()])
        return Cells(data, place, marks.pop() if len(marks) == 1 else None)


def _tidy(data: pa.ChunkedArray) -> pa.ChunkedArray:
    if not pa.types.is_string(data.type):
        return pc.cast(pc.if_else(pc.is_nan(data), None, data), pa.string())
    text = data
    if not is_bare(data):
        text = pc.utf8_trim(text, words.SPACES)
    if text is not data and pc.any(pc.starts_with(text, "'")).as_py():
        text = pc.replace_substring_regex(text, f"^'({FORMULA_START})", r"\1")
    if pc.min(pc.binary_length(text)).as_py() != 0:
        return text
    return pc.if_else(pc.equal(text, ""), None, text)


def bytes_of(text: pa.ChunkedArray) -> Iterator[NDArray[np.int8]]:
    """The letters of all cells. Searching these is ten times as fast as searching cell by cell."""
    for chunk in text.chunks:
        _, offsets, letters = chunk.buffers()
        if len(chunk) and letters:
            start, end = np.frombuffer(offsets, np.int32)[[chunk.offset, chunk.offset + len(chunk)]]
            yield np.frombuffer(letters, np.int8)[start:end]


def is_bare(text: pa.ChunkedArray) -> bool:
    """Only ASCII without spaces, apostrophes or '#'. As signed bytes, all those come before '('."""
    return all(raw.min(initial=127) >= ord("(") for raw in bytes_of(text))


@dataclass(frozen=True, eq=False)
class Table:
    name: str
    columns: Mapping[str, Cells]
    notes: tuple[Finding, ...] = ()
    path: str = ""
    """With its folders, which tell files of the same name apart."""
    headed: bool = True
    encoding: str | None = None
    sheet: str | None = None
    sheets: tuple[str, ...] = ()
    id: str | None = None
    """The column that files or models were joined on."""
    models: tuple[str, ...] = ()
    """The score columns that came from one file or model each."""
    aliases: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """What became of a column that several files or models have."""
    origins: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    """The file and heading of each column that a join may have named anew."""
    derived: Mapping[str, Derivation] = field(default_factory=dict)
    stacked: bool = False
    """It is several files, one under the other."""
    conflicts: Mask | None = None
    """The parts whose label differs from one file or model to the next."""
    positions: Counts | None = None
    """Each part's place from 1, where empty rows between the parts were skipped."""

    def __len__(self) -> int:
        return len(next(iter(self.columns.values()), ()))

    def __getitem__(self, name: str) -> Cells:
        return self.columns[name]

    def find(self, name: str) -> str | None:
        """The column of that name, forgiving case, width and spacing where only one fits."""
        if name in self.columns:
            return name
        close = [column for column in self.columns if _loosely(column) == _loosely(name)]
        return close[0] if len(close) == 1 else None

    def need(self, name: str, option: str) -> str:
        if (found := self.find(name)) is not None:
            return found
        close = difflib.get_close_matches(name, list(self.columns), 1)
        figures = {"file": self.name, "name": name, "option": option, "columns": self.columns}
        if close:
            raise InputError("columns.misspelt", close=close[0], **figures)
        raise InputError("columns.absent", **figures)

    def take(self, rows: Counts) -> "Table":
        return replace(
            self,
            columns={name: cells.take(rows) for name, cells in self.columns.items()},
            conflicts=None if self.conflicts is None else self.conflicts[rows] & (rows >= 0),
            positions=None if self.positions is None else self.positions[rows],
        )

    def renamed(self, names: Mapping[str, str]) -> "Table":
        new = distinct(names.get(name, name) for name in self.columns)
        return replace(self, columns=dict(zip(new, self.columns.values(), strict=True)))

    def noting(self, code: str, message: Message) -> "Table":
        return replace(self, notes=(*self.notes, Finding(code, message)))

    def origin(self, name: str) -> tuple[str, str]:
        """The file and the heading that a column came from."""
        return self.origins.get(name, (self.path, name))

    def preview(self, rows: int, columns: int) -> pd.DataFrame:
        shown = list(self.columns.items())[:columns]
        return pd.DataFrame({name: _tidy(cells.data[:rows]).to_pylist() for name, cells in shown})


def _loosely(name: str) -> str:
    return words.key(name).replace("_", " ").replace("-", " ")


def from_arrays(
    name: str,
    headings: Sequence[str],
    arrays: Sequence[pa.ChunkedArray],
    first_row: int = 1,
    mark: str | None = ".",
) -> Table:
    """`first_row` is the number that the user's editor shows beside the first part."""

    def placer(heading: str) -> Callable[[int], Message]:
        return lambda row: Message("cell.place", file=name, row=first_row + row, column=heading)

    named = distinct(heading or f"unnamed {i}" for i, heading in enumerate(headings, 1))
    pairs = zip(named, arrays, strict=True)
    return Table(name, {heading: Cells(array, placer(heading), mark) for heading, array in pairs})
