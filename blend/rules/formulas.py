"""Fitted methods as plain data: columns in, one score out. NaN means that a part has no score."""

from itertools import pairwise, starmap
from typing import Literal, TypeAlias

import numpy as np
import pandas as pd

from blend.arrays import Counts, Floats
from blend.data.dataset import plain_text
from blend.errors import InputError
from blend.rules.terms import LARGEST, STAGE_ONE, Columns, Guard, Plain, Term, text_values
from blend.workers import CORES, each

_KERNEL_BLOCK = 2000


def _linked(total: Floats, link: str) -> Floats:
    return 1 / (1 + np.exp(-np.clip(total, -700, 700))) if link == "logistic" else total


class Sum(Plain, frozen=True, tag_field="shape", tag="sum"):
    terms: tuple[Term, ...]
    bias: float = 0.0
    link: Literal["none", "logistic"] = "none"
    guard: Guard | None = None

    def __post_init__(self) -> None:
        if not self.terms:
            raise ValueError("a sum needs a term")

    def score(self, columns: Columns) -> Floats:
        total = self.terms[0].values(columns)
        for term in self.terms[1:]:
            total += term.values(columns)
        total = total + self.bias if self.bias else total
        return _linked(self.guard.over(total, columns) if self.guard else total, self.link)


class Kernel(Plain, frozen=True, tag_field="shape", tag="kernel"):
    """A weighted sum of the terms, bent by a smooth bump or dip around each of some parts."""

    terms: tuple[Term, ...]
    slopes: tuple[float, ...]
    bias: float
    axes: tuple[tuple[float, ...], ...]
    """For each axis on which distance is measured, the weight of each term."""
    centres: tuple[tuple[float, ...], ...]
    """For each axis, the place of each centre."""
    widths: tuple[float, ...]
    heights: tuple[tuple[float, ...], ...]
    """For each width, what each centre adds: `height / (width + squared distance)`."""
    guard: Guard

    def __post_init__(self) -> None:
        by_term, by_centre = (self.slopes, *self.axes), (*self.centres, *self.heights)
        if not (self.terms and self.axes and self.widths and min(self.widths) > 0):
            raise ValueError("a kernel needs a term, an axis and a width above 0")
        if (
            {len(row) for row in by_term} != {len(self.terms)}
            or (len(self.centres), len(self.heights)) != (len(self.axes), len(self.widths))
            or {len(row) for row in by_centre} != {max(len(self.centres[0]), 1)}
        ):
            raise ValueError("a kernel's lists must fit its terms, axes, widths and centres")

    def unguarded(self, columns: Columns) -> Floats:
        n = len(self.terms[0].read(columns))
        spread = each if n > 2 * CORES * _KERNEL_BLOCK else map
        values, total = list(spread(lambda term: term.values(columns), self.terms)), np.empty(n)
        weights, centres, heights = (
            np.array(rows)[:, :, None]
            for rows in ((self.slopes, *self.axes), self.centres, self.heights)
        )
        ends = np.linspace(0, n, n // _KERNEL_BLOCK + 2).astype(int)
        blocks = list(starmap(slice, pairwise(ends)))

        # Element by element, unlike a matrix product, gives equal parts the very same score.
        @np.errstate(over="ignore", invalid="ignore")
        def add_up(some: list[slice]) -> None:
            for block in some:
                total[block], *places = (weights * [column[block] for column in values]).sum(1)
                squares = np.zeros((centres.shape[1], block.stop - block.start))
                step = np.empty_like(squares)
                for place, centre in zip(places, centres, strict=True):
                    np.subtract(place, centre, out=step)
                    squares += np.multiply(step, step, out=step)
                for width, height in zip(self.widths, heights, strict=True):
                    np.divide(height, np.add(squares, width, out=step), out=step)
                    total[block] += step.sum(0)

        list(spread(add_up, [blocks[core::CORES] for core in range(CORES)]))
        return total + self.bias

    def score(self, columns: Columns) -> Floats:
        with np.errstate(over="ignore", invalid="ignore"):
            return self.guard.over(self.unguarded(columns), columns)


class Margins(Plain, frozen=True, tag_field="shape", tag="margins"):
    """The k-th largest term. Each is a model's margin over its threshold, so 0 means k votes."""

    terms: tuple[Term, ...]
    k: int = 1

    def __post_init__(self) -> None:
        if not 1 <= self.k <= len(self.terms):
            raise ValueError("k must be from 1 to the number of terms")

    def score(self, columns: Columns) -> Floats:
        # Running maxima, unlike a sort, carry a missing score through to the result.
        largest: list[Floats] = []
        for term in self.terms:
            margin = term.values(columns)
            for place, held in enumerate(largest):
                largest[place], margin = np.maximum(held, margin), np.minimum(held, margin)
            largest = [*largest, margin][: self.k]
        return largest[-1]


class Tree(Plain, frozen=True):
    """Nodes in preorder. A part goes to `right` if its term is at least `value`, else to the next.

    A leaf has the term -1, and its `value` is added to the score.
    """

    term: tuple[int, ...]
    value: tuple[float, ...]
    right: tuple[int, ...]

    def __post_init__(self) -> None:
        size = len(self.term)
        if not size or not size == len(self.value) == len(self.right):
            raise ValueError("a tree's lists must have one length")
        for node, (term, right) in enumerate(zip(self.term, self.right, strict=True)):
            if not (term == -1 and right == 0) and not (term >= 0 and node + 1 < right < size):
                raise ValueError("a tree's branches must lead forward to its leaves")


class Trees(Plain, frozen=True, tag_field="shape", tag="trees"):
    terms: tuple[Term, ...]
    trees: tuple[Tree, ...]
    bias: float = 0.0
    link: Literal["none", "logistic"] = "none"

    def __post_init__(self) -> None:
        if not (self.trees and self.terms) or any(
            max(tree.term) >= len(self.terms) for tree in self.trees
        ):
            raise ValueError("the trees must split on the terms that are listed")

    def score(self, columns: Columns) -> Floats:
        from blend.rules.forest import sum_of_leaves  # Numba is slow to import

        return _linked(sum_of_leaves(self, columns) + self.bias, self.link)


class Gate(Plain, frozen=True, tag_field="shape", tag="gate"):
    """The second formula scores the first one's alarms, from 0 to 1. Other parts score below 0."""

    first: Sum | Margins | Trees | Kernel
    threshold: float
    second: Sum | Trees
    scale: float = 1.0

    def __post_init__(self) -> None:
        if self.scale <= 0:
            raise ValueError("a gate's scale must be above 0")

    @property
    def terms(self) -> tuple[Term, ...]:
        guard = self.second.guard if isinstance(self.second, Sum) else None
        second = (*self.second.terms, *(guard.terms if guard else ()))
        return (*self.first.terms, *(term for term in second if term.column != STAGE_ONE))

    def stages(self, columns: Columns) -> tuple[Floats, Floats]:
        first = self.first.score(columns)
        return first, self.second.score({**columns, STAGE_ONE: first})

    def join(self, first: Floats, second: Floats) -> Floats:
        short = Term(STAGE_ONE, shift=self.threshold, scale=self.scale).shape(first)
        return np.where(np.isnan(second) | (first >= self.threshold), second, short)

    def score(self, columns: Columns) -> Floats:
        return self.join(*self.stages(columns))


class Variant(Plain, frozen=True):
    name: str
    threshold: float
    scale: float = 1.0
    """How far this threshold goes when the rule's own moves by 1."""


class ByVariant(Plain, frozen=True, tag_field="shape", tag="variants"):
    """The margin over the threshold of the part's variant. An unknown variant has no score."""

    of: Sum | Margins | Trees | Kernel | Gate
    column: str
    table: tuple[Variant, ...]

    def __post_init__(self) -> None:
        names = {plain_text(each.name) for each in self.table} - {""}
        if not 0 < len(names) == len(self.table) or min(each.scale for each in self.table) <= 0:
            raise ValueError("each variant needs a name of its own, and a scale above 0")

    @property
    def terms(self) -> tuple[Term, ...]:
        return (*self.of.terms, *(Term(self.column, equals=each.name) for each in self.table))

    def places(self, columns: Columns) -> Counts:
        """Each part's row in the table, or -1."""
        if self.column not in columns:
            raise InputError("rule.needs_column", column=self.column, columns=columns)
        values = text_values(columns[self.column])
        names = pd.Index([plain_text(each.name) for each in self.table])
        return np.asarray(np.append(names.get_indexer(values.categories), -1)[values.codes])

    def score(self, columns: Columns) -> Floats:
        table = np.array([*((each.threshold, each.scale) for each in self.table), (np.nan, 1)])
        threshold, scale = table[self.places(columns)].T
        with np.errstate(over="ignore"):
            margins: Floats = (self.of.score(columns) - threshold) / scale
        return margins.clip(-LARGEST, LARGEST)

    def at(self, margin: float) -> dict[str, float]:
        """Each variant's threshold on the inner formula's score."""
        return {each.name: each.threshold + margin * each.scale for each in self.table}


Formula: TypeAlias = Sum | Margins | Trees | Kernel | Gate | ByVariant


def inner(formula: Formula) -> Sum | Margins | Trees | Kernel | Gate:
    return formula.of if isinstance(formula, ByVariant) else formula


def columns_of(formula: Formula) -> list[str]:
    return list(dict.fromkeys(term.column for term in formula.terms))


def direction(formula: Formula) -> float:
    """-1 where the score is one lower-is-NG model, negated. Times this, it is in its own units."""
    return -1.0 if formula == Sum((Term(formula.terms[0].column, scale=-1.0),)) else 1.0


def own_scores(formula: Formula, columns: Columns) -> Floats:
    """As users know them: in a single model's own units, and not as a margin."""
    return inner(formula).score(columns) * direction(inner(formula)) + 0.0


def unscored_on_top(scores: Floats) -> Floats:
    """A part without a score never passes, so it ranks above all others."""
    scores[np.isnan(scores)] = LARGEST
    return scores


def ranking(formula: Formula, columns: Columns) -> Floats:
    """Scores to count with."""
    return unscored_on_top(formula.score(columns))
