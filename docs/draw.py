"""Redraws the manual's pictures and the README's animation from the running dashboard."""

import io
import shutil
import sys
from contextlib import contextmanager
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.browser.conftest import QUIET, Visit, serving

IMAGES = Path(__file__).parent / "images"
SCREEN = {"width": 1280, "height": 720}
SMALL = (960, 540)


@contextmanager
def dashboard(browser, example, locale="en-US"):
    command = (sys.executable, "-m", "blend", "app", "--no-save", "--example", example, "--port")
    with serving(command) as url:
        context = browser.new_context(viewport=SCREEN, locale=locale, reduced_motion="reduce")
        yield Visit(context, url)
        context.close()


def look(tab):
    return Image.open(io.BytesIO(tab.page.screenshot())).convert("RGB")


def fewer_colours(picture):
    return picture.quantize(255, Image.Quantize.FASTOCTREE)


def save(tab, name):
    tab.page.mouse.move(0, 0)
    tab.idle().page.wait_for_timeout(1200)
    fewer_colours(look(tab)).save(IMAGES / f"{name}.png", optimize=True)


def tasks(browser):
    with dashboard(browser, "line") as tab:
        for page in ("data", "", "combine", "compare", "sign_off"):
            save(tab.open(page), page or "threshold")
        tab.go("Monitor").press("Try it on a simulated month")
        save(tab, "monitor")
    with dashboard(browser, "pictures") as tab:
        save(tab.open(), "pictures")
    with dashboard(browser, "line", "ja-JP") as tab:
        for page in ("", "compare", "sign_off"):
            save(tab.open(page), f"{page or 'threshold'}.ja")


def tour(tab):
    """Each frame, and its milliseconds."""
    tab.open().press("Take the tour").page.wait_for_timeout(2000)
    yield look(tab), 1500
    slider = tab.page.get_by_role("slider", name="Threshold")
    for _ in range(7):
        for _ in range(12):
            slider.press("ArrowLeft")
        tab.page.wait_for_timeout(700)
        yield look(tab), 250
    tab.idle().press("Next").press("Next").page.wait_for_timeout(1500)
    for cell in ((0.3, 2.8), (2.8, 0.3), (1.5, 1.5)):
        yield look(tab.click_at("heatmap", *cell)), 900
    for _ in range(2):
        tab.press("Next").page.wait_for_timeout(1500)
        yield look(tab), 2500


def animation(browser):
    with dashboard(browser, "pictures") as tab:
        frames, times = zip(*tour(tab), strict=True)
    small = [frame.resize(SMALL, Image.Resampling.LANCZOS) for frame in frames]
    # With one palette for all frames, each stores only what has changed.
    strip = Image.new("RGB", (SMALL[0], SMALL[1] * len(small)))
    for n, frame in enumerate(small):
        strip.paste(frame, (0, n * SMALL[1]))
    strip = fewer_colours(strip)
    first, *rest = (
        strip.crop((0, n * SMALL[1], SMALL[0], (n + 1) * SMALL[1])) for n in range(len(small))
    )
    first.save(IMAGES / "tour.gif", save_all=True, append_images=rest, duration=times, loop=0)


if __name__ == "__main__":
    IMAGES.mkdir(exist_ok=True)
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        tasks(chromium)
        animation(chromium)
