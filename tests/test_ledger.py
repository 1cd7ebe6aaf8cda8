"""Lots add up to one verdict, which keeps its confidence however often the user looks."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from made import saved
from scipy import stats

import blend
from benchmarks.situations import parts, three_models
from blend.reading.source import Source
from blend.signoff.claim import Claim
from blend.study import one_model
from blend.study.choices import Spec
from blend.study.sign_off import later_lots, rule_choice, rule_verdict
from blend.views import verdict_text
from blend.views.downloads import csv_bytes


def lot(seed, n_ng, escapes=0, n_ok=40, mean=9.0):
    """NG parts far above a threshold of 4.5, except those that escape."""
    rng = np.random.default_rng(seed)
    scores = rng.normal(mean, 1, n_ng)
    scores[rng.choice(n_ng, escapes, replace=False)] = rng.normal(3.5, 0.1, escapes)
    return parts(rng, scores, n_ok, prefix=f"L{seed}-")


@pytest.fixture
def on_the_line():
    return blend.fit(lot(99, 20), threshold=4.5)


@pytest.fixture
def added(tmp_path):
    def add(rule, frame, **limits):
        path = saved(tmp_path, f"lot{len(list(tmp_path.glob('*.csv')))}.csv", frame)
        return blend.verify(rule, path, study=tmp_path / "s.study", **limits)

    return add


def chance_of_ever_passing(limit, sizes):
    """For a rule exactly at the limit, over every path. `sizes` gives the next lot's size."""
    open_, passed = {(): 1.0}, 0.0
    while open_:
        looks, chance = open_.popitem()
        if not (size := sizes(Claim(looks, limit, 0.95))):
            continue
        for wrong in range(8 - sum(wrong for wrong, _ in looks)):
            claim = Claim((*looks, (wrong, size)), limit, 0.95)
            reached = chance * stats.binom.pmf(wrong, size, limit)
            if claim.status == "met":
                passed += reached
            elif reached > 1e-6:
                open_[claim.added] = reached
    return passed


@pytest.mark.parametrize(("limit", "first"), [(0.02, 60), (0.02, 148), (0.02, 200), (0.05, 100)])
def test_following_the_advice_to_the_end_keeps_the_confidence(limit, first):
    risk = chance_of_ever_passing(limit, lambda claim: claim.more_needed if claim.total else first)
    assert 0.02 < risk <= 0.05


@pytest.mark.parametrize("size", [40, 100])
def test_so_does_looking_after_every_lot(size):
    assert 0.02 < chance_of_ever_passing(0.05, lambda claim: size * (claim.total < 280)) <= 0.05


@pytest.mark.parametrize(("limit", "enough"), [(0.05, 59), (0.02, 149), (0.01, 299)])
def test_parts_without_an_escape_add_up_freely(limit, enough):
    short = Claim(((0, 20), (0, enough - 21)), limit, 0.95)
    assert (short.status, short.more_needed) == ("not shown", 1)
    assert Claim((*short.added, (0, 1)), limit, 0.95).status == "met"


def test_the_bound_agrees_with_the_verdict_and_the_advice_is_exactly_enough():
    rng = np.random.default_rng(0)
    for _ in range(300):
        sizes = rng.integers(10, 400, rng.integers(1, 4))
        looks = tuple((int(rng.binomial(n, 0.01)), int(n)) for n in sizes)
        effect = float(rng.choice([1, 1, 1.7]))
        claim = Claim(looks, 0.02, 0.95, effect)
        assert (claim.high <= 0.02) == (claim.status == "met")
        assert claim.high >= stats.beta.ppf(0.95, claim.wrong + 1, claim.total - claim.wrong) - 1e-9
        if more := claim.more_needed:
            found = [Claim((*looks, (0, n)), 0.02, 0.95, effect).status for n in (more - 1, more)]
            assert found[1] == "met" and (more == 1 or found[0] == "not shown")


