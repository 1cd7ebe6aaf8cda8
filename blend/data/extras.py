"""The columns that have no role. They stay with their parts, for every list and download."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd
import pyarrow as pa

from blend.arrays import Counts


@dataclass(frozen=True, eq=False)
class Extras:
    """Folds take parts far more often than anyone lists them, so taking only notes the rows."""

    cells: Mapping[str, pa.ChunkedArray] = field(default_factory=dict)
    rows: Counts | None = None

    def take(self, rows: Counts) -> "Extras":
        if not self.cells:
            return self
        return Extras(self.cells, rows if self.rows is None else self.rows[rows])

    def only(self, name: str) -> "Extras":
        return Extras({name: self.cells[name]}, self.rows)

    def arrays(self) -> dict[str, pa.ChunkedArray]:
        return {
            name: cells if self.rows is None else cells.take(self.rows)
            for name, cells in self.cells.items()
        }

    def columns(self) -> dict[str, Any]:
        return {name: pd.arrays.ArrowExtensionArray(cells) for name, cells in self.arrays().items()}
