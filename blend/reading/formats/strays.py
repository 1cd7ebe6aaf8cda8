"""What a failed download leaves under the name of a table: a web page, a message or a pointer."""

import html
import re
from collections.abc import Sequence
from http import HTTPStatus
from itertools import islice, pairwise

from blend.data import words
from blend.errors import InputError
from blend.reading import numbers
from blend.reading.formats import printed

START = 1 << 13
_SEPARATORS = ",;\t|"
_PAGE_TAG = re.compile(r"<(\?xml|!doctype|(html|head|body|title|h1|script|error)[\s>])", re.I)
_ELEMENT = re.compile(r"\s*(<!--|<([\w:.-]+)(\s[^<>]*)?>.*</[\w:.-]+>)", re.S)
_PHRASES = "|".join(re.escape(status.phrase) for status in HTTPStatus if status >= 400)
_TROUBLE = re.compile(
    r"\b(error|denied|blocked|refused|expired|invalid|timed out|timeout|proxy|upstream|traceback|"
    rf"{_PHRASES})\b|^HTTP/[0-9]|^[45][0-9]{{2}}:? \D+ \D+$|^\D+ \D+ [45][0-9]{{2}}$",
    re.I,
)
_LAST_WORDS = re.compile(rf'[\r\n]([45][0-9]{{2}}:? ({_PHRASES})|\{{ ?"error".*\}})\s*\Z', re.I)


def check_markup(name: str, start: str, end: str) -> None:
    if start.startswith("version https://git-lfs"):
        raise InputError("format.lfs", file=name)
    if "<" in start and (_ELEMENT.match(start) or _has_page(start, start)):
        raise InputError("format.page", file=name, said=_gist(start))
    page_at_end = end.rstrip().endswith(">") and _has_page(end, start)
    if page_at_end or _LAST_WORDS.search(end[-500:]):
        raise InputError("format.page_at_end", file=name)


def _has_page(text: str, start: str) -> bool:
    """A tag in a cell of a table is only a note."""
    return any(_is_outside_cells(text, tag, start) for tag in islice(_PAGE_TAG.finditer(text), 20))


def _is_outside_cells(text: str, tag: re.Match[str], start: str) -> bool:
    before = text[: tag.start()]
    if before.count('"') % 2:
        return False
    lead = re.split("[\r\n]", before)[-1]
    if not lead.strip():
        return True
    line = lead + text[tag.start() :].splitlines()[0]
    others = [other for other in start.splitlines() if other != line]
    return not any(
        mark in lead and any(other.count(mark) == line.count(mark) for other in others)
        for mark in _SEPARATORS
    )


def _gist(page: str) -> str:
    heading = re.search(r"<(title|h1|message)[^<>]*>([^<]+)", page, re.I)
    said = heading[2] if heading else re.sub("<[^<>]*>", " ", page)
    return " ".join((html.unescape(said).strip() or page).split())[:80]


def check_message(name: str, start: str) -> None:
    """Refuses a short text that has no two rows alike, and reads as a complaint or as prose."""
    lines = [printed.values_in(line) for line in start.splitlines() if line.strip()]
    if len(start) >= START or not lines or _has_rows(lines):
        return
    prose = all(re.search(r"[^\W\d_]{2,}(,? [^\W\d_]+){3}", line) for line in lines)
    if prose or _TROUBLE.search(start):
        raise InputError("format.message", file=name, said=" ".join(start.split())[:80])


def _has_rows(lines: Sequence[str]) -> bool:
    for mark in _SEPARATORS:
        rows = [[cell.strip(' "') for cell in line.split(mark)] for line in lines if mark in line]
        if any(map(_shows_table, rows)):
            return True
        if any(len(a) == len(b) and any(map(_is_value, b)) for a, b in pairwise(rows)):
            return True
    for upper, lower in pairwise(line.split() for line in lines):
        values = [i for i, cell in enumerate(lower) if _is_value(cell)]
        # 'Status: 404' states a fact, and is no part.
        if not values or (lower[0].endswith(":") and lower[-1].isdigit()):
            continue
        if len(values) == len(lower):
            return True
        if len(upper) == len(lower):
            measured = any(_is_value(upper[i]) or "." in lower[i][:-1] for i in values)
            if measured or any(map(words.is_heading, upper)):
                return True
    return False


def _is_value(cell: str) -> bool:
    cell = printed.value(cell)
    return numbers.is_number(cell) or words.is_label_word(cell)


def _shows_table(row: Sequence[str]) -> bool:
    """A whole number may be the code of an error, and 'failed' the end of a sentence."""
    if any(numbers.is_number(cell) and not cell.isdigit() for cell in map(printed.value, row)):
        return True
    terse = all(len(cell.split()) < 4 for cell in row)
    return any(words.is_heading(cell) or (terse and words.is_label_word(cell)) for cell in row)
