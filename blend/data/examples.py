"""Built-in datasets. All are generated or come with scikit-learn, so they work offline."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from blend.arrays import Floats, Mask
from blend.data import drawn
from blend.data.dataset import Dataset
from blend.data.roles import DEFECT_TYPE, GROUP, VARIANT
from blend.data.simulate import SimulatedModel, Simulation, part_names, simulate
from blend.errors import InputError
from blend.text import english


def _ok_then_ng(name: str, each: int, scores: dict[str, Floats]) -> Dataset:
    ids = [f"{label}{number + 1:02}.png" for label in ("ok", "ng") for number in range(each)]
    return Dataset(name, pd.Index(ids), np.arange(2 * each) >= each, scores, id_name="name")


def example_a(ng_mean: float = 2.0, ng_spread: float = 0.5) -> Dataset:
    draw = np.random.RandomState(1).normal
    scores = np.append(draw(1, 0.3, 50), draw(ng_mean, ng_spread, 50))
    return _ok_then_ng(english("example.a_name", ng_mean=ng_mean), 50, {"model1": scores})


def example_b() -> Dataset:
    draw = np.random.RandomState(1).normal
    first = np.append(draw(1, 0.3, 25), np.sort(draw(2, 2, 25)))
    second = np.append(draw(2, 0.5, 25), np.sort(draw(2.5, 2, 25))[::-1])
    return _ok_then_ng(english("example.b_name"), 25, {"model1": abs(first), "model2": abs(second)})


def three_cameras() -> Dataset:
    """Three models on unlike scales, each catching one defect type."""
    models = (
        SimulatedModel(0.2, 0.05, 0.48, 0.1),
        SimulatedModel(400, 60, 700, 120),
        SimulatedModel(-3, 1, 2, 1.8),
    )
    plan = Simulation(6000, 900, models, "skewed", defect_types=3, lots=10)
    return replace(simulate(plan), name=english("example.line_name"))


def three_products() -> Dataset:
    """One model whose scores sit differently on each product, and whose cracks are faint."""
    rng, n = np.random.default_rng(3), 3600
    product = rng.choice(3, n, p=[0.45, 0.35, 0.2])
    ng = rng.random(n) < np.array([0.25, 0.2, 0.004])[product]
    kind = np.where(ng, rng.choice(3, n, p=[0.52, 0.4, 0.08]), -1)
    rise = np.array([0.36, 0.42, 0.22, 0])[kind] * rng.lognormal(0, 0.17, n)
    score = np.array([0.2, 0.33, 0.46])[product] + rng.normal(0, 0.04, n) + rise
    names = {
        VARIANT: (product, ["housing", "cover", "bracket"]),
        DEFECT_TYPE: (kind, ["scratch", "dent", "crack"]),
        GROUP: (np.arange(n) * 12 // n, [f"lot {number + 1}" for number in range(12)]),
    }
    roles = {
        r.name: pd.Categorical.from_codes(codes, pd.Index(named))
        for r, (codes, named) in names.items()
    }
    return Dataset(
        english("example.variants_name"), part_names(n), ng, {"camera": score.round(4)}, roles=roles
    )


def repeated_runs() -> Dataset:
    """Parts near the limit, as an attribute agreement study picks them, run six times each."""
    model = SimulatedModel(0.3, 0.09, 0.62, 0.08)
    runs = simulate(Simulation(60, 60, (model,), defect_types=1, repeats=3, stations=2))
    return replace(runs, name=english("example.repeats_name"))


def pictured_line() -> Dataset:
    """Each detector misses what the other finds. An inspector has got five labels wrong."""
    kind, (lines, patches) = drawn.defects().copy(), drawn.detections()
    kind[np.flatnonzero(kind >= 0)[[40, 260, 410]]] = -1
    kind[np.flatnonzero(drawn.defects() < 0)[[300, 1200]]] = 0
    roles = {DEFECT_TYPE.name: pd.Categorical.from_codes(kind, pd.Index(drawn.KINDS))}
    scores = {"lines": lines, "patches": patches}
    return Dataset(
        english("example.pictures_name"), part_names(len(kind)), kind >= 0, scores, roles=roles
    )


def dusty_line(n: int = 4000, seed: int = 1) -> Dataset:
    """Dust and glare raise the camera's score just as defects do, but they can be measured."""
    rng = np.random.default_rng(seed)
    ng = rng.random(n) < 0.12
    station = rng.integers(3, size=n)
    dust = rng.exponential(1.0, n) * (rng.random(n) < 0.25)
    glare = rng.beta(1, 7 - 2.5 * station)
    score = 0.2 + 0.16 * dust + 0.6 * glare**2 + rng.normal(0, 0.04, n)
    score += ng * rng.gamma(9, 0.035, n)
    glare_reading = np.where(rng.random(n) < 0.02, np.nan, glare + rng.normal(0, 0.02, n))
    return Dataset(
        english("example.dust_name"),
        part_names(n),
        ng,
        {"camera": score},
        features={
            "dust": np.abs(dust + rng.normal(0, 0.08, n)),
            "glare": glare_reading,
            "temperature": rng.normal(23, 1.5, n),
            "station": pd.Categorical.from_codes(station, pd.Index(["A", "B", "C"])),
        },
    )


