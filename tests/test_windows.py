"""What goes wrong on Windows, on a Mac and on locked-down machines, brought about here."""

import os
import shlex
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest
from made import line, saved

import blend
import run as starter
from blend.views.quoting_commands import command_line

ROOT = Path(__file__).parents[1]
posix = pytest.mark.skipif(os.name == "nt", reason="it imitates Windows with POSIX means")


def python(code, *words, env=None, **how):
    settings = {**os.environ, "PYTHONPATH": str(ROOT), **(env or {})}
    command = [sys.executable, "-c", code, *map(str, words)]
    return subprocess.run(command, env=settings, **({"capture_output": True} | how), check=False)


MAIN = "import sys; from blend.cli import main; sys.exit(main())"


@pytest.mark.parametrize("name", ["lot*.csv", "lot?.csv", ".", "../*/lot*.csv"])
def test_a_pattern_or_a_folder_is_its_files(name, run):
    Path("~$lot1.csv").write_text("Excel's lock")
    Path("photo.png").write_bytes(b"\x89PNG")
    run("fit lot1.csv --method sum --out rule.json")
    name = name.replace("/*/", f"/{Path.cwd().name}/")
    said = ("--combine", "stack", "--json")
    code, out, _ = run(["evaluate", name, *said])
    assert (
        code == 0 and out["models"] == run(["evaluate", "lot1.csv", "lot2.csv", *said])[1]["models"]
    )


def test_brackets_in_a_folders_name_are_no_pattern(tmp_path):
    (folder := tmp_path / "line [2]").mkdir()
    saved(folder, "a.csv", line().table())
    assert len(blend.load(folder / "*.csv")) == 210


def test_a_pattern_without_a_match_says_so_and_never_lets_an_input_be_overwritten(run):
    code, _, err = run("evaluate *.tsv")
    assert code == 2 and "*.tsv" in err and "Invalid argument" not in err
    run("fit lot1.csv --method sum --out rule.json")
    before = Path("lot2.csv").read_bytes()
    assert run("apply rule.json *.csv --out lot2.csv")[0] == 2
    assert Path("lot2.csv").read_bytes() == before


@pytest.mark.parametrize(
    ("page", "language", "expected", "read_as"),
    [
        ("cp932", "en", "model1 >= ", "cp932"),
        ("cp932", "ja", "不良品", "cp932"),
        ("cp1252", "ja", "不良品", "utf-8"),
    ],
)
def test_redirected_output_is_readable_in_any_code_page(page, language, expected, read_as):
    done = python(
        MAIN, "evaluate", "--example", "a", "--language", language, env={"PYTHONIOENCODING": page}
    )
    said = (done.stdout + done.stderr).decode(read_as)
    assert done.returncode == 0 and expected in said and "\\u" not in said


def test_every_message_can_be_written_in_its_languages_code_page():
    from blend.cli import streams
    from blend.text.catalogue import catalogue

    streams.prepare(None)
    for language, page in (("en", "cp932"), ("en", "cp1252"), ("ja", "cp932")):
        letters = {*"".join(catalogue(language).values())} - {*"▶❚"}  # Those are on a button.
        assert [c for c in letters if c.encode(page, "blend").startswith((b"\\u", b"\\x"))] == []


def test_a_file_that_excel_has_open_is_to_be_closed(run, monkeypatch):
    def refuse(*_):
        raise PermissionError(13, "Access is denied")

    run("fit lot1.csv --method sum --out rule.json")
    Path("out.csv").write_text("old")
    monkeypatch.setattr(Path, "replace", refuse)
    monkeypatch.setattr("blend.writing._PAUSES", (0, 0))
    code, _, err = run("apply rule.json lot2.csv --out out.csv")
    assert code == 2 and "close it" in err.lower()
    assert Path("out.csv").read_text() == "old" and not [*Path().glob(".*part")]


@pytest.mark.parametrize("name", ["rule.json", "s.study"])
def test_a_scanner_that_holds_each_new_file_for_a_moment_is_waited_for(name, tmp_path, monkeypatch):
    tries = Counter()

    def refused_twice(call, suffix):
        def held(path, *more, **named):
            tries[path] += 1
            if str(path).endswith(suffix) and tries[path] <= 2:
                raise PermissionError(13, "Access is denied")
            return call(path, *more, **named)

        return held

    made = blend.Study.of(line()) if name == "s.study" else blend.fit(line(), "sum").rule
    monkeypatch.setattr(os, "replace", refused_twice(os.replace, ".part"))
    monkeypatch.setattr(os, "open", refused_twice(os.open, ".lock"))
    made.save(tmp_path / name)
    assert max(tries.values()) == 3 and type(made).open(tmp_path / name)
    assert [path.name for path in tmp_path.iterdir()] == [name]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux takes any bytes as a name")
@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_a_name_in_shift_jis_loads(suffix, run):
    name = os.fsdecode(f"検査.{suffix}".encode("cp932"))
    with Path(name).open("wb") as file:
        table = line().table()
        (table.to_csv if suffix == "csv" else table.to_excel)(file, index=False)
    assert run(["fit", name, "--method", "sum", "--out", "r.json", "--study", "s.study"])[0] == 0
    assert blend.load("s.study").n_ng == 60


