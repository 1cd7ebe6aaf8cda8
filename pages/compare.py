"""Which method should go on the line?"""

from functools import partial

import streamlit as st

from blend.study import comparison
from blend.study.choices import METHODS
from blend.text import text
from blend.ui import navigation
from blend.ui.compare import advice, why_it_helps
from blend.ui.components import controls, goal_box, header, settings_form, test_file, variant_view
from blend.ui.components.display import row, watched

study = navigation.start()
data = study.data
header.show(study)
if len(data.models) < 2 and not data.features:
    header.dead_end(text("compare.nothing"), "line")
header.need_labels(study, "line")

with row():
    goal_box.show(study)
    variant_view.toggle(study)
    with st.popover(text("compare.settings")):
        test_file.uploader()
        settings_form.show(study, {name for method in METHODS.values() for name in method.options})
test_file.show(study)

# The recommendation comes first, since the other rows take longer.
with st.container(gap="xsmall"):
    advice.recommended(study, watched(partial(comparison.advice, study)))
every, changed = controls.viewed("every method", False)
result = watched(partial(comparison.compared, study, every=every))
with st.container(gap="xsmall"):
    advice.simpler(study, result)
advice.rows(comparison.listed(result, every=every), result)
with row("center"):
    controls.toggle("compare.every", every, changed)
    advice.footnote(study, result)

if len(data.models) > 1:
    why_it_helps.show(study, result.recommended)
