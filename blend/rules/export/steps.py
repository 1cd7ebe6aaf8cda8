"""A formula as a list of named steps, in the product's order of arithmetic, for any target."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from blend.data import words
from blend.data.dataset import plain_text
from blend.errors import InputError
from blend.rules.formulas import (
    ByVariant,
    Formula,
    Gate,
    Kernel,
    Margins,
    Sum,
    Tree,
    Trees,
    direction,
)
from blend.rules.how_read import how_read
from blend.rules.rule import Rule
from blend.rules.terms import STAGE_ONE, Guard, Term
from blend.version import __version__

# Compilers recurse over a chain of additions, and a cell's formula has a longest length.
_ADDED_AT_ONCE = 8

GAPS = sorted(words.MISSING - {""})
SAYS_OK = sorted(words.OK | words.NO)
SAYS_NG = sorted(words.NG | words.YES)


@dataclass(frozen=True)
class Input:
    column: str
    is_text: bool


def inputs_of(formula: Formula) -> list[Input]:
    """Numbers, then texts. A column that is only tested for a gap counts as text."""
    numbers = {term.column for term in formula.terms if term.equals is None}
    columns = dict.fromkeys(term.column for term in formula.terms)
    inputs = [Input(column, column not in numbers) for column in columns]
    return sorted(inputs, key=lambda each: each.is_text)


def facts_of(rule: Rule) -> dict[str, str]:
    """What ties an export to the rule that was signed off."""
    facts = {"Method": rule.method, "Goal": rule.goal}
    if origin := rule.origin:
        facts["Made on"] = f"{origin.name} ({origin.n_ok} OK and {origin.n_ng} NG parts)"
    if isinstance(rule.formula, ByVariant):
        sign, table = direction(rule.formula.of), rule.formula.at(rule.threshold)
        facts["Thresholds"] = ", ".join(
            f"{name} {sign * value:.6g}" for name, value in table.items()
        )
    if said := " ".join(map(str, how_read(rule))):
        facts["Rows and columns"] = said
    return {**facts, "Seal": rule.seal, "Exported by": f"Blend {__version__}"}


def check_finite(value: float) -> None:
    if not math.isfinite(value):
        raise InputError("export.number", value=value)


class Steps(ABC):
    """Decides what is computed. A subclass spells it; + - * / read alike in every target."""

    def __init__(self, rule: Rule) -> None:
        self.inputs = inputs_of(rule.formula)
        self.verdicts = rule.reading.verdicts if rule.reading else ()
        self._formula = rule.formula

    @abstractmethod
    def let(self, name: str, expression: str) -> str:
        """Adds a step, and returns how later steps refer to it."""

    @abstractmethod
    def read(self, place: int) -> str:
        """Adds the step that reads one of the inputs."""

    @abstractmethod
    def literal(self, value: float) -> str: ...

    @abstractmethod
    def text(self, value: str) -> str: ...

    @abstractmethod
    def call(self, function: str, *arguments: str) -> str: ...

    @abstractmethod
    def curve(self, name: str, value: str, knots: Sequence[tuple[float, float]]) -> str: ...

    @abstractmethod
    def kth_largest(self, name: str, terms: list[str], k: int) -> str: ...

    @abstractmethod
    def forest(self, name: str, terms: list[str], trees: Sequence[Tree]) -> str: ...

    @abstractmethod
    def bumps(self, name: str, places: list[str], kernel: Kernel) -> list[str]:
        """What the centres add, for each width."""

    def number(self, value: float) -> str:
        check_finite(value)
        return self.literal(float(value))

    def add_up(self, name: str, values: list[str]) -> str:
        total = values[0]
        for place, value in enumerate(values[1:], 1):
            if place % _ADDED_AT_ONCE == 0:
                total = self.let(f"{name}_of_{place}", total)
            total += f" + {value}"
        return total

    def score(self) -> str:
        """Adds every step, and returns the expression for the score."""
        formula = self._formula
        known = {each.column: (self.read(i), each.is_text) for i, each in enumerate(self.inputs)}
        if not isinstance(formula, ByVariant):
            return self._scored(formula, known)
        own, variant = self.let("own_score", self._scored(formula.of, known)), known[formula.column]
        matches = [
            self.let(
                f"variant{place}", self._term("", Term(formula.column, equals=each.name), *variant)
            )
            for place, each in enumerate(formula.table)
        ]

        def looked_up(name: str, values: list[float]) -> str:
            products = [f"{m} * {self.number(v)}" for m, v in zip(matches, values, strict=True)]
            return self.let(name, self.add_up(name, products))

        threshold = looked_up("own_threshold", [each.threshold for each in formula.table])
        scale = looked_up("own_scale", [each.scale for each in formula.table])
        return self.call("limit", self.call("margin", own, threshold, scale))

    def _scored(self, formula: Formula, known: dict[str, tuple[str, bool]]) -> str:
        if not isinstance(formula, Gate):
            return self._stage("", formula, known)
        first = self.let("first", self._stage("first_", formula.first, known))
        known[STAGE_ONE] = first, False
        second = self.let("second", self._stage("second_", formula.second, known))
        margin = Term(STAGE_ONE, shift=formula.threshold, scale=formula.scale)
        no_alarm = self.let("no_alarm", self._term("no_alarm", margin, first, False))
        return self.call("gate", first, self.number(formula.threshold), second, no_alarm)

    def _stage(self, prefix: str, formula: Formula, known: Mapping[str, tuple[str, bool]]) -> str:
        assert not isinstance(formula, Gate | ByVariant)
        terms = []
        for place, term in enumerate(formula.terms):
            name = f"{prefix}term{place}"
            terms.append(self.let(name, self._term(name, term, *known[term.column])))
        if isinstance(formula, Margins):
            return self.kth_largest(f"{prefix}margins", terms, formula.k)
        if isinstance(formula, Kernel):
            total = self._kernel(prefix, terms, formula)
        elif isinstance(formula, Sum):
            total = self.add_up(f"{prefix}sum", terms)
        else:
            total = self.forest(f"{prefix}trees", terms, formula.trees)
        total = self._plus(total, formula.bias)
        if not isinstance(formula, Trees) and formula.guard is not None:
            total = self._guarded(prefix, total, formula.guard, known)
        linked = not isinstance(formula, Kernel) and formula.link == "logistic"
        return self.call("logistic", total) if linked else total

    def _kernel(self, prefix: str, terms: list[str], kernel: Kernel) -> str:
        def weighted(name: str, weights: Sequence[float]) -> str:
            products = [f"{t} * {self.number(w)}" for t, w in zip(terms, weights, strict=True)]
            return self.let(name, self.add_up(name, products))

        places = [weighted(f"{prefix}axis{n}", weights) for n, weights in enumerate(kernel.axes)]
        plane = weighted(f"{prefix}plane", kernel.slopes)
        return " + ".join([plane, *self.bumps(f"{prefix}bumps", places, kernel)])

    def _guarded(
        self, prefix: str, total: str, guard: Guard, known: Mapping[str, tuple[str, bool]]
    ) -> str:
        total, one = self.let(f"{prefix}unguarded", total), self.number(1)
        shares = [
            self.let(name, self.call("positive", self._term(name, term, *known[term.column])))
            for place, term in enumerate(guard.terms)
            for name in [f"{prefix}fence{place}"]
        ]
        furthest = self.let(f"{prefix}furthest", self.kth_largest(f"{prefix}fences", shares, 1))
        rises = [f"({one} - {one} / ({one} + {share}))" for share in shares]
        rise = self.let(f"{prefix}rise", self.add_up(f"{prefix}rises", rises))
        return self.call("guard", total, self.number(guard.top), furthest, rise)

    def _term(self, name: str, term: Term, value: str, is_text: bool) -> str:
        if term.equals == "":
            value = self.call("no_text" if is_text else "no_number", value)
        elif term.equals is not None:
            if not is_text:
                raise InputError("export.numbers_and_text", column=term.column)
            value = self.call("equals", value, self.text(plain_text(term.equals)))
        if term.fill is not None:
            value = self.call("fill", value, self.number(term.fill))
        if term.shift:
            value = f"({self._plus(value, -term.shift)})"
        if term.scale != 1:
            value = f"{value} / {self.number(term.scale)}"
        if term.power is not None:
            value = self.call("power", value, self.number(term.power))
        if term.knots:
            value = self.curve(f"{name}_knots", value, term.knots)
        if term.weight != 1:
            value = f"{value} * {self.number(term.weight)}"
        return self.call("limit", value)

    def _plus(self, value: str, amount: float) -> str:
        if not amount:
            return value
        return f"{value} {'+' if amount > 0 else '-'} {self.number(abs(amount))}"
