"""From an input to the updated screen, in Chromium."""

import os
import shutil
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd
from playwright.sync_api import sync_playwright

from benchmarks.actions import SIZES, sample, write_files
from benchmarks.common import parts
from tests.browser.conftest import QUIET, Visit, serving

# Milliseconds from the next key or click to the frame after the element has changed.
UNTIL_CHANGED = """(selector) => { window.took = new Promise((resolve, reject) => {
  setTimeout(() => reject(new Error("nothing happened")), 400_000);
  let start;
  for (const kind of ["keydown", "mouseup"])
    addEventListener(kind, () => (start ??= performance.now()), { capture: true, once: true });
  const read = () => document.querySelector(selector)?.outerHTML, before = read();
  const watcher = new MutationObserver(() => {
    if (!start || !read() || read() === before) return;
    watcher.disconnect();
    requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - start)));
  });
  watcher.observe(document.body, { subtree: true, childList: true, attributes: true });
}); }"""

# Milliseconds from the next click until the script ends, and until it ends or shows progress.
UNTIL_DONE = """() => { window.took = new Promise((resolve, reject) => {
  setTimeout(() => reject(new Error("nothing happened")), 400_000);
  let start, ran, shown;
  addEventListener("mouseup", () => (start = performance.now()), { capture: true });
  const watcher = new MutationObserver(() => {
    const find = (selector) => document.querySelector(selector);
    const running = !find("[data-test-script-state=notRunning]");
    const progress = find("[data-testid=stProgress], [data-testid=stSpinner]");
    if (progress) shown ??= performance.now() - start;
    if ((ran ||= start && running) && !running) {
      watcher.disconnect();
      resolve([performance.now() - start, shown ?? performance.now() - start]);
    }
  });
  watcher.observe(document.body, { subtree: true, childList: true, attributes: true });
}); }"""

# A move in every frame: the milliseconds between frames, and those of script and layout in each.
DRAG = """async () => {
  const slider = document.querySelector("input[aria-label=Threshold]"), gaps = [], work = [];
  for (let frame = 0, last; frame < 240; frame++) {
    const now = await new Promise(requestAnimationFrame), start = performance.now();
    slider.value = (frame * 5) % slider.max;
    slider.dispatchEvent(new Event("input"));
    slider.getBoundingClientRect();
    work.push(performance.now() - start);
    if (last) gaps.push(now - last);
    last = now;
  }
  return [gaps, work];
}"""


@contextmanager
def dashboard(browser, *words):
    with serving((sys.executable, "-m", *words)) as url:
        context = browser.new_context(viewport={"width": 1280, "height": 1200})
        yield Visit(context, url)
        context.close()


def until_changed(tab, selector, act, runs=7):
    times = []
    for run in range(runs):
        tab.page.evaluate(UNTIL_CHANGED, selector)
        act(run)
        times.append(tab.page.evaluate("window.took"))
        tab.page.wait_for_timeout(400)
        tab.idle()
    return median(times)


def against_plain(browser, path):
    parts(10**6, 0.01).table().to_parquet(path)
    os.environ["SCORES"] = str(path)
    with dashboard(browser, "streamlit", "run", "benchmarks/plain_app.py", "--server.port") as tab:
        tab.page.goto(tab.url)
        tab.page.locator(".st-key-roc .point").wait_for()
        slider = tab.idle().page.get_by_role("slider")
        plain = until_changed(tab, ".st-key-roc .point", lambda _: slider.press("ArrowRight"))
    with dashboard(browser, "blend", "app", path, "--port") as tab:
        slider = tab.open().page.get_by_role("slider")
        tab.page.wait_for_timeout(6000)
        move = until_changed(
            tab, "input[aria-label=Threshold]", lambda _: slider.press("ArrowRight"), 15
        )
        gaps, work = tab.page.evaluate(DRAG)
        tab.go("Combine")
        click = until_changed(
            tab, ".plot.roc .legend", lambda run: tab.click_at("heatmap", 0.4 + run / 4, 1.3)
        )
    rows = [
        ("threshold move", move, plain, plain / move),
        ("heatmap click", click, plain, plain / click),
    ]
    yield (
        "1,000,000 parts, median ms",
        pd.DataFrame(rows, columns=["work", "Blend", "plain app", "ratio"]),
    )
    drag = {
        "frames a second": 1000 / np.mean(gaps),
        "longest gap": max(gaps),
        "most work in a frame": max(work),
    }
    yield "A drag over 1,000,000 parts, ms", pd.DataFrame([drag])


def first_chart(browser):
    start = time.perf_counter()
    with dashboard(browser, "blend", "--port") as tab:
        tab.page.goto(tab.url)
        tab.page.locator(".plot.roc .js-line").first.wait_for(state="attached")
        return time.perf_counter() - start


def upload(tab, path):
    # The clock starts with a click.
    tab.page.evaluate("dispatchEvent(new Event('mouseup'))")
    tab.upload(path)


def page_actions(browser, path):
    with dashboard(browser, "blend", "app", path, "--port") as tab:
        tab.open().page.wait_for_timeout(6000)
        steps = {
            "goal": lambda: tab.select("Goal", "Best F1"),
            "all models": lambda: tab.press("All models", "tab"),
            "to Combine": lambda: tab.go("Combine"),
            "heatmap click": lambda: tab.click_at("heatmap", 1, 2),
            "best thresholds": lambda: tab.select("Method", "Best thresholds"),
            "to Compare": lambda: tab.go("Compare"),
            "goal on Compare": lambda: tab.select("Goal", "No escapes"),
            "to Two stages": lambda: tab.go("Two stages"),
            "to Sign-off": lambda: tab.go("Sign-off"),
            "release": lambda: tab.press("Release it"),
            "to Monitor": lambda: tab.go("Monitor"),
            "upload 20 lots": lambda: upload(tab, path.with_name("lots.csv")),
            "change of model": lambda: tab.press("Change of model", "tab"),
            "to Data": lambda: tab.go("Data"),
            "back to Threshold": lambda: tab.go("Threshold"),
            "check the labels": lambda: tab.press("Check the labels", "tab"),
        }
        for name, step in steps.items():
            tab.page.evaluate(UNTIL_DONE)
            step()
            done, shown = tab.page.evaluate("window.took")
            yield name, f"{done / 1000:.2f}" + f" ({shown / 1000:.2f})" * (shown < done - 50)


def main():
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        os.environ["BLEND_DATA_DIR"] = folder
        path = Path(folder) / "scores.parquet"
        yield from against_plain(browser, path)
        yield (
            "From start to first chart",
            pd.DataFrame({"seconds": [median(first_chart(browser) for _ in range(3))]}),
        )
        table = {}
        for n, models in SIZES:
            write_files(path.parent, n, models)
            sample(n, models).table().to_parquet(path)
            table[f"{n:,} × {models}"] = dict(page_actions(browser, path))
        title = "Seconds for each click, by parts × models (in brackets: until progress shows)"
        yield title, pd.DataFrame(table).reset_index(names="click")
