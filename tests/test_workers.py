import warnings

import pytest
from made import line

import blend
from blend.methods.sums import Sums
from blend.workers import CORES, each


def test_work_inside_work_keeps_its_order_and_does_not_deadlock():
    assert list(each(lambda n: sum(each(abs, range(-n, 0))), range(40))) == [
        n * (n + 1) // 2 for n in range(40)
    ]


def test_a_search_is_abandoned_when_its_progress_raises(monkeypatch):
    rows, merits = [], Sums.merits
    monkeypatch.setattr(Sums, "merits", lambda *given: rows.append(1) or merits(*given))

    def overtaken(*_):
        raise TimeoutError

    with pytest.raises(TimeoutError):
        blend.search(
            line(models=2), "power", blend.Settings(axes=(blend.Axis(steps=100),) * 2), overtaken
        )
    assert 0 < len(rows) <= 2 * CORES + 1


def test_the_callers_warning_filters_outlast_work_that_resets_them():
    before = list(warnings.filters)
    assert before and list(each(lambda _: warnings.resetwarnings(), range(3))) == [None] * 3
    assert warnings.filters == before
