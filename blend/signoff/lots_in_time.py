"""Which parts of production files make a lot, and in which order the lots were made."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
from msgspec import structs

from blend.analysis.lot_figures import LotFigures, figures
from blend.arrays import Floats
from blend.data import words
from blend.data.dataset import Categories, Dataset
from blend.data.days import days, times_of
from blend.data.unique_names import distinct
from blend.errors import InputError
from blend.rules.rule import Rule
from blend.signoff.applying import check_texts, own_product
from blend.signoff.drift import in_order
from blend.text import english

MOST_LOTS = 5000


def _one_name(data: Dataset) -> str:
    """A file of one lot may say which in a column."""
    for name, cells in data.extras.arrays().items():
        if name in words.LOT and len(values := cells.unique().drop_null()) == 1:
            return str(values[0].as_py())
    return re.sub(r"(\.[A-Za-z]\w{1,6})+$", "", data.name)


def _by_day(parts: Dataset) -> "Categories | None":
    if (times := times_of(parts)) is None:
        return None
    glance = days(times.iloc[np.linspace(0, len(times) - 1, 50).astype(int)])
    found = days(times) if glance is not None and glance.nunique() > 1 else None
    return None if found is None else pd.Categorical(found)


def lots_in(rule: Rule, data: Dataset, *, alone: bool) -> list[LotFigures]:
    """Among other files, one that only runs past midnight is still one lot."""
    check_texts(rule, parts := own_product(rule, data.whole or data))
    if not len(parts):
        raise InputError("monitor.other_product", name=data.name)
    by_day = parts.group is None or any(note.code == "lots" for note in data.notes)
    lots = _by_day(parts) if parts.group is None else parts.group
    if lots is None or (by_day and len(lots.categories) < 3 and not alone):
        return figures(rule, {_one_name(parts): parts})
    if len(lots.categories) > MOST_LOTS:
        raise InputError("monitor.too_many", name=data.name, most=MOST_LOTS)
    names = np.array([*map(str, lots.categories), english("breakdown.blank")], object)[lots.codes]
    rows = pd.Series(names).groupby(names, sort=False).indices
    mixed = np.count_nonzero(np.diff(lots.codes)) >= len(rows)
    order = sorted(rows, key=lambda name: (str(name) if mixed else "", rows[name][0]))
    return figures(rule, {str(name): parts.take(np.asarray(rows[name])) for name in order})


def _places_by_name(names: Sequence[str]) -> Floats:
    """In KW52_2026 the year counts first."""
    year_last = [re.fullmatch(r"(\D*\d\d?\D+)(20\d\d)\D*", name) for name in names]
    turned = [f"{match[2]} {match[1]}" for match in year_last if match]
    return in_order(pd.Series(turned if len(turned) == len(names) else names))


def _in_time(files: Sequence[Sequence[LotFigures]]) -> list[LotFigures]:
    """By their times; else by the numbers in names that are otherwise alike; else as given."""
    lots = [lot for file in files for lot in file]
    names, times = (
        [lot.name for lot in lots],
        pd.Series([lot.time or None for lot in lots], dtype="string[pyarrow]"),
    )
    alike = len({re.sub(r"\d+", "0", name) for name in names}) == 1 and len(set(names)) == len(
        names
    )
    # One file's own order of lots holds, unless it is only that of the alphabet.
    listed = any([e.name for e in file] != sorted(e.name for e in file) for file in files)
    if times.notna().all() and (dates := days(times)) is not None:
        return [lots[place] for place in np.lexsort((in_order(times), in_order(dates)))]
    if alike and not listed:
        return [lots[place] for place in np.argsort(_places_by_name(names), kind="stable")]
    return lots


def in_time(files: Sequence[Sequence[LotFigures]]) -> list[LotFigures]:
    """A lot that goes on in the next file is one lot."""
    whole_files = {id(file[0]) for file in files if len(file) == 1}
    lots: list[LotFigures] = []
    for lot in _in_time(files):
        goes_on = lots and lots[-1].name == lot.name and not {id(lots[-1]), id(lot)} <= whole_files
        lots.append(lots.pop() + lot if goes_on else lot)
    names = distinct(lot.name for lot in lots)
    return [structs.replace(lot, name=name) for lot, name in zip(lots, names, strict=True)]
