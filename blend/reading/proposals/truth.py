"""The column that holds the truth, and what it says."""

import math
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np

from blend.arrays import Floats, Mask
from blend.data import words
from blend.data.as_read import Reading
from blend.data.dataset import Finding
from blend.data.roles import GROUP
from blend.errors import InputError
from blend.reading import clues, labels
from blend.reading.labels import Labels
from blend.reading.options import NONE, Answer, Options, Question
from blend.reading.proposals.numeric import measurements, named_scores
from blend.reading.proposals.proposal import Proposal
from blend.reading.table import Cells, Table
from blend.text import Message

_GLANCE = 2000
_BY_CHANCE = 1e-3
_MOST_SCORES = 50


def label_columns(table: Table, taken: Collection[str | None] = ()) -> list[str]:
    """The columns that could be the truth, by the best kind of evidence that the table has."""
    copied = {name for copies in table.aliases.values() if len(copies) > 1 for name in copies}
    free = {
        name: cells
        for name, cells in table.columns.items()
        if name not in (*taken, *table.models, *copied)
        and not clues.is_prediction(table, name)
        and (cells.whole_numbers or not cells.numeric)
    }
    named = [
        n
        for n, cells in free.items()
        if clues.is_label_name(n) and not cells.empty and len(set(cells.sample)) <= 20
    ]
    in_words = [name for name in named if name not in words.SCORE and not free[name].numeric]
    return _evident(free, named) or in_words or _flags(free)


def _evident(free: dict[str, Cells], named: list[str]) -> list[str]:
    """Those with a label's name and two values, and those that say OK or NG."""
    two = [n for n in named if n in words.TRUTH or len(labels.values_of(free[n])) <= 2]

    def worded(cells: Cells) -> bool:
        # Beside a label, a column of remarks may say 'ok' here and there.
        return clues.has_label_words(cells) and (not two or 2 * cells.text.null_count < len(cells))

    found = [name for name, cells in free.items() if name in two or worded(cells)]
    found = [n for n in found if n not in words.DEFECT_TYPE or clues.is_binary(free[n])] or found
    varied = [n for n in found if n in words.TRUTH or len(labels.values_of(free[n])) > 1]
    return sorted(varied or found, key=lambda name: name not in words.TRUTH)


def _flags(free: dict[str, Cells]) -> list[str]:
    return [
        name
        for name, cells in free.items()
        if not any(name in names for names in (words.SCORE, words.INDEX, words.ID))
        and not clues.is_context(name)
        and clues.is_binary(cells)
        and len(labels.values_of(cells)) == 2
    ]


def label_column(table: Table, options: Options) -> Proposal[str | None]:
    if not options.labelled or options.label == NONE or options.by_name:
        return Proposal(None)
    if options.label:
        return Proposal(table.need(options.label, "--label"))
    chosen = (
        options.id,
        options.roles.get(GROUP.name),
        options.model,
        *options.scores,
        *options.features,
    )
    taken = {table.find(name) for name in chosen if name}
    found = label_columns(table, taken)
    if options.earlier and found and {*found} <= {*options.earlier.passed_over}:
        question = Question(
            "label",
            "label.passed_over",
            file=table.name,
            name=found[0],
            first=options.earlier.label,
        )
        raise question.offering(_answers(found, or_none=True))
    found = [name for name in found if name not in (options.earlier or Reading()).passed_over]
    found, evidence = _without_verdicts(table, found, taken)
    return Proposal(_agreed(table, found, options), evidence)


def _answers(names: list[str], *, or_none: bool = False) -> Iterator[Answer]:
    for name in names:
        yield Answer(Message("answer.label", column=name), partial(Options.relabelled, label=name))
    if or_none:
        yield Answer(Message("answer.no_label"), partial(Options.relabelled, label=NONE))


def _without_verdicts(
    table: Table, found: list[str], taken: Collection[str | None]
) -> tuple[list[str], tuple[Finding, ...]]:
    """Judged against its own verdicts, any model is perfect."""
    cuts = {name: score for name in found if (score := verdict_of(table, name))}
    if not cuts:
        return found, ()
    name, score = next(iter(cuts.items()))
    others = label_columns(table, {*taken, *cuts})
    if others and others[0] in words.TRUTH:
        return others, (
            Finding("own_verdict", Message("finding.own_verdict", column=name, score=score), name),
        )
    raise verdict_question(table.name, name, score, others)


def verdict_question(file: str, name: str, score: list[str], others: list[str]) -> Question:
    code = "label.verdict_or_other" if others else "label.verdict"
    question = Question("label", code, file=file, column=name, score=score, others=others)
    return question.offering(_answers([*others, name], or_none=not others))


def may_be_verdicts(name: str) -> bool:
    return name in words.VERDICT and name not in words.TRUTH


def verdict_of(table: Table, name: str) -> list[str] | None:
    """The scores of which this column seems to be a cut."""
    read: Labels | None
    try:
        read = labels.from_column(name, table[name], Options())
    except Question:
        read = _as_two_sides(table[name])
    if read is None:
        return None
    rows = slice(None) if read.known.all() else np.flatnonzero(read.known)
    ng = read.ng[rows]
    limits = [
        cells.parsed.values[rows]
        for n, cells in table.columns.items()
        if n in words.THRESHOLD and cells.numeric
    ]
    if name in words.TRUTH and not limits:
        return None
    scores = measurements(table, {name})[:_MOST_SCORES]
    for score in scores:
        values = table[score].parsed.values[rows]
        if any(_follows(values, limit, ng) for limit in limits):
            return [score]
        if name not in words.TRUTH and is_cut(values, ng, any_gap=name in words.VERDICT):
            return [score]
    if may_be_verdicts(name):
        named = named_scores(table, scores) or scores
        if _is_vote([table[score].parsed.values[rows] for score in named], ng):
            return named
    return None


