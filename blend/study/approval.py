"""The rule that is being signed off: where it comes from, its verdict, and its lots."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import msgspec
from msgspec import structs

from blend.analysis import origin
from blend.analysis.choice import candidates
from blend.data.as_read import Reading
from blend.data.dataset import Dataset
from blend.errors import InputError
from blend.roc.curve import Curve
from blend.rules.formulas import direction, ranking
from blend.signoff import making
from blend.signoff.proving import fit_to_spec, limits_of, narrowest_band
from blend.signoff.verdict import Verdict
from blend.signoff.verify import Applied, Verification, apply, own_verdict, verify, without_parts
from blend.study import intake
from blend.study.batch import Batch, Layout
from blend.study.choices import (
    AUTO,
    Glimpse,
    Goal,
    KeptRule,
    Move,
    Proven,
    Recipe,
    Rule,
    Settings,
    Source,
    Spec,
)
from blend.study.draft import Dial, Draft, Judged, by_hand, turned
from blend.study.value import Study
from blend.text import Message, text
from blend.workers import Progress, quiet

USUAL_SPEC = Spec(max_escape=0.02)


def spec(study: Study) -> Spec:
    return study.choices.spec or USUAL_SPEC


def reviewing(study: Study) -> bool:
    return study.choices.review and spec(study).limits == 2


def kept(study: Study) -> KeptRule | None:
    place = study.choices.rule
    return study.rules[place] if isinstance(place, int) else None


def keeping(study: Study, rule: KeptRule) -> Study:
    """The rule joins the study's, as the last, and is the one to sign off."""
    rules = (*(other for other in study.rules if other.rule != rule.rule), rule)
    return replace(study, rules=rules).choosing(rule=len(rules) - 1).editing(move=None)


def bringing(study: Study, draft: Draft) -> Study:
    name = text(f"method_title.{draft.method}")
    return keeping(study, KeptRule("brought", name, draft.rule(), draft.settings))


def opening(study: Study, rule: Rule, name: str) -> Study:
    """A rule file brings its own limits along."""
    study = keeping(study, KeptRule("file", name, rule))
    return study.choosing(spec=rule.spec or study.choices.spec, review=False)


def opening_file(study: Study, source: Source) -> Study:
    return opening(study, Rule.from_json(source.content or b"", source.name), source.name)


def choosing_rule(study: Study, which: int | str) -> Study:
    """A rule from a file comes back with its own limits, as when it was opened."""
    study = study.choosing(rule=which)
    chosen = kept(study)
    if chosen is None or chosen.kind != "file":
        return study
    return study.choosing(spec=chosen.rule.spec or study.choices.spec, review=False)


def recipe(study: Study) -> Recipe:
    chosen = study.choices.recipe
    settings = replace(chosen.settings, seed=study.choices.settings.seed)
    return structs.replace(chosen, settings=settings)


def recipes(study: Study) -> dict[Recipe, Message]:
    """What can be fitted and proved. A method picked with the parts in view shares the risk."""
    data, base = study.data, Settings(seed=study.choices.settings.seed)
    entries = candidates(data, base)
    tried = len(entries) + len(data.models) - 1
    found = {Recipe(AUTO, base): Message("method_title.auto")}
    if tried > 1:
        found |= {Recipe(e.name, base, tried): Message(f"method_title.{e.name}") for e in entries}
        found |= {
            Recipe(entries[0].name, replace(base, model=model), tried): Message(
                "sign.alone", model=model
            )
            for model in data.models
        }
        brought = [each for each in study.rules if each.kind == "brought"]
        if brought and {*brought[-1].rule.columns} <= {*data.columns}:
            settings = replace(brought[-1].settings, seed=base.seed)
            found.setdefault(
                Recipe(brought[-1].rule.method, settings, tried), Message("sign.brought_method")
            )
    own = recipe(study)
    found.setdefault(own, Message("sign.as_given", method=Message(f"method_title.{own.method}")))
    return found


def made(study: Study, progress: Progress = quiet) -> making.MadeRule:
    how, limits, review = recipe(study), spec(study), reviewing(study)
    if not limits.limits:
        raise InputError("proof.no_limit")
    return study.cached(
        "proven",
        (how, limits, review),
        lambda: fit_to_spec(
            study.data,
            how.method,
            how.settings,
            limits,
            review=review,
            tried=how.tried,
            progress=progress,
        ),
    )


