"""What Blend takes each column for, laid out so that a page can show it for correction."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

from blend.data.roles import ROLES
from blend.errors import InputError
from blend.reading import labels, proposals
from blend.reading.attempt import Attempt
from blend.reading.options import NONE, Options
from blend.reading.table import Table

Value = TypeVar("Value")
_MOST_VALUES = 500


def _proposal(propose: Callable[[], Value], otherwise: Value) -> Value:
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

    @property
    def in_files(self) -> list[str]:
        return list(dict.fromkeys(n for t in self.attempt.tables.values() for n in t.columns))

    @cached_property
    def id(self) -> str:
        return _proposal(lambda: proposals.id_column(self.table, self.options), None) or NONE

    @cached_property
    def label(self) -> str | None:
        """None is an open question."""
        return _proposal(lambda: proposals.label_column(self.table, self.options) or NONE, None)

    @cached_property
    def label_choices(self) -> list[str]:
        return list(dict.fromkeys([*proposals.label_columns(self.table), *self.table.columns]))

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
        if not (name := self.label) or not self.label_values:
            return []
        said = self.options.ng, self.options.earlier
        return _proposal(lambda: [*labels.from_column(name, self.table[name], *said).ng_values], [])

    @cached_property
    def roles(self) -> dict[str, str]:
        taken, found = {self.id, self.label, *self.options.scores}, {}
        for role in ROLES:
            try:
                name = proposals.role_column(self.table, role, self.options, taken)
            except InputError:
                name = None
            found[role.name] = name or NONE
        return found

    @property
    def _taken(self) -> set[str | None]:
        return {self.id, self.label, *self.roles.values()}

    @cached_property
    def values(self) -> tuple[list[str], list[str]]:
        """The scores and the features."""
        chosen = list(self.options.scores), list(self.options.features)
        return _proposal(
            lambda: proposals.value_columns(self.table, self.options, self._taken), chosen
        )

    @property
    def free(self) -> list[str]:
        taken = self._taken
        return [name for name in self.table.columns if name not in taken]

    @property
    def numeric(self) -> list[str]:
        return [name for name in self.free if self.table[name].numeric]

    @cached_property
    def spare(self) -> list[str]:
        """Numeric columns that look like measurements and are not yet features."""
        (scores, features), options, table = self.values, self.options, self.table
        used = {*self._taken, *options.scores, *options.ignored, *features}
        numeric = proposals.measurements(table, used)
        named = {*table.models, *proposals.named_scores(table, numeric)}
        guessed = not options.scores and not named
        spare = [name for name in numeric if name not in named and (guessed or name not in scores)]
        # Two or three unnamed columns are more likely models than measurements.
        return [] if guessed and len(spare) <= 3 else spare

    def values_in(self, column: str) -> list[str]:
        having = [t[column] for t in self.attempt.tables.values() if column in t.columns]
        return sorted({v for cells in having for v in cells.levels.categories[:_MOST_VALUES]})
