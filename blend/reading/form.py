"""What Blend takes each column for, laid out so that a page can show it for correction."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar

from blend.data.roles import PART, ROLES
from blend.errors import InputError
from blend.reading import labels, matching, model_names
from blend.reading.attempt import Attempt
from blend.reading.options import NONE, Options
from blend.reading.proposals.meaning import Meaning
from blend.reading.proposals.numeric import measurements, named_scores
from blend.reading.proposals.scores import Values
from blend.reading.proposals.truth import label_columns
from blend.reading.table import Table

Value = TypeVar("Value")
_MOST_VALUES = 500
_MOST_FILES = 20


def _settled(propose: Callable[[], Value], otherwise: Value) -> Value:
    try:
        return propose()
    except InputError:
        return otherwise


@dataclass(frozen=True, eq=False)
class Form:
    attempt: Attempt
    table: Table
    """The files as one table, or the first of them if they cannot be put together."""

    @classmethod
    def of(cls, attempt: Attempt) -> "Form | None":
        table = attempt.table or next(iter(attempt.tables.values()), None)
        return None if table is None else cls(attempt, table)

    @property
    def options(self) -> Options:
        return self.attempt.options

    @cached_property
    def _meaning(self) -> Meaning:
        return Meaning(self.table, self.options)

    @cached_property
    def _rest(self) -> Meaning:
        """For the other columns, while the label is an open question."""
        with suppress(InputError):
            _ = self._meaning.labels
            return self._meaning
        ignored = (*self.options.ignored, *filter(None, [self.label]))
        return Meaning(self.table, replace(self.options, labelled=False, ignored=ignored))

    @cached_property
    def files(self) -> list[Table]:
        """The first few, under names that tell them apart."""
        return model_names.told_apart(list(self.attempt.tables.values()))[:_MOST_FILES]

    @cached_property
    def in_files(self) -> list[str]:
        return list(dict.fromkeys(n for t in self.attempt.tables.values() for n in t.columns))

    @property
    def side_by_side(self) -> bool:
        """Whether the files are joined on ids, or cannot yet be put together."""
        return 1 < len(self.attempt.tables) <= _MOST_FILES and (
            self.attempt.table is None or self.table.id is not None
        )

    def id_in(self, file: Table) -> str | None:
        said = [
            name.removeprefix(f"{file.name}:")
            for name in self.attempt.chosen.file_ids
            if name.startswith(f"{file.name}:")
        ]
        return said[0] if said else self._ids[self.files.index(file)]

    @cached_property
    def _ids(self) -> list[str | None]:
        return _settled(lambda: matching.ids_of(self.files, self.options), [None] * len(self.files))

    @cached_property
    def id(self) -> str:
        return _settled(lambda: self._meaning.id, None) or NONE

    @cached_property
    def label(self) -> str | None:
        """None is an open question."""
        return _settled(lambda: self._meaning.label.value or NONE, None)

    @property
    def label_chosen(self) -> str | None:
        """As it is to be shown: with its file, if the user has named one."""
        said = self.attempt.chosen.label
        return said if said in self.label_choices and said else self.label

    @cached_property
    def label_choices(self) -> list[str]:
        """A heading that several files have is offered for each of them too."""
        likely = [(file.name, name) for file in self.files for name in label_columns(file)]
        twice = [f"{file}:{name}" for file, name in likely if sum(name == n for _, n in likely) > 1]
        others = self.in_files if self.attempt.table is None else self.table.columns
        return list(
            dict.fromkeys(
                [*label_columns(self.table), *(twice if self.side_by_side else ()), *others]
            )
        )

    @cached_property
    def word_in_names(self) -> str | None:
        return labels.word_in_names(self.table[self.id]) if self.id and not self.label else None

    @cached_property
    def label_values(self) -> list[str]:
        if not self.label or len(self.table[self.label].levels.categories) > _MOST_VALUES:
            return []
        return list(labels.values_of(self.table[self.label]).values())

    @cached_property
    def ng(self) -> list[str]:
        read = _settled(lambda: self._meaning.labels, None)
        return list(read.ng_values) if read else []

    @cached_property
    def roles(self) -> dict[str, str]:
        found = _settled(lambda: self._rest.roles, dict(self.options.roles))
        parts = _settled(lambda: self._rest.parts.value, None)
        found = {**found, PART.name: parts.column} if parts else found
        return {role.name: found.get(role.name, NONE) for role in ROLES}

    @property
    def _taken(self) -> set[str | None]:
        return {self.id, self.label, *self.roles.values()}

    @cached_property
    def values(self) -> Values:
        options = self.options
        found = _settled(
            lambda: self._rest.values.value, Values([*options.scores], features=[*options.features])
        )
        lower = _settled(lambda: self._rest.lower_is_ng, [*options.lower_is_ng])
        return replace(found, lower_is_ng=[name for name in lower if name in found.scores])

    @property
    def free(self) -> list[str]:
        taken = self._taken
        return [name for name in self.table.columns if name not in taken]

    @cached_property
    def scorable(self) -> list[str]:
        """Numbers, and OK/NG verdicts."""
        return [
            n
            for n in self.free
            if self.table[n].numeric or labels.as_scores(self.table[n]) is not None
        ]

    @cached_property
    def spare(self) -> list[str]:
        """Numeric columns that look like measurements and are not yet features."""
        values, options, table = self.values, self.options, self.table
        used = {*self._taken, *options.scores, *options.ignored, *values.features, *values.absorbed}
        numeric = measurements(table, used)
        named = {*table.models, *named_scores(table, numeric)}
        guessed = not options.scores and not named
        spare = [n for n in numeric if n not in named and (guessed or n not in values.scores)]
        # Two or three unnamed columns are more likely models than measurements.
        return [] if guessed and len(spare) <= 3 else spare

    def values_in(self, column: str) -> list[str]:
        having = [t[column] for t in self.attempt.tables.values() if column in t.columns]
        return sorted({v for cells in having for v in cells.levels.categories[:_MOST_VALUES]})
