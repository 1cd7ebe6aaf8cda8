"""Meta-labeling: stage one raises alarms, and stage two judges whether each is real."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from msgspec import structs

from blend.arrays import Floats
from blend.data.dataset import Dataset
from blend.data.folds import deal, most_folds
from blend.errors import InputError
from blend.methods.learner_inputs import fills
from blend.methods.own_units import from_own_units
from blend.methods.scale import landmarks, spread
from blend.methods.settings import Learner, Settings
from blend.methods.solution import ClassicStages, CrossFitted, CrossFittedStages, Solution, Staged
from blend.methods.stacking import learn
from blend.roc.goals import Goal
from blend.rules.falling import guarded
from blend.rules.formulas import (
    ByVariant,
    Formula,
    Gate,
    Sum,
    Trees,
    columns_of,
    direction,
    ranking,
)
from blend.rules.terms import STAGE_ONE, Term
from blend.text import Message
from blend.workers import Progress, each, quiet, within

_FOLDS = 3
_FEWEST_TO_LEARN = 5
Fitter = Callable[[Dataset, Settings, Progress], Solution]


def _cross_fitted(
    train: Callable[[Dataset], Formula],
    data: Dataset,
    seed: int,
    progress: Progress,
    doing: Message,
    *,
    rescale: bool = False,
) -> Solution:
    """The formula from all parts, with each part's score from a fit that did not see it."""
    if most_folds(data) < _FOLDS:
        data = data.ungrouped()
    if most_folds(data) < _FOLDS:
        return Solution(train(data))
    fold = deal(data, _FOLDS, seed)
    formulas: list[Formula] = []
    progress(0, doing)
    for formula in each(lambda k: train(data.take(np.flatnonzero(fold != k))), range(-1, _FOLDS)):
        formulas.append(formula)
        progress(len(formulas) / (_FOLDS + 1), doing)
    whole, unseen = formulas[0], np.empty(len(data))
    for k, formula in enumerate(formulas[1:]):
        scores = ranking(formula, data.columns)
        if rescale and formula != whole:
            # Each blend has its own scale, so carry scores over by their rank.
            scores = np.interp(scores, np.sort(scores), np.sort(ranking(whole, data.columns)))
        unseen[fold == k] = scores[fold == k]
    return CrossFitted(whole, unseen_scores=unseen)


def _learned(
    learner: Learner,
    data: Dataset,
    seed: int,
    progress: Progress,
    doing: Message,
    whole: Dataset,
) -> Solution:
    """`whole` has all the parts that these were taken from, and their gaps."""
    stand_ins = fills(whole)

    def train(parts: Dataset) -> Formula:
        formula = learn(learner, parts, seed)
        # The parts that it learns from may lack the gaps that others have.
        terms = tuple(
            structs.replace(term, fill=stand_ins[term.column])
            if term.column in stand_ins and term.fill is None and term.equals != ""
            else term
            for term in formula.terms
        )
        formula = structs.replace(formula, terms=terms)
        if not isinstance(formula, Sum):
            return formula
        return guarded(formula, parts, whole, {*columns_of(formula)} & {*whole.models})

    return _cross_fitted(train, data, seed, progress, doing)


def _stage_one(
    methods: Callable[[str], Fitter], data: Dataset, settings: Settings, progress: Progress
) -> Solution:
    stages, doing = settings.stages, Message("progress.stage_one")
    if stages.train_first or not data.scores:
        if not data.features:
            raise InputError("stages.no_features")
        learner = stages.train_first or "boosting"
        measured = replace(data, scores={})
        return _learned(learner, measured, settings.seed, progress, doing, measured)
    fit = methods(stages.first or "single")
    if fit is methods("single"):
        return fit(data, settings, progress)

    def blend(parts: Dataset) -> Formula:
        return fit(parts, settings, quiet).formula

    return _cross_fitted(blend, data, settings.seed, progress, doing, rescale=True)


def _second_inputs(data: Dataset, settings: Settings) -> list[str]:
    chosen = settings.stages.inputs
    if unknown := [name for name in chosen or () if name not in data.inputs]:
        raise InputError("stages.unknown_input", unknown=unknown[0])
    return list(data.inputs if chosen is None else chosen)


def _gate(first: Formula, threshold: float, second: Formula | None, scores: Floats) -> Gate:
    scale = spread(landmarks(scores))
    if second is None:
        second = Sum((Term(STAGE_ONE, shift=threshold, scale=scale),), link="logistic")
    assert not isinstance(first, Gate | ByVariant) and isinstance(second, Sum | Trees)
    return Gate(first, threshold, second, scale)


