"""Finding a part's pictures, showing any of them, and never reading outside their folder."""

import io
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from made import saved
from PIL import Image

import blend
from blend.data import drawn
from blend.data.pooled import pooled
from blend.pictures import albums, shrinking
from blend.pictures.index import Index
from blend.study.listing import Listing

INDEX = Index(
    [
        "good/000.png",
        "crack/000.png",
        "crack/001.PNG",
        "P7_top.bmp",
        "P7_side.tif",
        "Q/a.jpg",
        "Q/b.jpg",
        "ハ\u309aーツ.png",
        "notes.txt",
    ]
)


@pytest.mark.parametrize(
    ("name", "found"),
    [
        (r"C:\\line\test\crack\000.png", "crack/000.png"),
        ("./good/000", "good/000.png"),
        ("001.png", "crack/001.PNG"),
        ("パーツ", "ハ\u309aーツ.png"),
        ("000.png", None),
        ("good/001.png", None),
        ("notes.txt", None),
        ("", None),
    ],
)
def test_a_name_finds_one_file_or_none(name, found):
    assert INDEX.file(name) == found


def test_a_part_finds_its_views():
    assert (INDEX.views("p7"), INDEX.views("Q")) == (
        ["P7_side.tif", "P7_top.bmp"],
        ["Q/a.jpg", "Q/b.jpg"],
    )


def encoded(values, kind):
    Image.fromarray(values).save(file := io.BytesIO(), kind)
    return file.getvalue()


RAMP = np.tile(np.linspace(0, 1, 600), (400, 1))


@pytest.mark.parametrize(
    ("kind", "top"),
    [
        ("PNG", 255),
        ("JPEG", 255),
        ("BMP", 255),
        ("TIFF", 255),
        ("PNG", 65535),
        ("TIFF", 65535),
        ("TIFF", 4095),
    ],
)
def test_every_format_keeps_its_greys(kind, top):
    content = encoded((RAMP * top).astype(np.uint8 if top == 255 else np.uint16), kind)
    small = np.asarray(
        Image.open(io.BytesIO(shrinking.shrunk(io.BytesIO(content), 256))).convert("L")
    )
    assert small.shape == (171, 256) and np.abs(small[80] - np.linspace(0, 255, 256)).max() < 4


def test_a_damaged_or_huge_picture_gets_a_placeholder(monkeypatch):
    whole = encoded((RAMP * 255).astype(np.uint8), "PNG")

    def reason(content):
        with pytest.raises(shrinking.Unshown) as caught:
            shrinking.shrunk(io.BytesIO(content), 256)
        return caught.value.reason

    assert {
        reason(whole[:200]),
        reason(b""),
        reason(encoded(np.zeros((9, 9), np.uint8), "GIF")),
    } == {"damaged"}
    monkeypatch.setattr(shrinking, "MAX_PIXELS", 1000)
    assert reason(whole) == "huge"


def test_no_path_reads_outside_the_folder(tmp_path):
    (folder := tmp_path / "pictures").mkdir()
    (outside := tmp_path / "other").mkdir()
    for path in (outside / "secret.png", folder / "own.png"):
        path.write_bytes(encoded(np.zeros((9, 9), np.uint8), "PNG"))
    (folder / "link.png").symlink_to(outside / "secret.png")
    (folder / "linked").symlink_to(outside)
    paths = [
        "../other/secret.png",
        str(outside / "secret.png"),
        "linked/secret.png",
        r"\\host\share\secret.png",
        "http://127.0.0.1:9/secret.png",
        "link.png",
        "own.png",
    ]
    table = pd.DataFrame(
        {"id": list("abcdefg"), "image": paths, "label": "NG", "score": np.arange(7.0)}
    )
    album = albums.Folder(folder)
    assert album.views(blend.load(table)) == [[]] * 5 + [["link.png"], ["own.png"]]
    for view in ("link.png", "../other/secret.png"):
        with pytest.raises(shrinking.Unshown):
            album.picture(view, 256)
    assert album.picture("own.png", 256)


def test_a_part_of_several_views_has_them_all_with_the_worst_first(tmp_path):
    names = [f"{camera}/P{n}.png" for n in range(8) for camera in ("top", "side")]
    table = pd.DataFrame(
        {
            "serial": np.repeat(np.arange(8) + 100, 2),
            "path": names,
            "label": "NG",
            "score": np.arange(16) / 9,
        }
    )
    data = blend.load(table, part="serial", rows="views")
    assert albums.Picked(names).views(data)[3] == ["side/P3.png", "top/P3.png"]


def test_the_report_embeds_the_worst_escapes_and_stays_small(run, tmp_path):
    (folder := tmp_path / "pictures").mkdir()
    noise = encoded(
        np.random.default_rng(0).integers(256, size=(300, 300, 3), dtype=np.uint8), "BMP"
    )
    table = pd.DataFrame(
        {
            "id": [f"p{n}" for n in range(200)],
            "label": ["NG", "OK"] * 100,
            "score": np.arange(200) / 200,
        }
    )
    for name in table["id"][1:]:
        (folder / f"{name}.bmp").write_bytes(noise)
    saved(tmp_path, "a.csv", table)
    run("fit a.csv --threshold 0.9 --out r.json")
    assert run("report r.json a.csv --pictures pictures --out r.html")[0] == 0
    page = (tmp_path / "r.html").read_text("utf-8")
    assert re.findall(r"<figcaption>(\w+)", page) == [f"p{n}" for n in range(0, 48, 2)]
    assert page.count("data:image/jpeg;base64") == 23 and "No picture" in page and len(page) < 10**7
    assert "not a folder" in run("report r.json a.csv --pictures nowhere --out r.html")[2]


def test_the_examples_detectors_look_at_its_pictures_and_each_misses_a_kind():
    data = blend.example("pictures")
    rest = (drawn.picture(17) - drawn._plate())[16:80, 16:80]
    windows = np.lib.stride_tricks.sliding_window_view(rest - rest.mean(), (8, 8))[::2, ::2]
    assert data.scores["patches"][17] == pytest.approx(
        np.abs(windows.mean(axis=(2, 3))).max(), abs=0.006
    )
    caught = blend.catches(data).by_defect_type()
    assert caught.loc["stain", "lines"] < 0.3 < 0.9 < caught.loc["scratch", "lines"]
    assert caught.loc["scratch", "patches"] < 0.3 < 0.9 < caught.loc["stain", "patches"]


def test_lots_that_reuse_names_never_show_each_others_pictures():
    table = pd.DataFrame(
        {"id": [f"P{n}" for n in range(4)], "label": "NG", "score": np.arange(4) / 9}
    )
    first, second = (replace(blend.load(table), name=f"day{n}.csv") for n in (1, 2))
    listing = Listing.of(both := pooled([first, second], ["score"]), {}, both.scores["score"])

    def views(album):
        return [card["views"] for card in listing.cards(np.array([0, 4]), album)]

    assert views(albums.Picked(["P0.png"], "day1")) == [["P0.png"], []]
    assert views(albums.Picked(["P0.png"], "all")) == [[], []]
    assert views(albums.Picked(["day1/P0.png", "day2/P0.png"])) == [
        ["day1/P0.png"],
        ["day2/P0.png"],
    ]
