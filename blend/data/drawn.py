"""A made-up line with pictures: metal plates drawn here, and two detectors that look at them."""

import math
from functools import cache, reduce

import numpy as np
from numpy.typing import NDArray

from blend.arrays import Counts, Floats
from blend.workers import each

SIDE, PARTS = 96, 2400
KINDS = ("scratch", "dent", "stain")
_Y, _X = (np.mgrid[:SIDE, :SIDE] - (SIDE - 1) / 2).astype(np.float32)
_REACH = 27
"""Defects and dust lie this near the middle, where the detectors look."""
Grey = NDArray[np.float32]


@cache
def defects() -> Counts:
    """For each part, its place in `KINDS`, or -1."""
    return np.random.default_rng(5).choice(4, PARTS, p=[0.75, 0.12, 0.07, 0.06]) - 1


@cache
def _plate() -> Grey:
    """A rounded plate on a dark belt, lit from one side, with a hole in each corner."""
    edge = np.hypot((np.abs(_X) - 35).clip(0), (np.abs(_Y) - 35).clip(0))
    holes = np.hypot(np.abs(_X) - 37, np.abs(_Y) - 37)
    inside = (10 - edge).clip(0, 1) * (holes - 3).clip(0, 1)
    return np.asarray(35 + inside * (115 - 0.25 * _X - 0.15 * _Y), np.float32)


def _defect(kind: str, rng: np.random.Generator) -> Grey:
    x, y = _X - rng.uniform(-16, 16), _Y - rng.uniform(-16, 16)
    strength, turn = rng.lognormal(0, 0.33), rng.uniform(0, math.pi)
    along, across = x * math.cos(turn) + y * math.sin(turn), y * math.cos(turn) - x * math.sin(turn)
    if kind == "scratch":
        across -= along**2 * rng.uniform(-0.01, 0.01)
        # A groove is bright on one side, and dark on the other.
        line = np.exp(-(across**2) / 0.7) - 0.9 * np.exp(-((across - 1.4) ** 2) / 0.7)
        return np.asarray(46 * strength * line * (rng.uniform(8, 16) - np.abs(along)).clip(0, 1))
    if kind == "dent":
        return np.asarray(
            13 * strength * (x + y) * np.exp(-(x**2 + y**2) / rng.uniform(30, 50)) / 1.4
        )
    return np.asarray(-30 * strength * np.exp(-(((along / 11) ** 2 + (across / 8) ** 2) ** 1.5)))


def picture(number: int) -> NDArray[np.uint8]:
    rng = np.random.default_rng([7, number])
    grey = _plate() + (rng.random((SIDE, SIDE), np.float32) - 0.5) * 13
    grey += (rng.random((SIDE, 1), np.float32) - 0.5) * 4 + rng.uniform(-6, 6)
    grey += _X * rng.normal(0, 0.13) + _Y * rng.normal(0, 0.13)
    if (kind := defects()[number]) >= 0:
        grey += _defect(KINDS[kind], rng)
    for _ in range(rng.poisson(0.9)):
        x, y = SIDE // 2 + rng.integers(-_REACH, _REACH, 2)
        grey[y : y + 2, x : x + rng.integers(1, 4)] += rng.choice([-1, 1]) * rng.uniform(15, 45)
    return grey.clip(0, 255).astype(np.uint8)


def _detected(numbers: Counts) -> Floats:
    """Against the plate's drawing: the brightest thin line, and the strongest broad patch."""
    window = slice(SIDE // 2 - 32, SIDE // 2 + 32)
    rest = (np.array([picture(int(number)) for number in numbers]) - _plate())[:, window, window]
    rest -= rest.mean(axis=(1, 2), keepdims=True)

    def moved(down: int, right: int) -> Grey:
        return rest[:, 4 + down : 60 + down, 4 + right : 60 + right]

    def ridge(down: float, right: float) -> Grey:
        steps = (moved(round(k * down), round(k * right)) for k in range(-3, 4))
        line = reduce(np.add, steps) / 7
        dy, dx = round(2 * right), -round(2 * down)
        beside = (
            line[:, 2 + dy : 54 + dy, 2 + dx : 54 + dx],
            line[:, 2 - dy : 54 - dy, 2 - dx : 54 - dx],
        )
        return np.asarray((line[:, 2:54, 2:54] - np.maximum(*beside)).max(axis=(1, 2)))

    turns = np.arange(8) * math.pi / 8
    lines = np.max([ridge(math.sin(turn), math.cos(turn)) for turn in turns], axis=0)
    blocks = rest.reshape(-1, 32, 2, 32, 2).mean(axis=(2, 4))
    patches = sum(blocks[:, i : 29 + i, j : 29 + j] for i in range(4) for j in range(4)) / 16
    return np.array([lines, np.abs(patches).max(axis=(1, 2))], float)


@cache
def detections() -> Floats:
    """A row for each detector."""
    return np.hstack(list(each(_detected, np.array_split(np.arange(PARTS), 24)))).round(2)
