"""The types of what a study answers, for the pages and commands that show them."""

from blend.analysis.comparison_rows import Comparison, Row
from blend.analysis.contributions import Catches, Losses
from blend.analysis.evaluate import Evaluation
from blend.analysis.result import Result
from blend.analysis.search import Search
from blend.analysis.stages import TwoStages
from blend.methods.solution import Frontier, Grid
from blend.reading.form import Form
from blend.roc.confusion import Confusion
from blend.roc.curve import Curve
from blend.rules.export import TARGETS
from blend.rules.falling import unguarded
from blend.rules.how_read import how_read
from blend.signoff.applying import Applied
from blend.signoff.change import Change
from blend.signoff.monitoring import Monitoring
from blend.signoff.repeatability import Repeatability
from blend.signoff.rule_for_goal import MadeRule
from blend.signoff.verdict import Verdict
from blend.signoff.verify import Verification

__all__ = [
    "TARGETS", "Applied", "Catches", "Change", "Comparison", "Confusion", "Curve", "Evaluation",
    "Form", "Frontier", "Grid", "Losses", "MadeRule", "Monitoring", "Repeatability", "Result",
    "Row", "Search", "TwoStages", "Verdict", "Verification", "how_read", "unguarded",
]  # fmt: skip
