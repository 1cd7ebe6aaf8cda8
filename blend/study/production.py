"""Production files, read one at a time into a few figures for each lot."""

import hashlib
import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from blend.analysis import profiles
from blend.analysis.lot_figures import LotFigures
from blend.data import words
from blend.data.dataset import Finding
from blend.data.days import days
from blend.data.examples import example
from blend.data.roles import TIME
from blend.errors import InputError
from blend.methods.settings import Settings
from blend.reading.formats.any_file import on_disk
from blend.reading.options import Options
from blend.reading.row_sets import judged_by
from blend.reading.source import File, Source
from blend.rules.record import Spec
from blend.rules.rule import Rule
from blend.signoff.judging import judge, price_on
from blend.signoff.lots_in_time import in_time, lots_in
from blend.signoff.monitoring import Monitoring
from blend.signoff.products import other_products
from blend.signoff.rule_for_limits import fit_to_spec
from blend.signoff.verdict import Verdict
from blend.study import intake, machine_labels, releases
from blend.study.batch import Batch
from blend.study.records import DataFile, Watched
from blend.study.sign_off import later_lots, rule_account
from blend.study.value import Study
from blend.text import Message, english
from blend.workers import Progress, each, quiet

_AUDITED_FILES, _AUDITED_PARTS = 30, 1_000_000


@dataclass(frozen=True, eq=False)
class Arrival:
    lots: tuple[LotFigures, ...]
    batch: Batch
    audit: Batch | None
    """The same file with its labels, if it has any."""
    doubted: bool
    """They seem to be the machine's own verdicts, and were left out."""


def _has_labels(batch: Batch, rule: Rule) -> bool:
    """A production file often holds the machine's own verdict, so no label column is guessed at."""
    said, reading = batch.options, rule.reading
    if said.label or said.by_name:
        return True
    columns = [
        (name, cells)
        for table in batch.attempt.tables.values()
        for name, cells in table.columns.items()
    ]
    if reading is not None and reading.label:
        return any(
            words.key(name) == words.key(reading.label) and not cells.empty
            for name, cells in columns
        )
    return any(name in words.TRUTH and not cells.empty for name, cells in columns)


def _arrival(rule: Rule, batch: Batch, alone: bool) -> Arrival:
    data, audit = batch.parts, None
    if batch.files and _has_labels(batch, rule):
        audit = batch.changed(options=replace(batch.options, labelled=True))
    elif data.ng is not None:
        audit = batch
    lots = tuple(lots_in(rule, data, alone=alone))
    if audit is None or audit.parts.ng is None:
        return Arrival(lots, batch, None, doubted=False)
    doubted = machine_labels.doubt(audit.parts, rule) is not None
    return Arrival(lots, batch, None if doubted else audit, doubted)


def arrivals(
    rule: Rule, study: Study | None, given: Sequence[File | Batch], options: Options
) -> Iterator[Arrival]:
    options = replace(later_lots.layout(rule, study).imposed_on(options), labelled=False)
    alone = len(given) == 1 and not (study and watched_for(study, rule))

    def read(file: File | Batch) -> Arrival:
        if isinstance(file, Batch):
            return _arrival(rule, file, alone)
        source = (
            file.source if file.source.content is not None else on_disk(file.source.path, keep=True)
        )
        return _arrival(rule, Batch().changed([replace(file, source=source)], options), alone)

    return each(read, given)


def watched_for(study: Study, rule: Rule) -> list[tuple[DataFile, Watched]]:
    """The rule's production files with their figures, in the order in which they came."""
    as_run = rule.as_run
    found = [(file, each) for file in study.files for each in file.watched if each.rule == as_run]
    return sorted(found, key=lambda pair: pair[1].number)


def _replaces(new: Arrival, file: DataFile, old: Watched) -> bool:
    """The same parts again, perhaps now with labels, or a file that has grown since."""
    same = [lot.inputs for lot in old.lots] == [lot.inputs for lot in new.lots]
    if file.sha256 == new.batch.sha256 or (same and old.lots[0].inputs):
        return True
    content = new.batch.files[0].source.content if new.batch.files else None
    return (
        file.name == new.batch.name
        and hashlib.sha256((content or b"")[: file.size]).hexdigest() == file.sha256
    )


def _with_figures(study: Study, rule: Rule, new: Arrival) -> Study:
    """A file that replaces another takes its place in the order."""
    earlier, batch = watched_for(study, rule), new.batch
    number = earlier[-1][1].number + 1 if earlier else 1
    for file, old in earlier:
        if _replaces(new, file, old):
            others = tuple(each for each in file.watched if each is not old)
            study, number = study.with_file(replace(file, watched=others)), old.number
            break
    same = (each for each in study.files if each.sha256 == batch.sha256)
    file = next(same, None) or study.new_file(batch.name, batch.sha256, batch.size)
    was_audit = any(old.is_audit for each, old in earlier if each.id == file.id)
    joins_ledger = new.audit is not None and rule.formula_hash not in file.ledgers
    figures = Watched(rule.as_run, number, new.lots, was_audit or joins_ledger)
    return study.with_file(replace(file, watched=(*file.watched, figures)))


@dataclass(frozen=True, eq=False)
class Added:
    study: Study
    lots: set[str]
    findings: tuple[Finding, ...]


