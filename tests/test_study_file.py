"""A study file holds everything, and is refused if it does not."""

import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from test_rule_file import odd, places

import blend
from blend.reading.source import Source
from blend.study import combination, correcting, one_model, production, releases
from blend.study.sign_off import rule_choice, rule_verdict
from blend.study.store import study_file
from blend.views import verdict_text

STORED = sorted((Path(__file__).parent / "studies").glob("v*/shop.study"))


def opened(content):
    return study_file.read(Source("s.study", content))


def answers(study):
    """What the pages show of a study, without fitting anything that it has stored."""
    signed = rule_verdict.signed(study)
    data = study.data
    return {
        "data": [
            data.name,
            data.digest,
            data.n_ok,
            data.n_ng,
            len(data.left_out),
            list(data.roles),
        ],
        "files": [[file.source.path, file.source.size] for file in study.main.files],
        "test": study.test_data.digest,
        "goal": study.goal.kind,
        "threshold": [one_model.draft(study).threshold, vars(one_model.draft(study).counts)],
        "blend": vars(combination.shown(study).draft.counts),
        "rules": [each.rule.seal for each in study.kept_rules],
        "signed": [signed.rule.seal, signed.verdict.status, signed.verdict.escape.total],
        "lots": signed.verdict.summary()["ledger"],
    }


@pytest.mark.parametrize("path", STORED, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_stored_study_of_each_version_opens_whole(path):
    study, expected = (
        blend.Study.open(path),
        json.loads(path.with_suffix(".json").read_text("utf-8")),
    )
    assert answers(study) == answers(opened(study_file.to_bytes(study))) == expected
    assert study.main.changed().data.digest == study.data.digest


def shown_of_the_line(study):
    """All that the released Blend showed of `line.study`, in the form of `line.json`."""

    def verdict(study):
        signed = rule_verdict.signed(study)
        said = signed.verdict.summary()
        figures = said["status"], pytest.approx(said["escape_high"]), said["tried"], said["ledger"]
        return [signed.rule.seal, signed.rule.threshold, signed.moved, *figures]

    def monitoring(rule):
        said = production.monitoring(study, rule).summary()
        lots = [[e["lot"], e["parts"], e["rejected"], e["alarm"]] for e in said["lots"]]
        return [said["alarm"], said["status"], lots]

    return {
        "data": [study.data.name, study.data.digest, study.data.n_ok, study.data.n_ng],
        "corrections": [
            [each.part, each.to, each.reason] for each in correcting.corrections(study)
        ],
        "fields": study.choices.fields,
        "seeds": list(study.seeds),
        "rules": {
            each.rule.seal: [each.name, verdict(rule_choice.with_chosen_rule(study, each.id))]
            for each in study.kept_rules
        },
        "signed": verdict(study),
        "candidate": study.rule(study.choices.candidate.rule_id).rule.seal,
        "releases": [
            [rule.seal, each.name, each.start, each.note, monitoring(rule)]
            for each, rule in releases.history(study)
        ],
        "lots": [each.lot.name for each in study.lots],
    }


def test_a_released_study_opens_whole_before_and_after_a_command_has_added_to_it(run):
    stored = Path(__file__).parent / "studies/v1/line.study"
    expected = json.loads(stored.with_suffix(".json").read_text("utf-8"))
    study = blend.Study.open(stored)
    assert shown_of_the_line(study) == expected
    assert shown_of_the_line(opened(study_file.to_bytes(study))) == expected

    Path("line.study").write_bytes(stored.read_bytes())
    rule = releases.history(study)[-1][1]
    rule.save("second.json")
    for day in (11, 12):
        scores = np.random.default_rng(day).normal(-1.5, 1, (150, 2)).round(4)
        table = pd.DataFrame(scores, columns=["camera", "xray"])
        table.assign(id=[f"D{day}-{n}" for n in range(150)]).to_csv(f"day{day}.csv", index=False)
        assert run(f"monitor second.json day{day}.csv --study line.study")[0] == 1
        rejected = blend.apply(rule, f"day{day}.csv").summary()["ng"]
        expected["releases"][-1][-1][-1].append([f"day{day}", 150, rejected, True])
        assert Path("line.study").read_bytes().startswith(b"SQLite")
        assert shown_of_the_line(blend.Study.open("line.study")) == expected


def awkward():
    table = pd.DataFrame(
        {
            "id": ["007", "部品", "=1", "d", "e", "f"],
            "label": ["OK", "NG", "OK", "NG", None, "OK"],
            "lot": ["a", "a", None, "b", "b", "b"],
            "s": [-0.0, 5e-324, 1.7e308, 0.1, 0.2, np.nan],
            "f": [1, np.nan, 3, 4, 5, 6],
            "kind": ["x", None, "y", "x", "x", "y"],
        }
    )
    yield blend.load(table, scores="s", features=["f", "kind"], lower_is_ng="s")
    yield blend.load(table.drop(columns=["id", "label", "kind"]), scores="s", id="")
    yield from map(blend.example, ("b", "line", "dust", "digits"))


@pytest.mark.parametrize("data", list(awkward()), ids=lambda data: data.name)
def test_the_parts_come_back_exactly(data):
    back = opened(study_file.to_bytes(blend.Study.of(data))).data
    assert (back.digest, back.named, back.notes, back.reading) == (
        data.digest,
        data.named,
        data.notes,
        data.reading,
    )
    for one, other in ((back, data), (back.whole, data.whole)):
        assert one is other is None or one.table().to_csv() == other.table().to_csv()
    assert data.left_out is None or back.left_out.to_csv() == data.left_out.to_csv()


def rewritten(change, member=None):
    out = io.BytesIO()
    with zipfile.ZipFile(STORED[0]) as old, zipfile.ZipFile(out, "w") as new:
        target = old.namelist()[0] if member else "study.json"
        for name in old.namelist():
            content = change(old.read(name)) if name == target else old.read(name)
            if content is not None:
                new.writestr(name, content)
    return out.getvalue()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (lambda: b"", "damaged"),
        (lambda: b"id,label,score\n", "not a Blend study"),
        (lambda: STORED[0].read_bytes()[:-300], "damaged"),
        (
            lambda: rewritten(lambda old: old.replace(b'"version": 1', b'"version": 7', 1)),
            "damaged",
        ),
        (lambda: rewritten(lambda old: old.replace(b'"edits"', b'"edit"')), "damaged"),
        (lambda: rewritten(lambda old: old.replace(b"1", b"2"), member=True), "damaged"),
        (lambda: rewritten(lambda _: None, member=True), "damaged"),
        (lambda: rewritten(lambda _: b"[" * 100_000), "damaged"),
    ],
)
def test_a_damaged_or_newer_file_is_refused(content, message):
    with pytest.raises(blend.InputError, match=message):
        opened(content())


