"""A rule as source code or as a workbook, which judges parts without Blend."""

from collections.abc import Mapping
from dataclasses import dataclass

from blend.errors import InputError
from blend.rules.rule import Rule


@dataclass(frozen=True)
class Target:
    title: str
    suffix: str


TARGETS: Mapping[str, Target] = {
    "python": Target("Python", ".py"),
    "c": Target("C99", ".c"),
    "csharp": Target("C#", ".cs"),
    "excel": Target("Excel", ".xlsx"),
}


def export(rule: Rule, target: str) -> bytes:
    """The file's content, with test vectors and a way to run them."""
    if target not in TARGETS:
        raise InputError("export.target", target=target, targets=TARGETS)
    # Jinja and XlsxWriter are slow to import.
    if target == "excel":
        from blend.rules.export.excel import workbook

        return workbook(rule)
    from blend.rules.export.programs import source

    return source(rule, target)
