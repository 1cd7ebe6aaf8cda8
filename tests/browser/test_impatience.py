"""Edits and clicks in quick succession, and corrections that must stay."""

import json

import numpy as np
import pandas as pd
import pytest
from made import counted, line, saved, shop
from playwright.sync_api import expect
from sklearn.metrics import roc_auc_score

import blend

SHOP = shop()
NG = SHOP["judge"] == 0


def corrected(tab):
    tab.select("Label", "judge").choose("NG value", "0")
    tab.page.get_by_role("button", name="Remove 1").click()
    return tab.idle()


@pytest.mark.slow
def test_what_is_typed_goes_with_the_click(visit, tmp_path):
    tab, data = visit(), blend.example("b")
    box = tab.page.get_by_label("Typed value")
    tab.select("Goal", "No escapes")
    for value in (3.21, 1.6001):
        box.fill(str(value))
        assert json.loads(tab.download("Save the rule", tmp_path).read_text())["threshold"] == value
    for value in (2.5, 0.01):
        box.fill(str(value))
        escaped = pd.read_csv(tab.download("Download escapes", tmp_path))
        assert set(escaped["part"]) == set(data.ids[data.ng & (data.scores["model2"] < value)])

    box.fill("2.75")
    assert tab.go("Combine").go("Threshold").threshold() == 2.75
    box.fill("2.25")
    assert "model2 ≥ 2.25." in tab.press("Take it to sign-off").text()
    tab.page.get_by_label("Escape limit, %", exact=True).fill("7")
    assert json.loads(tab.download("Save the rule", tmp_path).read_text())["spec"] == {
        "max_escape": 0.07
    }

    tab.go("Combine").select("Method", "Best thresholds")
    box.fill("4.4")
    terms = json.loads(tab.download("Save the rule", tmp_path).read_text())["formula"]["terms"]
    assert terms[0]["shift"] == 4.4


def test_a_slow_click_is_not_lost_when_the_edit_moves_the_button(visit, tmp_path):
    tab = visit().select("Goal", "No escapes")
    tab.page.get_by_label("Typed value").fill("3")
    with tab.page.expect_download() as started:
        tab.page.get_by_role("button", name="Save the rule").click(delay=600)
    assert json.loads(started.value.path().read_text())["threshold"] == 3


@pytest.mark.slow
def test_corrections_stay_when_the_files_or_the_sheet_change(visit, tmp_path):
    with pd.ExcelWriter(book := tmp_path / "book.xlsx") as sheets:
        SHOP.assign(leak=NG * 1.0).to_excel(sheets, sheet_name="all", index=False)
        SHOP.assign(leak=NG * 1.0).head(300).to_excel(sheets, sheet_name="half", index=False)
    tab = (
        corrected(visit("data").upload(book))
        .choose("Lower is NG", "gloss")
        .choose("Scores", "leak")
    )
    assert "'leak' reveals the label" in tab.text()
    tab.press("Leave it out")

    def holds(n, models):
        text = tab.text()
        assert f"Loaded: {n - NG[:n].sum()} OK and {NG[:n].sum()} NG parts, {models} models" in text
        assert "Lower is NG for gloss." in text and "reveals the label" not in text

    holds(600, 2)
    tab.page.get_by_text("Add to the files below").click()
    tab.idle().upload(
        saved(tmp_path, "more.csv", SHOP[["id"]].assign(xray=SHOP["camera"] + SHOP["gloss"] / 9))
    )
    holds(600, 3)
    tab.page.get_by_role("button", name="Remove", exact=True).last.dblclick()
    tab.idle().select("Sheet", "half")
    holds(300, 2)
    tab.press("Undo")
    holds(600, 2)


