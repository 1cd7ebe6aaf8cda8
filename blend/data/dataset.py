"""The checked table that every analysis starts from."""

import hashlib
import zlib
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from blend.arrays import Counts, Floats, Hashes, Mask
from blend.data.as_read import Reading
from blend.data.roles import DEFECT_TYPE, GROUP, ROLES, Role
from blend.errors import InputError
from blend.text import Message

# A numeric column holds NaN where it has a gap; a text column is categorical.
Categories: TypeAlias = "pd.Categorical[Any]"
Column: TypeAlias = "Floats | Categories"


@dataclass(frozen=True)
class Finding:
    """Something valid but doubtful that the user should see."""

    code: str
    message: Message
    column: str | None = None

    @property
    def text(self) -> str:
        """Plain, never markup."""
        return str(self.message)


@dataclass(frozen=True, eq=False)
class Dataset:
    """Parts that can be analysed: every score is finite, and labels are known for all or none."""

    name: str
    ids: pd.Index
    """Text, or whole row numbers from 1 when the file names no parts."""
    ng: Mask | None
    scores: Mapping[str, Floats]
    """As they stand in the file, whatever their direction."""
    lower_is_ng: frozenset[str] = frozenset()
    features: Mapping[str, Column] = field(default_factory=dict)
    roles: "Mapping[str, Categories]" = field(default_factory=dict)
    """By the name of a row of `ROLES`."""
    id_name: str = "id"
    notes: tuple[Finding, ...] = ()
    """What reading the files found; `blend.analysis.findings` adds what the scores show."""
    left_out: pd.DataFrame | None = None
    """The `part` and `reason` of each part that is in the files but not here."""
    whole: "Dataset | None" = None
    """If parts were left out: all of them in input order, unlabelled, NaN for a missing score."""

    unscored_ok: Counts | None = None
    """The rows of `whole` that are labelled OK but lack a score."""
    arguments: tuple[str, ...] = ("scores.csv",)
    """The words that load these parts on the command line. The default is the page's download."""
    reading: Reading | None = None
    """None for parts that Blend made up."""

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def models(self) -> list[str]:
        return list(self.scores)

    @property
    def columns(self) -> dict[str, Column]:
        """Everything that a formula may read."""
        return {**self.features, **self.scores}

    @property
    def described(self) -> "list[tuple[Role, Categories]]":
        """The roles that these parts have."""
        return [(role, self.roles[role.name]) for role in ROLES if role.name in self.roles]

    @property
    def group(self) -> "Categories | None":
        return self.roles.get(GROUP.name)

    @property
    def defect_type(self) -> "Categories | None":
        return self.roles.get(DEFECT_TYPE.name)

    def ungrouped(self) -> "Dataset":
        return replace(self, roles={n: v for n, v in self.roles.items() if n != GROUP.name})

    @property
    def named(self) -> bool:
        return self.ids.dtype.kind != "i"

    @property
    def labels(self) -> Mask:
        if self.ng is None:
            raise InputError("data.unlabelled")
        return self.ng

    @cached_property
    def n_ng(self) -> int:
        return 0 if self.ng is None else int(np.count_nonzero(self.ng))

    @property
    def n_ok(self) -> int:
        return 0 if self.ng is None else len(self) - self.n_ng

    def sign(self, model: str) -> float:
        return -1.0 if model in self.lower_is_ng else 1.0

    def oriented(self, model: str) -> Floats:
        """The model's scores, turned so that higher means more NG."""
        return -self.scores[model] if model in self.lower_is_ng else self.scores[model]

    def only(self, models: Sequence[str]) -> "Dataset":
        if unknown := [model for model in models if model not in self.scores]:
            raise InputError("data.no_model", unknown=unknown[0], models=self.models)
        return replace(self, scores={model: self.scores[model] for model in models})

    def with_columns(self, names: Collection[str]) -> "Dataset":
        return replace(
            self,
            scores={name: values for name, values in self.scores.items() if name in names},
            features={name: values for name, values in self.features.items() if name in names},
        )

    def take(self, rows: Counts) -> "Dataset":
        return replace(
            self,
            ids=self.ids.take(rows),
            ng=None if self.ng is None else self.ng[rows],
            scores={name: values[rows] for name, values in self.scores.items()},
            features={name: values[rows] for name, values in self.features.items()},
            roles={name: values[rows] for name, values in self.roles.items()},
            notes=(),
            left_out=None,
            whole=None,
            unscored_ok=None,
        )

    def head(self, most: int) -> "Dataset":
        return self.take(np.arange(min(len(self), most)))

    @cached_property
    def fingerprints(self) -> Hashes:
        """A hash of each part's values: a shuffle that row and column order cannot move."""
        return hash_rows(self.columns.values(), len(self))

    @cached_property
    def digest(self) -> str:
        """SHA-256 of everything that an analysis can depend on."""
        sha = hashlib.sha256(repr((self.models, sorted(self.lower_is_ng))).encode())
        named = {**self.columns, "\0ng": self.ng, "\0lot": self.group, "\0type": self.defect_type}
        # Rules hold this hash, so a further role must not change it for data that lacks the role.
        named |= {f"\0{r.name}": v for r, v in self.described if r not in (GROUP, DEFECT_TYPE)}
        for name, values in named.items():
            sha.update(repr(name).encode())
            if isinstance(values, pd.Categorical):
                sha.update(_hash_column(values).data)
            elif values is not None:
                sha.update(np.ascontiguousarray(values).data)
        return sha.hexdigest()

    def table(self) -> pd.DataFrame:
        """One wide table that loads back to this dataset."""
        labels = None if self.ng is None else pd.Categorical.from_codes(self.ng * 1, _LABELS)
        given = {role.heading: values for role, values in self.described}
        given = given if labels is None else {"label": labels, **given}
        return pd.DataFrame({self.id_name: self.ids, **given, **self.scores, **self.features})


_LABELS = pd.Index(["OK", "NG"])


def hash_rows(columns: Iterable[Column], n: int) -> Hashes:
    return sum((_hash_column(values) for values in columns), np.zeros(n, np.uint64))


def _hash_column(values: Column) -> Hashes:
    if isinstance(values, pd.Categorical):
        codes = [zlib.crc32(str(category).encode()) for category in values.categories]
        return pd.util.hash_array(np.array([*codes, 0], np.uint64)).take(values.codes)
    # Adding zero makes -0.0 and 0.0 one value.
    return np.asarray(pd.util.hash_array(values + 0.0), np.uint64)
