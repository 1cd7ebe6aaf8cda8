"""Counting parts. Several rows of one part are one piece of evidence."""

import math

import numpy as np
import pandas as pd

from blend.arrays import Counts, Floats, Mask
from blend.data.dataset import Dataset
from blend.data.hashing import hash_rows
from blend.roc.confusion import Confusion
from blend.rules.rule import Rule

_LONGEST_RUN = 30
_FEWEST_DISTINCT = 15


def one_row_each(data: Dataset, scores: Floats) -> Mask:
    """The rows that a bound may rest on.

    The line sees one of a part's repeats, so one is drawn by the part's name. While the rows may
    also be views, an OK part counts with its worst, so that the bound holds under either reading.
    """
    if data.part is None:
        return np.ones(len(data), np.bool_)
    codes, ng = data.part.codes.astype(np.int64), data.labels
    # Within a part: its NG rows first, and each class from its worst row down.
    order = np.lexsort((-np.nan_to_num(scores, nan=np.inf), ~ng, codes))
    starts = np.flatnonzero(np.diff(codes[order], prepend=-2))
    rows, ng_rows = np.diff(starts, append=len(order)), np.add.reduceat(ng[order] * 1, starts)
    repeats = data.reading is not None and data.reading.rows == "repeats"
    among = np.where(ng_rows > 0, ng_rows, rows if repeats else 1)
    drawn = hash_rows([data.part[order[starts]]], len(starts)) % among.astype(np.uint64)
    chosen = np.zeros(len(data), np.bool_)
    chosen[order[starts + drawn.astype(np.int64)]] = True
    return chosen


def whole_parts(data: Dataset, rows: Mask) -> Mask:
    """These rows, and every other row of their parts."""
    return rows if data.part is None else np.isin(data.part.codes, data.part.codes[rows])


def first_copies(data: Dataset) -> Mask:
    """False for each further row of a part that is listed more than once."""
    first, keys = np.ones(len(data), bool), data.fingerprints + data.labels
    if len(pd.unique(keys)) == len(keys) or (data.named and data.ids.is_unique):
        return first
    if data.named:
        rows = np.flatnonzero(pd.Series(keys).duplicated(keep=False))
        first[rows] = ~pd.DataFrame({"key": keys[rows], "id": data.ids.take(rows)}).duplicated()
    else:
        codes = pd.factorize(keys)[0]
        first = ~(_in_repeated_runs(codes) | _in_surplus(codes))
    return first


def _in_repeated_runs(codes: Counts) -> Mask:
    """Without names, one row may equal another by chance. A long enough run of them does not."""
    n, shares = len(codes), np.bincount(codes) / len(codes)
    length = math.ceil(math.log(1000 * n**2) / max(-math.log(shares @ shares), 0.1)) + 1
    if length >= min(n, _LONGEST_RUN):
        return np.zeros(n, bool)
    # Sorting makes runs of equal rows, so only those in which every row differs from the last tell.
    runs, varied = np.zeros(n - length + 1, np.uint64), np.ones(n - length + 1, bool)
    changes = np.diff(codes, prepend=-1) != 0
    for step in range(length):
        rows = slice(step, step + len(runs))
        runs = pd.util.hash_array(runs + codes[rows].astype(np.uint64))
        varied &= changes[rows]
    again = pd.Series(runs).duplicated().to_numpy() & varied
    return np.asarray(np.convolve(again, np.ones(length)) > 0)


def _in_surplus(codes: Counts) -> Mask:
    """If every distinct row comes twice, or in pairs, the whole list is there twice."""
    times = np.bincount(codes)
    copies = np.gcd.reduce(times) if len(times) >= _FEWEST_DISTINCT else 1
    if copies == 1:
        return np.zeros(len(codes), bool)
    return np.asarray(pd.Series(codes).groupby(codes).cumcount() >= times[codes] // copies)


def counts_of(rule: Rule, scores: Floats, ng: Mask) -> Confusion:
    """An escape is an NG part judged OK, and overkill an OK part judged NG. A review is neither."""
    codes = np.asarray(rule.verdicts(scores).codes)
    return Confusion.of(codes > np.where(ng, 0, 1), ng)


def reviewed_of(rule: Rule, scores: Floats, ng: Mask) -> Confusion:
    """`tp` NG parts and `fp` OK parts go to review."""
    return Confusion.of(np.asarray(rule.verdicts(scores) == "REVIEW"), ng)
