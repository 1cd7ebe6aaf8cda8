"""Logistic regression under a Gaussian prior, which comes with the evidence for its design."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from blend.arrays import Floats, Mask


class Regression(NamedTuple):
    weights: Floats
    bias: float
    evidence: float
    optimism: Callable[[], Floats]
    """How much each part has pulled its own log-odds toward its label."""


def regression(design: Floats, ng: Mask) -> Regression:
    """By Newton's method, under a standard normal prior, with Laplace's approximation."""
    design = np.column_stack([design, np.ones(len(design))])
    prior = np.append(np.ones(design.shape[1] - 1), 1e-3)
    weights, odds = np.zeros(len(prior)), np.zeros(len(ng))
    for _ in range(30):
        chance = 1 / (1 + np.exp(-odds.clip(-40, 40)))
        scaled = design * np.sqrt(chance * (1 - chance))[:, None]
        curvature = scaled.T @ scaled + np.diag(prior)
        step = np.linalg.solve(curvature, design.T @ (ng - chance) - prior * weights)
        # A full step can overshoot where the classes hardly overlap.
        weights = weights + step / max(float(np.abs(design @ step).mean()) / 3, 1)
        odds = design @ weights
        if np.abs(step).max() < 0.03:
            break
    misfit = np.logaddexp(0, np.where(ng, -odds, odds)).sum() + prior @ weights**2 / 2

    def optimism() -> Floats:
        reach = np.einsum("ij,ij->i", design @ np.linalg.inv(curvature), design)
        return np.asarray(
            reach * (ng - chance) / np.maximum(1 - reach * chance * (1 - chance), 0.05)
        )

    evidence = -float(misfit + np.linalg.slogdet(curvature)[1] / 2)
    return Regression(weights[:-1], float(weights[-1]), evidence, optimism)
