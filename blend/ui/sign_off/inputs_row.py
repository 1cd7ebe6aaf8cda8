"""Where the rule comes from, and the limits that it must meet."""

from functools import partial
from typing import Any

import streamlit as st
from msgspec import structs

from blend.study import releases
from blend.study.choices import NEXT_FILE, PROVE, Spec, TypeLimit
from blend.study.sign_off import rule_choice
from blend.study.value import Study
from blend.text import text
from blend.ui.components import controls, uploads
from blend.ui.components.display import row, say


def rule_source(study: Study) -> None:
    kept, release = study.kept_rules, releases.released(study)
    titles = {PROVE: text("sign.prove")}
    if release is not None:
        titles[release.rule_id] = text("sign.released", name=release.name)
    for each in [each for each in kept if each.source == "brought"][-1:]:
        titles.setdefault(each.id, text("sign.brought"))
    titles[NEXT_FILE] = text("sign.saved")
    for number, each in reversed(list(enumerate(kept, 1))):
        titles.setdefault(each.id, text("sign.earlier", name=each.name, n=number))
    chosen = controls.edits(rule_choice.with_chosen_rule)
    controls.select("sign.rule", titles, study.choices.rule, chosen, width=200)


def method(study: Study) -> None:
    if len(recipes := rule_choice.recipes(study)) > 1:
        titles = {recipe: str(title) for recipe, title in recipes.items()}
        controls.select(
            "sign.method",
            titles,
            rule_choice.recipe(study),
            controls.chooses("recipe"),
            26,
            width=180,
        )


def specification(study: Study) -> None:
    def sets(name: str) -> controls.Changed[Any]:
        return controls.edits(
            lambda now, value: rule_choice.with_limits(
                now, Spec(**structs.asdict(rule_choice.spec(now)) | {name: value})
            )
        )

    def with_band(now: Study, review: bool) -> Study:
        return rule_choice.with_limits(now, rule_choice.spec(now), review)

    spec = rule_choice.spec(study)
    controls.optional_rate("sign.escape", spec.max_escape, sets("max_escape"))
    controls.optional_rate("sign.overkill", spec.max_overkill, sets("max_overkill"))
    controls.rate(
        "sign.confidence", spec.confidence, sets("confidence"), (50, 99.99), width=140, step=1.0
    )
    controls.toggle("sign.review", study.choices.review, controls.edits(with_band))
    if kinds := study.data.defect_kinds or [limit.name for limit in spec.by_type]:
        with st.popover(
            text("types.menu_set" if spec.by_type else "types.menu", n=len(spec.by_type))
        ):
            _type_limits(spec, kinds)


def _type_limits(spec: Spec, kinds: list[str]) -> None:
    def limiting(now: Study, names: list[str]) -> Study:
        held = {limit.name: limit for limit in rule_choice.spec(now).by_type}
        return rule_choice.with_type_limits(now, [held.get(n, TypeLimit(n, 0.0)) for n in names])

    def sets(name: str, now: Study, rate: float) -> Study:
        limits = rule_choice.spec(now).by_type
        return rule_choice.with_type_limits(
            now, [TypeLimit(name, rate) if t.name == name else t for t in limits]
        )

    controls.several(
        "types.which",
        kinds,
        [limit.name for limit in spec.by_type],
        controls.edits(limiting),
        width=380,
    )
    for limit in spec.by_type:
        with row("center"):
            say(text("types.limit_of", name=limit.name))
            changed = controls.edits(partial(sets, limit.name))
            controls.rate(
                "sign.escape",
                limit.rate,
                changed,
                of=f"of {limit.name}",
                label_visibility="collapsed",
            )
    say(text("types.zero"), "quiet")


def rule_file(study: Study) -> None:
    kept = rule_choice.kept(study)
    if study.choices.rule == NEXT_FILE or (kept is not None and kept.source == "file"):
        uploads.uploader(
            "sign.upload",
            lambda now, sources, _: rule_choice.with_rule_file(now, sources[0]),
            type="json",
            accept_multiple_files=False,
        )
        if kept is not None:
            say(text("sign.from_file", name=kept.name), "quiet")
