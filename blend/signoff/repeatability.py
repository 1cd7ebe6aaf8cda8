"""Does a part get the same verdict every time? An attribute agreement study of a rule."""

import math
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from msgspec import structs

from blend.analysis.result import Result
from blend.arrays import Counts, Floats, Mask
from blend.data.dataset import Categories, Dataset, Finding
from blend.data.roles import PART, STATION
from blend.errors import InputError
from blend.roc import binomial
from blend.roc.agreement import cohen_kappa, fleiss_kappa
from blend.roc.confusion import Confusion, share
from blend.roc.gaps import just_under
from blend.rules.formulas import direction, own_scores
from blend.rules.rule import VERSION, Rule
from blend.signoff.applying import check_texts
from blend.signoff.products import check_product
from blend.text import Message, english

_OK, _REVIEW, _NG = range(3)
_MOST_STATIONS = 50


def has_repeats(data: Dataset) -> bool:
    return data.part is not None and len(np.unique(data.part.codes)) < len(data)


@dataclass(frozen=True)
class Share:
    """With its exact 95% interval."""

    count: int
    total: int
    rate: float | None
    low: float | None
    high: float | None

    @classmethod
    def of(cls, hits: Mask, effect: float = 1) -> "Share":
        count, total = int(hits.sum()), len(hits)
        ends = binomial.interval(count, total, effect=effect) or (None, None)
        return cls(count, total, share(count, total), *ends)


@dataclass(frozen=True)
class Agreement:
    """Of one station's runs, or of all. Without labels, nothing is known about the truth."""

    same: Share
    """The parts whose runs all got one verdict."""
    kappa: float | None
    right: Share | None = None
    """The parts that no run judged wrongly."""
    kappa_truth: float | None = None
    miss: Share | None = None
    false_alarm: Share | None = None
    """Both of runs, with intervals that count a part's runs as one."""

    @classmethod
    def of(cls, runs: Dataset, verdicts: Counts) -> "Agreement":
        counts = _verdict_counts(runs, verdicts)
        runs_of = counts.sum(axis=1)
        same = Share.of((counts.max(axis=1) == runs_of)[runs_of > 1])
        if (ng := runs.ng) is None or runs.part is None:
            return cls(same, fleiss_kappa(counts))
        wrong, decided = verdicts == np.where(ng, _OK, _NG), verdicts != _REVIEW
        never_wrong = np.bincount(runs.part.codes, wrong, len(counts)) == 0
        return cls(
            same,
            fleiss_kappa(counts),
            Share.of(never_wrong[runs_of > 0]),
            cohen_kappa(Confusion.of(verdicts[decided] == _NG, ng[decided])),
            Share.of(wrong[ng], runs.effects[0]),
            Share.of(wrong[~ng], runs.effects[1]),
        )


def _flipping(counts: Counts) -> Mask:
    return np.asarray((counts[:, _OK] > 0) & (counts[:, _NG] > 0))


def _verdict_counts(runs: Dataset, verdicts: Counts) -> Counts:
    assert runs.part is not None
    cells = 3 * runs.part.codes.astype(np.int64) + verdicts
    return np.bincount(cells, minlength=3 * len(runs.part.categories)).reshape(-1, 3)


@dataclass(frozen=True)
class Bias:
    """How much higher a station scores the same parts than the others do, with a 95% interval."""

    shift: float
    low: float
    high: float
    clear: bool
    """Beyond what chance would give among this many stations."""

    @classmethod
    def of(cls, differences: Floats, stations: int) -> "Bias":
        from scipy.special import stdtrit  # SciPy is slow to import

        n, shift = len(differences), float(differences.mean())
        error = float(differences.std(ddof=1)) / math.sqrt(n)
        # Two stations make one comparison.
        tests = stations if stations > 2 else 1
        usual, shared = (error * float(stdtrit(n - 1, 1 - 0.025 / k)) for k in (1, tests))
        return cls(shift, shift - usual, shift + usual, abs(shift) > shared)


