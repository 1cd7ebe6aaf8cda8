"""Which of a folder's files a name means. A name is only ever looked up here, and never opened."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from itertools import takewhile

from blend.data.words import PICTURE_TYPES

_VIEW = re.compile(r"[-_. #][^-_. #]{1,12}$")
_MOST_VIEWS = 12


def _steps(name: str) -> list[str]:
    # A Mac decomposes accents and Japanese marks in the names of files.
    plain = name if name.isascii() else unicodedata.normalize("NFC", name)
    return [step for step in plain.lower().replace("\\", "/").split("/") if step not in ("", ".")]


def _stem(file: str) -> str:
    return file.rpartition(".")[0] if file.endswith(PICTURE_TYPES) else file


class Index:
    """Over paths within a folder, written with slashes."""

    def __init__(self, paths: Iterable[str], root: str = "") -> None:
        self._root = root
        self._by_stem: dict[str, list[str]] = defaultdict(list)
        for path in paths:
            if path.lower().endswith(PICTURE_TYPES):
                self._by_stem[_stem(_steps(path.rpartition("/")[2])[-1])].append(path)

    def __len__(self) -> int:
        return sum(map(len, self._by_stem.values()))

    @cached_property
    def _by_part(self) -> dict[str, list[str]]:
        """P7_top.png and P7/top.png are both views of P7."""
        found: dict[str, list[str]] = defaultdict(list)
        for stem, paths in self._by_stem.items():
            if (part := _VIEW.sub("", stem)) != stem:
                found[part] += paths
            for path in paths:
                found[path.rpartition("/")[0].rpartition("/")[2].lower()].append(path)
        return found

    def file(self, name: str, *, contested: bool = False) -> str | None:
        """The one file whose folders agree with the name's, as far as both have any.

        Where other parts have files of that name too, a folder must show which is meant.
        """
        if not (steps := _steps(name)):
            return None
        fits = defaultdict(list)
        for path in self._by_stem.get(_stem(steps[-1]), ()):
            own = _steps(f"{self._root}/{path}" if contested else path)
            folders = list(zip(reversed(own[:-1]), reversed(steps[:-1]), strict=False))
            if (
                agreeing := sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], folders))
            ) >= (1 if contested else len(folders)):
                fits[agreeing, own[-1] == steps[-1]].append(path)
        best = fits[max(fits)] if fits else []
        # Another part's picture would be worse than none.
        return best[0] if len(best) == 1 else None

    def views(self, part: str) -> list[str]:
        found = self._by_part.get("/".join(_steps(part)) or "/", [])
        return sorted(found) if len(found) <= _MOST_VIEWS else []
