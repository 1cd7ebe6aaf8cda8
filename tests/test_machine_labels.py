"""A machine's own verdicts, under the heading that had the truth, are never evidence."""

import numpy as np
import pytest
from made import line, saved

import blend


def table(seed):
    data = line(seed, 500, 300).table()
    return data.assign(id=f"{seed}-" + data["id"]).rename(columns={"label": "判定"})


def judged_by_itself(rule, seed=1):
    lot = table(seed)
    return lot.assign(判定=blend.apply(rule, lot).table()["verdict"].astype(str))


@pytest.fixture(scope="module", params=["single", "sum", "smooth"])
def rule(request):
    return blend.fit(table(0), request.param, max_escape=0.3).rule


def test_verify_and_change_ask(rule, tmp_path):
    lot = judged_by_itself(rule)
    assert blend.verify(rule, blend.load(lot, label="判定")).counts.errors == 0
    for given in (lot, saved(tmp_path, "day.csv", lot)):
        with pytest.raises(blend.InputError, match="machine's own verdict"):
            blend.verify(rule, given)
        with pytest.raises(blend.InputError, match="machine's own verdict"):
            blend.change(rule, "m1", given)


def test_a_dataset_that_was_loaded_without_the_rule_is_asked_about_too():
    rule = blend.fit(table(0), "sum", max_escape=0.3).rule
    with pytest.raises(blend.InputError, match="machine's own verdict"):
        blend.verify(rule, blend.load(judged_by_itself(rule)))


def test_the_command_takes_the_users_word(rule, run, tmp_path):
    rule.save("rule.json")
    saved(tmp_path, "day.csv", judged_by_itself(rule))
    code, _, said = run("verify rule.json day.csv --language ja")
    assert code == 2 and '--label "判定"' in said
    assert run("verify rule.json day.csv --label 判定")[0] == 0
    assert run("apply rule.json day.csv --out out.csv")[0] == 0


def test_monitor_watches_such_a_lot_and_takes_only_true_labels_for_an_audit(rule, tmp_path):
    for lot, audited in ((judged_by_itself(rule), False), (table(1), True)):
        for given in (lot, saved(tmp_path, "day.csv", lot)):
            result = blend.monitor(rule, given)
            assert sum(each.parts for each in result.lots) == 800
            assert (result.verdict is not None) == audited
            assert any(each.code == "own_verdict" for each in result.findings) != audited


def test_a_test_file_is_asked_about():
    lot = table(1)
    lot["判定"] = np.where(lot["m0"] > lot["m0"].median(), "NG", "OK")
    with pytest.raises(blend.InputError, match="machine's own verdict"):
        blend.compare(table(0), test=lot)


def test_a_rule_that_is_perfect_on_its_own_parts_still_gets_its_report():
    own = table(0)
    own["m0"] += 1000 * (own["判定"] == "NG")
    rule = blend.fit(blend.load(own, label="判定"), "single", max_escape=0.05).rule
    assert "Met: escapes at most 5%" in blend.report(rule, own)
