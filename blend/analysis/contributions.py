"""Why combining helps: who catches what, and what each model adds."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from blend.analysis.comparison_rows import Comparison, Row
from blend.analysis.holdout import HeldOut, Split, placements
from blend.analysis.result import Result
from blend.data.dataset import Dataset
from blend.methods.registry import method as method_named
from blend.roc.curve import Curve
from blend.roc.delong import Z95, Placements
from blend.roc.goals import Goal
from blend.rules.formulas import Margins, columns_of
from blend.text import Message
from blend.workers import Progress, each, quiet


@dataclass(frozen=True, eq=False)
class Catches(Result):
    """Which models flag each NG part."""

    data: Dataset
    caught: pd.DataFrame
    overkill: float | None = None
    """The rate at which each model was set, unless a rule set them."""

    @classmethod
    def at_overkill(cls, data: Dataset, rate: float) -> "Catches":
        """Each model alone, all at the same overkill."""
        caught = {}
        for model in data.models:
            scores = data.oriented(model)
            threshold = Curve.on(data, scores).at_limit(Goal("overkill", rate))
            caught[model] = scores[data.labels] >= threshold
        return cls(data, pd.DataFrame(caught), rate)

    @classmethod
    def under(cls, data: Dataset, formula: Margins) -> "Catches":
        caught = {t.column: t.shape(data.scores[t.column][data.labels]) >= 0 for t in formula.terms}
        return cls(data, pd.DataFrame(caught))

    def _only(self) -> pd.DataFrame:
        return self.caught.mul(self.caught.sum(axis=1) == 1, axis=0)

    def table(self) -> pd.DataFrame:
        counts = {"caught": self.caught.sum(), "caught_alone": self._only().sum()}
        return pd.DataFrame(counts).rename_axis("model").reset_index()

    def summary(self) -> dict[str, Any]:
        shares = self.by_defect_type()
        return {
            "n_ng": self.data.n_ng,
            "overkill": self.overkill,
            "caught_by_none": int((~self.caught.any(axis=1)).sum()),
            "models": self.table().to_dict("records"),
            "by_defect_type": None if shares is None else shares.to_dict("index"),
        }

    def only_by(self, model: str) -> pd.Index:
        return self.data.ids[self.data.labels][self._only()[model].to_numpy()]

    def by_defect_type(self) -> pd.DataFrame | None:
        """The share of each type that each model catches."""
        if self.data.defect_type is None:
            return None
        kinds = pd.Series(self.data.defect_type[self.data.labels])
        return self.caught.groupby(kinds, observed=True).mean()

    def by_part(self) -> pd.DataFrame:
        """Hardest first."""
        rows = np.flatnonzero(self.data.labels)
        parts = self.data.listed(
            rows, {str(name): flags for name, flags in self.caught.items()}
        ).set_axis(self.data.ids[rows])
        return parts.iloc[np.argsort(self.caught.sum(axis=1).to_numpy(), kind="stable")]


@dataclass(frozen=True)
class Loss:
    without: str
    held_out_auc: float | None
    auc_lost: float
    margin: float
    """Half the width of the loss's 95% interval."""


@dataclass(frozen=True, eq=False)
class Losses(Result):
    row: Row
    losses: tuple[Loss, ...]

    @property
    def columns(self) -> list[str]:
        return columns_of(self.row.fit.formula)

    def table(self) -> pd.DataFrame:
        return pd.DataFrame(map(asdict, self.losses))

    def summary(self) -> dict[str, Any]:
        return {
            "method": self.row.method,
            "held_out_auc": self.row.held_out.auc,
            "models": list(map(asdict, self.losses)),
        }


def without_each(comparison: Comparison, name: str, progress: Progress = quiet) -> Losses:
    """The held-out AUC that a method loses when it is fitted again without each model."""
    models, row, splits = comparison.data.models, comparison[name], comparison.splits

    def held_out(dropped: str) -> HeldOut:
        def judged(split: Split) -> Placements | None:
            train = split.train.only([model for model in models if model != dropped])
            method = method_named(row.method)
            fit = (method_named("single") if method.lacks(train) else method).fit(
                train, row.settings
            )
            return placements(fit.formula, split.test)

        return HeldOut([judged(split) for split in splits], row.held_out.repeats)

    rows: list[Loss] = []
    for model, result in zip(models, each(held_out, models), strict=True):
        progress(len(rows) / len(models), Message("progress.without"))
        loss = (row.held_out.auc or 0) - (result.auc or 0)
        rows.append(Loss(model, result.auc, loss, Z95 * row.held_out.error_against(result)))
    return Losses(row, tuple(rows))
