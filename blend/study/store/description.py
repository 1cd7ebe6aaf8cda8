"""A study as members, in format 2. Each record is written once, so an edit writes little."""

import weakref
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Annotated, Any, TypeVar, cast

import msgspec

from blend.data.as_read import Correction
from blend.data.dataset import Dataset
from blend.rules import rule as rules
from blend.study import stored_results
from blend.study.batch import Batch
from blend.study.choices import (
    AUTO,
    METHODS,
    NEXT_FILE,
    PROVE,
    Choices,
    Edits,
    File,
    Holds,
    Options,
    Source,
    Stored,
)
from blend.study.records import DataFile, Release, RemovedLot, StudyRule, Watched
from blend.study.store import paths
from blend.study.store.columns import to_stream
from blend.study.store.database import Database
from blend.study.store.members import Members, Refusal
from blend.study.store.parts import StoredParts, restored, stored
from blend.study.value import Study
from blend.text.stored import name_codes, with_names

Record = TypeVar("Record", bound=msgspec.Struct)
Value = TypeVar("Value")
StudyId = Annotated[str, msgspec.Meta(pattern=r"^[0-9a-f]{16}\Z")]


class StoredFile(Stored, frozen=True):
    path: str
    content: str
    holds: Holds
    encoding: str | None
    sheet: str | None


class _Batch(Stored, frozen=True):
    files: tuple[StoredFile, ...]
    options: Options
    origins: dict[str, tuple[str, str]]
    parts: str | None
    """As they were read."""
    corrections: tuple[Correction, ...]


class _DataFile(Stored, frozen=True):
    id: str
    name: str
    sha256: str
    size: int
    batch: str | None
    number: int
    ledgers: tuple[str, ...]
    watched: tuple[Watched, ...]
    commands: int
    results: dict[str, str] = {}  # noqa: RUF012 (msgspec copies it)
    """See `stored_results`."""


class _List(Stored, frozen=True):
    members: tuple[str, ...]


class _Study(Stored, frozen=True):
    id: StudyId
    main: str
    pending: str | None
    test: str | None
    files: str
    """A list of its own, since they are many and most edits leave them as they are."""
    rules: tuple[str, ...]
    releases: tuple[Release, ...]
    removed_lots: tuple[RemovedLot, ...]
    seeds: tuple[int, ...]
    choices: Choices
    edits: Edits


_names: dict[int, str] = {}
"""The member that each living object was read from or written as, by the object's `id`."""


def _remember(owner: object, name: str) -> None:
    if id(owner) not in _names:
        weakref.finalize(owner, _names.pop, id(owner), None).atexit = False
    _names[id(owner)] = name


def member_name(study: Study) -> str | None:
    """The member that this very object was read from or written as."""
    return _names.get(id(study))


def _plain(value: Any) -> object:
    """Blend's own names are text, and Python's callers may give NumPy's numbers as settings."""
    return str(value) if isinstance(value, str) else value.item()


