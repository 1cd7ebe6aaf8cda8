"""One model at a time: where should its threshold go?"""

from blend.analysis import evaluate
from blend.methods.own_units import refuse_negated
from blend.roc.curve import Curve
from blend.roc.delong import Interval, auc_interval
from blend.signoff.judging import carried_verdict, is_met
from blend.signoff.rule_for_limits import for_goal
from blend.signoff.verdict import Verdict
from blend.study.choices import Goal, Rule, Settings
from blend.study.draft import Draft, by_hand
from blend.study.value import Study


def curves(study: Study) -> dict[str, Curve]:
    """Each model's curve, the highest AUC first."""
    found = study.cached("curves", None, lambda: evaluate.curves(study.data))
    return dict(sorted(found.items(), key=lambda item: -(item[1].auc or 0)))


def model(study: Study) -> str:
    chosen = study.choices.model
    return chosen if chosen in study.data.models and chosen else next(iter(curves(study)))


def interval(study: Study, name: str) -> Interval:
    return study.cached("interval", name, lambda: auc_interval(curves(study)[name]))


def pairs(study: Study) -> evaluate.Pairs:
    return study.cached("pairs", None, lambda: evaluate.paired_tests(study.data))


def draft(study: Study) -> Draft:
    name = model(study)
    own = study.edits.thresholds.get(name)
    if proven := _proven(study, name):
        threshold, goal = proven.threshold, study.goal.name
    elif own is None:
        threshold, goal = curves(study)[name].threshold(study.goal), study.goal.name
    else:
        threshold, goal = curves(study)[name].lifted(study.data.sign(name) * own + 0.0), by_hand()
    formula = evaluate.alone(study.data, name)
    return Draft(study, "single", Settings(model=name), formula, threshold, goal, own is not None)


def evaluation(study: Study) -> evaluate.Evaluation:
    rules = {name: _proven(study, name) for name in study.data.models}
    proven = {name: (rule.threshold, is_met(rule)) for name, rule in rules.items() if rule}
    return evaluate.evaluate(
        study.data, study.goal, study.edits.thresholds, proven, each_variant=study.by_variant
    )


def with_threshold(study: Study, name: str, value: float | None) -> Study:
    """In the model's own units. None gives the threshold back to the goal."""
    others = {other: own for other, own in study.edits.thresholds.items() if other != name}
    return study.editing(thresholds=others if value is None else {**others, name: value})


def following(study: Study, goal: Goal) -> Study:
    """A given threshold is no goal for other pages: it is set by hand, on each model."""
    if goal.kind != "threshold":
        return study.with_goal(goal)
    for name in sorted(study.data.lower_is_ng):
        refuse_negated(goal.value, name, study.data)
    return study.editing(thresholds=dict.fromkeys(study.data.models, goal.value))


def _proven(study: Study, name: str) -> Rule | None:
    """For a limit with a confidence, which takes the same account of evidence as a sign-off."""
    goal = study.goal
    if goal.confidence is None or name in study.edits.thresholds:
        return None
    return study.cached(f"proven {name}", goal, lambda: for_goal(study.data, name, goal))


def verdicts(study: Study) -> dict[str, Verdict]:
    rules = {name: _proven(study, name) for name in study.data.models}
    return {
        name: found for name, rule in rules.items() if rule and (found := carried_verdict(rule))
    }
