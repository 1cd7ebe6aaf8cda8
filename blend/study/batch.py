"""Some files, what the user has said about them, and the parts that they gave."""

import hashlib
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar, cast

from blend.data.as_read import Correction, Reading
from blend.data.corrections import corrected
from blend.data.dataset import Dataset
from blend.errors import InputError
from blend.reading import likeness, load, own_choices
from blend.reading.attempt import Attempt, Origins, attempt
from blend.reading.form import Form
from blend.reading.options import NONE, Answer, Options, Question
from blend.reading.proposals.truth import label_columns
from blend.reading.source import File
from blend.reading.table import Table
from blend.rules.rule import Rule
from blend.study import machine_labels, moved_parts
from blend.text import Message

Value = TypeVar("Value")
_UNKNOWN: Any = object()
_RESULTS_OF_A_KIND = 3


@dataclass(frozen=True)
class Layout:
    """What later files must supply, and how the first ones were read."""

    reading: Reading | None
    scores: tuple[str, ...]
    features: tuple[str, ...]
    lower_is_ng: tuple[str, ...]
    texts: tuple[str, ...]
    rule: Rule | None = field(default=None, repr=False)
    """The one that is to judge them."""

    def imposed_on(self, options: Options) -> Options:
        return replace(
            options,
            earlier=self.reading or Reading(),
            scores=self.scores,
            features=self.features,
            lower_is_ng=self.lower_is_ng,
            texts=self.texts,
            ignored=(),
        )


