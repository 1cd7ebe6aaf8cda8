"""Goals and limits, from the words that the commands and the functions share."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any, Literal, TypedDict

from blend.data.words import key
from blend.errors import InputError
from blend.rules.record import TypeLimit
from blend.study.choices import Goal, Line, Spec


class Limits(TypedDict, total=False):
    max_escape: float | None
    max_overkill: float | None
    confidence: float | None
    max_escape_by_type: Mapping[str, float] | None


class Goals(Limits, total=False):
    goal: Literal["youden", "f1", "cost"] | None
    threshold: float | None
    line: Line | None


def known(given: Iterable[str], names: Collection[str]) -> None:
    """A misspelt limit must not pass for no limit."""
    if unknown := set(given) - set(names):
        raise TypeError(f"Unknown option {min(unknown)!r}. The options are {list(names)}.")


def _number(value: Any) -> float | None:
    """NumPy's numbers cannot go into a rule file, and 1 would hash otherwise than 1.0."""
    return None if value is None else float(value)


def goal_of(given: Goals) -> Goal | None:
    known(given, Goals.__annotations__)
    if given.get("max_escape_by_type"):
        raise InputError("types.no_goal")
    confidence, goals = _number(given.get("confidence")), []
    if (threshold := _number(given.get("threshold"))) is not None:
        goals.append(Goal("threshold", threshold))
    if (limit := _number(given.get("max_escape"))) is not None:
        goals.append(Goal("escape", limit, confidence))
    if (limit := _number(given.get("max_overkill"))) is not None:
        goals.append(Goal("overkill", limit, confidence))
    if (kind := given.get("goal")) is not None:
        if kind not in ("youden", "f1", "cost"):
            raise InputError("goal.unknown", kind=kind)
        goals.append(Goal(kind, line=given.get("line") if kind == "cost" else None))
    if len(goals) > 1:
        raise InputError("goal.two", first=goals[0].name, second=goals[1].name)
    if not goals and given.get("line") is not None:
        return Goal("cost", line=given["line"])
    return goals[0] if goals else None


def idle(given: Goals) -> list[str]:
    """What was said, and that the goal has no use for."""
    limited = given.get("max_escape") is not None or given.get("max_overkill") is not None
    limited = limited or bool(given.get("max_escape_by_type"))
    other = limited or given.get("threshold") is not None or given.get("goal") in ("youden", "f1")
    return [
        *(["confidence"] if given.get("confidence") is not None and not limited else []),
        *(["defect_rate", "escape_cost", "overkill_cost"] if given.get("line") and other else []),
    ]


def spec_of(given: Limits, stored: Spec | None = None) -> Spec:
    def value(name: str) -> Any:
        said = _number(given.get(name))
        return getattr(stored or Spec(), name) if said is None else said

    said = (TypeLimit(str(n), float(r)) for n, r in (given.get("max_escape_by_type") or {}).items())
    by_type = {key(limit.name): limit for limit in (*(stored or Spec()).by_type, *said)}
    return Spec(
        value("max_escape"), value("max_overkill"), value("confidence"), tuple(by_type.values())
    )