def test_sixty_and_eighty_nine_are_one_verdict_everywhere(run, tmp_path):
    saved(tmp_path, "a.csv", lot(0, 60)), saved(tmp_path, "b.csv", lot(1, 89))
    made = run("fit a.csv --max-escape 0.02 --out rule.json --study s.study --json")[1]
    assert (made["status"], made["more_ng_needed"]) == ("not shown", 89)
    code, alone, _ = run("verify rule.json b.csv")
    assert code == 1 and "single look" in alone and alone.startswith("Not proven")

    code, said, _ = run("verify rule.json b.csv --study s.study")
    assert code == 0 and "60 + 89 = 149 of 149" in said
    assert run("fit s.study --out proven.json --json")[1]["status"] == "met"
    assert rule_verdict.signed(blend.Study.open("s.study")).verdict.status == "met"
    for rule, data in (
        ("rule.json", "s.study"),
        ("proven.json", "a.csv"),
        ("proven.json", "b.csv"),
    ):
        assert "60 + 89 = 149 of 149" in blend.report(rule, data)
    # The rule file alone carries the ledger into another study, and knows its lots.
    again = run("verify proven.json b.csv --study other.study --json")[1]
    assert (again["status"], again["tp"]) == ("met", 149)
    assert run("verify proven.json b.csv --study s.study --json")[1]["tp"] == 149
    assert run("verify rule.json b.csv --study new.study --json")[1]["status"] == "met"


DISGUISES = {
    "the same": lambda frame: frame,
    "shuffled": lambda frame: frame.sample(frac=1, random_state=0),
    "no ids": lambda frame: frame.drop(columns="id"),
    "renamed and rounded": lambda frame: frame.round(3).assign(
        id="x" + frame["id"][::-1].to_numpy()
    ),
    "rounded, without ids": lambda frame: frame.round(2).drop(columns="id"),
    "a part of it": lambda frame: frame.head(40).round(4).assign(id=frame["id"] + ".png"),
    "one part of it": lambda frame: frame.head(1),
    "run again": lambda frame: frame.assign(
        score=frame["score"] + np.sin(np.arange(len(frame))) / 8
    ),
}


@pytest.mark.parametrize("disguise", DISGUISES)
def test_a_lot_added_twice_counts_once(added, on_the_line, disguise):
    added(on_the_line, lot(1, 80), max_escape=0.02)
    found = added(on_the_line, DISGUISES[disguise](lot(1, 80)), max_escape=0.02).summary()
    assert (found["tp"], found["more_ng_needed"]) == (80, 69)


@pytest.mark.parametrize("digits", [2, 4, 15])
def test_a_lot_twice_in_one_file_without_ids_counts_once(on_the_line, digits):
    one, other = (lot(seed, 80).drop(columns="id").round(digits) for seed in (1, 2))
    for frames, count in (([one, other], 160), ([one, other, one], 160), ([one, one[::-1]], 80)):
        found = blend.verify(on_the_line, pd.concat(frames), max_escape=0.02)
        assert found.verdict.escape.total == count


@pytest.mark.parametrize("digits", [2, 3, 4, 6])
@pytest.mark.parametrize("share", [0.2, 1])
def test_a_blends_own_parts_are_known_when_renamed_and_rounded(digits, share):
    frame = three_models(np.random.default_rng(digits), 500, 500)
    rule = blend.fit(frame.assign(id=[f"p{n}" for n in range(1000)]), "sum")
    new = three_models(np.random.default_rng(99), 100, 100)
    mixed = pd.concat([frame.sample(frac=share, random_state=0), new]).round(digits)
    mixed["id"] = [f"other{n}" for n in range(len(mixed))]
    assert 95 <= blend.verify(rule, mixed, max_escape=0.1).verdict.escape.total <= 101


