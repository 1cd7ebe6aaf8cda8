"""Measuring many sums of terms on one dataset."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from blend.arrays import Floats, Mask
from blend.data.dataset import Dataset
from blend.methods.settings import Aim
from blend.rules.terms import Term
from blend.text import Message
from blend.workers import Progress, each

# Bounds the memory that precomputed terms take, whatever the number of parts.
_TILE_VALUES = 50_000_000
_SORTED_VALUES = 200_000
_IN_CACHE = 200_000


class Sums:
    """The dataset's scores with the rarer class first, ready to be blended."""

    def __init__(self, data: Dataset, aim: Aim, near: Sequence[Term] = ()) -> None:
        self.aim = aim
        self.ng_is_rare = data.n_ng <= data.n_ok
        rare = data.labels == self.ng_is_rare
        common = np.flatnonzero(~rare)
        if near and len(common) > _IN_CACHE:
            # In the order of a typical blend, neighbours look up neighbouring buckets.
            typical = sum(term.values(data.scores) for term in near)
            common = common[np.argsort(np.take(typical, common))]
        rows = np.append(np.flatnonzero(rare), common)
        self.n, self.n_rare = len(rows), len(rows) - len(common)
        self.scores = {model: values[rows] for model, values in data.scores.items()}

    def of(self, terms: Sequence[Term | None]) -> Floats:
        """The terms' total, added in order as a formula adds them. None is a dropped model."""
        values = (term.values(self.scores) for term in terms if term is not None)
        if (total := next(values, None)) is None:
            return np.zeros(self.n)
        for more in values:
            total += more
        return total

    def table(self, terms: Sequence[Term | None]) -> tuple[Floats, Floats]:
        """A row of values for each term: the rare parts', and the common parts'."""
        rare = np.empty((len(terms), self.n_rare))
        common = np.empty((len(terms), self.n - self.n_rare))

        def fill(row: int) -> None:
            rare[row], common[row] = np.split(self.of([terms[row]]), [self.n_rare])

        for _ in (each if self.n > 20_000 else map)(fill, range(len(terms))):
            pass
        return rare, common

    def merits(self, base: Floats, table: tuple[Floats, Floats], rows: Sequence[int]) -> Floats:
        """The aim's merit of `base` plus each of the table's rows."""
        m = self.n_rare
        if self.aim.kind != "auc":
            blends = ((base[m:] + table[1][row], base[:m] + table[0][row]) for row in rows)
            way = 1 if self.ng_is_rare else -1
            return np.array([self.aim.merit(*blend[::way]) for blend in blends])
        from blend.roc.pairs import count_pairs  # Numba is slow to import

        counts, step = [], max(_SORTED_VALUES // m, 1)
        for start in range(0, len(rows), step):
            some = np.asarray(rows[start : start + step])
            rare = table[0][some]
            rare += base[:m]
            counts.append(count_pairs(rare, base[m:], table[1], some))
        pairs = 2 * m * (self.n - m)
        lower = np.concatenate(counts)
        return (pairs - lower if self.ng_is_rare else lower) / pairs

    def grid(
        self,
        held: Sequence[Term | None],
        outer: Sequence[Term | None],
        inner: Sequence[Term | None],
        wanted: Mask,
        progress: Progress,
    ) -> Floats:
        """Merits of held + outer[i] + inner[j], for the wanted cells."""
        merits = np.zeros(wanted.shape)
        rest = self.of(held) if any(held) else None
        width, done = max(_TILE_VALUES // self.n, 1), 0

        def row(table: tuple[Floats, Floats], first: int, i: int) -> int:
            cells = np.flatnonzero(wanted[i, first : first + width])
            if len(cells):
                base = self.of([outer[i]]) if rest is None else rest + self.of([outer[i]])
                merits[i, first + cells] = self.merits(base, table, cells.tolist())
            return len(cells)

        for first in range(0, len(inner), width):
            tile = partial(row, self.table(inner[first : first + width]), first)
            for count in each(tile, range(len(outer))):
                done += count
                progress(done / np.count_nonzero(wanted), Message("progress.grid"))
            del tile
        return merits
