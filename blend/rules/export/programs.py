"""A rule as Python, C or C#. The templates hold the functions that the steps call."""

import math
import textwrap
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import jinja2

from blend.data import words
from blend.data.as_read import Reading
from blend.rules.export import quoting
from blend.rules.export.steps import GAPS, SAYS_NG, SAYS_OK, Steps, facts_of
from blend.rules.export.vectors import TOLERANCE, Value, vectors_of
from blend.rules.formulas import Kernel, Tree
from blend.rules.rule import Rule


@dataclass(frozen=True)
class _Language:
    string: Callable[[str], str]
    nan: str
    infinity: str
    null: str
    read: str
    let: str
    array: str
    reads_words: bool = False
    """Whether a number may be given as it stands in a file."""


_LANGUAGES = {
    "python": _Language(
        string=repr,
        nan="math.nan",
        infinity="math.inf",
        null="None",
        read="{name} = {kind}(cell(part, {column}))",
        let="{} = {}",
        array="{} = [{}]",
        reads_words=True,
    ),
    "c": _Language(
        string=quoting.c_string,
        nan="NAN",
        infinity="INFINITY",
        null="NULL",
        read="const {type}{name} = {kind}({kind}s[{index}]);",
        let="const double {} = {};",
        array="const double {}[] = {{{}}};",
    ),
    "csharp": _Language(
        string=quoting.csharp_string,
        nan="double.NaN",
        infinity="double.PositiveInfinity",
        null="null",
        read="var {name} = {kind}({kind}s[{index}]);",
        let="double {} = {};",
        array="double[] {} = {{{}}};",
    ),
}


class _Code(Steps):
    def __init__(self, rule: Rule, language: _Language) -> None:
        super().__init__(rule)
        self.language = language
        self.numbers = [each.column for each in self.inputs if not each.is_text]
        self.texts = [each.column for each in self.inputs if each.is_text]
        self.lines: list[str] = []
        self.tables: list[tuple[str, str, list[str]]] = []
        self.called: set[str] = set()

    def let(self, name: str, expression: str) -> str:
        self.lines.append(self.language.let.format(name, expression))
        return name

    def read(self, place: int) -> str:
        each = self.inputs[place]
        name, kind = quoting.variable(place, each.column), "text" if each.is_text else "number"
        self.called.add(kind)
        if each.column in self.verdicts and self.language.reads_words:
            kind = "from_verdict"
        line = self.language.read
        self.lines.append(
            line.format(
                name=name,
                kind=kind,
                type="char *" if each.is_text else "double ",
                index=place - len(self.numbers) * each.is_text,
                column=repr(each.column),
            )
        )
        return name

    def literal(self, value: Value) -> str:
        if value is None:
            return self.language.null
        if isinstance(value, str):
            return self.text(value)
        if math.isinf(value):
            return "-" * (value < 0) + self.language.infinity
        return self.language.nan if math.isnan(value) else repr(value)

    def text(self, value: str) -> str:
        return self.language.string(value)

    def call(self, function: str, *arguments: str) -> str:
        self.called.add(function)
        return f"{function}({', '.join(arguments)})"

    def curve(self, name: str, value: str, knots: Sequence[tuple[float, float]]) -> str:
        xs = self._table("double", f"{name}_x", (self.number(x) for x, _ in knots))
        ys = self._table("double", f"{name}_y", (self.number(y) for _, y in knots))
        return self.call("curve", value, xs, ys, str(len(knots)))

    def kth_largest(self, name: str, terms: list[str], k: int) -> str:
        return self.call("kth_largest", str(k), self._array(name, terms), str(len(terms)))

    def forest(self, name: str, terms: list[str], trees: Sequence[Tree]) -> str:
        # Tables compile in a moment, where thousands of nested branches would not.
        roots, right = [], list[int]()
        for tree in trees:
            root = len(right)
            roots.append(root)
            right += [node and node + root for node in tree.right]
        return self.call(
            "forest",
            self._array(name, terms),
            str(len(terms)),
            self._table("int", f"{name}_root", map(str, roots)),
            str(len(roots)),
            self._table("int", f"{name}_term", (str(n) for tree in trees for n in tree.term)),
            self._table(
                "double", f"{name}_value", (self.number(n) for tree in trees for n in tree.value)
            ),
            self._table("int", f"{name}_right", map(str, right)),
        )

    def bumps(self, name: str, places: list[str], kernel: Kernel) -> list[str]:
        at, count = self._array(f"{name}_at", places), str(len(kernel.centres[0]))
        numbers = (self.number(place) for axis in kernel.centres for place in axis)
        centres = self._table("double", f"{name}_centres", numbers)
        return [
            self.call(
                "bumps",
                at,
                str(len(places)),
                centres,
                self._table("double", f"{name}_heights{n}", map(self.number, heights)),
                count,
                self.number(width),
            )
            for n, (width, heights) in enumerate(zip(kernel.widths, kernel.heights, strict=True))
        ]

    def _array(self, name: str, values: list[str]) -> str:
        first, *rest = _wrapped(values)
        self.lines += self.language.array.format(name, "\n    ".join([first, *rest])).split("\n")
        return name

    def _table(self, kind: str, name: str, values: Iterable[str]) -> str:
        self.tables.append((kind, name.upper(), _wrapped(values)))
        return name.upper()


def _wrapped(values: Iterable[str]) -> list[str]:
    return textwrap.wrap(", ".join(values), 88, break_on_hyphens=False)


def source(rule: Rule, target: str) -> bytes:
    code = _Code(rule, _LANGUAGES[target])
    score = code.score()
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("blend.rules.export"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters.update(
        comment=quoting.comment,
        literal=code.literal,
        wrapped=lambda values: _wrapped(map(code.literal, values)),
    )
    text = templates.get_template(f"{target}.jinja").render(
        code=code,
        score=score,
        threshold=code.number(rule.threshold),
        review_from=None if rule.review_from is None else code.number(rule.review_from),
        unscored=rule.unscored,
        facts=facts_of(rule),
        vectors=vectors_of(rule),
        tolerance=TOLERANCE,
        rule=rule,
        reading=rule.reading or Reading(),
        spaces=words.SPACES,
        gaps=GAPS,
        says_ok=SAYS_OK,
        says_ng=SAYS_NG,
    )
    return text.encode()
