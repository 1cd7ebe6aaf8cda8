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
from blend.errors import InputError, reason_for
from blend.roc.confusion import Confusion
from blend.rules.formulas import Formula, columns_of
from blend.rules.record import SHARES, Origin, Proof, Spec, Tally, Tries
from blend.rules.terms import Plain
from blend.text.stored import name_codes, with_names
from blend.writing import write_atomically

FORMAT = "blend-rule"
VERSION = 2
MAX_BYTES = 100_000_000
_NAMES = "names"
"""The entry of a file's `settings` that has the message codes of Blend's own words in it."""
VERDICTS = pd.Index(["OK", "REVIEW", "NG"])


class Rule(Plain, frozen=True, kw_only=True):
    """A formula with its threshold: what goes to the line. `fit` and `open_rule` give one.

    `threshold` and `review_from` are on the score of `formula`. `columns` names what it reads,
    `spec` has its limits, and `proof` the evidence. `save(path)` writes it as JSON.
    """

    format: str = FORMAT
    version: int = 1
    """That of the Blend which last changed this rule."""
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
    provisional: bool = False
    """Too few parts have been seen to prove a threshold. In a study, later ones set it."""

    def __post_init__(self) -> None:
        if self.review_from is not None and self.review_from > self.threshold:
            raise ValueError("review_from must not be above the threshold")

    def __repr__(self) -> str:
        return f"<Rule {self.method!r} on {self.columns[:8]}, threshold {self.threshold:g}>"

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

    @property
    def thresholds(self) -> tuple[float, float]:
        return self.passes_below, self.threshold

    @property
    def formula_hash(self) -> str:
        """A hash of the formula alone. Evidence belongs to that, wherever the threshold goes."""
        return hash_of(self.formula)

    @property
    def content_hash(self) -> str:
        """A hash of the whole rule, with its proof."""
        return hashlib.sha256(msgspec.json.encode(self, enc_hook=str)).hexdigest()

    @property
    def as_run(self) -> str:
        """The same for rules that give every part the same verdict."""
        return f"{self.formula_hash} {self.thresholds}"

    @property
    def sound_proof(self) -> Proof | None:
        """None if the rule has been edited since. One of version 1 comes with a ledger too."""
        proof, spec = self.proof, self.spec
        if proof is None or proof.seal != self.seal:
            return None
        if proof.ledger or proof.counts == Confusion() or spec is None:
            return proof
        shared = (1 - spec.confidence) / (1 - proof.confidence) / max(spec.limits, 1)
        return msgspec.structs.replace(
            proof,
            ledger=(Tally(self.origin.name if self.origin else "", proof.counts),),
            tries=Tries(max(round(shared), 1)),
            set_aside=SHARES // 2,
        )

    def unproved(self) -> "Rule":
        return msgspec.structs.replace(self, proof=None)

    def at(self, low: float, high: float) -> "Rule":
        """With other thresholds, and a review band if they differ."""
        return msgspec.structs.replace(
            self, threshold=high, review_from=low if low < high else None
        )

    def verdicts(self, scores: Floats) -> "pd.Categorical[str]":
        codes = (scores >= self.passes_below).astype(np.int8) + (scores >= self.threshold)
        codes[np.isnan(scores)] = list(VERDICTS).index(self.unscored)
        return pd.Categorical.from_codes(codes, VERDICTS)

    def to_json(self) -> bytes:
        rule = self
        if codes := name_codes(self):
            rule = msgspec.structs.replace(self, settings={**self.settings, _NAMES: codes})
        plain = msgspec.to_builtins(rule, enc_hook=str)
        fields = {"format": FORMAT, "version": self.version, **plain}
        text = msgspec.json.format(msgspec.json.encode(fields))
        # A list of numbers reads better on one line.
        return _NUMBERS.sub(lambda found: b"[%s]" % b" ".join(found[1].split()), text) + b"\n"

    def save(self, path: str | Path) -> None:
        write_atomically(path, self.to_json())

    @classmethod
    def from_json(cls, content: bytes, name: str = "rule.json") -> "Rule":
        if content.startswith((b"PK", b"SQLite format 3")):
            raise InputError("rule.is_study", name=name)
        try:
            # Notepad saves with a byte-order mark.
            text = content.decode("utf-8-sig")
            header = msgspec.json.decode(text, type=_Header)
            if header.format != FORMAT:
                raise ValueError(f"it does not say that its format is {FORMAT!r}")
            if header.version <= VERSION:
                rule = msgspec.json.decode(text, type=cls)
                return with_names(rule, rule.settings.pop(_NAMES, {}))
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
            raise InputError("rule.unreadable", path=path, strerror=reason_for(error)) from error


def hash_of(formula: Formula) -> str:
    return hashlib.sha256(msgspec.json.encode(formula)).hexdigest()[:32]


class _Header(msgspec.Struct):
    format: str
    version: Annotated[int, msgspec.Meta(ge=1)]


_NUMBERS = re.compile(rb"\[\n([-+.,\deE\s]+)\]")
