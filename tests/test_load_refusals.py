"""What is not a whole table is refused with its true cause."""

import bz2
import gzip
import io
import json
import lzma
import pickle
import sqlite3
import tarfile
import zipfile

import numpy as np
import pytest
from test_load_formats import csv, read, table
from test_load_saved import FRAME, RECORDS, cells, saved

from blend.errors import InputError
from blend.reading.formats import limits

CLEAN = csv(FRAME).encode()
PAGE = "<html>\n<head><title>502 Bad Gateway</title></head>\n<body>1, 2</body>\n</html>\n"


def zipped(member):
    with zipfile.ZipFile(out := io.BytesIO(), "w") as archive:
        archive.writestr(member, "x")
    return out.getvalue()


def tarred():
    with tarfile.open(fileobj=(out := io.BytesIO()), mode="w") as archive:
        archive.addfile(tarfile.TarInfo("a.csv"))
    return out.getvalue()


def database():
    connection = sqlite3.connect(":memory:")
    connection.execute("create table scores (score)")
    content = connection.serialize()
    connection.close()
    return content


REFUSED = [
    (PAGE, "web page.*502 Bad Gateway"),
    ("Warning: no session in line 12\n" + PAGE, "web page.*502 Bad Gateway"),
    ("Sorry, try again " + PAGE, "web page"),
    ("<Error><Code>403</Code><Message>Access Denied</Message></Error>", "XML.*Access Denied"),
    ("<response>\n<code>1</code>\n</response>", "XML"),
    (CLEAN.decode() * 200 + PAGE, "ends in a web page"),
    ('{"error": "token expired"}', "error message.*token expired"),
    ('{\n"error": {"code": 404, "message": "gone"}\n}', "error message.*404 gone"),
    ('{"errors": [{"code": 7, "title": "no"}]}', "error message"),
    ('{"status": 500, "path": "/a"}', "error message"),
    ('{"success": false, "reason": "quota", "retry": 30}', "error message"),
    ('{"meta": {"n": 2, "t": 3}, "a.png": 0.1, "b.png": 0.2}', "does not show which"),
    ("Zugriff verweigert 403", "error message"),
    (CLEAN + b"502 Bad Gateway", "ends in"),
    (CLEAN + b'{"error": "x"}\n', "ends in"),
    ("id,label,score\np1,OK,0.5\np", "cut off.*1 of 3 cells"),
    ("404 Not Found", "error message.*404 Not Found"),
    ("404: Not Found\n", "error message"),
    ("error code: 1020", "error message"),
    ("HTTP/1.1 503 Service Unavailable\nRetry-After: 120\nContent-Length: 0\n", "error message"),
    ("upstream connect error or disconnect/reset before headers. retried 3, failed", "message"),
    ("Your session ended after 30 minutes.\nPlease sign in again.\n", "error message"),
    ("version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12345\n", "Git LFS"),
    (CLEAN + b"\0" * 512, "cut off.*NUL"),
    (b"\0" * 512, "cut off.*NUL"),
    (CLEAN[:-6], "cut off.*2 of 3 cells"),
    (b"id,label,score\na,OK", "cut off.*2 of 3 cells"),
    (CLEAN[:-3], "cut off.*'0.'"),
    (b"score,label\n0.1,good\n0.9,bad\n0.2,go", "cut off.*'go'"),
    (csv(table(600), float_format="%.4f")[:-2], "cut off"),
    (csv(table(10), float_format="%.3e")[:-5], "cut off"),
    (csv(table(10))[:-9], "cut off"),
    (csv(table(4000), sep="\t")[:-9].encode("utf-16"), "cut off"),
    (csv(FRAME, quoting=1)[:-3], "cut off"),
    (gzip.compress(CLEAN)[:-12], "cut off.*gzip"),
    (json.dumps(RECORDS)[:-1], "cut off.*JSON"),
    (json.dumps({"items": RECORDS}, indent=1)[:-30], "cut off.*JSON"),
    ("\n".join(map(json.dumps, RECORDS))[:-4], "cut off.*JSON"),
    ("[0.1, 0.2, 0.", "cut off.*JSON"),
    (saved(np.save, np.ones(9))[:-8], "cut off.*NumPy"),
    ('id,score,note\na,0.1,"\nb,0.9,"\nc,0.2,x\n', "row 2: a quotation mark"),
    ('{"scores": [0.1, 0.2, 0.3], "labels": [0, 1]}', "'scores' has 3, 'labels' has 2"),
    ('{"a": {"x": 0.1, "y": 0.2}, "b": {"x": 0.3, "y": 0.4}}', "whether 'a', 'b' or 'x', 'y'"),
    ('{"format": "blend-rule", "scores": [1, 2]}', "is a rule"),
    (saved(np.savez, score=[0.1, 0.2, 0.3], label=[0, 1]), "'score' has 3, 'label' has 2"),
    (saved(np.save, np.ones((2, 3, 4))), r"shape \(2, 3, 4\)"),
    (saved(np.save, np.array([{}])), "pickled"),
    (pickle.dumps([0.1]), "Python pickle"),
    (pickle.dumps([0.1], 0), "Python pickle"),
    (zipped("scores/data.pkl"), "PyTorch"),
    (pickle.dumps(0x1950A86A20F9469CFC6C, 2), "PyTorch"),
    (b"\x89HDF\r\n\x1a\n" + bytes(99), "HDF5"),
    (b"MATLAB 5.0 MAT-file, Platform", "MATLAB"),
    (database(), "SQLite"),
    (bz2.compress(CLEAN), "bzip2"),
    (lzma.compress(CLEAN), "xz"),
    (b"\x28\xb5\x2f\xfd\x04", "Zstandard"),
    (b"7z\xbc\xaf\x27\x1c\0", "7z"),
    (tarred(), r"\(tar\)"),
    (gzip.compress(tarred()), r"\(tar\)"),
    (b"\x89PNG\r\n\x1a\n", "image.*PNG"),
    (b"\xff\xd8\xff\xe0", "image.*JPEG"),
    (b"%PDF-1.7\n%\xe2\xe3\xcf\xd3", "PDF"),
    (zipped("word/document.xml"), "Word"),
    (b"\xd0\xcf\x11\xe0" + "WordDocument".encode("utf-16-le"), "Word"),
]


