"""Whether two versions of a file are about the same parts, and give them the same scores."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import numpy as np
import pandas as pd

from blend.arrays import Counts, Floats, Mask
from blend.data.dataset import Dataset
from blend.errors import InputError
from blend.reading import matching
from blend.reading.options import Options
from blend.reading.proposals.numeric import measurements, named_scores
from blend.reading.proposals.truth import label_columns
from blend.reading.table import Table

_MOST = 0.5
_ROUNDING = 0.01
"""Of a score's spread. Another export may write fewer digits."""
_FINE = 0.8
"""With this share of distinct values, few of them recur in another lot by chance."""
_SAME_ORDER = 0.95
"""Two lots that list their OK parts first have a rank correlation of up to 0.75."""
_SAME_LABELS = 0.5
_SORTED_RUNS = 10
"""Labels in so few runs were sorted, and would agree with those of any other lot."""
_MOST_ROWS = 20_000
_WIDER = 3
"""Further parts seldom widen a score's range by more."""


class Parts(IntEnum):
    """What two files show about their parts. Stronger evidence is greater."""

    UNKNOWN = 0
    SAME_SERIALS = 1
    """Nothing else tells. Lots may reuse their serials."""
    OTHER = 2
    SAME = 3

    @classmethod
    def shown_by(cls, files: Iterable["Parts"]) -> "Parts":
        return max(files, default=cls.UNKNOWN)


@dataclass(frozen=True, eq=False)
class Rows:
    """What tells one file's parts from another's."""

    keys: pd.Index
    """Ids, or else places in the file."""
    has_serials: bool
    labels: Mask | None
    """Whether a row has the commonest label, so that spelling does not matter."""
    scores: Mapping[str, Floats]

    @classmethod
    def in_table(cls, table: Table, options: Options) -> "Rows":
        id_name = None
        with suppress(InputError):
            id_name = matching.id_of(table, options)
        label = table.find(options.label or "") or next(iter(label_columns(table)), None)
        labels = None
        if label is not None:
            codes = table[label].levels.codes + 1
            labels = codes == np.bincount(codes).argmax()
        numeric = measurements(table, {id_name, label})
        scores = {n: table[n].parsed.values for n in named_scores(table, numeric) or numeric}
        if id_name is None:
            return cls(pd.RangeIndex(len(table)), False, labels, scores)
        ids = table[id_name]
        # Every lot has a part 1, also where rows have been left out or sorted since.
        is_numbered = ids.whole_numbers and bool(np.isin(ids.parsed.values, (0, 1)).any())
        return cls(pd.Index(ids.text.to_pandas()), not is_numbered, labels, scores)

    @classmethod
    def in_data(cls, data: Dataset) -> "Rows":
        columns = {n: v for n, v in data.inputs.items() if isinstance(v, np.ndarray)}
        return cls(data.ids, data.named, data.ng, columns)


