"""The browser's language chooses, a button overrides it, and the work stays."""

import re

from conftest import Visit
from made import line, saved

PAGES = ("データ", "組み合わせ", "比較", "2段階", "監視", "承認")
SENTENCE = re.compile(r"\b[A-Za-z]+ [a-z]{2,} [a-z]{2,}\b")


def test_a_japanese_browser_goes_from_a_file_to_a_japanese_report(browser, server, tmp_path):
    table = line(0, 300, 320, models=2).table()
    table["label"] = table["label"].map({"OK": "良品", "NG": "不良品"})
    context = browser.new_context(viewport={"width": 1280, "height": 720}, locale="ja-JP")
    tab = Visit(context, server).open("data")
    assert tab.page.locator("html").get_attribute("lang") == "ja"
    (broken := tmp_path / "空.csv").write_text("<html>404</html>")
    assert not SENTENCE.findall(tab.upload(broken).text()) and "空.csv" in tab.text()
    tab.upload(saved(tmp_path, "検査.csv", table)).go("しきい値")
    box = tab.page.locator(".blend-linked input[type=text]:visible")
    box.fill("1.25")
    box.press("Enter")
    counts = tab.idle().counts()
    assert f"不良品 320 個中 {counts['fn']} 個を見逃し" in tab.text()
    for title in PAGES:
        assert not SENTENCE.findall(tab.go(title).text()), title
    assert "達成" in tab.download("レポートをダウンロード", tmp_path).read_text("utf-8")

    with tab.go("しきい値").page.expect_navigation():
        tab.page.get_by_role("button", name="English").click()
    tab.page.get_by_text(f"{counts['fn']} of 320 NG parts escape").wait_for()
    assert tab.open("threshold").threshold() == 1.25 and tab.counts() == counts
    assert tab.strays + tab.errors == []
    context.close()
