"""Work outlives the connection, the server and the computer, and stays its owner's."""

import json
import re
import subprocess
import sys
import time

import pytest
from made import line, saved
from playwright.sync_api import expect

import blend
from blend.study.store.saved_studies import SavedStudies


def on_disk(folder, visitor, threshold):
    def is_saved():
        studies = SavedStudies(folder / "studies", 1)
        entries = studies.recent(visitor)
        return threshold in studies.reopen(visitor, entries[0].key).study.edits.thresholds.values()

    deadline = time.monotonic() + 30
    while not is_saved():
        assert time.monotonic() < deadline, threshold
        time.sleep(0.05)
    time.sleep(0.3)


@pytest.mark.slow
def test_after_a_kill_the_tab_comes_back_as_it_was(visit, serve, tmp_path):
    folder, path = tmp_path / "kept", saved(tmp_path, "mine.csv", line(0, 600, 400).table())
    with serve(BLEND_DATA_DIR=str(folder)) as url:
        tab = visit("data", url).upload(path).go("Sign-off").fill("Escape limit, %", 4)
        verdict, rule = (
            tab.page.locator(".blend-say:has(strong)").inner_text(),
            tab.download("Save the rule", tmp_path),
        )
        tab.go("Threshold").select("Model", "m1").press("All models", "tab").fill(
            "Typed value", 7.654
        )
        on_disk(folder, tab.page.evaluate("localStorage['blend visitor']"), 7.654)
        url.kill()
    with serve(port=url.port, BLEND_DATA_DIR=str(folder)):
        # The tab is not reloaded.
        tab.page.wait_for_function(
            "(old) => sessionStorage.blend !== old", arg=tab.page.evaluate("sessionStorage.blend")
        )
        assert (tab.idle().threshold(), tab.value("Model")) == (7.654, "m1")
        assert "Paired DeLong" in tab.text()
        assert (
            json.loads(tab.download("Save the rule", tmp_path / "later").read_text())["threshold"]
            == 7.654
        )
        assert tab.press("Undo").threshold() != 7.654
        assert tab.open("sign_off").page.locator(".blend-say:has(strong)").inner_text() == verdict

        # Another visitor has nothing of this, and opens the rule with no data at all.
        other = visit("data", url).press("Recent studies", "radio")
        assert "mine.csv" not in other.text() and "No study is saved" in other.text()
        other.go("Sign-off").select("Rule", "A saved rule").upload(rule)
        assert other.page.locator(".blend-say:has(strong)").inner_text() == verdict
        assert "A part is NG when" in other.text() and "only a built-in example" in other.text()
        exported = other.press("Export", "tab").download(re.compile("Download$"), tmp_path)
        assert exported.read_bytes() == blend.export(rule, "python")
        for each in (tab, other):
            each.page.goto("about:blank")


@pytest.mark.slow
def test_a_download_works_after_the_session_has_expired(visit, serve, browser, tmp_path):
    with serve(
        STREAMLIT_SERVER_DISCONNECTED_SESSION_TTL="1",
        BLEND_SAVE="off",
        BLEND_DATA_DIR=str(tmp_path / "none"),
    ) as url:
        tab, online, sockets = visit("data", url), [True], []

        def relay(socket):
            if online[0]:
                sockets.append((socket, socket.connect_to_server()))
            else:
                socket.close()

        tab.page.route_web_socket("**/stream", relay)
        tab.open().fill("Typed value", 3.21)
        token, online[0] = tab.page.evaluate("sessionStorage.blend"), False
        for socket in sockets[-1]:
            socket.close()
        tab.page.wait_for_timeout(2500)
        online[0] = True
        tab.page.wait_for_function("(old) => sessionStorage.blend !== old", arg=token)
        assert (
            json.loads(tab.idle().download("Save the rule", tmp_path).read_text())["threshold"]
            == 3.21
        )
        assert not (tmp_path / "none").exists()
        tab.page.goto("about:blank")


@pytest.mark.slow
def test_recent_studies_are_reopened_and_deleted(visit, tmp_path):
    tab = visit("data").upload(saved(tmp_path, "first.csv", line().table()))
    tab.go("Threshold").fill("Typed value", 7.5).go("Data")
    tab.upload(saved(tmp_path, "second.csv", line(1).table())).press("Recent studies", "radio")
    assert (
        "first.csv: 150 OK" in tab.press("Open").text() and tab.go("Threshold").threshold() == 7.5
    )
    tab.go("Data").press("Delete").press("Delete for good")
    assert "first.csv" not in tab.text() and "second.csv" in tab.text()
    assert "first.csv" not in tab.press("Undo").open("data").text()

    tab.page.get_by_text("Save as I work").click()
    tab.idle().press("Your files", "radio").upload(saved(tmp_path, "third.csv", line(2).table()))
    assert "third.csv\n" not in tab.press("Recent studies", "radio").text()
    expect(tab.page.get_by_text("Nothing new is saved")).to_be_visible()


@pytest.mark.slow
def test_one_study_gives_one_verdict_on_the_page_and_the_command_line(visit, tmp_path):
    def command(*words):
        done = subprocess.run(
            [sys.executable, "-m", "blend", *words, "--json"],
            cwd=tmp_path,
            check=True,
            capture_output=True,
        )
        return json.loads(done.stdout)

    tab = visit("data").upload(saved(tmp_path, "lot.csv", line(0, 900, 500).table())).go("Sign-off")
    tab.select("Method", "Linear weights").fill("Escape limit, %", 5)
    rule, study = (
        tab.download("Save the rule", tmp_path),
        tab.download("Download the study", tmp_path),
    )
    made = command("fit", study, "--out", "again.json")
    assert (tmp_path / "again.json").read_bytes() == rule.read_bytes() and study.name == "lot.study"
    assert made["status"] == "met" and f"at most {made['escape_high']:.2%}" in tab.text()

    made = command(
        "fit",
        study,
        "--method",
        "sum",
        "--max-escape",
        "0.1",
        "--out",
        "sum.json",
        "--study",
        study,
    )
    other = visit("data").upload(study).go("Sign-off")
    assert other.threshold() == made["threshold"] and "Met: escapes at most 10%" in other.text()
    study.write_bytes(study.read_bytes()[:5000])
    assert (
        "is damaged" in other.go("Data").upload(study).text() and "lot.csv: 900 OK" in other.text()
    )
