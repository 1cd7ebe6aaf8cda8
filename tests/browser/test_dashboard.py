import subprocess
import sys

import made
import numpy as np
import pandas as pd
import pytest
from made import line, saved
from playwright.sync_api import expect
from sklearn.metrics import roc_auc_score

import blend


def counted(ng, scores, threshold):
    return made.counted(ng, scores >= threshold)


def test_the_main_job_on_a_real_file(visit, shared):
    path = shared / "reference/rocr_hiv.csv"
    table = pd.read_csv(path)
    ng, tab = table["label"] == 1, visit("data")
    tab.upload(path).select("NG value", "1").go("Threshold")
    page, before = tab.page, tab.counts()

    box = page.get_by_role("slider", name="Threshold").bounding_box()
    page.mouse.move(box["x"] + box["width"] * 0.5, box["y"] + box["height"] / 2)
    page.mouse.down()
    seen = []
    for share in (0.3, 0.6, 0.85):
        page.mouse.move(box["x"] + box["width"] * share, box["y"] + box["height"] / 2, steps=3)
        seen.append(tab.counts())
        assert seen[-1] == counted(ng, table["svm"], tab.threshold())
    assert before != seen[0] != seen[1] != seen[2]
    page.mouse.up()
    moved = tab.idle().threshold()

    tab.go("Combine").click_at("heatmap", 0.3, 2.2)
    data = blend.load(path, ng="1")
    scores = blend.search(data, "linear").candidates.formula(2, 21).score(data.scores)
    for _ in ("clicked", "refreshed"):
        expect(page.get_by_text(f"Blend (AUC {roc_auc_score(ng, scores):.4f})")).to_be_visible()
        assert "0.3 × " in tab.text() and "Held-out AUC" in tab.text()
        assert tab.counts() == counted(ng, scores, tab.threshold())
        tab.open("combine")
    assert tab.go("Threshold").threshold() == moved


def test_every_way_to_move_the_threshold(visit, tmp_path):
    tab, data = visit(), blend.example("b")
    page, scores = tab.page, data.scores["model2"]
    assert "AUC 0.6864" in tab.text() and "best balance (Youden)" in tab.text()

    def pixel(panel, x, y):
        return page.locator(f".plot.{panel} .js-plotly-plot").evaluate(
            """(chart, [x, y]) => {
                const {xaxis: a, yaxis: b, _size: s} = chart._fullLayout;
                const box = chart.getBoundingClientRect();
                return [box.left + s.l + a.l2p(x), box.top + b._offset + b.l2p(y)];
            }""",
            [x, y],
        )

    page.mouse.move(*pixel("histogram", 2.6, 0.05))
    page.mouse.down()
    page.mouse.move(*pixel("histogram", 3.6, 0.05), steps=4)
    assert tab.threshold() == pytest.approx(3.6, abs=0.05)
    assert tab.counts() == counted(data.ng, scores, 3.6)
    assert page.locator(".zone.flagged").bounding_box()["x"] == pytest.approx(
        pixel("histogram", tab.threshold(), 0)[0], abs=1
    )
    page.mouse.up()

    page.mouse.click(*pixel("roc", 0.4, 0.66))
    assert tab.counts() == {"tn": 15, "fp": 10, "fn": 9, "tp": 16}
    marker = page.locator(".marker.flagged").bounding_box()
    assert [marker["x"] + 8, marker["y"] + 8] == pytest.approx(pixel("roc", 0.4, 0.64), abs=1)

    before = tab.threshold()
    for _ in range(5):
        page.keyboard.press("ArrowRight")
    assert tab.idle().threshold() > before and "set by hand" in tab.text()

    assert tab.fill("Typed value", "1,6001").counts() == counted(data.ng, scores, 1.6001)
    assert tab.threshold() == 1.6001
    escaped = pd.read_csv(tab.download("Download escapes", tmp_path))
    assert escaped["part"].tolist() == ["ng24.png", "ng23.png", "ng22.png", "ng25.png"]

    assert tab.select("Goal", "No overkill").counts()["fp"] == 0
    page.get_by_role("button", name="Play").click()
    expect(page.locator(".goal").last).to_contain_text("sweeping")
    page.wait_for_function("document.querySelector('[data-show=fp]').textContent > 10")
    page.get_by_role("button", name="Pause").click()
    assert (
        tab.idle().counts()
        == counted(data.ng, scores, tab.threshold())
        != counted(data.ng, scores, 99)
    )


