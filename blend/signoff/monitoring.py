"""A released rule over production lots: its control chart, and what has changed."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, cast

import numpy as np
import pandas as pd
from msgspec import structs

from blend.analysis.result import Result
from blend.analysis.signals import LotFigures, Signal, figures, signals
from blend.arrays import Mask
from blend.data import words
from blend.data.dataset import Dataset, Finding
from blend.data.unique_names import distinct
from blend.errors import InputError
from blend.roc.p_chart import PChart
from blend.rules.rule import Rule
from blend.signoff.applying import check_texts, own_product
from blend.signoff.drift import in_order
from blend.signoff.verdict import Verdict
from blend.signoff.verify import own_verdict
from blend.text import text

MOST_LOTS = 5000
_FEWEST_FOR_LIMITS = 5


def _one_name(data: Dataset) -> str:
    """A file of one lot may say which in a column."""
    for name, cells in data.extras.arrays().items():
        if name in words.LOT and len(values := cells.unique().drop_null()) == 1:
            return str(values[0].as_py())
    return re.sub(r"(\.[A-Za-z]\w{1,6})+$", "", data.name)


def lots_in(rule: Rule, data: Dataset, *, alone: bool) -> list[LotFigures]:
    """Among other files, one that only runs past midnight is still one lot."""
    check_texts(rule, parts := own_product(rule, data.whole or data))
    lots, by_day = parts.group, any(note.code == "lots" for note in data.notes)
    if not len(parts):
        raise InputError("monitor.other_product", name=data.name)
    if lots is None or (by_day and len(lots.categories) < 3 and not alone):
        return figures(rule, {_one_name(parts): parts})
    if len(lots.categories) > MOST_LOTS:
        raise InputError("monitor.too_many", name=data.name, most=MOST_LOTS)
    names = [*map(str, lots.categories), text("breakdown.blank")]
    rows = pd.Series(lots.codes).groupby(lots.codes, sort=False).indices
    mixed = np.count_nonzero(np.diff(lots.codes)) >= len(rows)
    first_seen = sorted(
        rows, key=lambda code: (names[cast(int, code)] if mixed else "", rows[code][0])
    )
    return figures(
        rule, {names[cast(int, code)]: parts.take(np.asarray(rows[code])) for code in first_seen}
    )


def _in_time(files: Sequence[Sequence[LotFigures]]) -> list[LotFigures]:
    """By their times; else by the numbers in names that are otherwise alike; else as given."""
    lots = [lot for file in files for lot in file]
    names, times = [lot.name for lot in lots], [lot.time for lot in lots]
    alike = len({re.sub(r"\d+", "0", name) for name in names}) == 1 and len(set(names)) == len(
        names
    )
    # One file's own order of lots holds, unless it is only that of the alphabet.
    listed = any(
        len(file) > 1 and [e.name for e in file] != sorted(e.name for e in file) for file in files
    )
    dated = all(re.search(r"\d{4}", time) for time in times)
    if lots and (dated or (alike and not listed)):
        places = in_order(pd.Series(times if dated else names))
        lots = [lots[place] for place in np.argsort(places, kind="stable")]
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


@dataclass(frozen=True, eq=False)
class Monitoring(Result):
    rule: Rule
    lots: tuple[LotFigures, ...]
    new: int
    """How many of the last lots have just come. Only those can raise the alarm."""
    verdict: Verdict | None = None
    """With the audited parts, if there are any."""
    findings: tuple[Finding, ...] = ()

    @cached_property
    def signals(self) -> list[list[Signal]]:
        return signals(self.rule, self.lots)

    @property
    def alarms(self) -> Mask:
        return np.array([bool(each) for each in self.signals], np.bool_)

    @property
    def withdrawn(self) -> bool:
        carried = own_verdict(self.rule)
        return bool(
            carried and carried.status == "met" and self.verdict and self.verdict.status != "met"
        )

    @property
    def alarm(self) -> bool:
        broken = self.verdict is not None and self.verdict.status == "not met"
        return broken or bool(self.alarms[len(self.lots) - self.new :].any())

    @property
    def changes(self) -> list[tuple[Signal, str, str]]:
        """Each once, in its latest words, with the lots of its first and its last alarm."""
        found: dict[tuple[object, ...], tuple[Signal, str, str]] = {}
        for lot, each in zip(self.lots, self.signals, strict=True):
            for signal in each:
                key = signal.kind, signal.column, signal.since
                found[key] = signal, found[key][1] if key in found else lot.name, lot.name
        return list(found.values())

    @cached_property
    def chart(self) -> PChart:
        """From the lots before the first change, if there are enough."""
        names = [lot.name for lot in self.lots]
        first = min((names.index(signal.since) for signal, *_ in self.changes), default=len(names))
        ordinary = self.lots[: max(first, _FEWEST_FOR_LIMITS)]
        return PChart.laney(*np.array([(lot.rejected, lot.parts) for lot in ordinary]).T)

    def table(self) -> pd.DataFrame:
        rows = [(lot.name, lot.time, lot.parts, lot.rejected, lot.reviewed) for lot in self.lots]
        table = pd.DataFrame(rows, columns=["lot", "time", "parts", "rejected", "review"])
        low, high = self.chart.limits(table["parts"].to_numpy())
        rate = table["rejected"] / table["parts"]
        return table.assign(reject_rate=rate, lower_limit=low, upper_limit=high, alarm=self.alarms)

    def summary(self) -> dict[str, Any]:
        lots = [
            {**row, "signals": [signal.summary() for signal in each]}
            for row, each in zip(self.table().to_dict("records"), self.signals, strict=True)
        ]
        return {
            "alarm": self.alarm,
            "lots": lots,
            "changes": [
                s.summary() | {"first_alarm": first, "last_alarm": last}
                for s, first, last in self.changes
            ],
            "centre": self.chart.centre,
            "sigma_z": self.chart.sigma_z,
            "status": self.verdict and self.verdict.status,
            "withdrawn": self.withdrawn,
        }
