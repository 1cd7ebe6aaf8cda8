"""The two stages' settings, and data to try them on."""

from typing import Any

from blend.data.examples import fetch_mnist
from blend.study import combination, intake, second_stage
from blend.study.choices import METHODS
from blend.study.value import Study
from blend.text import section, text
from blend.ui.components import controls, header, uploads


def examples() -> None:
    for name in ("dust", "digits"):
        header.example_button(name, text(f"examples.{name}"))
    fetch = controls.does(lambda study: intake.with_data(study, *fetch_mnist()))
    controls.button("mnist", text("stages.fetch"), fetch, help=text("stages.fetch_help"))
    uploads.uploader(
        "stages.npz",
        lambda study, sources, _: intake.with_digits(study, sources[0]),
        type="npz",
        accept_multiple_files=False,
    )


def _sets(name: str, **also: Any) -> controls.Changed[Any]:
    return controls.edits(lambda study, value: second_stage.changed(study, **{name: value}, **also))


def _first(study: Study) -> None:
    """Each option is a model, a method and a learner, of which one is set."""

    def changed(now: Study, option: tuple[Any, ...]) -> Study:
        model, method, learner = option
        now = second_stage.changed(now, first=method, train_first=learner, threshold=None)
        return now.choosing(stage_model=model)

    data, stages = study.data, study.choices.stages
    titles: dict[tuple[Any, ...], str] = {
        (m, None, None): text("stages.score", model=m) for m in data.models
    }
    methods = [combination.method(study)] if len(data.models) > 1 else []
    for name in (*methods, *filter(METHODS.__contains__, [stages.first or ""])):
        titles[None, name, None] = text("stages.blend", method=METHODS[name].title.lower())
    for name, title in section("learners").items() if data.features else ():
        titles[None, None, name] = text("stages.train", learner=title.lower())
    learner = stages.train_first or (None if data.models else "boosting")
    now = second_stage.first_model(study), None if learner else stages.first, learner
    controls.select("stages.first", titles, now, controls.edits(changed), 30, width=250)


def show(study: Study) -> None:
    stages = study.choices.stages
    if study.data.features and controls.toggle("stages.classic", stages.classic, _sets("classic")):
        return
    _first(study)
    controls.rate("stages.recall", stages.recall, _sets("recall", threshold=None))
    controls.select("stages.second", section("learners"), stages.second, _sets("second"), width=170)


def inputs(study: Study) -> None:
    changed, chosen = _sets("inputs"), study.choices.stages.inputs or ()
    controls.several(
        "stages.inputs",
        study.data.inputs,
        chosen,
        lambda names: changed(tuple(names) or None),
        placeholder=text("stages.every_input"),
    )


def back(study: Study) -> None:
    if study.edits.stages is not None or study.choices.stages.threshold is not None:
        undo = controls.does(lambda now: second_stage.changed(now, threshold=None))
        controls.button("back", text("control.back_to_goal"), undo, icon=":material/undo:")
