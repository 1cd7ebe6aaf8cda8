"""A classifier's outputs, of which one NG score is to be made."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from blend.arrays import Floats
from blend.data import words
from blend.data.as_read import Derivation, FromClasses, FromConfidence
from blend.data.dataset import Finding
from blend.reading import clues, labels
from blend.reading.labels import Labels
from blend.reading.options import NONE, Answer, Options, Question
from blend.reading.proposals.numeric import measurements
from blend.reading.proposals.proposal import Proposal
from blend.reading.table import Cells, Table
from blend.text import Message

SUFFIX = "_ng"
_GLANCE = 300
_MOST_COLUMNS = 300


@dataclass(frozen=True)
class Classes:
    """Columns that hold one probability for each class, with the class that each is named after."""

    names: Mapping[str, str]

    def is_their_highest(self, table: Table, name: str) -> bool:
        highest = np.max([_glance(table, column) for column in self.names], axis=0)
        apart = np.abs(_glance(table, name) - highest)
        return not (apart > 0.006).any() and not np.isnan(apart).all()


@dataclass(frozen=True)
class OneScore:
    name: str
    lower_is_ng: bool = False
    derivation: Derivation | None = None


def _finite(values: Floats) -> Floats:
    return np.where(np.isinf(values), np.nan, values)


def _glance(table: Table, name: str) -> Floats:
    return _finite(table[name].parsed.values[:_GLANCE])


def class_sets(table: Table, numeric: Sequence[str]) -> list[Classes]:
    """Columns of one file, with headings alike, that add up to 1."""
    shares = [
        n for n in numeric[:_MOST_COLUMNS] if not (np.abs(_glance(table, n) - 0.5) > 0.5001).any()
    ]
    alike: dict[object, list[str]] = defaultdict(list)
    for name in shares:
        file, heading = table.origin(name)
        tokens = words.tokens(heading)
        for stem in (
            ("start", tokens[:-1]),
            ("end", tokens[1:]),
            ("first", tokens[:1]),
            ("plain", heading in words.CONFIDENCE),
        ):
            alike[file, stem].append(name)
    found: list[Classes] = []
    for names in alike.values():
        taken = any(name in known.names for known in found for name in names)
        if len(names) > 1 and not taken and _add_up(table, names):
            found.append(Classes(_class_names(table, names)))
    return found


def _add_up(table: Table, names: Sequence[str]) -> bool:
    values = np.array([_glance(table, name) for name in names])
    values = values[:, ~np.isnan(values).any(axis=0)]
    return values.shape[1] > 1 and bool(np.allclose(values.sum(axis=0), 1, atol=0.005 * len(names)))


def _class_names(table: Table, names: Sequence[str]) -> dict[str, str]:
    tokens = [words.tokens(table.origin(name)[1]) for name in names]
    shared = set(tokens[0]).intersection(*tokens)
    return {
        name: "".join(t for t in own if t not in shared)
        for name, own in zip(names, tokens, strict=True)
    }


def _is_ok(name: str, heading: str, truth: Labels | None) -> bool | None:
    """None where neither the labels nor the words say which side the class is on."""
    for side, values in ((True, truth.ok_values), (False, truth.ng_values)) if truth else ():
        spelt = {"".join(words.tokens(value)) for value in values} | set(map(words.key, values))
        spelt |= {digit for digit, said in (("1", words.YES), ("0", words.NO)) if spelt & said}
        if {name, "".join(words.tokens(heading))} & spelt:
            return side
    return True if name in words.OK | words.NOTHING else False if name in words.NG else None


def one_score(table: Table, classes: Classes, truth: Labels | None) -> Proposal[OneScore | None]:
    sides = {n: _is_ok(name, table.origin(n)[1], truth) for n, name in classes.names.items()}
    ok = [name for name, side in sides.items() if side]
    if not ok and list(sides.values()).count(None) == 1:
        ok = [name for name, side in sides.items() if side is None]
    if not ok and (ok := _numbered(table, list(sides), truth)) == []:
        return Proposal(None)
    ng = [name for name in sides if name not in ok]
    if not ng:
        return Proposal(None)
    if len(ng) == 1 or len(ok) == 1:
        score = OneScore(ng[0]) if len(ng) == 1 else OneScore(ok[0], lower_is_ng=True)
    else:
        score = OneScore(ng[0] + SUFFIX, derivation=FromClasses(tuple(ng)))
    code = (
        "finding.class_sum"
        if score.derivation
        else "finding.ok_class"
        if score.lower_is_ng
        else "finding.ng_class"
    )
    return Proposal(
        score, (Finding("classes", Message(code, columns=list(sides), score=score.name, ng=ng)),)
    )


def _numbered(table: Table, names: list[str], truth: Labels | None) -> list[str]:
    """Of two numbered classes the first is OK by custom, which the labels must bear out."""
    if truth is None or not 0 < np.count_nonzero(truth.ng) < np.count_nonzero(truth.known):
        return names[:1] if len(names) == 2 else []
    first = table[names[0]].parsed.values
    if len(names) == 2 and np.nanmean(first[truth.ng]) <= np.nanmean(
        first[truth.known & ~truth.ng]
    ):
        return names[:1]
    raise Question("scores", "columns.which_class", file=table.name, columns=names).offering(
        Answer.setting(Message("answer.ok_class", column=name), scores=(name,), lower_is_ng=(name,))
        for name in names[:6]
    )


def with_confidence_turned(table: Table, options: Options) -> Table:
    """The confidence of the predicted class is high for a sure OK as well as for a sure NG."""
    if options.predicted == NONE or (options.earlier is not None and not options.predicted):
        return derive(table, options.earlier.derived if options.earlier else {})
    for found in list(_confidences(table, options)):
        name = found.confidence + SUFFIX
        said = Message(
            "finding.confidence", column=found.confidence, predicted=found.predicted, score=name
        )
        table = derive(table, {name: found}).noting("confidence", said)
    return table


def _confidences(table: Table, options: Options) -> Iterator[FromConfidence]:
    named = table.find(options.predicted) if options.predicted else None
    predictions = [
        n
        for n in table.columns
        if (n == named or clues.is_prediction(table, n) or n in words.VERDICT)
        and len(set(table[n].sample)) <= 30
        and n != options.label
        and (table[n].whole_numbers or not table[n].numeric)
    ]
    numeric = measurements(table, predictions) if predictions else []
    if not numeric or class_sets(table, numeric):
        return
    scores = [name for name in numeric if name in words.SCORE] or numeric[:1]
    ranked = {name: _likeliest(table, name, predictions) for name in scores}
    # The named class is that of the scores that it is nearest to, or else of the first.
    said = [name for name in scores if ranked[name][0] == named] or scores[:1] if named else []
    for name in scores:
        values = _finite(table[name].parsed.values)
        whole = 1.0 if np.fmax.reduce(values) <= 1 else 100.0
        for predicted in (
            [named] if named and name in said else ranked[name][: 1 if len(scores) > 1 else None]
        ):
            read = _predictions(table[predicted], predicted, options)
            sure = name in words.CONFIDENCE or clues.is_prediction(table, predicted)
            if read and (name in said or (sure and _is_folded(values / whole, read))):
                yield FromConfidence(name, predicted, read.ok_values, whole)
                break


def _likeliest(table: Table, score: str, predictions: Sequence[str]) -> list[str]:
    """A model's columns share words in their headings, or else stand side by side."""
    place, own = list(table.columns).index, set(words.tokens(score))
    return sorted(
        predictions,
        key=lambda name: (-len(own & {*words.tokens(name)}), abs(place(score) - 0.1 - place(name))),
    )


