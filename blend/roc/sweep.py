"""The most OK parts that a quadrant of two ranked scores can pass, for a number of escapes."""

import numpy as np

from blend.arrays import Counts
from blend.compiled import kernel


@kernel
def sweep(
    escapes: Counts, ng_starts: Counts, ng_b: Counts, ok_starts: Counts, ok_b: Counts, off_b: int
) -> Counts:
    """Raise cut a rank by rank, lowering cut b whenever too many NG parts pass."""
    found = np.full((len(escapes), 4), -1, np.int64)
    ng_at, ok_at = np.empty(off_b, np.int32), np.empty(off_b, np.int32)
    for row in range(len(escapes)):
        ng_at[:] = 0
        ok_at[:] = 0
        cut_b, fn, passed = off_b, 0, 0
        for rank in range(len(ng_starts) - 1):
            for b in ng_b[ng_starts[rank] : ng_starts[rank + 1]]:
                ng_at[np.uint32(b)] += 1
                fn += b < cut_b
            for b in ok_b[ok_starts[rank] : ok_starts[rank + 1]]:
                ok_at[np.uint32(b)] += 1
                passed += b < cut_b
            while fn > escapes[row]:
                cut_b -= 1
                fn -= ng_at[cut_b]
                passed -= ok_at[cut_b]
            if passed > found[row, 1] or (passed == found[row, 1] and fn < found[row, 0]):
                found[row, 0], found[row, 1] = fn, passed
                found[row, 2], found[row, 3] = rank + 1, cut_b
    return found
