"""Keeps the folders of the maker's computer out of a study, which is handed on."""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from pathlib import PureWindowsPath

import msgspec

from blend.study.batch import Batch

_OF_ONE_CLASS = re.compile(r"--(ok|ng)-file=")
_OF_ONE_FILE = re.compile(r"--(?:label|id)=(.+):[^:]*")
"""FILE:COLUMN. It stays among the options after its file has been taken away."""


def _leaves_the_folder(path: str) -> bool:
    """Windows' rules cover POSIX's too."""
    parsed = PureWindowsPath(path)
    return bool(parsed.anchor) or ".." in parsed.parts


def _parts(path: str) -> tuple[str, ...]:
    parsed = PureWindowsPath(path)
    return parsed.parts[bool(parsed.anchor) :] or ("",)


def _stem(parts: tuple[str, ...]) -> str:
    return parts[-1].partition(".")[0]


def _holds_word(text: str, word: str) -> bool:
    return re.search(rf"(^|[-_. ]){re.escape(word)}($|[-_. ])", text) is not None


def _depth(paths: Collection[tuple[str, ...]]) -> int:
    """How many of their last parts tell the paths apart."""

    def ends(depth: int) -> int:
        return len({(*own[-depth:-1], _stem(own)) for own in paths})

    most = max(map(len, paths))
    return next(depth for depth in range(1, most + 1) if ends(depth) == ends(most))


def _tails(paths: Collection[str], columns: Collection[str]) -> dict[str, str]:
    """The ends of the paths: just the folders that tell files apart, or that name a column."""
    parts = {path: _parts(path) for path in sorted(paths)}
    depth, stems = _depth(parts.values()), Counter(map(_stem, {*parts.values()}))
    shown = {name for own in parts.values() if stems[_stem(own)] > 1 for name in own[-depth:-1]}
    stand_ins: dict[str, str] = {}

    def names_a_column(folder: str) -> bool:
        return any(_holds_word(folder, name) or _holds_word(name, folder) for name in columns)

    def written(folder: str) -> str:
        """Models are named after a level of folders only if every file has that level."""
        if folder in shown or names_a_column(folder):
            return folder
        return stand_ins.setdefault(folder, f"folder{len(stand_ins) + 1}")

    def tail(own: tuple[str, ...]) -> str:
        is_named = len(own) > 1 and any(_holds_word(own[-2], name) for name in columns)
        return "/".join((*map(written, own[-max(depth, 1 + is_named) : -1]), own[-1]))

    return {path: tail(own) for path, own in parts.items()}


def short_paths(batch: Batch) -> dict[str, str]:
    """For each path of the batch that tells of this computer, what is stored in its place."""
    words = [*batch.options.arguments(), *(batch.data.arguments if batch.data is not None else ())]
    named = (_OF_ONE_CLASS.sub("", word, 1) for word in words)
    read = {file.source.path for file in batch.files}
    read |= {word for word in named if not word.startswith("--")}
    recalled = {found[1] for word in words if (found := _OF_ONE_FILE.fullmatch(word))}
    recalled |= {path for path, _ in batch.origins.values()}
    # A model of a long table has its file's path, with its own name after it.
    gone = {path for path in recalled if not path.startswith(tuple(read))}
    short = {path: _parts(path)[-1] for path in gone}
    if any(map(_leaves_the_folder, read)):
        short |= _tails(read, batch.origins if batch.data is None else batch.data.columns)
    return {path: tail for path, tail in short.items() if _leaves_the_folder(path)}


def shortened(record: bytes, short: Mapping[str, str]) -> bytes:
    """A record's JSON with the short paths. They stand in options, notes and commands alike."""

    def escaped(path: str) -> bytes:
        return msgspec.json.encode(path)[1:-1]

    for path in sorted(short, key=len, reverse=True):
        record = record.replace(escaped(path), escaped(short[path]))
    return record
