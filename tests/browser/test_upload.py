"""The Data page's own-files section, as a visitor uses it."""

from pathlib import Path

import pytest
from made import line, saved


def files_in(shared, name):
    return sorted(path for path in (shared / "scores" / name).rglob("*") if path.is_file())


@pytest.mark.slow
def test_a_question_is_asked_and_its_answer_survives_a_refresh(visit, shared):
    tab = visit("data").upload(shared / "reference/rocr_hiv.csv")
    assert "could mean OK or NG" in tab.text() and "--ng" not in tab.text()
    tab.select("NG value", "1")
    assert "NG is '1'; OK is '-1'" in tab.text()
    tab.go("Threshold").go("Data").open("data")
    assert "3,450 rows, 4 columns" in tab.text() and "NG is '1'" in tab.text()


def test_bad_input_keeps_the_data_and_names_stay_text(visit, tmp_path):
    name = "![x](http://127.0.0.1:9/x.png) **<b>a</b>**"
    (good := tmp_path / "__good__.csv").write_text(f"label,{name}\nOK,0.9\nNG,0.1\n")
    (bad := tmp_path / "bad.csv").write_text(f"label,score\nOK,1\nNG,2\nNG,{name}\n")
    tab = visit("data").upload(good)
    assert f"'{name}' looks reversed" in tab.text()
    tab.upload(bad)
    assert f"bad.csv, row 4, column 'score': '{name}' is not a number" in tab.text()
    assert "__good__.csv: " in tab.text()


def test_a_folder_of_files_with_one_name(visit, shared):
    tab = visit("data").press("Upload a folder")
    tab.upload(Path(shared / "scores/dcase2020_eval_ToyConveyor"), nth=1)
    assert all(f"system{i}" in tab.text() for i in (1, 2, 3, 4))
    assert "355 NG" in tab.text()


@pytest.mark.slow
def test_labels_from_files_and_from_names(visit, shared):
    tab = visit("data").upload(*files_in(shared, "pyeer"))
    for nth, holds in enumerate(["Only OK parts", "Only NG parts"]):
        tab.page.get_by_role("combobox", name="Holds").nth(nth).click()
        tab.page.get_by_role("option", name=holds).click()
        tab.idle()
    assert "2,793 NG" in tab.text()
    tab.upload(*files_in(shared, "dcase2020_dev_fan")).press("in their name as NG")
    assert "407 NG" in tab.text()


def test_a_filter_and_pasted_cells(visit, shared):
    tab = visit("data").upload(*files_in(shared, "mvtec_3models"))
    tab.select("Only the parts where", "category").select("Has the value", "cable")
    assert "46 NG" in tab.text()
    tab.press("Paste cells")
    tab.page.get_by_label("Cells copied from a spreadsheet").fill("判定\tx\n良品\t0,1\n不良品\t0,9")
    tab.press("Read these cells")
    assert "NG is '不良品'" in tab.text()


def choose(tab, answer):
    tab.page.get_by_role("button", name="Choose", exact=True).nth(answer).click()
    tab.idle()


def test_each_answer_shows_what_it_gives_and_reaches_the_rule(visit, shared):
    files = (shared / f"cases/detections_{name}.csv" for name in ("boxes", "truth"))
    tab = visit("data").upload(*files)
    assert "views of one part" in tab.text() and "--rows" not in tab.text()
    choose(tab, 0)
    assert "This gives 12 OK and 8 NG parts, 1 model; AUC 0.906." in tab.text()
    choose(tab, 0)
    assert "Choose\n" not in tab.text() and "12 OK and 8 NG" in tab.text()
    assert "A part with no row passes" in tab.go("Sign-off").text()


def test_rows_of_one_part_are_usable_while_the_question_is_open(visit, shared):
    tab = visit("data").upload(shared / "cases/views.csv")
    assert "rows of 40 OK and 20 NG parts" in tab.go("Threshold").text()
    choose(tab.go("Data"), 0)
    assert "40 OK and 20 NG parts" in tab.text() and "rows of 40" not in tab.text()


