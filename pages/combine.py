"""Several models: how do they combine?"""

from functools import partial

import streamlit as st

from blend.errors import InputError
from blend.study import combination
from blend.study.choices import METHODS
from blend.text import text
from blend.ui import navigation
from blend.ui.combine import candidates
from blend.ui.components import (
    controls,
    gallery,
    goal_box,
    header,
    rule_actions,
    settings_form,
    variant_view,
)
from blend.ui.components.browser import chart
from blend.ui.components.display import row, say, watched
from blend.views import blends, formula_text, sentences

study = navigation.start()
data, method = study.data, combination.method(study)
header.show(study)
if len(data.models) < 2:
    header.dead_end(text("combine.one_model"), "b")
header.need_labels(study, "b")

with (top := row()):
    titles = {name: METHODS[name].title for name in combination.BLENDS}
    hint = "\n\n".join(f"**{title}.** {METHODS[name].help}" for name, title in titles.items())
    controls.select(
        "control.method", titles, method, controls.chooses("method"), help=hint, width=200
    )
    goal_box.show(study)
    candidates.axes(study)
    with st.popover(text("combine.settings")):
        settings_form.show(study, METHODS[method].options)
figures = st.container(key="held_out")

shown = watched(partial(combination.shown, study))
draft, searched = shown.draft, shown.search.candidates is not None
if isinstance(shown, combination.OneScore):
    with top:
        variant_view.toggle(study, moving=True)
if shown.edit is not None:
    with top:
        controls.button(
            "back", text("combine.back"), controls.does(shown.without_edit), icon=":material/undo:"
        )

shaped = blends.has_shapes(draft.formula)
pictures = st.columns([5, 5, 3.2] if shaped and searched else 2)
written = st.container(gap="xsmall")
with pictures[0]:
    candidates.picture(shown)
whole, draft = draft, candidates.thresholds(shown)
with pictures[1 if searched else 0]:
    scatter = blends.scatter(
        data,
        combination.pair(study),
        whole.formula,
        candidates.boundary(shown),
        whole.scores,
        shown.visit,
    )
    listing = gallery.offered(whole.formula, whole.judged.listing)
    chart(scatter, "scatter", text("combine.scatter"), listing=listing)
terms = blends.terms(whole.formula, data) if shaped or not searched else None
if terms is not None:
    with pictures[-1]:
        chart(terms, "terms", text("combine.terms"))
with pictures[1] if terms is None else written:
    say(
        text("formula.ng_when", condition=formula_text.condition(draft.formula, draft.threshold)),
        "formula",
    )
    if shown.undrawn:
        say(text("combine.shading"), "quiet")
    if combination.aims_elsewhere(study):
        say(
            text("combine.parted", aim=study.choices.settings.aim.name, goal=study.goal.name),
            "warning",
        )
    for note in shown.search.fit.notes:
        say(note, "quiet")
with row("center"):
    say(sentences.threshold_range(draft.threshold_range), "quiet")
    rule_actions.offer(draft)
if controls.toggle("combine.list", *controls.viewed("list mistakes", False)):
    rule_actions.mistakes(draft.judged)

# Last, because it is the slowest, and a click should not wait for it.
with figures:
    fitted = text("combine.fitted", auc=shown.search.curve.auc)
    try:
        result = watched(partial(combination.held_out, study))
        auc = sentences.auc(result.quoted.held_out.auc, result.quoted.held_out.interval)
        code = "combine.held_out_own" if shown.picked else "combine.held_out"
        say(sentences.joined(text(code, auc=auc, on=result.held_out_on), fitted), "note")
    except InputError as error:
        say(sentences.joined(str(error.message), fitted), "warning")