def without(module):
    """Its import fails as it does without the Visual C++ runtime."""
    return f"""
import sys
class Refusal:
    def find_spec(self, name, *_):
        if name == {module!r}:
            raise ImportError("DLL load failed while importing _x: The module could not be found.")
sys.meta_path.insert(0, Refusal())
{MAIN}"""


@pytest.mark.parametrize(
    ("module", "command"),
    [("numba", "search lot1.csv --method power"), ("python_calamine", "evaluate lot.xlsx")],
)
def test_a_library_that_does_not_load_is_named_as_the_cause(module, command, run):
    line().table().to_excel("lot.xlsx", index=False)
    done = python(without(module), *command.split(), text=True)
    assert done.returncode == 2 and "Visual C++" in done.stderr
    assert "Traceback" not in done.stderr and "damaged" not in done.stderr


def test_a_tree_rule_without_numba_is_applied_or_names_the_cause(run):
    run("fit lot1.csv --method boosting --out rule.json")
    words = ("apply", "rule.json", "lot2.csv", "--out", "out.csv")
    done = python(without("numba"), *words, text=True)
    assert done.returncode == 2 and "Visual C++" in done.stderr and "Traceback" not in done.stderr


def test_a_kernel_runs_where_no_cache_can_be_written(monkeypatch):
    from numba.core import caching

    from blend.compiled import kernel

    monkeypatch.setattr(caching.CacheImpl, "_locator_classes", [])

    @kernel
    def twice(value):
        return 2 * value

    assert twice(21) == 42
    sources = [path for path in ROOT.glob("blend/**/*.py") if path.name != "compiled.py"]
    assert [path.name for path in sources if "cache=True" in path.read_text("utf-8")] == []


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no device that is always full")
def test_a_failed_write_to_standard_output_is_no_verdict(run):
    run("fit lot1.csv --method sum --max-escape 0.05 --out rule.json")
    with Path("/dev/full").open("w") as full:
        done = python(
            MAIN,
            "verify",
            "rule.json",
            "lot2.csv",
            capture_output=False,
            stdout=full,
            stderr=subprocess.PIPE,
        )
    assert done.returncode == 2 and b"Traceback" not in done.stderr


def test_a_crash_is_no_verdict_either(run, monkeypatch):
    monkeypatch.setattr("blend.study.work.evaluate", lambda *_: 1 / 0)
    code, _, err = run("evaluate lot1.csv")
    assert code == 3 and "ZeroDivisionError" in err


def test_the_c_self_test_has_no_nan_in_a_static_initialiser(run, program):
    run("fit lot1.csv --method sum --out rule.json")
    code = blend.export("rule.json", "c").decode()
    assert "NAN" in code
    # As in those SDKs, these are then no constants.
    stand_in = """#include <math.h>
#undef NAN
#undef INFINITY
#define NAN sqrt(minus)
#define INFINITY (-log(minus + 1))
static volatile double minus = -1;
"""
    Path("rule.c").write_text(stand_in + code)
    subprocess.run(
        [program("gcc"), "-std=c99", "-DBLEND_SELF_TEST", "rule.c", "-lm", "-o", "t"], check=True
    )
    assert subprocess.run(["./t"], check=False).returncode == 0


@pytest.mark.parametrize(
    ("word", "written"),
    [
        ("lot1.csv", "lot1.csv"),
        ("lot 1.csv", '"lot 1.csv"'),
        (r"C:\data\lot.csv", r'"C:\data\lot.csv"'),
        ("", '""'),
        ("a&b (2)'s.csv", '"a&b (2)\'s.csv"'),
        ("*.csv", '"*.csv"'),
        ("検査.csv", "検査.csv"),
    ],
)
def test_a_reports_command_suits_every_shell(word, written):
    assert command_line([word]) == written and shlex.split(written) == [word]


@posix
@pytest.mark.parametrize("word", ["$(id).csv", "`id`", 'a"b', "a\\", "50%!"])
def test_a_word_that_a_shell_would_read_stays_text(word):
    shown = subprocess.run(
        ["sh", "-c", command_line(["printf", "%s", word])], capture_output=True, check=True
    )
    assert shown.stdout.decode() == word


@pytest.mark.parametrize(
    ("output", "named"),
    [
        ("ERROR: No matching distribution found for llvmlite", "ready-made"),
        ("error: Failed building wheel for llvmlite", "ready-made"),
        ("Retrying after ProxyError ...\nERROR: No matching distribution found", "internet"),
        ("OSError: [Errno 28] No space left on device", "above"),
    ],
)
def test_a_failed_install_names_its_cause(output, named):
    assert named in starter.cause(output)


def test_the_environment_prefers_wheels_and_holds_no_path_that_a_code_page_could_break(
    tmp_path, monkeypatch
):
    home, calls = tmp_path / "デスクトップ", []
    (packages := home / "Lib/site-packages").mkdir(parents=True)
    (packages / "_blend_inspection.pth").write_text(str(home), "utf-8")
    (home / "installed-earlier").touch()

    def pip(words, **_):
        calls.append(words)
        return subprocess.CompletedProcess(words, 0)

    monkeypatch.setattr(subprocess, "run", pip)
    starter.environment(home, "")
    starter.environment(home, "")
    (words,) = calls
    assert "--prefer-binary" in words and "-e" not in words and not [*packages.iterdir()]
