"""A learner on top of the models' scores."""

from dataclasses import replace
from itertools import pairwise

import msgspec

from blend.data.dataset import Dataset
from blend.methods.settings import Learner, Settings
from blend.methods.solution import Solution
from blend.rules.formulas import Sum, Trees
from blend.text import Message
from blend.workers import Progress

# In log-odds.
_SLIGHT = 0.1


def learn(learner: Learner, data: Dataset, seed: int) -> Sum | Trees:
    from blend.methods import learners  # scikit-learn takes a second to import

    return learners.learn(learner, data, seed)


def stack(learner: Learner, data: Dataset, settings: Settings, _progress: Progress) -> Solution:
    formula = learn(learner, replace(data, features={}), settings.seed)
    # Log-odds keep apart the parts that probabilities would pile up at 0 and 1.
    formula = msgspec.structs.replace(formula, link="none")
    falling = [
        term.column
        for term in formula.terms
        if term.weight < 0 or any(b[1] < a[1] - _SLIGHT for a, b in pairwise(term.knots))
    ]
    note = Message("method.falling", falling=falling)
    return Solution(formula, notes=(note,) if falling else ())
