"""Where the rule comes from, and the limits that it must meet."""

from functools import partial
from typing import Any

import streamlit as st
from msgspec import structs

from blend.study import approval
from blend.study.choices import Spec, TypeLimit
from blend.study.value import Study
from blend.text import text
from blend.ui.components import controls, uploads
from blend.ui.components.display import row, say


def rule_source(study: Study) -> None:
    latest = {each.kind: place for place, each in enumerate(study.rules)}
    titles: dict[int | str, str] = {"prove": text("sign.prove")}
    if "brought" in latest:
        titles[latest["brought"]] = text("sign.brought")
    titles["file" if study.choices.rule == "file" else latest.get("file", "file")] = text(
        "sign.saved"
    )
    for place, each in reversed(list(enumerate(study.rules))):
        titles.setdefault(place, text("sign.earlier", name=each.name, n=place + 1))
    controls.select(
        "sign.rule", titles, study.choices.rule, controls.edits(approval.choosing_rule), width=200
    )


def method(study: Study) -> None:
    if len(recipes := approval.recipes(study)) > 1:
        titles = {recipe: str(title) for recipe, title in recipes.items()}
        controls.select(
            "sign.method", titles, approval.recipe(study), controls.chooses("recipe"), 26, width=180
        )


def specification(study: Study) -> None:
    def sets(name: str) -> controls.Changed[Any]:
        return controls.edits(
            lambda now, value: now.choosing(
                spec=Spec(**structs.asdict(approval.spec(now)) | {name: value})
            )
        )

    spec = approval.spec(study)
    controls.optional_rate("sign.escape", spec.max_escape, sets("max_escape"))
    controls.optional_rate("sign.overkill", spec.max_overkill, sets("max_overkill"))
    controls.rate(
        "sign.confidence", spec.confidence, sets("confidence"), (50, 99.99), width=140, step=1.0
    )
    controls.toggle("sign.review", study.choices.review, controls.chooses("review"))
    if kinds := study.data.defect_kinds or [limit.name for limit in spec.by_type]:
        with st.popover(
            text("types.menu_set" if spec.by_type else "types.menu", n=len(spec.by_type))
        ):
            _type_limits(spec, kinds)


def _type_limits(spec: Spec, kinds: list[str]) -> None:
    def limiting(now: Study, names: list[str]) -> Study:
        held = {limit.name: limit for limit in approval.spec(now).by_type}
        return approval.with_type_limits(now, [held.get(n, TypeLimit(n, 0.0)) for n in names])

    def sets(name: str, now: Study, rate: float) -> Study:
        limits = approval.spec(now).by_type
        return approval.with_type_limits(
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
    kept = approval.kept(study)
    if study.choices.rule == "file" or (kept is not None and kept.kind == "file"):
        uploads.uploader(
            "sign.upload",
            lambda now, sources, _: approval.opening_file(now, sources[0]),
            type="json",
            accept_multiple_files=False,
        )
        if kept is not None:
            say(text("sign.from_file", name=kept.name), "quiet")
