"""Each command works on a study and prints: results to standard output, the rest to errors."""

import json
import time
from argparse import Namespace
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any

from blend import api
from blend.cli import inputs, printing
from blend.cli.inputs import note, tell
from blend.errors import InputError
from blend.study import after_release, one_model, releases, sources, work
from blend.study.answers import Result, how_read, unguarded
from blend.study.choices import Rule, Settings
from blend.study.value import Study
from blend.text import Message, speaking, text
from blend.views import changing
from blend.views.downloads import csv_bytes
from blend.views.quoting_commands import command_line
from blend.workers import Progress
from blend.writing import is_standard_output, write_atomically


def _progress() -> Progress:
    last = time.monotonic()

    def progress(done: float, doing: Message) -> None:
        nonlocal last
        if time.monotonic() - last > 1:
            tell(f"{done:4.0%} {doing}")
            last = time.monotonic()

    return progress


def _print(given: Namespace, summary: Callable[[], dict[str, Any]], lines: Iterable[str]) -> int:
    # Where the file itself goes to standard output, nothing else may.
    taken = getattr(given, "out", None) and is_standard_output(given.out)
    with speaking("en" if given.json else None):
        said = json.dumps(summary(), allow_nan=False) if given.json else "\n".join(lines)
    (tell if taken else print)(said)
    return 0


def _finish(given: Namespace, study: Study, result: Result, lines: Iterable[str]) -> int:
    sources.keep(given.record, study)
    return _print(given, result.summary, lines)


def _wrote(given: Namespace) -> int:
    return _print(given, lambda: {"out": given.out}, [text("command.wrote", out=given.out)])


def evaluate(given: Namespace) -> int:
    study, result = work.evaluate(inputs.study(given), inputs.goals(given))
    return _finish(given, study, result, printing.evaluation(result, one_model.verdicts(study)))


def search(given: Namespace) -> int:
    study = inputs.study(given)
    settings = inputs.settings(given, study.choices.settings)
    inputs.note_unread(given)
    study, result = work.search(study, given.method, settings, _progress())
    note([*result.fit.notes, text("command.flatters")])
    return _finish(given, study, result, printing.search(result))


def compare(given: Namespace) -> int:
    study, result = work.compare(inputs.held_out_study(given), _progress())
    return _finish(given, study, result, printing.comparison(result))


def catches(given: Namespace) -> int:
    study, result = work.catches(inputs.held_out_study(given), _progress())
    return _finish(given, study, result, printing.catches(result))


def without(given: Namespace) -> int:
    study, result = work.without(inputs.held_out_study(given), given.method, _progress())
    return _finish(given, study, result, printing.losses(result))


def stages(given: Namespace) -> int:
    study = inputs.held_out_study(given, with_settings=False)
    settings = inputs.settings(given, work.stage_settings(study))
    study, result = work.stages(study, settings, _progress())
    note(result.trained.fit.notes)
    return _finish(given, study, result, printing.stages(result))


def fit(given: Namespace) -> int:
    inputs.check_out(given)
    study = inputs.study(given)
    inherit = sources.is_study(given.files)
    base = Settings(seed=study.choices.settings.seed if inherit else 0)
    order = work.Order(
        given.method, inputs.settings(given, base), inputs.goals(given), given.review, given.tried
    )
    inputs.note_unread(given)
    study, result = work.fit(study, order, _progress(), inherit=inherit)
    inputs.unheeded(["tried"] if given.tried is not None and result.verdict is None else [])
    if inherit and order.leaves_the_rule and result.verdict is None:
        note([text("command.no_study_limit")])
    result.save(given.out)
    note(result.notes)
    return _finish(given, study, result, printing.made(result, given.out))


def apply(given: Namespace) -> int:
    inputs.check_out(given)
    rule = Rule.open(given.rule)
    result = work.apply(rule, lot := inputs.lot(given, rule, labelled=False))
    write_atomically(given.out, csv_bytes(result.table()))
    if given.study:
        sources.keep(given.record, work.with_lot(rule, Path(given.rule).name, lot))
    note([*how_read(rule), *(finding.text for finding in result.findings)])
    counts = result.summary()
    said = text(
        "command.applied", out=given.out, ok=counts["ok"], review=counts["review"], ng=counts["ng"]
    )
    return _print(given, lambda: counts, [said])


