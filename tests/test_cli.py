import subprocess
import sys

import pandas as pd
import pytest

from blend.methods.registry import METHODS


def test_evaluate_and_search_give_example_b(run, shared):
    code, found, err = run(["evaluate", shared / "two_models.csv", "--json"])
    assert (code, found["n_ok"], found["n_ng"]) == (0, 25, 25) and "Only 25 NG parts" in err
    assert [model["auc"] for model in found["models"]] == [0.6096, 0.6864]
    assert {"name", "auc_low", "auc_high", "threshold", "tp", "fn", "fp", "tn"} <= set(
        found["models"][0]
    )
    assert {"a", "b", "z", "p"} <= set(found["pairs"][0])
    found = run(["search", shared / "two_models.csv", "--method", "power", "--json"])[1]
    assert (found["auc"], found["parameters"], len(found["candidates"])) == (
        0.9952,
        [2.0, 1.8],
        900,
    )
    assert (
        "at (0.5, 0.6), with 51 cells tied. AUC: 0.9872"
        in run("search --example b --method linear")[1]
    )
    assert "0.9816" in run("evaluate --example a")[1]


@pytest.mark.parametrize("method", METHODS)
def test_each_method_searches_fits_and_applies(run, method):
    assert run(f"search lot1.csv --method {method} --json")[1]["auc"] > 0.6
    assert "AUC 0." in run(f"search lot1.csv --method {method}")[1]
    fitted = run(f"fit lot1.csv --method {method} --out rule.json --json")[1]
    assert run("apply rule.json lot1.csv --out out.csv")[0] == 0
    verdicts, parts = pd.read_csv("out.csv"), pd.read_csv("lot1.csv")
    assert list(verdicts) == ["id", "score", "verdict"] and verdicts["id"].equals(parts["id"])
    assert (verdicts["verdict"] == "NG").sum() == fitted["tp"] + fitted["fp"]


def test_from_compare_to_report(run, tmp_path):
    compared = run("compare lot1.csv --json")[1]
    assert compared["recommended"] in [row["name"] for row in compared["methods"]]
    assert "Held out on the 700 test parts" in run("compare lot1.csv --test lot2.csv")[1]
    assert run("fit lot1.csv --max-escape 0.05 --out rule.json --json")[1]["status"] == "met"
    code, found, _ = run("verify rule.json lot2.csv --max-escape 0.1 --json")
    assert (code, found["status"], found["tp"] + found["fn"]) == (0, "met", 300)
    assert run("verify rule.json lot2.csv --max-escape 0.001")[0] == 1
    code, out, _ = run("verify rule.json lot1.csv")
    assert code == 1 and "no new evidence" in out
    assert run("export rule.json --to python --out rule.py")[0] == 0
    assert subprocess.run([sys.executable, "rule.py"], check=False).returncode == 0
    assert run("report rule.json lot1.csv --out report.html")[0] == 0
    assert "Met: escapes at most 5%" in (tmp_path / "report.html").read_text("utf-8")


def test_the_cost_goal_follows_the_costs(run):
    def escapes(cost):
        costs = f"--defect-rate 0.01 --escape-cost {cost} --overkill-cost 1"
        return run(f"evaluate lot1.csv --goal cost {costs} --json")[1]["models"][0]["fn"]

    assert escapes(100_000) == 0 < escapes(10)


def test_apply_takes_unlabelled_parts_and_names_a_missing_column(run, tmp_path):
    run("fit lot1.csv --method sum --out rule.json")
    (tmp_path / "new.csv").write_text("id,m0,m1,m2\n007,-3,-30,-300\n=1+1,-3,,-300\n")
    assert run("apply rule.json new.csv --out out.csv")[0] == 0
    rows = pd.read_csv("out.csv", dtype=str)
    assert rows["id"].tolist() == ["007", "'=1+1"] and rows["verdict"].tolist() == ["OK", "NG"]
    (tmp_path / "new.csv").write_text("id,m0,m1,m2\na,ERR,ERR,ERR\nb,1,2,3\nc,0,0,0\n")
    assert "ERR" in run("apply rule.json new.csv --out out.csv")[2]
    (tmp_path / "new.csv").write_text("m0,m1,m2\n9,90,900\n,,\n-3,-30,-300\n")
    assert run("apply rule.json new.csv --out out.csv")[0] == 0
    assert pd.read_csv("out.csv")["id"].tolist() == [1, 3]
    (tmp_path / "new.csv").write_text("id,m0,m2\na,1,2\n")
    code, _, err = run("apply rule.json new.csv --out out.csv")
    assert code == 2 and "m1" in err


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("evaluate nowhere.csv", "nowhere.csv"),
        ("evaluate", "at least one file"),
        ("evaluate lot1.csv --max-escape 2", "fraction from 0 to 1"),
        ("evaluate lot1.csv --max-escape 2%", "takes a fraction"),
        ("evaluate lot1.csv --threshold nan", "finite number"),
        ("evaluate lot1.csv --threshold 1 --goal f1", "cannot follow both"),
        ("evaluate lot1.csv --goal cost", "--defect-rate"),
        ("search lot1.csv --method magic", "The methods are single, sum"),
        ("search lot1.csv --method power --grid 0:3:5000", "2 to 100 steps"),
        ("search lot1.csv --method power --pair m0 m0", "two different models"),
        ("search lot1.csv --method vote --votes 4", "1 to 3"),
        ("search --example a --method sum", "two or more models"),
        ("fit lot1.csv --threshold 1 --out rule.json", "Name the method"),
        ("fit lot1.csv --out lot1.csv", "would overwrite an input"),
        ("fit lot1.csv --out no/rule.json", "folder does not exist"),
        ("fit lot1.csv --review --max-escape 0.1 --out rule.json", "both limits"),
        ("apply lot2.csv lot1.csv --out out.csv", "not a Blend rule"),
        ("compare lot1.csv --test lot1.csv", "would not be held out"),
        ("evaluate --example a --lower-is-ng model1 --threshold=-1.5", "give 1.5"),
        ("app --port 99999", "1 to 65535"),
    ],
)
def test_bad_input_gets_one_message_and_exit_code_2(run, words, message):
    code, out, err = run(words)
    (said,) = [text for text in err.splitlines() if not text.startswith("Note: ")]
    assert (code, out) == (2, "") and said.startswith("blend: ") and message in said


def test_the_library_loads_neither_streamlit_nor_plotly():
    code = (
        "import sys, blend; blend.compare(blend.example('a')); "
        "assert not {'streamlit', 'plotly'} & set(sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
