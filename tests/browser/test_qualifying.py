"""Variants, a limit by type and repeats, each carried impatiently to the saved rule."""

import pytest
from made import counted, saved
from test_repeatability import TABLE

import blend


def test_variants_and_a_type_limit_reach_the_rule_and_the_report(visit, tmp_path):
    table = blend.example("variants").table()
    tab = visit("data").upload(saved(tmp_path, "press 4.csv", table)).go("Threshold")
    assert "differ by variant" in tab.text()
    tab.page.get_by_text("Threshold per variant", exact=True).click()
    tab.idle().select("Variant to move", "cover").fill("Typed value", 0.5).open("")
    path = tab.download("Save the rule", tmp_path)
    cuts = blend.open_rule(path).formula.at(0)
    assert path.name == "press-4-rule.json" and cuts["cover"] == 0.5
    flagged = table["camera"] >= table["variant"].astype(str).map(cuts)
    assert tab.counts() == counted(table["label"] == "NG", flagged)

    tab.go("Sign-off").press("By type").choose("Defect types or severities", "crack")
    assert "crack: none of the" in tab.text()
    tab.press("Report fields").page.get_by_label("Document number").fill("QA-17")
    report = tab.download("Download the report", tmp_path).read_text("utf-8")
    assert "QA-17" in report and "an observation, not a guarantee" in report


@pytest.mark.slow
def test_the_offered_band_ends_the_flips(visit, tmp_path):
    tab = visit("data").upload(saved(tmp_path, "runs.csv", TABLE)).go("Sign-off")
    tab.fill("Escape limit, %", 30).press("Repeatability", "tab").press("Use that band")
    assert "None of 50 parts changed" in tab.text()
    rule = blend.open_rule(tab.download("Save the rule", tmp_path))
    assert rule.review_from is not None and blend.repeatability(rule, TABLE).table().empty
