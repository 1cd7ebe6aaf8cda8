"""A drag over 100,000 parts, each with a picture of five megapixels."""

import os
import shutil
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image
from playwright.sync_api import sync_playwright

from benchmarks.common import parts
from benchmarks.screen import DRAG
from tests.browser.conftest import QUIET, Visit, serving

LOADED = "(n) => [...document.querySelectorAll('.blend-linked .tile img[src]')].length >= n"


def fill(folder, names, suffix):
    """Links to a few files stand in for them all, so the disk's own speed is not measured."""
    rng = np.random.default_rng(0)
    for number in range(8):
        grey = rng.normal(120 + 9 * number, 5, (1944, 2592)).astype(np.uint8)
        Image.fromarray(grey).save(folder.parent / f"{number}{suffix}")
    for place, name in enumerate(names):
        os.link(folder.parent / f"{place % 8}{suffix}", folder / f"{name}{suffix}")


def peak_megabytes(process):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) / 1000


def measured(browser, path, folder, picked):
    words = [] if picked else ["--pictures", folder]
    with serving((sys.executable, "-m", "blend", "app", path, *words, "--port")) as url:
        tab = Visit(browser.new_context(viewport={"width": 1280, "height": 720}), url)
        tab.page.goto(url)
        tab.page.locator(".blend-linked .tile").first.wait_for()
        if picked:
            tab.page.wait_for_timeout(6000)
            with tab.page.expect_file_chooser() as chooser:
                tab.page.get_by_role("button", name="Add pictures").first.click()
            with tab.page.expect_request("**/folder?*", timeout=300_000):
                chooser.value.set_files(folder, timeout=300_000)
        start, seconds = time.perf_counter(), []
        for count in (1, 12):
            tab.page.wait_for_function(LOADED, arg=count)
            seconds.append(time.perf_counter() - start)
        tab.page.wait_for_timeout(6000)
        before = peak_megabytes(url.process)
        gaps = np.concatenate([tab.page.evaluate(DRAG)[0] for _ in range(3)])
        tab.page.context.close()
        return *seconds, 1000 / gaps.mean(), before, peak_megabytes(url.process)


def main():
    data, rows = parts(100_000, 0.05), []
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as top:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        os.environ["BLEND_DATA_DIR"] = top
        data.table().to_parquet(path := Path(top, "scores.parquet"))
        for suffix, picked in ((".jpg", False), (".png", False), (".jpg", True)):
            if not (folder := Path(top, suffix[1:])).exists():
                folder.mkdir()
                fill(folder, data.ids, suffix)
            where = "picked" if picked else "--pictures"
            rows.append((suffix, where, *measured(browser, path, folder, picked)))
    names = ["file", "folder", "first, s", "all 12, s", "frames a second", "MB before", "MB after"]
    yield "100,000 pictures of five megapixels", pd.DataFrame(rows, columns=names)
