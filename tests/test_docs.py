"""The manual's commands and code run, and its links lead somewhere."""

import re
import runpy
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import blend
from blend.cli import main
from blend.rules.rule import Rule
from blend.views.downloads import csv_bytes

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


def blocks(page):
    return re.findall(
        r"^```(sh|python|json|csv|c|csharp)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S
    )


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page)], ids=lambda page: page.name
)
def test_the_examples_run(page, tmp_path, monkeypatch, program):
    monkeypatch.chdir(tmp_path)
    data = blend.example("line")
    for number in (0, 1):
        Path(f"lot{number + 1}.csv").write_bytes(
            csv_bytes(data.take(np.arange(number, len(data), 2)).table())
        )
    blend.fit(blend.example("b"), "linear").save("rule.json")

    def run(*words):
        assert subprocess.run(words, check=False).returncode == 0

    for kind, text in blocks(page):
        Path(f"example.{kind}").write_text(text, "utf-8")
        if kind == "sh":
            # The lines that start with python3 make an environment, and CI itself runs them.
            for line in re.findall(r"^blend (.*)", text, re.M):
                assert main(shlex.split(line)) == 0, line
        elif kind == "python":
            run(sys.executable, "example.python")
        elif kind == "json":
            assert Rule.from_json(text.encode()).formula == Rule.open("rule.json").formula
        elif kind == "csv":
            assert blend.load("example.csv").n_ng == 1
        elif kind == "c":
            Path("main.c").write_text(
                f"#include <string.h>\nint main(void) {{ {text} return !passes; }}"
            )
            run(program("gcc"), "main.c", "rule.c", "-lm", "-o", "main")
            run("./main")
        else:
            Path("main.cs").write_text(
                f'class M {{ static int Main() {{ {text} return verdict == "OK" ? 0 : 1; }} }}'
            )
            run(program("mcs"), "main.cs", "rule.cs")
            run(program("mono"), "main.exe")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_file_and_a_heading(page):
    for name, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / name if name else page
        assert target.exists(), name
        assert not anchor or re.search(
            f"(?im)^#+ {anchor.replace('-', '.')}$", target.read_text("utf-8")
        )


def test_the_reference_says_what_the_docstrings_say():
    reference = runpy.run_path(str(ROOT / "docs" / "reference.py"))
    assert reference["PAGE"].read_text("utf-8") == reference["page"]()
