"""The study file: a zip archive of one JSON description and the members that it names by hash."""

import hashlib
import io
import os
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Annotated, Any, BinaryIO, cast

import msgspec
import pyarrow as pa

from blend.data.as_read import Correction
from blend.errors import InputError, reason_for
from blend.reading.formats.any_file import STUDY_MEMBER
from blend.rules import rule as rules
from blend.study.batch import Batch
from blend.study.choices import (
    AUTO,
    METHODS,
    Choices,
    Edits,
    File,
    Glimpse,
    Holds,
    KeptRule,
    Options,
    Proven,
    Release,
    Source,
    Stored,
    Watched,
)
from blend.study.stored_parts import Fetch, Members, StoredParts, restored, stored
from blend.study.value import AddedLot, Study
from blend.writing import writer

FORMAT = "blend-study"
VERSION = 1
SUFFIX = ".study"
MAX_BYTES = 16 * 10**9
_MAX_DESCRIPTION = 500_000_000
_DAMAGE = (
    ValueError, LookupError, EOFError, RecursionError, RuntimeError, OverflowError,
    zipfile.BadZipFile, zlib.error, msgspec.MsgspecError, pa.ArrowException, OSError,
)  # fmt: skip


class _File(Stored, frozen=True):
    path: str
    content: str
    holds: Holds
    encoding: str | None
    sheet: str | None


class _Batch(Stored, frozen=True):
    files: tuple[_File, ...]
    options: Options
    origins: dict[str, tuple[str, str]]
    parts: StoredParts | None
    """As they were read."""
    corrections: tuple[Correction, ...]


class _Lot(Stored, frozen=True):
    batch: _Batch
    ledgers: tuple[str, ...]


class _Header(msgspec.Struct):
    format: str
    version: Annotated[int, msgspec.Meta(ge=1)]


class _Description(Stored, frozen=True):
    format: str
    version: int
    id: Annotated[str, msgspec.Meta(pattern=r"^[0-9a-f]{16}\Z")]
    main: _Batch
    pending: _Batch | None
    test: _Batch | None
    lots: tuple[_Lot, ...]
    glimpses: tuple[Glimpse, ...]
    seeds: tuple[int, ...]
    choices: Choices
    edits: Edits
    rules: tuple[KeptRule, ...]
    proven: Proven | None
    releases: tuple[Release, ...]
    watched: tuple[str, ...]
    """Each is a member, since they are many and most edits leave them as they are."""


def name_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def is_study(name: object) -> bool:
    path = name.path if isinstance(name, Source) else name
    return isinstance(path, str | os.PathLike) and Path(path).suffix.lower() == SUFFIX


def described(study: Study, members: Members) -> bytes:
    def file(held: File) -> _File:
        source = held.source
        content = members.add(source, partial(source.head, -1))
        return _File(source.path, content, held.holds, held.encoding, held.sheet)

    def batch(held: Batch) -> _Batch:
        parts = None if held.data is None else stored(held.as_read, members)
        return _Batch(
            tuple(map(file, held.files)), held.options, dict(held.origins), parts, held.corrections
        )

    description = _Description(
        FORMAT,
        VERSION,
        study.id,
        batch(study.main),
        batch(study.pending) if study.pending else None,
        batch(study.test) if study.test else None,
        tuple(_Lot(batch(lot.batch), lot.ledgers) for lot in study.lots),
        study.glimpses,
        study.seeds,
        study.choices,
        study.edits,
        study.rules,
        study.proven,
        study.releases,
        tuple(members.add(each, partial(msgspec.json.encode, each)) for each in study.watched),
    )
    # Python's callers may have given NumPy's numbers as settings.
    return msgspec.json.encode(description, enc_hook=lambda number: number.item())


