"""The public functions. They take the command line's words, and do the same work on a study."""

from blend.api.approving import export, fit, repeatability, report, verify
from blend.api.exploring import catches, compare, evaluate, search, stages, without
from blend.api.loading import findings, load, load_for, open_rule
from blend.api.running import apply, change, change_report, monitor

__all__ = [
    "apply", "catches", "change", "change_report", "compare", "evaluate", "export", "findings",
    "fit", "load", "load_for", "monitor", "open_rule", "repeatability", "report", "search",
    "stages", "verify", "without",
]  # fmt: skip
