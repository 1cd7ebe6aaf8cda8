"""The form for simulated scores."""

from dataclasses import astuple
from typing import Any, get_args

import pandas as pd
import streamlit as st

from blend.data.simulate import MAX_MODELS, MAX_PARTS, Shape, SimulatedModel, Simulation, simulate
from blend.study import intake
from blend.text import section, text
from blend.ui.components import controls
from blend.ui.components.display import row
from blend.ui.desk import desk


def _number(name: str, default: Any, low: float, high: float, **more: Any) -> Any:
    value, changed = controls.viewed(f"simulate {name}", default)
    return controls.number(
        f"simulator.{name}", type(default)(value), (low, high), changed, width=200, **more
    )


def _models(count: int) -> tuple[SimulatedModel, ...]:
    own, key = desk(), f"simulate table {count}"
    # The editor applies its edits to this table, which must stay the same while it is on screen.
    if key not in st.session_state:
        rows = [*own.view("simulate rows", []), *[astuple(SimulatedModel())] * count][:count]
        names = pd.Index(
            [f"model{number + 1}" for number in range(count)], name=text("control.model")
        )
        st.session_state["simulate start"] = pd.DataFrame(
            rows, names, list(section("simulated").values()), float
        )
    edited = st.data_editor(
        st.session_state["simulate start"], key=key, disabled=["_index"]
    ).astype(float)
    own.set_view(
        "simulate rows", edited.astype(object).where(edited.notna(), None).to_numpy().tolist()
    )
    return tuple(SimulatedModel(*values) for values in edited.to_numpy().tolist())


def show() -> None:
    usual = Simulation()
    with row():
        n_ok = _number("n_ok", usual.n_ok, 1, MAX_PARTS)
        n_ng = _number("n_ng", usual.n_ng, 0, MAX_PARTS)
        count = _number("models", len(usual.models), 1, MAX_MODELS)
        shape, reshape = controls.viewed("simulate shape", usual.shape)
        shapes = {name: text(f"shapes.{name}") for name in get_args(Shape)}
        controls.select("simulator.shape", shapes, shape, reshape, width=200)
        correlation = _number("correlation", usual.correlation, 0, 1, step=0.1)
    with row():
        types = _number("defect_types", usual.defect_types, 1, 100)
        lots = _number("lots", usual.lots, 1, 10_000)
        drift = _number("lot_drift", usual.lot_drift, 0, 5, step=0.1)
        seed = _number("seed", usual.seed, 0, 2**31)
    with row():
        more = [_number(name, 1, 1, 50) for name in ("variants", "repeats", "stations")]
    models = _models(count)
    if controls.asks("simulate", text("simulator.go"), type="primary"):
        own = desk()
        with st.spinner(text("progress.simulating")):
            own.asked.discard("simulate")
            data = simulate(
                Simulation(n_ok, n_ng, models, shape, correlation, types, lots, drift, seed, *more)
            )
            own.edit(lambda study: intake.with_data(study, data))
        st.rerun()
