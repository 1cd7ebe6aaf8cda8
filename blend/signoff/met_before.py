"""Which rows of a lot hold parts that a rule has met before."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from blend.analysis.recognising import met
from blend.arrays import Mask
from blend.data.dataset import Dataset
from blend.rules.record import Origin
from blend.signoff.counted import whole_parts
from blend.signoff.worked_out import mark_of


@dataclass(frozen=True, eq=False)
class Known:
    """Parts that cannot count again."""

    origins: tuple[Origin, ...] = ()

    @cached_property
    def mark(self) -> str:
        return mark_of(self.origins)


class Recognised(NamedTuple):
    bits: bytes
    """One for each row, set if its part was met before."""
    relabelled: int
    """How many of them were met under the other label."""

    @classmethod
    def among(cls, data: Dataset, columns: Sequence[str], before: Iterable[Origin]) -> "Recognised":
        known, relabelled = np.zeros(len(data), bool), np.zeros(len(data), bool)
        for earlier in before:
            old, otherwise = met(earlier, data, columns)
            known, relabelled = known | whole_parts(data, old), relabelled | otherwise
        return cls(np.packbits(known).tobytes(), int(relabelled.sum()))

    def fits(self, data: Dataset) -> bool:
        return len(self.bits) == (len(data) + 7) // 8 and 0 <= self.relabelled <= len(data)

    def new_rows(self, data: Dataset) -> Mask:
        return np.asarray(np.unpackbits(np.frombuffer(self.bits, np.uint8))[: len(data)] == 0)
