"""The lots that are added for a rule, and how they are read."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from msgspec import structs

from blend.data.as_read import Reading
from blend.data.dataset import Dataset
from blend.errors import InputError
from blend.roc.confusion import Confusion
from blend.rules.record import Tally
from blend.signoff.entries import Entry
from blend.study import intake, machine_labels
from blend.study.batch import Batch, Layout
from blend.study.choices import Options, Rule, Source
from blend.study.records import DataFile, RemovedLot
from blend.study.value import Study
from blend.text import Message


def layout(rule: Rule, study: Study | None = None) -> Layout:
    features = tuple(name for name in rule.columns if name in rule.features)
    models, lower = tuple(rule.models), tuple(rule.lower_is_ng)
    return Layout(reading_for(rule, study), models, features, lower, tuple(rule.texts), rule)


def reading_for(rule: Rule, study: Study | None) -> Reading | None:
    """The rule's own, unless it has none or the user has since said what the labels are."""
    if study is None or (own := study.data.reading) is None:
        return rule.reading
    if rule.reading is None:
        return own
    said = study.main.options
    stated = said.label or said.ng or said.ok or said.by_name
    corrected = (
        stated and {*rule.columns} <= {*study.data.columns} and own.truth != rule.reading.truth
    )
    return own if corrected else rule.reading


def parts_for(rule: Rule, study: Study) -> Dataset:
    """The study's parts, read as the rule read its own, unless the user has said otherwise."""
    data = study.data
    missing = [name for name in rule.columns if name not in data.columns]
    if study.main.files and (missing or reading_for(rule, study) != data.reading):
        return study.main.under(layout(rule, study)).parts
    if missing:
        raise InputError("sign.lacks", columns=missing)
    return machine_labels.checked(data, rule)


def lots(study: Study, rule: Rule) -> list[Batch]:
    """The study's lots, read as the rule reads them."""
    own = layout(rule, study)
    return [each.lot.under(own) for each in study.lots]


def waiting(study: Study, rule: Rule) -> list[Message]:
    """A remark on the rule's lots that cannot be read yet, and that a verdict thus lacks."""
    formula, own = rule.formula_hash, layout(rule, study)
    read = (each.lot.under(own) for each in study.lots if formula in each.ledgers)
    names = [file.source.name for lot in read if lot.data is None for file in lot.files]
    return [Message("sign.lot_waits", files=names)] if names else []


def _file(study: Study, file_id: str) -> DataFile | None:
    return next((each for each in study.lots if each.id == file_id), None)


def lot_read_for(study: Study, rule: Rule, file_id: str) -> Batch | None:
    file = _file(study, file_id)
    return None if file is None else file.lot.under(layout(rule, study))


def with_lot(study: Study, rule: Rule, batch: Batch) -> Study:
    """The lot joins the rule's ledger. One that is added again keeps its place."""
    file = next((each for each in study.lots if each.lot.holds_the_same(batch)), None)
    if file is None:
        watched = (f for f in study.files if f.batch is None and f.sha256 == batch.sha256)
        file = next(watched, None) or study.new_file(batch.name, batch.sha256, batch.size)
        file = replace(file, number=1 + max((each.number for each in study.lots), default=0))
    elif file.lot.has_labels and not (batch.has_labels and _is_read_as_told(batch, rule)):
        # Neither `apply`, which reads no labels, nor a nightly run may undo how the lot was read.
        batch = file.lot
    return add_lot_to_ledger(study.with_file(_holding(file, batch)), rule, file.id)


def _is_read_as_told(batch: Batch, rule: Rule) -> bool:
    """Whether the user has said anything about how to read these files."""
    own = layout(rule)
    said = replace(own.imposed_on(batch.options), labelled=True) != own.imposed_on(Options())
    return (
        said
        or any(f.holds != "any" or f.encoding or f.sheet for f in batch.files)
        or not batch.files
    )


def _holding(file: DataFile, batch: Batch) -> DataFile:
    """The record with the lot as it is now read. The user's corrections of its labels stay."""
    if file.batch is not None and not batch.corrections:
        batch = batch.correcting(file.batch.corrections)
    if file.watched:
        return replace(file, batch=batch)
    return replace(file, batch=batch, name=batch.name, sha256=batch.sha256, size=batch.size)


