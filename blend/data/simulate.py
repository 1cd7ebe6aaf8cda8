"""Made-up scores with known properties."""

import math
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa

from blend.arrays import Counts, Floats
from blend.data.dataset import Categories, Dataset
from blend.data.extras import Extras
from blend.data.roles import DEFECT_TYPE, GROUP, PART, STATION, VARIANT
from blend.errors import InputError
from blend.text import english

MAX_PARTS = 1_000_000
MAX_MODELS = 50
Shape = Literal["normal", "skewed", "heavy tails"]


@dataclass(frozen=True)
class SimulatedModel:
    """One made-up model.

    Args:
        ok_mean: Of its scores on OK parts.
        ok_spread: Their standard deviation.
        ng_mean: Of its scores on the defects that it sees.
        ng_spread: Their standard deviation.
    """

    ok_mean: float = 1.0
    ok_spread: float = 0.3
    ng_mean: float = 2.2
    ng_spread: float = 0.5


@dataclass(frozen=True)
class Simulation:
    """A plan for `simulate`.

    Args:
        n_ok: OK parts.
        n_ng: NG parts.
        models: A `SimulatedModel` for each score column.
        shape: "normal", "skewed" or "heavy tails".
        correlation: Of the models' noise.
        defect_types: They are dealt out among the models.
        lots: Runs of parts that drift together.
        lot_drift: Between lots, in OK spreads.
        seed: The same seed gives the same parts.
        variants: Products whose scores lie apart.
        repeats: Runs of each part at each station.
        stations: Each runs every part.
    """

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
    variants: int = 1
    """Products whose scores lie 1.5 OK spreads apart."""
    repeats: int = 1
    """Runs of each part at each station. They scatter by a third of the OK spread."""
    stations: int = 1
    """Each scores a fifth of the OK spread above the one before."""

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
        runs = self.repeats * self.stations
        if (
            min(self.variants, self.repeats, self.stations) < 1
            or runs * (self.n_ok + self.n_ng) > 2 * MAX_PARTS
        ):
            raise InputError("simulate.runs", most=2 * MAX_PARTS)


def part_names(n: int) -> pd.Index:
    """part0001, part0002, …: they do not give the label away."""
    numbers = pd.Series(np.arange(1, n + 1), dtype="int64[pyarrow]").astype("string[pyarrow]")
    return pd.Index("part" + numbers.str.pad(len(str(n)), fillchar="0"))


def simulate(plan: Simulation) -> Dataset:
    """Made-up parts.

    Args:
        plan: How many, and how they score.
    """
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
    variant = rng.integers(plan.variants, size=n)
    for name, model in zip(scores, plan.models, strict=True):
        scores[name] += 1.5 * model.ok_spread * variant
    roles = {
        VARIANT.name: _numbered("variant", variant, plan.variants),
        GROUP.name: _numbered("lot", lot, plan.lots),
        DEFECT_TYPE.name: _numbered("defect", np.where(ng, kind, -1), plan.defect_types),
    }
    parts = Dataset(
        name=english("simulate.name", seed=plan.seed),
        ids=part_names(n),
        ng=ng,
        scores=scores,
        roles={name: values for name, values in roles.items() if values is not None},
    )
    return parts if plan.repeats * plan.stations == 1 else _run_again(parts, plan, rng)


def _run_again(parts: Dataset, plan: Simulation, rng: np.random.Generator) -> Dataset:
    runs = plan.repeats * plan.stations
    rows = np.repeat(np.arange(len(parts)), runs)
    data, station = parts.take(rows), np.arange(len(rows)) % runs // plan.repeats
    scores = {
        name: values + model.ok_spread * (rng.standard_normal(len(rows)) / 3 + station / 5)
        for (name, values), model in zip(data.scores.items(), plan.models, strict=True)
    }
    names = pa.array([f"station {number + 1}" for number in range(plan.stations)])
    extras = {STATION.heading: pa.chunked_array([names.take(station)])} if plan.stations > 1 else {}
    roles = {**data.roles, PART.name: pd.Categorical.from_codes(rows, parts.ids)}
    return replace(data, scores=scores, roles=roles, extras=Extras(extras))


def _skew(normal: Floats, sigma: float = 0.7) -> Floats:
    """Log-normal, with mean 0 and spread 1."""
    return np.expm1(sigma * normal - sigma**2 / 2) / math.sqrt(math.expm1(sigma**2))


def _numbered(word: str, codes: Counts, count: int) -> "Categories | None":
    names = pd.Index([f"{word} {number + 1}" for number in range(count)])
    return pd.Categorical.from_codes(codes, names) if count > 1 else None
