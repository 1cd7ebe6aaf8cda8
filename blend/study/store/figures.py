"""Refuses stored figures of production lots that no file could have given."""

from blend.analysis.lot_figures import LotFigures
from blend.analysis.profiles import LEVELS, Seen
from blend.study.value import Study

_MOST_PARTS = 10**12
_LARGEST_SUM = 1e150
"""Its square is still a number."""


def _are_counts(*values: int) -> bool:
    return all(0 <= value <= _MOST_PARTS for value in values)


def _input_is_possible(seen: Seen) -> bool:
    has_values = seen.parts > seen.missing
    return (
        _are_counts(seen.parts, seen.missing, seen.kept, seen.commonest, seen.wild)
        and abs(seen.total) <= _LARGEST_SUM
        and (len(seen.percentiles) == len(LEVELS) or not (seen.percentiles or has_values))
    )


def _lot_is_possible(lot: LotFigures) -> bool:
    counts = lot.parts, lot.reviewed, lot.unknown
    return _are_counts(*counts) and all(map(_input_is_possible, lot.inputs.values()))


def with_possible_figures(study: Study) -> Study:
    """The study itself, or else a ValueError."""
    lots = (lot for file in study.files for each in file.watched for lot in each.lots)
    if not all(map(_lot_is_possible, lots)):
        raise ValueError(study.id)
    return study