@pytest.mark.parametrize(("content", "cause"), REFUSED, ids=[cause for _, cause in REFUSED])
def test_the_cause_is_named(content, cause):
    with pytest.raises(InputError, match=cause):
        cells(content)


@pytest.mark.parametrize(
    "content",
    [
        csv(FRAME) + "w6.png,1,0.5",
        csv(FRAME) + "w6.png,1,0.5\nTotal,3",
        csv(FRAME) + "w6.png,1,0.5\n# done",
        csv(table(600)[["part", "xray"]]).replace("xray", "score") + "z,0.5",
        "id,score,note\na,0.1\nb,0.2,seen\nc,0.5",
    ],
    ids=range(5),
)
def test_a_whole_file_needs_no_final_line_break(content):
    assert cells(content)["score"][-1] == "0.5"


def test_gzip_is_unpacked_only_to_the_limit(monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(InputError, match="1,000 bytes when unpacked"):
        read(gzip.compress(CLEAN * 100))


@pytest.mark.parametrize("limit", ["MAX_JSON_LETTERS", "MAX_JSON_VALUES"])
def test_a_json_document_is_measured_before_it_is_parsed(monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 1000)
    for document in ([0.1] * 2000, {"scores": [0.1] * 2000}):
        with pytest.raises(InputError, match=r"one JSON document of more than.* 1,000 "):
            read(json.dumps(document))
    assert len(read(json.dumps(RECORDS * 500))) == 3000
