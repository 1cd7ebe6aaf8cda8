"""The columns that are models' scores, and those that are features."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from blend.data import words
from blend.data.as_read import Derivation, FromConfidence
from blend.data.dataset import Finding
from blend.errors import InputError
from blend.reading import clues, labels
from blend.reading.labels import Labels
from blend.reading.options import ALL, Options, Question
from blend.reading.proposals import classes
from blend.reading.proposals.numeric import measurements, named_scores
from blend.reading.proposals.proposal import Proposal
from blend.reading.table import Cells, Table
from blend.text import Message

MOST_UNNAMED_MODELS = 50


@dataclass(frozen=True)
class Values:
    scores: list[str]
    lower_is_ng: list[str] = field(default_factory=list)
    features: list[str] = field(default_factory=list)
    derived: dict[str, Derivation] = field(default_factory=dict)
    """The scores that are yet to be worked out."""
    absorbed: tuple[str, ...] = ()
    """Columns that one of the scores stands for."""
    passed_over: int = 0
    """How many other columns would have been models, had the user not chosen."""


def resolve(table: Table, names: Sequence[str], option: str) -> list[str]:
    """A name may also stand for the same column in every file, or for the score made from it."""
    aliases = {words.key(alias): targets for alias, targets in table.aliases.items()}
    found: list[str] = []
    for name in names:
        if not table.find(name) and name + classes.SUFFIX in table.derived:
            name += classes.SUFFIX
        several = () if name in table.columns else aliases.get(words.key(name), ())
        found += several or [table.need(name, option)]
    return list(dict.fromkeys(found))


def value_columns(
    table: Table, options: Options, taken: Collection[str | None], truth: Labels | None
) -> Proposal[Values]:
    every = ALL in options.features and ALL not in table.columns
    features = resolve(
        table, [n for n in options.features if not (every and n == ALL)], "--feature"
    )
    roles, taken = taken, {*taken, *features, *options.ignored}
    numeric = measurements(table, taken) if every or not options.scores else []
    if options.scores:
        proposal = Proposal(Values(resolve(table, options.scores, "--score")))
    else:
        proposal = _proposed(table, numeric, taken, truth, guessing=not options.features)
    found = proposal.value
    scores = [name for name in found.scores if name not in options.ignored]
    features = [
        n
        for n in (*features, *(numeric if every else ()))
        if n not in (*scores, *options.ignored, *found.absorbed)
    ]
    if not scores and not features:
        for name, cells in table.columns.items():
            if cells.sample and re.fullmatch(
                r"\w*\(?\[+[-+.\de]+([, ]+[-+.\de]+)+ ?\].*", cells.sample[0]
            ):
                raise InputError(
                    "columns.lists", file=table.name, column=name, cell=cells.sample[0][:60]
                )
        shown = [
            Message("columns.first_value", name=name, value=cells.sample[0] if cells.sample else "")
            for name, cells in list(table.columns.items())[:12]
        ]
        raise InputError("columns.no_scores", file=table.name, columns=shown)
    evidence = [*proposal.evidence, *_remarks(table, scores, truth)]
    if not options.scores:
        read = (how.predicted for how in table.derived.values() if isinstance(how, FromConfidence))
        evidence += _unused(table, {*taken, *scores, *features, *found.absorbed, *read})
    chosen = (options.scores or options.ignored) and options.earlier is None
    others = _others(table, {*roles, *features}, scores) if chosen else 0
    found = replace(found, scores=scores, features=features, passed_over=others)
    return Proposal(found, tuple(evidence))


def _others(table: Table, taken: Collection[str | None], scores: Sequence[str]) -> int:
    numeric = measurements(table, taken)
    named = [name for name in table.models if name in numeric] or named_scores(table, numeric)
    # Where a chosen column's name does not say that it is a score, nor need those of its rivals.
    rivals = (
        named if {*scores} <= {*named} else [n for n in numeric if not clues.is_binary(table[n])]
    )
    return len({*rivals} - {*scores})


def _proposed(
    table: Table,
    numeric: list[str],
    taken: Collection[str | None],
    truth: Labels | None,
    *,
    guessing: bool,
) -> Proposal[Values]:
    scores = [name for name in table.models if name in numeric] or named_scores(table, numeric)
    proposal = Proposal(Values(scores))
    for found in classes.class_sets(table, numeric) if scores or guessing else ():
        proposal = _with_classes(table, proposal, found, truth)
    if proposal.value.scores or not guessing:
        return proposal
    # Beside real scores, a column of 0 and 1 is a flag or another tool's verdict.
    plain = [name for name in numeric if name not in words.INDEX] or numeric
    scores = [name for name in plain if not clues.is_binary(table[name])] or plain
    if len(scores) > MOST_UNNAMED_MODELS:
        raise Question("scores", "columns.no_named_score", file=table.name, n=len(numeric))
    verdicts = (
        n
        for n, cells in table.columns.items()
        if n not in taken and labels.as_scores(cells) is not None
    )
    return Proposal(Values(scores or (list(verdicts) if truth else [])))


def _with_classes(
    table: Table, so_far: Proposal[Values], found: classes.Classes, truth: Labels | None
) -> Proposal[Values]:
    """One score takes the place of the classes' columns, and of a column of their highest."""
    made = classes.one_score(table, found, truth)
    if (score := made.value) is None:
        return so_far
    values = so_far.value
    absorbed = [
        *found.names,
        *(n for n in values.scores if n in table.columns and found.is_their_highest(table, n)),
    ]
    scores = list(
        dict.fromkeys([*(score.name if n in absorbed else n for n in values.scores), score.name])
    )
    values = Values(
        scores,
        [*values.lower_is_ng, score.name] if score.lower_is_ng else values.lower_is_ng,
        derived=values.derived | ({score.name: score.derivation} if score.derivation else {}),
        absorbed=(*values.absorbed, *absorbed),
    )
    return Proposal(values, (*so_far.evidence, *made.evidence))


def _remarks(table: Table, scores: Sequence[str], truth: Labels | None) -> Iterator[Finding]:
    for name in filter(table.columns.__contains__, scores):
        cells = table[name]
        if labels.as_scores(cells) is not None:
            yield Finding("verdicts", Message("finding.verdicts", column=name), name)
        elif (
            truth
            and name in words.CONFIDENCE
            and name not in table.derived
            and _looks_folded(cells, truth)
        ):
            yield Finding(
                "maybe_confidence", Message("finding.maybe_confidence", column=name), name
            )


def _looks_folded(cells: Cells, truth: Labels) -> bool:
    values = cells.parsed.values
    ok = values[truth.known & ~truth.ng & ~np.isnan(values)]
    return len(ok) >= 10 and bool(
        np.nanmin(values) >= 0.5 and np.nanmax(values) <= 1 and np.median(ok) > 0.75
    )


def _unused(table: Table, used: Collection[str | None]) -> list[Finding]:
    """A model must not go missing unnoticed because of its name or the state of its cells."""
    numeric = measurements(table, used)
    spare = [
        n
        for n, cells in table.columns.items()
        if n not in used and (n in numeric or _may_be_scores(n, cells))
    ]
    return [Finding("unused", Message("finding.unused", spare=spare))] if spare else []


def _may_be_scores(name: str, cells: Cells) -> bool:
    if cells.empty:
        return name in words.SCORE
    if cells.numeric:
        return not cells.whole_numbers and len(set(cells.sample)) > 3 and name not in words.TIME
    return labels.as_scores(cells) is not None or any(
        re.fullmatch(r"\D{0,8}\d+[.,]\d+[^\d.]*", cell) for cell in cells.sample
    )
