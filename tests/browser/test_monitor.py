"""From a release to an alarm and a change of model, through reloads and Undo."""

import pytest
from made import saved
from test_change import retrained
from test_machine_labels import judged_by_itself, table
from test_monitoring import lot

import blend


def test_a_released_rule_is_watched_and_then_replaced(visit, tmp_path):
    first = retrained(1, old=5).drop(columns="new")
    days = [
        saved(
            tmp_path,
            f"day{n + 1}.csv",
            lot(n, shift=-0.7 * (n > 7)).rename(columns={"score": "old"}),
        )
        for n in range(10)
    ]
    tab = visit("data").upload(saved(tmp_path, "first.csv", first)).go("Sign-off")
    tab.press("Release it").press("watch the lots").upload(*days[:8])
    assert "No change in 8 lots" in tab.text()
    tab.press("Add lots").upload(*days[7:])
    assert "changed since day9" in tab.open("monitor").text() and "risks escapes" in tab.text()
    assert "No change in 8 lots" in tab.press("Undo").text()

    both = retrained(2, old=5, new=7, blind=3)
    tab.go("Data").upload(saved(tmp_path, "both.csv", both)).go("Monitor").press(
        "Change of model", "tab"
    )
    assert "newly escape: crack 3 of 8" in tab.text()
    assert "crack 3 of 8" in tab.download("Download the report", tmp_path).read_text("utf-8")
    assert (
        "The score new"
        in tab.press("Release the candidate").press("Release it anyway").open("monitor").text()
    )


@pytest.mark.slow
def test_a_lot_with_the_machines_own_verdicts_waits_for_an_answer(visit, tmp_path):
    tab = visit("data").upload(saved(tmp_path, "first.csv", table(0))).go("Sign-off")
    rule = blend.open_rule(tab.fill("Escape limit, %", 1).download("Save the rule", tmp_path))
    tab.press("Release it").press("watch the lots")
    assert "released without proof. Not proven" in tab.text()
    tab.go("Sign-off").press("Add a lot").upload(saved(tmp_path, "day.csv", judged_by_itself(rule)))
    assert "looks like the machine's own verdict" in tab.open("sign_off").text()
    assert "Not counted yet: day.csv" in tab.text() and "Met:" not in tab.text()
    assert "machine's own verdict" not in tab.press("Choose").text()
