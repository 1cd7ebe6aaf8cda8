"""The Compare page's advice, as the goal changes, and the rules that it hands on."""

import re

from made import line, saved

import blend


def test_the_advice_follows_the_goal_and_each_button_gives_its_own_rule(visit, tmp_path):
    tab = visit("data").upload(saved(tmp_path, "lot.csv", line(0, 600, 300).table())).go("Compare")
    assert "Use “smooth blend”" in tab.text() and "Bagged trees" not in tab.text()
    tab.select("Goal", "Escape limit")
    escapes = float(re.search(r"expect ([\d.]+)% escapes", tab.text())[1])
    assert escapes < 4

    rule = blend.open_rule(tab.download("Save the rule", tmp_path))
    assert rule.method == "smooth" and f"≥ {rule.threshold:g}," in tab.text()
    simple = re.findall(r"NG when (.*)", tab.text())[1]
    tab.page.get_by_role("button", name="Take it to sign-off").nth(1).click()
    assert f"A part is NG when {simple}" in tab.idle().text()
