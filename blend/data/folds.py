"""Dealing parts into folds: stratified, shuffled by a seed, and with each group kept together."""

import numpy as np
import pandas as pd

from blend.arrays import Counts, Hashes, Mask
from blend.data.dataset import Dataset
from blend.data.hashing import hash_rows


def _mixed(hashes: Hashes, seed: int) -> Hashes:
    return pd.util.hash_array(hashes ^ np.random.default_rng(seed).integers(2**64, dtype=np.uint64))


def shuffled(data: Dataset, seed: int) -> Counts:
    """The rows in an order that depends on their contents and the seed alone."""
    return np.argsort(_mixed(data.fingerprints + data.labels, seed))


def _units(data: Dataset) -> tuple[Counts, Hashes] | None:
    """Each row's unit and each unit's hash, if there are lots or parts to keep together."""
    if data.group is None and data.part is None:
        return None
    own = data.fingerprints if data.part is None else hash_rows([data.part], len(data))
    if data.group is not None:
        # Parts without a group have nothing in common, so each is its own.
        keys = np.where(data.group.codes < 0, own, hash_rows([data.group], len(data)))
        unit, hashes = pd.factorize(keys if data.part is None else _linked(keys, own))
        if len(hashes) > 1:
            return unit, hashes
    return None if data.part is None else pd.factorize(own)


def _linked(lots: Hashes, parts: Hashes) -> Hashes:
    """Lots that share a part become one, under the lowest of their hashes."""
    from scipy.sparse import coo_array, csgraph  # SciPy is slow to import

    (lot, hashes), (part, names) = pd.factorize(lots, sort=True), pd.factorize(parts)
    size = len(hashes) + len(names)
    links = coo_array((np.ones(len(lot)), (lot, len(hashes) + part)), (size, size))
    _, component = csgraph.connected_components(links, directed=False)
    _, first = np.unique(component, return_index=True)
    return np.asarray(hashes[first[component[lot]]])


def most_folds(data: Dataset) -> int:
    """How many folds could each hold both classes."""
    if (units := _units(data)) is None:
        return min(data.n_ok, data.n_ng)
    return min(len(pd.unique(units[0][rows])) for rows in (data.labels, ~data.labels))


def deal(data: Dataset, folds: int, seed: int) -> Counts:
    """Each part's fold, from 0."""
    if (units := _units(data)) is None:
        order = shuffled(data, seed)
        ng = data.labels[order]
        fold = np.empty(len(data), np.int64)
        fold[np.append(order[ng], order[~ng])] = np.arange(len(data)) % folds
        return fold

    # Groups of like size go one to each fold, the richest in NG parts first.
    unit, hashes = units
    ng_parts, parts = np.bincount(unit, data.labels), np.bincount(unit)
    order = np.lexsort((_mixed(hashes, seed), -parts, -ng_parts, ng_parts == parts))
    rounds = np.tile(np.arange(folds), (len(order) // folds + 1, 1))
    fold = np.empty(len(order), np.int64)
    fold[order] = np.random.default_rng(seed).permuted(rounds, axis=1).ravel()[: len(order)]
    if (pure := ng_parts == parts).any():
        fold[order[pure[order]]] = np.arange(np.count_nonzero(pure))[::-1] % folds
    return fold[unit]


def by_lottery(data: Dataset, seed: int, share: float) -> Mask:
    """About that share of the rows, by their contents and the seed alone."""
    return np.asarray(_mixed(data.fingerprints, seed + 1) < share * 2.0**64)
