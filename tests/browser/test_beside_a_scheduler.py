"""A dashboard beside a scheduler and a second browser, all on one study."""

import sys

import pytest
from made import saved
from playwright.sync_api import expect
from test_monitoring import RULE, lot

import blend
from blend.study.store import study_file


@pytest.mark.slow
def test_the_page_follows_the_file_and_its_edits_are_saved_there(visit, serve, tmp_path):
    path, folder = tmp_path / "line.study", tmp_path / "kept"

    def scheduler(day, **more):
        blend.monitor(RULE, saved(tmp_path, f"day{day}.csv", lot(day, **more)), study=path)

    def days():
        return [file.name for file in blend.Study.open(path).files]

    for day in range(1, 5):
        scheduler(day)
    command = (sys.executable, "-m", "blend", "app", path, "--port")
    with serve(command, BLEND_DATA_DIR=str(folder)) as url:
        guest = visit("monitor", url)
        token = (folder / "studies" / "token").read_text()
        own = visit(f"monitor?token={token}", url)
        assert "your edits are saved in that file" in own.text() and token not in own.page.url
        assert "saved under Recent studies" in guest.text() and "No change in 4" in guest.text()

        own.press("Remove")
        guest.press("Remove")
        assert days() == ["day1.csv", "day2.csv", "day3.csv"]
        scheduler(5, shift=1.5)
        for tab in (own, guest):
            expect(tab.page.get_by_text("Alarm: the line has changed since day5")).to_be_visible()
        own.idle().press("Undo")
        assert sorted(days()) == [f"day{day}.csv" for day in range(1, 6)]

        with study_file.editing(path):
            assert "Another program is using it" in own.press("Redo").text() and len(days()) == 5
        expect(own.page.get_by_text("your edits are saved in that file")).to_be_visible()
        assert "day4.csv" not in days()

        own.go("Data").upload(saved(tmp_path, "other.csv", lot(9, labelled=True)))
        assert "another study than line.study" in own.text()
        assert blend.Study.open(path).data.name == "day1.csv"
        scheduler(6, shift=1.5)
        assert "latest lot, day6" in own.press("Back to that file").go("Monitor").text()
        for tab in (own, guest):
            tab.page.goto("about:blank")


@pytest.mark.slow
def test_the_owner_finds_their_studies_in_any_browser_and_on_any_port(visit, serve, tmp_path):
    folder = tmp_path / "kept"
    with serve(BLEND_DATA_DIR=str(folder)) as url, serve(BLEND_DATA_DIR=str(folder)) as other:
        first = visit("data", url).upload(saved(tmp_path, "mine.csv", lot(1, labelled=True)))
        token = (folder / "studies" / "token").read_text()
        first.open(f"data?token={token}")
        second = visit(f"data?token={token}", other).open("data").press("Recent studies", "radio")
        assert "mine.csv\n800 parts" in second.text()
        guest = visit("data?token=wrong", other).press("Recent studies", "radio")
        assert "mine.csv" not in guest.text()

        second.press("Delete").press("Delete for good")
        assert "mine.csv" not in first.go("Threshold").text() + first.open("data").text()
        assert "No study is saved" in first.press("Recent studies", "radio").text()
        for tab in (first, second, guest):
            tab.page.goto("about:blank")
