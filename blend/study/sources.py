"""From what a command or a function is given to the study that it works on."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from blend.data.dataset import Dataset
from blend.errors import InputError
from blend.pictures.albums import Album, Folder, album_for
from blend.reading import load
from blend.reading.expanding import TABLE_TYPES as TABLE_TYPES
from blend.reading.expanding import expanded as expanded
from blend.reading.formats.any_file import on_disk
from blend.reading.from_arrays import frame_of
from blend.signoff.rule_for_goal import MadeRule
from blend.study import machine_labels
from blend.study.batch import Batch, Layout
from blend.study.choices import File, Line, Options, Rule, Source
from blend.study.records import DataFile
from blend.study.sign_off import later_lots
from blend.study.store import study_file
from blend.study.value import Study

Data: TypeAlias = Study | Dataset | Mapping[str, Any] | load.Sources
RuleLike: TypeAlias = Rule | MadeRule | str | Path
StudyPath: TypeAlias = str | Path | None
Record: TypeAlias = study_file.Editing | None
"""The study file in which work is to be recorded."""


def open_rule(rule: RuleLike) -> Rule:
    if isinstance(rule, MadeRule):
        return rule.rule
    return rule if isinstance(rule, Rule) else Rule.open(rule)


@contextmanager
def recording(
    path: StudyPath, data: Data = (), waiting: Callable[[float], None] = lambda _: None
) -> Iterator[Record]:
    """Holds the study for the whole of a command, whose verdict thus counts all earlier work.

    The file is checked first, so that no work is done in vain and no other file is replaced.
    """
    if path is None:
        yield None
        return
    if not study_file.is_study(path):
        raise InputError("study.suffix", path=path)
    with study_file.editing(path, waiting=waiting) as file:
        file.load([*data.last_seen.values(), data] if isinstance(data, Study) else ())
        yield file


def recorded(record: Record, given: Study | None = None) -> Study | None:
    """What the record holds, with any changes that Python has made to it in `given`."""
    if record is None:
        return None
    if given is None or (changed := record.with_changes_of(given)) is None:
        is_copy = given is not None and record.study is not None and given.id == record.study.id
        if given is not None and is_copy and not record.has_passed_through(given):
            raise InputError("study.another", path=record.path)
        return record.study
    return changed


def keep(record: Record, study: Study | None) -> None:
    """Records a command's work, if there is a record."""
    if record is None or study is None:
        return
    before = {file.id: file for file in (record.study.files if record.study else ())}

    def counted(file: DataFile) -> DataFile:
        earlier = before.get(file.id, file)
        return file if file is before.get(file.id) else replace(file, commands=earlier.commands + 1)

    record.keep(replace(study, files=tuple(map(counted, study.files))))


def is_study(data: Data) -> bool:
    """Whether a study stands in for the files, and so may stand in for options too."""
    names = data if isinstance(data, Sequence) and not isinstance(data, str) else [data]
    return isinstance(data, Study) or (len(names) == 1 and study_file.is_study(names[0]))


def _tabled(data: Data) -> Study | Dataset | load.Sources:
    """A dictionary of columns is a DataFrame."""
    if isinstance(data, Mapping):
        try:
            return pd.DataFrame(dict(data))
        except ValueError as error:
            raise InputError("arrays.columns", reason=str(error)) from error
    names = data if isinstance(data, list | tuple) else [data]
    kinds = (str, os.PathLike, Source, Study, Dataset, pd.DataFrame)
    if not all(isinstance(each, kinds) for each in names):
        raise InputError("arrays.alone")
    return data


def from_arrays(y_true: Any, y_score: Any, **given: Any) -> Dataset:
    frame, said = frame_of(y_true, y_score)
    return load.load(frame, **(said | given))


def _as_study(data: Data) -> Study | None:
    if isinstance(data, Study):
        return data
    if not is_study(data):
        return None
    name = data[0] if isinstance(data, Sequence) and not isinstance(data, str) else data
    assert isinstance(name, str | os.PathLike | Source)
    return study_file.read(name)


