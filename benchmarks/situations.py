"""Simulated sign-offs with a known truth, in the situations that factories really have.

Each takes a random generator and the number of NG parts. It gives whether the limit was declared
met, and whether the rule truly breaks it. Nothing is passed to Blend but the files and the limits.
"""

import tempfile
from functools import partial, wraps
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

import blend

LIMIT = 0.02
MOST_PARTS = 1500
"""The NG parts after which a user who keeps collecting gives up."""


def parts(rng, ng_scores, n_ok=None, prefix="P", **columns):
    """OK parts score N(0, 1). Further columns hold for the NG parts, and again for the OK ones."""
    n = len(ng_scores)
    n_ok = n if n_ok is None else n_ok
    frame = pd.DataFrame(
        {
            "id": [f"{prefix}{number:05}" for number in range(n + n_ok)],
            "label": ["NG"] * n + ["OK"] * n_ok,
            "score": np.append(ng_scores, rng.normal(size=n_ok)),
        }
    )
    return frame.assign(**{name: np.resize(values, n + n_ok) for name, values in columns.items()})


def usual(threshold):
    """The escape rate of NG scores that are N(3, 1)."""
    return ndtr(threshold - 3)


def outcome(made, rate=usual):
    return made.verdict.status == "met", rate(made.rule.threshold) > LIMIT


def fitted(data, rate=usual, **more):
    return outcome(blend.fit(data, max_escape=LIMIT, **more), rate)


def in_folder(situation):
    @wraps(situation)
    def run(*given, **named):
        with tempfile.TemporaryDirectory() as folder:
            return situation(Path(folder), *given, **named)

    return run


def clean(rng, n):
    return fitted(parts(rng, rng.normal(3, 1, n)))


def three_models(rng, n_ok, n_ng):
    """Each catches one defect type, on its own scale."""
    ng, kind = np.arange(n_ok + n_ng) < n_ng, rng.integers(3, size=n_ok + n_ng)
    scores = {f"model{j}": rng.normal(3.5 * (ng & (kind == j)), 1) * 10**j for j in range(3)}
    return pd.DataFrame({"label": ng, **scores})


def true_rates(rule, future):
    """The escape rate and the overkill rate."""
    scores = rule.formula.score({name: future[name].to_numpy() for name in rule.columns})
    flagged, ng = scores >= rule.threshold, future["label"].to_numpy()
    return np.mean(~flagged[ng]), np.mean(flagged[~ng])


