"""Ordinary exports that are easy to misread, each with its right answer or its question."""

import json

import pytest
from conftest import ROOT

FOLDER = ROOT.parent / "shared" / "data" / "cases"
CASES = json.loads((FOLDER / "cases.json").read_text()) if FOLDER.is_dir() else [{"case": "none"}]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["case"])
def test_a_file_that_is_easy_to_misread(case, shared, run):
    words = [FOLDER / w if (FOLDER / w).is_file() else w for w in case["command"]]
    code, result, said = run([*words, "--json"])
    if "ask_naming" in case or (code and "or_ask_naming" in case):
        assert code == 2
        assert (case.get("ask_naming") or case["or_ask_naming"]) in said
        return
    assert code == 0, said
    if "never" in case:
        assert result["status"] != case["never"]
        return
    models = result.get("models", [])
    result |= {
        "aucs": sorted(round(model["auc"], 6) for model in models),
        "names": [model["name"] for model in models],
    }
    assert {name: result[name] for name in case["right"]} == case["right"]
