"""The study: one immutable value. Each change gives another, so undoing is only going back."""

import hashlib
import re
import secrets
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, TypeVar

from msgspec import structs

from blend.analysis.evaluate import default_goal
from blend.analysis.findings import findings
from blend.data.dataset import Dataset, Finding
from blend.methods.by_variant import wanted
from blend.rules.record import TypeLimit
from blend.study.batch import Batch, Layout
from blend.study.choices import (
    Choices,
    Edits,
    Glimpse,
    Goal,
    KeptRule,
    Line,
    Proven,
    Recipe,
    Release,
    Rule,
    Stages,
    Watched,
)

Value = TypeVar("Value")


@dataclass(frozen=True)
class AddedLot:
    batch: Batch
    ledgers: tuple[str, ...]
    """The hashes of the formulas that it was added for, in that order."""


@dataclass(frozen=True, repr=False)
class Study:
    """The files of one decision, how they were read, the choices, the rules and the evidence.

    `Study.of(data)` starts one, `Study.open(path)` reads one, and `save(path)` writes it. `data`
    has its parts. `correct(part, to, reason)` gives a new study with one label changed.
    """

    main: Batch
    pending: Batch | None = None
    """Files that will take the place of `main` once they leave no question open."""
    test: Batch | None = None
    lots: tuple[AddedLot, ...] = ()
    glimpses: tuple[Glimpse, ...] = ()
    seeds: tuple[int, ...] = ()
    """Those with which a proof has been tried."""
    choices: Choices = field(default_factory=Choices)
    edits: Edits = field(default_factory=Edits)
    rules: tuple[KeptRule, ...] = ()
    proven: Proven | None = None
    releases: tuple[Release, ...] = ()
    """The last is on the line."""
    watched: tuple[Watched, ...] = ()
    id: str = field(default_factory=lambda: secrets.token_hex(8))

    @classmethod
    def of(cls, data: Dataset, test: Dataset | None = None) -> "Study":
        return cls(Batch.of(data), test=None if test is None else Batch.of(test))

    @classmethod
    def open(cls, path: str | Path) -> "Study":
        from blend.study import archive

        return archive.read(path)

    def save(self, path: str | Path) -> None:
        from blend.study import archive

        archive.save(self, path)

    def correct(self, part: str, to: Literal["OK", "NG", "excluded"], reason: str) -> "Study":
        """The study with this part of its data relabelled or excluded."""
        from blend.study import correcting

        return correcting.with_named(self, part, to, reason)

    def __repr__(self) -> str:
        return f"<Study {self.data.name!r}: {len(self.data):,} parts, {self.n_rules} rules>"

    @property
    def data(self) -> Dataset:
        """The parts, as they were read and corrected."""
        return self.main.parts

    @property
    def n_rules(self) -> int:
        """Kept or released."""
        held: list[KeptRule | Release] = [*self.rules, *self.releases]
        return len({each.rule.as_run for each in held})

    @property
    def stem(self) -> str:
        """For its files' names: no extensions, and nothing that a file system cannot hold."""
        plain = re.sub(r"\.[A-Za-z]\w{1,6}\b", "", self.data.name)
        return re.sub(r"[^\w-]+", "-", plain).strip("-")[:60] or "blend"

    @property
    def is_example(self) -> bool:
        return not self.main.files and self.data.arguments[0] == "--example"

    def fingerprint(self) -> str:
        """The same for the same work, whichever process has loaded it."""
        work = (
            self.data.name,
            self.data.digest,
            len(self.lots),
            self.choices,
            self.edits,
            [each.rule.seal for each in self.rules],
            len(self.releases),
            len(self.watched),
        )
        return hashlib.sha256(repr(work).encode(errors="replace")).hexdigest()

    @property
    def goal(self) -> Goal:
        """Until one is chosen, a search that aims at an escape limit brings that along."""
        aimed = self.choices.settings.aim.goal if self.data.n_ng else None
        return self.choices.goal or aimed or default_goal(self.data)

    @property
    def by_variant(self) -> bool:
        return wanted(self.data, self.choices.settings)

    @property
    def stated_line(self) -> Line | None:
        return self.choices.line if self.choices.line_stated else None

    @property
    def layout(self) -> Layout:
        data = self.data
        lower = tuple(sorted(data.lower_is_ng))
        return Layout(
            data.reading, tuple(data.models), tuple(data.features), lower, tuple(data.texts)
        )

    @property
    def test_batch(self) -> Batch | None:
        """It follows every correction of the main files."""
        return self.test and self.test.under(self.layout)

    @property
    def test_data(self) -> Dataset | None:
        return None if self.test_batch is None else self.test_batch.parts

    @property
    def batches(self) -> list[Batch]:
        later = (lot.batch for lot in self.lots)
        return [batch for batch in (self.main, self.pending, self.test, *later) if batch]

    def sizes(self) -> dict[int, int]:
        return {key: size for batch in self.batches for key, size in batch.sizes().items()}

    def cached(self, kind: str, key: Hashable, compute: Callable[[], Value]) -> Value:
        """A result that depends on the data and on `key` alone."""
        return self.main.cached(kind, key, compute)

    def choosing(self, **choices: Any) -> "Study":
        return replace(self, choices=structs.replace(self.choices, **choices))

    def editing(self, **edits: Any) -> "Study":
        return replace(self, edits=structs.replace(self.edits, **edits))

    def setting(self, **settings: Any) -> "Study":
        study = self.choosing(settings=replace(self.choices.settings, **settings))
        reseeded = study.choices.settings.seed != self.choices.settings.seed
        return study.editing(stages=None) if reseeded else study

    def with_goal(self, goal: Goal) -> "Study":
        """One goal serves every page, and takes back the thresholds that were set by hand."""
        cells = (structs.replace(e, threshold=None) for e in self.edits.blends if e.cell)
        return self.choosing(goal=goal).editing(
            thresholds={}, variants={}, blends=tuple(cells), stages=None
        )

    def with_test(self, test: Batch | None) -> "Study":
        return replace(self, test=test).editing(stages=None)

    def has_lots_for(self, rule: Rule) -> bool:
        return any(rule.frozen in lot.ledgers for lot in self.lots)

    def without_proven(self) -> "Study":
        """A rule with lots in its ledger stays among the study's, to come back to."""
        done, rules = self.proven, self.rules
        if done and self.has_lots_for(done.rule) and all(done.rule != each.rule for each in rules):
            rules = (*rules, KeptRule.fitted(done.rule))
        return replace(self, proven=None, rules=rules)

    def with_main(self, main: Batch) -> "Study":
        """The same study, corrected. What was chosen stays, as far as its columns do."""
        old, new = self.data, main.parts
        alike = {model for model in new.models if old.sign(model) == new.sign(model)}
        study = replace(self.without_proven(), main=main, pending=None)
        study = study.editing(
            thresholds={m: value for m, value in self.edits.thresholds.items() if m in alike}
        )
        if (
            alike == set(old.models) == set(new.models)
            and old.features.keys() == new.features.keys()
        ):
            return study._with_usable_goal()
        return study._for_other_columns()

    def succeeded_by(self, other: "Study") -> "Study":
        """A study of other data, which keeps the user's preferences and rules."""
        study = replace(
            other, choices=self.choices, rules=self.rules, edits=Edits(moves=self.edits.moves)
        )
        study = replace(study, releases=self.releases, watched=self.watched)
        # A released rule's audits stay with it.
        on_the_line = {each.rule.frozen for each in self.releases}
        study = replace(study, lots=tuple(lot for lot in self.lots if on_the_line & {*lot.ledgers}))
        spec = self.choices.spec and structs.replace(
            self.choices.spec, by_type=study._usable_type_limits()
        )
        return study.choosing(model=None, fields={}, spec=spec)._for_other_columns()

    def _for_other_columns(self) -> "Study":
        models, chosen = self.data.models, self.choices
        settings, stages = chosen.settings, chosen.stages
        study = self.choosing(
            model=chosen.model if chosen.model in models else None,
            stage_model=None,
            stages=Stages(recall=stages.recall, second=stages.second),
            recipe=Recipe(),
        )
        study = study.setting(
            pair=settings.pair if {*(settings.pair or ())} <= {*models} else None,
            votes=None,
            model=None,
            exact_ratio=False,
            stages=Stages(),
        )
        return study.editing(blends=(), variants={}, stages=None)._with_usable_goal()

    def _usable_type_limits(self) -> tuple[TypeLimit, ...]:
        limits = self.choices.spec.by_type if self.choices.spec else ()
        return tuple(t for t in limits if self.data.n_ng and self.data.of_kind(t.name).any())

    def _with_usable_goal(self) -> "Study":
        return self if self.can_follow(self.goal) else self.choosing(goal=None)

    def can_follow(self, goal: Goal) -> bool:
        data = self.data
        needed = {"escape": [data.n_ng], "overkill": [data.n_ok]}
        return all(needed.get(goal.kind, [data.n_ng, data.n_ok]))


def findings_of(batch: Batch) -> tuple[Finding, ...]:
    return batch.cached("findings", None, lambda: findings(batch.parts))