@pytest.mark.slow
def test_settings_and_hand_set_thresholds_outlast_a_page_switch_and_the_axes(visit, tmp_path):
    tab = visit("data").upload(saved(tmp_path, "lot.csv", line().table())).go("Combine")
    tab.press("Search settings").select("Aim at", "Partial AUC").select("Common scale", "Never")
    tab.page.keyboard.press("Escape")
    rule = tab.idle().page.locator(".blend-say.formula").inner_text()
    tab.go("Threshold").go("Combine").press("Search settings")
    assert (tab.value("Aim at"), tab.value("Common scale")) == ("Partial AUC", "Never")
    expect(tab.page.get_by_label("Across: steps", exact=True)).to_have_value("30")
    tab.page.keyboard.press("Escape")
    assert tab.press("Undo").press("Redo").page.locator(".blend-say.formula").inner_text() == rule
    assert (
        tab.press("Undo").press("Search settings").value("Common scale")
        == "When the scores need it"
    )
    tab.page.keyboard.press("Escape")

    for method, typed in (("Linear weights", 1.75), ("Best thresholds", 2.25)):
        tab.select("Method", method).fill("Typed value", typed)
        other = next(
            m for m in ("m0", "m1", "m2") if m not in (tab.value("Across"), tab.value("Up"))
        )
        assert tab.select("Across", other).threshold() == typed


@pytest.mark.slow
def test_a_test_file_and_a_next_lot_are_read_as_the_first(visit, tmp_path):
    first, later = SHOP.drop(columns="gloss"), shop(1).drop(columns="gloss")
    first, later = (t.assign(other=np.resize([0.1, 0.5, 0.2], 600)) for t in (first, later))
    later.loc[0, "camera"] = np.nan
    tab = corrected(visit("data").upload(saved(tmp_path, "first.csv", first))).go("Two stages")
    tab.press("Inputs").upload(saved(tmp_path, "later.csv", later)).page.keyboard.press("Escape")
    assert "later.csv: 1 part of 600 left out" in tab.idle().text()

    scored = later.dropna()
    auc = roc_auc_score(scored["judge"] == 0, scored["camera"])
    assert f"and an AUC of {auc:.4f}" in tab.go("Compare").text()
    assert "5 folds" in tab.press("Use folds instead").text() and "later.csv" not in tab.text()

    tab.go("Sign-off").fill("Escape limit, %", 30).press("Next lot", "tab")
    tab.upload(tmp_path / "later.csv").upload(
        saved(tmp_path, "third.csv", first.assign(id="x" + first["id"]).tail(9))
    )
    assert "third.csv: " in tab.press("Export", "tab").press("Next lot", "tab").text()
    text = tab.press("Remove this lot").text()
    assert f"+ {(scored['judge'] == 0).sum()} = " in text and "Not met" not in text


@pytest.mark.slow
def test_long_names_that_differ_in_the_middle_are_two_choices(visit, tmp_path):
    names = [f"inspection_model_{side}_resnet50_final_score" for side in ("left", "right")]
    data = line(models=2)
    tab = visit("data").upload(
        saved(tmp_path, "lot.csv", data.table().set_axis(["id", "label", *names], axis=1))
    )
    tab.go("Threshold")
    for side, model in (("left", "m0"), ("right", "m1"), ("left", "m0")):
        tab.page.get_by_role("combobox", name="Model").click()
        tab.page.get_by_role("option", name=side).click()
        assert f"AUC {roc_auc_score(data.ng, data.scores[model]):.4f} (95%" in tab.idle().text()


@pytest.mark.slow
def test_the_tour_gives_the_work_back_whatever_was_loaded_meanwhile(visit, tmp_path):
    tab = visit("data").upload(saved(tmp_path, "mine.csv", line().table())).go("Threshold")
    tab.fill("Typed value", 7.5).go("Data").press("Take the tour").go("Data").press(
        "Examples", "radio"
    )
    tab.press("B: two models").press("Next").open("threshold").press("End the tour")
    assert "mine.csv" in tab.go("Threshold").text() and tab.threshold() == 7.5
    assert tab.press("Undo").threshold() != 7.5 and "mine.csv" in tab.text()