@pytest.mark.parametrize("path", ["combine", "threshold"])
@pytest.mark.slow
def test_a_deep_link_on_a_cold_server(visit, serve, path):
    with serve() as url:
        tab = visit(path, url)
        expect(tab.page.locator(".plot.roc .js-plotly-plot")).to_be_visible()
        assert tab.page.get_by_test_id("stTopNavLink").count() == 7
        assert ("51 cells tie" in tab.text()) == (path == "combine") and not tab.page.get_by_role(
            "dialog"
        ).count()
        tab.page.goto("about:blank")


@pytest.mark.slow
def test_one_visitor_never_sees_anothers_data_and_tabs_keep_their_own(visit, tmp_path):
    first = visit("data").upload(saved(tmp_path, "secret.csv", line().table()))
    assert "secret" not in visit(first.page.url.rpartition("/")[2]).text()
    second = visit("data", beside=first)
    assert "secret.csv" in second.text()
    second.upload(saved(tmp_path, "other.csv", line(1, 99, 44).table()))
    assert (
        "secret.csv: 150 OK" in first.open().text() and "other.csv: 99 OK" in second.open().text()
    )


def test_per_model_thresholds(visit):
    tab = visit("combine").select("Method", "Best thresholds")
    assert (tab.counts()["fp"], tab.counts()["tp"]) == (1, 25)
    assert (tab.click_at("frontier", 0, 21).counts()["fp"], tab.counts()["tp"]) == (0, 21)
    assert (
        "model1 ≥ 5 or" in tab.fill("Typed value", 5).text() and "model1 alone: 3 NG" in tab.text()
    )
    tab.select("Method", "Greedy thresholds")
    assert "ends at (1.616, 2.870)" in tab.text()
    tab.page.get_by_role("slider", name="Step through").press("Home")
    assert tab.idle().counts()["tp"] == 2


def test_from_upload_to_a_rule_and_a_report(visit, tmp_path):
    path = saved(tmp_path, "lot.csv", line(0, 900, 500).table())
    tab = visit("data").upload(path).go("Sign-off").fill("Escape limit, %", 3)
    assert "Met: escapes at most 3%" in tab.text()
    counts, rule, report = (
        tab.counts(),
        tab.download("Save the rule", tmp_path),
        tab.download("Download the report", tmp_path),
    )

    def command(*words):
        subprocess.run([sys.executable, "-m", "blend", *words], cwd=tmp_path, check=True)

    command("apply", rule, path, "--out", "verdicts.csv")
    flagged = pd.read_csv(tmp_path / "verdicts.csv")["verdict"] == "NG"
    assert counts == counted(pd.read_csv(path)["label"] == "NG", flagged, True)

    proven = tab.threshold()
    assert "Met:" in tab.fill("Typed value", proven - 0.01).text()
    assert "Not met:" in tab.fill("Typed value", 1e6).text()
    assert "Met:" in tab.press("Use that threshold").text() and tab.threshold() == proven
    assert "Undo my move" not in tab.press("Undo my move").text()

    page = tab.page.context.new_page()
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(report.as_uri())
    expect(page.locator(".js-plotly-plot")).to_have_count(2)
    verdict = page.locator(".verdict").inner_text()
    assert requests == [report.as_uri()] and verdict.startswith("Met")
    command(*page.locator("code", has_text="blend report").inner_text().split()[1:])
    page.reload()
    assert page.locator(".verdict").inner_text() == verdict


@pytest.mark.slow
def test_a_brought_rule_outlasts_other_changes(visit, tmp_path):
    table = line().table()
    tab = visit("data").upload(
        saved(tmp_path, "lot.csv", table.assign(m1=-table["m1"] - 9 * (table["label"] == "NG")))
    )
    tab.go("Threshold").select("Model", "m0").fill("Typed value", 1.23)
    tab.page.get_by_role("slider").press("ArrowRight")
    threshold = tab.threshold()
    assert tab.press("Take it to sign-off").press("Flip it").threshold() == threshold > 1.23
    assert (
        tab.fill("Typed value", 0.5)
        .fill("Escape limit, %", 7)
        .fill("Confidence, %", "")
        .threshold()
        == 0.5
    )
    assert "at most 7%, with 95% confidence" in tab.text()

    rule = tab.download("Save the rule", tmp_path)
    assert "m0 ≥ 0.5" in tab.select("Rule", "A saved rule").upload(rule).text()
    (rule := tmp_path / "cut.json").write_text("{")
    assert "cut.json is not a Blend rule" in tab.upload(rule).text()
    assert "The rule is from " in tab.text() and "-rule.json" in tab.text()


