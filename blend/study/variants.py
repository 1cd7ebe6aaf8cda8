"""A page's rule with a threshold for each variant, and what the user moves in it."""

from dataclasses import dataclass, replace

import numpy as np
from msgspec import structs

from blend.data.roles import VARIANT
from blend.methods.by_variant import Gain, table_for
from blend.roc.confusion import Confusion
from blend.roc.curve import Curve
from blend.rules.formulas import ByVariant, direction
from blend.rules.rule import hash_of
from blend.study.draft import Dial, Draft, by_hand, turned
from blend.study.listing import Listing
from blend.study.value import Study


def names(study: Study) -> list[str]:
    found = study.data.roles[VARIANT.name]
    return study.cached(
        "variant names", None, lambda: sorted(map(str, found.remove_unused_categories().categories))
    )


def gain(draft: Draft) -> Gain | None:
    """Of a rule with one threshold."""
    study, formula = draft.study, draft.formula
    return study.cached(
        "gain", (formula, study.goal), lambda: Gain.of(formula, study.data, study.goal)
    )


@dataclass(frozen=True, eq=False)
class Split:
    whole: Draft
    """With one threshold."""
    table: ByVariant
    moved: bool

    @classmethod
    def of(cls, draft: Draft) -> "Split":
        study, formula = draft.study, draft.formula
        table = study.cached(
            "variants",
            (formula, study.goal),
            lambda: table_for(formula, draft.scores, study.data, study.goal),
        )
        own = study.edits.variants.get(hash_of(formula), {})
        rows = (
            structs.replace(row, threshold=own.get(row.name, row.threshold)) for row in table.table
        )
        return cls(draft, structs.replace(table, table=tuple(rows)), bool(own))

    @property
    def draft(self) -> Draft:
        goal = by_hand() if self.moved else self.whole.study.goal.name
        return replace(self.whole, formula=self.table, threshold=0.0, goal=goal, by_hand=self.moved)

    @property
    def thresholds(self) -> dict[str, float]:
        return self.table.at(0)

    def dial(self, name: str) -> Dial:
        """That variant's parts, with the others' counts settled."""
        whole, draft, data = self.whole, self.draft, self.whole.study.data
        others = tuple(row for row in self.table.table if row.name != name)

        def parts() -> tuple[Curve, Confusion, Listing]:
            own = self.table.places(data.columns) == list(self.thresholds).index(name)
            curve = Curve.on(data.take(np.flatnonzero(own)), whole.scores[own])
            flagged, sign = draft.scores >= 0, direction(whole.formula)
            listing = Listing.partly(data, whole.scores, sign, own, flagged)
            return curve, Confusion.of(flagged[~own], data.labels[~own]), listing

        curve, settled, listing = whole.study.cached(
            "variant", key := (whole.formula, name, others), parts
        )
        threshold = self.thresholds[name]
        return Dial(
            key, curve, (threshold,), draft.goal, listing, turned(whole.formula, data), settled
        )

    def with_threshold(self, study: Study, name: str, own: float) -> Study:
        formula, edits = self.whole.formula, study.edits.variants
        moved = {**edits.get(hash_of(formula), {}), name: own * direction(formula) + 0.0}
        return study.editing(variants={**edits, hash_of(formula): moved})

    def without_moves(self, study: Study) -> Study:
        own = hash_of(self.whole.formula)
        return study.editing(
            variants={of: to for of, to in study.edits.variants.items() if of != own}
        )