def _digits(name: str, pixels: Floats, ng: Mask) -> Dataset:
    features = {f"pixel{index}": column for index, column in enumerate(pixels.T.copy())}
    return Dataset(name, pd.RangeIndex(1, len(ng) + 1), ng, {}, features=features)


def small_digits() -> Dataset:
    """Threes (NG) against fives: the UCI optical digits that come with scikit-learn."""
    from sklearn.datasets import load_digits

    pixels, digit = load_digits(return_X_y=True)
    kept = np.isin(digit, (3, 5))
    # A crude first stage: a three has its ink further to the right than a five.
    images = pixels[kept].reshape(-1, 8, 8)
    lean = images[:, :, 4:].sum(axis=(1, 2)) / images.sum(axis=(1, 2))
    digits = _digits(english("example.digits_name"), pixels[kept], digit[kept] == 3)
    return replace(digits, scores={"ink on the right": lean})


def fetch_mnist() -> tuple[Dataset, Dataset]:
    """MNIST's threes and fives, training and test images. The one call that uses the network."""
    from sklearn.datasets import fetch_openml

    try:
        pixels, digit = fetch_openml(
            "mnist_784", version=1, return_X_y=True, as_frame=False, n_retries=0
        )
    except (OSError, ValueError) as error:
        raise InputError("example.no_mnist", error=error) from error
    kept, training = np.isin(digit, ("3", "5")), np.arange(len(digit)) < 60_000
    train, test = (
        _digits(english(f"mnist.{name}"), pixels[rows].astype(float), digit[rows] == "3")
        for name, rows in (("training", kept & training), ("test", kept & ~training))
    )
    return train, test


EXAMPLES: dict[str, Callable[[], Dataset]] = {
    "pictures": pictured_line,
    "a": example_a,
    "a-easy": partial(example_a, 2.5),
    "a-hard": partial(example_a, 1.5),
    "a-chance": partial(example_a, 1.0, 0.3),
    "b": example_b,
    "line": three_cameras,
    "variants": three_products,
    "repeats": repeated_runs,
    "dust": dusty_line,
    "digits": small_digits,
}


def example(name: str) -> Dataset:
    """A built-in dataset.

    Args:
        name: "pictures", "a", "a-easy", "a-hard", "a-chance", "b", "line", "variants", "repeats",
            "dust" or "digits".
    """
    if name not in EXAMPLES:
        raise InputError("example.unknown", name=name, examples=EXAMPLES)
    return replace(EXAMPLES[name](), arguments=("--example", name))
