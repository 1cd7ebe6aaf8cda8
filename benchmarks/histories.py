"""Long histories of lots for one rule, each of which takes another way through the ledger."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

import blend


@dataclass(frozen=True)
class History:
    size: int = 500
    ng_share: float = 0.1
    ng_mean: float = 5.0
    between_lots: float = 0.0
    """The standard deviation of the lots' means. That of the parts is 1."""
    first_size: int = 2000
    threshold: float | None = 2.5
    """None leaves it to the limits."""
    limits: dict = field(default_factory=lambda: {"max_escape": 0.02})
    columns: tuple[str, ...] = ("serial", "label", "score")
    corrected: bool = False
    """Every seventh lot has a corrected label."""

    def lot(self, number, folder):
        """Writes a lot's file. The rule is made on number 0."""
        rng, size = np.random.default_rng(number), self.size if number else self.first_size
        ng = rng.permutation(size) < size * self.ng_share
        shift = rng.normal(0, self.between_lots) if number else 0
        table = {
            "serial": [f"L{number}-{row:05}" for row in range(size)],
            "time": pd.Timestamp(2026, 1, 1)
            + pd.to_timedelta(number * 10**4 + np.arange(size), "s"),
            "label": np.where(ng, "NG", "OK"),
            "defect_type": np.where(ng, rng.choice(["crack", "dent", "stain"], size), ""),
            "score": (rng.normal(size=size) + ng * self.ng_mean + shift).round(5),
        }
        path = Path(folder) / f"lot{number}.csv"
        pd.DataFrame(table).to_csv(path, columns=self.columns, index=False)
        return path

    def rule(self, folder):
        data = blend.load(self.lot(0, folder))
        return blend.fit(data, threshold=self.threshold, **self.limits).rule


HISTORIES = {
    "met, lots of 100": History(100),
    "met, lots of 500": History(),
    "met, lots of 2,000": History(2000),
    "not proven": History(ng_share=0.02, ng_mean=8, limits={"max_escape": 0.001}),
    "not met": History(ng_mean=3, limits={"max_escape": 0.02, "max_overkill": 0.02}),
    "provisional": History(100, first_size=200, threshold=None, limits={"max_escape": 0.001}),
    "lots differ": History(between_lots=0.5, ng_mean=4.85),
    "limits by type": History(
        limits={"max_escape": 0.02, "max_escape_by_type": {"crack": 0.01}},
        columns=("serial", "label", "defect_type", "score"),
    ),
    "corrected labels": History(corrected=True),
    "with times": History(columns=("serial", "time", "label", "score")),
}
