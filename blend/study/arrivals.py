"""Where files go that arrive while others are loaded: in the place of one, or beside them."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count
from pathlib import PureWindowsPath
from types import MappingProxyType

from blend.errors import InputError
from blend.reading import likeness, load
from blend.reading.likeness import Likeness, Parts
from blend.reading.table import Table
from blend.study.batch import Batch
from blend.study.choices import File, Options, Source
from blend.text import english

Said = Mapping[Source, str | None]
"""The user's word on an arriving file: the path of the one that it replaces, or None for none."""
NOTHING_SAID: Said = MappingProxyType({})
_ASKING_FOR_LABELS = ("label.verdict", "label.passed_over", "columns.no_label_for_ng")


class WhichFile(InputError):
    """An arriving file may be a version of any of `paths`, or another file of that name."""

    def __init__(self, source: Source, paths: Sequence[str], code: str) -> None:
        super().__init__(code, file=source.path)
        self.source, self.paths = source, paths


def is_pasted(source: Source) -> bool:
    return source.path == english("file.pasted")


def is_among(file: File, files: Sequence[File]) -> bool:
    return any(_is_same(file.source, other.source) for other in files)


def _is_same(one: Source, other: Source) -> bool:
    return (one.path, one.content) == (other.path, other.content)


def beside(files: Sequence[File], sources: Sequence[Source]) -> list[File]:
    """With these after them, each once. A path is a file's identity, so no two get the same."""
    found, taken = list(files), {file.source.path for file in files}
    for source in {(each.path, each.content): each for each in sources}.values():
        if is_pasted(source) and is_among(File(source), files):
            continue
        if source.path in taken and not is_pasted(source):
            paths = (f"{number}/{source.path}" for number in count(2))
            source = replace(source, path=next(path for path in paths if path not in taken))
        taken.add(source.path)
        found.append(File(source))
    return found


def continues(old: Batch, new: Batch) -> bool:
    """Whether the new files include an old one, or are versions with the same parts."""
    before = {file.source.path: file for file in old.files}
    pairs = [(before[file.source.path], file) for file in new.files if file.source.path in before]
    if any(is_among(file, old.files) for _, file in pairs):
        return True
    shown = Parts.shown_by(
        likeness.of_tables(old.attempt.tables[was], new.attempt.tables[now], old.options).parts
        for was, now in pairs
        if was in old.attempt.tables and now in new.attempt.tables
    )
    return shown in (Parts.SAME, Parts.SAME_SERIALS)


def _shared_end(one: str, other: str) -> int:
    """The steps of the shorter path, if the longer ends in it. An upload lacks its folders."""
    steps = (PureWindowsPath(path.casefold()).parts[::-1] for path in (one, other))
    ends = list(zip(*steps, strict=False))
    return len(ends) if all(own == theirs for own, theirs in ends) else 0


@dataclass(frozen=True, eq=False)
class _Version:
    """An arriving file, taken as a version of a loaded one."""

    held: Batch
    old: File
    source: Source

    @property
    def is_identical(self) -> bool:
        return self.source.content == self.old.source.content

    @cached_property
    def file(self) -> File:
        """It keeps the old path, after which models and choices are named."""
        source = replace(self.source, path=self.old.source.path)
        return self.old if self.is_identical else replace(self.old, source=source)

    @cached_property
    def table(self) -> Table | None:
        return _cells(self.file, self.held)

    @cached_property
    def _likeness(self) -> Likeness | None:
        old = self.held.attempt.tables.get(self.old)
        if old is None or self.table is None:
            return None
        return likeness.of_tables(old, self.table, self.held.options)

    @property
    def parts(self) -> Parts:
        if self.is_identical:
            return Parts.SAME
        return Parts.UNKNOWN if self._likeness is None else self._likeness.parts

    @property
    def keeps_rows(self) -> bool:
        """Whether other files can be joined to it as before. One that is unread joins none."""
        return self._likeness is None or self._likeness.keeps_rows

    @property
    def is_evident(self) -> bool:
        """Whether the content shows it: the same scores, or labels in the place of labels."""
        if self._likeness is None or self.table is None:
            return self.old not in self.held.attempt.tables
        if self._likeness.old.scores:
            return self._likeness.keeps_all_values
        return likeness.holds_only_labels(self.table) and self.parts != Parts.OTHER


def _lacks_labels(batch: Batch) -> bool:
    if batch.problem is not None:
        return batch.problem.message.code in _ASKING_FOR_LABELS
    return batch.parts.ng is None


def _cells(file: File, held: Batch) -> Table | None:
    with suppress(InputError):
        return held.attempt.tables.get(file) or load.cells(file, held.options)
    return None


