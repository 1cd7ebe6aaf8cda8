"""A study stores what its ledger has worked out. That saves time, and changes no result."""

from dataclasses import replace

import msgspec
import numpy as np
import pytest
from made import saved

import blend
from benchmarks.situations import parts
from blend.analysis import origin
from blend.signoff import judging, met_before, weighing, worked_out
from blend.study import correcting, stored_results
from blend.study.sign_off import later_lots, rule_verdict
from blend.study.store import study_file

LIMIT = 0.02


def lot(seed, mean=3.0):
    rng = np.random.default_rng(seed)
    return parts(rng, rng.normal(mean, 1, 60), 40, prefix=f"L{seed}-")


@pytest.fixture(scope="module")
def line(tmp_path_factory):
    """A rule that is not met, whose third lot proves another threshold and whose fourth repeats."""
    folder = tmp_path_factory.mktemp("line")
    rule = blend.fit(lot(99), threshold=2.0).rule
    for number, frame in enumerate([lot(0), lot(1), lot(2), lot(1).head(90), lot(3)]):
        path = saved(folder, f"{number}.csv", frame)
        found = blend.verify(rule, path, study=folder / "s.study", max_escape=LIMIT)
    assert found.instead is not None and found.verdict.ledger[3].known == 90
    return rule, folder / "s.study"


def answer(study):
    signed = rule_verdict.signed(study)
    return signed.rule, signed.verdict.summary(), signed.verification.instead


def opened_with(path, change):
    """The study, with its stored results passed through `change`."""
    study = blend.Study.open(path)
    for file in study.files:
        stored_results.read_with(file, change(stored_results.to_store_with(file, study)))
    return study


def without_a_lot(study):
    return later_lots.without_lot(study, study.lots[1].id)


def with_a_correction(study):
    data = study.lots[1].lot.parts
    row = int(np.flatnonzero(data.labels)[0])
    return correcting.with_correction(study, correcting.correction(data, row, "OK", "clean"))


def read_again(study):
    file = study.lots[1]
    data = file.lot.as_read.take(np.arange(50, 100))
    return later_lots.with_changed_lot(study, file.id, file.lot.with_data(data))


def with_a_looser_limit(study):
    return study.choosing(spec=msgspec.structs.replace(study.choices.spec, max_escape=0.1))


@pytest.mark.parametrize(
    "edit", [without_a_lot, with_a_correction, read_again, with_a_looser_limit]
)
def test_after_an_edit_stored_results_give_what_working_all_out_gives(line, edit, monkeypatch):
    stored = blend.Study.open(line[1])
    before, after = answer(stored), answer(edit(stored))
    monkeypatch.setattr(worked_out.WorkedOut, "result", lambda _, __, ___, work, *rest: work())
    afresh = blend.Study.open(line[1])
    assert (before, after) == (answer(afresh), answer(edit(afresh)))
    assert before != after


def calls(monkeypatch, owner, name):
    seen, function = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *a, **k: seen.append(a) or function(*a, **k))
    return seen


def test_a_new_lot_does_not_replay_the_earlier_ones(line, tmp_path, monkeypatch):
    rule, path = line
    blend.Study.open(path).save(copy := tmp_path / "copy.study")
    rule = type(rule).from_json(rule.to_json())
    compared = calls(monkeypatch, met_before, "met")
    placed = calls(monkeypatch, judging, "proven_thresholds")
    blend.verify(rule, saved(tmp_path, "new.csv", lot(4)), study=copy, max_escape=LIMIT)
    assert {data.name for _, data, _ in compared} == {"new.csv"}
    assert [len(each.lines) for each, _ in placed] == [3]


def test_the_effect_that_stood_before_a_lot_is_stored_too(tmp_path, monkeypatch):
    rule, path = blend.fit(lot(99, 9), threshold=4.5).rule, tmp_path / "s.study"
    for number, mean in enumerate([9, 7.5, 9.5, 8, 9.9, 8.5]):
        weighed = calls(monkeypatch, weighing.Weighing, "result")
        file = saved(tmp_path, f"{number}.csv", lot(number, mean))
        found = blend.verify(rule, file, study=path, max_escape=LIMIT)
    assert {len(each.ledger.lines) for (each,) in weighed} == {5, 6}
    assert found.rule.proof == answer(opened_with(path, lambda _: {}))[0].proof


@pytest.mark.parametrize("damage", ["", "[", '["", 0]', "-1", "null"])
def test_a_result_that_cannot_be_right_is_worked_out_again(line, damage):
    damaged = opened_with(line[1], lambda results: dict.fromkeys(results, damage))
    assert answer(damaged) == answer(blend.Study.open(line[1]))


def test_the_results_of_another_algorithm_are_not_used(line, monkeypatch):
    monkeypatch.setattr(worked_out, "ALGORITHM", worked_out.ALGORITHM + 1)
    compared = calls(monkeypatch, met_before, "met")
    answer(blend.Study.open(line[1]))
    assert len({data.name for _, data, _ in compared}) == 5


def test_working_more_out_changes_no_study(line):
    study = blend.Study.open(line[1])
    answer(with_a_looser_limit(study))
    assert study_file.head_of(study_file.to_bytes(study)) == study_file.head_of(line[1])


def test_parts_under_other_names_have_another_mark():
    data = blend.load(lot(0))
    marks = {worked_out.mark_of_parts(each, data.models) for each in (data, replace(data))}
    assert len(marks) == 1
    assert worked_out.mark_of_parts(replace(data, ids=data.ids[::-1]), data.models) not in marks


@pytest.mark.parametrize("size", [0, 1, 500])
def test_remembered_parts_are_in_the_order_of_name_and_value(size):
    rng = np.random.default_rng(0)
    names, values = rng.integers(0, 200, size, np.uint32), rng.integers(0, 3, size) / 2
    assert np.array_equal(origin._by_name_and_value(names, values), np.lexsort((values, names)))
