"""A formula's steps as spreadsheet formulas, one column each.

#N/A stands for a gap and spreads as NaN does. Any other error, such as text where a number
belongs, is never filled in, so it leaves the part unscored.
"""

from collections.abc import Sequence
from itertools import pairwise

from xlsxwriter.utility import xl_col_to_name

from blend.data import words
from blend.errors import InputError
from blend.rules.export.steps import GAPS, SAYS_NG, SAYS_OK, Steps, check_finite
from blend.rules.formulas import Kernel, Tree
from blend.rules.rule import Rule

# Filled in for each row, and once it is known where the pasted table lies.
ROW, PASTED = "<row>", "<pasted>"
# Rows as Excel numbers them; columns from 0.
PLACE_ROW, HEADING_ROW, FIRST_CONSTANT_ROW, FIRST_STEP = 3, 4, 10, 2

MAX_LENGTH = 8192
_MAX_DEPTH = 60  # Excel nests 64 functions, and a few go around each tree.

# Excel's a>=b compares 15 digits only. The sign of a difference in brackets is exact.
AT_LEAST = "({0}-{1})>=0"
_FUNCTIONS = {
    "no_number": "IF(ISNA({0}),1,0*{0})",
    "no_text": "IF(ISNA({0}),1,0*LEN({0}))",
    "equals": "IF(EXACT({0},{1}),1,0)",
    "fill": "IF(ISNA({0}),{1},{0})",
    "power": "POWER(MAX({0},0),{1})",
    "limit": "MAX(-1E+300,MIN(1E+300,{0}))",
    "logistic": "1/(1+EXP(-MAX(-700,MIN(700,{0}))))",
    "margin": "IF({2}>0,({0}-{1})/{2},NA())",
    "positive": "MAX({0},0)",
    "guard": "IF(ISERROR({0}+{3}),{0}+{3},IF(({2}-1)>=0,{1}+{3},MIN({0},{1})))",
    "gate": "IF(ISERROR({2}),{2},IF(" + AT_LEAST + ",{2},{3}))",
}


class Cells(Steps):
    def __init__(self, rule: Rule) -> None:
        super().__init__(rule)
        self.columns: list[tuple[str, str]] = []
        self.constants: list[tuple[str, float | str]] = []
        self._shared: dict[float | str, str] = {}

    def constant(self, name: str, value: float | str) -> str:
        if not isinstance(value, str):
            check_finite(value)
        self.constants.append((name, value))
        return f"Rule!$B${FIRST_CONSTANT_ROW + len(self.constants) - 1}"

    def let(self, name: str, expression: str) -> str:
        # Without brackets, Excel rounds a last sum that nearly cancels to 0.
        self.columns.append((name, f"({expression})"))
        return f"${xl_col_to_name(FIRST_STEP + len(self.columns) - 1)}{ROW}"

    def read(self, place: int) -> str:
        each, heading = self.inputs[place], f"{xl_col_to_name(FIRST_STEP + place)}${PLACE_ROW}"
        cell = f"INDEX({PASTED},1,{heading})"
        plain = f'{cell}&""'
        for space in words.SPACES.strip(" "):
            plain = f'SUBSTITUTE({plain},{self.text(space)}," ")'
        plain = f"TRIM({plain})"
        if each.is_text:
            plain = self.let(f"{each.column} as text", plain)
            lowered = f"IF({self._among(plain, ['true', 'false'])},LOWER({plain}),{plain})"
            return self.let(each.column, f'IF({plain}="",NA(),{lowered})')
        word = f"IF({self._among(plain, ['', *GAPS])},NA(),#VALUE!)"
        if each.column in self.verdicts:
            word = f"IF({self._among(plain, SAYS_NG)},1,IF({self._among(plain, SAYS_OK)},0,NA()))"
        # An error in the cell is a gap, but a heading that is missing must stay an error.
        other = f"IF(ISERROR({heading}),#VALUE!,IF(ISERROR({cell}),NA(),{word}))"
        return self.let(each.column, f"IF(ISNUMBER({cell}),{cell},{other})")

    def _among(self, value: str, texts: Sequence[str]) -> str:
        listed = self.text(f"|{'|'.join(texts)}|")
        return f'ISNUMBER(FIND("|"&LOWER({value})&"|",{listed}))'

    def literal(self, value: float) -> str:
        # A number in a formula is cut to 15 digits; a number in a cell is not.
        short = f"{value:.15G}"
        if float(short) == value and (value == 0 or 1e-300 < abs(value) < 1e300):
            return f"({short})" if value < 0 else short
        return self._share("number", value)

    def text(self, value: str) -> str:
        return self._share("text", value)

    def _share(self, name: str, value: float | str) -> str:
        if value not in self._shared:
            self._shared[value] = self.constant(name, value)
        return self._shared[value]

    def call(self, function: str, *arguments: str) -> str:
        return _FUNCTIONS[function].format(*arguments)

    def curve(self, name: str, value: str, knots: Sequence[tuple[float, float]]) -> str:
        slopes = [(y1 - y0) / (x1 - x0) for (x0, y0), (x1, y1) in pairwise(knots)]
        xs = self._range(f"{name}_x", [x for x, _ in knots])
        ys = self._range(f"{name}_y", [y for _, y in knots])
        slope = self._range(f"{name}_slope", [*slopes, 0.0])
        x = f"MAX({value},{self.number(knots[0][0])})"
        at = f"MATCH({x},{xs},1)"
        return f"(INDEX({slope},{at})*({x}-INDEX({xs},{at}))+INDEX({ys},{at}))"

    def _range(self, name: str, values: list[float]) -> str:
        cells = [self.constant(name, value) for value in values]
        return f"{cells[0]}:{cells[-1].removeprefix('Rule!')}"

    def kth_largest(self, name: str, terms: list[str], k: int) -> str:
        return _if_complete(terms, f"LARGE({terms[0]}:{terms[-1]},{k})")

    def forest(self, name: str, terms: list[str], trees: Sequence[Tree]) -> str:
        leaves = [self.let(f"{name}{i}", self._tree(terms, tree)) for i, tree in enumerate(trees)]
        return _if_complete(terms, f"({self.add_up(name, leaves)})")

    def bumps(self, name: str, places: list[str], kernel: Kernel) -> list[str]:
        pairs = zip(places, kernel.centres, strict=True)
        squares = "+".join(f"({at}-{self._range(f'{name}_centre', list(c))})^2" for at, c in pairs)
        return [
            f"SUMPRODUCT({heights}/({self.number(width)}+{squares}))"
            for width, row in zip(kernel.widths, kernel.heights, strict=True)
            for heights in [self._range(f"{name}_height", list(row))]
        ]

    def _tree(self, terms: list[str], tree: Tree) -> str:
        branch, depth = [self.number(value) for value in tree.value], [0] * len(tree.term)
        for node in reversed(range(len(branch))):
            if tree.term[node] >= 0:
                right = tree.right[node]
                test = AT_LEAST.format(terms[tree.term[node]], branch[node])
                branch[node] = f"IF({test},{branch[right]},{branch[node + 1]})"
                depth[node] = 1 + max(depth[right], depth[node + 1])
                if depth[node] > _MAX_DEPTH:
                    raise InputError("excel.deep", n=_MAX_DEPTH)
                if len(branch[node]) > MAX_LENGTH:
                    raise InputError("excel.long_tree", n=MAX_LENGTH)
        return branch[0]


def _if_complete(terms: list[str], value: str) -> str:
    return f"IF(COUNT({terms[0]}:{terms[-1]})={len(terms)},{value},NA())"
