"""The rule that is being signed off, with its ledger and its one verdict."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import msgspec
import numpy as np
from msgspec import structs

from blend.analysis import origin
from blend.analysis.recognising import met
from blend.data.dataset import Dataset
from blend.errors import InputError
from blend.reading.row_sets import judged_by
from blend.roc.curve import Curve
from blend.rules.falling import unguarded
from blend.rules.formulas import direction, own_scores, ranking
from blend.rules.record import Tries
from blend.signoff.applying import Applied, apply, check_texts
from blend.signoff.ledger import Ledger
from blend.signoff.placing import limits_of, narrowest_band, settled
from blend.signoff.products import check_product
from blend.signoff.repeatability import Repeatability
from blend.signoff.verdict import Verdict
from blend.signoff.verify import STALE, Verification, chosen_for, on_ledger
from blend.study import approval, later_lots
from blend.study.batch import Batch
from blend.study.choices import Goal, Rule, Spec
from blend.study.draft import Dial, Judged, by_hand, turned
from blend.study.listing import Listing
from blend.study.value import Study
from blend.text import Message, english
from blend.workers import Progress, quiet


def identity(rule: Rule) -> str:
    return hashlib.sha256(msgspec.json.encode(rule)).hexdigest()


def _loaded(rule: Rule, study: Study) -> Dataset | Message:
    """The loaded parts, or why the rule is not judged on them."""
    data = study.data
    if study.is_example:
        readable = {*rule.columns} <= {*data.columns}
        if not (readable and origin.is_origin(rule.origin, data, rule.columns)):
            return Message("sign.only_example")
    try:
        return later_lots.parts_for(rule, study)
    except InputError as error:
        return Message("sign.not_judged", reason=error.message)


@dataclass(frozen=True, eq=False)
class Account:
    """All that a study holds about one formula."""

    ledger: Ledger
    loaded: Dataset | Message
    own: Dataset | None
    """The loaded parts, if the rule was made on them."""
    places: tuple[int | None, ...]
    """For each of the study's lots, its line in the ledger."""
    stale: bool
    """The rule's own proof does not count, since some of its parts have other labels now."""


def _usable(rule: Rule, batch: Batch) -> Dataset | None:
    data = batch.data
    if data is None or data.ng is None or not {*rule.columns} <= {*data.columns}:
        return None
    with suppress(InputError):
        check_texts(rule, data)
        check_product(rule, data)
        return data
    return None


def _tries(study: Study, ledger: Ledger, spec: Spec) -> Tries:
    """With the other rules that were tried on its lots first, and the lots that were taken out."""
    formula, tries = ledger.rule.frozen, ledger.tries
    mine = [lot for lot in study.lots if formula in lot.ledgers]
    marks, keys = {lot.batch.mark for lot in mine}, {line.key for line in ledger.lines}
    rules = {other for lot in mine for other in lot.ledgers[: lot.ledgers.index(formula)]}
    rules |= {each.formula for each in study.glimpses if each.lot in marks} - {formula}
    removed = {each.key: each for each in tries.removed}
    for glimpse in study.glimpses:
        counts = glimpse.tally.counts
        wrong = (counts.fn and spec.limits_escapes) or (counts.fp and spec.max_overkill is not None)
        if wrong and glimpse.formula == formula and glimpse.lot not in marks:
            removed[glimpse.tally.key] = glimpse.tally
    gone = tuple(tally for key, tally in removed.items() if key not in keys)
    return structs.replace(tries, rules=max(tries.rules, len(rules)), removed=gone)


