"""A rule as a workbook: a sheet to paste parts into, one of test vectors, and one of constants."""

import io
import math
from datetime import datetime
from typing import Any

import xlsxwriter
from xlsxwriter.utility import xl_col_to_name

from blend.errors import InputError
from blend.rules.export.cells import (
    AT_LEAST,
    FIRST_CONSTANT_ROW,
    FIRST_STEP,
    HEADING_ROW,
    MAX_LENGTH,
    PASTED,
    PLACE_ROW,
    ROW,
    Cells,
)
from blend.rules.export.steps import facts_of
from blend.rules.export.vectors import TOLERANCE, Value, vectors_of
from blend.rules.how_read import how_read
from blend.rules.rule import Rule

_MAX_COLUMNS = 16_384
_MAX_TEXT = 32_767
_SPARE_COLUMNS = 200
_ROWS = 1000
# Every row repeats every formula. These keep a workbook quick to write and to open.
_ROW_CHARACTERS = 250_000
_SHEET_CHARACTERS = 6_000_000

_COLOURS = {"OK": "#cfe3f5", "REVIEW": "#fdf0c2", "NG": "#f9cdb8"}


class _AllDigits(float):
    """XlsxWriter formats numbers to 16 digits, and some need 17."""

    def __format__(self, spec: str) -> str:
        return float.__repr__(self).upper()


def workbook(rule: Rule) -> bytes:
    layout = _Layout(rule)
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        # A fixed date makes the same rule give the same file.
        book.set_properties({"created": datetime(2000, 1, 1)})
        _parts_sheet(book, rule, layout)
        _checks_sheet(book, rule, layout)
        _rule_sheet(book, rule, layout)
    return content.getvalue()