def _files(
    source: load.Named | Sequence[load.Named], keep: bool, given: dict[str, Any]
) -> tuple[tuple[File, ...], dict[str, Any]]:
    files, rest = load.files_of(source, **given)
    if keep:
        files = tuple(
            file
            if file.source.content is not None
            else replace(file, source=on_disk(file.source.path, keep=True))
            for file in files
        )
    return files, rest


def _said(given: dict[str, Any]) -> dict[str, Any]:
    return {
        name: value
        for name, value in given.items()
        if value is not None and not (isinstance(value, list | tuple | dict) and not value)
    }


def corrected(study: Study, **given: Any) -> Study:
    """With keywords of `blend.load` on top of how the study was read."""
    if not (given := _said(given)):
        return study
    main = study.main
    if not main.files:
        return study.with_main(main.with_data(narrowed(main.as_read, **given)))
    how = {name: given[name] for name in ("encoding", "sheet") if name in given}
    more, rest = _files((), True, given)
    files = [*(replace(file, **how) for file in main.files), *more]
    return study.with_main(Batch.read(files, _applying(main).updated(**rest)).corrected_as(main))


def _applying(batch: Batch) -> Options:
    """The options, without those that wait for a column to return."""
    by_class = any(file.holds != "any" for file in batch.files)
    return replace(batch.attempt.options, label=None) if by_class else batch.attempt.options


def narrowed(data: Dataset, **given: Any) -> Dataset:
    """Parts that have no files can only lose models, or have them turned."""
    given = _said(given)
    if other := given.keys() - {"scores", "lower_is_ng"}:
        raise InputError("study.no_files", name=data.name, option=min(other).replace("_", "-"))
    options = Options().updated(**given)
    if options.scores:
        fewer = data.only(options.scores)
        others = data.passed_over + len(data.models) - len(fewer.models)
        data = replace(fewer, passed_over=others)
    lower = data.only(options.lower_is_ng).models or data.lower_is_ng & {*data.models}
    return replace(data, lower_is_ng=frozenset(lower))


def study_of(data: Data, record: Record = None, *, keep: bool = False, **given: Any) -> Study:
    """If the record exists, the work goes on from there, and the data must be that study's.

    With a record, or with `keep`, the files' contents are held in the study.
    """
    study = _as_study(data := _tabled(data))
    before = recorded(record, study)
    if study is None:
        assert not isinstance(data, Study)
        if isinstance(data, Dataset):
            study = Study.of(data)
        elif isinstance(data, pd.DataFrame):
            study, given = Study.of(load.load(data, **given)), {}
        else:
            return _of_files(*_files(data, keep or record is not None, given), before, record)
    if before is not None and before.id != study.id and is_study(data):
        raise InputError("study.another", path=record and record.path)
    if before is not None and before.id != study.id and not before.main.holds_the_same(study.main):
        raise InputError("study.other_data", path=record and record.path, name=before.data.name)
    return corrected(before or study, **given)


def _repathed(option: Any, paths: Mapping[str, str]) -> Any:
    """FILE:COLUMN, or a list of such, with other paths for the files."""
    if isinstance(option, list | tuple):
        return [_repathed(each, paths) for each in option]
    for old, new in paths.items():
        if isinstance(option, str) and option.startswith(f"{old}:"):
            return new + option.removeprefix(old)
    return option


