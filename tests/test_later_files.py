"""A test file, a next lot, `verify` and `apply` read their files as the first ones were read."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from made import counted, saved, shop
from sklearn.metrics import roc_auc_score

import blend
from blend.rules.rule import Rule

FIRST, NEXT = shop(0), shop(1)
NG = NEXT["judge"] == 0
SAID = {"label": "judge", "ng": "0", "lower_is_ng": "gloss"}
READ = "--label judge --ng 0 --lower-is-ng gloss"


@pytest.fixture(scope="module")
def rule():
    made = blend.fit(blend.load(FIRST, **SAID), "sum", max_escape=0.2)
    return Rule.from_json(made.rule.to_json())


def test_the_commands_need_no_option_again(run, tmp_path):
    saved(tmp_path, "first.csv", FIRST), saved(tmp_path, "next.csv", NEXT)
    run(f"fit first.csv {READ} --method sum --max-escape 0.2 --out rule.json --study s.study")
    code, found, err = run("verify rule.json next.csv --max-escape 0.3 --json")
    run("apply rule.json next.csv --out out.csv")
    expected = counted(NG, pd.read_csv("out.csv")["verdict"] == "NG")
    assert code == 0 and {name: found[name] for name in expected} == expected
    assert "NG is '0'" in err and "reversed" not in err
    assert run("report rule.json first.csv --out report.html")[0] == 0
    assert "Met: escapes" in Path("report.html").read_text("utf-8")

    _, found, err = run("compare s.study --test next.csv --json")
    aucs = {row["name"]: row["held_out_auc"] for row in found["methods"]}
    assert aucs["gloss"] == pytest.approx(roc_auc_score(NG, -NEXT["gloss"]))
    assert "Test file next.csv: Labels come from column 'judge'" in err


@pytest.mark.parametrize(
    "table",
    [
        NEXT,
        NEXT.rename(columns={"judge": "Judge "}),
        NEXT.assign(judge=~NG),
        NEXT.assign(judge=np.where(NG, "NG", "OK")),
        NEXT.drop(columns=["judge", "result"]).assign(label=np.where(NG, "NG", "OK")),
        NEXT.drop(columns=["judge", "result"]).assign(is_ok=NEXT["judge"]),
        NEXT[NG],
        NEXT[~NG],
    ],
)
def test_the_same_meaning_however_it_is_spelt(rule, table):
    assert np.array_equal(blend.load_for(rule, table).ng, NG[table.index])


@pytest.mark.parametrize(
    ("table", "asked"),
    [
        (NEXT.drop(columns="judge"), "'result', but that was not the label"),
        (NEXT.assign(judge=""), "'result', but that was not the label"),
        (NEXT.drop(columns="result").rename(columns={"judge": "label"}), "open which is NG"),
        (NEXT.assign(judge=NEXT["judge"] * np.resize([1, 2], len(NEXT))), "could mean OK or NG"),
    ],
)
def test_where_the_first_reading_cannot_tell_it_is_a_question(rule, table, asked):
    with pytest.raises(blend.InputError, match=asked):
        blend.verify(rule, table)
    assert len(blend.apply(rule, table).table()) == len(table)


def test_the_users_options_come_first(rule):
    assert np.array_equal(blend.load_for(rule, NEXT, ng="1").ng, ~NG)
    assert np.array_equal(blend.load_for(rule, NEXT, label="result").ng, NEXT["result"] == "NG")


def test_labels_in_names_roles_and_the_filter():
    def named(table):
        names = np.where(table["judge"] == 0, "crack_", "fine_") + table["id"]
        more = {
            "run": np.resize(list("abcd"), len(table)),
            "kind": np.resize(list("xxy"), len(table)),
        }
        return table.assign(id=names, **more).drop(columns=["judge", "result"])

    first = blend.load(named(FIRST), ng_if_name_contains="crack", group="run", where={"kind": "x"})
    rule = blend.fit(first, "single").rule
    lot, own = blend.load_for(rule, named(NEXT)), named(NEXT)["kind"] == "x"
    assert np.array_equal(lot.ng, NG[own]) and len(lot.group.categories) == 4
    assert len(blend.apply(rule, named(NEXT)).table()) == len(NEXT)
    assert blend.load_for(rule, named(NEXT).assign(id=NEXT["id"])).ng is None


def test_the_encoding_the_decimal_mark_and_the_sheet(tmp_path):
    def written(name, text, encoding):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    text = "id;label;분류\n가;OK;1,100\n나;NG;2,900\n"
    rule = blend.fit(
        blend.load(written("a.csv", text, "cp949"), encoding="cp949", decimal=",")
    ).rule
    for later in (
        written("b.csv", text, "cp949"),
        written("c.csv", text, "utf-8"),
        written("d.csv", text.replace(",", ".").replace(";", ","), "utf-8"),
    ):
        assert blend.load_for(rule, later).scores["분류"].tolist() == [1.1, 2.9]

    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        FIRST.to_excel(book, sheet_name="trial", index=False)
        NEXT.head(100).to_excel(book, sheet_name="line", index=False)
    rule = blend.fit(blend.load(tmp_path / "book.xlsx", sheet="line", **SAID), "sum").rule
    assert len(blend.load_for(rule, tmp_path / "book.xlsx")) == 100


def test_headings_in_other_capitals_are_the_rules_columns(rule):
    loud = NEXT.rename(columns=str.upper)
    assert blend.verify(rule, loud).counts == blend.verify(rule, NEXT).counts
    assert (blend.apply(rule, loud).scores == blend.apply(rule, NEXT).scores).all()
    assert blend.monitor(rule, loud).lots == blend.monitor(rule, NEXT).lots
