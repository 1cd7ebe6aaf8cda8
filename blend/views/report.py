"""The sign-off report: one HTML file that needs nothing else to open or print."""

import platform
from collections.abc import Mapping
from importlib.metadata import version

import msgspec
import numpy as np

from blend.analysis.evaluate import mistakes
from blend.analysis.findings import findings
from blend.data.corrections import listed
from blend.data.roles import GROUP
from blend.pictures.albums import Album
from blend.roc.curve import Curve
from blend.roc.delong import auc_interval
from blend.roc.goals import Line
from blend.rules.formulas import ByVariant, Kernel, Trees, direction, inner
from blend.rules.scoring import ranking_on
from blend.signoff.verify import Verification
from blend.study.listing import Listing
from blend.text import has, language, text
from blend.text.figures import exact
from blend.version import __version__
from blend.views import (
    curves,
    embedded,
    evidence,
    formula_text,
    paper,
    repeats,
    sentences,
    tables,
    verdict_text,
)
from blend.views.quoting_commands import command_line
from blend.views.style import to_json

_LISTED = 60
_PRINTED_RULE = 6000


def _command(result: Verification, line: Line | None, fields: Mapping[str, str], stem: str) -> str:
    """With the names that the page gives its downloads, if the study's `stem` is known."""
    spec, data, start = result.verdict.spec, result.data, f"{stem}-" if stem else ""
    limits = {
        "max_escape": spec.max_escape,
        "max_overkill": spec.max_overkill,
        "confidence": spec.confidence,
    }
    options = [
        word
        for name, value in (limits | (vars(line) if line else {})).items()
        if value is not None
        for word in (f"--{name.replace('_', '-')}", exact(value))
    ]
    options += [f"--max-escape={limit.name}={exact(limit.rate)}" for limit in spec.by_type]
    options += [f"--field={name}={said}" for name, said in fields.items() if said]
    sources = data.arguments
    if stem and sources == ("NAME.study",):
        sources = (f"{stem}.study",)
    elif sources == ("scores.csv",) and data.reading is None:
        sources = (f"{start}scores.csv",)
    options += [] if language.get() == "en" else ["--language", language.get()]
    return command_line(
        ["blend", "report", f"{start}rule.json", *sources, *options, "--out", "report.html"]
    )


def report(
    result: Verification,
    line: Line | None = None,
    command: str | None = None,
    fields: Mapping[str, str] | None = None,
    stem: str = "",
    album: Album | None = None,
) -> str:
    from plotly.offline import get_plotlyjs

    rule, data, spec = result.rule, result.data, result.verdict.spec
    curve = Curve.on(data, ranking_on(rule.formula, data))
    table = result.table()
    thresholds = np.unique([rule.passes_below, rule.threshold]).tolist()
    sign = direction(rule.formula)
    score = text("chart.margin" if isinstance(rule.formula, ByVariant) else "chart.score")
    figures = {"histogram": curves.histogram(curve, score, thresholds, sign)}
    production: dict[str, tuple[str, str]] = {}
    if curve.auc is not None:
        figures["roc"] = curves.roc_at(curve, text("chart.score"), curve.counts(rule.threshold))
        if line is not None and rule.review_from is None:
            figures["cost"] = evidence.cost(curve, line, rule.threshold, sign)
        if line is not None:
            production = evidence.production(result.verdict, line)
    charts = evidence.breakdowns(table, spec)
    figures |= {f"{by} {kind}": chart for (by, kind), chart in charts.items()}
    if (repeated := result.repeatability) is not None and repeated.flips.any():
        figures["flips"] = repeats.spread(repeated)
    by_lot = table["by"] == GROUP.noun

    # The verdict has the one bound on escapes.
    answered = {"few_ng", *(["variants"] if isinstance(rule.formula, ByVariant) else [])}
    formula = msgspec.json.encode(rule.formula).decode()
    versions = {"Blend": __version__, "Python": platform.python_version()}
    versions |= {name: version(name) for name in ("numpy", "scipy", "pandas", "scikit-learn")}
    listing = Listing.under(rule.formula, data)
    worst = listing.shelves["ng"][: result.counts.fn] if album else np.zeros(0, int)
    return paper.rendered(
        "report.html",
        fields or {},
        result=result,
        rule=rule,
        known_method=has(f"method_title.{rule.method}"),
        data=data,
        formula_text=formula_text,
        threshold=sign * rule.threshold,
        verdict=result.verdict,
        verdict_text=verdict_text,
        ledger=tables.ledger(result.verdict.ledger) if len(result.verdict.ledger) > 1 else None,
        auc=sentences.auc(curve.auc, auc_interval(curve)),
        formula=formula
        if len(formula) < _PRINTED_RULE and not isinstance(inner(rule.formula), Trees | Kernel)
        else None,
        line=line,
        production=production,
        production_basis=evidence.production_basis(result.verdict),
        variants=tables.variant_thresholds(rule),
        repeated=repeated,
        repeats=repeats,
        headed=tables.headed,
        type_charts=[f"{by} {kind}" for by, kind in charts if by != GROUP.noun],
        lot_charts=[f"{by} {kind}" for by, kind in charts if by == GROUP.noun],
        by_type=tables.breakdown(table[~by_lot]),
        by_lot=tables.breakdown(table[by_lot]),
        escaped=tables.parts(
            mistakes(
                data,
                result.scores,
                rule.passes_below,
                escapes=True,
                most=_LISTED,
                formula=rule.formula,
            )
        ),
        findings=[*result.findings, *(f for f in findings(data) if f.code not in answered)],
        pictures=embedded.pictures(listing, worst, album),
        corrections=tables.headed(listed(data.corrections)),
        left_out=tables.left_out(data, _LISTED),
        n_left_out=0 if data.left_out is None else len(data.left_out),
        versions=versions,
        command=command or _command(result, line, fields or {}, stem),
        figure_names=list(figures),
        figures=to_json(figures).replace("<", "\\u003c"),
        plotly=get_plotlyjs(),
    )
