"""A later file may hold the machine's own verdicts under the heading that had the truth."""

from blend.analysis.origin import is_origin
from blend.data.dataset import Dataset
from blend.reading.options import Question
from blend.reading.proposals.truth import is_cut, may_be_verdicts, verdict_question
from blend.reading.row_sets import judged_by
from blend.rules.rule import Rule
from blend.rules.scoring import scores_on


def doubt(data: Dataset | None, rule: Rule | None) -> Question | None:
    """Against its own verdicts, a rule would prove any limit."""
    if data is None or data.ng is None or (reading := data.reading) is None:
        return None
    if not reading.label or reading.vouched or not may_be_verdicts(reading.label):
        return None
    data = data.uncorrected or data
    scores = [([name], values) for name, values in data.scores.items()]
    if rule is not None and {*rule.columns} <= {*data.columns}:
        scores.append((rule.columns, scores_on(rule.formula, data)))
    cut = next((names for names, own in scores if is_cut(own, data.labels, any_gap=True)), None)
    if not cut or (rule and is_origin(rule.origin, judged_by(data, rule.columns), rule.columns)):
        return None
    return verdict_question(data.name, reading.label, cut, [])


def checked(data: Dataset, rule: Rule | None) -> Dataset:
    if question := doubt(data, rule):
        raise question
    return data