def blended(rng, n, method=None, lots=None):
    frame = three_models(rng, n, n)
    frame = frame.assign(lot=np.resize(np.arange(n) * lots // n, 2 * n)) if lots else frame
    made = blend.fit(frame, method, max_escape=LIMIT)
    return outcome(made, lambda _: true_rates(made.rule, three_models(rng, 1, 100_000))[0])


def like_lots(rng, n, lots):
    return fitted(parts(rng, rng.normal(3, 1, n), lot=np.arange(n) * lots // n))


def blank_for_faint(rng, n):
    frame = parts(rng, rng.normal(3, 1, n))
    faint = (frame["label"] == "NG") & (frame["score"] < 1.5) & (rng.random(2 * n) < 0.8)
    frame["score2"] = np.where(faint, np.nan, rng.normal(size=2 * n))
    made = blend.fit(frame, max_escape=LIMIT)
    # A part without a score that the rule reads never passes.
    future = parts(rng, rng.normal(3, 1, 50_000), 1)
    gaps = (future["score"] < 1.5) & (rng.random(len(future)) < 0.8)
    future = future.assign(score2=np.where(gaps, np.nan, rng.normal(size=len(future))))
    scores = made.rule.formula.score({name: future[name].to_numpy() for name in made.rule.columns})
    return outcome(made, lambda threshold: np.mean(scores[:-1] < threshold))


def several_rows(rng, n, rows, name):
    own = np.repeat(np.append(rng.normal(3, 1, n), rng.normal(0, 1, n)), rows)
    frame = pd.DataFrame(
        {
            "id": [name.format(part, row + 1) for part in range(2 * n) for row in range(rows)],
            "label": np.repeat(["NG", "OK"], n * rows),
            "score": own + rng.normal(0, 0.1, len(own)),
        }
    )
    return fitted(frame, lambda threshold: ndtr((threshold - 3) / np.hypot(1, 0.1)))


def shifted(rng, n, lots, correlation=0.2):
    """NG scores that are N(3, 1) over all lots, and each one's lot."""
    lot = np.arange(n) * lots // n
    within = rng.normal(3, np.sqrt(1 - correlation), n)
    return within + rng.normal(0, np.sqrt(correlation), lots)[lot], lot


@in_folder
def lots_in_files(folder, rng, n):
    scores, lot = shifted(rng, n, 5)
    for number, frame in parts(rng, scores, lot=lot).groupby("lot"):
        frame.drop(columns="lot").to_csv(folder / f"run{number}.csv", index=False)
    return fitted(sorted(folder.iterdir()))


def lots_by_date(rng, n):
    scores, lot = shifted(rng, n, 5)
    return fitted(parts(rng, scores, date=[f"2026-03-0{day + 1}" for day in lot]))


def hard_defects(rng, n, lots):
    lot = np.arange(n) * lots // n
    hard = rng.random(n) < rng.beta(0.5, 9.5, lots)[lot]
    scores = np.where(hard, rng.normal(0.5, 0.5, n), rng.normal(4, 1, n))
    return fitted(
        parts(rng, scores, lot=lot), lambda t: 0.05 * ndtr((t - 0.5) / 0.5) + 0.95 * ndtr(t - 4)
    )


def at_rate(frame, rate):
    return blend.fit(frame, threshold=3 + ndtri(rate))


def one_new_lot(rng, n):
    scores, lot = shifted(rng, n, 10)
    rule = at_rate(parts(rng, scores, lot=lot), 0.03)
    new = parts(rng, shifted(rng, n // 2, 1)[0], prefix="N")
    return blend.verify(rule, new, max_escape=LIMIT).status == "met", True


def drifting(rng, n, fall=0.5):
    scores = rng.normal(3 + fall * np.linspace(1, 0, n), 1)
    return fitted(parts(rng, scores))


@in_folder
def collecting(folder, rng, first, rate, each=None):
    """Adds what is asked for, or lots of `each` parts, until there is a verdict."""
    rule, size, total = at_rate(parts(rng, rng.normal(3, 1, 20)), rate), first, 0
    while size and total + size <= MOST_PARTS:
        lot = parts(rng, rng.normal(3, 1, size), 5, prefix=f"L{total}-")
        found = blend.verify(rule, lot, max_escape=LIMIT, study=folder / "line.study").summary()
        if found["status"] != "not shown":
            break
        size, total = each or found["more_ng_needed"], total + size
    return found["status"] == "met", rate > LIMIT


@in_folder
def requested_lot(folder, rng, n):
    """A blend from too few NG parts, then the parts that Blend asks for."""
    study = folder / "line.study"
    made = blend.fit(three_models(rng, 300, n), max_escape=LIMIT, study=study)
    asked = made.summary()["more_ng_needed"]
    if asked:
        blend.verify(made, three_models(rng, 100, asked), study=study)
    made = blend.fit(study)
    return outcome(made, lambda _: true_rates(made.rule, three_models(rng, 1, 100_000))[0])


def best_of_five(rng, n):
    frame = parts(rng, rng.normal(3, 1, n))
    models = {f"score{j}": rng.normal(3.0 * (frame["label"] == "NG")) for j in range(5)}
    frame = frame.drop(columns="score").assign(**models)
    tried = [blend.fit(blend.load(frame, scores=[name]), max_escape=LIMIT) for name in models]
    return outcome(min(tried, key=lambda made: (made.verdict.status != "met", made.counts.fp)))


def ten_seeds(rng, n, max_overkill=0.42):
    data = blend.load(three_models(rng, n, n))
    for seed in range(10):
        settings = blend.Settings(seed=seed)
        made = blend.fit(data, None, settings, max_escape=LIMIT, max_overkill=max_overkill)
        if made.verdict.status == "met":
            break
    escape, overkill = true_rates(made.rule, three_models(rng, 100_000, 100_000))
    return made.verdict.status == "met", escape > LIMIT or overkill > max_overkill


def own_parts_disguised(rng, n):
    frame = three_models(rng, n, n).assign(id=[f"P{number:05}" for number in range(2 * n)])
    made = blend.fit(frame, "boosting", max_escape=0)
    again = frame.round(4).assign(id=frame["id"] + ".png")
    met = blend.verify(made, again, max_escape=LIMIT).status == "met"
    return met, true_rates(made.rule, three_models(rng, 1, 20_000))[0] > LIMIT


def evaluated(rng, n):
    scores, lot = shifted(rng, n, 5)
    found = blend.evaluate(parts(rng, scores, lot=lot), max_escape=LIMIT, confidence=0.95)
    return bool(found.shown), usual(found.models[0].threshold) > LIMIT


SITUATIONS = {
    "Clean parts, one model": (clean, 600),
    "Clean parts, three models, auto": (blended, 600),
    "Clean parts, three models, linear": (partial(blended, method="linear"), 600),
    "10 like lots, one model": (partial(like_lots, lots=10), 600),
    "30 like lots, one model": (partial(like_lots, lots=30), 600),
    "10 like lots, three models, auto": (partial(blended, lots=10), 600),
    "A second model is blank for most faint NG parts": (blank_for_faint, 600),
    "30 NG parts, 5 runs each": (partial(several_rows, rows=5, name="P{:04}"), 30),
    "50 NG parts, 4 cameras each": (partial(several_rows, rows=4, name="P{:04}_cam{}"), 50),
    "300 NG parts, 5 runs each": (partial(several_rows, rows=5, name="P{:04}"), 300),
    "5 lots that differ, one file each": (lots_in_files, 600),
    "5 lots that differ, marked by date": (lots_by_date, 600),
    "Only the share of a hard defect differs, 5 lots": (partial(hard_defects, lots=5), 600),
    "Only the share of a hard defect differs, 10 lots": (partial(hard_defects, lots=10), 600),
    "Only the share of a hard defect differs, 20 lots": (partial(hard_defects, lots=20), 600),
    "One new lot, where lots differed; true rate 3%": (one_new_lot, 600),
    "Scores drift by half a standard deviation": (drifting, 600),
    "Collecting what is asked for; true rate 2.05%": (partial(collecting, rate=0.0205), 100),
    "Collecting what is asked for; true rate 0.5%": (partial(collecting, rate=0.005), 100),
    "Lots of 150 until one passes; true rate 2.5%": (
        partial(collecting, rate=0.025, each=150),
        150,
    ),
    "A blend from 60 NG parts, then the requested lot": (requested_lot, 60),
    "The best of five like models, named": (best_of_five, 600),
    "Ten seeds until both limits are met": (ten_seeds, 600),
    "Boosted trees on their own parts, renamed and rounded": (own_parts_disguised, 600),
    "evaluate with a confidence, 5 lots that differ": (evaluated, 600),
}


def study(name, seed):
    situation, n = SITUATIONS[name]
    met, broken = situation(np.random.default_rng(seed), n)
    return met, met and broken
