"""The pictures follow the drag, and a correction reaches every figure."""

import sys

import numpy as np
import pandas as pd
import pytest
from made import saved
from PIL import Image
from playwright.sync_api import expect

TABLE = pd.DataFrame(
    {"id": [f"p{n}" for n in range(80)], "label": ["OK", "NG"] * 40, "score": np.arange(80) / 80}
)
GREY = """(image) => {
    const context = new OffscreenCanvas(1, 1).getContext('2d');
    context.drawImage(image, 0, 0, 1, 1);
    return context.getImageData(0, 0, 1, 1).data[0];
}"""


@pytest.fixture
def folder(tmp_path):
    """Part n is a 16-bit TIFF of the grey 3n + 10."""
    (path := tmp_path / "pictures").mkdir()
    for n in range(80):
        values = np.full((40, 40), (3 * n + 10) * 257, np.uint16)
        values[0, 0] = 65535
        Image.fromarray(values).save(path / f"p{n}.tif")
    (path / "p37.tif").write_bytes(b"cut")
    return path


def first_tile(tab, strip, number):
    tile = tab.page.locator(".blend-linked section").nth(strip).locator(".tile").first
    expect(tile).to_have_attribute("title", f"p{number}")
    return tile


def shows(tab, strip, number):
    expect(image := first_tile(tab, strip, number).locator("img")).to_be_visible()
    return (
        abs(
            image.evaluate(f"async (image) => {{ await image.decode(); return ({GREY})(image); }}")
            - (3 * number + 10)
        )
        < 4
    )


def test_a_picked_folder_follows_the_drag_and_reaches_the_report(visit, folder, tmp_path):
    tab = visit("data").upload(saved(tmp_path, "a.csv", TABLE)).go("Threshold")
    tab.page.set_viewport_size({"width": 1280, "height": 720})
    tab.fill("Typed value", 0.5)
    with tab.page.expect_file_chooser() as chooser:
        tab.page.get_by_role("button", name="Add pictures").first.click()
    chooser.value.set_files(folder)
    assert shows(tab, 0, 39) and shows(tab, 1, 40)
    expect(first_tile(tab, 0, 39)).to_be_in_viewport(ratio=1)
    expect(tab.page.locator("[data-unshown='Damaged picture']").first).to_be_visible()

    box = tab.page.locator(".histogram").bounding_box()
    tab.page.mouse.move(box["x"] + box["width"] / 2, box["y"] + 100)
    tab.page.mouse.down()
    tab.page.mouse.move(box["x"] + box["width"] / 3, box["y"] + 100, steps=5)
    assert (escapes := tab.counts()["fn"]) < 15 and shows(tab, 0, 2 * escapes - 1)
    tab.page.mouse.up()
    tab.idle().page.locator("[data-show=tp]").click()
    assert shows(tab, 0, 2 * escapes + 1)
    threshold = tab.threshold()
    tab.page.mouse.click(box["x"] + box["width"] * 0.8, box["y"] + 100)
    assert "NG parts from 0." in tab.idle().text() and tab.threshold() == threshold

    with tab.page.expect_download() as started:
        tab.page.get_by_role("button", name="Save this chart").first.click()
    assert Image.open(started.value.path()).size == (2240, 1260)
    tab.press("Take it to sign-off").page.wait_for_timeout(500)
    report = tab.download("Download the report", tmp_path).read_text("utf-8")
    assert report.count("data:image/jpeg;base64") == escapes
    tab.page.set_viewport_size({"width": 1280, "height": 900})


@pytest.mark.slow
def test_two_quick_corrections_reach_the_counts_the_verdict_and_a_reload(
    serve, visit, folder, tmp_path
):
    command = (
        sys.executable,
        "-m",
        "blend",
        "app",
        saved(tmp_path, "a.csv", TABLE),
        "--pictures",
        folder,
        "--port",
    )
    with serve(command) as url:
        tab = visit(url=url).fill("Typed value", 0.5)
        assert shows(tab, 0, 39)
        first_tile(tab, 0, 39).click()
        viewer, keys = tab.page.locator(".blend-viewer"), tab.page.keyboard
        expect(viewer).to_contain_text("p39.tif")
        keys.press("r"), keys.type("rinsed"), keys.press("Enter"), keys.press("ArrowRight")
        expect(viewer).to_contain_text("p37 · NG")
        keys.press("x"), keys.press("Enter"), keys.press("Escape")
        assert tab.idle().counts() == {"tn": 21, "fp": 20, "fn": 18, "tp": 20}
        assert "rests on 2 corrections" in tab.open("sign_off").text()
        listed = pd.read_csv(
            tab.press("Check the labels", "tab").download("Download the corrections", tmp_path)
        )
        assert listed.to_numpy().tolist() == [
            ["p39", "NG", "OK", "rinsed", "a.csv"],
            ["p37", "NG", "excluded", "rinsed", "a.csv"],
        ]
        assert "rests on" not in tab.press("Undo").press("Undo").go("Sign-off").text().replace(
            "bounds rest on", ""
        )


def test_a_point_of_the_scatter_opens_its_part_and_coloured_figures_can_be_read(visit):
    tab = visit("combine")
    x, y = tab.page.locator(".st-key-scatter .js-plotly-plot").evaluate(
        "({data}) => [data[2].x[24], data[2].y[24]]"
    )
    expect(tab.click_at("scatter", x, y).page.locator(".blend-viewer")).to_contain_text("ng25.png")
    tab.page.keyboard.press("Escape")
    for cell in ("fn", "fp", "escape"):
        ink, ground = tab.page.locator(f"[data-show={cell}]").evaluate(
            """(cell) => ['color', 'backgroundColor'].map((name) => {
                const context = new OffscreenCanvas(1, 1).getContext('2d');
                for (context.fillStyle of ['white', getComputedStyle(cell)[name]])
                    context.fillRect(0, 0, 1, 1);
                return [...context.getImageData(0, 0, 1, 1).data].slice(0, 3);
            })"""
        )
        dark, light = (
            ((np.array(rgb) / 255 + 0.055) / 1.055) ** 2.4 @ [0.2126, 0.7152, 0.0722]
            for rgb in (ink, ground)
        )
        assert (light + 0.05) / (dark + 0.05) >= 4.5