@dataclass(frozen=True, eq=False)
class Repeatability(Result):
    rule: Rule
    runs: Dataset
    """The rows of the parts that were run more than once, also those without a score."""
    part: Categories
    scores: Floats

    @classmethod
    def of(cls, rule: Rule, data: Dataset) -> "Repeatability":
        data = data.whole if data.ng is None and data.whole is not None else data.with_unscored()
        if data.part is None or not has_repeats(data):
            raise InputError("repeats.none", name=data.name)
        check_texts(rule, data)
        check_product(rule, data)
        runs = data.take(np.flatnonzero(np.bincount(data.part.codes)[data.part.codes] > 1))
        part = runs.roles[PART.name].remove_unused_categories()
        runs = replace(runs, roles={**runs.roles, PART.name: part})
        return cls(rule, runs, part, rule.formula.score(runs.columns))

    @cached_property
    def verdicts(self) -> Counts:
        return np.asarray(self.rule.verdicts(self.scores).codes, np.int64)

    @cached_property
    def overall(self) -> Agreement:
        """With several stations, this is the agreement between them."""
        return Agreement.of(self.runs, self.verdicts)

    @cached_property
    def station(self) -> "Categories | None":
        names = self.runs.carried(STATION)
        found = None if names is None else pd.Categorical(names.astype("string"))
        return found if found is not None and 1 < len(found.categories) <= _MOST_STATIONS else None

    @cached_property
    def stations(self) -> dict[str, Agreement]:
        found = {}
        for name in [] if self.station is None else self.station.categories:
            rows = np.flatnonzero(self.station == name)
            found[str(name)] = Agreement.of(self.runs.take(rows), self.verdicts[rows])
        return found

    @cached_property
    def biases(self) -> dict[str, Bias]:
        if self.station is None:
            return {}
        own = pd.Series(own_scores(self.rule.formula, self.runs.columns).clip(-1e150, 1e150))
        means = own.groupby([self.part, self.station], observed=True).mean().unstack()
        found = {}
        for name in means.columns:
            differences = (means[name] - means.drop(columns=name).mean(axis=1)).dropna()
            if len(differences) > 1:
                found[str(name)] = Bias.of(differences.to_numpy(), len(means.columns))
        return found

    @cached_property
    def flips(self) -> Mask:
        """For each part, whether it was OK in one run and NG in another."""
        return _flipping(_verdict_counts(self.runs, self.verdicts))

    @property
    def flipping_runs(self) -> Mask:
        return np.asarray(self.flips[self.part.codes])

    @cached_property
    def banded(self) -> Rule | None:
        """The rule with a review band that holds every run of the parts that flip."""
        if not self.flips.any():
            return None
        # Any band takes the runs without a score, so those need not widen it.
        counts = _verdict_counts(self.runs, np.where(np.isnan(self.scores), _REVIEW, self.verdicts))
        runs = _flipping(counts)[self.part.codes] & ~np.isnan(self.scores)
        held = np.append(self.scores[runs], self.scores[self.verdicts == _OK].max())
        ordered = np.sort(self.scores[~np.isnan(self.scores)])
        low = min(just_under(float(held.min()), ordered), self.rule.passes_below)
        high = max(
            just_under(float(np.nextafter(held.max(), np.inf)), ordered), self.rule.threshold
        )
        rule = self.rule.unproved().at(low, high)
        return structs.replace(
            rule, goal=english("goal_name.flips"), provisional=False, version=VERSION
        )

    @property
    def to_review(self) -> Share:
        """The runs that this band would send to a person."""
        return Share.of(np.asarray((self.banded or self.rule).verdicts(self.scores) == "REVIEW"))

    @property
    def findings(self) -> tuple[Finding, ...]:
        if not (n := int(self.flips.sum())):
            return ()
        sure = self.runs.reading is None or self.runs.reading.rows == "repeats"
        code = "finding.flips" if sure else "finding.flips_if_repeats"
        return (Finding("flips", Message(code, n=n, total=len(self.flips))),)

    def table(self) -> pd.DataFrame:
        """The parts that flip, the widest spread first, with scores as the thresholds are shown."""
        rows, counts = self.flipping_runs, _verdict_counts(self.runs, self.verdicts)[self.flips]
        codes = self.part.codes[rows]
        scores = pd.Series(self.scores[rows] * direction(self.rule.formula) + 0.0).groupby(codes)
        columns: dict[str, Any] = {"part": self.part.categories[self.flips]}
        if self.runs.ng is not None:
            columns["label"] = np.where(
                pd.Series(self.runs.ng[rows]).groupby(codes).any(), "NG", "OK"
            )
        columns |= {
            "runs": counts.sum(axis=1),
            "judged_ok": counts[:, _OK],
            "judged_ng": counts[:, _NG],
        }
        table = pd.DataFrame(
            columns | {"lowest": scores.min().to_numpy(), "highest": scores.max().to_numpy()}
        )
        return table.iloc[
            np.argsort((table["lowest"] - table["highest"]).to_numpy(), kind="stable")
        ]

    def summary(self) -> dict[str, Any]:
        same, sign = self.overall.same, direction(self.rule.formula)
        band = self.banded and sorted(sign * cut + 0.0 for cut in self.banded.thresholds)
        stations = [
            {
                "station": name,
                **asdict(each),
                "bias": asdict(self.biases[name]) if name in self.biases else None,
            }
            for name, each in self.stations.items()
        ]
        return {
            "parts": same.total,
            "agreeing": same.count,
            "runs": len(self.runs),
            **asdict(self.overall),
            "stations": stations,
            "flipping": self.table()["part"].astype(str).tolist(),
            "review_band": band,
        }