@pytest.mark.parametrize(
    "moment", ["at once", "as the first arrives", "as the uploader is replaced"]
)
@pytest.mark.slow
def test_a_second_file_dropped_while_the_first_uploads(visit, tmp_path, moment):
    table = line(0, 190_000, 10_000, models=2).table()
    paths = [saved(tmp_path, f"{m}.csv", table[["id", "label", m]]) for m in ("m0", "m1")]
    tab = visit("data")
    page, zone = tab.page, ".st-key-files-upload-zone"
    page.evaluate("document.body.insertAdjacentHTML('beforeend', '<input type=file id=hand>')")
    page.locator("#hand").set_input_files(paths[1])
    if moment == "as the uploader is replaced":
        page.get_by_test_id("stFileUploaderDropzoneInput").first.set_input_files(
            saved(tmp_path, "m0.csv", table[["id", "label", "m0"]].head(9))
        )
        tab.uploaded().page.get_by_text("Add to the files below").click()
        tab.idle().press("Remove")
        saved(tmp_path, "m0.csv", table[["id", "label", "m0"]])
    ready = {
        "at once": "find('[data-testid=stFileChip]')",
        "as the first arrives": "find('[data-testid=stFileChip]') "
        "&& !find('[data-testid=stFileChipIconSpinner]')",
        "as the uploader is replaced": "window.blendZones['files-upload-zone'].closing",
    }[moment]
    page.evaluate(
        f"""() => {{
            const find = (selector) => document.querySelector('{zone} ' + selector);
            const timer = setInterval(() => {{
                if (!({ready})) return;
                clearInterval(timer);
                const input = find('input');
                input.files = document.querySelector('#hand').files;
                input.dispatchEvent(new Event('change', {{bubbles: true}}));
            }}, 1);
        }}"""
    )
    page.locator(f"{zone} input").set_input_files(paths[0])
    expect(page.get_by_text("Loaded: 190,000 OK and 10,000 NG parts, 2 models.")).to_be_visible()
    tab.uploaded()


@pytest.mark.slow
def test_a_lower_is_ng_model_is_seen_and_typed_in_its_own_units(visit, tmp_path):
    table = SHOP[["id"]].assign(label=NG, gloss=SHOP["gloss"] + 5)
    tab = visit("data").upload(saved(tmp_path, "lot.csv", table)).press("Flip it").go("Threshold")
    page = tab.page
    assert tab.counts() == counted(NG, table["gloss"] <= tab.threshold()) and tab.threshold() > 4
    assert tab.fill("Typed value", 5.3).counts() == counted(NG, table["gloss"] <= 5.3)
    escaped = pd.read_csv(tab.download("Download escapes", tmp_path))
    assert escaped["score"].to_numpy() == pytest.approx(
        np.sort(table["gloss"][NG & (table["gloss"] > 5.3)])[::-1]
    )
    assert "looks negated" in tab.fill("Typed value", -5.3).text() and tab.threshold() == 5.3

    zone, plot = (
        page.locator(name).bounding_box() for name in (".zone.flagged", ".plot.histogram")
    )
    assert zone["x"] < plot["x"] + 80
    page.mouse.move(zone["x"] + zone["width"], zone["y"] + 50)
    page.mouse.down()
    page.mouse.move(zone["x"] + zone["width"] - 40, zone["y"] + 50, steps=4)
    page.mouse.up()
    assert (
        tab.idle().counts() == counted(NG, table["gloss"] <= tab.threshold())
        and tab.threshold() < 5.3
    )
    dragged = tab.threshold()
    page.get_by_role("slider").press("ArrowRight")
    moved = tab.threshold()
    assert moved > dragged and f"gloss ≤ {moved:g}." in tab.press("Take it to sign-off").text()


@pytest.mark.slow
def test_a_comma_in_a_number_and_a_number_out_of_range(visit, tmp_path):
    tab = visit("sign_off").press("On the line", "tab")
    expect(tab.page.get_by_label("Escape limit, %", exact=True)).to_have_value("2")

    def typed(label, keys):
        box = tab.page.get_by_label(label, exact=True)
        box.select_text()
        box.press_sequentially(keys)
        return box

    typed("Escape limit, %", "0,5")
    assert json.loads(tab.download("Save the rule", tmp_path).read_text())["spec"] == {
        "max_escape": 0.005
    }
    for label, keys, value in (
        ("Parts per day", "12,500", "12500"),
        ("Cost of an overkill", "1,5", "1.5"),
    ):
        typed(label, keys).press("Enter")
        expect(tab.idle().page.get_by_label(label, exact=True)).to_have_value(value)

    downloads = []
    tab.page.on("download", lambda file: downloads.append(file))
    typed("Confidence, %", "100")
    tab.press("Save the rule").idle()
    assert not downloads