def test_the_uploader_stays_open_when_word_of_its_successor_comes_late(visit, tmp_path):
    tab = visit("data")
    tab.page.evaluate(
        """() => {
            const zone = blendZones["files-upload-zone"];
            let held = zone.data;
            Object.defineProperty(zone, "data", {
                get: () => held,
                set(now) {
                    if (now.key === held.key) held = now;
                    else setTimeout(() => (held = now), 600);
                },
            });
        }"""
    )
    for name in ("first.csv", "second.csv"):
        (tmp_path / name).write_text("label,score\nOK,0.1\nNG,0.9\n")
        assert f"{name}: " in tab.upload(tmp_path / name).text()
        tab.page.wait_for_timeout(800)


def test_each_files_id_is_chosen_apart_after_the_join_has_failed(visit, tmp_path):
    rows = [(f"{n}x", f"k{n}", f"q{n}", n % 2) for n in range(12)]
    (scores := tmp_path / "cnn.csv").write_text(
        "id,tag,score\n" + "".join(f"{a},{key},{ng + 0.5}\n" for a, key, _, ng in rows)
    )
    (labels := tmp_path / "qa.csv").write_text(
        "id,code,label\n" + "".join(f"{b},{key},{ng}\n" for _, key, b, ng in rows[::-1])
    )
    tab = visit("data").upload(scores, labels)
    assert "The data loaded before stays in use" in tab.text()
    for nth, column in ((1, "tag"), (2, "code")):
        tab.select("Part id", column, nth)
    assert "cnn.csv and qa.csv: 6 OK and 6 NG parts" in tab.text()


def test_new_versions_and_a_broken_upload_leave_the_other_files_alone(visit, tmp_path):
    table = line(models=4).table()

    def model(name, factor=1):
        return saved(
            tmp_path, f"{name}.csv", table[["id", "label"]].assign(score=factor * table[name])
        )

    tab = visit("data").upload(*map(model, ("m0", "m1", "m2"))).choose("Lower is NG", "m1")
    tab.upload(model("m1", -1))
    assert "new version of 'm1.csv'" in tab.text() and "3 models. Lower is NG for m1" in tab.text()

    (broken := tmp_path / "broken.xlsx").write_bytes(b"PK\3\4")
    tab.upload(broken)
    assert all(word in tab.text() for word in ("not read", "m2.csv\n210 rows", "Lower is NG\n"))
    tab.page.get_by_text("Add to the files below").click()
    assert "4 models. Lower is NG for m1" in tab.idle().upload(model("m3")).text()

    tab.upload(saved(tmp_path, "m2.csv", line(1).table()[["id", "label", "m2"]]))
    assert "has other parts than the loaded file" in tab.text()
    assert "has other parts" not in tab.press("Discard the upload").text()
    tab.upload(saved(tmp_path, "m2.csv", table[["id"]].assign(id="b" + table["id"], score=0.5)))
    choose(tab, 0)
    assert "Still in use: 150 OK and 60 NG parts, 4 models" in tab.text()


def test_a_test_file_outlasts_a_broken_one_and_is_asked_about_after_rescaling(visit, tmp_path):
    def adding_test_file(path):
        tab.page.get_by_test_id("stPopoverButton").filter(has_text="Settings").first.click()
        tab.idle().upload(path).page.keyboard.press("Escape")
        return tab.idle().text()

    table = line(models=2).table()
    tab = visit("data").upload(saved(tmp_path, "a.csv", table)).go("Compare")
    assert "Judging on t.csv" in adding_test_file(saved(tmp_path, "t.csv", line(1).table()))
    (broken := tmp_path / "broken.xlsx").write_bytes(b"PK\3\4")
    said = adding_test_file(broken)
    assert "stays as it was" in said and "Judging on t.csv" in said

    tab.go("Data").upload(saved(tmp_path, "a.csv", table.assign(m1=100 * table["m1"])))
    assert "'m1' in the data were replaced" in tab.go("Compare").text()
    choose(tab, 0)
    assert "Judging on t.csv" in tab.text()
