"""Which parts are NG, from a column's values or from the parts' names."""

import difflib
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from blend.arrays import Floats, Mask
from blend.data import words
from blend.data.as_read import Reading
from blend.errors import InputError
from blend.reading import numbers
from blend.reading.options import Answer, Options, Question
from blend.reading.table import Cells
from blend.text import Message

_BLANK = ""
_MOST_OFFERED = 3


@dataclass(frozen=True)
class Labels:
    ng: Mask
    known: Mask
    said: Message
    """What was taken as NG, for the user to check."""
    ng_values: tuple[str, ...] = ()
    ok_values: tuple[str, ...] = ()
    defect_type: "pd.Categorical[Any] | None" = None

    def disagreement(self, other: "Labels") -> Mask:
        return self.known & other.known & (self.ng ^ other.ng)


def spelling(value: str) -> str:
    """One for the values that differ only in case, width or punctuation."""
    return words.label_word(value) or words.key(value)


def _spelt(values: Iterable[str]) -> set[str]:
    return set(map(spelling, values))


def values_of(cells: Cells) -> dict[str, str]:
    """The column's different labels, each under its plain spelling. Gaps are not labels."""
    found: dict[str, str] = {}
    for value in cells.levels.categories:
        word = spelling(value)
        if words.key(value) not in words.MISSING and word not in words.UNDECIDED | words.NOTHING:
            found.setdefault(word, value)
    return found


@dataclass(frozen=True)
class _Column:
    """A label column under what the user has said of it."""

    name: str
    cells: Cells
    options: Options

    @cached_property
    def spelt(self) -> list[str]:
        """For each of the column's levels, and last for an empty cell."""
        return [*map(spelling, self.cells.levels.categories), _BLANK]

    @cached_property
    def values(self) -> dict[str, str]:
        """The values that are labels. One that looks like a gap is a label if it is named."""
        options, earlier = self.options, self.options.earlier or Reading()
        found, named = (
            values_of(self.cells),
            _spelt((*options.ng, *options.ok, *earlier.ng, *earlier.ok)),
        )
        # Where nothing else can mean OK, 'none' and '-' are not gaps.
        if found.keys().isdisjoint(words.OK | words.NO) and not any(map(numbers.is_number, found)):
            named |= words.NOTHING
        for word, value in zip(self.spelt, [*self.cells.levels.categories, _BLANK], strict=True):
            if word in named:
                found.setdefault(word, value)
        left_out = _spelt((*options.unlabelled, *earlier.unlabelled)) - _spelt(
            (*options.ng, *options.ok)
        )
        return {word: value for word, value in found.items() if word not in left_out}

    def ng(self) -> set[str]:
        options = self.options
        if options.ng:
            return self._named(options.ng) - _spelt(options.ok)
        if options.ok:
            return self.values.keys() - self._named(options.ok)
        if options.earlier is not None and options.earlier.label:
            return self._as_before(options.earlier)
        return self._understood()

    def _named(self, chosen: tuple[str, ...]) -> set[str]:
        absent = [value for value in chosen if spelling(value) not in self.values]
        # A lot of only OK parts lacks the NG value without anything being wrong.
        only_ok = len(self.values) == 1 and self.values.keys().isdisjoint(
            words.NG | words.YES - {"1"}
        )
        if absent and not only_ok:
            raise Question(
                "ng", "label.absent", name=self.name, absent=absent[0], values=self.values.values()
            )
        return _with_synonyms(_spelt(chosen))

    def _as_before(self, earlier: Reading) -> set[str]:
        """Values keep the meaning that they had in the first files. Any doubt is a question."""
        was_ng, was_ok = _spelt(earlier.ng), _spelt(earlier.ok)
        ng, ok = _with_synonyms(was_ng) - was_ok, _with_synonyms(was_ok) - was_ng
        found, same_column = (
            set(self.values),
            words.key(self.name) == words.key(earlier.label or ""),
        )
        familiar = found <= ng ^ ok
        if familiar and same_column:
            return found & ng
        try:
            now = self._understood()
        except Question:
            if familiar:
                return found & ng
            raise
        if (now & ok or (found - now) & ng) and (same_column or not says_which(self.name)):
            raise Question(
                "ng",
                "label.unlike_first",
                name=self.name,
                values=self.values.values(),
                first=earlier.label,
                ng=earlier.ng,
            ).offering(self._each_as_ng())
        return now

    def _understood(self) -> set[str]:
        found = set(self.values)
        if found <= words.OK | words.NG:
            return found & words.NG
        if found <= words.YES | words.NO and (yes := _yes_is_ng(self.name)) is not None:
            return found & (words.YES if yes else words.NO)
        if found in ({"o", "x"}, {"○", "x"}, {"〇", "x"}):
            return {"x"}
        ok = found & (words.OK | words.NOTHING)
        doubtful = self._doubtful(ok) if ok else found
        if doubtful:
            raise self._question(doubtful, ok)
        return found - ok

    def _doubtful(self, ok: set[str]) -> set[str]:
        """Beside a word for OK, the values that may be something else than a defect's name."""
        found = set(self.values)
        others = found - ok - words.NG
        if found & words.NG and not others:
            # Beside a plain 'NG', a dash may as well be a part that nobody has checked.
            return ok & words.NOTHING
        doubtful = {
            word
            for word in others
            if word in words.DOUBTFUL
            or word in words.YES | words.NO
            or not re.search(r"\w", word)
            or _resembles(self.values[word], ok)
        }
        # Beside a plain 'NG', a further word is more likely a doubt than a defect.
        return doubtful | (others - words.DEFECTS if found & words.NG else set())

    def _question(self, doubtful: set[str], ok: set[str]) -> Question:
        codes = self.cells.levels.codes
        rows = {
            word: np.isin(codes, [i for i, w in enumerate(self.spelt) if w == word])
            for word in sorted(doubtful)[:20]
        }
        odd = min(rows, key=lambda word: np.count_nonzero(rows[word]))
        figures = {
            "place": self.cells.place(int(rows[odd].argmax())),
            "value": self.values[odd],
            "values": self.values.values(),
        }
        if not ok or (doubtful >= self.values.keys() - ok and not self.values.keys() & words.NG):
            return Question("ng", "label.two_ways", **figures).offering(self._each_as_ng())
        sure_ng = tuple(v for word, v in self.values.items() if word not in ok | doubtful)
        unsure = tuple(v for word, v in self.values.items() if word in doubtful)
        return Question("ng", "label.doubtful", **figures).offering(
            [
                Answer.setting(Message("answer.are_ng", values=unsure), ng=(*sure_ng, *unsure)),
                Answer.setting(Message("answer.are_ok", values=unsure), ng=sure_ng),
                Answer.setting(Message("answer.unlabelled", values=unsure), unlabelled=unsure),
            ]
        )

    def _each_as_ng(self) -> Iterator[Answer]:
        for value in self.values.values() if len(self.values) <= _MOST_OFFERED else ():
            yield Answer.setting(Message("answer.ng_value", value=value), ng=(value,))


