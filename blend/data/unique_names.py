"""Names that must not be alike."""

from collections.abc import Iterable


def distinct(names: Iterable[str]) -> list[str]:
    """The names, with a number after each repeat."""
    taken: dict[str, int] = {}
    for name in names:
        free = name
        while free in taken:
            taken[name] += 1
            free = f"{name} ({taken[name]})"
        taken[free] = 1
    return list(taken)