@dataclass(frozen=True, eq=False)
class Likeness:
    old: Rows
    new: Rows

    @cached_property
    def _pairs(self) -> tuple[Counts, Counts]:
        """The rows, old and new, of the keys that both have. Empty, if few are in both."""
        old, new = (np.flatnonzero(~side.keys.duplicated()) for side in (self.old, self.new))
        places = self.new.keys[new].get_indexer(self.old.keys[old])
        found = np.flatnonzero(places >= 0)
        if len(found) <= _MOST * min(len(old), len(new)):
            found = found[:0]
        found = found[:: 1 + len(found) // _MOST_ROWS]
        return old[found], new[places[found]]

    def _paired(self, column: str) -> tuple[Floats, Floats]:
        old, new = self.old.scores[column][self._pairs[0]], self.new.scores[column][self._pairs[1]]
        known = np.isfinite(old) & np.isfinite(new)
        return old[known], new[known]

    @property
    def _common(self) -> list[str]:
        return [column for column in self.old.scores if column in self.new.scores]

    @property
    def shares_a_column(self) -> bool:
        return bool(self._common)

    def keeps_values(self, column: str) -> bool:
        """Whether most parts have the value that they had. Parts may have come or gone."""
        if column not in self.old.scores or column not in self.new.scores:
            return False
        before, after = self.old.scores[column], self.new.scores[column]
        if np.array_equal(before, after, equal_nan=True):
            return True
        old, new = self._paired(column)
        # Each value counts once, since a score that is mostly 0 is so on any scale.
        values, first = np.unique(old, return_index=True)
        if len(values) > 1:
            spread = np.subtract(*np.quantile(values, [0.75, 0.25]))
            moves = np.abs(values - new[first])
            # Probabilities near 0 hardly move on any scale, so the values far out must stay too.
            far = np.argsort(-np.abs(values - np.median(values)))[: 3 + len(values) // 50]
            far_stay = np.mean(moves[far] <= _ROUNDING * np.ptp(values)) > _MOST
            if far_stay and np.mean(moves <= _ROUNDING * spread) > _MOST:
                return True
        return share_values(before, after) and _span_alike(before, after)

    @property
    def keeps_all_values(self) -> bool:
        same_columns = self.old.scores.keys() == self.new.scores.keys()
        return same_columns and bool(self._common) and all(map(self.keeps_values, self._common))

    @cached_property
    def parts(self) -> Parts:
        serials = self.old.has_serials and self.new.has_serials
        if serials and not len(self._pairs[0]):
            return Parts.SAME if self.keeps_all_values else Parts.OTHER
        varied = (name for name in self._common if _varies(self.old.scores[name]))
        if any(self.keeps_values(name) or self._keeps_order(name, serials) for name in varied):
            return Parts.SAME
        return self._shown_by_labels(Parts.SAME_SERIALS if serials else Parts.UNKNOWN)

    @property
    def has_other_labels(self) -> bool:
        """Whether the labels under the same keys have little to do with each other."""
        return self._shown_by_labels(Parts.UNKNOWN) == Parts.OTHER

    @property
    def keeps_rows(self) -> bool:
        """Whether a join would evidently give each row the partner that it had."""
        if self.old.has_serials and self.new.has_serials:
            return True
        old, new = self.old.scores, self.new.scores
        return self._shown_by_labels(Parts.UNKNOWN) == Parts.SAME or any(
            self._keeps_order(name, serials=False)
            or (_varies(old[name]) and np.array_equal(old[name], new[name], equal_nan=True))
            for name in self._common
        )

    @property
    def new_headings(self) -> dict[str, str]:
        """By its old heading, the new one of each score that has only been renamed or rescaled."""
        come = [name for name in self.new.scores if name not in self.old.scores]
        found = {}
        for gone in (name for name in self.old.scores if name not in self.new.scores):
            orders = {name: self._rank_correlation(gone, name) for name in come}
            if orders and max(orders.values()) >= _SAME_ORDER:
                come.remove(best := max(orders, key=orders.__getitem__))
                found[gone] = best
        return found

    def _rank_correlation(self, was: str, now: str) -> float:
        old, new = self.old.scores[was][self._pairs[0]], self.new.scores[now][self._pairs[1]]
        if not (_varies(old) and _varies(new)):
            return 0.0
        return float(pd.Series(old).rank().corr(pd.Series(new).rank()))

    def _shown_by_labels(self, unproven: Parts) -> Parts:
        if self.old.labels is None or self.new.labels is None:
            return unproven
        old, new = self.old.labels[self._pairs[0]], self.new.labels[self._pairs[1]]
        if not (_varies(old) and _varies(new)):
            return unproven
        if abs(np.corrcoef(old, new)[0, 1]) < _SAME_LABELS:
            return Parts.OTHER
        return Parts.SAME if np.count_nonzero(np.diff(old)) >= _SORTED_RUNS else unproven

    def _keeps_order(self, column: str, serials: bool) -> bool:
        """Whether these are the same scores on another scale."""
        old, new = (pd.Series(side) for side in self._paired(column))
        is_sorted = old.is_monotonic_increasing or old.is_monotonic_decreasing
        if (is_sorted and not serials) or old.nunique() < 2 or new.nunique() < 2:
            return False
        return bool(abs(old.rank().corr(new.rank())) >= _SAME_ORDER)


def _varies(values: Floats | Mask) -> bool:
    return bool(len(values)) and bool((values != values[0]).any())


def _span_alike(old: Floats, new: Floats) -> bool:
    one, other = (np.ptp(s[np.isfinite(s)]) if np.isfinite(s).any() else 0 for s in (old, new))
    return bool(one <= _WIDER * other and other <= _WIDER * one)


def share_values(old: Floats, new: Floats) -> bool:
    """For rows that cannot be paired, such as those without ids in another order."""
    if np.array_equal(np.sort(old), np.sort(new), equal_nan=True):
        return True
    own, other = np.unique(old), np.unique(new)
    if len(own) < _FINE * len(old) or len(other) < _FINE * len(new):
        return False
    return len(np.intersect1d(own, other, assume_unique=True)) > _MOST * min(len(own), len(other))


def of_tables(old: Table, new: Table, options: Options) -> Likeness:
    return Likeness(Rows.in_table(old, options), Rows.in_table(new, options))


def unchanged_columns(old: Dataset, new: Dataset) -> set[str]:
    """The scores and features of both on which a threshold means what it did."""
    likeness = Likeness(Rows.in_data(old), Rows.in_data(new))
    texts = old.texts.keys() & new.texts.keys()
    return texts | {name for name in new.inputs if likeness.keeps_values(name)}


def holds_only_labels(table: Table) -> bool:
    labels = label_columns(table)
    return bool(labels) and not measurements(table, labels)


def numbers_beside_labels(table: Table) -> list[str]:
    """The numeric columns of a file of labels, unless they are headed as scores."""
    numeric = measurements(table, label_columns(table))
    return [name for name in numeric if name not in named_scores(table, numeric)]


def gives_labels_to(table: Table, unlabelled: Table, options: Options) -> bool:
    """Labels may come with numbers, such as a defect's size, if the serials are the same."""
    if holds_only_labels(table):
        return True
    likeness = of_tables(unlabelled, table, options)
    if not label_columns(table) or likeness.shares_a_column:
        return False
    return likeness.parts in (Parts.SAME, Parts.SAME_SERIALS)
