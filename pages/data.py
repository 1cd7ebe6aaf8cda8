"""Where the parts come from: files, an example, the simulator or a saved study."""

import streamlit as st

from blend.data.examples import EXAMPLES
from blend.errors import InputError
from blend.text import text
from blend.ui import navigation
from blend.ui.components import controls, deliveries, header
from blend.ui.components.display import row, say, table
from blend.ui.data import own_files, saved_studies, simulator

study = navigation.start()

source = controls.segments("source", ["files", "examples", "simulate", "studies"])
try:
    if source == "files":
        own_files.show(study)
    elif source == "simulate":
        simulator.show()
    elif source == "studies":
        saved_studies.show()
    else:
        columns = st.columns(2)
        for place, name in enumerate(EXAMPLES):
            with columns[2 * place // len(EXAMPLES)]:
                header.example_button(name, text(f"examples.{name}"), width="stretch")
except InputError as error:
    say(error.message, "error")

st.divider()
above = source == "files" and study.main.files and study.pending is None
header.show(study, on_data_page=True, said=header.about_files(study.main) if above else ())
with row():
    controls.link(
        "next page", text("data.next"), "threshold", type="primary", icon=":material/arrow_forward:"
    )
    deliveries.download_table(text("data.download"), "scores.csv", study.data.table)
table(study.data.head(200).table().iloc[:, :40], height=260)
