"""How far verdicts agree beyond chance."""

from blend.arrays import Counts
from blend.roc.confusion import Confusion


def _beyond(seen: float, by_chance: float) -> float | None:
    return (seen - by_chance) / (1 - by_chance) if by_chance < 1 - 1e-12 else None


def fleiss_kappa(counts: Counts) -> float | None:
    """From how often each part, a row, got each verdict. The parts' runs may differ in number."""
    counts = counts[counts.sum(axis=1) > 1]
    if not len(counts):
        return None
    runs = counts.sum(axis=1, keepdims=True)
    pairs_alike = (counts * (counts - 1) / (runs * (runs - 1))).sum(axis=1)
    shares = (counts / runs).mean(axis=0)
    return _beyond(float(pairs_alike.mean()), float(shares @ shares))


def cohen_kappa(counts: Confusion) -> float | None:
    """Of the verdicts against the truth."""
    if counts.accuracy is None:
        return None
    flagged, passed = counts.tp + counts.fp, counts.fn + counts.tn
    by_chance = (flagged * counts.n_ng + passed * counts.n_ok) / (flagged + passed) ** 2
    return _beyond(counts.accuracy, by_chance)
