"""Doing what the Sign-off page asks, impatiently, leads to one verdict everywhere."""

import numpy as np
from made import saved

import blend
from benchmarks.situations import parts


def test_lots_add_up_through_reloads_and_reach_the_report_and_the_rule(visit, tmp_path):
    rng = np.random.default_rng(3)
    first, second, third = (
        saved(tmp_path, f"{name}.csv", parts(rng, rng.normal(4, 1, n), 200, prefix=name))
        for name, n in (("first", 60), ("second", 50), ("third", 39))
    )
    tab = visit("data").upload(first).go("Sign-off")
    assert "Not proven" in tab.text() and "takes 89 more NG parts" in tab.text()
    assert "60 + 50 = 110 of 149" in tab.upload(second).upload(second).text()
    tab.press("Export", "tab").go("Threshold").go("Sign-off").page.reload()
    tab.open("sign_off").press("Next lot", "tab").upload(third)
    assert "Met: escapes at most 2%" in tab.text() and "60 + 50 + 39 = 149 of 149" in tab.text()
    assert sum(tab.counts().values()) == 749

    report = tab.download("Download the report", tmp_path).read_text("utf-8")
    assert "<strong>Met: " in report and "third.csv" in report
    rule = blend.open_rule(tab.download("Save the rule", tmp_path))
    assert (rule.proof.counts.tp, rule.threshold) == (149, tab.threshold())
    assert "takes 39 more NG parts" in tab.press("Remove this lot").text()
    assert "Met: " in tab.press("Undo").text() and "taken out" not in tab.text()