def test_new_parts_set_the_threshold_of_a_frozen_formula(run, tmp_path):
    rng = np.random.default_rng(2)
    saved(tmp_path, "a.csv", three_models(rng, 300, 60))
    saved(tmp_path, "b.csv", new := three_models(rng, 100, 149))
    made = run(
        "fit a.csv --method logistic --max-escape 0.02 --out rule.json --study s.study --json"
    )
    assert made[1]["more_ng_needed"] == 149
    before = Path("rule.json").read_bytes()
    code, found, _ = run("verify rule.json b.csv --study s.study --json")
    # The file's own threshold is not the one that is proven, and must not pass for it.
    assert (code, found["more_ng_needed"]) == (1, 0) and Path("rule.json").read_bytes() == before

    final = run("fit s.study --out final.json --json")[1]
    assert (final["status"], final["threshold"]) == ("met", found["proven_threshold"])
    rule = blend.open_rule("final.json")
    assert rule.formula == blend.open_rule("rule.json").formula and not rule.provisional
    assert not (blend.apply(rule, new).table()["verdict"][new["label"]] == "OK").any()
    looser = run("fit s.study --max-escape 0.05 --out looser.json --json")[1]
    assert looser["ng_counted"] == 149 and looser["threshold"] > final["threshold"]

    # Once proven, it stays where it is.
    saved(tmp_path, "c.csv", three_models(rng, 100, 600))
    run("verify final.json c.csv --study s.study")
    assert run("fit s.study --out later.json --json")[1]["threshold"] == final["threshold"]


def test_any_threshold_gets_a_verdict_from_the_same_proof_parts():
    data = blend.load(parts(rng := np.random.default_rng(0), rng.normal(3, 1, 600)))
    ng = np.sort(data.scores["score"][data.ng])
    for escapes, status in ((0, "met"), (6, "met"), (7, "not shown"), (30, "not met")):
        found = blend.fit(data, threshold=ng[escapes], max_escape=0.02).verdict
        assert (found.status, found.escape.wrong) == (status, escapes)
        assert found.escape.high == pytest.approx(stats.beta.ppf(0.95, escapes + 1, 600 - escapes))

    study = rule_choice.proved(blend.Study.of(blend.load(three_models(rng, 400, 400))))
    made = rule_verdict.signed(study)
    for step, status in ((-0.01, "met"), (1e6, "not met")):
        moved = rule_verdict.signed(made.with_thresholds(study, [made.rule.threshold + step]))
        assert (moved.verdict.status, moved.verdict.escape.total) == (status, 200)


def test_a_brought_rule_of_one_model_is_judged_and_offered_the_threshold_that_holds():
    study = blend.Study.of(
        blend.load(parts(rng := np.random.default_rng(0), rng.normal(3, 1, 600)))
    )
    study = rule_choice.with_brought_rule(study, one_model.draft(study))
    assert rule_verdict.signed(study).verdict.status == "not met"
    assert rule_verdict.signed(rule_verdict.at_proven_threshold(study)).verdict.status == "met"


def test_a_bad_lot_is_not_hidden_by_a_long_good_record(added, on_the_line):
    assert added(on_the_line, lot(1, 3000), max_escape=0.02).status == "met"
    assert added(on_the_line, lot(2, 50, escapes=2), max_escape=0.02).findings == ()
    assert added(on_the_line, lot(3, 50, escapes=12), max_escape=0.02).status == "not met"


def test_each_rule_has_its_own_ledger_and_a_shared_lot_shares_the_risk(added, on_the_line):
    def both(frame):
        return frame.assign(score2=frame["score"] + np.cos(np.arange(len(frame))) / 9)

    other = blend.fit(blend.load(both(lot(99, 20)), scores=["score2"]), threshold=4.5)
    assert added(on_the_line, both(lot(1, 100)), max_escape=0.02).verdict.escape.total == 100
    assert added(other, both(lot(2, 60)), max_escape=0.02).summary()["more_ng_needed"] == 89
    shared = added(other, both(lot(1, 100)), max_escape=0.02).summary()
    assert (shared["tp"], shared["tried"], shared["more_ng_needed"]) == (160, 2, 23)


