"""The sign-off report: one HTML file that needs nothing else to open or print."""

import platform
import shlex
from datetime import datetime
from importlib.metadata import version

import msgspec
import numpy as np
import pandas as pd

from blend.analysis.evaluate import mistakes
from blend.analysis.findings import findings
from blend.roc.curve import Curve
from blend.roc.delong import auc_interval
from blend.roc.goals import Line
from blend.rules.formulas import Kernel, Trees, direction, ranking
from blend.signoff.breakdown import TOTAL
from blend.signoff.verify import Verification
from blend.text import text
from blend.text.figures import exact
from blend.version import __version__
from blend.views import curves, evidence, formula_text, sentences, tables, verdict_text
from blend.views.style import to_json

_LISTED = 60
_PRINTED_RULE = 6000


def _command(result: Verification, line: Line | None) -> str:
    spec, data = result.verdict.spec, result.data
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
    return shlex.join(
        ["blend", "report", "rule.json", *data.arguments, *options, "--out", "report.html"]
    )


def report(result: Verification, line: Line | None = None, command: str | None = None) -> str:
    from jinja2 import Environment, PackageLoader
    from plotly.offline import get_plotlyjs

    rule, data, spec = result.rule, result.data, result.verdict.spec
    curve = Curve.on(data, ranking(rule.formula, data.columns))
    table = result.table()
    thresholds = np.unique([rule.passes_below, rule.threshold]).tolist()
    sign, score = direction(rule.formula), text("chart.score")
    figures = {"histogram": curves.histogram(curve, score, thresholds, sign)}
    production: dict[str, tuple[str, str]] = {}
    if curve.auc is not None:
        figures["roc"] = curves.roc_at(curve, score, curve.counts(rule.threshold))
        if line is not None and rule.review_from is None:
            figures["cost"] = evidence.cost(curve, line, rule.threshold, sign)
        if line is not None:
            production = evidence.production(result.verdict, line)
    for kind, limit in (("escape", spec.max_escape), ("overkill", spec.max_overkill)):
        if (table["kind"] == kind).sum() > 1:
            figures[kind] = evidence.breakdown(table, kind, limit)

    formula = msgspec.json.encode(rule.formula).decode()
    versions = {"Blend": __version__, "Python": platform.python_version()}
    versions |= {name: version(name) for name in ("numpy", "scipy", "pandas", "scikit-learn")}
    left_out = pd.DataFrame() if data.left_out is None else data.left_out
    environment = Environment(loader=PackageLoader("blend.views", "."), autoescape=True)
    return environment.get_template("report.html").render(
        result=result,
        rule=rule,
        data=data,
        t=text,
        is_gap=pd.isna,
        sentences=sentences,
        formula_text=formula_text,
        threshold=sign * rule.threshold,
        verdict=result.verdict,
        verdict_text=verdict_text,
        ledger=tables.ledger(result.verdict.ledger) if len(result.verdict.ledger) > 1 else None,
        auc=sentences.auc(curve.auc, auc_interval(curve)),
        formula=formula
        if len(formula) < _PRINTED_RULE and not isinstance(rule.formula, Trees | Kernel)
        else None,
        line=line,
        production=production,
        production_basis=evidence.production_basis(result.verdict),
        breakdown=tables.breakdown(table.groupby(["by", "kind"], sort=False).head(_LISTED // 3)),
        breakdown_rows=int((table["by"] != TOTAL).sum()),
        escaped=mistakes(
            data, result.scores, rule.passes_below, escapes=True, most=_LISTED, sign=sign
        ),
        # The verdict has the one bound on escapes.
        findings=[*result.findings, *(f for f in findings(data) if f.code != "few_ng")],
        left_out=left_out.head(_LISTED),
        n_left_out=len(left_out),
        versions=versions,
        command=command or _command(result, line),
        made=datetime.now().astimezone().strftime("%Y-%m-%d %H:%M %Z"),
        figure_names=list(figures),
        figures=to_json(figures).replace("<", "\\u003c"),
        plotly=get_plotlyjs(),
    )
