"""What was said of one file's columns leaves with that file, and comes back only with it.

Meanwhile the options hold a model's choices under a name that no column has: the file's hash and
the heading.
"""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import replace

from blend.data.as_read import Reading
from blend.data.dataset import Dataset
from blend.reading import likeness
from blend.reading.attempt import Attempt, Origins
from blend.reading.options import Options
from blend.reading.proposals.truth import label_columns
from blend.reading.source import File
from blend.reading.table import Table

_AWAY = "removed "


def following(
    before: Attempt, files: Sequence[File], options: Options, origins: Origins
) -> tuple[Options, Origins]:
    """The options and origins for `files`, which take the place of those of `before`."""
    options = _with_returning_labels(before, files, _without_removed_labels(before, files, options))
    said = {*options.lower_is_ng, *options.ignored}
    if options.earlier is not None or not said:
        return options, origins
    paths = {file.source.path for file in files}
    removed = {file.source.path: file for file in before.files if file.source.path not in paths}
    away = {
        name: _prefix(removed[path]) + heading
        for name, (path, heading) in origins.items()
        if name in said and path in removed and not _stays(before, removed[path], files, name)
    }
    options = replace(
        options,
        lower_is_ng=tuple(away.get(name, name) for name in options.lower_is_ng),
        ignored=tuple(away.get(name, name) for name in options.ignored),
    )
    waiting = [name for name in (*said, *away.values()) if name.startswith(_AWAY)]
    new = {_prefix(file): file for file in files if waiting and file not in before.files}
    back = {
        name: (file.source.path, name.removeprefix(prefix))
        for prefix, file in new.items()
        for name in waiting
        if name.startswith(prefix)
    }
    return options, {name: at for name, at in origins.items() if name not in away} | back


def with_new_headings(before: Attempt, read: Mapping[File, Table], origins: Origins) -> Origins:
    """The origins, where a new version among `read` has the same score under another heading."""
    earlier = {file.source.path: table for file, table in before.tables.items()}
    moved = {}
    for file, table in read.items():
        old = earlier.get(path := file.source.path)
        if old is None or old.columns.keys() == table.columns.keys():
            continue
        for was, now in likeness.of_tables(old, table, before.chosen).new_headings.items():
            moved[path, was] = path, now
    return {name: moved.get(at, at) for name, at in origins.items()}


def _without_removed_labels(before: Attempt, files: Sequence[File], options: Options) -> Options:
    paths = {file.source.path for file in files}
    said = Reading(label=options.label, ng=options.ng, ok=options.ok, unlabelled=options.unlabelled)
    if not (said.label or said.ng or said.ok or said.unlabelled) or options.by_name:
        return options
    if all(file.source.path in paths for file in before.files):
        return options
    outcome = before.outcome
    label = (
        outcome.reading.label if isinstance(outcome, Dataset) and outcome.reading else said.label
    )
    holders = [
        file
        for file, table in before.tables.items()
        if (table.find(label) if label else label_columns(table))
    ]
    removed = [file for file in holders if file.source.path not in paths]
    # What was said of labels that contradict each other cannot have been true of them all.
    differ = not isinstance(outcome, Dataset) and outcome.message.code == "join.labels_differ"
    if not removed or (len(removed) < len(holders) and not differ):
        return options
    away = {**options.removed_labels, **{_prefix(file): said for file in removed}}
    return options.relabelled(None, removed_labels=away)


def _with_returning_labels(before: Attempt, files: Sequence[File], options: Options) -> Options:
    away = dict(options.removed_labels)
    for file in (each for each in files if away and each not in before.files):
        if (said := away.pop(_prefix(file), None)) is not None:
            values = {"ng": said.ng, "ok": said.ok, "unlabelled": said.unlabelled}
            return options.relabelled(said.label, removed_labels=away, **values)
    return options


def _prefix(file: File) -> str:
    content = file.source.content or file.source.path.encode(errors="replace")
    return f"{_AWAY}{hashlib.sha256(content).hexdigest()[:16]}:"


def _stays(before: Attempt, removed: File, files: Sequence[File], column: str) -> bool:
    """Whether a file that remains has a share in the column, as one lot of several has."""
    others = {file: before.tables[file] for file in files if file in before.tables}
    if removed.holds != "any":
        return any(file.holds != "any" for file in others)
    own, is_stacked = before.tables.get(removed), before.table is not None and before.table.stacked
    return any(
        table.find(column) or (is_stacked and own and own.columns.keys() == table.columns.keys())
        for table in others.values()
    )