def _resembles(value: str, ok: set[str]) -> bool:
    """A word for OK that is mistyped, or has something around it, is no defect's name."""
    word, tokens = spelling(value), set(words.tokens(value))
    inside = tokens & ok or any(len(own) > 3 and own in word for own in ok)
    return bool(
        (inside and not tokens & words.NG)
        or difflib.get_close_matches(word.replace("0", "o"), ok, 1, 0.75)
    )


def says_which(heading: str) -> bool:
    """Whether the heading itself, such as is_ok, says what 1 means."""
    return any(map(words.is_label_word, words.tokens(heading)))


def _yes_is_ng(heading: str) -> bool | None:
    tokens = set(words.tokens(heading))
    says_ok, says_ng = bool(tokens & words.OK), bool(tokens & words.NG)
    negated = bool(tokens & {"not", "no", "non"}) and (says_ok or says_ng)
    return None if negated or (says_ok and says_ng) else not says_ok


def _with_synonyms(spelt: set[str]) -> set[str]:
    """Naming 'NG' must not turn a 'fail' in the same column into OK."""
    sides = (side for side in (words.NG, words.OK, words.YES, words.NO) if spelt and spelt <= side)
    return spelt | next(sides, frozenset())


def from_column(name: str, cells: Cells, options: Options) -> Labels:
    column = _Column(name, cells, options)
    ng, values, spelt = column.ng(), column.values, column.spelt
    codes = cells.levels.codes.astype(np.intp)
    known = np.array([word in values for word in spelt])[codes]
    is_ng = np.array([word in ng and word in values for word in spelt])[codes]
    ng_values = tuple(value for word, value in values.items() if word in ng)
    ok_values = tuple(value for word, value in values.items() if word not in ng)
    kinds = None
    if len(ng_values) > 1 and not ng <= words.NG | words.YES:
        order = {word: i for i, word in enumerate(word for word in values if word in ng)}
        recoded = np.array([order.get(word, -1) for word in spelt])[codes]
        kinds = pd.Categorical.from_codes(recoded, pd.Index(ng_values))
    if ng_values and ok_values:
        said = Message("finding.labels", column=name, ng=ng_values, ok=ok_values)
    else:
        side = "NG" if ng_values else "OK"
        said = Message("finding.one_label", column=name, side=side, values=ng_values or ok_values)
    return Labels(is_ng, known, said, ng_values, ok_values, kinds)