class Writer:
    """Writes into an open transaction. What the database has already is not even encoded."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def _once(self, owner: object, write: Callable[[], str]) -> str:
        name = _names.get(id(owner))
        if name is None or not self._database.has(name):
            _remember(owner, name := write())
        return name

    def _record(
        self,
        record: msgspec.Struct,
        needs: Iterable[str | None] = (),
        short: Mapping[str, str] | None = None,
    ) -> str:
        # As it will be read, with 2.0 for 2, so that storing it again gives the same member.
        as_read = msgspec.json.decode(
            msgspec.json.encode(record, enc_hook=_plain), type=type(record)
        )
        content = msgspec.json.encode((as_read, name_codes(record)))
        return self._database.put(paths.shortened(content, short or {}), [*filter(None, needs)])

    def study(self, study: Study) -> str:
        """The name of the member from which all the others can be found."""
        return self._once(study, partial(self._new_study, study))

    def _new_study(self, study: Study) -> str:
        main, pending, test = (self._batch(b) for b in (study.main, study.pending, study.test))
        assert main is not None
        files = tuple(self._once(each, partial(self._file, each, study)) for each in study.files)
        listed = self._record(_List(files), files)
        own = tuple(self._once(each, partial(self._record, each)) for each in study.rules)
        record = _Study(
            study.id,
            main,
            pending,
            test,
            listed,
            own,
            study.releases,
            study.removed_lots,
            study.seeds,
            study.choices,
            study.edits,
        )
        return self._record(record, [main, pending, test, listed, *own])

    def _file(self, file: DataFile, study: Study) -> str:
        batch = self._batch(file.batch)
        record = _DataFile(
            file.id,
            file.name,
            file.sha256,
            file.size,
            batch,
            file.number,
            file.ledgers,
            file.watched,
            file.commands,
            dict(stored_results.to_store_with(file, study)),
        )
        return self._record(record, [batch])

    def _batch(self, batch: Batch | None) -> str | None:
        return None if batch is None else self._once(batch, partial(self._new_batch, batch))

    def _new_batch(self, batch: Batch) -> str:
        def source(file: File) -> StoredFile:
            content = self._once(file.source, lambda: self._database.put(file.source.head(-1)))
            return StoredFile(file.source.path, content, file.holds, file.encoding, file.sheet)

        short, parts = paths.short_paths(batch), None
        if batch.data is not None:
            parts = self._once(batch.as_read, partial(self._parts, batch.as_read, short))
        files = tuple(map(source, batch.files))
        record = _Batch(files, batch.options, dict(batch.origins), parts, batch.corrections)
        return self._record(record, [parts, *(file.content for file in files)], short)

    def _parts(self, data: Dataset, short: Mapping[str, str]) -> str:
        tables: list[str] = []

        def put(columns: list[Any]) -> str:
            tables.append(self._database.put(to_stream(columns)))
            return tables[-1]

        return self._record(stored(data, put), tables, short)


class Reader:
    """Reads studies. Those of one reader share what they have in common, as do those in `known`."""

    def __init__(self, members: Members, known: Iterable[Study] = ()) -> None:
        self._members = members
        self._made: dict[object, Any] = {}
        for study in known:
            parts = (batch.as_read for batch in study.batches if batch.data is not None)
            for each in (*study.rules, *study.files, *study.batches, *parts):
                if (name := _names.get(id(each))) is not None:
                    self._made[type(each), name] = each
            for file in (file for batch in study.batches for file in batch.files):
                self._made[file.source.path, _names.get(id(file.source))] = file.source

    def _once(self, kind: object, name: str, make: Callable[[str], Value]) -> Value:
        if (kind, name) not in self._made:
            self._made[kind, name] = made = make(name)
            _remember(made, name)
        return cast(Value, self._made[kind, name])

    def _record(self, shape: type[Record], name: str) -> Record:
        pair = tuple[shape, Any]  # type: ignore[valid-type]
        return cast(Record, with_names(*msgspec.json.decode(self._members.record(name), type=pair)))

    def study(self, name: str) -> Study:
        return self._once(Study, name, self._new_study)

    def _new_study(self, name: str) -> Study:
        found = self._record(_Study, name)
        files = self._record(_List, found.files).members
        rule = partial(self._record, StudyRule)
        study = Study(
            self._batch(found.main),
            self._batch(found.pending) if found.pending else None,
            self._batch(found.test) if found.test else None,
            tuple(self._once(DataFile, each, self._file) for each in files),
            found.removed_lots,
            found.seeds,
            found.choices,
            found.edits,
            tuple(self._once(StudyRule, each, rule) for each in found.rules),
            found.releases,
            found.id,
        )
        return checked(study)

    def _file(self, name: str) -> DataFile:
        found = self._record(_DataFile, name)
        batch = self._batch(found.batch) if found.batch else None
        file = DataFile(
            found.id,
            found.name,
            found.sha256,
            found.size,
            batch,
            found.number,
            found.ledgers,
            found.watched,
            found.commands,
        )
        stored_results.read_with(file, found.results)
        return file

    def _batch(self, name: str) -> Batch:
        return self._once(Batch, name, self._new_batch)

    def _new_batch(self, name: str) -> Batch:
        def file(held: StoredFile) -> File:
            source = self._once(
                held.path, held.content, lambda own: Source(held.path, self._members.content(own))
            )
            return File(source, held.holds, held.encoding, held.sheet)

        found = self._record(_Batch, name)
        data = self._once(Dataset, found.parts, self._parts) if found.parts else None
        files = tuple(map(file, found.files))
        return Batch(data, files, found.options, found.origins).correcting(found.corrections)

    def _parts(self, name: str) -> Dataset:
        return restored(self._record(StoredParts, name), self._members)


def checked(study: Study) -> Study:
    """Raises ValueError for a study whose records do not fit together."""
    chosen, ids = study.choices, {each.id for each in study.rules}
    named = {chosen.fitted, chosen.candidate and chosen.candidate.rule_id} - {None}
    sound = (
        study.main.data is not None
        and len(ids) == len(study.rules)
        and len({each.id for each in study.files}) == len(study.files)
        and chosen.rule in (PROVE, NEXT_FILE, *ids)
        and named | {each.rule_id for each in study.releases} <= ids
        and all(figures.lots for each in study.files for figures in each.watched)
        and chosen.recipe.method in (AUTO, *METHODS)
        and (chosen.goal is None or chosen.goal.kind != "threshold")
    )
    if (version := max((each.rule.version for each in study.rules), default=1)) > rules.VERSION:
        raise Refusal("rule.newer", name=study.rules[-1].name, version=version, known=rules.VERSION)
    if not sound:
        raise ValueError(study.id)
    return study
