import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from made import curve, pairwise_auc, scores
from scipy import stats
from sklearn import metrics

from blend import InputError
from blend.roc import binomial, delong
from blend.roc.confusion import Confusion
from blend.roc.curve import Curve
from blend.roc.gaps import between
from blend.roc.goals import Goal, Line
from blend.roc.pairs import count_pairs
from blend.study.draft import Dial
from blend.views import curves, live


def labelled(ok, ng):
    return np.arange(len(ok) + len(ng)) >= len(ok), np.array([*ok, *ng])


@given(scores, scores)
def test_areas_agree_with_counting_and_scikit_learn(ok, ng):
    found, (y, s) = curve(ok, ng), labelled(ok, ng)
    assert found.auc == pytest.approx(pairwise_auc(ok, ng))
    assert found.average_precision == pytest.approx(metrics.average_precision_score(y, s))
    assert found.partial_auc(0.3) == pytest.approx(metrics.roc_auc_score(y, s, max_fpr=0.3))


@given(scores, scores)
def test_the_pair_counter_is_exact(rare, common):
    counted = count_pairs(
        np.array([rare]), np.array(common), np.zeros((1, len(common))), np.array([0])
    )
    assert counted[0] == round(2 * len(rare) * len(common) * pairwise_auc(rare, common))


def test_the_pair_counter_takes_a_constant_class_of_any_value():
    for value in np.random.default_rng(0).normal(size=200):
        rare = np.array([[value - 1, value, value + 1]])
        assert count_pairs(rare, np.full(5, value), np.zeros((1, 5)), np.array([0]))[0] == 15


@pytest.mark.parametrize("share", [0.01, 0.5])
@pytest.mark.parametrize(
    "shape", [np.positive, np.round, lambda x: np.exp(9 * x), lambda x: -np.exp(-9 * x)]
)
def test_the_pair_counter_is_exact_on_many_parts(share, shape):
    rng = np.random.default_rng(0)
    y = rng.random(30_000) < share
    s = shape(rng.normal(y * 1.0))
    s[:2] = -1e250, 1e250
    counted = count_pairs(s[y][None], s[~y], np.zeros((1, (~y).sum())), np.array([0]))[0]
    assert 1 - counted / (2 * y.sum() * (~y).sum()) == pytest.approx(
        metrics.roc_auc_score(y, s), abs=1e-13
    )


GOALS = {
    Goal(): lambda c: c.fn / c.n_ng + c.fp / c.n_ok,
    Goal("f1"): lambda c: -c.f1,
    Goal("escape"): lambda c: c.fp + 1e6 * c.fn,
    Goal("overkill"): lambda c: c.fn + 1e6 * c.fp,
    Goal("escape", 0.25): lambda c: c.fp + 1e6 * (c.escape_rate > 0.25),
    Goal("overkill", 0.25): lambda c: c.fn + 1e6 * (c.overkill_rate > 0.25),
    Goal("cost", line=Line(0.02, 50, 3)): lambda c: (
        0.02 * 50 * c.escape_rate + 0.98 * 3 * c.overkill_rate
    ),
}


@pytest.mark.parametrize("goal", GOALS, ids=lambda goal: goal.name)
@given(ok=scores, ng=scores)
def test_a_goal_finds_the_best_of_all_thresholds_and_reads_back(goal, ok, ng):
    (y, s), loss = labelled(ok, ng), GOALS[goal]
    typed = float(str(curve(ok, ng).threshold(goal)))
    best = min(loss(Confusion.of(s >= t, y)) for t in [*s, np.inf])
    assert np.isfinite(typed)
    assert loss(Confusion.of(s >= typed, y)) == pytest.approx(best)


@pytest.mark.parametrize(
    ("below", "above", "expected"),
    [(0.19, 0.22, 0.2), (1, 2, 1.5), (-3, 4, 0), (0.99991, 0.99996, 0.99994), (90, 115, 100)],
)
def test_a_threshold_is_short_and_near_the_middle(below, above, expected):
    assert between(below, above) == expected


