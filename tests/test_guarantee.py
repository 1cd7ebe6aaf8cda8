"""`met` on the data that factories really have, and what the verdict then says."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import blend
from benchmarks.situations import SITUATIONS, parts, shifted, study, three_models
from blend.views import verdict_text

FEWER_STUDIES = {
    "auto": 4,
    "blank": 4,
    "requested": 4,
    "seeds": 8,
    "until one": 8,
    "Collecting": 5,
    "Boosted": 8,
    "five": 25,
}
WORKED_OUT_BELOW = ("seeds", "until one")
"""Simulating these takes long, so the usual run works out their risk exactly."""


def marked(name):
    is_slow = any(word in name for word in WORKED_OUT_BELOW)
    return pytest.param(name, marks=[pytest.mark.slow] if is_slow else [])


@pytest.mark.parametrize("name", [*map(marked, SITUATIONS)])
def test_met_is_wrong_no_more_often_than_promised(name):
    studies = next((n for word, n in FEWER_STUDIES.items() if word in name), 50)
    met, wrong = np.sum([study(name, seed) for seed in range(studies)], axis=0)
    assert wrong <= stats.binom.ppf(0.99, studies, 0.05) < studies
    if name.startswith("Clean") or "like lots" in name or "requested" in name:
        assert met >= stats.binom.ppf(0.01, studies, 0.9)


def test_seeds_that_are_tried_in_turn_share_the_risk(tmp_path):
    data = blend.load(three_models(np.random.default_rng(0), 600, 600))
    for seeds in (1, 2, 3, 4):
        settings, path = blend.Settings(seed=seeds), tmp_path / "s.study"
        found = blend.fit(data, "linear", settings, max_escape=0.1, tried=1, study=path).verdict
        n, risk = found.escape.total, 0.05 / seeds
        allowed = np.flatnonzero(stats.binom.cdf(np.arange(n), n, 0.1) <= risk)[-1]
        assert found.status == "met" and found.escape.wrong <= allowed
        assert found.escape.high == pytest.approx(stats.beta.isf(risk, allowed + 1, n - allowed))


def test_adding_lots_until_one_passes_keeps_to_the_risk(tmp_path):
    """Finds the fewest escapes that withhold Met at each look, and sums the ways to stay below."""
    rng, size, limit = np.random.default_rng(0), 150, 0.02
    rule = blend.fit(parts(rng, rng.normal(3, 1, 20)), threshold=0.0)
    # Nearly the same values in each lot, and no trend, so that only the counts speak.
    ladder = stats.norm.ppf(np.arange(1, size + 1) / (size + 1), 3)
    ladder = np.append(ladder[::-2], ladder[::2])
    path, kept, fewest = tmp_path / "s.study", None, 0
    going_on, risks = np.array([1.0]), []
    for look in range(6):
        for escapes in range(size):
            path.write_bytes(kept) if kept else path.unlink(missing_ok=True)
            scores = np.where(ladder < np.sort(ladder)[escapes], -0.2, ladder)
            scores += rng.uniform(-0.1, 0.1, size)
            lot = parts(rng, scores, 5, prefix=f"L{look}-")
            found = blend.verify(rule, lot, max_escape=limit, study=path).verdict
            assert (found.escape.total, found.escape.doubt) == (size * (look + 1), "")
            if found.status != "met":
                break
        kept, fewest = path.read_bytes(), fewest + escapes
        going_on = np.convolve(going_on, stats.binom.pmf(np.arange(size + 1), size, limit))
        risks.append(going_on[:fewest].sum())
        going_on[:fewest] = 0
    assert risks[0] == pytest.approx((1 - limit) ** size) and risks[0] < sum(risks) <= 0.05


def test_lots_that_show_no_sign_of_differing_cost_no_parts():
    def met(seed):
        rng = np.random.default_rng(seed)
        frame = parts(rng, rng.normal(3, 1, 149), lot=np.arange(149) % 6)
        return blend.fit(frame, max_escape=0.02).verdict.status == "met"

    assert sum(map(met, range(60))) >= 50


def test_what_the_rules_own_lots_showed_goes_with_it(tmp_path):
    rng = np.random.default_rng(0)
    scores, lots = shifted(rng, 600, 10, 0.4)
    new = parts(rng, rng.normal(4, 1, 300), prefix="N")
    for marked, status in (({}, "met"), ({"lot": lots}, "not shown")):
        blend.fit(parts(rng, scores, **marked), threshold=0.0).save(tmp_path / "rule.json")
        found = blend.verify(tmp_path / "rule.json", new, max_escape=0.02)
        assert (found.status, found.verdict.escape.wrong) == (status, 0)
    assert "further lots" in " ".join(verdict_text.reasons(found.verdict))


def test_lots_that_differ_far_from_the_threshold_cost_nothing():
    rng = np.random.default_rng(0)
    scores, lots = shifted(rng, 200, 5)
    near, far = (blend.fit(parts(rng, scores + up, lot=lots), max_escape=0.02) for up in (0, 15))
    assert (near.verdict.status, far.verdict.status) == ("not shown", "met")


@pytest.mark.parametrize(
    ("lots", "said"),
    [
        (4, "from 4 lots, so the verdict covers only lots like these"),
        (12, "12 lots, and the verdict covers future lots"),
    ],
)
def test_the_verdict_says_how_many_lots_it_rests_on(lots, said):
    rng = np.random.default_rng(0)
    found = blend.fit(parts(rng, rng.normal(3, 1, 600), lot=np.arange(600) % lots), max_escape=0.02)
    assert found.summary()["lots"] == lots and said in found.summary()["basis"]


DAYS = pd.date_range("2026-01-25", periods=600, freq="h")
ORDERS = {
    "rows": lambda frame: frame,
    "ids of a file sorted by score": lambda frame: frame.sort_values("score"),
    "lots": lambda frame: frame.assign(lot=[f"L{n % 600 // 50}" for n in range(1200)]),
    "a time": lambda frame: frame.assign(timestamp=np.tile(DAYS.astype(str), 2)),
    "German dates": lambda frame: frame.assign(Datum=np.tile(DAYS.strftime("%d.%m.%Y"), 2)),
    "US dates": lambda frame: frame.assign(date=np.tile(DAYS.strftime("%m/%d/%Y"), 2)),
}


@pytest.mark.parametrize("order", ORDERS)
def test_a_trend_toward_passing_withholds_met_and_one_away_from_it_does_not(order):
    for fall, doubt in ((0.9, "trend"), (-0.9, "")):
        rng = np.random.default_rng(0)
        frame = ORDERS[order](parts(rng, rng.normal(3 - fall * np.linspace(0, 1, 600))))
        frame = frame.sample(frac=1, random_state=0) if len(frame.columns) > 3 else frame
        found = blend.fit(frame, max_escape=0.05).verdict
        assert (found.escape.doubt, found.status == "met") == (doubt, not doubt)


def test_an_order_that_is_no_time_is_no_trend():
    rng = np.random.default_rng(0)
    kinds = np.repeat(["crack", "dent", "stain"], 200)
    frame = parts(rng, rng.normal(np.repeat([6, 4, 3], 200)))
    assert blend.fit(frame, max_escape=0.02).verdict.status == "not shown"
    for data in (
        frame.assign(defect=np.tile(kinds, 2)),
        frame.assign(id=np.tile(kinds, 2) + "/" + frame["id"]),
        frame.drop(columns="id").sort_values("score", ascending=False),
        blend.load(frame, time=""),
    ):
        assert blend.fit(data, max_escape=0.02).verdict.status == "met"


def test_evaluate_counts_every_part_that_the_model_scores():
    rng = np.random.default_rng(0)
    frame = parts(rng, rng.normal(3, 1, 600))
    gapped = frame.assign(score2=np.where(frame["score"] < 1.5, np.nan, rng.normal(size=1200)))
    found, alone = (blend.evaluate(f, max_escape=0.02, confidence=0.95) for f in (gapped, frame))
    ng = frame["score"][frame["label"] == "NG"]
    assert (ng < found.models[0].threshold).sum() <= 6 and found.models[0].shown
    assert found.models[0].threshold == alone.models[0].threshold


@pytest.mark.parametrize(
    ("mean", "more", "said", "tone"),
    [
        (9, {}, "It rejects 0% of the good parts.", "good"),
        (0.8, {}, "It rejects 9", "warning"),
        (1.5, {"max_overkill": 0.02, "review": True}, "to a person", "warning"),
    ],
)
def test_the_price_is_in_the_headline(mean, more, said, tone):
    rng = np.random.default_rng(1)
    data = blend.load(parts(rng, rng.normal(mean, 1, 600)))
    made = blend.fit(data, max_escape=0.02, **more)
    headline = verdict_text.headline(made.verdict)
    assert headline.startswith("Met") and said in headline
    assert f'data-tone="{tone}">\n  <strong>{headline}' in blend.report(made, data)


def test_a_report_that_is_not_proven_says_within_nowhere_and_warns_of_no_chance():
    rng = np.random.default_rng(0)
    data = blend.load(parts(rng, rng.normal(3, 1, 400), lot=np.arange(400) % 20))
    made = blend.fit(data, threshold=np.sort(data.scores["score"][data.ng])[7], max_escape=0.02)
    body = blend.report(made, data).split("<script>")[0]
    assert "Not proven" in body and "within" not in body and "clearly over" not in body


def test_a_trend_that_chance_may_explain_costs_a_margin_and_not_the_verdict():
    rng = np.random.default_rng(0)
    noise = rng.normal(size=600)
    time = np.linspace(-0.5, 0.5, 600)
    noise -= time * np.polyfit(time, noise, 1)[0]
    flat, sloped = (
        blend.fit(parts(rng, 3 + noise - fall * time), max_escape=0.02) for fall in (0, 0.35)
    )
    assert sloped.verdict.status == "met" and "as long again" in sloped.summary()["basis"]
    assert sloped.rule.threshold < flat.rule.threshold - 0.35
