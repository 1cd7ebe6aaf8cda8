import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import blend
from blend.rules.rule import Rule
from blend.views import formula_text, verdict_text

STORED = Path(__file__).parent / "rules"
DATA = {name: blend.example(name).head(300) for name in ("b", "dust", "line", "variants")}
FILES = sorted(STORED.glob("v*/*.json"))


@pytest.mark.parametrize("path", FILES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_stored_rule_of_each_version_opens_whole_and_judges_as_it_did(path):
    rule = Rule.open(path)
    verdicts = blend.apply(rule, DATA[path.stem.split("-")[0]]).table()["verdict"]
    assert (
        "".join(verdict[0] for verdict in verdicts) == path.with_suffix(".txt").read_text().strip()
    )
    assert json.loads(rule.to_json()) == json.loads(path.read_text())
    assert rule.proof is None or rule.proof.seal == rule.seal


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text[:200], "damaged.*truncated"),
        (lambda text: text.replace('"version": 1', '"version": 9'), "version 9.*Upgrade Blend"),
        (lambda text: text.replace("blend-rule", "other"), "does not say that its format"),
        (lambda text: text.replace('"threshold"', '"treshold"'), "unknown field `treshold`"),
        (lambda text: text.replace('"shape": "sum"', '"shape": "eval"'), "Invalid value 'eval'"),
        (lambda text: text.replace('"power": 2.0', '"power": NaN'), "damaged"),
        (lambda text: text.replace('"power": 2.0', '"power": 1e999'), "out of range"),
        (lambda _: "[" * 100_000, "not a Blend rule"),
    ],
)
def test_a_damaged_or_newer_file_is_refused(change, message):
    with pytest.raises(blend.InputError, match=message):
        Rule.from_json(change((STORED / "v1/b-power.json").read_text()).encode())


def test_a_rule_saved_by_notepad_opens():
    text = (STORED / "v1/b-power.json").read_text()
    assert Rule.from_json(text.replace("\n", "\r\n").encode("utf-8-sig")) == Rule.from_json(
        text.encode()
    )


def places(value, path=()):
    yield path
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(min(len(value), 2)):
            yield from places(value[key], (*path, key))


odd = st.sampled_from(
    [None, True, 0, -1, 1, 2, 10**30, 1e308, -1e308, 5e-324, "", "x", "(stage one)", [], [0], {}]
)


@settings(max_examples=400)
@given(st.sampled_from(FILES), st.data(), odd)
def test_any_edit_gives_a_result_or_a_clear_error(path, draws, value):
    parent = rule = json.loads(path.read_text())
    *keys, last = draws.draw(st.sampled_from(list(places(rule))[1:]))
    for key in keys:
        parent = parent[key]
    parent[last] = value
    data = DATA[path.stem.split("-")[0]]
    try:
        opened = Rule.from_json(json.dumps(rule).encode())
        assert len(blend.apply(opened, data).table()) == len(data)
        assert formula_text.rule(opened) and verdict_text.lines(blend.verify(opened, data).verdict)
    except blend.InputError as error:
        assert str(error).endswith(".")


def test_a_failed_write_leaves_the_old_file(tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    (tmp_path / "rule.json").write_text("old")
    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(blend.InputError, match="No space left"):
        Rule.open(FILES[0]).save(tmp_path / "rule.json")
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("rule.json", "old")]