class Reader:
    """Studies from their descriptions. Those of one history share their batches."""

    def __init__(self, fetch: Fetch, name: str) -> None:
        self._unchecked, self._name = fetch, name
        self._known: dict[bytes, Any] = {}

    def study(self, content: bytes) -> Study:
        with refusing(self._name):
            header = msgspec.json.decode(content, type=_Header)
            if header.format != FORMAT:
                raise ValueError(header.format)
            if header.version > VERSION:
                raise _Refusal(
                    "study.newer", file=self._name, version=header.version, known=VERSION
                )
            found = msgspec.json.decode(content, type=_Description)
            _check(found)
            return Study(
                self._batch(found.main),
                self._batch(found.pending) if found.pending else None,
                self._batch(found.test) if found.test else None,
                tuple(AddedLot(self._batch(lot.batch), lot.ledgers) for lot in found.lots),
                found.glimpses,
                found.seeds,
                found.choices,
                found.edits,
                found.rules,
                found.proven,
                found.releases,
                tuple(self._once(name, partial(self._watched, name)) for name in found.watched),
                found.id,
            )

    def fetch(self, member: str) -> bytes:
        if (
            not re.fullmatch("[0-9a-f]{64}", member)
            or name_of(content := self._unchecked(member)) != member
        ):
            raise ValueError(member)
        return content

    def _once(self, key: object, make: Callable[[], Any]) -> Any:
        if (encoded := msgspec.json.encode(key)) not in self._known:
            self._known[encoded] = make()
        return self._known[encoded]

    def _watched(self, member: str) -> Watched:
        return msgspec.json.decode(self.fetch(member), type=Watched)

    def _file(self, held: _File) -> File:
        source = self._once(
            (held.path, held.content), lambda: Source(held.path, self.fetch(held.content))
        )
        return File(source, held.holds, held.encoding, held.sheet)

    def _batch(self, held: _Batch) -> Batch:
        def make() -> Batch:
            data = restored(held.parts, self.fetch) if held.parts else None
            files = tuple(map(self._file, held.files))
            return Batch(data, files, held.options, held.origins).correcting(held.corrections)

        return cast(Batch, self._once(held, make))


def _check(found: _Description) -> None:
    chosen, made = found.choices, (*found.rules, found.proven, *found.releases)
    sound = (
        found.main.parts is not None
        and (isinstance(chosen.rule, str) or 0 <= chosen.rule < len(found.rules))
        and chosen.recipe.method in (AUTO, *METHODS)
        and (chosen.goal is None or chosen.goal.kind != "threshold")
        and all(each.rule.version <= rules.VERSION for each in made if each)
    )
    if not sound:
        raise ValueError(found.id)


class _Refusal(InputError):
    """It says more than that the file is damaged."""


@contextmanager
def refusing(name: str) -> Iterator[None]:
    try:
        yield
    except _Refusal:
        raise
    except _DAMAGE as error:
        raise _Refusal("study.damaged", file=name) from error


class _Zipped:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        self._names: dict[int, str] = {}

    def add(self, owner: object, content: Callable[[], bytes]) -> str:
        if id(owner) not in self._names:
            name = name_of(made := content())
            if name not in self._names.values():
                self._archive.writestr(name, made)
            self._names[id(owner)] = name
        return self._names[id(owner)]


def _write(study: Study, file: BinaryIO) -> None:
    with zipfile.ZipFile(file, "w") as archive:
        description = msgspec.json.format(described(study, _Zipped(archive)), indent=1)
        archive.writestr(STUDY_MEMBER, description, zipfile.ZIP_DEFLATED)


def to_bytes(study: Study) -> bytes:
    _write(study, file := io.BytesIO())
    return file.getvalue()


def save(study: Study, path: str | Path) -> None:
    with writer(path) as file:
        _write(study, file)


def read(where: str | os.PathLike[str] | Source) -> Study:
    source = where if isinstance(where, Source) else Source(os.fspath(where))
    try:
        file = source.open()
    except OSError as error:
        raise InputError("study.unreadable", path=source.path, reason=reason_for(error)) from error
    with file, refusing(source.name), zipfile.ZipFile(file) as archive:
        unpacked = sum(member.file_size for member in archive.infolist())
        if unpacked > MAX_BYTES or archive.getinfo(STUDY_MEMBER).file_size > _MAX_DESCRIPTION:
            raise _Refusal("study.too_large", file=source.name, limit=MAX_BYTES // 10**9)
        return Reader(archive.read, source.name).study(archive.read(STUDY_MEMBER))
