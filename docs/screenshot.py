"""Redraws the README's picture from the running dashboard."""

import io
import shutil
import sys
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.browser.conftest import QUIET, Visit, serving

with serving(BLEND_SAVE="off") as url, sync_playwright() as playwright:
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
    tab = Visit(browser.new_context(viewport={"width": 1280, "height": 1125}), url)
    tab.open("combine").select("Method", "Power weights")
    tab.page.mouse.click(640, 20)
    picture = Image.open(io.BytesIO(tab.idle().page.screenshot())).convert("RGB")
    picture.quantize(255, Image.Quantize.FASTOCTREE).save(
        Path(__file__).with_suffix(".png"), optimize=True
    )
