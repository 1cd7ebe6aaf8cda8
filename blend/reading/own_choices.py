"""What was said of one file's columns leaves with that file, and comes back only with it.

Meanwhile the options hold it under a name that no column has: the file's hash and the heading.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import replace

from blend.reading.attempt import Attempt, Origins
from blend.reading.options import Options
from blend.reading.source import File

_AWAY = "removed "


def following(
    before: Attempt, files: Sequence[File], options: Options, origins: Origins
) -> tuple[Options, Origins]:
    """The options and origins for `files`, which take the place of those of `before`."""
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
