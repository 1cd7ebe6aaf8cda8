"""How a single figure or name is written."""


def exact(value: float) -> str:
    """The shortest text that reads back as the same number."""
    return repr(float(value) + 0.0).removesuffix(".0")


def percent(rate: float) -> str:
    if 0 < rate < 1e-6:
        return f"{rate:.6%}"
    # Three digits would round 99.97% up to a certainty.
    return f"{rate * 100:.{3 if rate < 0.999 else 6}g}%"


def on_one_line(name: object) -> str:
    """A name or a cell inside a message: cut if it is long."""
    line = "".join(char if char.isprintable() else " " for char in str(name)[:81])
    return line if len(line) <= 80 else f"{line[:79]}…"
