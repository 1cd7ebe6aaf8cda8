import os
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

ROOT = Path(__file__).parents[2]
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-gpu",
]

expect.set_options(timeout=40_000)


class Server(str):
    """Its address."""

    process = None

    def kill(self):
        self.process.kill()
        self.process.wait(30)

    @property
    def port(self):
        return int(self.rpartition(":")[2])


@contextmanager
def serving(
    command=(sys.executable, "-m", "streamlit", "run", "app.py", "--server.port"),
    cwd=ROOT,
    port=0,
    **settings,
):
    """A fresh server on this computer. The command takes the port as its last argument."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = port or probe.getsockname()[1]
    env = {**os.environ, "STREAMLIT_SERVER_HEADLESS": "true", **settings}
    process = subprocess.Popen(
        [*map(str, command), str(port)], cwd=cwd, env=env, stdout=subprocess.DEVNULL
    )
    url = Server(f"http://127.0.0.1:{port}")
    url.process = process
    try:
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        for _ in range(1200):
            assert process.poll() is None, "the server stopped"
            try:
                direct.open(f"{url}/_stcore/health", timeout=5).close()
                break
            except OSError:
                time.sleep(0.05)
        yield url
    finally:
        process.terminate()
        process.wait(30)


class Visit:
    """One tab, which notes every request that leaves the app's server and every script error."""

    def __init__(self, context, url):
        self.page, self.url, self.strays, self.errors = context.new_page(), url, [], []
        self.page.set_default_timeout(40_000)
        local = (url, url.replace("http", "ws"), "data:", "blob:")
        for event in ("request", "websocket"):
            self.page.on(event, lambda r: r.url.startswith(local) or self.strays.append(r.url))
        self.page.on("pageerror", lambda error: self.errors.append(str(error)))

    def open(self, path=""):
        self.page.goto(f"{self.url}/{path}")
        self.page.locator(".blend-say").first.wait_for()
        return self.idle()

    def idle(self):
        """Wait until the script has stopped running, and stayed so."""
        self.page.wait_for_function(
            """() => {
                const app = document.querySelector('[data-testid=stApp]');
                const loading = document.querySelector('[data-testid=stSkeleton]');
                const running = loading || app?.dataset.testScriptState !== 'notRunning';
                window.calm = running ? undefined : window.calm ?? performance.now();
                // On a busy machine the time may pass with the page having had no turn.
                window.looks = running ? 0 : (window.looks ?? 0) + 1;
                const done = window.looks > 8 && performance.now() - window.calm > 300;
                if (done) [window.calm, window.looks] = [undefined, 0];
                return done;
            }""",
            polling=25,
            timeout=240_000,
        )
        assert not self.page.get_by_test_id("stException").count(), self.text()
        return self

    def go(self, title):
        self.page.get_by_test_id("stTopNavLink").filter(has_text=title).click()
        return self.idle()

    def press(self, name, role="button"):
        self.page.get_by_role(role, name=name).first.click()
        return self.idle()

    def select(self, label, option, nth=0):
        box = self.page.get_by_role("combobox", name=label).nth(nth)
        # A scroll that is still under way would close the list.
        box.scroll_into_view_if_needed()
        self.page.wait_for_timeout(100)
        box.click()
        self.page.get_by_role("option", name=option, exact=True).click()
        return self.idle()

    def fill(self, label, value):
        box = self.page.locator(f'input[aria-label="{label}"]').first
        box.fill(str(value))
        box.press("Enter")
        return self.idle()

    def upload(self, *paths, nth=0):
        self.page.evaluate(
            """() => {
                window.listed = false;
                new MutationObserver((_, watcher) => {
                    window.listed = !!document.querySelector('[data-testid=stFileChip]');
                    if (window.listed) watcher.disconnect();
                }).observe(document.body, {subtree: true, childList: true});
            }"""
        )
        self.page.locator("input[type=file]").nth(nth).set_input_files([str(p) for p in paths])
        self.page.wait_for_function("window.listed")
        return self.uploaded()

    def uploaded(self):
        """An uploader empties itself once the study has its files."""
        expect(self.page.get_by_test_id("stFileChip")).to_have_count(0)
        return self.idle()

    def choose(self, label, option):
        """In a box that takes several."""
        self.select(label, option).page.keyboard.press("Escape")
        return self.idle()

    def value(self, label):
        return self.page.get_by_role("combobox", name=label).first.input_value()

    def download(self, name, folder):
        with self.page.expect_download() as started:
            self.page.get_by_role("button", name=name).first.click()
        started.value.save_as(path := folder / started.value.suggested_filename)
        return path

    def text(self):
        return self.page.get_by_test_id("stMain").inner_text()

    def counts(self):
        cells = {n: self.page.locator(f"[data-show={n}]") for n in ("tn", "fp", "fn", "tp")}
        return {name: int(cell.inner_text().replace(",", "")) for name, cell in cells.items()}

    def threshold(self):
        return float(self.page.get_by_label("Typed value").input_value())

    def click_at(self, key, x, y):
        """Click a chart where its axes read x and y."""
        chart = self.page.locator(f".st-key-{key} .js-plotly-plot")
        chart.scroll_into_view_if_needed()
        left, top = chart.evaluate(
            """(chart, [x, y]) => {
                const {xaxis, yaxis} = chart._fullLayout, box = chart.getBoundingClientRect();
                const at = (axis, value) => axis._offset + axis.l2p(value);
                return [box.left + at(xaxis, x), box.top + at(yaxis, y)];
            }""",
            [x, y],
        )
        self.page.mouse.move(left, top)
        self.page.wait_for_timeout(150)
        self.page.mouse.click(left, top)
        return self.idle()

    def forget(self):
        """Become a visitor whom the server has never seen."""
        for other in self.page.context.pages:
            if other is not self.page:
                other.close()
        self.page.goto(f"{self.url}/_stcore/health")
        self.page.evaluate("localStorage.clear(), sessionStorage.clear()")
        self.page.context.clear_cookies()
        self.strays.clear()
        self.errors.clear()


@pytest.fixture(scope="session")
def browser(program):
    path = program("chromium", "chromium-browser", "google-chrome", "chrome", "msedge")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture(scope="session")
def server(browser):
    with serving() as url:
        yield url


@pytest.fixture(scope="session")
def serve():
    return serving


@pytest.fixture(scope="session")
def spare_tabs():
    """A tab that has compiled the page's scripts before opens it in half the time."""
    return []


@pytest.fixture
def visit(browser, server, spare_tabs):
    """`visit(path)` opens a new visitor's tab; with `beside`, another tab of the same visitor."""
    visits, reusable = [], []

    def start(path="", url=server, beside=None):
        size = {"width": 1280, "height": 900}
        if beside:
            tab = Visit(beside.page.context, url)
        elif url == server and spare_tabs:
            tab = spare_tabs.pop()
        else:
            tab = Visit(browser.new_context(viewport=size, reduced_motion="reduce"), url)
        visits.append(tab)
        if url == server and not beside:
            reusable.append(tab)
        return tab.open(path)

    yield start
    problems = [each.strays + each.errors for each in visits]
    for tab in reusable:
        tab.forget()
    spare_tabs.extend(reusable)
    for tab in visits:
        if tab not in reusable and tab.url != server:
            tab.page.context.close()
    assert problems == [[]] * len(visits)
