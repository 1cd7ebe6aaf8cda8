"""A learner on top of the models' scores."""

from dataclasses import replace

import msgspec

from blend.data.dataset import Dataset
from blend.methods.settings import Learner, Settings
from blend.methods.solution import Solution
from blend.rules.falling import guarded
from blend.rules.formulas import Sum, Trees
from blend.workers import Progress


def learn(learner: Learner, data: Dataset, seed: int) -> Sum | Trees:
    from blend.methods import learners  # scikit-learn takes a second to import

    return learners.learn(learner, data, seed)


def stack(learner: Learner, data: Dataset, settings: Settings, _progress: Progress) -> Solution:
    parts = replace(data, features={})
    # Log-odds keep apart the parts that probabilities would pile up at 0 and 1.
    formula = msgspec.structs.replace(learn(learner, parts, settings.seed), link="none")
    if isinstance(formula, Sum):
        formula = guarded(formula, parts, data, [term.column for term in formula.terms])
    return Solution(formula)
