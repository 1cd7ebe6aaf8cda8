"""After release: is the line still as it was signed, and should another rule take over?"""

import streamlit as st

from blend.study import releases
from blend.text import text
from blend.ui import navigation
from blend.ui.components import controls
from blend.ui.components.display import say
from blend.ui.monitor import change_tab, history_tab, lots_tab
from blend.views import formula_text, verdict_text

study = navigation.start()
if (release := releases.released(study)) is None:
    history_tab.first_release(study)
    st.stop()

rule = releases.rule_of(study, release)
decision = formula_text.decision(rule)
say(text("monitor.on_the_line", name=release.name, date=release.start, rule=decision), "quiet")
if verdict := releases.unproven(study, rule):
    say(text("monitor.unproven", said=verdict_text.headline(verdict)), "warning")
tab, tabs = controls.tabs("monitor_tab", ["lots", "change", "history"])
with tabs[tab]:
    if tab == "lots":
        lots_tab.show(study, rule)
    elif tab == "change":
        change_tab.show(study, rule)
    else:
        history_tab.show(study)