def _is_fine(values: Floats) -> bool:
    """A grade of a few steps may well be what the truth was made from."""
    return len(np.unique(values[:_GLANCE])) >= 6


def _is_vote(scores: list[Floats], ng: Mask) -> bool:
    """Whether a threshold for each score gives these verdicts, with any or all of them over."""
    scores = list(filter(_is_fine, scores))
    if len(scores) < 2 or min(np.count_nonzero(ng), np.count_nonzero(~ng)) < 4 * len(scores):
        return False
    for flagged in (ng, ~ng):
        beyond = np.zeros(np.count_nonzero(flagged), np.bool_)
        for values in scores:
            own, others = values[flagged], values[~flagged]
            beyond |= (own > np.fmax.reduce(others)) | (own < np.fmin.reduce(others))
        if beyond.all():
            return True
    return False


def _as_two_sides(cells: Cells) -> Labels | None:
    values = list(labels.values_of(cells).values())
    return labels.from_column("", cells, Options(ng=(values[0],))) if len(values) == 2 else None


def _follows(values: Floats, limit: Floats, ng: Mask) -> bool:
    """Whether the file's own threshold gives these verdicts, whichever side is NG."""
    decided = ~np.isnan(values - limit) & (values != limit)
    agree = (values > limit)[decided] == ng[decided]
    return len(agree) >= 10 and bool(agree.all() or not agree.any()) and values.std() > 0


def is_cut(values: Floats, ng: Mask, *, any_gap: bool) -> bool:
    """A real label that a model gets all right tends to leave a gap. A cut leaves none."""
    for size in (_GLANCE, len(ng)):
        scored = ~np.isnan(values[:size])
        sides = [values[:size][scored & (ng[:size] == side)] for side in (False, True)]
        if not all(map(len, sides)):
            continue
        low, high = sorted(sides, key=np.mean)
        if low.max() > high.min():
            return False
    if not all(map(len, sides)) or not _is_fine(values):
        return False
    n, k = len(low) + len(high), len(high)
    if math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1) < -math.log(_BY_CHANCE):
        return False
    near = np.append(np.sort(low)[-5:], np.sort(high)[:5])
    return any_gap or bool(high.min() - low.max() < np.ptp(near) / 2)


def _agreed(table: Table, found: list[str], options: Options) -> str | None:
    """The best of the candidates, which must all say the same."""
    wanted = set(map(labels.spelling, options.ng))
    holders = [name for name in found if wanted <= labels.values_of(table[name]).keys()]
    read = {}
    for name in found:
        with suppress(Question):
            said = options if name in holders else replace(options, ng=())
            read[name] = labels.from_column(name, table[name], replace(said, earlier=None))
    best = next(iter([name for name in holders if name in read] or read or found), None)
    if best and not all(_agree(table, best, other, read) for other in found if other != best):
        raise Question("label", "label.several", file=table.name, found=found).offering(
            _answers(found)
        )
    return best


def _agree(table: Table, one: str, other: str, read: dict[str, Labels]) -> bool:
    if one in read and other in read:
        return not read[one].disagreement(read[other]).any()
    # Values of unknown meaning agree with the label if they split the parts in the same way.
    a, b = (table[name].levels.codes.astype(np.int64) for name in (one, other))
    both = (a >= 0) & (b >= 0)
    return len(np.unique(a[both] << 32 | b[both])) == len(np.unique(b[both]))


def labels_of(
    table: Table, label: str | None, id_name: str | None, options: Options
) -> Labels | None:
    if label:
        read = labels.from_column(label, table[label], options)
        if not (options.ng or options.ok or options.earlier or labels.says_which(label)):
            _check_the_numbering(table, label, read)
        return read
    if options.labelled and options.by_name:
        if id_name is None:
            raise InputError("columns.no_names", file=table.name)
        return labels.from_names(table[id_name], options, table.name)
    if options.labelled and (options.ng or options.ok):
        raise InputError("columns.no_label_for_ng", file=table.name, columns=table.columns)
    return None


def _check_the_numbering(table: Table, label: str, read: Labels) -> None:
    """1 is NG only by custom. Classes numbered in the order of their names may differ."""
    if not (read.ng_values and read.ok_values and clues.is_binary(table[label])):
        return
    rows = np.unique(np.linspace(0, len(table) - 1, 300).astype(np.int64))
    rows = rows[read.known[rows]]
    for name, cells in list(table.columns.items())[:_MOST_SCORES]:
        if not cells.numeric and name != label and not clues.is_prediction(table, name):
            sides = np.array([_side(cell or "") for cell in cells.data.take(rows).to_pylist()])
            against = (sides > 0)[sides != 0] != read.ng[rows][sides != 0]
            if len(against) >= 3 and len(set(sides)) > 1 and against.mean() > 0.9:
                raise Question(
                    "ng",
                    "label.numbered_otherwise",
                    file=table.name,
                    column=label,
                    names=name,
                    usual=read.ng_values[0],
                    other=read.ok_values[0],
                ).offering(
                    Answer.setting(Message("answer.ng_value", value=value), ng=(value,))
                    for value in (read.ok_values[0], read.ng_values[0])
                )


def _side(name: str) -> int:
    """1 for a name with a word for NG in it, -1 for one with a word for OK, and otherwise 0."""
    tokens = set(words.tokens(name))
    return bool(tokens & (words.NG | words.DEFECTS)) - bool(tokens & words.OK)