def _predictions(cells: Cells, name: str, options: Options) -> Labels | None:
    for said in (replace(options, earlier=None), Options()):
        try:
            return labels.from_column(name, cells, said)
        except Question:
            continue
    return None


def _is_folded(shares: Floats, predicted: Labels) -> bool:
    """A score puts the two predictions on two sides of a threshold. A confidence does not."""
    scored = predicted.known & ~np.isnan(shares)
    ok, ng = shares[scored & ~predicted.ng], shares[scored & predicted.ng]
    if not (len(ok) and len(ng)) or shares[scored].max() > 1:
        return False
    least = 1 / (len(predicted.ok_values) + len(predicted.ng_values))
    # Rare classes may never be predicted, so a few parts can lie under the least.
    mostly_above = np.mean(shares[scored] >= least - 0.005) >= (
        1 if least == 0.5 and len(shares) < 50 else 0.9
    )
    return bool(
        mostly_above
        and ok.max() > ng.min()
        and ng.max() > ok.min()
        and np.median(ok) > 0.5 < np.median(ng)
    )


def derive(table: Table, derivations: Mapping[str, Derivation]) -> Table:
    """With those of the scores whose columns are there. A confidence gives way to its score."""
    for name, how in derivations.items():
        needed = how.columns if isinstance(how, FromClasses) else (how.confidence, how.predicted)
        own = [table.find(column) for column in needed]
        if name in table.columns or None in own:
            continue
        first, *others = (table[column] for column in own if column)
        columns = dict(table.columns)
        if isinstance(how, FromClasses):
            values = sum((cells.floats() for cells in others), first.floats())
        else:
            values = _confidence_of_ng(_finite(first.floats()), others[0], how)
            del columns[own[0] or ""]
        columns[name] = Cells(
            pa.chunked_array([pa.array(values, from_pandas=True)]), first.place, absent=first.absent
        )
        table = replace(table, columns=columns, derived={**table.derived, name: how})
    return table


def _confidence_of_ng(confidence: Floats, predicted: Cells, how: FromConfidence) -> Floats:
    """Among several defect classes, this is the least that they can have together."""
    known, ok = labels.values_of(predicted), {*map(labels.spelling, how.ok)}
    spelt = [*map(labels.spelling, predicted.levels.categories), ""]
    side = np.array(
        [-1 if word in ok or word in words.OK else 1 if word in known else 0 for word in spelt]
    )[predicted.levels.codes]
    # Rounded, so that 1 - 0.96 is the 0.04 that the model had.
    rest = (how.whole - confidence).round(12)
    return np.select([side < 0, side > 0], [rest, np.maximum(confidence, rest)], np.nan)
