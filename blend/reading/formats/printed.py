"""One value as NumPy, PyTorch or TensorFlow print it, such as tensor([0.04], device='cuda:0')."""

import re
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from blend.reading.table import Cells, Table, bytes_of

# Python and Arrow both run these patterns. Each has one group, which is the value.
_VALUE = r"([+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[+-]?[0-9]+)?|[+-]?inf|nan|true|false|'[^']*')"
_LISTED = rf"[\[ ]*b?{_VALUE}[\] ]*"
_MAKER = (
    r"(?:(?:np|numpy|torch|tf|jnp)\.)?"
    r"(?:(?:meta)?tensor|(?:device)?array|(?:float|u?int)[0-9]+|bool_?|str_)"
)
# Only keywords may follow the value, so tensor([0.1, 0.9]) is not taken for its first number.
_KEYWORDS = r"(?:, *[a-z_]+=(?:[^(),]|\([0-9, ]*\))+)*"
_CALLS = (
    rf"{_MAKER}\({_LISTED}{_KEYWORDS}\)",
    rf"<tf\.Tensor: shape=\([1, ]*\), dtype=[a-z0-9]+, numpy={_VALUE}>",
    r"(?:np|numpy)\.(true|false)_",
)
# A list may hold a tensor, as in [tensor(0.04)].
_FORMS = (
    *(rf"(?i)^ *\[*{call}\]* *$" for call in _CALLS),
    rf"(?i)^ *\[{_LISTED}\] *$",
    r'(?i)^ *\[+"([^"]*)"\]+ *$',
)
_COMPILED = [re.compile(form) for form in _FORMS]
_IN_LINE = re.compile(rf"(?i)(?<![\w.])(?:{_CALLS[0]}|{_CALLS[1]})")
_ENDINGS = ")]>_"
_FIRST = 20


def value(cell: str) -> str:
    """The one value that the cell prints, or else the cell."""
    if cell and cell[-1] in _ENDINGS:
        for form in _COMPILED:
            if found := form.match(cell):
                return found[1].strip("'")
    return cell


def spills(line: str) -> bool:
    """Whether a printed value would fall into several cells, for want of quotation marks."""
    if "=" not in line:
        return False
    return any("," in found[0] for found in _IN_LINE.finditer(re.sub('"[^"]*"', "", line)))


def values_in(line: str) -> str:
    return _IN_LINE.sub(lambda found: (found[1] or found[2]).strip("'"), line)


def unwrapped(table: Table) -> Table:
    return replace(table, columns={name: _values(cells) for name, cells in table.columns.items()})


def _values(cells: Cells) -> Cells:
    data = cells.data
    if not pa.types.is_string(data.type) or not _may_be_printed(data):
        return cells
    for form in _FORMS:
        data = pc.replace_substring_regex(data, form, r"\1")
    changed = pc.not_equal(data, cells.data)
    if not pc.any(changed).as_py():
        return cells
    # Programs print a decimal point, whatever the rest of the file has.
    return replace(cells, data=pc.if_else(changed, pc.utf8_trim(data, "'"), data), mark=".")


def _may_be_printed(data: pa.ChunkedArray) -> bool:
    """A search of the bytes spares ordinary columns the patterns."""
    if holds_any(data, b")]"):
        return any(pc.any(pc.ends_with(data, end)).as_py() for end in (*_ENDINGS, " "))
    # np.True_ has no bracket, and a search for its '_' would stop at most file names.
    return any(value(cell) != cell for cell in data[:_FIRST].to_pylist() if cell)


def holds_any(text: pa.ChunkedArray, letters: bytes) -> bool:
    return any((raw == letter).any() for raw in bytes_of(text) for letter in letters)
