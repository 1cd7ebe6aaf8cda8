"""Two studies that grew from one, made one again: record by record, and setting by setting."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from msgspec import Struct, structs

from blend.study.batch import Batch
from blend.study.choices import Candidate, Choices
from blend.study.records import DataFile, StudyRule
from blend.study.value import Study

Value = TypeVar("Value")
Record = TypeVar("Record", bound=Struct)

_SIGN_OFF = ("rule", "fitted", "recipe", "spec", "review")
"""These choices go together, or one side's rule would be shown against the other's limits."""


def _one(base: Value, mine: Value, theirs: Value) -> Value:
    """The side that changed it. Where both did, mine is the later word."""
    return theirs if mine == base else mine


def _by_key(
    key: Callable[[Value], Hashable],
    sides: Iterable[Iterable[Value]],
    both: Callable[[Value, Value, Value], Value] | None = None,
) -> tuple[Value, ...]:
    """The items of base, mine and theirs. One that a side removed stays if the other changed it."""
    base, mine, theirs = ({key(item): item for item in side} for side in sides)
    found = []
    for name in {**theirs, **mine}:
        old, own, other = base.get(name), mine.get(name), theirs.get(name)
        item = _one(old, own, other)
        if old not in (own, other) and own != other:
            if own is None or other is None:
                item = own or other
            elif both is not None:
                item = both(old or own, own, other)
        if item is not None:
            found.append(item)
    return tuple(found)


def _fields(base: Record, mine: Record, theirs: Record) -> Record:
    """Field by field, and in a dictionary, key by key."""

    def field(name: str) -> Any:
        sides = [getattr(side, name) for side in (base, mine, theirs)]
        if isinstance(sides[0], Mapping):
            return dict(_by_key(lambda pair: pair[0], (side.items() for side in sides)))
        return _one(*sides)

    return structs.replace(mine, **{name: field(name) for name in mine.__struct_fields__})


def _choices(base: Choices, mine: Choices, theirs: Choices) -> Choices:
    sides = ({name: getattr(side, name) for name in _SIGN_OFF} for side in (base, mine, theirs))
    return structs.replace(_fields(base, mine, theirs), **_one(*sides))


def _batch(base: Batch, mine: Batch, theirs: Batch) -> Batch:
    """One side's files and reading, with the label corrections of both."""
    if mine is base or theirs is base:
        return _one(base, mine, theirs)
    read_anew = mine.data is None or base.data is None or mine.as_read is not base.as_read
    batch = mine if read_anew else theirs
    sides = (side.corrections for side in (base, mine, theirs))
    corrections = _by_key(lambda each: (each.part, each.score), sides)
    return batch if corrections == batch.corrections else batch.correcting(corrections)


def _file(base: DataFile, mine: DataFile, theirs: DataFile) -> DataFile:
    """A lot that one side removed stays if the other has corrected it, or counts it for a rule."""
    if base in (mine, theirs):
        return _one(base, mine, theirs)
    sides, batches = (base, mine, theirs), (base.batch, mine.batch, theirs.batch)
    ledgers = _by_key(str, (side.ledgers for side in sides))
    batch = theirs.batch or mine.batch
    if base.batch and mine.batch and theirs.batch:
        batch = _batch(base.batch, mine.batch, theirs.batch)
    elif base.batch and batch and batch is not base.batch:
        ledgers = ledgers or base.ledgers
    elif None in batches[1:] and base.batch and not ledgers:
        batch = None
    watched = _by_key(lambda each: each.rule, (side.watched for side in sides))
    file = mine if batch is mine.batch and batch is not theirs.batch else theirs
    if (batch, ledgers, watched) == (file.batch, file.ledgers, file.watched):
        return file
    return replace(file, batch=batch, ledgers=ledgers, watched=watched)


def _files(sides: Sequence[Study]) -> tuple[DataFile, ...]:
    """To a side that lacks a file, it is a record with nothing in it."""
    base, mine, theirs = ({each.id: each for each in side.files} for side in sides)
    found = []
    for name, file in {**theirs, **mine}.items():
        held = [side.get(name) for side in (base, mine, theirs)]
        if None in held:
            empty = replace(file, batch=None, ledgers=(), watched=())
            file = _file(*(each or empty for each in held))
        else:
            file = _file(base[name], mine[name], theirs[name])
        found.append(file)
    return tuple(each for each in found if each.batch or each.watched)


def _with_rules_in_use(study: Study, known: Iterable[StudyRule]) -> Study:
    """One side may have taken back a rule that the other has released or added lots for."""
    chosen = study.choices
    kept = {each.rule_id for each in study.releases}
    kept |= {chosen.rule, (chosen.candidate or Candidate()).rule_id or ""}
    with_lots = {formula for file in study.files for formula in file.ledgers}
    with_lots -= {each.rule.formula_hash for each in study.rules}
    for record in known:
        held = next((each for each in study.rules if each.id == record.id), None)
        has_lots = bool(with_lots) and record.rule.formula_hash in with_lots
        if record.id in kept or (has_lots and record.id != chosen.fitted):
            if held is None or held.source == "trial":
                source = "file" if record.source == "trial" else record.source
                study = study.with_record(structs.replace(held or record, source=source))
        elif held is None and record.id == chosen.fitted:
            study = study.with_record(record)
    return study


def merged(base: Study, mine: Study, theirs: Study) -> Study:
    """Their study, with the changes that lead from `base` to mine."""
    if theirs == base or mine == base:
        return _one(base, mine, theirs)
    main, known = _batch(base.main, mine.main, theirs.main), (*theirs.rules, *mine.rules)
    # What a side has chosen for other columns must not outlast them.
    base, mine, theirs = sides = [
        side if side.main is main else side.with_main_corrected(main)
        for side in (base, mine, theirs)
    ]
    study = replace(
        mine,
        pending=_one(base.pending, mine.pending, theirs.pending),
        test=_one(base.test, mine.test, theirs.test),
        files=_files(sides),
        removed_lots=tuple(dict.fromkeys((*theirs.removed_lots, *mine.removed_lots))),
        seeds=tuple(dict.fromkeys((*theirs.seeds, *mine.seeds))),
        choices=_choices(base.choices, mine.choices, theirs.choices),
        edits=_fields(base.edits, mine.edits, theirs.edits),
        rules=_by_key(lambda each: each.id, (side.rules for side in sides), _fields),
        releases=_by_key(lambda each: each.id, (side.releases for side in sides)),
    )
    return _with_rules_in_use(study, known)
