"""A formula with its threshold, and the versioned JSON file that holds it."""

import hashlib
import re
from pathlib import Path
from typing import Annotated, Any

import msgspec
import numpy as np
import pandas as pd

from blend.arrays import Floats
from blend.data.as_read import Reading
from blend.data.dataset import plain_text
from blend.errors import InputError
from blend.roc.confusion import Confusion
from blend.roc.goals import check_confidence, check_rate
from blend.rules.formulas import Formula, Plain, columns_of
from blend.text import Message
from blend.writing import write_atomically

FORMAT = "blend-rule"
VERSION = 2
MAX_BYTES = 100_000_000
VERDICTS = pd.Index(["OK", "REVIEW", "NG"])


class Spec(Plain, frozen=True):
    """What the customer requires of the rule."""

    max_escape: float | None = None
    max_overkill: float | None = None
    confidence: float = 0.95

    def __post_init__(self) -> None:
        check_rate(Message("rate.escape"), self.max_escape)
        check_rate(Message("rate.overkill"), self.max_overkill)
        check_confidence(self.confidence)

    @property
    def limits(self) -> int:
        return (self.max_escape is not None) + (self.max_overkill is not None)


class Proof(Plain, frozen=True):
    """The counts on parts that shaped neither the formula nor the choice of method."""

    counts: Confusion
    confidence: float
    """Of each bound: above the specification's where the risk is shared among several claims."""
    seal: str
    """Ties the counts to one rule and specification: an edited rule does not inherit them."""
    effects: tuple[float, float] = (1.0, 1.0)
    """How many NG and OK parts are worth one independent part, where lots differ."""

    def __post_init__(self) -> None:
        check_confidence(self.confidence)
        counts = self.counts
        if not all(0 <= n < 10**12 for n in (counts.tp, counts.fn, counts.fp, counts.tn)):
            raise ValueError("a proof's counts must be numbers of parts")
        if not all(1 <= effect < 10**12 for effect in self.effects):
            raise ValueError("a proof's effects must be 1 or more")


class Origin(Plain, frozen=True):
    """The data that a rule was made on."""

    name: str
    sha256: str
    n_ok: int
    n_ng: int
    made_by: str
    percentiles: dict[str, tuple[float, ...]] = {}  # noqa: RUF012 (msgspec copies it)
    """Of each model's scores on the OK parts, and then on all, to notice a shift."""
    percentiles_of_all: dict[str, tuple[float, ...]] = {}  # noqa: RUF012 (msgspec copies it)
    seen: str = ""
    seen_ok: bytes = b""
    seen_ng: bytes = b""
    """A hash of all parts, then a name's hash and a value for each of a sample of them."""


class Rule(Plain, frozen=True, kw_only=True):
    format: str = FORMAT
    version: int = 1
    """The oldest format that can hold this rule."""
    method: str
    goal: str
    threshold: float
    """A part is NG when `score >= threshold`."""
    review_from: float | None = None
    """From this score up to the threshold, a person decides."""
    formula: Formula
    features: tuple[str, ...] = ()
    """The formula's columns that are measurements rather than scores."""
    spec: Spec | None = None
    proof: Proof | None = None
    settings: dict[str, Any] = {}  # noqa: RUF012 (msgspec copies it)
    origin: Origin | None = None
    reading: Reading | None = None
    """Since version 2."""

    def __post_init__(self) -> None:
        if self.review_from is not None and self.review_from > self.threshold:
            raise ValueError("review_from must not be above the threshold")

    @property
    def columns(self) -> list[str]:
        return columns_of(self.formula)

    @property
    def models(self) -> list[str]:
        return [name for name in self.columns if name not in self.features]

    @property
    def lower_is_ng(self) -> list[str]:
        turned = {term.column for term in self.formula.terms if term.scale < 0}
        return [name for name in self.models if name in turned]

    @property
    def texts(self) -> dict[str, tuple[str, ...]]:
        """The text features, each with the values that it is known to take, if they are few."""
        found: dict[str, tuple[str, ...]] = {}
        for term in self.formula.terms:
            if term.equals:
                found[term.column] = (*found.get(term.column, ()), plain_text(term.equals))
        return found | (self.reading.texts if self.reading else {})

    @property
    def passes_below(self) -> float:
        return self.threshold if self.review_from is None else self.review_from

    @property
    def unscored(self) -> str:
        """The verdict on a part with a missing score."""
        return "NG" if self.review_from is None else "REVIEW"

    @property
    def seal(self) -> str:
        sealed = (self.formula, self.threshold, self.review_from, self.spec)
        return hashlib.sha256(msgspec.json.encode(sealed)).hexdigest()

    def verdicts(self, scores: Floats) -> "pd.Categorical[str]":
        codes = (scores >= self.passes_below).astype(np.int8) + (scores >= self.threshold)
        codes[np.isnan(scores)] = list(VERDICTS).index(self.unscored)
        return pd.Categorical.from_codes(codes, VERDICTS)

    def to_json(self) -> bytes:
        fields = {"format": FORMAT, "version": self.version, **msgspec.to_builtins(self)}
        text = msgspec.json.format(msgspec.json.encode(fields))
        # A list of numbers reads better on one line.
        return _NUMBERS.sub(lambda found: b"[%s]" % b" ".join(found[1].split()), text) + b"\n"

    def save(self, path: str | Path) -> None:
        write_atomically(path, self.to_json())

    @classmethod
    def from_json(cls, content: bytes, name: str = "rule.json") -> "Rule":
        try:
            # Notepad saves with a byte-order mark.
            text = content.decode("utf-8-sig")
            header = msgspec.json.decode(text, type=_Header)
            if header.format != FORMAT:
                raise ValueError(f"it does not say that its format is {FORMAT!r}")
            if header.version <= VERSION:
                return msgspec.json.decode(text, type=cls)
        except (ValueError, RecursionError, msgspec.DecodeError) as error:
            raise InputError("rule.damaged", name=name, error=error) from error
        raise InputError("rule.newer", name=name, version=header.version, known=VERSION)

    @classmethod
    def open(cls, path: str | Path) -> "Rule":
        try:
            if Path(path).stat().st_size > MAX_BYTES:
                raise InputError("rule.too_large", path=path, max_bytes=MAX_BYTES // 10**6)
            return cls.from_json(Path(path).read_bytes(), str(path))
        except OSError as error:
            raise InputError("rule.unreadable", path=path, strerror=error.strerror) from error


class _Header(msgspec.Struct):
    format: str
    version: Annotated[int, msgspec.Meta(ge=1)]


_NUMBERS = re.compile(rb"\[\n([-+.,\deE\s]+)\]")
