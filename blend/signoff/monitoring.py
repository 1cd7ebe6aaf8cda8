"""A released rule over production lots: its control chart, and what has changed."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from blend.analysis.lot_figures import LotFigures
from blend.analysis.result import Result
from blend.analysis.signals import Signal, signals
from blend.arrays import Mask
from blend.data.dataset import Finding
from blend.roc.p_chart import PChart
from blend.rules.rule import Rule
from blend.signoff.judging import carried_verdict
from blend.signoff.verdict import Verdict

_FEW_LOTS = 5


@dataclass(frozen=True, eq=False)
class Monitoring(Result):
    rule: Rule
    lots: tuple[LotFigures, ...]
    new: frozenset[str]
    """The lots that have just come. Only those can raise the alarm."""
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
        carried = carried_verdict(self.rule)
        return bool(
            carried and carried.status == "met" and self.verdict and self.verdict.status != "met"
        )

    @property
    def alarm(self) -> bool:
        return self.broken or any(
            lot.name in self.new and each for lot, each in zip(self.lots, self.signals, strict=True)
        )

    @property
    def broken(self) -> bool:
        return self.verdict is not None and self.verdict.status == "not met"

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
        """From the lots before the first change, if there are any."""
        names = [lot.name for lot in self.lots]
        first = min((names.index(signal.since) for signal, *_ in self.changes), default=len(names))
        ordinary = self.lots[: first or _FEW_LOTS]
        chart = PChart.laney(*np.array([(lot.rejected, lot.parts) for lot in ordinary]).T)
        # A few lots can be alike by luck, which must not narrow the limits.
        few = len(ordinary) < _FEW_LOTS
        return replace(chart, sigma_z=max(chart.sigma_z, 1.0)) if few else chart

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