class _Layout:
    """Verdict, score, the steps, and then the pasted table, where a wide paste harms nothing."""

    def __init__(self, rule: Rule) -> None:
        self.cells = cells = Cells(rule)
        verdict = '"OK"'
        for name, start in (("REVIEW", rule.review_from), ("NG", rule.threshold)):
            if start is not None:
                test = AT_LEAST.format(f"$B{ROW}", cells.constant(f"{name} from", start))
                verdict = f'IF({test},"{name}",{verdict})'
        self.names = [cells.constant("column", each.column) for each in cells.inputs]
        score = cells.let("score", cells.score())
        used = cells.let("filled cells", f"COUNTA({PASTED})")

        self.pasted = FIRST_STEP + len(cells.columns)
        self.expected = self.pasted + 1 + len(cells.inputs)
        self.last = self.expected + _SPARE_COLUMNS
        if self.last >= _MAX_COLUMNS:
            raise InputError("excel.wide", n=_MAX_COLUMNS)
        self.columns = [
            ("verdict", f'IF({used}=0,"",IF(ISNUMBER($B{ROW}),{verdict},"{rule.unscored}"))'),
            ("score", f'IF({used}=0,"",IF(ISNUMBER({score}),{score},"no score"))'),
            *((name, f'IF({used}=0,"",{step})') for name, step in cells.columns[:-1]),
            cells.columns[-1],
        ]
        lengths = [len(formula) for formula in self.row(_ROWS + HEADING_ROW, self.last)]
        if max(lengths) > MAX_LENGTH:
            raise InputError("excel.long_formula", n=MAX_LENGTH)
        if sum(lengths) > _ROW_CHARACTERS:
            raise InputError("excel.long_row", n=_ROW_CHARACTERS)
        self.rows = min(_ROWS, _SHEET_CHARACTERS // sum(lengths))

    def table(self, row: str, last: int) -> str:
        return f"${xl_col_to_name(self.pasted)}{row}:${xl_col_to_name(last)}{row}"

    def row(self, row: int, last: int) -> list[str]:
        table = self.table(ROW, last)
        return [f.replace(PASTED, table).replace(ROW, str(row)) for _, f in self.columns]


def _judging_sheet(book: Any, name: str, layout: _Layout, rows: int, last: int) -> Any:
    sheet = book.add_worksheet(name)
    sheet.freeze_panes(HEADING_ROW, FIRST_STEP)
    sheet.set_column(0, FIRST_STEP - 1, 14)
    sheet.set_column(FIRST_STEP, layout.pasted - 1, 14, None, {"level": 1, "hidden": True})
    sheet.set_column(layout.pasted, layout.pasted, 32, None, {"collapsed": True})
    sheet.set_row(HEADING_ROW - 1, None, book.add_format({"bold": True, "bottom": 1}))
    for verdict, colour in _COLOURS.items():
        look = {"type": "cell", "criteria": "==", "value": f'"{verdict}"'}
        look["format"] = book.add_format({"bg_color": colour})
        sheet.conditional_format(HEADING_ROW, 0, HEADING_ROW + rows - 1, 0, look)

    for column, (heading, _) in enumerate(layout.columns):
        _put(sheet, HEADING_ROW, column, heading)
    taken = {each.column for each in layout.cells.inputs}
    _put(sheet, HEADING_ROW, layout.pasted, None if "part" in taken else "part")
    # Typed or pasted as values, a text such as 007 then stays as it is.
    as_text = book.add_format({"num_format": "@"})
    headings = layout.table(f"${HEADING_ROW}", last)
    for place, each in enumerate(layout.cells.inputs):
        column = layout.pasted + 1 + place
        sheet.set_column(column, column, 14, as_text if each.is_text else None)
        _put(sheet, HEADING_ROW, column, each.column)
        # MATCH would ignore case and take * and ? for wildcards.
        found = f"EXACT(TRIM({headings}),TRIM({layout.names[place]}))"
        where = f"SUM({found}*COLUMN({headings}))-COLUMN({headings.split(':')[0]})+1"
        formula = f"IF(SUM({found}*1)=1,{where},#VALUE!)"
        cell = PLACE_ROW - 1, FIRST_STEP + place
        sheet.write_array_formula(*cell, *cell, f"{{={formula}}}", None, "")
    for row in range(HEADING_ROW + 1, HEADING_ROW + 1 + rows):
        for column, formula in enumerate(layout.row(row, last)):
            _calculate(sheet, row, column, formula)
    return sheet


def _parts_sheet(book: Any, rule: Rule, layout: _Layout) -> None:
    sheet = _judging_sheet(book, "Parts", layout, layout.rows, layout.last)
    corner, end = xl_col_to_name(layout.pasted), HEADING_ROW + layout.rows
    _put(
        sheet,
        1,
        0,
        f"Paste your table, with its headings, at {corner}{HEADING_ROW}. The order of its columns "
        f"is free. For over {layout.rows:,} parts, fill the formulas of row {end} down."
        + (" First see 'Rows and columns' on the Rule sheet." if any(how_read(rule)) else ""),
    )
    _calculate(sheet, 2, 0, "Checks!$A$2")
    count = len(layout.names)
    places = f"{xl_col_to_name(FIRST_STEP)}{PLACE_ROW}:"
    places += f"{xl_col_to_name(FIRST_STEP + count - 1)}{PLACE_ROW}"
    fault = "A heading is missing or repeated. The Rule sheet lists the columns."
    _calculate(sheet, PLACE_ROW, 0, f'IF(COUNT({places})={count},"","{fault}")')


def _checks_sheet(book: Any, rule: Rule, layout: _Layout) -> None:
    # Gnumeric may calculate with more digits, and LibreOffice rounds a near tie to a tie.
    vectors = vectors_of(rule, rounds_alike=False)
    sheet = _judging_sheet(book, "Checks", layout, len(vectors), layout.expected - 1)
    sheet.set_column(layout.expected, layout.expected + 2, 16)
    score, verdict, agrees = (xl_col_to_name(layout.expected + i) for i in range(3))
    _put(sheet, 1, 0, "Made-up parts, with the score and verdict that Blend gives them.")
    count = len(vectors)
    passed = f"SUM({agrees}{HEADING_ROW + 1}:{agrees}{HEADING_ROW + count})"
    result = f'IF({passed}={count},"PASSED: ","FAILED: ")&{passed}&" of {count} checks agree"'
    _calculate(sheet, 2, 0, result)
    for column, heading in enumerate(["expected score", "expected verdict", "agrees"]):
        _put(sheet, HEADING_ROW, layout.expected + column, heading)
    for row, vector in enumerate(vectors, HEADING_ROW + 1):
        expected = "no score" if math.isnan(vector.score) else vector.score
        values = [vector.name, *vector.values, expected, vector.verdict]
        for column, value in enumerate(values, layout.pasted):
            _put(sheet, row, column, value)
        got, wanted = f"B{row}", f"{score}{row}"
        close = f"ABS({got}-{wanted})<={TOLERANCE:G}*MAX(1,ABS({wanted}))"
        same = f"IF(COUNT({got},{wanted})=2,{close},{got}={wanted})"
        _calculate(sheet, row, layout.expected + 2, f"IF(AND(A{row}={verdict}{row},{same}),1,0)")


def _rule_sheet(book: Any, rule: Rule, layout: _Layout) -> None:
    sheet = book.add_worksheet("Rule")
    sheet.set_column(0, 0, 28)
    sheet.set_column(1, 1, 70, book.add_format({"align": "left"}))
    facts = {name: text[:_MAX_TEXT] for name, text in facts_of(rule).items()}
    facts["A part without a score is"] = rule.unscored
    for first, pairs in ((1, facts.items()), (FIRST_CONSTANT_ROW, layout.cells.constants)):
        for row, (name, value) in enumerate(pairs, first):
            _put(sheet, row, 0, name)
            _put(sheet, row, 1, value)
    sheet.protect()


def _put(sheet: Any, row: int, column: int, value: Value) -> None:
    """Text is never taken for a formula. A gap stays blank, as a cell has no NaN or infinity."""
    if not isinstance(value, str):
        if value is not None and math.isfinite(value):
            sheet.write_number(row - 1, column, _AllDigits(value))
    elif len(value) > _MAX_TEXT:
        raise InputError("excel.long_text", n=_MAX_TEXT)
    elif value.startswith("<r>") and value.endswith("</r>"):
        # XlsxWriter would copy such a text into the file as markup.
        sheet.write_rich_string(row - 1, column, value[0], value[1], value[2:])
    else:
        sheet.write_string(row - 1, column, value)


def _calculate(sheet: Any, row: int, column: int, formula: str) -> None:
    # With no stored result, a viewer that does not calculate cannot show a false one.
    sheet.write_formula(row - 1, column, f"={formula}", None, "")
