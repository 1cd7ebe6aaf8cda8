"""A second stage that removes false alarms, beside its fair baselines."""

from dataclasses import replace
from typing import Any

from blend.analysis import stages
from blend.analysis.stages import TwoStages
from blend.arrays import Counts, Floats
from blend.study import one_model
from blend.study.choices import METHODS, Settings, Stages, read_by
from blend.study.draft import Dial, Draft, by_hand, turned
from blend.study.listing import Listing
from blend.study.value import Study
from blend.text import english
from blend.workers import Progress, quiet

METHOD, ONE_STAGE = "two-stage", "one-stage"


def first_model(study: Study) -> str | None:
    """Stage one, if it is one model. It is the same in every fold."""
    chosen = study.choices.stages
    if chosen.first or chosen.train_first or chosen.classic or not study.data.models:
        return None
    return study.choices.stage_model or next(iter(one_model.curves(study)))


def settings(study: Study) -> Settings:
    chosen, shared = study.choices.stages, study.choices.settings
    if chosen.classic:
        return Settings(seed=shared.seed, stages=Stages(classic=True))
    read = read_by(chosen.first, shared) if chosen.first else Settings(seed=shared.seed)
    return replace(read, pair=None, model=first_model(study), stages=chosen)


def changed(study: Study, **fields: Any) -> Study:
    """Other settings train other stages, to which the thresholds set by hand do not belong."""
    return study.choosing(stages=replace(study.choices.stages, **fields)).editing(stages=None)


def result(study: Study, progress: Progress = quiet) -> TwoStages:
    data, read, test, goal = study.data, settings(study), study.test_data, study.goal
    trained = study.cached("stages", (read, test), lambda: stages.train(data, read, test, progress))
    moved = study.edits.stages
    return study.cached("stages at", (read, test, goal, moved), lambda: trained.at(goal, moved))


def draft(study: Study) -> Draft:
    found, moved = result(study), study.edits.stages is not None
    goal = by_hand() if moved else found.trained.fit.goal_name(study.goal)
    return Draft(study, METHOD, settings(study), found.gate, found.threshold, goal, moved)


def surface(study: Study) -> tuple[Floats, Floats, Counts, Counts]:
    key = settings(study), study.test_data
    return study.cached("surface", key, result(study).trained.surface)


def first_dial(study: Study) -> Dial:
    fit, read = result(study).trained.fit, settings(study)
    key = replace(read, stages=Stages(first=read.stages.first, train_first=read.stages.train_first))
    curve = study.cached("curve", key, lambda: fit.first.curve(study.data))
    goal = english("goal_name.recall") if read.stages.threshold is None else by_hand()
    return Dial(
        key,
        curve,
        (fit.formula.threshold,),
        goal,
        Listing.under(fit.first.formula, study.data),
        turned(fit.first.formula, study.data),
    )


def as_one_stage(study: Study, progress: Progress = quiet) -> Draft:
    """Stage two's learner by itself, on all parts and with the measurements."""
    read, goal = settings(study), study.goal
    formula, threshold = METHODS[ONE_STAGE].fit(study.data, read, progress).cut(study.data, goal)
    return Draft(study, ONE_STAGE, read, formula, threshold, goal.name)


def overturned(found: TwoStages) -> Listing:
    shelves = {kind: found.overturned(rightly=kind == "rightly") for kind in ("rightly", "wrongly")}
    return Listing.of(found.trained.held_out, shelves, found.trained.scores[1])