def adding(
    study: Study | None, rule: Rule, new: Iterable[Arrival], progress: Progress = quiet
) -> Added:
    """Labelled parts join the rule's ledger, from as many of the last files as that can take."""
    names, audits, skipped = set[str](), deque[Batch](), 0
    findings: dict[str, Finding] = {}
    for number, arrival in enumerate(new, 1):
        progress(number / (number + 20), Message("progress.reading"))
        study = _with_figures(study or Study(arrival.audit or arrival.batch), rule, arrival)
        names |= {lot.name for lot in arrival.lots}
        data = arrival.batch.parts
        said = (
            *other_products(rule, data.whole or data)[1],
            *(n for n in data.notes if n.code == "set_aside"),
        )
        findings |= {each.code: each for each in said if each.code != "unknown_variant"}
        if (
            len(arrival.lots) == 1
            and (times := data.times) is not None
            and days(times.head(50).astype("string[pyarrow]")) is None
        ):
            findings["times"] = Finding(
                "times", Message("monitor.no_dates", column=data.heading(TIME))
            )
        if arrival.doubted:
            findings["own_verdict"] = Finding("own_verdict", Message("monitor.own_verdict"))
        audits += filter(None, [arrival.audit])
        while len(audits) > 1 and (
            len(audits) > _AUDITED_FILES or sum(len(b.parts) for b in audits) > _AUDITED_PARTS
        ):
            audits.popleft()
            skipped += 1
    if study is None:
        raise InputError("file.none")
    for batch in audits:
        study = later_lots.with_lot(study, rule, batch)
    if skipped:
        findings["audits"] = Finding("audits", Message("monitor.audits_skipped", n=skipped))
    return Added(study, names, tuple(findings.values()))


def with_sources(study: Study, sources: Sequence[Source]) -> Study:
    if (release := releases.released(study)) is None:
        return study
    rule, files = releases.rule_of(study, release), [File(source) for source in sources]
    return adding(study, rule, arrivals(rule, study, files, Options())).study


def without(study: Study, rule: Rule, file_id: str) -> Study:
    """Takes back what the file added as this rule's production: its figures, and its audit."""
    for file, own in watched_for(study, rule):
        if file.id == file_id:
            rest = replace(file, watched=tuple(each for each in file.watched if each is not own))
            if own.is_audit:
                ledgers = tuple(each for each in file.ledgers if each != rule.formula_hash)
                rest = replace(rest, ledgers=ledgers, batch=file.batch if ledgers else None)
            return later_lots.remembering_tries(study.with_file(rest), study)
    return study


def _limits(study: Study, rule: Rule) -> Spec | None:
    """The rule's own, else those that it was signed off against, else the study's."""
    record = study.record_of(rule)
    return rule.spec or (record and record.limits) or study.choices.spec


def _audit_verdict(study: Study, rule: Rule) -> tuple[Verdict | None, list[Finding]]:
    """The verdict with the audited parts, and a finding if thinned audits hold escapes."""
    spec = _limits(study, rule)
    if not (spec and spec.limits and study.has_lots_for(rule)):
        return None, []
    held = rule_account.account(study, rule, spec)
    thinned = [entry.given for entry in held.ledger.later if entry.thinned and entry.given]
    escapes = sum(price_on(rule, judged_by(data, rule.columns)).counts.fn for data in thinned)
    found = [Finding("audit", Message("monitor.audit_escapes", n=escapes))] if escapes else []
    return judge(held.ledger, spec, "saved", held.own).verdict, found


def monitoring(study: Study, rule: Rule, added: Added | None = None) -> Monitoring:
    """Without new files, the last lot is the one that can raise the alarm."""
    if not (lots := in_time([each.lots for _, each in watched_for(study, rule)])):
        raise InputError("monitor.no_lots")
    inputs = profiles.of_rule(rule).keys()
    if any(lot.inputs.keys() != inputs for lot in lots):
        raise InputError("monitor.other_inputs")
    # A name that recurs has a number after it, and the last of them is the new one.
    fresh = {re.sub(r" \(\d+\)$", "", lot.name): lot.name for lot in lots}
    new = (
        frozenset(fresh.get(name, name) for name in added.lots)
        if added
        else frozenset([lots[-1].name])
    )
    verdict, findings = _audit_verdict(study, rule)
    findings += [Finding("lot_waits", said) for said in later_lots.waiting(study, rule)]
    findings += added.findings if added else ()
    if rule.origin is None or (rule.features and not rule.origin.profiles):
        findings.append(Finding("unwatched", Message("monitor.unwatched")))
    return Monitoring(rule, tuple(lots), new, verdict, tuple(findings))


def shown(study: Study, rule: Rule) -> Monitoring:
    key = rule.content_hash, study.files, study.removed_lots, _limits(study, rule)
    return study.cached("monitoring", key, lambda: monitoring(study, rule))


def with_simulated(study: Study) -> Study:
    """Thirty days of the example with pictures. From the 21st, one model's scores sink."""
    study = intake.with_data(study, example("pictures"))
    rule = fit_to_spec(study.data, "linear", Settings(), Spec(0.05)).rule
    study = releases.with_release(study, rule, study.data.name)
    data, rng, model = study.data, np.random.default_rng(1), rule.models[0]
    odds = np.where(data.labels, 0.02 / data.n_ng, 0.98 / data.n_ok)
    step = data.sign(model) * float(data.scores[model][~data.labels].std())

    def day(number: int) -> Batch:
        parts = data.ungrouped().take(rng.choice(len(data), 1000, p=odds))
        scores = {
            **parts.scores,
            model: parts.scores[model] + step * rng.normal(-0.12 * (number > 20), 0.012),
        }
        return Batch(replace(parts, name=english("monitor.day", n=number), ng=None, scores=scores))

    return adding(study, rule, arrivals(rule, study, list(map(day, range(1, 31))), Options())).study