def add_lot_to_ledger(study: Study, rule: Rule, file_id: str) -> Study:
    """One of the study's lots counts for this rule too."""
    if (file := _file(study, file_id)) is None or rule.formula_hash in file.ledgers:
        return study
    return study.with_file(replace(file, ledgers=(*file.ledgers, rule.formula_hash)))


def with_lot_sources(study: Study, rule: Rule, sources: Sequence[Source], *, adding: bool) -> Study:
    """With `adding` the files belong to the last lot, such as its labels or its other model."""
    file = study.lots[-1] if adding and study.lots else None
    last = file.lot.under(layout(rule, study)) if file else Batch()
    options = layout(rule, study).imposed_on(last.options)
    batch = last.changed(intake.extended(last.files, sources), options)
    if last.has_labels and batch.problem is not None:
        raise InputError("lot.stays", name=last.name, problem=batch.problem.message)
    return with_lot(with_changed_lot(study, file.id, batch) if file else study, rule, batch)


def with_changed_lot(study: Study, file_id: str, batch: Batch) -> Study:
    """The lot with other files, another reading or other corrections. Without files it goes."""
    if (file := _file(study, file_id)) is None:
        return study
    if not batch.files and batch.data is None:
        return without_lot(study, file_id)
    changed = replace(file, batch=batch)
    return remembering_tries(study.with_file(_holding(changed, batch)), study)


def without_lot(study: Study, file_id: str) -> Study:
    """The file is no longer evidence. Its figures on Monitor stay, if it has any."""
    if (file := _file(study, file_id)) is None:
        return study
    return remembering_tries(study.with_file(replace(file, batch=None, ledgers=())), study)


def _removed(study: Study, before: Study) -> Iterator[RemovedLot]:
    """The lots that counted for a rule before, and of which some file no longer does."""
    now = {each.id: each for each in study.lots}
    for file in before.lots:
        still = now.get(file.id)
        is_there = still and still.lot.has_files_of(file.lot)
        lost_labels = still and file.lot.has_labels and not still.lot.has_labels
        kept = still.ledgers if still and is_there and not lost_labels else ()
        for formula in (each for each in file.ledgers if each not in kept):
            if (tally := _worst_tally(before, file.lot, formula)) is not None:
                yield RemovedLot(formula, file.lot.sha256, tally)


def _worst_tally(study: Study, lot: Batch, formula: str) -> Tally | None:
    """The lot's mistakes at any threshold at which the user may have seen it."""
    if not (records := [each for each in study.rules if each.rule.formula_hash == formula]):
        return None
    rule = records[-1].rule
    data = lot.under(layout(rule, study)).data
    if data is None or data.ng is None or not {*rule.columns} <= {*data.columns}:
        return None
    seen = (at for r in records for at in (r.rule.thresholds, r.moved_to, r.band_moved_to) if at)
    lows, highs = zip(*seen, strict=True)
    entry = Entry.later(rule.formula, data, ())
    loosest, strictest = (entry.tally(at, at) for at in (max(lows), min(highs)))
    counts = replace(loosest.counts, fp=strictest.counts.fp, tn=strictest.counts.tn)
    return structs.replace(loosest, counts=counts, reviewed=Confusion(), sketch=(b"", b""))


def remembering_tries(study: Study, before: Study) -> Study:
    """The study with the lots and seeds that were tried before. No Remove or Undo takes one back.

    A rule takes its lots along to other data, so another study remembers those of its own rules.
    """
    lots, seeds = [*before.removed_lots, *_removed(study, before)], before.seeds
    if study.id != before.id:
        formulas = {each.rule.formula_hash for each in study.rules}
        lots, seeds = [lot for lot in lots if lot.formula in formulas], ()
    removed = tuple(dict.fromkeys((*study.removed_lots, *lots)))
    seeds = tuple(dict.fromkeys((*study.seeds, *seeds)))
    same = (removed, seeds) == (study.removed_lots, study.seeds)
    return study if same else replace(study, removed_lots=removed, seeds=seeds)
