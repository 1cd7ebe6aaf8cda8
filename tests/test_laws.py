"""The laws of a study, under random edits from two tabs, the commands and Python.

The model is a set of facts, such as "this lot counts for that rule". Every verdict is counted again
from the tables that the facts name. `BLEND_LAW_RUNS=300` runs it for longer, on new seeds.
"""

import os
import shutil
import tempfile
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

import blend
from blend.reading.source import Source
from blend.study import production, releases
from blend.study.history import History, InFile, Sitting, Step
from blend.study.sign_off import later_lots, rule_choice, rule_verdict
from blend.study.store import study_file
from blend.study.store.following import followed
from blend.ui import followed_file
from blend.ui.desk import Desk
from blend.views.downloads import csv_bytes

THRESHOLD, LIMIT = 4.0, 0.1


def table(seed, n_ok, n_ng, escapes=0):
    rng = np.random.default_rng(seed)
    ng = np.arange(n_ok + n_ng) < n_ng
    lifted = 8.0 * (ng & (np.arange(len(ng)) >= escapes))
    return pd.DataFrame(
        {
            "id": [f"s{seed}-{number}" for number in range(len(ng))],
            "label": np.where(ng, "NG", "OK"),
            "camera": rng.normal(lifted, 0.8),
            "xray": rng.normal(lifted, 0.8),
        }
    ).sample(frac=1, random_state=seed)