def account(study: Study, rule: Rule, spec: Spec) -> Account:
    """The rule's own proof, the loaded parts if they are new to it, and then its lots."""
    name, columns = identity(rule), rule.columns
    loaded = study.cached("loaded", name, lambda: _loaded(rule, study))
    main = loaded if isinstance(loaded, Dataset) and loaded.ng is not None else None
    is_own = main is not None and study.cached(
        "is own", name, lambda: origin.is_origin(rule.origin, judged_by(main, columns), columns)
    )
    own = main if is_own else None
    stale = bool(
        main is not None
        and not is_own
        and rule.proof is not None
        and study.cached("stale", name, lambda: met(rule.origin, main, columns)[1].any())
    )
    rule, batches = rule.unproved() if stale else rule, later_lots.lots(study, rule)
    added: list[tuple[int | None, Batch, Dataset]] = [
        (place, batch, data)
        for place, (lot, batch) in enumerate(zip(study.lots, batches, strict=True))
        if rule.frozen in lot.ledgers and (data := _usable(rule, batch)) is not None
    ]
    if main is not None and not is_own and not any(map(study.main.holds_the_same, batches)):
        check_texts(rule, main)
        check_product(rule, main)
        added.insert(0, (None, study.main, main))

    recorded = {line.key for line in rule.proof.ledger} if rule.proof else set()
    keys = (origin.key(judged_by(data, columns), columns) for *_, data in added if recorded)
    at_hand = frozenset(recorded.intersection(keys))
    ledger = study.cached("begun", (name, at_hand), lambda: Ledger.begun(rule, own, at_hand))
    places = {}
    for place, batch, data in added:
        places[place] = len(ledger.lines)
        ledger = batch.cached("ledger", ledger, partial(ledger.adding, data))
    if (tries := _tries(study, ledger, spec)) != ledger.tries:
        ledger = study.cached("tried", (ledger, tries), partial(replace, ledger, tries=tries))
    return Account(ledger, loaded, own, tuple(map(places.get, range(len(batches)))), stale)


@dataclass(frozen=True, eq=False)
class Signed:
    """The rule with its verdict. Without labelled parts, that is the one in its own record."""

    study: Study
    account: Account
    rule: Rule
    verdict: Verdict
    verification: Verification | None

    @property
    def parts(self) -> Dataset | Message:
        return self.account.loaded

    @property
    def moved(self) -> bool:
        return self._movable in self.study.edits.moves

    @property
    def _movable(self) -> str:
        return approval.movable(self.study, self.account.ledger.rule)

    @property
    def set_by_lots(self) -> bool:
        """Whether later parts have put the threshold elsewhere than it was saved."""
        ledger = self.account.ledger
        elsewhere = self.rule.thresholds != ledger.rule.thresholds
        return elsewhere and bool(ledger.later) and not self.moved

    @property
    def remarks(self) -> list[Message]:
        """Where the rule takes the loaded data otherwise than other pages, or a lot waits."""
        data, parts, found = self.study.data, self.parts, []
        if isinstance(parts, Dataset) and parts.n_ng != data.n_ng:
            found.append(Message("sign.read_anew", n_ok=parts.n_ok, n_ng=parts.n_ng))
        if self.verification is None:
            found += [finding.message for finding in unguarded(self.rule)]
        if self.account.stale:
            found.append(STALE)
        turned = [
            m for m in self.rule.models if m in data.lower_is_ng and m not in self.rule.lower_is_ng
        ]
        if turned:
            found.append(Message("sign.other_direction", models=turned))
        lots = later_lots.lots(self.study, self.rule)
        if waiting := [lot.files[0].source.name for lot in lots if lot.problem and lot.files]:
            found.append(Message("sign.lot_waits", files=waiting))
        return found

    def judged(self, found: Verification) -> Judged:
        rule = self.rule
        return Judged(found.data, rule.formula, found.scores, rule.passes_below, rule.threshold)

    def dial(self, data: Dataset) -> Dial:
        rule = self.rule
        banded = rule.review_from is not None or approval.reviewing(self.study)
        thresholds = (rule.passes_below, rule.threshold) if banded else (rule.threshold,)
        curve = _curve(self.study, rule, data)
        return Dial(
            (rule.formula, data),
            curve,
            thresholds,
            rule.goal,
            Listing.under(rule.formula, data),
            turned(rule.formula, data),
        )

    def with_thresholds(self, study: Study, own: Sequence[float]) -> Study:
        """In the score's own units. The same parts give their verdict on these."""
        low, *_, high = sorted(2 * [value * direction(self.rule.formula) + 0.0 for value in own])
        return study.editing(moves={**study.edits.moves, self._movable: (low, high)})

    def moved_to(self, study: Study, other: Rule) -> Study:
        return study.editing(moves={**study.edits.moves, self._movable: other.thresholds})

    def without_move(self, study: Study) -> Study:
        return approval.unmoved(study, self.account.ledger.rule)