def as_scores(cells: Cells) -> Floats | None:
    """Verdicts as 1 for NG and 0 for OK, if the column holds nothing else."""
    if cells.numeric or len(set(cells.sample)) > 12:
        return None
    found = values_of(cells).keys()
    if not found or not found <= words.OK | words.NG | words.YES | words.NO:
        return None
    spelt = [*map(spelling, cells.levels.categories), _BLANK]
    scores = [float(word in words.NG | words.YES) if word in found else np.nan for word in spelt]
    return np.array(scores, np.float64).take(cells.levels.codes)


def from_names(names: Cells, options: Options, source: str) -> Labels:
    """With words for both classes, a name that has neither, or both, gives no label."""
    later, sides, inside = options.earlier is not None, [], 0
    said_ng, said_ok = (
        [word for word in given if word]
        for given in (options.ng_if_name_contains, options.ok_if_name_contains)
    )
    if not (said_ng or said_ok):
        raise InputError("label.no_word")
    for texts in (said_ng, said_ok):
        side = np.zeros(len(names), np.bool_)
        for word in texts:
            found, passed_over = containing(names, word)
            if not later and (not found.any() or (found.all() and len(found) > 1)):
                code = "label.every_name" if found.any() else "label.no_name"
                raise InputError(
                    code, file=source, word=word, names=names.sample[:1] + names.sample[-1:]
                )
            side, inside = side | found, inside + passed_over
        sides.append(side if texts else None)
    (ng, ok), known = sides, numbers.mask(pc.is_valid(names.text))
    if ng is not None and ok is not None:
        known &= ng ^ ok
    code = "from_names" if ok is None else "from_ok_names" if ng is None else "from_both_names"
    said = Message(f"finding.{code}", ng=said_ng, ok=said_ok)
    if inside:
        said = Message("finding.whole_words", labels=said, n=inside)
    is_ng = ~ok if ng is None and ok is not None else ng
    assert is_ng is not None
    return Labels(known & is_ng, known, said)


def containing(names: Cells, word: str) -> tuple[Mask, int]:
    """The names that hold the word, and how many more have it only inside a longer one."""
    plain = pc.utf8_lower(pc.utf8_normalize(names.text, "NFKC"))
    wanted = words.key(word) if not word.isdigit() else word
    if "." not in wanted:
        # Otherwise 'ng' would be found in every '.png'.
        plain = pc.replace_substring_regex(plain, r"\.[a-z][a-z0-9]{1,3}$", "")
    anywhere = numbers.mask(pc.match_substring(plain, wanted))
    if re.fullmatch("[a-z]+", wanted):
        as_word = numbers.matches(plain, f"(^|[^a-z]){wanted}([^a-z]|$)")
        if as_word.any():
            return as_word, int((anywhere & ~as_word).sum())
    return anywhere, 0


def word_in_names(names: Cells) -> str | None:
    """The NG word, if the names seem to carry the label, as in 'anomaly_001.wav'."""
    spread = names.text.take(np.linspace(0, len(names) - 1, min(len(names), 2000), dtype=np.int64))
    found = [set(words.tokens(name)) for name in spread.drop_null().to_pylist()]
    for word in sorted(words.NG & set().union(*found)):
        if not all(word in name for name in found):
            return word
    return None
