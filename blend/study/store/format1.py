"""Opens study format 1: a zip archive of one JSON description and the members that it names."""

import zipfile
from collections import defaultdict
from dataclasses import replace
from typing import Any, BinaryIO, Literal

import msgspec
from msgspec import structs

from blend.analysis.lot_figures import LotFigures
from blend.data.as_read import Correction
from blend.reading.formats.any_file import STUDY_MEMBER
from blend.study.batch import Batch
from blend.study.choices import (
    Candidate,
    Choices,
    Edits,
    File,
    Options,
    Recipe,
    Rule,
    Settings,
    Source,
    Spec,
    Stored,
)
from blend.study.records import (
    DataFile,
    Fitting,
    Release,
    RemovedLot,
    StudyRule,
    Thresholds,
    Watched,
    fitted_name,
)
from blend.study.store import members as limits
from blend.study.store.description import StoredFile, StudyId, checked
from blend.study.store.members import Members
from blend.study.store.parts import StoredParts, restored
from blend.study.value import Study


class _Batch(Stored, frozen=True):
    files: tuple[StoredFile, ...]
    options: Options
    origins: dict[str, tuple[str, str]]
    parts: StoredParts | None
    corrections: tuple[Correction, ...]


class _Lot(Stored, frozen=True):
    batch: _Batch
    ledgers: tuple[str, ...]


class _Kept(Stored, frozen=True):
    kind: Literal["brought", "file"]
    name: str
    rule: Rule
    settings: Settings = Settings()


class _Proven(Stored, frozen=True):
    recipe: Recipe
    spec: Spec
    review: bool
    seeds: int
    rule: Rule


class _Release(Stored, frozen=True):
    rule: Rule
    name: str
    date: str
    note: str = ""


class _Watched(Stored, frozen=True):
    rule: str
    name: str
    sha256: str
    size: int
    lots: tuple[LotFigures, ...]


class _Description(Stored, frozen=True):
    format: Literal["blend-study"]
    version: Literal[1]
    id: StudyId
    main: _Batch
    pending: _Batch | None
    test: _Batch | None
    lots: tuple[_Lot, ...]
    glimpses: tuple[RemovedLot, ...]
    seeds: tuple[int, ...]
    choices: dict[str, Any]
    """A rule is named by its place in `rules`."""
    edits: dict[str, Any]
    """`moves` are by a formula's hash, a kept rule's thresholds, and whether there was a band."""
    rules: tuple[_Kept, ...]
    proven: _Proven | None
    releases: tuple[_Release, ...]
    watched: tuple[str, ...]


def read(file: BinaryIO) -> Study:
    with zipfile.ZipFile(file) as archive:

        def unpack(name: str, most: float) -> bytes:
            if (size := archive.getinfo(name).file_size) > most:
                raise OverflowError(name)
            with archive.open(name) as member:
                return member.read(size)

        if sum(member.file_size for member in archive.infolist()) > limits.MAX_BYTES:
            raise OverflowError(archive.filename)
        # Blend never wrote the others, which Python unpacks without regard to their stated size.
        if any(m.compress_type > zipfile.ZIP_DEFLATED for m in archive.infolist()):
            raise ValueError(archive.filename)
        return Reader(Members(unpack)).study(unpack(STUDY_MEMBER, limits.MAX_RECORD_BYTES))


