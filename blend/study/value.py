"""The study: one immutable value. Each change gives another, so undoing is only going back."""

import hashlib
import re
import secrets
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path
from typing import Any, Literal, TypeVar

from msgspec import structs

from blend.analysis.evaluate import default_goal
from blend.analysis.findings import findings
from blend.data.corrections import unfitting
from blend.data.dataset import Dataset, Finding
from blend.methods.by_variant import wanted
from blend.reading.likeness import unchanged_columns
from blend.rules.formulas import columns_of
from blend.rules.record import TypeLimit
from blend.study.batch import Batch, Layout
from blend.study.choices import Choices, Edits, Goal, Line, Recipe, Rule, Settings, Stages
from blend.study.records import DataFile, Release, RemovedLot, StudyRule
from blend.text import Message

Value = TypeVar("Value")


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
    files: tuple[DataFile, ...] = ()
    """Those that came later: lots, audits and days of production."""
    removed_lots: tuple[RemovedLot, ...] = ()
    seeds: tuple[int, ...] = ()
    """Those with which a proof has been tried."""
    choices: Choices = field(default_factory=Choices)
    edits: Edits = field(default_factory=Edits)
    rules: tuple[StudyRule, ...] = ()
    releases: tuple[Release, ...] = ()
    """The last is on the line."""
    id: str = field(default_factory=lambda: secrets.token_hex(8))
    last_seen: dict[str, "Study"] = field(default_factory=dict, compare=False)
    """By a study file's path, this study as it was when it was last read from there or saved
    there. It tells one's own changes from those of others, and is not stored."""

    @classmethod
    def of(cls, data: Dataset, test: Dataset | None = None) -> "Study":
        return cls(Batch.of(data), test=None if test is None else Batch.of(test))

    @classmethod
    def open(cls, path: str | Path) -> "Study":
        from blend.study.store import study_file

        return study_file.read(path)

    def save(self, path: str | Path) -> None:
        """Writes the study. In the file that it came from, what others have added since stays."""
        from blend.study.store import study_file

        study_file.save(self, path)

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
        return len({each.rule.as_run for each in self.kept_rules})

    @property
    def kept_rules(self) -> list[StudyRule]:
        return [each for each in self.rules if each.source != "trial"]

    def rule(self, rule_id: str) -> StudyRule:
        """The record of that id."""
        return {each.id: each for each in self.rules}[rule_id]

    def record_of(self, rule: Rule) -> StudyRule | None:
        return next((each for each in self.rules if each.rule == rule), None)

    @property
    def fitted(self) -> StudyRule | None:
        """The rule that Sign-off has fitted and proved."""
        return None if self.choices.fitted is None else self.rule(self.choices.fitted)

    def with_record(self, record: StudyRule) -> "Study":
        """With this record in place of the one of its id, or after the others."""
        rules = {each.id: each for each in self.rules} | {record.id: record}
        return replace(self, rules=tuple(rules.values()))

    @property
    def lots(self) -> list[DataFile]:
        """The later files whose parts are kept, in the order in which they came."""
        return sorted((each for each in self.files if each.batch), key=lambda each: each.number)

    def with_file(self, file: DataFile) -> "Study":
        """With this record in place of the one of its id. One that holds nothing is dropped."""
        files = {each.id: each for each in self.files} | {file.id: file}
        return replace(self, files=tuple(f for f in files.values() if f.batch or f.watched))

    def new_file(self, name: str, sha256: str, size: int) -> DataFile:
        """An empty record. Two processes that add the same file give it the same id."""
        taken = {each.id for each in self.files}
        ids = (f"{sha256[:16]}-{number}" for number in count())
        return DataFile(next(each for each in ids if each not in taken), name, sha256, size)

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
            self.choices,
            self.edits,
            [each.rule.seal for each in self.rules],
            len(self.releases),
            len(self.files),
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
        later = (each.batch for each in self.files)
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
        formula = rule.formula_hash
        return any(formula in each.ledgers for each in self.files)

    def without_fitted(self) -> "Study":
        """Sign-off will fit anew. A rule with lots is kept, and a moved threshold remembered."""
        study, record = self.choosing(fitted=None), self.fitted
        if record is None or record.source != "trial":
            return study
        if self.has_lots_for(record.rule):
            return study.with_record(structs.replace(record, source="file"))
        if record.moved_to or record.band_moved_to:
            return study
        return replace(study, rules=tuple(each for each in self.rules if each is not record))

    def with_main(self, main: Batch) -> "Study":
        """The same study, corrected. What was chosen stays, as far as its columns do."""
        old, new = self.data, main.parts
        unchanged = self._unchanged_in(main)
        alike = {name for name in unchanged if old.sign(name) == new.sign(name)}
        test = self.test and self._test_beside(self.test, main, unchanged)
        study = replace(self.without_fitted(), main=main, pending=None, test=test)
        study = study.editing(
            thresholds={m: value for m, value in self.edits.thresholds.items() if m in alike}
        )
        same_columns = (old.scores.keys(), old.features.keys(), old.lower_is_ng) == (
            new.scores.keys(),
            new.features.keys(),
            new.lower_is_ng,
        )
        if not same_columns:
            return study._for_other_columns()
        return study._without_values_on(new.inputs.keys() - alike)._with_usable_goal()

    def _test_beside(self, test: Batch, main: Batch, unchanged: set[str]) -> Batch:
        """The test file, in question for the columns that changed, or went and may return."""
        held = self.data.inputs.keys() & main.parts.inputs.keys()
        if self.main.files != main.files and (table := self.main.attempt.table) is not None:
            held = {*self.data.inputs, *table.columns}
        return test.with_outdated({*test.options.outdated, *(held - unchanged)})

    def _unchanged_in(self, main: Batch) -> set[str]:
        """The columns whose values mean in `main` what they mean here."""
        before = self.main
        if before.files == main.files and before.options.decimal == main.options.decimal:
            return self.data.inputs.keys() & main.parts.inputs.keys()
        return unchanged_columns(before.as_read, main.as_read) - main.changed_in_a_file_of(before)

    def _without_values_on(self, columns: set[str]) -> "Study":
        """Without what was set by hand in the units that these columns had."""
        if not columns:
            return self

        def unset(settings: Settings) -> Settings:
            return replace(settings, stages=replace(settings.stages, threshold=None))

        chosen = self.choices
        blends = (e for e in self.edits.blends if columns.isdisjoint(columns_of(e.formula)))
        return self.choosing(
            stages=replace(chosen.stages, threshold=None),
            settings=unset(chosen.settings),
            recipe=structs.replace(chosen.recipe, settings=unset(chosen.recipe.settings)),
        ).editing(blends=tuple(blends), variants={}, stages=None)

    def with_main_corrected(self, main: Batch) -> "Study":
        """As `with_main`, but other labels for the same parts leave a frozen formula as it is."""
        frozen = self.fitted is not None and self.has_lots_for(self.fitted.rule)
        if frozen and main.as_read is self.main.as_read:
            return replace(self, main=main)
        return self.with_main(main)

    def succeeded_by(self, other: "Study") -> "Study":
        """A study of other data, which keeps the user's preferences, rules and their evidence."""
        before = self.without_fitted()
        rules = tuple(before.kept_rules)
        formulas = {each.rule.formula_hash for each in rules}
        study = replace(
            other,
            choices=before.choices,
            rules=rules,
            releases=self.releases,
            files=tuple(f for f in self.files if f.watched or formulas & {*f.ledgers}),
            removed_lots=tuple(lot for lot in self.removed_lots if lot.formula in formulas),
        )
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
    def found() -> tuple[Finding, ...]:
        n = len(unfitting(batch.as_read, batch.corrections)) if batch.corrections else 0
        lost = [Finding("unfitting", Message("finding.unfitting", n=n))] if n else []
        return (*lost, *findings(batch.parts))

    return batch.cached("findings", None, found)