@given(scores, scores)
def test_delong_variance_agrees_with_its_definition(ok, ng):
    ok, ng = [*ok, 1.0], [*ng, 2.0]
    wins = (np.array(ng)[:, None] > ok) + (np.array(ng)[:, None] == ok) / 2
    expected = wins.mean(1).var(ddof=1) / len(ng) + wins.mean(0).var(ddof=1) / len(ok)
    y, s = labelled(ok, ng)
    assert delong.variance(curve(ok, ng)) == pytest.approx(expected, abs=1e-14)
    assert delong.Placements.of(s, y).ok == pytest.approx(wins.mean(0))
    assert delong.Placements.of(s, y).ng == pytest.approx(wins.mean(1))


@given(st.integers(0, 40), st.integers(1, 300))
def test_rate_intervals_are_clopper_pearson(count, more):
    expected = stats.binomtest(count, count + more).proportion_ci(method="exact")
    assert binomial.interval(count, count + more) == pytest.approx(tuple(expected), abs=1e-9)


def test_sample_sizes_and_the_umbrella_order_statistic():
    assert binomial.upper_bound(0, 25, 0.95) == pytest.approx(0.113, abs=5e-4)
    assert [binomial.more_needed(0, 0, r, 0.95) for r in (0.05, 0.02, 0.01, 0.001)] == [
        59,
        149,
        299,
        2995,
    ]
    allowed = binomial.most_allowed(1000, 0.02, 0.95)
    assert stats.binom.cdf(allowed, 1000, 0.02) <= 0.05 < stats.binom.cdf(allowed + 1, 1000, 0.02)
    assert binomial.most_allowed(148, 0.02, 0.95) == -1


def test_shipped_ppm():
    # Of a million parts, 10,000 are bad and 500 of those ship, with 891,000 good ones.
    assert Line(0.01, 1, 1).shipped_ppm(0.05, 0.1) == pytest.approx(1e6 * 500 / 891_500)


def test_a_limit_given_in_percent_is_refused():
    with pytest.raises(
        InputError, match=r"fraction from 0 to 1, such as 0\.02 for 2%, but it is 2"
    ):
        Goal("escape", 2)


@given(scores, scores)
def test_the_slider_reaches_every_count_of_a_small_sample(ok, ng):
    found, (y, s) = curve(ok, ng), labelled(ok, ng)
    table = live.counts_at(found, live.positions(found), Confusion())
    counted = [Confusion.of(s >= t, y) for t in table["t"]]
    assert [(c.tp, c.fp) for c in counted] == list(zip(table["tp"], table["fp"], strict=True))
    assert set(counted) == {Confusion.of(s >= t, y) for t in [*s, np.inf]}


def many(n_ok, n_ng):
    rng = np.random.default_rng(0)
    return Curve(np.sort(rng.normal(size=n_ok)), np.sort(rng.normal(3, 1, n_ng)))


def test_the_slider_stops_at_each_lowest_ng_and_highest_ok_score():
    found = many(200_000, 5000)
    tp, fp = found.flagged(live.positions(found))
    assert set(range(300)) <= set(5000 - tp) & set(fp)


def test_what_the_browser_gets_does_not_grow():
    def sent(curve):
        return len(live.view(Dial("key", curve, (0.0,), "goal", None), "s", {}, banded=True))

    assert sent(many(1_000_000, 50_000)) < 1.15 * sent(many(20_000, 5000))


def test_few_ng_parts_stay_visible_and_a_wild_score_does_not_flatten_the_plot():
    found = many(100_000, 20)
    figure = curves.histogram(Curve(found.ok, np.append(found.ng, 1e9)), "s")
    ok, ng = (trace["y"] for trace in figure["data"] if trace["type"] == "bar")
    assert ng.max() > ok.max() > 0.02
    assert figure["layout"]["xaxis"]["range"][1] < 10
    assert "1 beyond the axis" in figure["layout"]["xaxis"]["title"]["text"]
