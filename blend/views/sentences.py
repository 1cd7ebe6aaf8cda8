"""Results as plain sentences, shared by the pages, the command line and the report."""

import math
from typing import Literal

import numpy as np

from blend.analysis import choice
from blend.analysis.comparison_rows import Comparison, Row
from blend.analysis.stages import ALONE, CHANCE, SINGLE, TwoStages
from blend.data.dataset import Dataset
from blend.methods.solution import Frontier, Grid
from blend.roc import binomial
from blend.roc.confusion import Confusion
from blend.roc.delong import Interval
from blend.roc.goals import Line
from blend.rules.formulas import columns_of
from blend.signoff.verdict import STEEP
from blend.text import text
from blend.text.figures import exact


def percent(rate: float | None) -> str:
    return text("figure.percent", rate=rate)


def joined(*sentences: str) -> str:
    return text("between.sentences").join(filter(None, sentences))


def parts(data: Dataset) -> str:
    counts = [
        text("parts.unlabelled", n=len(data))
        if data.ng is None
        else text("parts.labelled", n_ok=data.n_ok, n_ng=data.n_ng),
        text("parts.models", n=len(data.models)),
    ]
    if data.part is not None and data.ng is not None:
        ng, ok = data.physical
        counts[0] = text("parts.rows", n_ok=data.n_ok, n_ng=data.n_ng, ok=ok, ng=ng)
    if data.features:
        counts.append(text("parts.features", n=len(data.features)))
    return text("between.plain").join(counts)


def described(data: Dataset) -> str:
    lower = text("parts.lower", models=sorted(data.lower_is_ng)) if data.lower_is_ng else ""
    return joined(text("parts.named", name=data.name, parts=parts(data)), lower)


def auc(value: float | None, interval: Interval) -> str:
    if value is None:
        return text("auc.undefined", remark=interval.remark)
    if interval.low is None:
        return text("auc.no_interval", auc=value, remark=interval.remark)
    code = "auc.interval" if interval.remark is None else "auc.remarked"
    return text(code, auc=value, low=interval.low, high=interval.high, remark=interval.remark)


def outcome(counts: Confusion, data: Dataset | None = None) -> str:
    unit = text("outcome.parts" if data is None or data.part is None else "outcome.rows")
    code = "both" if counts.n_ng and counts.n_ok else "only_ng" if counts.n_ng else "only_ok"
    return text(
        f"outcome.{code}", fn=counts.fn, n_ng=counts.n_ng, fp=counts.fp, n_ok=counts.n_ok, unit=unit
    )


def rates(counts: Confusion) -> str:
    return text("outcome.rates", escapes=counts.escape_rate, overkill=counts.overkill_rate)


def seen_not_shown(counts: Confusion, limit: float, effect: float) -> str:
    """Keeps what a sample showed apart from what it proves."""
    bound = binomial.upper_bound(counts.fn / effect, counts.n_ng / effect, 0.95)
    needed = binomial.more_needed(0, 0, limit, 0.95)
    return joined(
        text("outcome.seen", rate=counts.escape_rate, bound=bound),
        text("outcome.never_none")
        if needed is None
        else text("outcome.takes", limit=limit, n=needed),
    )


def best_cell(grid: Grid) -> str:
    said = cell(grid, grid.best, "search.best_tied" if grid.ties.sum() > 1 else "search.best")
    return joined(said, text("search.on_edge") if grid.on_edge else "")


def _called(row: Row) -> str:
    if row.method == choice.SINGLE:
        return text("advice.alone", model=columns_of(row.fit.formula)[0])
    return text("advice.method", title=row.title.lower())


def frontier(found: Frontier) -> str:
    said = [text("search.area", area=found.area)]
    if found.thinned:
        said.append(text("search.thinned"))
    if found.visits is not None:
        end = [f"{v:.4g}" if abs(v) < 1 else f"{v:.3f}" for v in found.thresholds[-1]]
        said.append(text("search.recipe_ends", thresholds=end))
    return joined(*said)


