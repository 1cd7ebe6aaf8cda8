"""What a verdict may still claim once a hand or a drift has moved threshold and scores apart."""

import numpy as np
import pytest
from scipy import stats

import blend
from benchmarks.situations import parts
from blend.rules.record import Spec
from blend.study.sign_off import rule_choice, rule_verdict


def upper_bound(wrong, total, risk):
    return stats.beta.isf(risk, wrong + 1, total - wrong)


def moved(study, threshold):
    return rule_verdict.signed(rule_verdict.signed(study).with_thresholds(study, [threshold]))


@pytest.mark.parametrize(
    ("step", "n_ng", "n_ok"), [(0, 300, 400), (0.5, 0, 400), (-0.5, 300, 0)], ids=str
)
def test_a_saved_rules_counts_go_for_the_class_that_its_threshold_has_moved_toward(
    step, n_ng, n_ok
):
    rng = np.random.default_rng(0)
    own = parts(rng, rng.normal(7, 1, 300), 400)
    rule = blend.fit(own, threshold=3.5, max_escape=0.05, max_overkill=0.05).rule
    other = blend.load(parts(rng, rng.normal(7, 1, 10), prefix="N").rename(columns={"score": "x"}))
    study = rule_choice.with_opened_rule(blend.Study.of(other), rule, "rule.json")
    found = (moved(study, 3.5 + step) if step else rule_verdict.signed(study)).verdict
    assert (found.escape.total, found.overkill.total) == (n_ng, n_ok)
    assert found.status == ("not shown" if step else "met")


def test_two_limits_share_the_risk_at_a_threshold_that_a_hand_has_picked():
    rng = np.random.default_rng(0)
    frame = parts(rng, rng.normal(5, 1, 300), 400)
    limits = Spec(max_escape=0.05, max_overkill=0.05)
    study = rule_choice.with_limits(blend.Study.of(blend.load(frame)), limits)
    found = moved(rule_choice.proved(study), 2.5).verdict
    escapes, overkills = (frame["score"][:300] < 2.5).sum(), (frame["score"][300:] >= 2.5).sum()
    assert (found.escape.high, found.overkill.high) == pytest.approx(
        (upper_bound(escapes, 300, 0.025), upper_bound(overkills, 400, 0.025))
    )


def test_they_share_it_too_for_a_band_that_was_drawn_on_the_rules_own_parts():
    rng = np.random.default_rng(0)
    data = blend.load(parts(rng, rng.normal(2, 1, 300), 400))
    study = rule_choice.with_opened_rule(blend.Study.of(data), blend.fit(data).rule, "rule.json")
    limits = Spec(max_escape=0.05, max_overkill=0.05)
    signed = rule_verdict.signed(rule_choice.with_limits(study, limits, review=True))
    assert signed.rule.review_from is not None
    assert signed.rule.proof.confidence == pytest.approx(0.975)


def test_they_share_it_too_at_a_threshold_that_an_earlier_lot_has_set(tmp_path):
    rng, path = np.random.default_rng(0), tmp_path / "s.study"
    limits = {"max_escape": 0.05, "max_overkill": 0.05}
    made = blend.fit(parts(rng, rng.normal(6, 1, 20)), study=path, **limits)
    for lot in "AB":
        blend.verify(made, parts(rng, rng.normal(6, 1, 100), prefix=lot), study=path)
    signed = rule_verdict.signed(blend.Study.open(path))
    assert signed.set_by_lots and signed.verdict.escape.total == 220
    assert signed.rule.proof.confidence == pytest.approx(0.975)


def sinking(ng_fall, ok_fall):
    """The fit on 600 parts of each class, whose scores fall by exactly so much over time."""
    rng, time = np.random.default_rng(0), np.linspace(-0.5, 0.5, 600)
    ng, ok = (noise - time * np.polyfit(time, noise, 1)[0] for noise in rng.normal(size=(2, 600)))
    frame = parts(rng, ng).assign(score=np.append(3 + ng - ng_fall * time, ok - ok_fall * time))
    return blend.fit(frame, max_escape=0.02)


def test_the_good_parts_show_a_drift_that_the_ng_parts_only_hint_at():
    # A fall of one standard deviation over 600 parts is sqrt(600 / 12), or 7, standard errors.
    alone, along, surely, against = (sinking(0.17, fall) for fall in (0, 0.6, 1.2, -1.2))
    assert alone.verdict.status == along.verdict.status == against.verdict.status == "met"
    assert against.rule.threshold == pytest.approx(alone.rule.threshold, abs=0.05)
    # The margin is one and a half times the fall, and a tenth more at most.
    assert alone.rule.threshold - along.rule.threshold == pytest.approx(1.5 * 0.6, rel=0.25)
    assert (surely.verdict.status, surely.verdict.escape.doubt) == ("not shown", "trend")
