"""The one CSV writer: safe to open in Excel, in any language, and exact when read back."""

import codecs
import csv
import io
import re

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from blend.reading.table import FORMULA_START

_NUMBER = r"^[+-]?[0-9]+(\.[0-9]+)?$"


def csv_bytes(frame: pd.DataFrame) -> bytes:
    """The frame without its index. The mark at the start tells Excel that this is UTF-8."""
    header = io.StringIO()
    csv.writer(header, lineterminator="\r\n").writerow(map(_heading, frame.columns))
    out = io.BytesIO()
    out.write(codecs.BOM_UTF8 + header.getvalue().removesuffix("\r\n").encode() + b"\n")
    if not frame.empty:
        columns = [_cells(column) for _, column in frame.items()]
        table = pa.table(columns, names=[str(i) for i in range(len(columns))])
        pyarrow.csv.write_csv(table, out, pyarrow.csv.WriteOptions(include_header=False))
    return out.getvalue()


def _heading(name: object) -> str:
    return re.sub(f"^(?={FORMULA_START})", "'", str(name))


def _cells(column: "pd.Series[str]") -> pa.Array:
    try:
        cells = pa.array(column, from_pandas=True)
    except (pa.ArrowException, OverflowError):
        cells = pa.array(column.astype("string"), from_pandas=True)
    if pa.types.is_dictionary(cells.type):
        cells = pc.cast(cells, cells.type.value_type)
    if pa.types.is_floating(cells.type):
        return pc.cast(cells, pa.float64())
    if pa.types.is_integer(cells.type):
        return cells
    text = pc.cast(cells, pa.large_string())
    runs = pc.match_substring_regex(text, f"^{FORMULA_START}")
    if not pc.any(runs).as_py():
        return text
    runs = pc.and_not(runs, pc.match_substring_regex(text, _NUMBER))
    return pc.if_else(runs, pc.utf8_replace_slice(text, 0, 0, "'"), text)
