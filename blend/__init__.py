"""Choose thresholds, combine inspection models and sign off the rule."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from blend.errors import InputError
from blend.version import __version__

if TYPE_CHECKING:
    from blend.api import (
        apply,
        catches,
        change,
        change_report,
        compare,
        evaluate,
        export,
        findings,
        fit,
        load,
        load_for,
        monitor,
        open_rule,
        repeatability,
        report,
        search,
        stages,
        verify,
        without,
    )
    from blend.data.dataset import Dataset
    from blend.data.examples import example
    from blend.data.simulate import SimulatedModel, Simulation, simulate
    from blend.estimator import BlendClassifier
    from blend.rules.rule import Rule
    from blend.study.choices import Aim, Axis, Line, Settings, Stages
    from blend.study.value import Study

__all__ = [
    "Aim", "Axis", "BlendClassifier", "Dataset", "InputError", "Line", "Rule", "Settings",
    "SimulatedModel", "Simulation", "Stages", "Study", "__version__", "apply", "catches", "change",
    "change_report", "compare", "evaluate", "example", "export", "findings", "fit", "load",
    "load_for", "monitor", "open_rule", "repeatability", "report", "search", "simulate", "stages",
    "verify", "without",
]  # fmt: skip

_HOMES = ("data.simulate", "data.examples", "api", "study.choices", "study.value", "estimator")


def __getattr__(name: str) -> Any:
    # Loading on first use lets `blend --help` answer before NumPy and pandas would have.
    if name in __all__:
        for home in _HOMES:
            if hasattr(module := import_module(f"blend.{home}"), name):
                return getattr(module, name)
    raise AttributeError(f"module 'blend' has no attribute {name!r}")


def __dir__() -> list[str]:
    return list(__all__)
