"""The linked view of one score, with a threshold for each variant if the user wants that."""

from collections.abc import Callable

from blend.study import variants
from blend.study.draft import Draft
from blend.study.value import Study
from blend.text import text
from blend.ui.components import controls, linked_view
from blend.ui.components.display import row, say
from blend.views import formula_text, sentences


def toggle(study: Study, *, moving: bool = False) -> None:
    """With `moving`, the page has a linked view in which one variant's threshold moves."""
    if study.data.variant is None:
        return
    changed = controls.edits(lambda now, on: now.setting(by_variant=on))
    if controls.toggle("variants.each", study.by_variant, changed) and moving:
        _, changed = controls.viewed("variant", "")
        controls.select(
            "variants.moving", variants.names(study), chosen(study), changed, 26, width=170
        )


def chosen(study: Study) -> str:
    name, _ = controls.viewed("variant", "")
    return name if name in (names := variants.names(study)) else names[0]


def show(draft: Draft, name: str, with_one: Callable[[], None]) -> Draft:
    """`with_one` draws the view of a single threshold. This gives the rule that is on screen."""
    study = draft.study
    gain = None if study.data.variant is None else variants.gain(draft)
    if not study.by_variant:
        with row():
            if gain is not None and gain.pays:
                say(text("variants.would_gain", **gain.figures), "note")
        with_one()
        return draft
    split = variants.Split.of(draft)
    variant = chosen(study)
    with row("center"):
        held_out = "" if gain is None or split.moved else text("variants.gains", **gain.figures)
        say(sentences.joined(formula_text.variant_table(split.table, 0), held_out), "quiet")
        if split.moved:
            back = controls.does(split.without_moves)
            controls.button(
                "variants back", text("control.back_to_goal"), back, icon=":material/undo:"
            )
    linked_view.show(
        study,
        split.dial(variant),
        text("variants.parts", score=name, variant=variant),
        lambda now, own: split.with_threshold(now, variant, own[0]),
    )
    return split.draft