def proved(study: Study, progress: Progress = quiet) -> Study:
    """The study with its rule fitted and proved, if that is asked for and not yet done."""
    asked, done = (recipe(study), spec(study), reviewing(study)), study.proven
    if study.choices.rule != "prove" or (done and (done.recipe, done.spec, done.review) == asked):
        return study
    return replace(study, proven=Proven(*asked, made(study, progress).rule))


def layout(rule: Rule, study: Study | None = None) -> Layout:
    features = tuple(name for name in rule.columns if name in rule.features)
    models, lower = tuple(rule.models), tuple(rule.lower_is_ng)
    return Layout(_reading(rule, study), models, features, lower, tuple(rule.texts))


def _reading(rule: Rule, study: Study | None) -> Reading | None:
    """The rule's own, unless it has none or the user has since said what the labels are."""
    if study is None or (own := study.data.reading) is None:
        return rule.reading
    if rule.reading is None:
        return own
    said = study.main.options
    stated = said.label or said.ng or said.ok or said.by_name
    corrected = (
        stated and {*rule.columns} <= {*study.data.columns} and own.truth != rule.reading.truth
    )
    return own if corrected else rule.reading


def having_seen(study: Study, other: Study) -> Study:
    """With a trace of the other's lots. Neither Remove nor Undo can make a lot unseen."""
    gone = (lot.data for lot in other.lots if lot not in study.lots)
    traces = [
        Glimpse(tuple(sorted(data.columns)), origin.describe(data, list(data.columns)))
        for data in gone
        if data is not None and data.ng is not None
    ]
    new = [each for each in (*other.glimpses, *traces) if each not in study.glimpses]
    return (
        replace(study, glimpses=(*study.glimpses, *new)) if new and study.id == other.id else study
    )


def parts_for(rule: Rule, study: Study) -> Dataset:
    """The study's parts, read as the rule read its own, unless the user has said otherwise."""
    data = study.data
    missing = [name for name in rule.columns if name not in data.columns]
    if study.main.files and (missing or _reading(rule, study) != data.reading):
        return study.main.under(layout(rule, study)).parts
    if missing:
        raise InputError("sign.lacks", columns=missing)
    return data


def _own_parts(rule: Rule, study: Study) -> Dataset | Message:
    """The loaded parts, or why the rule is not judged on them."""
    data = study.data
    if study.is_example:
        readable = {*rule.columns} <= {*data.columns}
        if not (readable and origin.is_origin(rule.origin, data, rule.columns)):
            return Message("sign.only_example")
    try:
        return parts_for(rule, study)
    except InputError as error:
        return Message("sign.not_judged", reason=error.message)


@dataclass(frozen=True, eq=False)
class Signed:
    """The rule with its verdict. Without labelled parts, that is the one in its own record."""

    study: Study
    rule: Rule
    verdict: Verdict
    unmoved: str
    parts: Dataset | Message
    verification: Verification | None = None

    @property
    def moved(self) -> bool:
        return self.study.edits.move is not None and self.study.edits.move.of == self.unmoved

    @property
    def made_with(self) -> Verdict | None:
        """The rule's own verdict, where the one shown is another."""
        own = own_verdict(self.rule)
        return None if own == self.verdict else own

    @property
    def remarks(self) -> list[Message]:
        """Where the rule takes the loaded data otherwise than the other pages do."""
        data, parts, found = self.study.data, self.parts, []
        if isinstance(parts, Dataset) and parts.n_ng != data.n_ng:
            found.append(Message("sign.read_anew", n_ok=parts.n_ok, n_ng=parts.n_ng))
        turned = [
            m for m in self.rule.models if m in data.lower_is_ng and m not in self.rule.lower_is_ng
        ]
        if turned:
            found.append(Message("sign.other_direction", models=turned))
        return found

    def judged(self, found: Verification) -> Judged:
        rule = self.rule
        return Judged(found.data, rule.formula, found.scores, rule.passes_below, rule.threshold)

    def dial(self, data: Dataset) -> Dial:
        rule = self.rule
        banded = rule.review_from is not None or reviewing(self.study)
        thresholds = (rule.passes_below, rule.threshold) if banded else (rule.threshold,)
        curve = _curve(self.study, rule, data)
        return Dial((rule.formula, data), curve, thresholds, rule.goal, turned(rule.formula, data))

    def with_thresholds(self, study: Study, own: Sequence[float]) -> Study:
        """Every part whose verdict could be seen may have steered this move."""
        rule, columns = self.rule, tuple(sorted(self.rule.columns))
        shown = [self.parts, *(lot.data for lot in lots(study, rule))]
        in_view = [data for data in shown if isinstance(data, Dataset) and data.ng is not None]
        glimpsed = [each.origin for each in study.glimpses if each.columns == columns]
        thresholds = sorted(value * direction(rule.formula) + 0.0 for value in own)
        moved = making.moved(rule, in_view, thresholds, by_hand(), glimpsed)
        return study.editing(move=Move(self.unmoved, moved))