def test_taking_out_a_lot_with_an_escape_is_another_try_and_is_told(on_the_line):
    study = rule_choice.with_opened_rule(
        blend.Study.of(blend.example("b")), rule := on_the_line.rule, "r"
    )
    study = study.choosing(spec=Spec(0.02))
    for seed, escapes in ((1, 3), (2, 0), (3, 0)):
        source = Source(f"lot{seed}.csv", csv_bytes(lot(seed, 200, escapes)))
        study = later_lots.with_lot_sources(study, rule, [source], adding=False)
    assert (
        rule_verdict.signed(later_lots.without_lot(study, study.lots[2].id)).verdict.tries.total
        == 1
    )
    found = rule_verdict.signed(later_lots.without_lot(study, study.lots[0].id)).verdict
    assert (found.status, found.escape.confidence) == ("met", 0.975)
    assert "1 lot was taken out" in verdict_text.headline(found)
    assert verdict_text.tone(found) == "warning" and "try: lot1.csv" in verdict_text.basis(found)


def test_a_study_counts_the_seeds_tried_and_no_seed_moves_the_proof_parts(run):
    words = "fit lot1.csv --method sum --tried 1 --max-escape 0.05 --out r.json --json"
    tried = [run(f"{words} --seed {seed} --study s.study")[1]["tried"] for seed in (0, 1, 2, 0)]
    assert tried == [1, 2, 3, 3]
    assert run(f"{words} --seed 5")[1] == run(words)[1]


def test_a_model_that_is_named_among_others_shares_the_risk(run):
    words = "fit lot1.csv --max-escape 0.05 --out r.json --json"
    assert run(f"{words} --score m1")[1]["tried"] == 3
    assert run(f"{words} --method single --use m1")[1]["tried"] > 3
    assert run(f"{words} --score m1 --tried 1")[1]["tried"] == 1


def test_a_saved_rule_compares_a_new_lot_with_those_that_it_carries(added, tmp_path):
    rule = blend.fit(lot(0, 200), threshold=4.5, max_escape=0.02, study=tmp_path / "own.study")
    worse = lot(1, 200, mean=7.5)
    own = blend.verify(rule, worse, study=tmp_path / "own.study").verdict
    elsewhere = added(rule, worse).verdict
    assert (own.status, own.escape.wrong) == (elsewhere.status, 0) == ("not shown", 0)
    assert elsewhere.escape.effect == pytest.approx(own.escape.effect, rel=0.1)


def test_a_better_lot_takes_no_verdict_away(added):
    rule = blend.fit(lot(0, 200, mean=4), max_escape=0.02)
    assert [added(rule, lot(n, 89, mean=mean)).status for n, mean in ((1, 5.5), (2, 4.6))] == [
        "met"
    ] * 2


def test_a_lot_that_comes_back_with_other_labels_withholds_met(added, on_the_line):
    first = lot(1, 200, n_ok=200)
    assert added(on_the_line, first, max_escape=0.02).status == "met"
    first.loc[380:, "label"] = "NG"
    found = added(on_the_line, first, max_escape=0.02).verdict
    assert found.status == "not shown" and "other label" in verdict_text.reasons(found)[0]


def test_an_old_review_rule_without_its_share_is_no_plain_success():
    rule = blend.open_rule(Path(__file__).parent / "rules/v1/b-review.json")
    study = blend.Study.of(blend.example("a"))
    found = rule_verdict.signed(rule_choice.with_opened_rule(study, rule, "old")).verdict
    assert (found.status, verdict_text.tone(found)) == ("met", "warning")
    assert "92% of them to a person" in blend.report(rule, blend.example("b"))


def test_a_move_waits_while_another_rule_is_looked_at(on_the_line):
    study = rule_choice.proved(blend.Study.of(blend.load(lot(0, 200))))
    study = rule_verdict.signed(study).with_thresholds(study, [3.21])
    study = rule_choice.with_chosen_rule(
        rule_choice.with_opened_rule(study, on_the_line.rule, "r"), "prove"
    )
    assert rule_verdict.signed(study).rule.threshold == 3.21
