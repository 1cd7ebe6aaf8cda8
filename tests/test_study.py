"""The study: corrections stay, edits can be undone, and every interface gives one answer."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from made import line, saved, shop

import blend
from blend.data import roles, words
from blend.reading.source import Source
from blend.study import combination, history, intake, one_model
from blend.study.choices import Goal
from blend.study.history import History, Step
from blend.study.sign_off import later_lots, rule_choice, rule_verdict
from blend.ui import tour
from blend.ui.desk import Desk
from blend.views.downloads import csv_bytes

START = blend.Study.of(blend.example("b"))
SHOP = shop()


def source(name, table):
    return Source(name, csv_bytes(table))


def adding(study, *sources):
    return intake.with_sources(study, sources, adding=True)


def correcting(study, **said):
    return intake.with_options(study, replace(intake.on_the_table(study).options, **said))


def removing(study, name):
    batch = intake.on_the_table(study)
    return intake.with_batch(
        study, batch.changed([f for f in batch.files if f.source.path != name])
    )


def one_file(model):
    return source(f"{model}.csv", SHOP[["id", "judge", "result"]].assign(score=SHOP[model]))


def test_corrections_follow_a_model_whose_name_changes_with_the_files():
    study = correcting(
        adding(START, one_file("gloss")),
        label="judge",
        ng=("0",),
        scores=("score",),
        lower_is_ng=("score",),
    )
    both = adding(study, one_file("camera"))
    assert (both.data.models, both.data.lower_is_ng) == (["gloss", "camera"], {"gloss"})
    alone = removing(both, "camera.csv")
    assert (alone.data.models, alone.data.lower_is_ng) == (["score"], {"score"})
    other = removing(both, "gloss.csv")
    assert not other.data.lower_is_ng and adding(other, one_file("gloss")).data.lower_is_ng == {
        "gloss"
    }
    for each in (both, alone, other):
        assert np.array_equal(each.data.ng, SHOP["judge"] == 0) and each.id == study.id != START.id


def test_a_sheet_that_lacks_a_chosen_column_says_so_and_the_choice_returns(tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        SHOP.to_excel(book, sheet_name="a", index=False)
        SHOP.head(90).drop(columns=["judge", "result"]).to_excel(book, sheet_name="b", index=False)

    def on_sheet(study, name):
        return intake.with_batch(
            study, study.main.changed([replace(study.main.files[0], sheet=name)])
        )

    study = adding(START, Source("book.xlsx", (tmp_path / "book.xlsx").read_bytes()))
    study = on_sheet(correcting(study, label="judge", ng=("0",), lower_is_ng=("gloss",)), "b")
    assert "You chose 'judge'" in study.data.notes[0].text and study.data.lower_is_ng == {"gloss"}
    assert np.array_equal(on_sheet(study, "a").data.ng, SHOP["judge"] == 0)


def test_a_column_that_is_left_out_stays_out_and_gives_its_parts_back():
    table = line().table().assign(leak=lambda t: (t["label"] == "NG").where(t.index > 4) * 1.0)
    study = correcting(adding(START, source("a.csv", table)), scores=("m0", "m1", "leak"))
    assert len(study.data) == len(table) - 5
    study = intake.without_column(study, "leak")
    study = adding(correcting(study, id="id"), source("b.csv", table.assign(id="b" + table["id"])))
    assert (study.data.models, len(study.data)) == (["m0", "m1"], 2 * len(table))


def test_a_question_keeps_the_data_and_other_files_start_afresh():
    mine = correcting(adding(START, source("a.csv", SHOP)), label="judge", ng=("0",))
    asking = intake.with_sources(
        mine, [source("b.csv", line().table().assign(label=[-1, 1] * 105))], adding=False
    )
    assert asking.data is mine.data and asking.pending.problem.option == "ng"
    assert correcting(asking, ng=("1",)).id != mine.id
    again = intake.with_sources(mine, [source("a.csv", SHOP.head(99))], adding=False)
    assert (again.id, again.data.n_ng) == (mine.id, (SHOP["judge"].head(99) == 0).sum())


def test_a_test_file_follows_a_later_correction():
    study = correcting(adding(START, source("a.csv", SHOP)), label="judge", ng=("1",))
    study = intake.with_test_sources(study, [source("b.csv", shop(1))])
    assert np.array_equal(correcting(study, ng=("0",)).test_data.ng, shop(1)["judge"] == 0)


def test_hand_edits_outlast_the_axes_and_a_goal_takes_back_only_thresholds():
    study = blend.Study.of(line()).choosing(method="thresholds")
    study = combination.shown(study).with_margin(study, "m1", 7.0).choosing(method="linear")
    shown = combination.shown(study)
    study = shown.with_cell(study, shown.search.grid, (3, 20))
    study = combination.shown(study).with_threshold(study, 1.5).setting(pair=("m2", "m0"))
    picked = shown.search.grid.formula(3, 20)
    assert (combination.shown(study).draft.formula, combination.shown(study).draft.threshold) == (
        picked,
        1.5,
    )
    assert combination.shown(study.choosing(method="thresholds")).dial("m1").thresholds == (7.0,)
    draft = combination.shown(study.with_goal(Goal("f1"))).draft
    assert (draft.formula, draft.goal) == (picked, "best F1")


@pytest.mark.parametrize("wrong", [{"label": "result"}, {"label": "judge", "ng": ("1",)}])
def test_a_brought_rule_follows_a_corrected_label_and_still_knows_its_parts(wrong):
    study = correcting(adding(START, source("a.csv", SHOP)), **wrong).choosing(model="camera")
    study = one_model.with_threshold(study, "camera", -2.0)
    study = correcting(
        rule_choice.with_brought_rule(study, one_model.draft(study)), label="judge", ng=("0",)
    )
    signed, lot = rule_verdict.signed(study), source("b.csv", shop(1))
    assert signed.verdict.escape.total == 0
    (batch,) = later_lots.lots(
        later_lots.with_lot_sources(study, signed.rule, [lot], adding=False), signed.rule
    )
    for parts in (batch.parts, blend.load_for(signed.rule, lot)):
        assert np.array_equal(parts.ng, shop(1)["judge"] == 0)


def test_a_test_file_replaces_the_one_before_unless_it_completes_it():
    study, later = adding(START, source("a.csv", line().table())), line(1).table()
    for name, table in (("b.csv", line(2).table()), ("scores.csv", later.drop(columns="label"))):
        study = intake.with_test_sources(study.with_test(None), [source(name, table)])
    study = intake.with_test_sources(study, [source("labels.csv", later[["id", "label"]])])
    assert study.test_data.digest == line(1).digest
    assert (
        intake.with_test_sources(study, [source("b.csv", line(2).table())]).test_data.name
        == "b.csv"
    )


def test_undo_keeps_the_saved_study_and_what_was_seen_and_leaves_the_tour_whole():
    own, listed = Desk(), []
    own.on_change = lambda: own.listing and listed.append(own.study)
    own.edit(
        lambda study: rule_choice.proved(
            adding(study, source("a.csv", line(0, 400, 400, 1).table()))
        )
    )
    rule, lot = own.study.fitted.rule, source("lot.csv", line(1, 400, 400, models=1).table())
    own.edit(lambda study: later_lots.with_lot_sources(study, rule, [lot], adding=False))
    own.undo()
    assert [glimpse.tally.name for glimpse in own.study.removed_lots] == ["lot.csv"]
    own.undo()
    assert listed[-1].lots

    own.redo()
    tour.go(own, 4)
    other = [source("b.csv", line().table())]
    own.edit(lambda study: intake.with_sources(study, other, adding=False))
    assert (own.study.data.name, tour.is_on(own)) == ("b.csv", False)
    assert own.study.choices.spec == own.history.past[-1].study.choices.spec != tour.Spec(0.05)
    own.undo()
    assert own.sitting.own.present.study.data.name == "a.csv"


def test_an_option_changes_only_what_it_names(run):
    run("fit lot1.csv --method sum --max-escape 0.05 --out rule.json --study s.study")
    for option, expected in (
        ("--confidence 0.99", ("sum", 0.05, 0.99)),
        ("--method linear", ("linear", 0.05, 0.95)),
        ("--max-escape 0.1", ("sum", 0.1, 0.95)),
    ):
        made = run(f"fit s.study {option} --out other.json --json")[1]
        assert (made["method"], made["max_escape"], made["confidence"]) == expected
    words = "fit lot1.csv --method linear --out other.json --json"
    assert run(f"{words} --study s.study")[1] == run(words)[1]

    for threshold in (1, 150):
        run(f"evaluate s.study --threshold {threshold} --study s.study")
    assert blend.Study.open("s.study").edits.thresholds == {"m0": 1, "m1": 1, "m2": 150}
    run("evaluate lot1.csv --study q.study")
    assert "another study" in run("evaluate s.study --study q.study")[2]


def test_every_step_can_be_undone_and_redone_within_the_limits(monkeypatch):
    studies = [one_model.with_threshold(START, "model1", float(n)) for n in range(205)]
    past = History(Step(START))
    for study in studies:
        past = past.then(Step(study)).then(Step(study))
    for study in studies[:-202:-1]:
        assert past.present.study is study
        past = past.undone()
    assert not past.past and past.redone().present.study is studies[-200]
    assert not past.then(Step(START)).future

    large = [blend.Study.of(line(seed)) for seed in range(6)]
    monkeypatch.setattr(history, "MAX_BYTES", 3 * sum(large[0].sizes().values()))
    for study in large:
        past = past.then(Step(study))
    assert [step.study for step in past.steps] == large[3:]


def test_a_study_stands_in_for_its_files(run, tmp_path):
    path, read = saved(tmp_path, "shop.csv", SHOP), "--label judge --ng 0 --lower-is-ng gloss"
    commands = (
        "evaluate {}",
        "search {} --method power",
        "fit {} --method sum --max-escape 0.1 --out r.json",
        "verify r.json {}",
        "apply r.json {} --out o.csv",
    )
    expected = [run(f"{words} --json".format(f"shop.csv {read}"))[1] for words in commands]
    assert run(f"evaluate shop.csv {read} --study s.study")[0] == 0
    path.unlink()
    assert [run(f"{words} --json".format("s.study"))[1] for words in commands] == expected
    assert blend.load("s.study").digest == blend.Study.open("s.study").data.digest
    assert run("evaluate s.study --ng 1 --json")[1]["n_ng"] == 400


def test_work_adds_up_in_one_study_and_comes_back_as_recorded(run):
    run("evaluate lot1.csv --threshold 2 --study s.study")
    run("search lot1.csv --method power --grid 1:2:5 --study s.study")
    run("fit lot1.csv --method sum --out first.json --study s.study")
    made = run(
        "fit s.study --method linear --tried 3 --max-escape 0.05 "
        "--out rule.json --study s.study --json"
    )[1]
    study = blend.Study.open("s.study")
    assert one_model.draft(study).threshold == 2 and combination.shown(
        study
    ).search.grid.values.shape == (5, 5)
    assert [each.rule.method for each in study.rules] == ["sum", "linear"]
    assert rule_verdict.signed(study).verdict.summary().items() <= made.items()
    assert (
        blend.fit(study).verdict.summary().items()
        <= run("fit s.study --out again.json --json")[1].items()
    )
    assert Path("again.json").read_bytes() == Path("rule.json").read_bytes()

    for _ in range(2):
        verified = run("verify rule.json lot2.csv --study s.study --json")[1]
    study = blend.Study.open("s.study")
    assert len(study.lots) == 1 and rule_verdict.signed(study).verification.summary() == verified


def test_python_records_as_the_commands_do(run):
    made = blend.fit("lot1.csv", "sum", max_escape=0.05, study="s.study")
    blend.evaluate("lot1.csv", goal="f1", study="s.study")
    blend.verify(made, "lot2.csv", study="s.study")
    study = blend.Study.open("s.study")
    assert (blend.fit(study).rule.seal, study.goal.kind, len(study.lots)) == (
        made.rule.seal,
        "f1",
        1,
    )
    assert blend.evaluate(study).summary() == blend.evaluate("lot1.csv", goal="f1").summary()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("evaluate lot2.csv --study s.study", "study of other data"),
        ("evaluate --example b --study s.study", "study of other data"),
        ("evaluate lot1.csv --study lot2.csv", "ends in .study"),
        ("evaluate s.study lot2.csv", "Give it alone"),
        ("fit lot1.csv --out s.study --study s.study", "would overwrite"),
    ],
)
def test_a_slip_loses_no_study(run, words, message):
    run("evaluate lot1.csv --study s.study")
    before = [Path(name).read_bytes() for name in ("s.study", "lot2.csv")]
    code, _, err = run(words)
    assert code == 2 and message in err
    assert [Path(name).read_bytes() for name in ("s.study", "lot2.csv")] == before


def test_what_only_pages_did_is_a_command_and_a_function(run):
    data = blend.load("lot1.csv")
    catches = run("catches lot1.csv --json")[1]
    ok_parts, rate = ~data.ng, catches["overkill"]
    for row in catches["models"]:
        scores = data.scores[row["model"]]
        highest_passed = np.sort(scores[ok_parts])[::-1][int(round(rate * 400, 6))]
        assert row["caught"] == (scores[data.ng] > highest_passed).sum()

    lost = run("without lot1.csv --method sum --json")[1]["models"][0]
    rest = blend.search(data.only(["m1", "m2"]), "sum").auc
    assert lost["without"] == "m0" and lost["held_out_auc"] == pytest.approx(rest, abs=0.01)

    expected = blend.stages("lot1.csv", test="lot2.csv")
    assert run("stages lot1.csv --test lot2.csv --json")[1] == json.loads(
        json.dumps(expected.summary())
    )
    assert "Stage two removes" in run("stages lot1.csv --test lot2.csv")[1]


def test_a_new_role_is_one_row(run, tmp_path, request):
    fixture = roles.Role("fixture", "fixture", (words.Names(frozenset({"cell"})),))
    roles.ROLES.append(fixture)
    request.addfinalizer(lambda: roles.ROLES.remove(fixture))
    table = (
        line(0, 400, 300)
        .table()
        .assign(cell=["east", "west"] * 350, bay=["a", "b", "c", "d"] * 175)
    )
    saved(tmp_path, "a.csv", table)
    assert blend.load("a.csv").table()["fixture"].tolist() == table["cell"].tolist()
    assert adding(START, source("a.csv", table)).main.form.roles["fixture"] == "cell"

    assert run("fit a.csv --fixture bay --method sum --out rule.json --study s.study")[0] == 0
    assert list(blend.load("s.study").roles["fixture"][:2]) == ["a", "b"]
    rates = blend.verify("rule.json", "a.csv").table()
    assert set(rates.loc[rates["by"] == "fixture", "name"]) == set("abcd")
    assert "fixture" in one_model.draft(blend.Study.open("s.study")).judged.mistakes(escapes=True)
