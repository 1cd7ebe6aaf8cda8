"""A stranger's study runs no code, reads no other file and is capped in size."""

import hashlib
import io
import json
import os
import sqlite3
import struct
import zipfile
from contextlib import closing
from functools import cache
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from made import line
from test_rule_file import odd, places
from test_study_file import STORED, opened, rewritten

import blend
from blend.study import one_model, production, releases
from blend.study.sign_off import rule_verdict
from blend.study.store import columns, members, study_file
from blend.study.store.database import Database
from blend.views import verdict_text

LINE = Path(__file__).parent / "studies/v1/line.study"
SMALL = study_file.to_bytes(blend.Study.of(line(0, 20, 10)))


def name_of(content):
    return hashlib.sha256(content).hexdigest()


def refused(path, message):
    """As a file and as an upload. The folder stays as it is."""
    before = {each: each.read_bytes() for each in path.parent.iterdir()}
    for read in (lambda: blend.Study.open(path), lambda: opened(path.read_bytes())):
        with pytest.raises(blend.InputError, match=message):
            read()
    assert {each: each.read_bytes() for each in path.parent.iterdir()} == before


@pytest.fixture
def path(tmp_path):
    (tmp_path / "s.study").write_bytes(SMALL)
    return tmp_path / "s.study"


ENDLESS = (
    "WITH RECURSIVE n (name) AS (SELECT 1 UNION SELECT name + 1 FROM n) SELECT max(name) FROM n"
)


@pytest.mark.parametrize(
    ("script", "message"),
    [
        (f"DROP TABLE head; CREATE VIEW head (name) AS {ENDLESS}", "damaged"),
        ("CREATE TRIGGER t AFTER UPDATE ON head BEGIN DELETE FROM members; END", "damaged"),
        ("CREATE INDEX i ON head (length(name))", "damaged"),
        ("ALTER TABLE head ADD COLUMN more AS (length(name))", "damaged"),
        ("DROP TABLE needs", "damaged"),
        ("DELETE FROM head", "damaged"),
        ("UPDATE head SET name = CAST(x'ff' AS TEXT)", "damaged"),
        ("UPDATE head SET name = '../s.study'", "damaged"),
        ("PRAGMA application_id = 7", "not a Blend study"),
        ("PRAGMA user_version = 1", "damaged"),
        ("PRAGMA user_version = 3; DROP TABLE members", "version 3.*Upgrade"),
        ("PRAGMA journal_mode = WAL", "damaged"),
        ("UPDATE members SET size = size - 1", "damaged"),
        ("UPDATE members SET size = size + 1", "damaged"),
        ("UPDATE members SET size = -1", "damaged"),
        ("UPDATE members SET size = 'many'", "damaged"),
        ("UPDATE members SET packed = 5", "damaged"),
        ("UPDATE members SET size = 1000000000", "damaged"),
        ("UPDATE members SET size = 20000000000", "more than 16 GB"),
    ],
)
def test_another_schema_version_or_size_is_refused(script, message, path):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)
    refused(path, message)