def test_the_keyboard_chooses_a_cell(visit):
    tab = visit("combine")
    expect(tab.page.locator(".st-key-heatmap .heatmaplayer image")).to_be_visible()
    tab.page.get_by_label("Heatmap of the blends").press("ArrowUp")
    assert "0.5 × model1 + 0.7 × model2" in tab.idle().text()
    assert (
        "0.7 × model2" in tab.select("Goal", "No escapes").text() and "Seen in this" in tab.text()
    )
    assert "1.6 × model1 + 2.7 × model2" in tab.press("Back to the best").text()


def test_names_stay_text_on_every_page(visit, tmp_path):
    names = ["![x](http://127.0.0.1:9/a.png)", "<img src=x><b>%{y}</b>", "=__init__"]
    table = line(0, 200, 100).table().set_axis(["id", "label", *names], axis=1)
    table = table.assign(
        id="<a href=x>" + table["id"], lot=np.resize([f"<i>{n}" for n in range(6)], len(table))
    )
    tab = visit("data").upload(saved(tmp_path, "**odd**.csv", table))
    for title in ("Threshold", "Combine", "Compare", "Two stages", "Sign-off"):
        text = tab.go(title).text()
        assert (
            "**odd**.csv" in text
            and not tab.page.get_by_test_id("stMain").locator("img[src], a[href=x]").count()
        )
        assert title not in ("Combine", "Compare", "Sign-off") or all(
            n in text.replace("\u200b", "") for n in names
        )


@pytest.mark.slow
def test_the_tour_drives_the_pages_and_gives_the_work_back(visit, tmp_path):
    tab = (
        visit("data")
        .upload(saved(tmp_path, "mine.csv", line().table()))
        .go("Threshold")
        .fill("Typed value", 7.5)
    )
    assert "Take the tour" not in tab.text() and "Load your own" not in tab.text()
    tab.page.set_viewport_size({"width": 1280, "height": 720})
    tab.go("Data").press("Take the tour")
    subjects = [
        ".tile img",
        ".tile img",
        ".heatmaplayer image",
        "text=/PPM in place of.*saves/",
        "text=Met: escapes",
    ]
    for stop, subject in enumerate(subjects):
        expect((tab.press("Next") if stop else tab).page.locator(subject).first).to_be_in_viewport(
            ratio=1
        )
    tab.page.set_viewport_size({"width": 1280, "height": 900})
    assert "mine.csv" in tab.press("End the tour").go("Threshold").text() and tab.threshold() == 7.5


def test_two_stages_take_both_thresholds_from_a_click(visit):
    tab = visit("data").press("Examples", "radio").press("Digits 3").go("Two stages")
    expect(tab.press("Overturned parts", "tab").page.locator(".tile img").first).to_be_visible()
    tab.press("Both thresholds", "tab").click_at("surface", 3, 12).press("Before and after", "tab")
    assert "with stage two at 0.5:" in tab.text()


def test_a_simulation_and_its_settings_survive_a_refresh(visit):
    tab = visit("data").press("Simulate", "radio").fill("NG parts", 321).press("Simulate")
    assert "2,000 OK and 321 NG" in tab.open("data").text()
    expect(tab.page.get_by_label("NG parts", exact=True)).to_have_value("321")


@pytest.mark.slow
def test_four_tabs_searching_at_once_get_their_own_answers(visit, tmp_path):
    lines = [line(seed, 20_000, 600, models=2) for seed in range(4)]
    tabs = [visit("data").upload(saved(tmp_path, "lot.csv", data.table())) for data in lines]
    for tab in tabs:
        tab.page.get_by_test_id("stTopNavLink").filter(has_text="Combine").click()
    for tab, data in zip(tabs, lines, strict=True):
        auc = blend.search(data, "linear").auc
        expect(tab.page.get_by_text(f"). AUC: {auc:.4f}")).to_be_visible()
