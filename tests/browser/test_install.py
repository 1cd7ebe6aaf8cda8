"""Blend as a newcomer gets it, run from another folder."""

import os
import subprocess
import sys
import venv
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
pytestmark = pytest.mark.install


def run(*words, cwd):
    subprocess.run([str(word) for word in words], cwd=cwd, check=True)


def environment(folder, *requirements):
    venv.create(folder / "env", with_pip=True)
    programs = folder / "env" / ("Scripts" if os.name == "nt" else "bin")
    run(programs / "python", "-m", "pip", "install", "-q", *requirements, cwd=folder)
    return programs


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_installed_command_does_the_main_job(source, tmp_path, program, serve, visit):
    if source == "wheel":
        run(sys.executable, "-m", "build", "--outdir", tmp_path, cwd=ROOT)
        (package,) = tmp_path.glob("*.whl")
        kinds = {Path(name).suffix for name in zipfile.ZipFile(package).namelist()}
        assert ".toml" in kinds and not kinds & {".pyc", ".nbi", ".nbc"}
    else:
        program("git")
        package = f"git+{ROOT.as_uri()}"
    blend = environment(tmp_path, package) / "blend"
    rows = (f"p{n},{n % 2},{n % 2 + n % 7 / 5},{n % 2 + n % 11 / 9}" for n in range(800))
    (tmp_path / "lot.csv").write_text("\n".join(["id,label,camera,xray", *rows]))
    run(blend, "fit", "lot.csv", "--max-escape", "0.05", "--out", "rule.json", cwd=tmp_path)
    run(blend, "report", "rule.json", "lot.csv", "--out", "report.html", cwd=tmp_path)
    run(blend, "export", "rule.json", "--to", "c", "--out", "rule.c", cwd=tmp_path)
    with serve((blend, "app", "lot.csv", "--port"), tmp_path) as url:
        tab = visit("combine", url)
        assert "lot.csv: 400 OK and 400 NG" in tab.text() and sum(tab.counts().values()) == 800
        # The packaged settings are in force.
        assert not tab.page.get_by_role("button", name="Deploy").count()
        tab.page.goto("about:blank")


# Those that lean on each library's own interface. The statistics do not depend on its version.
AT_THE_EDGES = (
    "test_cli.py", "test_load_formats.py", "test_study_file.py", "test_saving.py", "test_pages.py",
    "test_methods.py::test_a_formula_scores_as_its_estimator_does", "test_published.py",
    "browser/test_dashboard.py::test_from_upload_to_a_rule_and_a_report",
)  # fmt: skip


def test_the_oldest_versions_allowed_work(tmp_path):
    oldest = (ROOT / "requirements.txt").read_text().replace(">=", "==").split()
    programs = environment(tmp_path, *oldest, f"{ROOT}[test]")
    run(
        programs / "python",
        "-m",
        "pytest",
        "-q",
        "-p",
        "no:cacheprovider",
        *(f"tests/{name}" for name in AT_THE_EDGES),
        cwd=ROOT,
    )