def journal_naming(other):
    """A header without pages, then the name of the journal of a commit across several files."""
    magic, name = bytes.fromhex("d9d505f920a163d7"), os.fsencode(other)
    header = (magic + struct.pack(">5I", 0, 0, len(SMALL) // 4096, 512, 4096)).ljust(512, b"\0")
    return header + bytes(4) + name + struct.pack(">2I", len(name), sum(name)) + magic


@pytest.mark.parametrize("kind", ["journal", "log", "link"])
def test_no_neighbour_leads_to_another_file(kind, path):
    (other := path.with_name("notes.txt")).write_text("private notes")
    if kind == "journal":
        Path(f"{path}-journal").write_bytes(journal_naming(other))
    elif kind == "log":
        Path(f"{path}-wal").write_bytes(bytes(100))
    elif os.name == "nt":
        pytest.skip("a link takes a privilege there")
    else:
        Path(f"{path}-journal").symlink_to(other)
    with pytest.raises(blend.InputError, match="damaged"):
        blend.Study.open(path)
    blend.Study.of(line()).save(path)
    assert len(blend.Study.open(path).data) == 210 and other.read_text() == "private notes"


@cache
def members_of(content):
    with closing(Database(content)) as database:
        names = database.execute("SELECT DISTINCT name FROM members ORDER BY name").fetchall()
        return {name: database.get(name, 10**9) for (name,) in names}


def with_member(content, name, new):
    """Format 2 with one member changed, and with fitting hashes all the way up."""
    held, head, waiting = dict(members_of(content)), study_file.head_of(content), [(name, new)]
    while waiting:
        old, member = waiting.pop()
        del held[old]
        held[name_of(member)], head = member, name_of(member) if old == head else head
        for parent, text in held.items():
            if old.encode() in text:
                held[parent] = text.replace(old.encode(), name_of(member).encode())
        waiting = [(each, text) for each, text in held.items() if each != name_of(text)][:1]
    with closing(Database(content)) as database:
        for member in held.values():
            database.put(member)
        database.execute("UPDATE head SET name = ?", (head,))
        return database.to_bytes()


def stream(*batches, new=pa.ipc.new_stream, **options):
    sink = io.BytesIO()
    with new(sink, batches[0].schema, options=pa.ipc.IpcWriteOptions(**options)) as writer:
        for batch in batches:
            writer.write(batch)
    return sink.getvalue()


@pytest.mark.parametrize("codec", ["zstd", "lz4", None])
def test_compressed_arrow_is_refused_in_either_format(codec):
    name, table = next(pair for pair in members_of(SMALL).items() if pair[1][:1] == b"\xff")
    second = with_member(
        SMALL, name, stream(pa.ipc.open_stream(table).read_all(), compression=codec)
    )
    with zipfile.ZipFile(STORED[0]) as archive:
        name = json.loads(archive.read("study.json"))["main"]["parts"]["table"]
        table = pa.ipc.open_file(archive.read(name)).read_all()
    packed = stream(table, new=pa.ipc.new_file, compression=codec)
    first = io.BytesIO(rewritten(lambda old: old.replace(name.encode(), name_of(packed).encode())))
    with zipfile.ZipFile(first, "a") as archive:
        if name_of(packed) not in archive.namelist():
            archive.writestr(name_of(packed), packed)
    for content in (first.getvalue(), second):
        if codec is None:
            assert opened(content).data.n_ng
            continue
        with pytest.raises(blend.InputError, match="damaged"):
            opened(content)


def of(*arrays):
    return pa.record_batch(list(arrays), [str(number) for number in range(len(arrays))])


def coded(words, rows):
    return pa.DictionaryArray.from_arrays(np.zeros(rows, np.int8), words)


def nulls(rows):
    return pa.Array.from_buffers(pa.null(), rows, [None])


GROWING = {
    "nulls alone": lambda: stream(of(nulls(100_000))),
    "many columns of nulls": lambda: stream(of(*[nulls(10_000)] * 300)),
    "one long word in every row": lambda: stream(of(coded(["x" * 10_000], 10_000))),
    "a list of nulls": lambda: stream(of(pa.ListArray.from_arrays([0, 10**9], nulls(10**9)))),
    "one run": lambda: stream(of(pa.RunEndEncodedArray.from_arrays([300], ["x" * 100_000]))),
    "views": lambda: stream(of(pa.array(["x" * 10_000], pa.string_view()))),
    "an extension type": lambda: stream(of(pa.array([bytes(16)], pa.uuid()))),
    "a dictionary in deltas": lambda: stream(
        *(of(coded(["x" * 1000, *map(str, range(n))], 1)) for n in range(3)),
        emit_dictionary_deltas=True,
    ),
}


@pytest.mark.parametrize("kind", GROWING)
def test_columns_that_would_grow_are_refused(kind, monkeypatch):
    monkeypatch.setattr(members, "MAX_BYTES", 10**7)
    content = GROWING[kind]()
    assert len(content) < 200_000
    with pytest.raises((ValueError, OverflowError)):
        members.Members(lambda *_: content).columns(name_of(content))


def test_plain_columns_come_back():
    plain = [pa.array(["a", None]), pa.array([1.5, 2]), nulls(2), coded(["x"], 2), [True, False]]
    back = columns.from_stream(columns.to_stream(plain), lambda _: None)
    assert [each.to_pylist() for each in back] == [pa.array(each).to_pylist() for each in plain]


@pytest.mark.parametrize("version", [1, 2])
def test_a_member_that_is_named_many_times_counts_each_time_but_is_unpacked_once(
    version, monkeypatch
):
    def many(batch):
        batch["files"] = [batch["files"][0] | {"path": f"{n}.csv"} for n in range(2000)]

    if version == 1:
        with zipfile.ZipFile(LINE) as archive:
            held = {name: archive.read(name) for name in archive.namelist()}
        many((description := json.loads(held["study.json"]))["main"])
        with zipfile.ZipFile(out := io.BytesIO(), "w") as archive:
            for name, member in (held | {"study.json": json.dumps(description)}).items():
                archive.writestr(name, member)
        content = out.getvalue()
    else:
        held = members_of(converted())
        name = json.loads(held[study_file.head_of(converted())])[0]["main"]
        many((record := json.loads(held[name]))[0])
        content = with_member(converted(), name, json.dumps(record).encode())
    assert len({id(file.source.content) for file in opened(content).main.files}) == 1
    monkeypatch.setattr(members, "MAX_BYTES", 10**7)
    with pytest.raises(blend.InputError, match="unpacks to more than"):
        opened(content)


def test_format_1_is_held_to_its_stated_sizes_and_to_deflate(monkeypatch):
    whole = STORED[0].read_bytes()
    place = whole.index(b"PK\1\2")
    for offset, value, message in (
        (24, struct.pack("<I", 10), "damaged"),
        (24, struct.pack("<I", 4 * 10**9), "unpacks to more than"),
        (10, struct.pack("<H", zipfile.ZIP_BZIP2), "damaged"),
    ):
        monkeypatch.setattr(members, "MAX_BYTES", 10**9)
        with pytest.raises(blend.InputError, match=message):
            opened(whole[: place + offset] + value + whole[place + offset + len(value) :])


@cache
def converted():
    return study_file.to_bytes(blend.Study.open(LINE))


def test_a_study_that_is_cut_short_is_refused(path):
    # SQLite reads zeros where a page ends early, so without its last zeros a file is whole.
    for size in (1, 16, 99, 100, *range(2048, len(SMALL.rstrip(b"\0")), 2048)):
        path.write_bytes(SMALL[:size])
        refused(path, "damaged")


@pytest.mark.parametrize("stride", [13, pytest.param(1, marks=pytest.mark.slow)])
def test_no_flipped_byte_changes_a_study_or_loses_it_at_the_next_write(stride, path):
    expected, outcomes = opened(SMALL), set()
    for place in [n for n, byte in enumerate(SMALL) if byte or n < 100][::stride]:
        content = bytearray(SMALL)
        content[place] ^= 0x11
        path.write_bytes(content)
        try:
            study = blend.Study.open(path)
        except blend.InputError:
            outcomes.add("refused")
            continue
        assert (study.fingerprint(), study.id) == (expected.fingerprint(), expected.id), place
        study.choosing(model="m1").save(path)
        assert blend.Study.open(path).fingerprint() == expected.choosing(model="m1").fingerprint()
        outcomes.add("whole")
    assert outcomes == {"refused", "whole"}


@pytest.mark.parametrize(
    ("field", "value"), [("total", -1e308), ("percentiles", []), ("kept", -1), ("parts", 10**30)]
)
def test_figures_that_no_lot_could_have_are_refused(field, value):
    name, text = next(pair for pair in members_of(converted()).items() if b'"kept"' in pair[1])
    record = json.loads(text)
    record[0]["watched"][0]["lots"][0]["inputs"]["camera"][field] = value
    with pytest.raises(blend.InputError, match="damaged"):
        opened(with_member(converted(), name, json.dumps(record).encode()))


def edited_and_used(draws, value):
    records = {name: text for name, text in members_of(converted()).items() if text[:2] == b"[{"}
    name = draws.draw(st.sampled_from(list(records)))
    parent = whole = json.loads(records[name])
    *keys, last = draws.draw(st.sampled_from(list(places(whole))[1:]))
    for key in keys:
        parent = parent[key]
    parent[last] = value
    try:
        study = opened(with_member(converted(), name, json.dumps(whole).encode()))
        assert all(finding.text is not None for finding in blend.findings(study))
        assert one_model.draft(study).counts.n_ng == study.data.n_ng
        assert (signed := rule_verdict.signed(study)) is None or verdict_text.lines(signed.verdict)
        for _, rule in releases.history(study):
            assert production.monitoring(study, rule).summary()
    except blend.InputError as error:
        assert str(error).endswith(".")


@settings(max_examples=60)
@given(st.data(), odd)
def test_any_edit_of_a_record_gives_a_result_or_a_clear_error(draws, value):
    edited_and_used(draws, value)


@pytest.mark.slow
@settings(max_examples=1500)
@given(st.data(), odd)
def test_many_more_edits_do_too(draws, value):
    edited_and_used(draws, value)


def test_the_wildest_real_lots_are_no_impossible_figures(tmp_path):
    rule, path = blend.fit(line(), "sum").rule, tmp_path / "s.study"
    blend.Study.of(line()).save(path)
    inode = path.stat().st_ino
    for seed, wild in enumerate((-1.7e308, 1.7e308, np.inf, np.nan), 1):
        day = line(seed).table().drop(columns="label")
        day.loc[5:, "m0"] = wild
        blend.monitor(rule, day, study=path)
        assert len(blend.Study.open(path).files) == seed and path.stat().st_ino == inode
