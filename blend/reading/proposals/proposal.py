"""A reading with its evidence."""

from dataclasses import dataclass
from typing import Generic, TypeVar

from blend.data.dataset import Finding

Value = TypeVar("Value")


@dataclass(frozen=True)
class Proposal(Generic[Value]):
    value: Value
    evidence: tuple[Finding, ...] = ()