TRIAL = table(0, 60, 20)
LOTS = {"good": table(1, 30, 40), "small": table(2, 30, 8), "bad": table(3, 30, 30, escapes=12)}
DAYS = {f"day{n}": table(10 + n, 100 + n, 2).drop(columns="label") for n in range(3)}
SPELLINGS = {
    "as it is": lambda frame: frame,
    "reversed": lambda frame: frame[::-1],
    "in other capitals": lambda frame: frame.assign(label=frame["label"].str.lower()),
    "half of it": lambda frame: frame.head(len(frame) // 2),
}
CONTENTS = {
    f"{lot} {spelling}.csv": spell(frame)
    for lot, frame in LOTS.items()
    for spelling, spell in SPELLINGS.items()
} | {f"{day}.csv": frame for day, frame in DAYS.items()}
MODELS = ("camera", "xray")
PARTS = [f"s0-{number}" for number in (30, 31, 32)]


@cache
def rule_for(model):
    return blend.fit(blend.load(TRIAL, scores=[model]), threshold=THRESHOLD).rule


def source(name):
    return Source(name, csv_bytes(CONTENTS[name]))


def facts_of(study):
    by_formula = {rule_for(model).formula_hash: model for model in MODELS}
    by_run = {rule_for(model).as_run: model for model in MODELS}
    return frozenset(
        [
            *(("lot", f.name, by_formula[each]) for f in study.lots for each in f.ledgers),
            *(("day", f.name, by_run[each.rule]) for f in study.files for each in f.watched),
            *(("release", "", by_run[each.as_run]) for _, each in releases.history(study)),
            *(("by command", f.name, n) for f in study.files for n in range(f.commands)),
            *(("excluded", each.part, "") for each in study.main.corrections),
        ]
    )


def changed(facts, before, after):
    """With what others did. A command that finds a file there adds it all the same."""
    claimed = {name for kind, name, _ in after - before if kind == "by command"}
    facts = (facts - (before - after)) | (after - before)
    facts |= {fact for fact in after if fact[1] in claimed}
    held = {name for kind, name, _ in facts if kind in ("lot", "day")}
    facts = {fact for fact in facts if fact[0] != "by command" or fact[1] in held}
    touched = held & {name for _, name, _ in before ^ after}
    facts |= {fact for fact in after if fact[0] == "by command" and fact[1] in touched}
    watched = {model for kind, _, model in facts if kind == "day"}
    return frozenset(facts | {("release", "", model) for model in watched})


def counted(facts, model):
    """Each part of the rule's lots once."""
    frames = [CONTENTS[name] for kind, name, of in facts if (kind, of) == ("lot", model)]
    if not frames:
        return None
    parts = pd.concat(frames).drop_duplicates("id")
    ng, flagged = parts["label"].str.upper() == "NG", parts[model] >= THRESHOLD
    cells = {"tp": ng & flagged, "fn": ng & ~flagged, "fp": ~ng & flagged, "tn": ~ng & ~flagged}
    return {name: int(rows.sum()) for name, rows in cells.items()}


def on_sign_off(study, model):
    study = rule_choice.with_opened_rule(study, rule_for(model), model)
    return rule_verdict.signed(rule_choice.with_limits(study, rule_choice.Spec(LIMIT))).verdict


class Tab:
    """A real tab, and the facts that each step of its history should have."""

    def __init__(self, path, facts):
        now = followed(path).latest(InFile(study_file.read(path), ""))
        self.desk = Desk()
        self.desk.is_owner = True
        self.desk.sitting = Sitting(History(Step(now.study, file=path)), in_files={path: now})
        self.steps, self.at, self.seen = [facts], 0, facts

    @property
    def facts(self):
        return self.steps[self.at]

    def edit(self, change, facts):
        before = self.desk.history.present
        self.desk.edit(change)
        if self.desk.history.present is not before:
            self.steps, self.at = [*self.steps[: self.at + 1], frozenset(facts)], self.at + 1


tabs, models = st.integers(0, 1), st.sampled_from(MODELS)
lots = st.sampled_from([name for name in CONTENTS if not name.startswith("day")])
days = st.sampled_from([f"{day}.csv" for day in DAYS])


class OneStudy(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = Path(os.path.realpath(tempfile.mkdtemp()))
        self.path = str(self.folder / "line.study")
        blend.evaluate(Source("trial.csv", csv_bytes(TRIAL)), study=self.path)
        self.facts, self.judged = frozenset(), set()
        self.tabs = [Tab(self.path, self.facts) for _ in range(2)]
        self.in_python, self.python_saw = blend.Study.open(self.path), self.facts
        self.checked = None

    def teardown(self):
        shutil.rmtree(self.folder)

    def record(self, *facts):
        self.facts |= {*facts}

    def command_on(self, name):
        return "by command", name, sum(fact[:2] == ("by command", name) for fact in self.facts)

    @rule(model=models, name=lots)
    def verify(self, model, name):
        found = blend.verify(rule_for(model), source(name), study=self.path, max_escape=LIMIT)
        self.record(("lot", name, model), self.command_on(name))
        assert counted(self.facts, model).items() <= found.summary().items()
        page = on_sign_off(blend.Study.open(self.path), model).summary()
        assert page.items() <= found.summary().items()

    @rule(model=models, name=days)
    def monitor(self, model, name):
        found = blend.monitor(rule_for(model), source(name), study=self.path)
        self.record(("day", name, model), ("release", "", model), self.command_on(name))
        watched = [name for kind, name, of in self.facts if (kind, of) == ("day", model)]
        assert {lot.name + ".csv": (lot.parts, lot.rejected) for lot in found.lots} == {
            name: (len(CONTENTS[name]), (CONTENTS[name][model] >= THRESHOLD).sum())
            for name in watched
        }

    @rule(model=models, name=lots)
    def apply_to_a_lot_that_is_there(self, model, name):
        if ("lot", name, model) in self.facts:
            blend.apply(rule_for(model), source(name), study=self.path)
            self.record(self.command_on(name))

    @rule(model=models)
    def verify_a_file_that_cannot_be_read(self, model):
        before = Path(self.path).read_bytes()
        try:
            blend.verify(rule_for(model), Source("x.csv", b"id,label\n"), study=self.path)
        except blend.InputError:
            assert Path(self.path).read_bytes() == before
        else:
            raise AssertionError("an empty file was taken")

    @rule(part=st.sampled_from(PARTS))
    def correct_in_python(self, part):
        """The study was opened long before, and has seen nothing of the others' work."""
        if (fact := ("excluded", part, "")) not in self.python_saw:
            self.in_python = self.in_python.correct(part, "excluded", "dropped")
            self.in_python.save(self.path)
            self.python_saw |= {fact}
            self.record(fact)

    @rule(tab=tabs)
    def look(self, tab):
        own = self.tabs[tab]
        followed_file.catch_up(own.desk)
        own.steps = [changed(facts, own.seen, self.facts) for facts in own.steps]
        self.facts = own.seen = own.facts
        assert own.desk.standing.is_saved

    def edit(self, tab, change, facts, at_once):
        self.tabs[tab].edit(change, facts)
        if at_once:
            self.look(tab)

    @rule(tab=tabs, model=models, name=lots, at_once=st.booleans())
    def add_a_lot(self, tab, model, name, at_once):
        def added(study):
            study = rule_choice.with_opened_rule(study, rule_for(model), model)
            return later_lots.with_lot_sources(study, rule_for(model), [source(name)], adding=False)

        if any(fact[1] == name for fact in self.tabs[tab].facts):
            # Adding a file again would also take back a removal that the tab has not yet seen.
            self.look(tab)
        self.edit(tab, added, self.tabs[tab].facts | {("lot", name, model)}, at_once)

    @precondition(lambda self: any(tab.desk.study.files for tab in self.tabs))
    @rule(tab=tabs, place=st.integers(0, 9), at_once=st.booleans())
    def remove_a_file(self, tab, place, at_once):
        own = self.tabs[tab]
        if files := sorted(own.desk.study.files, key=lambda file: file.name):
            file = files[place % len(files)]
            rest = {fact for fact in own.facts if fact[1] != file.name}

            def removed(study):
                for model in MODELS:
                    study = production.without(study, rule_for(model), file.id)
                return later_lots.without_lot(study, file.id)

            self.edit(tab, removed, rest, at_once)

    @rule(tab=tabs, part=st.sampled_from(PARTS), at_once=st.booleans())
    def correct_on_the_page(self, tab, part, at_once):
        if (fact := ("excluded", part, "")) not in (facts := self.tabs[tab].facts):
            self.edit(
                tab, lambda s: s.correct(part, "excluded", "dropped"), facts | {fact}, at_once
            )

    @rule(tab=tabs, model=models)
    def release(self, tab, model):
        self.look(tab)
        if (fact := ("release", "", model)) not in (facts := self.tabs[tab].facts):
            release = partial(releases.with_release, rule=rule_for(model), name=model)
            self.edit(tab, release, facts | {fact}, at_once=True)

    @rule(tab=tabs, back=st.booleans())
    def undo_or_redo(self, tab, back):
        own = self.tabs[tab]
        own.desk.undo() if back else own.desk.redo()
        own.at = max(own.at - 1, 0) if back else min(own.at + 1, len(own.steps) - 1)
        self.look(tab)

    @invariant()
    def nothing_is_lost(self):
        for tab in self.tabs:
            assert facts_of(tab.desk.study) == tab.facts
        if (head := study_file.head_of(Path(self.path))) != self.checked:
            self.checked = head
            study = blend.Study.open(self.path)
            assert facts_of(study) == self.facts
            self.each_part_counts_once_and_no_look_is_forgotten(study)
        assert [path.name for path in self.folder.iterdir()] == ["line.study"]

    def each_part_counts_once_and_no_look_is_forgotten(self, study):
        excluded = sum(kind == "excluded" for kind, *_ in self.facts)
        assert len(study.data) == len(TRIAL) - excluded
        for model in MODELS:
            verdict, expected = on_sign_off(study, model), counted(self.facts, model)
            rows = [len(CONTENTS[n]) for kind, n, of in self.facts if (kind, of) == ("lot", model)]
            lines = verdict.summary()["ledger"]
            cells = ("tp", "fn", "fp", "tn")
            assert sum(line[name] for line in lines for name in (*cells, "known")) == sum(rows)
            if expected is not None:
                assert {name: sum(line[name] for line in lines) for name in cells} == expected
                assert verdict.status != "met" or expected["fn"] < LIMIT * expected["tp"]
            if expected is not None and expected["fn"]:
                self.judged.add(model)
            elif model in self.judged and expected is not None:
                assert verdict.tries.removed


RUNS = int(os.environ.get("BLEND_LAW_RUNS", 0))
TestOneStudy = OneStudy.TestCase
TestOneStudy.settings = settings(
    max_examples=RUNS or 12,
    stateful_step_count=25,
    derandomize=not RUNS,
    # Shrinking a run takes minutes, and its 25 steps can be read as they are.
    phases=[Phase.generate],
    report_multiple_bugs=False,
    suppress_health_check=list(HealthCheck),
)