@dataclass(frozen=True, eq=False)
class Batch:
    data: Dataset | None = None
    """None while the files leave a question open."""
    files: tuple[File, ...] = ()
    """An example, a simulation or a DataFrame has none."""
    options: Options = field(default_factory=Options)
    origins: Origins = field(default_factory=dict)
    corrections: tuple[Correction, ...] = ()
    """They outlast another reading of the files, also those that fit no part meanwhile."""
    doubt: Question | None = None
    """Of labels that the files gave without a question, but that a rule seems to have made. Or
    of a test file's scores, which the first files have since replaced."""

    @classmethod
    def read(cls, files: Sequence[File], options: Options) -> "Batch":
        """Raises any question, and any option that does not fit."""
        return cls(load.read(files, options), tuple(files), options)

    def changed(
        self,
        files: Sequence[File] | None = None,
        options: Options | None = None,
        read: Mapping[File, Table] | None = None,
    ) -> "Batch":
        """Read again, keeping every choice. A question is left in the result, not raised.

        `read` has the cells of any new files that were read already, under the same options.
        """
        files, options = self.files if files is None else files, options or self.options
        same_cells = (options.decimal, options.earlier) == (
            self.options.decimal,
            self.options.earlier,
        )
        origins = self.origins or _origins(self.attempt)
        options, origins = own_choices.following(self.attempt, files, options, origins)
        origins = own_choices.with_new_headings(self.attempt, read or {}, origins)
        known = {**(self.attempt.tables if same_cells else {}), **(read or {})}
        found = attempt(files, options, origins, known)
        if options.label == NONE and not options.by_name and _brings_labels(found, self.attempt):
            # "No true labels" was said of the files before.
            found = attempt(files, options.relabelled(None), origins, found.tables)
        data = found.outcome if isinstance(found.outcome, Dataset) else None
        batch = Batch(data, tuple(files), found.chosen, _origins(found) or origins)
        batch = batch.corrected_as(self)
        batch.cached("attempt", None, lambda: found)
        return batch

    def correcting(self, corrections: Sequence[Correction]) -> "Batch":
        if not (corrections or self.corrections):
            return self
        data = None if self.data is None else corrected(self.data, corrections)
        return replace(self, data=data, corrections=tuple(corrections))

    def corrected_as(self, earlier: "Batch") -> "Batch":
        """With the corrections of an earlier version, each on the part that it was made for."""
        corrections = earlier.corrections
        if corrections and self.data is not None:
            read = earlier.attempt.outcome if earlier.data is None else earlier.as_read
            old = read if isinstance(read, Dataset) else None
            corrections = moved_parts.followed(
                corrections, old, self.as_read, of_new_files=not self.holds_the_same(earlier)
            )
        return self if corrections == self.corrections else self.correcting(corrections)

    def with_outdated(self, columns: Iterable[str]) -> "Batch":
        options = replace(self.options, outdated=tuple(sorted(columns)))
        return self if options == self.options else replace(self, options=options)

    def with_data(self, as_read: Dataset) -> "Batch":
        return replace(self, data=as_read).correcting(self.corrections)

    @classmethod
    def of(cls, data: Dataset) -> "Batch":
        return cls(data, corrections=data.corrections if data.uncorrected else ())

    @property
    def as_read(self) -> Dataset:
        return self.parts.uncorrected or self.parts

    def under(self, layout: Layout) -> "Batch":
        """These files, read as the first ones were."""
        options = layout.imposed_on(self.options)
        read = self
        if self.files and options != self.options:
            read = self.cached("under", repr(layout), lambda: self.changed(options=options))
        doubt = machine_labels.doubt(read.data, layout.rule) if self.files else None
        if (doubt := doubt or _outdated(read)) is None:
            return read
        return read.cached("doubted", str(doubt), lambda: replace(read, data=None, doubt=doubt))

    @property
    def attempt(self) -> Attempt:
        return self.cached("attempt", None, lambda: attempt(self.files, self.options, {}, {}))

    @property
    def form(self) -> Form | None:
        return self.cached("form", None, lambda: Form.of(self.attempt))

    @property
    def _outcome(self) -> Dataset | InputError:
        return self.data if self.data is not None else self.doubt or self.attempt.outcome

    @property
    def problem(self) -> InputError | None:
        return self._outcome if isinstance(self._outcome, InputError) else None

    @property
    def parts(self) -> Dataset:
        """The data, or else the open question is raised."""
        if isinstance(outcome := self._outcome, InputError):
            raise outcome
        return outcome

    def holds_the_same(self, other: "Batch") -> bool:
        if self.files and other.files:
            return _contents(self) == _contents(other)
        if self.data is None or other.data is None:
            return False
        own, theirs = self.as_read, other.as_read
        return own.digest == theirs.digest and own.ids.equals(theirs.ids)

    def has_files_of(self, other: "Batch") -> bool:
        """Whether all that the other was made from is here, perhaps beside further files."""
        if self is other or (self.files and other.files):
            return self is other or _contents(other) <= _contents(self)
        return self.holds_the_same(other)

    def changed_in_a_file_of(self, earlier: "Batch") -> set[str]:
        """The scores that one file's new version gives other values. It may be one lot of many."""
        if len(self.files) < 2:
            return set()
        old, found = {f.source.path: (f, t) for f, t in earlier.attempt.tables.items()}, set[str]()
        for file, table in self.attempt.tables.items():
            was, old_table = old.get(file.source.path, (file, table))
            if was.source.content != file.source.content:
                pair = likeness.of_tables(old_table, table, earlier.options)
                both = pair.old.scores.keys() & pair.new.scores.keys()
                found |= {name for name in both if not pair.keeps_values(name)}
        return found

    @property
    def has_labels(self) -> bool:
        return self.data is not None and self.data.ng is not None

    @property
    def name(self) -> str:
        if self.data is None and not self.files and self.doubt is not None:
            return str(self.doubt.message.figures["name"])
        return self.files[0].source.name if self.data is None else self.data.name

    @property
    def size(self) -> int:
        """The bytes of its files."""
        return sum(len(file.source.content or b"") for file in self.files)

    @cached_property
    def sha256(self) -> str:
        """The same for the same files, however they are read."""
        contents = sorted(
            each.encode() if isinstance(each, str) else each for each in _contents(self)
        )
        held = contents or [self.as_read.digest.encode() if self.data else b""]
        return hashlib.sha256(b"\0".join(held)).hexdigest()

    def sizes(self) -> dict[int, int]:
        """Roughly the bytes held, by object, since batches share them."""
        sizes = {id(file.source): len(file.source.content or b"") for file in self.files}
        if (data := self.data) is not None:
            sizes[id(data.ids)] = 8 * len(data) * (len(data.columns) + 3)
        return sizes

    @cached_property
    def _results(self) -> dict[str, dict[Hashable, Any]]:
        return {}

    def cached(self, kind: str, key: Hashable, compute: Callable[[], Value]) -> Value:
        """A result on these parts. It is no part of the value, and may be forgotten at any time."""
        known = self._results.setdefault(kind, {})
        # Tabs share a batch, so each step on the dictionary must stand alone.
        value = known.pop(key, _UNKNOWN)
        if value is _UNKNOWN:
            value = compute()
        known[key] = value
        for old in list(known)[:-_RESULTS_OF_A_KIND]:
            known.pop(old, None)
        return cast(Value, value)

    def forget(self) -> None:
        self._results.clear()


def _origins(found: Attempt) -> Origins:
    table = found.table
    return {} if table is None else {name: table.origin(name) for name in table.columns}


def _outdated(test: Batch) -> Question | None:
    held = () if test.data is None else test.data.inputs
    if not (columns := [name for name in test.options.outdated if name in held]):
        return None
    answers = [Answer.setting(Message("test.still_fits"), outdated=())] if test.files else []
    return Question("test", "test.outdated", name=test.name, columns=columns).offering(answers)


def _brings_labels(now: Attempt, before: Attempt) -> bool:
    """Whether a further file has labels, or a new version has a further column of them."""
    earlier = {file.source.path: table for file, table in before.tables.items()}
    first = next(iter(earlier.values()), None)

    def brings(file: File, table: Table) -> bool:
        if (old := earlier.get(file.source.path)) is not None:
            return bool(label_columns(table, old.columns))
        return first is not None and likeness.gives_labels_to(table, first, now.chosen)

    return any(brings(f, table) for f, table in now.tables.items() if f not in before.tables)


def _contents(batch: Batch) -> set[bytes | str]:
    return {file.source.content or file.source.path for file in batch.files}