def _curve(study: Study, rule: Rule, data: Dataset) -> Curve:
    formula = rule.formula
    return study.cached(
        "rule's curve",
        (formula, data),
        lambda: Curve.on(data, ranking(formula, data.columns)),
    )


def identity(rule: Rule) -> str:
    return hashlib.sha256(msgspec.json.encode(rule)).hexdigest()


def signed(study: Study, progress: Progress = quiet) -> Signed | None:
    """None until a rule file has been opened."""
    limits, chosen = spec(study), kept(study)
    parts: Dataset | Message = study.data
    if chosen is not None:
        rule = (
            structs.replace(chosen.rule, spec=limits) if chosen.kind == "brought" else chosen.rule
        )
        parts = study.cached("own parts", identity(chosen.rule), lambda: _own_parts(rule, study))
    elif study.choices.rule == "prove" and (proven := proved(study, progress).proven):
        rule = proven.rule
    else:
        return None
    labelled = parts if isinstance(parts, Dataset) and parts.ng is not None else None
    if chosen is not None and labelled is not None and reviewing(study):
        rule = study.cached(
            "band", (identity(rule), limits), partial(_banded, study, rule, labelled)
        )

    unmoved = structs.replace(rule, spec=None).seal + ("band" if reviewing(study) else "")
    if (move := study.edits.move) is not None and move.of == unmoved:
        rule = structs.replace(move.rule, spec=rule.spec)
    if rule.reading is not None:
        rule = structs.replace(rule, reading=_reading(rule, study))
    if labelled is None:
        return Signed(study, rule, without_parts(rule, limits), unmoved, parts)
    found = verified(study, rule, labelled, own=True)
    return Signed(study, rule, found.verdict, unmoved, parts, found)


def at_lowest_cost(study: Study) -> Study:
    if (now := signed(study)) is None or now.verification is None:
        return study
    curve = _curve(study, now.rule, now.verification.data)
    cheapest = curve.threshold(Goal("cost", line=study.choices.line))
    return now.with_thresholds(study, [cheapest * direction(now.rule.formula)])


def _banded(study: Study, rule: Rule, data: Dataset) -> Rule:
    band = narrowest_band(_curve(study, rule, data), limits_of(spec(study)))
    return making.moved(rule, [data], band, text("goal_name.band"))


def verified(study: Study, rule: Rule, data: Dataset, *, own: bool = False) -> Verification:
    key = identity(rule), spec(study), data
    kind = "signed" if own else "verified"
    return study.cached(kind, key, lambda: verify(rule, data, spec(study), own=own))


def applied(study: Study, rule: Rule, data: Dataset) -> Applied:
    return study.cached("applied", (rule.seal, data), lambda: apply(rule, data))


def lots(study: Study, rule: Rule) -> list[Batch]:
    return [lot.under(layout(rule, study)) for lot in study.lots]


def with_lot(study: Study, lot: Batch) -> Study:
    """It comes last. A lot that is added again takes its own place."""
    return replace(study, lots=(*(old for old in study.lots if not old.holds_the_same(lot)), lot))


def with_lot_sources(study: Study, rule: Rule, sources: Sequence[Source], *, adding: bool) -> Study:
    """With `adding` the files belong to the last lot, such as its labels or its other model."""
    last = lots(study, rule)[-1] if adding and study.lots else Batch()
    options = layout(rule, study).imposed_on(last.options)
    lot = last.changed(intake.extended(last.files, sources), options)
    return with_lot(replace(study, lots=study.lots[:-1]) if adding else study, lot)


def with_lot_at(study: Study, rule: Rule, place: int, lot: Batch | None) -> Study:
    """The lot corrected, or removed."""
    if place >= len(study.lots):
        return study
    seen = replace(study, lots=(lots(study, rule)[place],))
    instead = (lot,) if lot is not None and lot.files else ()
    rest = (*study.lots[:place], *instead, *study.lots[place + 1 :])
    return having_seen(replace(study, lots=rest), seen)