def _of_files(
    files: Sequence[File], given: dict[str, Any], before: Study | None, record: Record
) -> Study:
    if before is None:
        return Study(Batch.read(files, Options().updated(**given)))
    main = before.main
    known = {file.source.content: file for file in main.files}
    if not known:
        batch = Batch.read(files, Options().updated(**given))
        if Batch(batch.data).holds_the_same(main):
            return before
    contents, names = {f.source.content for f in files}, {f.source.name for f in files}
    left_out = any(
        f.source.content not in contents and f.source.name not in names for f in main.files
    )
    if left_out or known.keys().isdisjoint(contents):
        raise InputError("study.other_data", path=record and record.path, name=before.data.name)
    # A study stores short paths, whereas options and models' names go by those that are given.
    held = {file: known[file.source.content] for file in files if file.source.content in known}
    stored = [
        file if file.encoding or file.sheet or file.holds != "any" else held.get(file, file)
        for file in files
    ]
    if {*stored} == {*main.files}:
        shorter = {file.source.path: old.source.path for file, old in held.items()}
        named = {name: _repathed(given[name], shorter) for name in {"label", "id"} & given.keys()}
        return corrected(before, **(given | named))
    longer = {old.source.path: file.source.path for file, old in held.items()}
    origins = main.origins or main.changed().origins
    main = replace(
        main, origins={name: (longer.get(at, at), own) for name, (at, own) in origins.items()}
    )
    files = [replace(old, source=file.source) for file, old in zip(files, stored, strict=True)]
    carried = main.changed(files)
    return before.with_main(
        Batch.read(files, _applying(carried).updated(**given)).corrected_as(main)
    )


def later(data: Data, layout: Layout, *, keep: bool = False, **given: Any) -> Batch:
    """A test file or a next lot, read as the first files were."""
    batch = _read_later(data, layout, keep, given)
    if given.get("labelled", True):
        machine_labels.checked(batch.parts, layout.rule)
    return batch


def _read_later(data: Data, layout: Layout, keep: bool, given: dict[str, Any]) -> Batch:
    if (study := _as_study(data := _tabled(data))) is not None:
        return corrected(study, **given).main
    assert not isinstance(data, Study)
    if isinstance(data, Dataset):
        return Batch.of(data)
    files, rest = _files(() if isinstance(data, pd.DataFrame) else data, keep, given)
    said = Options().updated(**rest)
    # The user may name a rule's models otherwise, such as by the column that every file has.
    options = replace(layout.imposed_on(said), scores=said.scores or layout.scores)
    if said.scores:
        options = replace(
            options, lower_is_ng=tuple(n for n in layout.lower_is_ng if n in said.scores)
        )
    if isinstance(data, pd.DataFrame):
        return Batch(load.read_frame(data, files, options))
    return Batch.read(files, options)


@dataclass(frozen=True)
class Lot:
    """Parts for a finished rule to judge."""

    batch: Batch
    study: Study | None
    """The study that they come from, or that they are to be recorded in."""
    recorded: bool

    @property
    def line(self) -> Line | None:
        return self.study.stated_line if self.study else None


def lot_for(
    rule: Rule, data: Data, record: Record = None, *, labelled: bool = True, **given: Any
) -> Lot:
    before, keep = recorded(record), record is not None
    if (study := _as_study(data)) is not None:
        before, study = recorded(record, study), corrected(study, **given)
        parts = later_lots.parts_for(rule, study)
        return Lot(study.main if parts is study.data else Batch.of(parts), before or study, keep)
    layout = later_lots.layout(rule, before)
    return Lot(later(data, layout, keep=keep, labelled=labelled, **given), before, keep)


def as_runs(rule: Rule, data: Data, given: dict[str, Any]) -> dict[str, Any]:
    """The options for files that are said to hold repeats."""
    if is_study(data) or isinstance(data, Dataset) or given.get("rows"):
        return given
    if rule.reading is not None and rule.reading.rows == "views":
        raise InputError("repeats.views")
    return given | {"rows": "repeats"}


def album(data: Dataset, pictures: str | Path | None) -> Album | None:
    return album_for(data, None if pictures is None else Folder(pictures))


def production_files(rule: Rule, data: Data, **given: Any) -> tuple[list[File | Batch], Options]:
    """Each is read by itself, so that a year of them never lies in memory at once."""
    if isinstance(data := _tabled(data), Dataset | pd.DataFrame):
        return [_read_later(data, later_lots.layout(rule), False, given)], Options()
    assert not isinstance(data, Study)
    files, rest = load.files_of(data, **given)
    return list(files), Options().updated(**rest)
