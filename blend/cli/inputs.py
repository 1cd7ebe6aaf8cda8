"""From parsed arguments to a study, and to what is asked of it."""

import os
import sys
from argparse import Namespace
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from blend.data.examples import example
from blend.data.roles import ROLES
from blend.errors import InputError
from blend.study import sources, work
from blend.study.asking import Goals, Limits, idle
from blend.study.choices import METHODS, Axis, Line, Rule, Settings
from blend.study.value import Study, findings_of
from blend.text import Message, text
from blend.writing import check_writable

_OF_COLUMNS = ("scores", "lower_is_ng", "features")
_OF_FILES = (
    "label", "ng", "ok", "unlabelled", "ng_if_name_contains", "ok_if_name_contains", "id", "rows",
    "no_row", "predicted", "model", "combine", "encoding", "sheet", "decimal",
)  # fmt: skip


def tell(said: str) -> None:
    print(said, file=sys.stderr)


def note(notes: Iterable[object]) -> None:
    for each in notes:
        tell(text("command.note", text=each))


def unheeded(names: Iterable[str]) -> None:
    if options := [f"--{name.replace('_', '-')}" for name in names]:
        note([Message("finding.unheeded", options=options)])


def _options(given: Namespace, *more: str) -> dict[str, Any]:
    names = (*_OF_FILES, *(role.name for role in ROLES), *more)
    where = dict(given.where)
    if twice := [name for name, value in given.where if where[name] != value]:
        raise InputError("command.where_twice", column=twice[0])
    return {name: getattr(given, name) for name in names} | {"where": where}


def source(given: Namespace) -> tuple[sources.Data, dict[str, Any]]:
    if not given.example:
        return given.files, _options(given, *_OF_COLUMNS, "ok_file", "ng_file")
    if given.files:
        raise InputError("command.files_and_example")
    of_files = _options(given, "features", "ok_file", "ng_file")
    unheeded(name for name, value in of_files.items() if value)
    return example(given.example), {"scores": given.scores, "lower_is_ng": given.lower_is_ng}


def study(given: Namespace) -> Study:
    data, options = source(given)
    found = sources.study_of(
        data, getattr(given, "record", None), keep=given.command == "app", **options
    )
    each = found.by_variant or getattr(given, "thresholds", None)
    note(f.text for f in findings_of(found.main) if not (each and f.code == "variants"))
    return found


def held_out_study(given: Namespace, *, with_settings: bool = True) -> Study:
    found, test = study(given), None
    if given.test:
        test = sources.later(given.test, found.layout, keep=bool(given.study), **_options(given))
    asked = settings(given, found.choices.settings) if with_settings else None
    found = work.prepared(found, asked, test, goals(given) if "goal" in given else {})
    if (test := found.test_batch) is not None:
        note(text("test.finding", name=test.parts.name, text=f.text) for f in findings_of(test))
    return found


def lot(given: Namespace, rule: Rule, *, labelled: bool = True, runs: bool = False) -> sources.Lot:
    data, options = source(given)
    options = sources.as_runs(rule, data, options) if runs else options
    found = sources.lot_for(rule, data, given.record, labelled=labelled, **options)
    if labelled:
        # An example has its models' directions from the rule alone.
        idle_codes = {
            "variants",
            "left_out" if runs else "",
            "" if found.batch.files else "reversed",
        }
        note(f.text for f in findings_of(found.batch) if f.code not in idle_codes)
    else:
        # A rule judges every part, so none is left out.
        note(f.text for f in found.batch.parts.notes if f.code != "left_out")
    return found


def _same_file(one: Path, other: Path) -> bool:
    try:
        return one.is_file() and one.samefile(other)
    except OSError:
        return False


def check_out(given: Namespace, name: str = "out") -> None:
    """Before any work, and so that a slip never overwrites an input."""
    named = (
        getattr(given, each, None) for each in ("rule", "candidate", "ok_file", "ng_file", "study")
    )
    out = Path(getattr(given, name))
    inputs = filter(None, [*getattr(given, "files", ()), *named])
    for path in (Path(each) for name in inputs for each in sources.expanded(name)):
        if os.path.realpath(out) == os.path.realpath(path) or _same_file(out, path):
            raise InputError("command.overwrites", out=getattr(given, name))
    check_writable(out)
    note_hard_link(out)


def note_hard_link(path: str | Path) -> None:
    if Path(path).is_file() and Path(path).stat().st_nlink > 1:
        note([Message("write.hard_link", path=path)])


def line(given: Namespace) -> Line | None:
    figures = (given.defect_rate, given.escape_cost, given.overkill_cost)
    if figures == (None, None, None):
        unheeded(_said(parts_per_day=given.parts_per_day))
        return None
    if None in figures:
        raise InputError("command.line")
    return Line(*figures, **_said(parts_per_day=given.parts_per_day))


def limits(given: Namespace) -> Limits:
    return {
        "max_escape": given.max_escape,
        "max_overkill": given.max_overkill,
        "confidence": given.confidence,
        "max_escape_by_type": given.max_escape_by_type,
    }


def goals(given: Namespace) -> Goals:
    said: Goals = {
        **limits(given),
        "goal": given.goal,
        "threshold": given.threshold,
        "line": line(given),
    }
    unheeded(idle(said))
    return said


def _said(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


_OF_SETTING = {
    "aim": ("aim", "aim_limit"),
    "axes": ("grid",),
    "model": ("use",),
    "stages": (
        "stage_one", "train_stage_one", "recall", "stage_one_threshold", "stage_two",
        "stage_two_input", "classic",
    ),
    **{name: (name,) for name in ("pair", "scale", "exact_ratio", "votes")},
}  # fmt: skip


def note_unread(given: Namespace) -> None:
    """The settings that the named method does not read. Two stages pass them on to stage one."""
    if (named := METHODS.get(given.method)) and not named.uses_features:
        unread = (
            option
            for name, own in _OF_SETTING.items()
            if name not in named.options
            for option in own
        )
        unheeded(option for option in unread if getattr(given, option) is not None)


def settings(given: Namespace, base: Settings) -> Settings | None:
    """The options on top of `base`, or None if there is none."""
    axes = [Axis(*axis) for axis in given.grid or ()]
    aim = _said(kind=given.aim, limit=given.aim_limit)
    stages = _said(
        first=given.stage_one,
        train_first=given.train_stage_one,
        recall=given.recall,
        threshold=given.stage_one_threshold,
        second=given.stage_two,
        inputs=given.stage_two_input and tuple(given.stage_two_input),
        classic=given.classic,
    )
    own = _said(
        seed=given.seed,
        axes=(axes[0], axes[-1]) if axes else None,
        pair=given.pair and tuple(given.pair),
        scale=given.scale,
        exact_ratio=given.exact_ratio,
        model=given.use,
        votes=given.votes,
        by_variant=given.thresholds and given.thresholds == "each",
    )
    if not (aim or stages or own):
        return None
    return replace(base, aim=replace(base.aim, **aim), stages=replace(base.stages, **stages), **own)
