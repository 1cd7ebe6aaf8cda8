import numpy as np
import pandas as pd
import pytest
from scipy.stats import beta

from blend.analysis.findings import findings, giveaways
from blend.data.dataset import Dataset
from blend.reading.load import load

N = 400
NG = np.arange(N) % 4 == 0
NOISE = np.random.default_rng(0).normal(size=(3, N))
GOOD = NOISE[0] + 2 * NG


def dataset(ng=NG, ids=None, lower=(), features=None, **scores):
    ids = pd.RangeIndex(len(ng)) if ids is None else pd.Index(ids)
    scores = {name: np.asarray(values, float) for name, values in scores.items()}
    return Dataset("test", ids, np.asarray(ng, bool), scores, frozenset(lower), features or {})


def found(data):
    return [(finding.code, finding.column) for finding in findings(data)]


def test_sound_models_raise_nothing():
    perfect, grades, rounded = NOISE[2] + 20 * NG, GOOD.round().clip(0, 4), np.abs(GOOD).round(1)
    assert found(dataset(a=GOOD, useless=NOISE[1], c=perfect, d=grades, e=rounded)) == []


@pytest.mark.parametrize(
    ("other", "code"),
    [
        (NOISE[1] - NG, "reversed"),
        (np.ones(N), "constant"),
        (np.minimum(NOISE[1] + 2 * NG, 2), "clipped"),
        (GOOD, "identical"),
        (np.exp(GOOD), "identical"),
        (NG, "giveaway"),
    ],
)
def test_doubtful_models(other, code):
    assert found(dataset(a=GOOD, b=other)) == [(code, "b")]


def test_the_reversed_hint_follows_the_chosen_direction():
    tiny = {"ng": [1, 1, 0, 0], "a": [0.1, 0.2, 0.8, 0.9]}
    assert ("reversed", "a") in found(dataset(**tiny))
    assert ("reversed", "a") not in found(dataset(**tiny, lower=["a"]))
    assert found(dataset(a=GOOD, lower=["a"])) == [("reversed", "a")]


def test_few_ng_parts_state_the_exact_bound():
    (finding,) = findings(dataset(ng=np.arange(N) < 5, a=-np.arange(N)))
    assert f"{beta.ppf(0.95, 1, 5):.0%}" in finding.text
    assert found(dataset(ng=np.zeros(N), a=GOOD)) == [("only_ok", None)]


def test_repeated_ids_and_their_labels():
    ids = [f"p{i}" for i in range(N)]
    ids[4], ids[9] = "p0", "p8"
    repeated, conflicting = findings(dataset(ids=ids, a=GOOD))
    assert "4 rows have an id that repeats: 'p0', 'p8'." in repeated.text
    assert "1, such as 'p8'" in conflicting.text


def test_features_that_are_known_only_after_inspection():
    features = {
        "repair cost": np.where(NG, 5 + NOISE[1] ** 2, 0),
        "measured if NG": np.where(NG, NOISE[1], np.nan),
        "bin": pd.Categorical(np.where(NG, "scrap", "ship")),
        "serial": pd.Categorical(map(str, range(N))),
        "shift": (NOISE[2] > 0) * 1.0,
        "rare": (np.arange(N) == 0) * 1.0,
        "useful": GOOD,
    }
    careful = NG & (NOISE[1] > 0)
    data = dataset(features=features, model1=careful)
    assert giveaways(data) == ["repair cost", "measured if NG", "bin"]


def test_failure_modes_give_the_label_away(shared):
    data = load(shared / "measurements/ai4i2020.csv", features=["all", "Type"])
    assert giveaways(data) == ["TWF", "HDF", "PWF", "OSF"]


FAULTS = ["Pastry", "Z_Scratch", "K_Scatch", "Stains", "Dirtiness", "Bumps", "Other_Faults"]


@pytest.mark.parametrize("label", FAULTS)
def test_the_other_faults_give_the_label_away(shared, label):
    data = load(shared / "measurements/steel_plates_faults.csv", label=label, features="all")
    assert giveaways(data) == [fault for fault in FAULTS if fault != label]


@pytest.mark.parametrize("parts", [100, 1000, 11552])
def test_rare_pixels_do_not(shared, parts):
    data = load(shared / "mnist_3_5.npz", ng="3", features="all", where={"split": "train"})
    assert giveaways(data.take(np.random.default_rng(0).permutation(len(data))[:parts])) == []
