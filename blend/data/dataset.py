"""The checked table that every analysis starts from."""

import hashlib
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from blend.arrays import Counts, Floats, Hashes, Mask
from blend.data.as_read import Correction, Reading
from blend.data.extras import Extras
from blend.data.hashing import hash_column, hash_rows
from blend.data.roles import DEFECT_TYPE, GROUP, PART, ROLES, TIME, VARIANT, Role
from blend.data.unique_names import distinct
from blend.data.words import SPACES, key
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

    def __repr__(self) -> str:
        return f"<Finding {self.code}: {self.text}>"

    @property
    def text(self) -> str:
        """Plain, never markup."""
        return str(self.message)


@dataclass(frozen=True, eq=False)
class Dataset:
    """Parts that can be analysed: every score is finite, and labels are known for all or none.

    `load` gives one. It has `ids`, `ng` (true for an NG part), `scores` and `features` by name, and
    `left_out`. `table()` gives it as a DataFrame.
    """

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
    whole_labels: NDArray[np.int8] | None = None
    """For each row of `whole`: 1 for NG, 0 for OK, -1 for no label, -2 for labels that conflict."""
    extras: Extras = field(default_factory=Extras)
    silent: Mask | None = None
    """The parts for which no model wrote a row. They pass, wherever the threshold is."""
    arguments: tuple[str, ...] = ("scores.csv",)
    """The words that load these parts on the command line. The default is the page's download."""
    reading: Reading | None = None
    """None for parts that Blend made up."""
    passed_over: int = 0
    """The models that the files hold too, and that the user did not name."""
    corrections: tuple[Correction, ...] = ()
    """Those that have changed these parts. Every verdict on them says so."""
    uncorrected: "Dataset | None" = None

    def __repr__(self) -> str:
        return f"<Dataset {self.name!r}: {len(self):,} parts, {self.n_ng:,} NG, {self.models[:8]}>"

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def models(self) -> list[str]:
        return list(self.scores)

    @property
    def columns(self) -> dict[str, Column]:
        """Everything that a formula may read."""
        variant = {} if self.variant is None else {self.heading(VARIANT): self.variant}
        return {**self.inputs, **variant}

    @property
    def inputs(self) -> dict[str, Column]:
        """What a method may learn from."""
        return {**self.features, **self.scores}

    def heading(self, role: Role) -> str:
        """In lists and formulas. A rule reads the variant, so that keeps its name in the files."""
        named = self.reading.roles.get(role.name) if self.reading else None
        return named if named and (role == VARIANT or role.carried) else role.heading

    def carried(self, role: Role) -> "pd.Series[Any] | None":
        name = self.heading(role)
        named = self.reading is None or self.reading.roles.get(role.name)
        if not named or name not in self.extras.cells:
            return None
        return pd.Series(self.extras.only(name).columns()[name])

    @property
    def variant(self) -> "Categories | None":
        return self.roles.get(VARIANT.name)

    @property
    def defect_kinds(self) -> list[str]:
        """The defect types and severities that a limit can name."""
        found = (values for role, values in self.described if role.ng_only)
        return list(dict.fromkeys(str(name) for values in found for name in values.categories))

    def of_kind(self, name: str) -> Mask:
        """The NG parts of that defect type or severity."""
        members = np.zeros(len(self), np.bool_)
        for values in self._saying(name):
            named = [key(str(each)) == key(name) for each in values.categories]
            members |= np.array([*named, False])[values.codes]
        return members & self.labels

    def perhaps_of_kind(self, name: str) -> Mask:
        """The NG parts that may be, since their type is blank."""
        blank = (values.codes < 0 for values in self._saying(name))
        return reduce(np.logical_and, blank, self.labels)

    def _saying(self, name: str) -> "list[Categories]":
        """The columns of types that hold this name, or else all of them."""
        found = [values for role, values in self.described if role.ng_only]
        return [v for v in found if key(name) in map(key, map(str, v.categories))] or found

    @property
    def texts(self) -> "dict[str, Categories]":
        return {n: v for n, v in self.features.items() if isinstance(v, pd.Categorical)}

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

    @property
    def part(self) -> "Categories | None":
        """Each row's physical part, where a part has several rows."""
        return self.roles.get(PART.name)

    @property
    def times(self) -> "pd.Series[Any] | None":
        return self.carried(TIME)

    @property
    def unordered(self) -> bool:
        """Whether the user has said that nothing tells when a part was made."""
        return self.reading is not None and self.reading.roles.get(TIME.name) == ""

    @cached_property
    def _rows_per_part(self) -> tuple[Counts, Counts]:
        """Of the NG parts and of the OK parts. A part is NG if any of its rows is."""
        codes = np.arange(len(self)) if self.part is None else self.part.codes
        rows, ng = np.bincount(codes), np.bincount(codes, self.labels) > 0
        return rows[ng], rows[~ng & (rows > 0)]

    @property
    def physical(self) -> tuple[int, int]:
        """How many NG parts and OK parts the rows are of."""
        if self.part is None:
            return self.n_ng, self.n_ok
        return len(self._rows_per_part[0]), len(self._rows_per_part[1])

    @property
    def effects(self) -> tuple[float, float]:
        """How many NG and OK rows are worth one part: Kish's figure, for rows that all agree."""
        if self.part is None:
            return 1.0, 1.0
        ng, ok = (
            float(rows @ rows / rows.sum()) if len(rows) else 1.0 for rows in self._rows_per_part
        )
        return ng, ok

    def listed(
        self, rows: Counts | None, lead: Mapping[str, Any], *, ok_only: bool = False
    ) -> pd.DataFrame:
        """A list of these parts: the leading columns, then all that describes each part."""
        own = [
            (self.heading(r), v if rows is None else v[rows])
            for r, v in self.described
            if not (ok_only and r.ng_only)
        ]
        extras = self.extras if rows is None else self.extras.take(rows)
        columns = [*lead.items(), *own, *extras.columns().items()]
        names = distinct(name for name, _ in columns)
        return pd.DataFrame(
            {name: values for name, (_, values) in zip(names, columns, strict=True)}
        )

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
            extras=self.extras.take(rows),
            silent=None if self.silent is None else self.silent[rows],
            notes=(),
            left_out=None,
            whole=None,
            whole_labels=None,
            uncorrected=None,
        )

    def with_unscored(self) -> "Dataset":
        """With the labelled parts that lack a score. Its scores may have gaps."""
        if self.whole is None or self.whole_labels is None:
            return self
        # A model may have been dropped or turned since the files were read.
        whole = replace(
            self.whole.with_columns(self.columns),
            ng=self.whole_labels == 1,
            lower_is_ng=self.lower_is_ng,
        )
        return whole.take(np.flatnonzero(self.whole_labels >= 0))

    def has_scores(self, columns: Collection[str]) -> Mask:
        gaps = (np.isnan(values) for name, values in self.scores.items() if name in columns)
        return ~reduce(np.logical_or, gaps, np.zeros(len(self), np.bool_))

    def scored_in(self, columns: Collection[str]) -> "Dataset":
        scored = self.has_scores(columns)
        return self if scored.all() else self.take(np.flatnonzero(scored))

    def head(self, most: int) -> "Dataset":
        return self.take(np.arange(min(len(self), most)))

    @cached_property
    def fingerprints(self) -> Hashes:
        """A hash of each part's values: a shuffle that row and column order cannot move."""
        return hash_rows(self.inputs.values(), len(self))

    @cached_property
    def digest(self) -> str:
        """SHA-256 of everything that an analysis can depend on."""
        sha = hashlib.sha256(repr((self.models, sorted(self.lower_is_ng))).encode())
        named = {**self.inputs, "\0ng": self.ng, "\0lot": self.group, "\0type": self.defect_type}
        # Rules hold this hash, so a further role must not change it for data that lacks the role.
        named |= {f"\0{r.name}": v for r, v in self.described if r not in (GROUP, DEFECT_TYPE)}
        if self.silent is not None:
            named["\0silent"] = self.silent
        for name, values in named.items():
            sha.update(repr(name).encode())
            if isinstance(values, pd.Categorical):
                sha.update(hash_column(values).data)
            elif values is not None:
                sha.update(np.ascontiguousarray(values).data)
        return sha.hexdigest()

    def table(self) -> pd.DataFrame:
        """One wide table that loads back to this dataset."""
        labels = None if self.ng is None else pd.Categorical.from_codes(self.ng * 1, _LABELS)
        given = {self.heading(role): values for role, values in self.described}
        given = given if labels is None else {"label": labels, **given}
        extras = {n: v for n, v in self.extras.columns().items() if n not in (self.id_name, *given)}
        return pd.DataFrame(
            {self.id_name: self.ids, **given, **self.scores, **self.features, **extras}
        )


_LABELS = pd.Index(["OK", "NG"])


def plain_text(value: str) -> str:
    """A text feature's value. Spaces come and go, and true and false are written in every case."""
    value = re.sub(f"[{SPACES}]+", " ", value).strip(" ")
    return value.lower() if value.lower() in ("true", "false") else value


def as_categories(levels: Categories) -> Categories:
    names = levels.categories.tolist()
    if (plain := [plain_text(str(name)) for name in names]) == names:
        return levels
    codes, distinct_names = pd.factorize(pd.Index(plain))
    return pd.Categorical.from_codes(np.append(codes, -1)[levels.codes], distinct_names)
