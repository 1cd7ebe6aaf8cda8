import json
import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

# Under test, a kernel that leaves its arrays raises. Its own cache keeps that build apart.
if "NUMBA_BOUNDSCHECK" not in os.environ:
    os.environ["NUMBA_BOUNDSCHECK"] = "1"
    os.environ["NUMBA_CACHE_DIR"] = str(Path(__file__).parents[1] / ".numba_cache")

# The tests run in several processes, beside which idle threads of these pools would only spin.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("OMP_WAIT_POLICY", "passive")

ROOT = Path(__file__).parent.parent

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def own_data_folder(tmp_path_factory):
    """No test, and no server that it starts, touches the user's saved studies."""
    os.environ["BLEND_DATA_DIR"] = str(tmp_path_factory.mktemp("data folder"))


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Runs a command in a folder that holds two lots, and gives its code, output and errors."""
    # Numba must not be loaded before the settings above are made.
    from made import line

    from blend.cli import main
    from blend.views.downloads import csv_bytes

    monkeypatch.chdir(tmp_path)
    for seed, name in enumerate(("lot1.csv", "lot2.csv")):
        (tmp_path / name).write_bytes(csv_bytes(line(seed, 400, 300).table()))

    def command(words):
        try:
            code = main(words.split() if isinstance(words, str) else [str(word) for word in words])
        except SystemExit as stop:
            code = stop.code
        out, err = capsys.readouterr()
        return (
            code,
            json.loads(out, parse_constant=pytest.fail) if "--json" in words and out else out,
            err,
        )

    return command


def lacking(reason):
    """Skip for a user; fail in CI, where nothing may be missing."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(scope="session")
def shared():
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        lacking("the reference data in ../shared/data is not here")
    return folder


@pytest.fixture(scope="session")
def program():
    def find(*names):
        return next(filter(None, map(shutil.which, names)), None) or lacking(
            f"{names[0]} is not installed"
        )

    return find