def two_stage(
    methods: Callable[[str], Fitter], data: Dataset, settings: Settings, progress: Progress
) -> Solution:
    stages = settings.stages
    if stages.classic:
        return _classic(data, settings.seed, progress)
    if stages.first == "two-stage":
        raise InputError("stages.nested")
    first = _stage_one(methods, data, settings, within(progress, 0, 0.35))
    scores = first.scores(data)
    if stages.threshold is None:
        threshold = first.curve(data).threshold(Goal("escape", 1 - stages.recall))
    else:
        threshold = from_own_units(stages.threshold, first.formula, data)
    typed = threshold * direction(first.formula)

    rows = np.flatnonzero(scores >= threshold)
    terms = first.formula.terms
    repeated = {terms[0].column} if len(terms) == 1 else set()
    seen = data.with_columns(set(_second_inputs(data, settings)) - repeated)
    alarms = replace(seen, scores={**seen.scores, STAGE_ONE: scores}).take(rows)
    if not alarms.n_ng:
        raise InputError(
            "stages.only_ok" if len(rows) else "stages.no_alarm", threshold=typed, n=len(rows)
        )
    if min(alarms.n_ok, alarms.n_ng) < _FEWEST_TO_LEARN:
        note = Message("stages.few_alarms", n_ok=alarms.n_ok, n_ng=alarms.n_ng)
        gate = _gate(first.formula, threshold, None, scores)
        second = gate.second.score({STAGE_ONE: scores})
        return CrossFittedStages(
            gate, (typed,), unseen_scores=gate.join(scores, second), first=first, notes=(note,)
        )

    judge = _learned(
        stages.second,
        alarms,
        settings.seed,
        within(progress, 0.35, 1),
        Message("progress.stage_two"),
        seen,
    )
    if isinstance(judging := judge.formula, Sum):
        # Through stage one's score, its models too can reach a term that falls.
        read = {*columns_of(first.formula), *columns_of(judging)} & {*data.models}
        judging = guarded(structs.replace(judging, guard=None), alarms, data, read)
    gate = _gate(first.formula, threshold, judging, scores)
    second = np.zeros(len(data))
    second[rows] = judge.scores(alarms)
    notes = (Message("stages.flags_all"),) if len(rows) == len(data) else ()

    return CrossFittedStages(
        gate, (typed,), unseen_scores=gate.join(scores, second), first=first, notes=notes
    )


def one_stage(data: Dataset, settings: Settings, progress: Progress) -> Solution:
    """Stage two's learner, given every part and all the columns that either stage would read."""
    stages = settings.stages
    if stages.train_first or stages.classic or not data.scores:
        first = list(data.features)
    else:
        first = [settings.model] if settings.model and not stages.first else data.models
    seen = data.with_columns({*first, *_second_inputs(data, settings)})
    learner, doing = "layer" if stages.classic else stages.second, Message("progress.single_stage")
    return _learned(learner, seen, settings.seed, progress, doing, seen)


def beside(data: Dataset, settings: Settings, two: Staged, progress: Progress) -> Solution:
    """The single stage to compare with. Where stage one is that already, it is not fitted again."""
    stages = settings.stages
    if not (stages.classic or data.scores) and stages.second == (stages.train_first or "boosting"):
        return two.first
    return one_stage(data, settings, progress)


def _classic(data: Dataset, seed: int, progress: Progress) -> Solution:
    """Two single layers, the second trained on the first one's decisions about its own parts."""
    from sklearn.model_selection import train_test_split

    from blend.methods.learners import layer

    if not data.features:
        raise InputError("stages.classic_features")
    rows, _ = train_test_split(np.arange(len(data)), test_size=0.1, random_state=42)
    parts = replace(data, scores={}).take(rows)
    progress(0, Message("progress.stage_one"))
    first = layer(parts, seed, epochs=3, batch=320).formula
    scores = first.score(parts.columns)
    flagged = scores >= 0.3
    if not (flagged & parts.labels).any():
        raise InputError("stages.classic_fails")
    progress(0.5, Message("progress.stage_two"))
    meta = replace(parts, ng=flagged & parts.labels, scores={STAGE_ONE: flagged.astype(float)})
    second = layer(meta, seed, epochs=4, batch=32).formula
    assert isinstance(second, Sum)
    # Stage two is asked only about alarms, where stage one's decision is always 1.
    decision = sum(t.shape(np.ones(1)).item() for t in second.terms if t.column == STAGE_ONE)
    terms = tuple(term for term in second.terms if term.column != STAGE_ONE)
    second = structs.replace(second, terms=terms, bias=second.bias + decision)
    return ClassicStages(_gate(first, 0.3, second, scores), (0.3,), first=Solution(first))
