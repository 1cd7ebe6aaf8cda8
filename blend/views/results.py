"""The headline and the figure that each kind of result gives on request."""

import json

import numpy as np
import pandas as pd

from blend.analysis.comparison_rows import Comparison
from blend.analysis.contributions import Catches, Losses
from blend.analysis.evaluate import Evaluation
from blend.analysis.result import Result
from blend.analysis.search import Search
from blend.analysis.stages import TwoStages
from blend.methods.solution import Frontier, Grid
from blend.roc.curve import Curve
from blend.rules.formulas import direction, ranking
from blend.signoff.applying import Applied
from blend.signoff.change import Change
from blend.signoff.monitoring import Monitoring
from blend.signoff.repeatability import Repeatability
from blend.signoff.rule_for_goal import MadeRule
from blend.signoff.verdict import Verdict
from blend.signoff.verify import Verification
from blend.text import text
from blend.views import (
    blends,
    changing,
    curves,
    evidence,
    formula_text,
    repeats,
    sentences,
    stage_figures,
    verdict_text,
    watching,
)
from blend.views.style import ACCENT, NG, OK, REVIEW, Figure, axis, plain, to_json
from blend.views.style import figure as laid_out


def _bars(table: pd.DataFrame, column: str, title: str) -> Figure:
    names = [plain(name) for name in table.iloc[:, 0]]
    bars = {"type": "bar", "x": names, "y": table[column].to_numpy(), "marker": {"color": ACCENT}}
    return laid_out([bars], axis("", type="category"), axis(title))


def _figure(result: Result) -> Figure:
    match result:
        case Evaluation():
            return curves.roc({model.name: model.curve for model in result.models})
        case Search(candidates=Grid() as grid):
            return blends.heatmap(grid)
        case Search(candidates=Frontier() as frontier):
            return blends.frontier(frontier)
        case Search():
            return curves.roc({result.method: result.curve})
        case Comparison():
            return evidence.comparison(result.rows, result.recommended)
        case TwoStages():
            return stage_figures.flow(result)
        case MadeRule(rule=rule, data=data) | Verification(rule=rule, data=data):
            curve = Curve.on(data, ranking(rule.formula, data.columns))
            lines = np.unique([rule.passes_below, rule.threshold]).tolist()
            return curves.histogram(curve, text("chart.score"), lines, direction(rule.formula))
        case Repeatability():
            return repeats.spread(result)
        case Monitoring():
            return watching.control_chart(result)
        case Change():
            return changing.bars(result)
        case Catches():
            return _bars(result.table(), "caught", text("chart.ng_caught"))
        case Losses():
            return _bars(result.table(), "auc_lost", text("heading.auc_lost"))
        case Applied():
            counts = result.table()["verdict"].value_counts(sort=False)
            bars = {"type": "bar", "x": counts.index.tolist(), "y": counts.to_numpy()}
            return laid_out(
                [bars | {"marker": {"color": [OK, REVIEW, NG]}}],
                axis(text("chart.verdict")),
                axis(text("chart.parts")),
            )
    raise TypeError(f"{type(result).__name__} has no figure")


def figure(result: Result) -> Figure:
    built: Figure = json.loads(to_json(_figure(result)))
    return built


def headline(result: Result) -> str:
    match result:
        case Evaluation(models=models):
            best = max(models, key=lambda model: model.curve.auc or 0)
            auc = text(
                "command.model", name=best.name, auc=sentences.auc(best.curve.auc, best.interval)
            )
            return f"{auc}. {sentences.outcome(best.counts, result.data)}"
        case Search():
            score = text("formula.score", formula=formula_text.formula(result.fit.formula))
            return text("search.found", score=score, auc=result.auc)
        case Comparison():
            return sentences.recommendation(result)
        case TwoStages():
            return sentences.overturned(result)
        case MadeRule(verdict=Verdict() as verdict) | Verification(verdict=verdict):
            why = [] if verdict.status == "met" else [verdict_text.basis(verdict)]
            return sentences.joined(verdict_text.headline(verdict), *why)
        case MadeRule():
            return formula_text.decision(result.rule)
        case Catches():
            return text("compare.catches_at", rate=result.overkill)
        case Losses():
            return text("compare.without", columns=result.columns)
        case Applied():
            counts = result.summary()
            return text(
                "lot.judged_with_review",
                name=result.data.name,
                ok=counts["ok"],
                review=counts["review"],
                ng=counts["ng"],
            )
        case Repeatability():
            return repeats.headline(result)
        case Monitoring():
            return watching.headline(result)
        case Change():
            return changing.headline(result)
    raise TypeError(f"{type(result).__name__} has no headline")
