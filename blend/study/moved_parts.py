"""Finds corrected parts again when their files have changed, or are read otherwise."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from msgspec import structs

from blend.arrays import Counts, Floats
from blend.data.as_read import Correction
from blend.data.corrections import matches, rows_named
from blend.data.dataset import Dataset
from blend.reading import likeness

_LOST = "? "
"""Before a correction's part, so that it fits none. Another part has taken its name and score."""
_LEAST_TURNS = 0.05
"""Of the rows. Values that rise or fall less often were sorted, as any other file may be."""


def followed(
    corrections: Sequence[Correction], old: Dataset | None, new: Dataset, *, of_new_files: bool
) -> tuple[Correction, ...]:
    """The corrections of `old`, each worded so that in `new` it fits its own part or none."""
    if not corrections or new is old:
        return tuple(corrections)
    names = {each.part for each in corrections}
    if of_new_files and old is not None and _serials(old, names) and _may_be_another_lot(old, new):
        return tuple(c if c.part.startswith(_LOST) else _lost(c) for c in corrections)
    if new.ng is None:
        return tuple(corrections)
    corrections = [_found_again(each, new) for each in corrections]
    names = {each.part for each in corrections}
    serials = _serials(new, names)
    targets: dict[int, int | None] = {}
    if old is not None and old.ng is not None:
        moves, own = _Moves(old, new), _serials(old, names)
        for place, row in dict(zip(*matches(old, corrections, old.ng), strict=True)).items():
            name = corrections[place].part
            targets[place] = serials[name] if name in own and name in serials else moves.to(row)
    places, rows = matches(new, corrections, new.ng)

    def worded(place: int, correction: Correction) -> Correction:
        fitting = rows[places == place]
        if (target := targets.get(place)) is not None:
            return correction if target in fitting else _moved(correction, new, target)
        # One that has been waiting may get its part back.
        by_name = place not in targets and correction.part in serials
        is_safe = not len(fitting) or by_name or _is_told_by_score(correction, new, fitting)
        return correction if is_safe else _lost(correction)

    return tuple(worded(place, each) for place, each in enumerate(corrections))


def _may_be_another_lot(old: Dataset, new: Dataset) -> bool:
    """Lots may reuse their serials. Other labels show it. Without any, other scores suggest it."""
    found = likeness.Likeness(likeness.Rows.in_data(old), likeness.Rows.in_data(new))
    is_unrefuted = new.ng is None and found.parts == likeness.Parts.SAME_SERIALS
    return new.named and (found.has_other_labels or is_unrefuted)


def _is_told_by_score(correction: Correction, data: Dataset, rows: Counts) -> bool:
    holders = [np.flatnonzero(each == correction.score) for each in data.scores.values()]
    return any(len(found) == 1 and found[0] in rows for found in holders)


def _moved(correction: Correction, data: Dataset, row: int) -> Correction:
    score = next((float(each[row]) for each in data.scores.values()), None)
    moved = structs.replace(correction, part=str(data.ids[row]), score=score)
    rows = matches(data, [moved], data.labels)[1]
    return moved if row in rows or not len(rows) else _lost(moved)


def _found_again(correction: Correction, data: Dataset) -> Correction:
    """One that was lost gets its part back if that has its name and its very score again."""
    if not correction.part.startswith(_LOST):
        return correction
    plain = structs.replace(correction, part=correction.part.removeprefix(_LOST))
    rows = matches(data, [plain], data.labels)[1]
    return plain if _is_told_by_score(plain, data, rows) else correction


def _lost(correction: Correction) -> Correction:
    return structs.replace(correction, part=_LOST + correction.part)


def _serials(data: Dataset, names: Collection[str]) -> dict[str, int]:
    """A row for each of these names that is of one physical part, and is no mere count."""
    if not data.named:
        return {}
    is_counted = data.ids.isin(("0", "1")).any()
    return {
        name: rows[0]
        for name, rows in rows_named(data, names).items()
        if len(rows if data.part is None else {*data.part.codes[rows]}) == 1
        and not (is_counted and name.isdecimal())
    }


@dataclass(frozen=True, eq=False)
class _Moves:
    """Where the rows of one dataset are in another."""

    old: Dataset
    new: Dataset

    def to(self, row: int) -> int | None:
        """The new row, by its place or by its values. None where neither shows it."""
        if self._rows_stay and self._namesakes[row] >= 0:
            return int(self._namesakes[row])
        return self._by_values(row)

    @cached_property
    def _namesakes(self) -> Counts:
        """For each old row the new one of its name or number, or -1."""
        old, new = self.old.ids, self.new.ids
        if old.is_unique and new.is_unique and self.old.named == self.new.named:
            return np.asarray(new.get_indexer(old))
        rows = np.arange(len(old))
        return np.where(rows < len(new), rows, -1)

    @cached_property
    def _columns(self) -> list[tuple[Floats, Floats]]:
        """Old and new values of each numeric column. Models may have been renamed."""
        old, new = (likeness.Rows.in_data(data).scores for data in (self.old, self.new))
        common = [(old[name], new[name]) for name in old if name in new]
        return common or list(zip(old.values(), new.values(), strict=False))

    @cached_property
    def _rows_stay(self) -> bool:
        """Whether every part has the name or number that it had."""
        was = np.flatnonzero(self._namesakes >= 0)
        now = self._namesakes[was]
        paired = [(old[was], new[now]) for old, new in self._columns]
        if paired and all(np.array_equal(old, new, equal_nan=True) for old, new in paired):
            return True
        if any(_is_same_order(old, new) for old, new in paired):
            return True
        old, new = self.old.labels[was].astype(float), self.new.labels[now].astype(float)
        all_paired = len(was) == len(self.old) == len(self.new)
        return all_paired and not self._kept_columns and _is_same_order(old, new)

    @cached_property
    def _kept_columns(self) -> list[tuple[Floats, Floats]]:
        return [(old, new) for old, new in self._columns if likeness.share_values(old, new)]

    def _by_values(self, row: int) -> int | None:
        if not self._kept_columns:
            return None
        before = np.all([old == old[row] for old, _ in self._kept_columns], axis=0)
        after = np.all([new == old[row] for old, new in self._kept_columns], axis=0)
        return int(after.argmax()) if before.sum() == after.sum() == 1 else None


def _is_same_order(old: Floats, new: Floats) -> bool:
    """Whether unsorted values have at most been rounded, rescaled or turned."""
    for steps in (np.diff(old), np.diff(new)):
        if min(np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)) <= _LEAST_TURNS * len(old):
            return False
    return any(
        bool((np.diff(turned[np.lexsort((turned, old))]) >= 0).all()) for turned in (new, -new)
    )
