"""What the columns and rows may mean. The user's choices come first.

A proposal carries its evidence, which the user sees as findings. It is checked against the other
columns, and where two readings would give different results, a `Question` takes its place.
"""

from blend.reading.proposals.truth import label_columns

__all__ = ["label_columns"]
