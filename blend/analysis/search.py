"""One method's candidates, on all parts. These figures flatter; `compare` has the honest ones."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from blend.analysis.result import Result
from blend.data.dataset import Dataset
from blend.methods.registry import method as method_named
from blend.methods.settings import Settings
from blend.methods.solution import Frontier, Grid, Solution
from blend.roc.curve import Curve
from blend.rules.formulas import ranking
from blend.workers import Progress, quiet


@dataclass(frozen=True, eq=False)
class Search(Result):
    data: Dataset
    method: str
    fit: Solution
    candidates: Grid | Frontier | None
    curve: Curve

    @property
    def grid(self) -> Grid | None:
        return self.candidates if isinstance(self.candidates, Grid) else None

    @property
    def auc(self) -> float | None:
        """Of the best formula, or the area under a path of rules."""
        return self.candidates.area if isinstance(self.candidates, Frontier) else self.curve.auc

    @property
    def parameters(self) -> list[float | None]:
        return _finite(self.fit.parameters)

    def rows(self) -> list[dict[str, Any]]:
        found = self.candidates
        if isinstance(found, Grid):
            key, values = found.aim.kind.replace("-", "_"), found.values
            return [
                {"parameters": list(found.parameters(i, j)), key: float(values[i, j])}
                for i, j in np.ndindex(values.shape)
            ]
        if isinstance(found, Frontier):
            fields = (found.thresholds, found.votes, found.tp, found.fp)
            return [
                {"parameters": _finite(thresholds), "votes": votes, "tp": tp, "fp": fp}
                for thresholds, votes, tp, fp in zip(*(f.tolist() for f in fields), strict=True)
            ]
        return [{"parameters": self.parameters, "auc": self.auc}]

    def table(self) -> pd.DataFrame:
        rows = pd.DataFrame(self.rows())
        names = self.data.models if len(self.parameters) == len(self.data.models) else None
        parameters = pd.DataFrame(rows.pop("parameters").tolist(), columns=names)
        return pd.concat([parameters, rows], axis=1)

    def _glance(self) -> pd.DataFrame:
        table = self.table()
        if not isinstance(grid := self.candidates, Grid):
            return table
        sign = 1 if grid.aim.kind == "overkill" else -1
        return table.take(np.argsort(sign * grid.values.ravel(), kind="stable"))

    def summary(self) -> dict[str, Any]:
        summary = {
            "method": self.method,
            "models": self.data.models,
            "auc": self.auc,
            "parameters": self.parameters,
            "notes": list(map(str, self.fit.notes)),
        }
        if isinstance(grid := self.candidates, Grid):
            summary |= {"ties": int(grid.ties.sum()), "on_edge": grid.on_edge}
        return summary | {"candidates": self.rows()}


def _finite(values: "tuple[float, ...] | list[float]") -> list[float | None]:
    return [value if np.isfinite(value) else None for value in values]


def search(
    data: Dataset, method: str, settings: Settings = Settings(), progress: Progress = quiet
) -> Search:
    fit = method_named(method).fit(data, settings, progress)
    candidates = fit.candidates(progress) if fit.candidates else None
    if isinstance(candidates, Grid) and len(data.models) > 2:
        # A search of many models climbs one weight at a time, and the grid may hold a better blend.
        scores, best = ranking(fit.formula, data.columns), candidates.best
        if (
            candidates.merits[best]
            > candidates.aim.merit(scores[~data.labels], scores[data.labels]) + 1e-12
        ):
            fit = replace(
                fit, formula=candidates.formula(*best), parameters=candidates.parameters(*best)
            )
    return Search(data, method, fit, candidates, Curve.on(data, ranking(fit.formula, data.columns)))
