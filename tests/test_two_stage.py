from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from made import dataset, line

import blend
from blend import Settings, Stages
from blend.analysis import stages
from blend.cli import main
from blend.data.examples import fetch_mnist
from blend.methods.registry import METHODS
from blend.methods.solution import Solution
from blend.pictures.albums import album_for
from blend.roc.confusion import Confusion
from blend.roc.goals import Goal
from blend.views import sentences
from blend.views.downloads import csv_bytes

DUST = blend.example("dust")
TRAIN, TEST = DUST.take(np.arange(2500)), DUST.take(np.arange(2500, 4000))


@pytest.fixture(scope="module")
def mnist(shared):
    return [
        blend.load(shared / "mnist_3_5.npz", ng="3", features="all", where={"split": s})
        for s in ("train", "test")
    ]


@pytest.fixture(scope="module")
def dust():
    return stages.train(TRAIN, Settings(), TEST).at(Goal())


def test_the_classic_recipe_on_mnist(mnist):
    result = stages.train(mnist[0], Settings(stages=Stages(classic=True)), mnist[1]).at(Goal())
    assert (result.gate.threshold, result.threshold) == (0.3, 0.5)
    assert result.before.recall == pytest.approx(0.99, abs=0.006)
    assert (result.before.f1, result.after.f1) == pytest.approx((0.905, 0.963), abs=0.008)
    overturned = mnist[1].take(result.overturned(rightly=True)[:1])
    album = album_for(overturned, None)
    assert album.picture(album.views(overturned)[0][0], 256).startswith(b"\xff\xd8")


@pytest.mark.slow
def test_the_default_halves_the_classic_errors_on_mnist(mnist):
    steps = []
    rule = blend.fit(mnist[0], "two-stage", progress=lambda done, _: steps.append(done))
    assert blend.verify(rule, mnist[1]).counts.errors <= 36
    assert len(steps) > 3 and steps == sorted(steps)


def test_openml_is_read_into_the_same_two_sets(mnist, monkeypatch):
    pixels, digits = np.zeros((70_000, 784), np.uint8), np.full(70_000, "7", object)
    for start, parts in zip((0, 60_000), mnist, strict=True):
        rows = slice(start, start + len(parts))
        pixels[rows], digits[rows] = (
            np.array(list(parts.features.values())).T,
            np.where(parts.ng, "3", "5"),
        )
    monkeypatch.setattr("sklearn.datasets.fetch_openml", lambda *_, **__: (pixels, digits))
    assert [parts.digest for parts in fetch_mnist()] == [parts.digest for parts in mnist]


def test_stage_two_removes_what_dust_and_glare_cause(dust):
    assert dust.after.fp < dust.before.fp / 5 and dust.after.recall > 0.93
    assert set(dust.drivers().index[:2]) == {"dust", "glare"}
    assert len(dust.overturned(rightly=True)) == dust.before.fp - dust.after.fp
    assert len(dust.overturned(rightly=False)) == dust.after.fn - dust.before.fn
    assert dust.counts(dust.baselines[stages.ALONE]).fn <= dust.after.fn
    assert sentences.pays(dust).startswith("Two stages help") and dust.figure().data


def test_useless_features_do_not_pay():
    noise = {name: np.random.default_rng(0).normal(size=len(DUST)) for name in ("x", "y")}
    assert not blend.stages(replace(DUST, features=noise)).pays


def test_the_commands_give_the_verdicts_of_the_page(dust, tmp_path):
    files = SimpleNamespace(
        **{name: str(tmp_path / f"{name}.csv") for name in ("train", "test", "out", "rule")}
    )
    (tmp_path / "train.csv").write_bytes(csv_bytes(TRAIN.table()))
    (tmp_path / "test.csv").write_bytes(csv_bytes(TEST.table()))
    options = [
        "--method",
        "two-stage",
        "--score",
        "camera",
        "--feature",
        "all",
        "--feature",
        "station",
    ]
    assert main(["fit", files.train, *options, "--out", files.rule]) == 0
    assert main(["apply", files.rule, files.test, "--out", files.out]) == 0
    verdicts = (pd.read_csv(files.out)["verdict"] == "NG").tolist()
    assert verdicts == dust.flagged.tolist()


def test_a_cell_of_the_heatmap_has_the_counts_of_its_rule(dust):
    xs, ys, tp, fp = dust.trained.surface()
    for i, j in [(0, 0), (3, 12), (len(xs) - 1, len(ys) - 1)]:
        moved = dust.trained.at(Goal(), (xs[i], ys[j]))
        counts = Confusion.of(moved.gate.score(TEST.columns) >= moved.threshold, TEST.ng)
        assert (counts.tp, counts.fp) == (tp[i, j], fp[i, j]) == (moved.after.tp, moved.after.fp)


def test_an_escape_limit_covers_both_stages():
    fit = METHODS["two-stage"].fit(TRAIN, Settings(stages=Stages(recall=0.9)))
    assert fit.curve(TRAIN).counts(fit.cut(TRAIN, Goal("escape", 0.02))[1]).escape_rate <= 0.02


def test_stage_two_learns_from_out_of_fold_alarms():
    rng = np.random.default_rng(0)
    noise = dataset(
        rng.random(400) < 0.5, features={f"f{j}": rng.normal(size=400) for j in range(8)}
    )
    first = METHODS["two-stage"].fit(noise, Settings()).first
    assert first.curve(noise).auc < 0.6 < 0.95 < Solution(first.formula).curve(noise).auc


@pytest.mark.parametrize(
    "chosen",
    [
        Stages(first="power"),
        Stages(first="thresholds"),
        Stages(second="layer", inputs=("m1",)),
        Stages(second="bagging"),
    ],
)
def test_any_blend_can_be_stage_one_and_any_learner_stage_two(chosen):
    result = stages.train(line(n_ok=300, n_ng=150), Settings(stages=chosen)).at(Goal())
    assert result.before.recall > 0.9 and result.after.n_ng == 150 and result.after.recall > 0.5


def test_a_stage_one_that_flags_nothing_everything_or_one_class():
    def fit(threshold, data=TRAIN):
        return METHODS["two-stage"].fit(data, Settings(stages=Stages(threshold=threshold)))

    with pytest.raises(blend.InputError, match="stage one flags nothing"):
        fit(99)
    assert "flags every part" in str(fit(-99).notes[0])
    clean = replace(TRAIN, scores={"camera": TRAIN.scores["camera"] + 5 * TRAIN.ng})
    assert "0 false" in str(fit(4, clean).notes[0]) and fit(4, clean).curve(clean).auc == 1
    with pytest.raises(blend.InputError, match="only OK parts"):
        fit(4, replace(clean, ng=~clean.ng))


def test_gaps_that_only_the_passed_parts_have_do_not_reject_them():
    low = TRAIN.scores["camera"] < 0.22
    gappy = replace(TRAIN, features={"dust": np.where(low, np.nan, TRAIN.features["dust"])})
    assert set(blend.apply(blend.fit(gappy, "two-stage"), gappy).table()["verdict"][low]) == {"OK"}


def test_the_held_out_rates_of_a_fit_to_noise_are_chance():
    gains = []
    for rng in map(np.random.default_rng, range(12)):
        noise = dataset(np.arange(130) < 30, {"f": rng.normal(size=130)}, s=rng.normal(size=130))
        counts = blend.fit(noise, "two-stage", Settings(stages=Stages(second="logistic"))).held_out
        gains.append(counts.recall - counts.overkill_rate)
    assert abs(np.mean(gains)) < 0.07
