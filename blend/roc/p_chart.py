"""Control limits for the share of rejected parts in each lot."""

from dataclasses import dataclass

import numpy as np

from blend.arrays import Counts, Floats

_D2 = 1.128
"""The mean range of two normal values, in standard deviations."""


@dataclass(frozen=True)
class PChart:
    centre: float
    sigma_z: float = 1.0
    """Laney's factor for the ordinary variation between lots. At 1, this is the plain p chart."""

    @classmethod
    def laney(cls, rejected: Counts, parts: Counts) -> "PChart":
        centre = float(rejected.sum() / parts.sum())
        if len(parts) < 2 or centre in (0, 1):
            return cls(centre)
        z = (rejected / parts - centre) / np.sqrt(centre * (1 - centre) / parts)
        return cls(centre, float(np.abs(np.diff(z)).mean()) / _D2)

    def limits(self, parts: Counts) -> tuple[Floats, Floats]:
        reach = 3 * self.sigma_z * np.sqrt(self.centre * (1 - self.centre) / parts)
        return (self.centre - reach).clip(0), (self.centre + reach).clip(max=1)
