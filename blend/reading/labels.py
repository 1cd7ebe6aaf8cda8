"""Which parts are NG, from a column's values or from the parts' names."""

import difflib
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from blend.arrays import Mask
from blend.data import words
from blend.data.as_read import Reading
from blend.errors import InputError
from blend.reading import numbers
from blend.reading.options import Question
from blend.reading.table import Cells
from blend.text import Message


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


def values_of(cells: Cells) -> dict[str, str]:
    """The column's different labels, each under its plain spelling. Gaps are not labels."""
    found: dict[str, str] = {}
    for value in cells.levels.categories:
        word = words.label_word(value)
        if word and words.key(value) not in words.MISSING and word not in words.UNDECIDED:
            found.setdefault(word, value)
    return found


def from_column(
    name: str, cells: Cells, chosen: Sequence[str] = (), earlier: Reading | None = None
) -> Labels:
    values = values_of(cells)
    spelt = [words.label_word(value) for value in cells.levels.categories]
    if chosen:
        ng = _chosen(name, values, chosen)
    elif earlier is not None and earlier.label:
        ng = _as_before(name, values, earlier, lambda: _understood(name, values, cells, spelt))
    else:
        ng = _understood(name, values, cells, spelt)
    codes = cells.levels.codes.astype(np.intp)
    is_ng = np.array([*(word in ng for word in spelt), False])[codes]
    known = np.array([*(word in values for word in spelt), False])[codes]
    ng_values = tuple(value for word, value in values.items() if word in ng)
    ok_values = tuple(value for word, value in values.items() if word not in ng)
    kinds = None
    if len(ng_values) > 1 and not ng <= words.NG | words.YES:
        order = {word: i for i, word in enumerate(word for word in values if word in ng)}
        recoded = np.array([*(order.get(word, -1) for word in spelt), -1])[codes]
        kinds = pd.Categorical.from_codes(recoded, pd.Index(ng_values))
    if ng_values and ok_values:
        said = Message("finding.labels", column=name, ng=ng_values, ok=ok_values)
    else:
        side = "NG" if ng_values else "OK"
        said = Message("finding.one_label", column=name, side=side, values=ng_values or ok_values)
    return Labels(is_ng, known, said, ng_values, ok_values, kinds)


def _chosen(name: str, values: dict[str, str], chosen: Sequence[str]) -> set[str]:
    ng = {words.label_word(value) for value in chosen}
    # A lot of only OK parts lacks the NG value without anything being wrong.
    only_ok = len(values) == 1 and values.keys().isdisjoint(words.NG | words.YES - {"1"})
    if (absent := [v for v in chosen if words.label_word(v) not in values]) and not only_ok:
        raise Question(
            "ng",
            "label.absent",
            name=name,
            absent=absent[0],
            values=values.values(),
        )
    return _with_synonyms(ng)


def _with_synonyms(spelt: set[str]) -> set[str]:
    """Naming 'NG' must not turn a 'fail' in the same column into OK."""
    sides = (side for side in (words.NG, words.OK, words.YES, words.NO) if spelt and spelt <= side)
    return spelt | next(sides, frozenset())


def _as_before(
    name: str, values: dict[str, str], earlier: Reading, understood: Callable[[], set[str]]
) -> set[str]:
    """Values keep the meaning that they had in the first files. Any doubt of that is a question."""
    was_ng, was_ok = ({words.label_word(v) for v in side} for side in (earlier.ng, earlier.ok))
    ng, ok = _with_synonyms(was_ng) - was_ok, _with_synonyms(was_ok) - was_ng
    found, same_column = set(values), words.key(name) == words.key(earlier.label or "")
    familiar = found <= ng ^ ok
    if familiar and same_column:
        return found & ng
    try:
        now = understood()
    except Question:
        if familiar:
            return found & ng
        raise
    self_evident = not same_column and any(map(words.is_label_word, words.tokens(name)))
    if (now & ok or (found - now) & ng) and not self_evident:
        raise Question(
            "ng",
            "label.unlike_first",
            name=name,
            values=values.values(),
            first=earlier.label,
            ng=earlier.ng,
        )
    return now


def _understood(name: str, values: dict[str, str], cells: Cells, spelt: list[str]) -> set[str]:
    found = set(values)
    if found <= words.OK | words.NG:
        return found & words.NG
    if found <= words.YES | words.NO:
        heading = set(words.tokens(name))
        says_ok, says_ng = bool(heading & words.OK), bool(heading & words.NG)
        negated = bool(heading & {"not", "no", "non"})
        if not (says_ok and says_ng) and not (negated and (says_ok or says_ng)):
            return found & (words.NO if says_ok else words.YES)
    if found in ({"o", "x"}, {"○", "x"}, {"〇", "x"}):
        return {"x"}
    ok = found & words.OK
    others = found - words.OK - words.NG
    misspelt = [w for w in others if difflib.get_close_matches(w.replace("0", "o"), ok, 1, 0.75)]
    # Beside a plain 'NG', a third word may be a slip or a doubt as well as a defect's name.
    defect_names = len(others) > 1 or not found & words.NG
    if ok and defect_names and not misspelt and found.isdisjoint(words.YES | words.NO):
        return found - ok

    counts = Counter(dict.fromkeys(found, 0))
    tally = np.bincount(cells.levels.codes.astype(np.int64) + 1, minlength=len(spelt) + 1)[1:]
    for word, count in zip(spelt, tally, strict=True):
        counts[word] += int(count)
    odd = min(sorted(misspelt or others or found), key=counts.__getitem__)
    row = int(np.isin(cells.levels.codes, [i for i, w in enumerate(spelt) if w == odd]).argmax())
    raise Question(
        "ng", "label.doubtful", place=cells.place(row), value=values[odd], values=values.values()
    )


def from_names(names: Cells, word: str, source: str, *, all_may_be_ng: bool = False) -> Labels:
    ng, inside = containing(names, word)
    if not ng.any() or (ng.all() and len(ng) > 1 and not all_may_be_ng):
        code = "label.every_name" if ng.any() else "label.no_name"
        raise InputError(code, file=source, word=word, names=names.sample[:1] + names.sample[-1:])
    said = Message("finding.from_words" if inside else "finding.from_names", word=word, n=inside)
    return Labels(ng, numbers.mask(pc.is_valid(names.text)), said)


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
