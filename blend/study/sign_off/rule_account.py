"""All that a study holds about one formula, gathered into its ledger."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import takewhile

from msgspec import structs

from blend.analysis import origin
from blend.analysis.recognising import met
from blend.data.dataset import Dataset
from blend.errors import InputError
from blend.reading.row_sets import judged_by
from blend.rules.record import Tries
from blend.signoff.applying import check_texts
from blend.signoff.judging import Judgement, Threshold, judge
from blend.signoff.ledger import Ledger
from blend.signoff.products import check_product
from blend.study import stored_results
from blend.study.batch import Batch
from blend.study.choices import Rule, Spec
from blend.study.sign_off import later_lots
from blend.study.value import Study
from blend.text import Message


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

    def judged(self, limits: Spec, threshold: Threshold) -> Judgement:
        """The judgement of the ledger, with the rule's own parts if they are loaded."""
        own = None if self.own is None else judged_by(self.own, self.ledger.rule.columns)
        return judge(self.ledger, limits, threshold, own)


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
    formula, tries = ledger.rule.formula_hash, ledger.tries
    mine = [lot for lot in study.lots if formula in lot.ledgers]
    marks = {file.lot.sha256 for file in mine if file.lot.has_labels}
    keys = {line.key for line in ledger.lines}
    rules = {other for lot in mine for other in lot.ledgers[: lot.ledgers.index(formula)]}
    for mark in marks & {each.lot for each in study.removed_lots}:
        # A lot that is back was tried for these formulas, in this order, before it went.
        tried = [each.formula for each in study.removed_lots if each.lot == mark]
        rules |= {*takewhile(lambda other: other != formula, tried)}
    removed = {each.key: each for each in tries.removed}
    for lot in study.removed_lots:
        counts = lot.tally.counts
        wrong = (counts.fn and spec.limits_escapes) or (counts.fp and spec.max_overkill is not None)
        if wrong and lot.formula == formula and lot.lot not in marks:
            removed[lot.tally.key] = lot.tally
    gone = tuple(tally for key, tally in removed.items() if key not in keys)
    return structs.replace(tries, rules=max(tries.rules, len(rules)), removed=gone)


def account(study: Study, rule: Rule, spec: Spec) -> Account:
    """The rule's own proof, the loaded parts if they are new to it, and then its lots."""
    name, columns = rule.content_hash, rule.columns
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
    formula = rule.formula_hash
    added: list[tuple[int | None, Batch, Dataset]] = [
        (place, batch, data)
        for place, (lot, batch) in enumerate(zip(study.lots, batches, strict=True))
        if formula in lot.ledgers and (data := _usable(rule, batch)) is not None
    ]
    if main is not None and not is_own and not any(map(study.main.holds_the_same, batches)):
        check_texts(rule, main)
        check_product(rule, main)
        added.insert(0, (None, study.main, main))

    proof = rule.proof
    recorded = {line.key for line in proof.ledger[bool(proof.set_aside) :]} if proof else set()
    keys = (origin.key(judged_by(data, columns), columns) for *_, data in added if recorded)
    at_hand = frozenset(recorded.intersection(keys))
    results = stored_results.worked_out(study)
    ledger = study.cached(
        "begun",
        (name, at_hand, results),
        lambda: replace(Ledger.begun(rule, own, at_hand), worked_out=results),
    )
    places = {}
    for place, batch, data in added:
        places[place] = len(ledger.lines)
        ledger = batch.cached("ledger", ledger, partial(ledger.adding, data))
    if (tries := _tries(study, ledger, spec)) != ledger.tries:
        ledger = study.cached("tried", (ledger, tries), partial(replace, ledger, tries=tries))
    return Account(ledger, loaded, own, tuple(map(places.get, range(len(batches)))), stale)
