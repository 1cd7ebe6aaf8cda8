"""Blend as a scikit-learn classifier."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets, type_of_target
from sklearn.utils.validation import check_is_fitted, validate_data

from blend import api
from blend.arrays import Floats
from blend.data import words
from blend.data.dataset import Dataset
from blend.errors import InputError
from blend.methods.settings import Settings
from blend.rules.formulas import ranking


class BlendClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A classifier whose features are the scores of inspection models.

    After `fit`, `rule_` is the rule and `verdict_` its verdict, if there is a limit.

    Args:
        method: As for `blend.fit`.
        max_escape: A limit on the escape rate, to be proven.
        max_overkill: A limit on the overkill rate.
        confidence: Of the verdict.
        ng: The class that is NG. None goes by words such as "NG", and else takes the second.
        lower_is_ng: The names or numbers of the columns in which a low score is NG.
        random_state: The seed.

    >>> table = blend.example("b").table()
    >>> scores, ng = table[["model1", "model2"]], table["label"] == "NG"
    >>> blend.BlendClassifier("linear").fit(scores, ng).score(scores, ng)
    0.96
    """

    def __init__(
        self,
        method: str = "auto",
        *,
        max_escape: float | None = None,
        max_overkill: float | None = None,
        confidence: float = 0.95,
        ng: Any = None,
        lower_is_ng: Sequence[str | int] | str | int = (),
        random_state: int | None = 0,
    ) -> None:
        self.method, self.ng, self.lower_is_ng = method, ng, lower_is_ng
        self.max_escape, self.max_overkill, self.confidence = max_escape, max_overkill, confidence
        self.random_state = random_state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def _columns(self, X: NDArray[Any]) -> dict[str, Floats]:
        numbered = [f"model{number + 1}" for number in range(X.shape[1])]
        names = getattr(self, "feature_names_in_", numbered)
        return {
            str(name): np.array(column, np.float64) for name, column in zip(names, X.T, strict=True)
        }

    def _ng_place(self) -> int:
        """Of the NG class, in `classes_`."""
        classes, said = self.classes_.tolist(), self.ng
        if said is None:
            # "NG" sorts before "OK", so the usual second class would be the good one.
            first, second = (words.label_word(str(each)) for each in classes)
            return 0 if first in words.NG or second in words.OK else 1
        if said not in classes:
            raise InputError("label.absent", name="y", absent=said, values=classes)
        return int(classes.index(said))

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Make the rule from the scores `X` and the labels `y`."""
        scores, labels = validate_data(self, X, y)
        check_classification_targets(labels)
        if type_of_target(labels) != "binary":
            raise ValueError("Only binary classification is supported.")
        self.classes_ = np.unique(labels)
        if len(self.classes_) < 2:
            raise ValueError(
                "The labels hold only one class, and a rule needs both OK and NG parts."
            )
        columns, self.ng_ = self._columns(scores), self.classes_[self._ng_place()]
        named = [self.lower_is_ng] if isinstance(self.lower_is_ng, str | int) else self.lower_is_ng
        lower = [each if isinstance(each, str) else list(columns)[each] for each in named]
        data = Dataset("X", pd.RangeIndex(1, len(labels) + 1), labels == self.ng_, columns)
        made = api.fit(
            replace(data, lower_is_ng=frozenset(data.only(lower).models)),
            self.method,
            Settings(seed=self.random_state or 0),
            max_escape=self.max_escape,
            max_overkill=self.max_overkill,
            confidence=self.confidence,
        )
        self.rule_, self.verdict_ = made.rule, made.verdict
        return self

    def decision_function(self, X: ArrayLike) -> Floats:
        """The distance from the threshold. As in scikit-learn, above 0 means `classes_[1]`."""
        check_is_fitted(self)
        scores = ranking(self.rule_.formula, self._columns(validate_data(self, X, reset=False)))
        # A part exactly at the threshold is NG.
        margins = np.where(scores == self.rule_.threshold, 5e-324, scores - self.rule_.threshold)
        return margins if self.ng_ == self.classes_[1] else -margins

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Each part's class."""
        above = self.decision_function(X) > 0
        return np.asarray(self.classes_[above.astype(int)])
