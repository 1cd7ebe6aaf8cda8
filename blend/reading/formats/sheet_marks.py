"""What the workbook reader leaves out: hidden rows, and the merged cells of OpenDocument."""

import posixpath
import re
import zipfile
from dataclasses import dataclass, field
from xml.etree import ElementTree

from blend.reading.source import Source

Merge = tuple[tuple[int, int], tuple[int, int]]
"""The first and the last cell, as row and column from 0."""

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_HIDDEN_ROW = re.compile(rb"""<(?:\w+:)?row\s[^>]*?\bhidden=["'](?:1|true)["'][^>]*>""")


@dataclass
class Marks:
    hidden: set[int] = field(default_factory=set)
    merges: list[Merge] = field(default_factory=list)


def marks_of(source: Source, sheet: str, height: int) -> Marks:
    """None are found in the binary formats, .xls and .xlsb."""
    if source.head(2) != b"PK":
        return Marks()
    with source.open() as file, zipfile.ZipFile(file) as archive:
        members = archive.namelist()
        if "content.xml" in members:
            return _open_document(archive, sheet, height)
        if (member := _member(archive, sheet)) in members:
            return Marks(_hidden_rows(archive, member))
    return Marks()


def _member(archive: zipfile.ZipFile, sheet: str) -> str:
    book, links = "xl/workbook.xml", "xl/_rels/workbook.xml.rels"
    if not {book, links} <= set(archive.namelist()):
        return ""
    pages = ElementTree.fromstring(archive.read(book)).iterfind(".//{*}sheet")
    own = next((page.attrib for page in pages if page.get("name") == sheet), {})
    ids = [value for key, value in own.items() if key.endswith("}id")]
    for link in ElementTree.fromstring(archive.read(links)):
        if link.get("Id") in ids:
            return posixpath.normpath(posixpath.join("/xl", link.get("Target", ""))).lstrip("/")
    return ""


def _hidden_rows(archive: zipfile.ZipFile, member: str) -> set[int]:
    rows = set()
    with archive.open(member) as xml:
        rest = b""
        while block := xml.read(1 << 22):
            text, rest = rest + block, block[-500:]
            for tag in _HIDDEN_ROW.findall(text) if b"hidden=" in text else ():
                if number := re.search(rb"""\sr=["']([0-9]+)""", tag):
                    rows.add(int(number[1]) - 1)
    return rows


def _open_document(archive: zipfile.ZipFile, sheet: str, height: int) -> Marks:
    marks, row, inside = Marks(), 0, False
    with archive.open("content.xml") as xml:
        for event, element in ElementTree.iterparse(xml, ("start", "end")):
            if element.tag == f"{_TABLE}table":
                if inside:
                    break
                inside = event == "start" and element.get(f"{_TABLE}name") == sheet
            elif element.tag == f"{_TABLE}table-row" and event == "end":
                if inside:
                    repeats = _count(element, "rows-repeated")
                    if element.get(f"{_TABLE}visibility", "visible") != "visible":
                        marks.hidden.update(range(row, min(row + repeats, height)))
                    marks.merges += _spans(element, row)
                    row += repeats
                element.clear()
    return marks


def _spans(cells: ElementTree.Element, row: int) -> list[Merge]:
    merges, column = [], 0
    for cell in cells:
        down, across = _count(cell, "rows-spanned"), _count(cell, "columns-spanned")
        if down * across > 1:
            merges.append(((row, column), (row + down - 1, column + across - 1)))
        column += _count(cell, "columns-repeated")
    return merges


def _count(element: ElementTree.Element, what: str) -> int:
    return int(element.get(f"{_TABLE}number-{what}", 1))
