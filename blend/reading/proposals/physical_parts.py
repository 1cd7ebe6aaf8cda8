"""Which rows are of the same physical part."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from blend.data import words
from blend.data.as_read import InName
from blend.data.dataset import Categories, Finding
from blend.data.roles import GROUP, PART
from blend.reading import clues
from blend.reading.labels import Labels
from blend.reading.options import NONE, Options
from blend.reading.proposals import descriptions, ids
from blend.reading.proposals.proposal import Proposal
from blend.reading.table import Cells, Table
from blend.text import Message

_MOST_ROWS = 50
"""With more rows to each of its values, a column names a product and not a part."""
_MOST_ENDINGS = 12
_MOST_COLUMNS = 40
_FEWEST_PARTS = 6
_EXTENSION = r"\.[A-Za-z][A-Za-z0-9]{1,3}$"
_VIEWS = (
    "cam|camera|view|top|bottom|side|front|back|rear|left|right|roi|region|crop|shot|angle|カメラ"
)
_RUNS = "run|rep|repeat|trial|try"
IN_NAME: dict[InName, str] = {
    "word": rf"(?i)(^|[-_ ./\\])({_VIEWS}|{_RUNS})([-_]?[0-9][0-9]?|[a-d])?([-_ ./\\]|$)",
    "head": rf"(?i)[-_ .]({_VIEWS}|{_RUNS})([-_]?[0-9][0-9]?|[a-d])?[-_ .][^/\\]*$",
    "last": r"[-_. #][^-_. #/\\]{1,8}$",
}
"""What is taken out of a row's name, without its extension, to leave the part's."""


@dataclass(frozen=True, eq=False)
class Parts:
    column: str
    of_row: Categories
    in_name: InName | None = None

    @property
    def repeat(self) -> bool:
        return len(self.of_row.categories) < len(self.of_row)


def without_view(names: pa.ChunkedArray, how: InName) -> pa.ChunkedArray:
    stems = pc.replace_substring_regex(names, _EXTENSION, "")
    return pc.utf8_trim(pc.replace_substring_regex(stems, IN_NAME[how], "_"), "_")


def parts(
    table: Table,
    options: Options,
    id_name: str | None,
    taken: Collection[str | None],
    truth: Labels | None,
) -> Proposal[Parts | None]:
    chosen = options.roles.get(PART.name)
    # Without labels nothing is counted, and every row gets a verdict of its own.
    sought = options.rows == "views" or (options.rows and options.labelled)
    if chosen == NONE or not (chosen or truth or sought):
        return Proposal(None)
    if chosen:
        name = table.need(chosen, PART.option)
        found = next(
            _readings(table, name, options, truth, sure=True),
            Parts(name, _keys(table, table[name].text, truth)),
        )
    else:
        named = [n for n in table.columns if n in words.PART and n not in (*taken, id_name)]
        columns = [*named, *([id_name] if id_name and id_name not in words.TIME else [])]
        readings = (
            p
            for name in columns
            for p in _readings(
                table, name, options, truth, sure=options.rows is not None and name == id_name
            )
        )
        others = _alike_rows(table, {*taken, *columns}, truth)
        if (first := next(chain(readings, others), None)) is None:
            unheeded = Finding("unheeded", Message("finding.no_repeats"))
            return Proposal(None, (unheeded,) if options.rows and not options.earlier else ())
        found = first
    return Proposal(found, tuple(_evidence(found, options, truth)))


def _readings(
    table: Table, name: str, options: Options, truth: Labels | None, *, sure: bool
) -> Iterator[Parts]:
    """How this column could make parts of several rows. If `sure`, the user has said it does."""
    cells = table[name]
    if ids.collapsed(name, cells) or cells.empty or (cells.numeric and not cells.whole_numbers):
        return
    if options.earlier and (how := options.earlier.part_in_name):
        yield Parts(name, _keys(table, without_view(cells.text, how), truth), how)
        return
    if (
        _repeats(cells.text)
        and (found := Parts(name, _keys(table, cells.text, truth))).repeat
        and (sure or _plausible(found))
    ):
        yield found
    for how in IN_NAME if not cells.numeric else ():
        if endings := _endings(cells, how):
            found = Parts(name, _keys(table, without_view(cells.text, how), truth), how)
            if found.repeat and (sure or (_plausible(found) and _borne_out(found, endings, truth))):
                yield found


def _alike_rows(
    table: Table, taken: Collection[str | None], truth: Labels | None
) -> Iterator[Parts]:
    """Under any heading, a column names parts if its rows share their fate, or a set of cameras."""
    views = [
        cells
        for name, cells in table.columns.items()
        if name in words.VIEW and (cells.whole_numbers or not cells.numeric)
    ]
    for name, cells in list(table.columns.items())[:_MOST_COLUMNS]:
        could_name = clues.is_id_name(name, cells) if cells.numeric else not cells.measured
        described = clues.is_context(name) or name in words.DEFECT_TYPE or name in words.TIME
        if name in taken or described or not could_name or len(set(cells.sample)) < _FEWEST_PARTS:
            continue
        if (
            ids.collapsed(name, cells)
            or not _repeats(cells.text)
            or 10 * cells.text.null_count > len(cells)
        ):
            continue
        found = Parts(name, _keys(table, cells.text, truth))
        # A column of remarks goes with the label too, but one of its values takes many rows.
        sizes = np.bincount(found.of_row.codes)
        several = sizes.mean() >= 1.5 and sizes.max() <= min(_MOST_ROWS, len(cells) / 10)
        if several and (
            _share_fate(found.of_row, truth) or any(_one_each(found.of_row, view) for view in views)
        ):
            yield found


def _share_fate(of_row: Categories, truth: Labels | None) -> bool:
    """Whether far more pairs of one value's rows are both NG than chance would give."""
    if truth is None or not 0 < (share := np.mean(truth.ng[truth.known])) < 1:
        return False
    codes = of_row.codes[truth.known]
    rows, ng = np.bincount(codes), np.bincount(codes, truth.ng[truth.known])
    both, pairs = float(ng @ (ng - 1)), float(ng @ (rows - 1))
    return both >= _FEWEST_PARTS and both / pairs > (1 + share) / 2


