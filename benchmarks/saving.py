"""What saving as you work costs a drag and a click, and what a study file takes."""

import os
import shutil
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from playwright.sync_api import sync_playwright

import blend
from benchmarks import growing
from benchmarks.common import parts, timed
from benchmarks.screen import DRAG, dashboard, until_changed
from blend.views.downloads import csv_bytes
from tests.browser.conftest import QUIET


def on_screen(browser, path, *options):
    with dashboard(browser, "blend", "app", *options, "--port") as tab:
        tab.open("data").page.wait_for_timeout(6000)
        start = time.perf_counter()
        tab.upload(path)
        upload = time.perf_counter() - start
        gaps, _ = tab.go("Threshold").page.evaluate(DRAG)
        box = tab.page.get_by_label("Typed value")

        def typed(run):
            box.fill(str(2.3 + run / 50))
            box.press("Enter")

        value = until_changed(tab, "[data-show=fp]", typed, 15)
        tab.go("Combine")
        click = until_changed(
            tab, ".plot.roc .legend", lambda run: tab.click_at("heatmap", 0.4 + run / 6, 1.3), 15
        )
    return {
        "upload, s": upload,
        "drag, frames a second": 1000 / np.mean(gaps),
        "typed threshold, ms": value,
        "heatmap click, ms": click,
    }


def study_file(path):
    saved = path.with_suffix(".study")
    blend.evaluate(path, study=saved)
    study, copy = blend.Study.open(saved), path.with_name("copy.study")
    return {
        "CSV, MB": path.stat().st_size / 1e6,
        "study, MB": saved.stat().st_size / 1e6,
        "load the CSV, s": timed(lambda: blend.load(path))[0],
        "open, s": timed(lambda: blend.Study.open(saved))[0],
        "save, s": timed(lambda: (copy.unlink(missing_ok=True), study.save(copy)))[0],
    }


def main():
    yield from growing.tables()
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        os.environ["BLEND_DATA_DIR"] = folder
        (path := Path(folder) / "scores.csv").write_bytes(csv_bytes(parts(10**6, 0.01).table()))
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        table = pd.DataFrame(
            {
                "saving": on_screen(browser, path),
                "not saving": on_screen(browser, path, "--no-save"),
            }
        )
        table["ratio"] = table["saving"] / table["not saving"]
        yield "1,000,000 parts on screen", table.reset_index(names="work")
        yield "Their study file", pd.DataFrame([study_file(path)])