def _curve(study: Study, rule: Rule, data: Dataset) -> Curve:
    formula = rule.formula
    return study.cached(
        "rule's curve",
        (formula, data),
        lambda: Curve.on(data, ranking(formula, data.columns)),
    )


def as_it_stands(ledger: Ledger, spec: Spec) -> Rule:
    """The ledger's rule at its own thresholds. If nothing is new, its stored proof stands."""
    rule, proof = ledger.rule, ledger.rule.sound_proof
    unchanged = proof is not None and not ledger.later and proof.tries == ledger.tries
    unchanged = unchanged and not ledger.relabelled
    if (unchanged and rule.spec == spec) or not ledger.lines:
        return rule
    return ledger.proved(rule, spec, chosen_for(ledger))


def _with_thresholds(study: Study, held: Account, spec: Spec) -> Rule:
    """By hand; else where the limits put them, if they are still free; else as they were made."""
    ledger, rule, review = held.ledger, held.ledger.rule, approval.reviewing(study)
    if (move := study.edits.moves.get(approval.movable(study, rule))) is not None:
        moved = structs.replace(rule.at(*move), goal=by_hand(), provisional=False)
        return ledger.proved(moved, spec, "picked")
    done = study.proven if study.choices.rule == "prove" else None
    asked_anew = (done.spec, done.review) != (spec, review) if done else review
    free = asked_anew or (rule.provisional and bool(ledger.later))
    if free and spec.limits and (found := settled(ledger, spec, review=review)) is not None:
        return found
    if asked_anew and review and held.own is not None:
        band = narrowest_band(_curve(study, rule, held.own), limits_of(spec))
        banded = structs.replace(rule.at(*band), goal=english("goal_name.band"))
        return ledger.proved(banded, spec, "picked")
    kept = approval.kept(study)
    if not ledger.lines and (done or (kept and kept.kind == "brought")):
        return ledger.proved(rule, spec, chosen_for(ledger)) if rule.spec != spec else rule
    return as_it_stands(ledger, spec)


def signed(study: Study, progress: Progress = quiet) -> Signed | None:
    """None until a rule file has been opened."""
    study, spec = approval.proved(study, progress), approval.spec(study)
    chosen = approval.kept(study) or (study.proven if study.choices.rule == "prove" else None)
    if chosen is None:
        return None
    held = account(study, chosen.rule, spec)

    def judged() -> tuple[Rule, Verdict, Verification | None]:
        rule = _with_thresholds(study, held, spec)
        if rule.reading is not None:
            rule = structs.replace(rule, reading=later_lots.reading_for(rule, study))
        return rule, *on_ledger(held.ledger, rule, spec, held.own)

    move = study.edits.moves.get(approval.movable(study, chosen.rule))
    key = held.ledger, spec, approval.reviewing(study), study.choices.rule, move
    return Signed(study, held, *study.cached("signed", key, judged))


def at_lowest_cost(study: Study) -> Study:
    if (now := signed(study)) is None or now.verification is None:
        return study
    curve = _curve(study, now.rule, now.verification.data)
    cheapest = curve.threshold(Goal("cost", line=study.choices.line))
    return now.with_thresholds(study, [cheapest * direction(now.rule.formula)])


def at_proven_threshold(study: Study) -> Study:
    now = signed(study)
    if now is None or now.verification is None or (other := now.verification.instead) is None:
        return study
    return now.moved_to(study, other)


def applied(study: Study, rule: Rule, data: Dataset) -> Applied:
    return study.cached("applied", (rule.seal, data), lambda: apply(rule, data))


def flipping(found: Repeatability) -> Listing:
    """Every run of the parts that change verdict."""
    rows = np.flatnonzero(found.flipping_runs)
    rows = rows[np.argsort(found.part.codes[rows], kind="stable")]
    return Listing.of(
        found.runs, {"flipping": rows}, own_scores(found.rule.formula, found.runs.columns)
    )


def judged_parts(study: Study, found: Applied) -> Listing:
    """Those that do not pass, the highest score first."""
    rows = np.flatnonzero(~(found.scores < found.rule.passes_below))
    shelves = {"held": rows[np.argsort(-found.scores[rows], kind="stable")]}
    listing = Listing.of(found.data, shelves, own_scores(found.rule.formula, found.data.columns))
    return listing if found.data.name == study.data.name else replace(listing, beside=(study.data,))
