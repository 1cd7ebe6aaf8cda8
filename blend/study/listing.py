"""Parts in the order in which a gallery shows them. The browser asks for a few at a time."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from blend.arrays import Counts, Floats, Mask
from blend.data.dataset import Dataset
from blend.pictures.albums import Album, contested
from blend.rules.formulas import Formula, own_scores, ranking
from blend.text import text

_MOST_COLUMNS = 60


@dataclass(frozen=True, eq=False)
class Listing:
    data: Dataset
    make_shelves: Callable[[], Mapping[str, Counts]]
    """Each shelf is some rows, in order. Sorting waits until the browser asks."""
    make_figures: Callable[[], Floats]
    """The figure under each part."""
    figure: str = "score"
    beside: tuple[Dataset, ...] = ()
    """Other parts of the study, whose pictures must not be taken for those of these."""

    @classmethod
    def of(
        cls, data: Dataset, shelves: Mapping[str, Counts], figures: Floats, figure: str = "score"
    ) -> "Listing":
        return cls(data, lambda: shelves, lambda: figures, figure)

    @classmethod
    def ranked(
        cls, data: Dataset, scores: Callable[[], Floats], own: Callable[[], Floats]
    ) -> "Listing":
        """Each class from its lowest score up, so that a count at a threshold is a place in it."""

        def shelves() -> dict[str, Counts]:
            values, sides = scores(), {"ng": data.labels, "ok": ~data.labels}
            found = {name: np.flatnonzero(members) for name, members in sides.items()}
            return {name: rows[np.argsort(values[rows])] for name, rows in found.items()}

        return cls(data, shelves, own)

    @classmethod
    def under(cls, formula: Formula, data: Dataset) -> "Listing":
        return cls.ranked(
            data, lambda: ranking(formula, data.columns), lambda: own_scores(formula, data.columns)
        )

    @cached_property
    def shelves(self) -> Mapping[str, Counts]:
        return self.make_shelves()

    @cached_property
    def _figures(self) -> Floats:
        return self.make_figures()

    @cached_property
    def _contested(self) -> set[str]:
        return contested(self.data, *self.beside)

    def cards(self, rows: Counts, album: Album | None) -> list[dict[str, Any]]:
        parts, figures = self.data.take(rows), self._figures[rows]
        views = album.views(parts, self._contested) if album else [[]] * len(rows)
        labels = [None] * len(rows) if parts.ng is None else np.where(parts.ng, "NG", "OK").tolist()
        kinds = parts.defect_type
        types = (
            [""] * len(rows)
            if kinds is None
            else pd.Series(kinds).astype("string").fillna("").tolist()
        )
        style = ".0%" if self.figure == "doubt" else ".4g"
        return [
            {
                "row": int(rows[n]),
                "name": str(parts.ids[n]),
                "label": labels[n],
                "type": types[n],
                "figure": format(figures[n], style) if np.isfinite(figures[n]) else "",
                "views": views[n],
            }
            for n in range(len(rows))
        ]

    def card(self, row: int, album: Album | None) -> dict[str, Any]:
        return self.cards(np.array([row]), album)[0]

    def details(self, row: int) -> list[tuple[str, str]]:
        """Each model's score, and then all other columns of that part."""
        part = self.data.take(np.array([row]))
        cells = part.listed(
            None, {**part.scores, **dict(list(part.features.items())[:_MOST_COLUMNS])}
        )
        codes = np.zeros(0) if self.data.part is None else self.data.part.codes
        if len(codes) and (rows := np.count_nonzero(codes == codes[row])) > 1:
            cells[text("gallery.rows")] = rows
        return [
            (str(name), f"{value:.7g}" if isinstance(value, float) else str(value))
            for name, value in cells.astype(object).iloc[0].dropna().items()
        ]

    @classmethod
    def partly(
        cls, data: Dataset, own: Floats, sign: float, open_: Mask, flagged: Mask
    ) -> "Listing":
        """A threshold on `own` decides the `open_` parts. The others lie beyond the ends."""
        return cls.ranked(
            data,
            lambda: np.where(open_, own, np.where(flagged, np.inf, -np.inf)),
            lambda: sign * own + 0.0,
        )
