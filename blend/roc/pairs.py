"""The counting routine under every search: the AUCs of many sums, without a curve for each.

Only the rarer class is sorted. A part of the other class finds its rank through a table of
buckets, then by comparing scores, so the count is exact however the scores are spread.
"""

import numpy as np

from blend.arrays import Counts, Floats, Places
from blend.compiled import kernel, njit

_BLOCK = 4096
_SAMPLE = 400
_NEAR = 4
_Mark = tuple[float, float, float]


def count_pairs(rare: Floats, base: Floats, terms: Floats, which: Counts) -> Counts:
    """For each blend: twice the pairs in which the rare part scores lower, plus ties.

    In blend i the common class scores `base + terms[which[i]]`, and the rare class `rare[i]`,
    which is sorted here.
    """
    rare.sort(axis=1)
    # The sample only lays the buckets where most look-ups fall, clear of any wild score.
    stride = max(len(base) // _SAMPLE, 1)
    sample = np.sort(base[::stride] + terms[which, ::stride], axis=1)
    size = sample.shape[1]
    lowest, low, bulk, high, highest = sample.T[[0, size // 30, size // 3, -1 - size // 30, -1]]
    # Rounding must never put the marks out of order: the kernel does not check its indices.
    low, spread = (2 * low - bulk).clip(lowest, bulk), high - bulk
    with np.errstate(over="ignore"):
        # The more skewed the scores, the further their tail reaches.
        reach = 2 * spread * np.maximum(spread / np.maximum(bulk - low, spread / 1e6 + 1e-300), 1)
        high = (high + reach).clip(bulk, highest)
    marks = np.column_stack([low, bulk, high])
    counts: Counts = _count(rare, base, terms, which, marks)
    return counts


@kernel
def _count(rare: Floats, base: Floats, terms: Floats, which: Counts, marks: Floats) -> Counts:
    rows, m = rare.shape
    buckets = min(max(min(8 * m, len(base) // 3), m // 2, 16), 1 << 22)
    ordered = np.full(m + _NEAR, np.inf)
    table = np.empty(buckets + 2, np.uint32)
    scores = np.empty(_BLOCK)
    keys, unsure = np.empty(_BLOCK, np.uint32), np.empty(_BLOCK, np.uint32)
    counts = np.zeros(rows, np.int64)
    for row in range(rows):
        for i in range(m):
            ordered[i] = rare[row, i]
        mark = (marks[row, 0], marks[row, 1], marks[row, 2])
        _fill(table, buckets, ordered[:m], mark, keys)
        for start in range(0, len(base), _BLOCK):
            left, right = base[start : start + _BLOCK], terms[which[row]][start : start + _BLOCK]
            block = scores[: len(left)]
            for i in range(len(block)):
                block[i] = left[i] + right[i]
            _bucket(block, mark, buckets, keys)
            counts[row] += _look_up(block, keys, table, ordered, unsure)
    return counts


@njit(nogil=True, inline="always")
def _bucket(scores: Floats, mark: _Mark, buckets: int, keys: Places) -> None:
    """Each score's bucket. Every step is monotone, which is all that exactness needs."""
    low, bulk, high = mark
    # A float's leading bits grow like its logarithm. With this offset they spread evenly over
    # the bulk of the scores and still tame a long tail.
    offset = max(bulk - low if bulk > low else (high - low) / 256, 1e-300)
    first = np.float64(offset).view(np.int64) >> 32
    span = (np.float64(high - low + offset).view(np.int64) >> 32) - first
    stretch = np.float32((buckets - 2) / max(int(span), 1))
    for i in range(len(scores)):
        score = scores[i]
        score = score if score > low else low
        score = score if score < high else high
        bits = np.float64(score - low + offset).view(np.int64) >> 32
        keys[i] = np.int32(np.float32(np.int32(bits - first)) * stretch)


@njit(nogil=True)
def _fill(table: Places, buckets: int, ordered: Floats, mark: _Mark, keys: Places) -> None:
    """table[b] becomes the number of rare scores in the buckets under b."""
    table[:] = 0
    for start in range(0, len(ordered), _BLOCK):
        block = ordered[start : start + _BLOCK]
        _bucket(block, mark, buckets, keys)
        for i in range(len(block)):
            table[keys[i] + np.uint64(1)] = start + i + 1
    seen = np.uint32(0)
    for b in range(len(table)):
        seen = max(seen, table[b])
        table[b] = seen


@njit(nogil=True, inline="always")
def _look_up(scores: Floats, keys: Places, table: Places, ordered: Floats, unsure: Places) -> int:
    # Unsigned indices spare Numba's check for negative ones.
    one, listed = np.uint64(1), np.uint64(0)
    total = 0
    # Most buckets hold no rare score and answer at once. Listing the others without a branch,
    # to settle them afterwards, is twice as fast as deciding part by part.
    for i in range(len(scores)):
        under = table[keys[i]]
        total += under
        unsure[listed] = i
        listed += np.uint64(table[keys[i] + one] != under)
    total *= 2
    for k in range(listed):
        part = unsure[k]
        score, first, end = scores[part], np.uint64(table[keys[part]]), table[keys[part] + one]
        if end - first <= _NEAR:
            # Scores past the bucket's end are higher, and add nothing.
            for step in range(_NEAR):
                other = ordered[first + np.uint64(step)]
                total += (other < score) + (other <= score)
        elif ordered[first] == ordered[end - one]:
            total += np.int64(end - first) * ((ordered[first] < score) + (ordered[first] <= score))
        else:
            under = up_to = first
            left = end - first
            while left > one:
                half = left >> one
                under += half * np.uint64(ordered[under + half] < score)
                up_to += half * np.uint64(ordered[up_to + half] <= score)
                left -= half
            total += int(np.int64(under + up_to - first - first))
            total += (ordered[under] < score) + (ordered[up_to] <= score)
    return total
