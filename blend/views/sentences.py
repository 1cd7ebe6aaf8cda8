"""Results as plain sentences, shared by the pages, the command line and the report."""

from blend.analysis.comparing import Comparison
from blend.analysis.stages import ALONE, CHANCE, SINGLE, TwoStages
from blend.data.dataset import Dataset
from blend.methods.registry import method
from blend.methods.solution import Frontier, Grid
from blend.roc import binomial
from blend.roc.confusion import Confusion
from blend.roc.delong import Interval
from blend.rules.formulas import columns_of
from blend.text import text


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
    (i, j), ties = grid.best, int(grid.ties.sum())
    value = (
        percent(grid.values[i, j]) if grid.aim.kind == "overkill" else f"{grid.values[i, j]:.4f}"
    )
    code = "search.best_tied" if ties > 1 else "search.best"
    return joined(
        text(code, aim=grid.aim.name, value=value, x=grid.axes[0][i], y=grid.axes[1][j], ties=ties),
        text("search.on_edge") if grid.on_edge else "",
    )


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
    best = max(r.held_out.auc or 0 for r in comparison.rows if r.name == r.method)
    if method(row.method).fewest_models == 1:
        code, name = "advice.keep", columns_of(row.fit.formula)[0]
    else:
        code, name = (
            "advice.best" if row.held_out.auc == best else "advice.simplest",
            row.title.lower(),
        )
    return text(code, name=name, auc=quoted.held_out.auc, rates=rates(quoted.counts))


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
    code = "yes" if result.pays else "unclear" if saved > 0 and single != "better" else "no"
    return joined(
        text(f"pays.{code}", n=fp, alone=fp + saved),
        text(f"pays.single_{single}", n=fp + over_single),
    )