class Reader:
    """Reads studies from their descriptions. Those of one reader share their batches."""

    def __init__(self, members: Members) -> None:
        self._members = members
        self._batches: dict[bytes, Batch] = {}

    def study(self, description: bytes) -> Study:
        found = msgspec.json.decode(description, type=_Description)
        study = Study(
            self._batch(found.main),
            self._batch(found.pending) if found.pending else None,
            self._batch(found.test) if found.test else None,
            removed_lots=found.glimpses,
            seeds=found.seeds,
            id=found.id,
        )
        return checked(_with_rules(self._with_files(study, found), found))

    def _batch(self, held: _Batch) -> Batch:
        if (key := msgspec.json.encode(held)) not in self._batches:
            data = restored(held.parts, self._members) if held.parts else None
            files = tuple(
                File(Source(f.path, self._members.content(f.content)), f.holds, f.encoding, f.sheet)
                for f in held.files
            )
            batch = Batch(data, files, held.options, held.origins)
            self._batches[key] = batch.correcting(held.corrections)
        return self._batches[key]

    def _with_files(self, study: Study, found: _Description) -> Study:
        """An audit stood among the lots and among the watched files. It becomes one record."""
        if len({*found.watched}) < len(found.watched):
            raise ValueError(found.id)
        files: dict[str, DataFile] = {}
        ids: defaultdict[str, list[str]] = defaultdict(list)

        def new_file(name: str, sha256: str, size: int) -> DataFile:
            """With the id of `Study.new_file`, which would look through all files each time."""
            ids[sha256].append(f"{sha256[:16]}-{len(ids[sha256])}")
            return DataFile(ids[sha256][-1], name, sha256, size)

        for number, lot in enumerate(found.lots, 1):
            batch = self._batch(lot.batch)
            file = new_file(batch.name, batch.sha256, batch.size)
            files[file.id] = replace(file, batch=batch, number=number, ledgers=lot.ledgers)
        for number, member in enumerate(found.watched, 1):
            day = msgspec.json.decode(self._members.record(member), type=_Watched)
            same = ids[day.sha256]
            file = files[same[0]] if same else new_file(day.name, day.sha256, day.size)
            figures = (
                *file.watched,
                Watched(day.rule, number, day.lots, day.rule.partition(" ")[0] in file.ledgers),
            )
            files[file.id] = replace(file, watched=figures)
        return replace(study, files=tuple(files.values()))


def _with_rules(study: Study, found: _Description) -> Study:
    """Kept, proven and released rules stood in three places. Each becomes one record."""
    choices, edits = dict(found.choices), dict(found.edits)
    moves = msgspec.convert(edits.pop("moves", {}), dict[str, Thresholds])

    def record(rule: Rule, name: str, which: object) -> StudyRule:
        single, band = (moves.get(f"{rule.formula_hash} {which} {b}") for b in (False, True))
        return structs.replace(StudyRule.of(rule, name), moved_to=single, band_moved_to=band)

    ids = {}
    for place, kept in enumerate(found.rules):
        own = record(kept.rule, kept.name, kept.rule.thresholds)
        study = study.with_record(structs.replace(own, source=kept.kind, settings=kept.settings))
        ids[place] = own.id
    if (proven := found.proven) is not None:
        fitting = Fitting(proven.recipe, proven.spec, proven.review, proven.seeds)
        own = structs.replace(record(proven.rule, fitted_name(proven.rule), ""), source="trial")
        if (twin := study.record_of(proven.rule)) is not None:
            alike = (twin.moved_to, twin.band_moved_to) == (own.moved_to, own.band_moved_to)
            own = twin if alike else structs.replace(own, id=f"{own.id}-fitted")
        study = study.with_record(structs.replace(own, fitting=fitting))
        choices["fitted"] = own.id
    for number, old in enumerate(found.releases):
        own = study.record_of(old.rule) or StudyRule.of(old.rule, old.name)
        own = structs.replace(own, source="file") if own.source == "trial" else own
        release = Release(str(number), own.id, old.name, old.date, old.note)
        study = replace(study.with_record(own), releases=(*study.releases, release))

    if isinstance(place := choices.get("rule", ""), int):
        choices["rule"] = ids[place]
    which = choices.pop("candidate", None)
    candidate = Candidate(column=which) if isinstance(which, str) else Candidate(ids.get(which))
    study = replace(
        study, choices=msgspec.convert(choices, Choices), edits=msgspec.convert(edits, Edits)
    )
    return study.choosing(candidate=None if candidate == Candidate() else candidate)