def verify(given: Namespace) -> int:
    rule, limits = Rule.open(given.rule), inputs.limits(given)
    lot = inputs.lot(given, rule)
    if not work.limits_for(rule, lot, limits).limits:
        raise InputError("command.no_limits")
    study, result = work.verify(rule, Path(given.rule).name, lot, limits)
    sources.keep(given.record, study)
    note(finding.text for finding in result.findings)
    _print(given, result.summary, printing.verification(result))
    return 0 if result.status == "met" else 1


def export(given: Namespace) -> int:
    inputs.check_out(given)
    write_atomically(given.out, api.export(rule := Rule.open(given.rule), given.to))
    note(finding.text for finding in unguarded(rule))
    return _wrote(given)


def monitor(given: Namespace) -> int:
    rule, (data, options) = Rule.open(given.rule), inputs.source(given)
    study, result = after_release.monitor(
        rule, Path(given.rule).name, data, given.record, _progress(), **options
    )
    note(finding.text for finding in result.findings)
    _finish(given, study, result, printing.monitoring(result))
    return 1 if result.alarm else 0


def change(given: Namespace) -> int:
    for name in filter(partial(getattr, given), ("out", "save_candidate")):
        inputs.check_out(given, name)
    if given.release and not given.study:
        raise InputError("change.release_needs_study")
    rule, other = Rule.open(given.rule), after_release.candidate_of(given.candidate)
    names, (data, options) = (
        (Path(given.rule).name, Path(given.candidate).name),
        inputs.source(given),
    )
    study, result = after_release.change(rule, other, names, data, given.record, **options)
    note(finding.text for finding in result.data.notes)
    if given.release:
        study = releases.with_asked_release(
            study, result.candidate, names[1], changing.headline(result)
        )
        note([text("change.recorded", name=names[1])])
    _, fields = work.with_fields(study, dict(given.field))
    if given.out:
        album = sources.album(result.data, given.pictures)
        history = releases.history(study) if given.study or sources.is_study(data) else ()
        write_atomically(given.out, changing.report(result, history, fields, album).encode())
    if given.save_candidate:
        result.candidate.save(given.save_candidate)
    return _finish(given, study, result, printing.change(result))


def report(given: Namespace) -> int:
    from blend.views.report import report as page

    inputs.check_out(given)
    rule, limits, line = Rule.open(given.rule), inputs.limits(given), inputs.line(given)
    lot = inputs.lot(given, rule)
    study, result = work.verify(rule, Path(given.rule).name, lot, limits, own=True)
    study, fields = work.with_fields(study, dict(given.field))
    command = command_line(["blend", *given.words])
    album = sources.album(lot.batch.parts, given.pictures)
    made = page(result, line or lot.line, command, fields, album=album)
    write_atomically(given.out, made.encode())
    sources.keep(given.record, study)
    return _wrote(given)


def repeatability(given: Namespace) -> int:
    if given.out:
        inputs.check_out(given)
    rule = Rule.open(given.rule)
    study, result = work.repeatability(
        rule, Path(given.rule).name, inputs.lot(given, rule, runs=True)
    )
    sources.keep(given.record, study)
    if given.out:
        (result.banded or rule).save(given.out)
        note([text("command.wrote", out=given.out)])
    return _print(given, result.summary, printing.repeatability(result))


_COMMANDS: dict[str, Callable[[Namespace], int]] = {
    command.__name__: command
    for command in (
        evaluate,
        search,
        compare,
        catches,
        without,
        stages,
        fit,
        apply,
        verify,
        export,
        report,
        repeatability,
        monitor,
        change,
    )
}


def run(given: Namespace) -> int:
    """Runs the command. With `--study` it first waits for any other that is changing that."""
    path, told = getattr(given, "study", None), False

    def waiting(seconds: float) -> None:
        nonlocal told
        if seconds > 2 and not told:
            tell(text("study.waiting", path=path))
            told = True

    with sources.recording(path or None, waiting=waiting) as given.record:
        if path:
            inputs.note_hard_link(path)
        return _COMMANDS[given.command](given)
