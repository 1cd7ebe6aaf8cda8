"""What every column of a table is taken for. Each step sees what the steps before it took."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from blend.data import words
from blend.data.dataset import Finding
from blend.data.roles import PART, ROLES
from blend.errors import InputError
from blend.reading import labels
from blend.reading.labels import Labels
from blend.reading.options import NONE, Options
from blend.reading.proposals import descriptions, ids, physical_parts, scores, truth
from blend.reading.proposals.proposal import Proposal
from blend.reading.table import Table
from blend.text import Message


@dataclass(frozen=True, eq=False)
class Meaning:
    """A step raises its question only when it is asked for, so a page can show the others."""

    table: Table
    options: Options

    @cached_property
    def id(self) -> str | None:
        return ids.id_column(self.table, self.options)

    @cached_property
    def label(self) -> Proposal[str | None]:
        return truth.label_column(self.table, self.options)

    @cached_property
    def labels(self) -> Labels | None:
        return truth.labels_of(self.table, self.label.value, self.id, self.options)

    @cached_property
    def described_by(self) -> dict[str, Proposal[str | None]]:
        taken = {self.id, self.label.value, *self.options.scores}
        return {
            role.name: descriptions.role_column(self.table, role, self.options, taken, self.labels)
            for role in ROLES
            if role != PART
        }

    @cached_property
    def parts(self) -> Proposal[physical_parts.Parts | None]:
        taken = {
            self.label.value,
            *self.options.scores,
            *self.options.features,
            *self.roles.values(),
        }
        return physical_parts.parts(self.table, self.options, self.id, taken, self.labels)

    @property
    def roles(self) -> dict[str, str]:
        return {role: found.value for role, found in self.described_by.items() if found.value}

    @property
    def taken(self) -> set[str | None]:
        """The columns that have a role other than a score's or a feature's."""
        part = self.parts.value
        return {self.id, self.label.value, part.column if part else None, *self.roles.values()}

    @cached_property
    def values(self) -> Proposal[scores.Values]:
        found = scores.value_columns(self.table, self.options, self.taken, self.labels)
        if self.label.value in (*found.value.scores, *found.value.features):
            raise InputError("columns.label_and_score", label=self.label.value)
        return found

    @property
    def lower_is_ng(self) -> list[str]:
        values = self.values.value
        said = scores.resolve(self.table, self.options.lower_is_ng, "--lower-is-ng")
        if stray := [name for name in said if name not in values.scores]:
            raise InputError("columns.lower_not_score", stray=stray[0], scores=values.scores)
        return list(dict.fromkeys([*values.lower_is_ng, *said]))

    @property
    def evidence(self) -> list[Finding]:
        steps: list[Proposal[Any]] = [
            self.label,
            self.values,
            self.parts,
            *self.described_by.values(),
        ]
        named = [n for n in self.table.columns if n == self.id or n in words.ID]
        collapsed = (ids.collapsed(name, self.table[name]) for name in named[:20])
        return [
            *self._of_labels(),
            *(f for step in steps for f in step.evidence),
            *filter(None, collapsed),
        ]

    def _of_labels(self) -> list[Finding]:
        if self.labels is not None:
            by_file = any(note.code == "by_file" for note in self.table.notes)
            return [] if by_file else [Finding("labels", self.labels.said, self.label.value)]
        if not self.options.labelled:
            return []
        word = labels.word_in_names(self.table[self.id]) if self.id else None
        code = "finding.said_no_labels" if self.options.label == NONE else "finding.no_labels"
        said = Message("finding.labels_in_names", word=word) if word else Message(code)
        return [Finding("no_labels", said)]
