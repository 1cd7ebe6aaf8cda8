"""Keeps the folders of the maker's computer out of a study, which is handed on."""

import re
from collections.abc import Collection, Iterable, Mapping
from pathlib import PureWindowsPath

import msgspec

from blend.study.batch import Batch

_OF_ONE_CLASS = re.compile(r"--(ok|ng)-file=")


def _leaves_the_folder(path: str) -> bool:
    """Windows' rules cover POSIX's too."""
    parsed = PureWindowsPath(path)
    return bool(parsed.anchor) or ".." in parsed.parts


def _tails(paths: Collection[str], models: Iterable[str]) -> dict[str, str]:
    """The ends of the paths: just the folders that tell files apart, or that name a model."""
    parsed = {path: PureWindowsPath(path) for path in paths}
    parts = {path: each.parts[bool(each.anchor) :] or ("",) for path, each in parsed.items()}
    depth = 1
    while depth < max(map(len, parts.values())):
        ends = {(*own[-depth:-1], own[-1].partition(".")[0]) for own in parts.values()}
        whole = {(*own[:-1], own[-1].partition(".")[0]) for own in parts.values()}
        if len(ends) == len(whole):
            break
        depth += 1
    named = [re.compile(rf"(^|[-_. ]){re.escape(model)}($|[-_. ])") for model in models]

    def tail(own: tuple[str, ...]) -> str:
        names_a_model = len(own) > 1 and any(model.search(own[-2]) for model in named)
        return "/".join(own[-max(depth, 1 + names_a_model) :])

    return {path: tail(own) for path, own in parts.items()}


def short_paths(batch: Batch) -> dict[str, str]:
    """For each path of the batch that tells of this computer, what is stored in its place."""
    paths = {file.source.path for file in batch.files}
    if batch.data is not None:
        named = (_OF_ONE_CLASS.sub("", word, 1) for word in batch.data.arguments)
        paths |= {word for word in named if not word.startswith("--")}
    if not any(map(_leaves_the_folder, paths)):
        return {}
    tails = _tails(paths, batch.data.models if batch.data is not None else ())
    return {path: tail for path, tail in tails.items() if _leaves_the_folder(path)}


def shortened(record: bytes, short: Mapping[str, str]) -> bytes:
    """A record's JSON with the short paths. They stand in options, notes and commands alike."""

    def escaped(path: str) -> bytes:
        return msgspec.json.encode(path)[1:-1]

    for path in sorted(short, key=len, reverse=True):
        record = record.replace(escaped(path), escaped(short[path]))
    return record