def _one_each(of_row: Categories, view: Cells) -> bool:
    kinds = len(view.levels.categories)
    pairs = of_row.codes.astype(np.int64) * (kinds + 1) + view.levels.codes
    return 1 < kinds <= _MOST_ENDINGS and len(pd.unique(pairs)) >= 0.95 * len(pairs)


def _repeats(names: pa.ChunkedArray) -> bool:
    # Ids that only rise, as serial numbers do, cannot repeat, and that is far quicker to see.
    rising = names.null_count == 0 and pc.all(pc.less(names[:-1], names[1:])).as_py() is not False
    return not rising and pc.count_distinct(names).as_py() < len(names) - names.null_count


def _endings(cells: Cells, how: InName) -> set[str]:
    """What the pattern takes out of the names, if that is only a few different pieces."""
    pattern = IN_NAME["word" if how == "head" else how]
    spread = cells.text.take(np.linspace(0, len(cells) - 1, min(len(cells), 600)).astype(np.int64))
    stems = [
        re.sub(_EXTENSION, "", name) for name in {*cells.sample, *spread.drop_null().to_pylist()}
    ]
    found = [match[0].strip("-_ ./\\#") for stem in stems if (match := re.search(pattern, stem))]
    return (
        set(found)
        if 2 * len(found) > len(stems) and 2 <= len(set(found)) <= _MOST_ENDINGS
        else set()
    )


def _plausible(found: Parts) -> bool:
    count = len(found.of_row.categories)
    return len(found.of_row) <= _MOST_ROWS * count and (found.in_name is None or count >= 3)


def _borne_out(found: Parts, endings: set[str], truth: Labels | None) -> bool:
    """A camera's name speaks for itself. L01_1 to L01_9 may as well be the nine parts of a lot."""
    if found.in_name == "word" and any(re.match(f"(?i){_VIEWS}", ending) for ending in endings):
        return True
    names = found.of_row.categories
    if len(names) <= len(endings) or not names[:50].str.contains("[0-9]").all():
        return False
    agree = _labels_agree(found.of_row, truth)
    return len(endings) <= 6 if agree is None else agree


def _labels_agree(of_row: Categories, truth: Labels | None) -> bool | None:
    """Whether a part that is NG in one row is NG in all. None where the labels cannot tell."""
    if truth is None or not 0 < np.count_nonzero(truth.ng) < np.count_nonzero(truth.known):
        return None
    codes = of_row.codes[truth.known]
    rows, ng = np.bincount(codes), np.bincount(codes, truth.ng[truth.known])
    telling = (rows > 1) & (ng > 0)
    return bool(np.mean(ng[telling] == rows[telling]) >= 0.8) if telling.any() else None


def _keys(table: Table, names: pa.ChunkedArray, truth: Labels | None) -> Categories:
    """Products, and lots that count from 1 again, use the same names for other parts."""
    if names.null_count:
        numbered = pc.cast(pa.array(np.arange(1, len(names) + 1)), pa.string())
        names = pc.coalesce(names, pc.binary_join_element_wise("row", numbered, " "))
    keys = Cells(names, str).levels
    for name, cells in table.columns.items():
        of_lots = (
            name in words.LOT
            or (name == words.SOURCE and table.stacked)
            or (name in words.TIME and clues.is_date(cells))
        )
        if name in words.KIND or (of_lots and not _same_parts(keys, names, truth)):
            context = descriptions.levels(GROUP, cells)
            longer = pc.binary_join_element_wise(
                pc.fill_null(pa.array(context).cast(pa.string()), ""), names, "/"
            )
            if len((refined := Cells(longer, str).levels).categories) > len(keys.categories):
                keys, names = refined, longer
    return keys


def _same_parts(keys: Categories, names: pa.ChunkedArray, truth: Labels | None) -> bool:
    """Whether a name that recurs in another lot is the same part, inspected again."""
    agree = _labels_agree(keys, truth)
    counted = all(re.fullmatch("[0-9]{1,4}", name) for name in names[:50].to_pylist())
    return not counted if agree is None else agree


def _evidence(found: Parts, options: Options, truth: Labels | None) -> Iterator[Finding]:
    if not found.repeat:
        return
    of_row = found.of_row
    example = of_row.categories[int(np.bincount(of_row.codes).argmax())]
    figures = {
        "rows": len(of_row),
        "n": len(of_row.categories),
        "column": found.column,
        "example": example,
    }
    code = options.rows or "several_rows"
    yield Finding(code, Message(f"finding.{code}", **figures), found.column)
    if truth is not None and options.rows != "views":
        ng, ok = (
            np.unique(of_row.codes[truth.known & (truth.ng == side)]) for side in (True, False)
        )
        if len(both := np.intersect1d(ng, ok)):
            said = Message(
                "finding.conflicting_labels", n=len(both), names=of_row.categories[both[:3]]
            )
            yield Finding("conflicting_labels", said, found.column)
