"""Columns as a learner's inputs. Each input is a term, so the rule can repeat the preparation."""

import numpy as np
import pandas as pd
from msgspec.structs import replace

from blend.arrays import Counts, Floats, Mask
from blend.data.dataset import Dataset
from blend.data.folds import shuffled
from blend.methods.scale import as_is, landmarks, spread
from blend.rules.terms import Term

_CATEGORIES = 30
_IMAGE_COLUMNS = 16


def learning_rows(data: Dataset, seed: int, most: int) -> Counts:
    """Up to `most` parts of each class, in an order that the file's own cannot change."""
    order = shuffled(data, seed)
    ng = data.labels[order]
    return order[np.where(ng, np.cumsum(ng), np.cumsum(~ng)) <= most]


def fills(data: Dataset) -> dict[str, float]:
    """A stand-in for each feature that has gaps: its median, or for text, no category at all."""
    return {
        name: 0.0
        if isinstance(column, pd.Categorical) or gaps.all()
        else float(np.nanmedian(column))
        for name, column in data.features.items()
        if (gaps := np.asarray(pd.isna(column))).any()
    }


def inputs(data: Dataset) -> list[Term]:
    """Scores first, then features: one input for a number, its gaps, and each common category."""
    terms, stand_ins = [as_is(data, model) for model in sorted(data.models)], fills(data)
    for name in sorted(data.features):
        column, fill = data.features[name], stand_ins.get(name)
        if isinstance(column, pd.Categorical):
            counts = pd.Series(column).value_counts()
            common = sorted((-n, str(text)) for text, n in counts.items() if n)[:_CATEGORIES]
            terms += [Term(name, equals=text, fill=fill) for _, text in common]
        else:
            terms.append(Term(name, fill=fill))
        if fill is not None:
            terms.append(Term(name, equals=""))
    return terms


def matrix(terms: list[Term], data: Dataset) -> Floats:
    columns = data.columns
    return np.array([term.values(columns) for term in terms]).T


def standardised(terms: list[Term], data: Dataset) -> list[Term]:
    """On like scales, so that one penalty suits all inputs."""
    values = matrix(terms, data)
    measured = [j for j, t in enumerate(terms) if t.column in data.features and t.equals is None]
    block = values[:, measured]
    # Pixels share a scale already, and stretching the rarely lit ones would only add noise.
    image = len(measured) >= _IMAGE_COLUMNS and (block == abs(block).round()).all()
    brightest = float(block.max()) if image else 0.0
    scaled = []
    for term, column in zip(terms, values.T, strict=True):
        if term.equals is not None:
            scaled.append(term)
        elif 0 < brightest <= 255 and term.column in data.features:
            scaled.append(replace(term, scale=brightest))
        else:
            marks = landmarks(column)
            middle = marks.low / 2 + marks.high / 2
            scaled.append(
                replace(term, shift=middle * term.scale, scale=spread(marks) / 3 * term.scale)
            )
    return scaled


def balanced_quantiles(values: Floats, ng: Mask, count: int) -> Floats:
    """Distinct values that split the parts evenly once both classes weigh the same."""
    order = np.argsort(values)
    share = np.cumsum(np.where(ng[order], 0.5 / ng.sum(), 0.5 / (~ng).sum()))
    places = np.searchsorted(share, (np.arange(count) + 0.5) / count)
    return np.unique(values[order[np.minimum(places, len(order) - 1)]])
