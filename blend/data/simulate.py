"""Made-up scores with known properties."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from blend.arrays import Counts, Floats
from blend.data.dataset import Categories, Dataset
from blend.data.roles import DEFECT_TYPE, GROUP
from blend.errors import InputError
from blend.text import text

MAX_PARTS = 1_000_000
MAX_MODELS = 50
Shape = Literal["normal", "skewed", "heavy tails"]


@dataclass(frozen=True)
class SimulatedModel:
    ok_mean: float = 1.0
    ok_spread: float = 0.3
    ng_mean: float = 2.2
    ng_spread: float = 0.5


@dataclass(frozen=True)
class Simulation:
    n_ok: int = 2000
    n_ng: int = 200
    models: tuple[SimulatedModel, ...] = (SimulatedModel(), SimulatedModel())
    shape: Shape = "normal"
    correlation: float = 0.3
    defect_types: int = 2
    """They are dealt out among the models. A model scores the types it lacks like OK parts."""
    lots: int = 1
    lot_drift: float = 0.2
    """The spread of the lots' offsets, as a share of the OK spread."""
    seed: int = 1

    def __post_init__(self) -> None:
        if not (1 <= self.n_ok <= MAX_PARTS and 0 <= self.n_ng <= MAX_PARTS):
            raise InputError("simulate.parts", max_parts=MAX_PARTS)
        if not 1 <= len(self.models) <= MAX_MODELS:
            raise InputError("simulate.models", max_models=MAX_MODELS)
        for model in self.models:
            if not all(abs(value) < 1e100 for value in vars(model).values()):
                raise InputError("simulate.incomplete")
            if min(model.ok_spread, model.ng_spread) < 0:
                raise InputError("simulate.negative")
        if not 0 <= self.correlation <= 1 or min(self.defect_types, self.lots) < 1:
            raise InputError("simulate.ranges")


def part_names(n: int) -> pd.Index:
    """part0001, part0002, …: they do not give the label away."""
    numbers = pd.Series(np.arange(1, n + 1), dtype="int64[pyarrow]").astype("string[pyarrow]")
    return pd.Index("part" + numbers.str.pad(len(str(n)), fillchar="0"))


def simulate(plan: Simulation) -> Dataset:
    rng = np.random.default_rng(plan.seed)
    n = plan.n_ok + plan.n_ng
    ng = np.zeros(n, bool)
    ng[rng.choice(n, plan.n_ng, replace=False)] = True
    kind = rng.integers(plan.defect_types, size=n)
    lot = np.arange(n) * plan.lots // n
    common = math.sqrt(plan.correlation) * rng.standard_normal(n)
    # Student's t with 4 degrees of freedom, scaled to a spread of 1.
    tails = np.sqrt(2 / rng.chisquare(4, n)) if plan.shape == "heavy tails" else 1.0
    hands = min(plan.defect_types, len(plan.models))

    scores = {}
    for index, model in enumerate(plan.models):
        noise = (common + math.sqrt(1 - plan.correlation) * rng.standard_normal(n)) * tails
        if plan.shape == "skewed":
            noise = _skew(noise)
        drift = plan.lot_drift * model.ok_spread * rng.standard_normal(plan.lots) * (plan.lots > 1)
        seen = ng & (kind % hands == index % hands)
        scores[f"model{index + 1}"] = drift[lot] + np.where(
            seen, model.ng_mean + model.ng_spread * noise, model.ok_mean + model.ok_spread * noise
        )
    roles = {
        GROUP.name: _numbered("lot", lot, plan.lots),
        DEFECT_TYPE.name: _numbered("defect", np.where(ng, kind, -1), plan.defect_types),
    }
    return Dataset(
        name=text("simulate.name", seed=plan.seed),
        ids=part_names(n),
        ng=ng,
        scores=scores,
        roles={name: values for name, values in roles.items() if values is not None},
    )


def _skew(normal: Floats, sigma: float = 0.7) -> Floats:
    """Log-normal, with mean 0 and spread 1."""
    return np.expm1(sigma * normal - sigma**2 / 2) / math.sqrt(math.expm1(sigma**2))


def _numbered(word: str, codes: Counts, count: int) -> "Categories | None":
    names = pd.Index([f"{word} {number + 1}" for number in range(count)])
    return pd.Categorical.from_codes(codes, names) if count > 1 else None