@dataclass(frozen=True, eq=False)
class Arrival:
    """Some files that arrive while those of `held` are there."""

    held: Batch
    sources: Sequence[Source]
    adding: bool
    said: Said

    @cached_property
    def _namesakes(self) -> dict[Source, list[_Version]]:
        """For each arriving file, the loaded ones whose path fits its own best."""
        by_name: dict[str, list[File]] = {}
        for file in self.held.files:
            by_name.setdefault(file.source.name.casefold(), []).append(file)
        found = {}
        for source in (each for each in self.sources if not is_pasted(each)):
            # Windows takes B.csv for b.csv, but elsewhere both may be loaded.
            named = by_name.get(source.name.casefold(), [])
            named = [file for file in named if file.source.name == source.name] or named
            fits = {file: _shared_end(file.source.path, source.path) for file in named}
            if best := max(fits.values(), default=0):
                found[source] = [_Version(self.held, f, source) for f in fits if fits[f] == best]
        return found

    @property
    def has_namesakes(self) -> bool:
        return bool(self._namesakes)

    @cached_property
    def completes(self) -> bool:
        """Whether these are the labels that the loaded files lack, or scores for their labels."""
        held, tables = self.held, list(self.held.attempt.tables.values())
        if not tables:
            return False
        first = tables[0]

        def are_labels(new: Table) -> bool:
            return likeness.gives_labels_to(new, first, held.options)

        def are_scores(new: Table) -> bool:
            other = likeness.of_tables(first, new, held.options).parts == Parts.OTHER
            return not (other or likeness.holds_only_labels(new))

        if held.data is None and all(map(likeness.holds_only_labels, tables)):
            return self._are_all(are_scores)
        return _lacks_labels(held) and self._are_all(are_labels)

    def _are_all(self, fits: Callable[[Table], bool]) -> bool:
        tables = (_cells(File(source), self.held) for source in self.sources)
        return all(table is not None and fits(table) for table in tables)

    @property
    def is_expected(self) -> bool:
        """Whether the files themselves show that they go with the loaded ones."""
        return self.completes or (self.has_namesakes and self.belongs)

    @cached_property
    def belongs(self) -> bool:
        """Whether the files go with the loaded ones. If not, they start afresh."""
        if not self.held.files:
            return False
        if self.adding or self.said or self.completes:
            return True
        versions = [each for own in self._namesakes.values() for each in own]
        replaces_all = len(self.sources) >= len({v.old for v in versions}) == len(self.held.files)
        if replaces_all and Parts.shown_by(each.parts for each in versions) == Parts.OTHER:
            return False
        return self.has_namesakes

    def placed(self) -> Batch:
        """The loaded files with these. Raises `WhichFile` rather than replace one on a guess."""
        versions: dict[File, _Version] = {}
        others = []
        # Files that have merely come again settle which loaded ones are left for the rest.
        for source in sorted(self.sources, key=lambda each: not self._has_come_again(each)):
            if (version := self._version(source, versions)) is None:
                others.append(source)
            else:
                versions[version.old] = version
        kept = [versions[file].file if file in versions else file for file in self.held.files]
        if (files := tuple(beside(kept, others))) == self.held.files:
            return self.held
        read = {each.file: each.table for each in versions.values() if each.table is not None}
        return self.held.changed(files, self._options(others), read=read)

    def _options(self, added: Sequence[Source]) -> Options:
        """A number that comes with the labels, such as a defect's size, would give them away."""
        options = self.held.options
        if not (self.completes and _lacks_labels(self.held)):
            return options
        tables = (_cells(File(source), self.held) for source in added)
        numbers = (n for t in tables if t is not None for n in likeness.numbers_beside_labels(t))
        return replace(options, ignored=(*options.ignored, *numbers))

    def _has_come_again(self, source: Source) -> bool:
        return any(each.is_identical for each in self._namesakes.get(source, ()))

    def _version(self, source: Source, taken: Mapping[File, _Version]) -> _Version | None:
        """The loaded file that this one replaces, if any."""
        namesakes = self._namesakes.get(source, [])
        if identical := [each for each in namesakes if each.is_identical]:
            return next((each for each in identical if each.old not in taken), identical[0])
        free = [each for each in namesakes if each.old not in taken]
        if source in self.said:
            return next((each for each in free if each.old.source.path == self.said[source]), None)
        if not free:
            return None
        # Files that could not be put together may well be put right by one of other parts.
        other = self.held.data is not None and all(each.parts == Parts.OTHER for each in free)
        is_only_claim = len(namesakes) == 1 and self._claims[free[0].old] == 1
        if len(evident := [each for each in free if each.is_evident]) == 1:
            found = evident[0]
        elif is_only_claim and not other and (not self.adding or self._is_named_apart(free[0])):
            found = free[0]
        else:
            code = "which.other_parts" if other else "which.same_name"
            raise WhichFile(source, [each.old.source.path for each in free], code)
        if self._joins_old_files and not found.keeps_rows:
            raise WhichFile(source, [found.old.source.path], "which.unknown_parts")
        return found

    @cached_property
    def _joins_old_files(self) -> bool:
        """Whether a loaded file stays as it is, with rows that are paired with the others'."""
        versions = (each for own in self._namesakes.values() for each in own)
        renewed = {each.old for each in versions if not each.is_identical}
        attempt = self.held.attempt
        are_alike = len({frozenset(table.columns) for table in attempt.tables.values()}) == 1
        is_stacked = are_alike and attempt.table is not None and attempt.table.stacked
        return not is_stacked and any(file not in renewed for file in self.held.files)

    @cached_property
    def _claims(self) -> Counter[File]:
        return Counter(each.old for own in self._namesakes.values() for each in own)

    def _is_named_apart(self, version: _Version) -> bool:
        """Whether a path tells a file here. A lone scores.csv may be what every model writes."""
        if _shared_end(version.old.source.path, version.source.path) > 1:
            return True
        others = (t for file, t in self.held.attempt.tables.items() if file is not version.old)
        return not all(map(likeness.holds_only_labels, others))
