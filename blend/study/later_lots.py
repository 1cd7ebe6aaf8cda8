"""The lots that are added for a rule, and how they are read."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from msgspec import structs

from blend.data.as_read import Reading
from blend.data.dataset import Dataset
from blend.errors import InputError
from blend.roc.confusion import Confusion
from blend.signoff.entries import Entry
from blend.study import intake, machine_labels
from blend.study.batch import Batch, Layout
from blend.study.choices import Glimpse, Rule, Source
from blend.study.value import AddedLot, Study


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
    return [lot.batch.under(layout(rule, study)) for lot in study.lots]


def with_lot(study: Study, rule: Rule, batch: Batch) -> Study:
    """It joins the rule's ledger. A lot that is added again keeps its place."""
    places = (n for n, lot in enumerate(study.lots) if lot.batch.holds_the_same(batch))
    if (place := next(places, None)) is None:
        return replace(study, lots=(*study.lots, AddedLot(batch, (rule.frozen,))))
    return counting(_with_batch(study, place, batch), rule, place)


def _with_batch(study: Study, place: int, batch: Batch) -> Study:
    lots = list(study.lots)
    lots[place] = replace(lots[place], batch=batch)
    return replace(study, lots=tuple(lots))


def counting(study: Study, rule: Rule, place: int) -> Study:
    """A lot that was added for another rule, in this one's ledger too."""
    lots = [
        replace(lot, ledgers=tuple(dict.fromkeys((*lot.ledgers, rule.frozen))))
        if n == place
        else lot
        for n, lot in enumerate(study.lots)
    ]
    return replace(study, lots=tuple(lots))


def with_lot_sources(study: Study, rule: Rule, sources: Sequence[Source], *, adding: bool) -> Study:
    """With `adding` the files belong to the last lot, such as its labels or its other model."""
    adding = adding and bool(study.lots)
    last = lots(study, rule)[-1] if adding else Batch()
    options = layout(rule, study).imposed_on(last.options)
    batch = last.changed(intake.extended(last.files, sources), options)
    return with_lot(_with_batch(study, -1, batch) if adding else study, rule, batch)


def with_lot_at(study: Study, place: int, batch: Batch | None) -> Study:
    """The lot corrected, or removed."""
    if place >= len(study.lots):
        return study
    if batch is not None and (batch.files or batch.data is not None):
        return _with_batch(study, place, batch)
    return having_seen(replace(study, lots=(*study.lots[:place], *study.lots[place + 1 :])), study)


def _glimpses(study: Study, other: Study) -> Iterator[Glimpse]:
    """Of the lots that the other study counts for a rule, and this one does not."""
    held = {(lot.batch.mark, formula) for lot in study.lots for formula in lot.ledgers}
    rules = {each.rule.frozen: each.rule for each in (*other.rules, other.proven) if each}
    for lot in other.lots:
        for formula in lot.ledgers:
            if (lot.batch.mark, formula) in held or (rule := rules.get(formula)) is None:
                continue
            data = lot.batch.under(layout(rule, other)).data
            if data is not None and data.ng is not None and {*rule.columns} <= {*data.columns}:
                # Its mistakes at any threshold at which the user may have seen it.
                moved = (to for of, to in other.edits.moves.items() if of.startswith(formula))
                lows, highs = zip(rule.thresholds, *moved, strict=True)
                tally = Entry.later(rule.formula, data, ()).tally(max(lows), min(highs))
                tally = structs.replace(tally, reviewed=Confusion(), sketch=(b"", b""))
                yield Glimpse(formula, lot.batch.mark, tally)


def having_seen(study: Study, other: Study) -> Study:
    """Neither Remove nor Undo can make a lot unseen, or a seed untried."""
    if study.id != other.id:
        return study
    glimpses = tuple(dict.fromkeys((*study.glimpses, *other.glimpses, *_glimpses(study, other))))
    seeds = tuple(dict.fromkeys((*study.seeds, *other.seeds)))
    same = (glimpses, seeds) == (study.glimpses, study.seeds)
    return study if same else replace(study, glimpses=glimpses, seeds=seeds)
