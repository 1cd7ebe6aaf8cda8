"""Two studies that grew from one, made one again: record by record, and setting by setting."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from msgspec import Struct, structs

from blend.study.batch import Batch
from blend.study.choices import Candidate, Choices
from blend.study.records import DataFile, Release, StudyRule
from blend.study.value import Study

Value = TypeVar("Value")
Record = TypeVar("Record", bound=Struct)

_SIGN_OFF = ("rule", "fitted", "recipe", "spec", "review", "commands")
"""These choices go together, or one side's rule would be shown against the other's limits."""


def _one(base: Value, later: Value, earlier: Value) -> Value:
    """The side that changed it. Where both did, the later one."""
    return earlier if later == base else later


def _by_key(
    key: Callable[[Value], Hashable],
    sides: Iterable[Iterable[Value]],
    both: Callable[[Value, Value, Value], Value] | None = None,
) -> tuple[Value, ...]:
    """The items of the three sides. One that a side removed stays if the other changed it."""
    base, later, earlier = ({key(item): item for item in side} for side in sides)
    found = []
    for name in {**earlier, **later}:
        old, own, other = base.get(name), later.get(name), earlier.get(name)
        item = _one(old, own, other)
        if old not in (own, other) and own != other:
            if own is None or other is None:
                item = own or other
            elif both is not None:
                item = both(old or own, own, other)
        if item is not None:
            found.append(item)
    return tuple(found)


def _fields(base: Record, later: Record, earlier: Record) -> Record:
    """Field by field, and in a dictionary, key by key."""

    def field(name: str) -> Any:
        sides = [getattr(side, name) for side in (base, later, earlier)]
        if isinstance(sides[0], Mapping):
            return dict(_by_key(lambda pair: pair[0], (side.items() for side in sides)))
        return _one(*sides)

    return structs.replace(later, **{name: field(name) for name in later.__struct_fields__})


def _choices(base: Choices, later: Choices, earlier: Choices) -> Choices:
    sides = ({name: getattr(side, name) for name in _SIGN_OFF} for side in (base, later, earlier))
    return structs.replace(_fields(base, later, earlier), **_one(*sides))


def _batch(base: Batch, later: Batch, earlier: Batch) -> Batch:
    """One side's files and reading, with the label corrections of both."""
    if later is base or earlier is base:
        return _one(base, later, earlier)
    read_anew = later.data is None or base.data is None or later.as_read is not base.as_read
    return _with_corrections(later if read_anew else earlier, (base, later, earlier))


def _with_corrections(batch: Batch, sides: Sequence[Batch]) -> Batch:
    corrections = _by_key(lambda c: (c.part, c.score), (side.corrections for side in sides))
    return batch if corrections == batch.corrections else batch.correcting(corrections)


def _lacks_labels_of(one: Batch | None, other: Batch | None) -> bool:
    return one is not None and other is not None and other.has_labels and not one.has_labels


def _file(base: DataFile, later: DataFile, earlier: DataFile) -> DataFile:
    """A lot that one side removed stays if the other has corrected it, or counts it for a rule."""
    if base in (later, earlier):
        return _one(base, later, earlier)
    if later.commands > base.commands and _lacks_labels_of(later.batch, earlier.batch):
        # `apply` reads no labels, which is no word against those of the other side.
        later = replace(later, batch=earlier.batch)
    batches = base.batch, later.batch, earlier.batch
    is_newly_watched = base.batch is not None and len(later.watched) > len(base.watched)
    if is_newly_watched or max(later.commands, earlier.commands) > base.commands:
        # A command or Monitor found the file there already, and relies on it as if it had added it.
        base = replace(base, batch=None, ledgers=(), watched=())
    sides = base, later, earlier
    ledgers = _by_key(str, (side.ledgers for side in sides))
    batch = later.batch or earlier.batch
    if batches[0] and later.batch and earlier.batch:
        held = batches[0], later.batch, earlier.batch
        # A command has judged the lot as it read it.
        judged = later.batch if later.commands > earlier.commands else None
        batch = _with_corrections(judged, held) if judged else _batch(*held)
    elif base.batch and batch and batch is not base.batch:
        ledgers = ledgers or base.ledgers
    elif None in batches[1:] and base.batch and not ledgers:
        batch = None
    watched = _by_key(lambda each: each.rule, (side.watched for side in sides))
    file = later if batch is later.batch and batch is not earlier.batch else earlier
    fields: dict[str, Any] = {"batch": batch, "ledgers": ledgers, "watched": watched}
    fields["commands"] = max(later.commands, earlier.commands)
    return file if fields.items() <= vars(file).items() else replace(file, **fields)


def _files(sides: Sequence[Study]) -> tuple[DataFile, ...]:
    """To a side that lacks a file, it is a record with nothing in it."""
    base, later, earlier = ({each.id: each for each in side.files} for side in sides)
    found = []
    for name, file in {**earlier, **later}.items():
        held = [side.get(name) for side in (base, later, earlier)]
        if None in held:
            empty = replace(file, batch=None, ledgers=(), watched=(), commands=0)
            file = _file(*(each or empty for each in held))
        else:
            file = _file(base[name], later[name], earlier[name])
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


def _releases(sides: Sequence[Study], files: Sequence[DataFile]) -> tuple[Release, ...]:
    """One that a side took back stays if the other has watched lots under it."""
    base, later, earlier = sides
    found = _by_key(lambda each: each.id, (side.releases for side in sides))
    every = {each.id: each for each in (*earlier.releases, *later.releases)}.values()
    if len(found) == len(every):
        return found
    as_run = {each.id: each.rule.as_run for each in (*earlier.rules, *later.rules)}
    watched = {each.rule for file in files for each in file.watched}
    in_use = watched - {as_run[each.rule_id] for each in found}
    kept = [each for each in every if each in found or as_run[each.rule_id] in in_use]
    new = {each.rule for file in {*later.files} - {*base.files} for each in file.watched}
    on_the_line = [last for last in later.releases[-1:] if as_run[last.rule_id] in new]
    return tuple(each for each in every if each in kept or each in on_the_line)


def merged(base: Study, later: Study, earlier: Study) -> Study:
    """A study with the changes of both. Where they changed the same thing, the later one holds."""
    if earlier == base or later == base:
        return _one(base, later, earlier)
    main, known = _batch(base.main, later.main, earlier.main), (*earlier.rules, *later.rules)
    # What a side has chosen for other columns must not outlast them.
    base, later, earlier = sides = [
        side if side.main is main else side.with_main_corrected(main)
        for side in (base, later, earlier)
    ]
    files, rules = _files(sides), _by_key(lambda r: r.id, (side.rules for side in sides), _fields)
    if later.choices.commands > base.choices.commands:
        asked_for = {each.id: each for each in later.rules if each.id == later.choices.rule}
        rules = tuple(asked_for.get(each.id, each) for each in rules)
    study = replace(
        later,
        pending=_one(base.pending, later.pending, earlier.pending),
        test=_one(base.test, later.test, earlier.test),
        files=files,
        removed_lots=tuple(dict.fromkeys((*earlier.removed_lots, *later.removed_lots))),
        seeds=tuple(dict.fromkeys((*earlier.seeds, *later.seeds))),
        choices=_choices(base.choices, later.choices, earlier.choices),
        edits=_fields(base.edits, later.edits, earlier.edits),
        rules=rules,
        releases=_releases(sides, files),
    )
    return _with_rules_in_use(study, known)
