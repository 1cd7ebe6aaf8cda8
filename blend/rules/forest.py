"""Walks the trees of a formula."""

from typing import TYPE_CHECKING

import numpy as np

from blend.arrays import Counts, Floats, Places
from blend.compiled import kernel

if TYPE_CHECKING:
    from blend.rules.formulas import Trees
    from blend.rules.terms import Columns

_BLOCK = 512
_CELLS = 1 << 21


def sum_of_leaves(formula: "Trees", columns: "Columns") -> Floats:
    trees = formula.trees
    roots = np.cumsum([0, *(len(tree.term) for tree in trees)])
    term = np.concatenate([tree.term for tree in trees])
    value = np.concatenate([tree.value for tree in trees], dtype=np.float64)
    right = np.concatenate([tree.right for tree in trees]) + np.repeat(roots[:-1], np.diff(roots))
    # A leaf leads to itself, so that all parts take the same number of steps, without a branch.
    own = np.arange(len(term))
    children = np.column_stack([own + (term >= 0), np.where(term < 0, own, right)])
    nodes = np.maximum(term, 0).astype(np.uint32), value, children.ravel().astype(np.uint32)

    raw = [each.read(columns) for each in formula.terms]
    total = np.empty(len(raw[0]))
    step = max(_CELLS // len(raw), _BLOCK)
    for start in range(0, len(total), step):
        rows = slice(start, start + step)
        inputs = np.column_stack(
            [t.shape(x[rows]) for t, x in zip(formula.terms, raw, strict=True)]
        )
        total[rows] = _walk(inputs, roots, *nodes)
    return total


@kernel
def _walk(inputs: Floats, roots: Counts, term: Places, value: Floats, children: Places) -> Floats:
    depth = np.zeros(len(term), np.int64)
    for node in range(len(term)):
        if children[2 * node] != node:
            for child in (children[2 * node], children[2 * node + 1]):
                depth[child] = max(depth[child], depth[node] + 1)
    steps = np.zeros(len(roots) - 1, np.int64)
    for tree in range(len(steps)):
        for node in range(roots[tree], roots[tree + 1]):
            steps[tree] = max(steps[tree], depth[node])

    total = np.zeros(len(inputs))
    at = np.empty(_BLOCK, np.uint32)
    for start in range(0, len(inputs), _BLOCK):
        block, sums = inputs[start : start + _BLOCK], total[start : start + _BLOCK]
        for tree in range(len(steps)):
            at[:] = roots[tree]
            for _ in range(steps[tree]):
                for i in range(len(block)):
                    here = np.uint64(at[i])
                    at[i] = children[here + here + np.uint64(block[i, term[here]] >= value[here])]
            for i in range(len(block)):
                sums[i] += value[at[i]]
        for i in range(len(block)):
            for j in range(block.shape[1]):
                if np.isnan(block[i, j]):
                    sums[i] = np.nan
    return total