def test_no_flipped_byte_changes_an_answer():
    whole, rng, refused = STORED[0].read_bytes(), np.random.default_rng(0), 0
    expected = study_file.to_bytes(opened(whole))
    for place in [*rng.integers(len(whole), size=60), *range(len(whole) - 700, len(whole), 5)]:
        content = bytearray(whole)
        content[place] ^= 0x11
        try:
            assert study_file.to_bytes(opened(bytes(content))) == expected
        except blend.InputError:
            refused += 1
    assert refused >= 60


@settings(max_examples=150)
@given(st.data(), odd)
def test_any_edit_gives_a_result_or_a_clear_error(draws, value):
    def edited(old):
        parent = whole = json.loads(old)
        *keys, last = draws.draw(st.sampled_from(list(places(whole))[1:]))
        for key in keys:
            parent = parent[key]
        parent[last] = value
        return json.dumps(whole).encode()

    try:
        study = opened(rewritten(edited))
        assert all(finding.text is not None for finding in blend.findings(study))
        assert one_model.draft(study).counts.n_ng == study.data.n_ng
        assert (signed := rule_verdict.signed(study)) is None or verdict_text.lines(signed.verdict)
    except blend.InputError as error:
        assert str(error).endswith(".")


def test_a_note_that_the_catalogue_no_longer_has_keeps_its_words():
    study = opened(rewritten(lambda old: old.replace(b'"finding.labels"', b'"finding.gone"')))
    assert "NG is '0'" in study.data.notes[0].text


def test_the_signed_rule_is_not_fitted_again(monkeypatch):
    monkeypatch.setattr(rule_choice, "fit_to_spec", None)
    study = blend.Study.open(STORED[0])
    assert rule_verdict.signed(study).rule.seal == study.fitted.rule.seal
