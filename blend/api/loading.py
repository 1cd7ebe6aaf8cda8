"""Reading parts and rules."""

from typing import Any

from blend.data.dataset import Dataset, Finding
from blend.rules.rule import Rule
from blend.study import sources
from blend.study.sources import Data, RuleLike
from blend.study.value import findings_of


def load(source: Any = (), y_score: Any = None, *, y_true: Any = None, **options: Any) -> Dataset:
    """Read files of scores, a DataFrame, arrays or a study. Bad input raises `InputError`.

    Args:
        source: The paths of files or folders, a DataFrame, a dictionary of columns, or a study.
            With `y_score`, the labels.
        y_score: Their scores: an array, or for several models a matrix or a dictionary.
        y_true: The labels, as an array.
        options: The command line's data options, such as `label`, `ng`, `id`, `group`, `scores`,
            `lower_is_ng`, `features`, `where` and `rows`. An empty name means that there is none.

    >>> blend.load([0, 0, 1, 1], {"camera": [0.1, 0.4, 0.35, 0.8]}).models
    ['camera']
    """
    if y_score is not None:
        return sources.from_arrays(source if y_true is None else y_true, y_score, **options)
    return sources.study_of(source, **options).data


def load_for(rule: RuleLike, source: Data, **options: Any) -> Dataset:
    """`load` for a rule: just its columns, read as its own files were. Options come first.

    Args:
        rule: A rule, a result of `fit`, or the path of a rule file.
        source: A dataset, a DataFrame, a dictionary of columns, a study, or the paths of files.
        options: Those of `load`.
    """
    return sources.lot_for(open_rule(rule), source, **options).batch.parts


def findings(data: Data) -> tuple[Finding, ...]:
    """What is valid but doubtful in the data.

    Args:
        data: A dataset, a DataFrame, a dictionary of columns, a study, or the paths of files.
    """
    return findings_of(sources.study_of(data).main)


def open_rule(rule: RuleLike) -> Rule:
    """Read a rule file.

    Args:
        rule: A rule, a result of `fit`, or the path of a rule file.
    """
    return sources.open_rule(rule)