def recommendation(comparison: Comparison) -> str:
    row, quoted = comparison[comparison.recommended], comparison.quoted
    expected = text("advice.expect", auc=quoted.held_out.auc, rates=rates(quoted.counts))
    code = "advice.keep" if row.method == choice.SINGLE else "advice.use"
    return joined(text(code, name=_called(row)), expected)


def simpler(comparison: Comparison) -> str:
    """With what it costs."""
    if comparison.simpler is None:
        return ""
    row, quoted = comparison[comparison.simpler], comparison.quoted
    code = "advice.simpler_close" if comparison.simpler_is_close else "advice.simpler"
    return text(code, name=_called(row), rates=rates(row.counts), against=rates(quoted.counts))


def disagreement(comparison: Comparison) -> str:
    if comparison.better_on_test is None:
        return ""
    row = comparison[comparison.better_on_test]
    aucs = {"auc": row.held_out.auc, "against": comparison.quoted.held_out.auc}
    return text("advice.test_disagrees", name=_called(row), rates=rates(row.counts), **aucs)


def tone(counts: Confusion) -> Literal["good", "note", "warning"]:
    """Green is for a rule that would do on a line, not for the best of poor ones."""
    worst = max(counts.escape_rate or 0, counts.overkill_rate or 0)
    return "good" if worst < STEEP else "note" if worst < 3 * STEEP else "warning"


def overturned(result: TwoStages) -> str:
    before, after = result.before, result.after
    removed, added = before.fp - after.fp, after.fn - before.fn
    return text("stages.overturned", removed=removed, alarms=before.fp, added=added)


def pays(result: TwoStages) -> str:
    """Whether two stages clearly beat stage one alone, and how they fare against one learner."""
    fp, (saved, _), (over_single, p) = (
        result.after.fp,
        result.against(ALONE),
        result.against(SINGLE),
    )
    single = "alike" if p >= CHANCE else "worse" if over_single > 0 else "better"
    single = "needless" if single == "better" and not result.single_is_better else single
    if single == "better":
        return text("pays.single_first", single=fp + over_single, n=fp, alone=fp + saved)
    code = "yes" if result.pays else "unclear" if saved > 0 else "no"
    return joined(
        text(f"pays.{code}", n=fp, alone=fp + saved),
        text(f"pays.single_{single}", n=fp + over_single),
    )


def threshold_range(ends: tuple[float, float] | None) -> str:
    if ends is None or ends[0] == ends[1]:
        return ""
    # Enough digits to tell the ends apart.
    digits = 2 + max(
        math.ceil(math.log10(max(map(abs, ends)) / abs(ends[1] / 2 - ends[0] / 2) / 2 + 1e-9)), 0
    )
    low, high = (f"{end:.{min(digits, 15)}g}" for end in ends)
    return text("threshold.range", low=exact(float(low)), high=exact(float(high)))


def cell(grid: Grid, place: tuple[int, int], code: str) -> str:
    value = (
        percent(grid.values[place]) if grid.aim.kind == "overkill" else f"{grid.values[place]:.4f}"
    )
    x, y = (axis[n] for axis, n in zip(grid.axes, place, strict=True))
    return text(code, aim=grid.aim.name, value=value, x=x, y=y, ties=int(grid.ties.sum()))


def saving(comparison: Comparison, line: Line) -> str:
    """Against the one model that would cost least, on the same held-out parts."""

    def figures(counts: Confusion) -> tuple[float, float]:
        escape, overkill = counts.escape_rate or 0.0, counts.overkill_rate or 0.0
        cost = float(line.daily_cost(*np.array([escape, overkill])))
        return cost, line.shipped_ppm(escape, overkill) or 0.0

    alone = [row for row in comparison.rows if row.model is not None]
    if not alone or comparison[comparison.recommended].method == choice.SINGLE:
        return ""
    rival = min(alone, key=lambda row: figures(row.counts))
    (cost, ppm), (rival_cost, rival_ppm) = figures(comparison.quoted.counts), figures(rival.counts)
    return text(
        "advice.saving" if cost < rival_cost else "advice.no_saving",
        rate=line.defect_rate,
        parts=line.parts_per_day,
        model=rival.model,
        ppm=ppm,
        before=rival_ppm,
        saved=abs(rival_cost - cost),
    )
