"""The two kinds of candidate: a grid of weights, and a threshold for each model."""

from functools import partial
from typing import Any

from blend.study import combination, one_model, variants
from blend.study.answers import Grid
from blend.study.combination import EachModel, OneScore
from blend.study.draft import Draft
from blend.study.value import Study
from blend.text import text
from blend.ui.components import controls, linked_view, variant_view
from blend.ui.components.browser import chart
from blend.ui.components.display import row, say
from blend.views import blends, sentences

_BEHIND = 5


def axes(study: Study) -> None:
    """The two models on the plots, where there are more."""

    def with_model(now: Study, place: int, model: str) -> Study:
        pair = list(combination.pair(now))
        if model == pair[1 - place]:
            pair.reverse()
        pair[place] = model
        return now.setting(pair=tuple(pair))

    models, (across, up) = list(one_model.curves(study)), combination.pair(study)
    if len(models) > 2:
        changed = controls.edits(lambda now, model: with_model(now, 0, model))
        controls.select("combine.across", models, across, changed, 26, width=230)
        changed = controls.edits(lambda now, model: with_model(now, 1, model))
        controls.select("combine.up", models, up, changed, 26, width=230)


def picture(shown: OneScore | EachModel) -> None:
    if isinstance(shown, EachModel):
        _frontier(shown)
    elif shown.search.grid is not None:
        _grid(shown, shown.search.grid)


def _grid(shown: OneScore, grid: Grid) -> None:
    def clicked(now: Study, cell: Any) -> Study:
        return shown.with_cell(now, grid, (int(cell[0]), int(cell[1])))

    figure = blends.heatmap(grid, shown.cell(grid))
    chart(figure, "heatmap", text("combine.heatmap"), controls.edits(clicked), grid)
    said = [sentences.best_cell(grid), text("combine.click")]
    if (cell := shown.cell(grid)) is not None and cell != grid.best:
        say(sentences.cell(grid, cell, "search.clicked"))
    if len(shown.study.data.models) > 2:
        said.append(text("combine.others_held"))
    if shown.dropped:
        said.append(text("combine.drops", models=shown.dropped))
    say(sentences.joined(*said), "quiet")


def _frontier(shown: EachModel) -> None:
    frontier = shown.frontier
    load = controls.edits(lambda now, step: shown.with_point(now, frontier, int(step)))
    chart(
        blends.frontier(frontier, shown.draft.counts),
        "frontier",
        text("combine.frontier"),
        load,
        frontier,
    )
    say(sentences.frontier(frontier), "quiet")
    if frontier.visits is not None and (steps := len(frontier.visits)) > 1:
        step = steps if shown.step is None else shown.step + 1
        controls.slider("combine.step", step, steps, lambda chosen: load(chosen - 1))


def thresholds(shown: OneScore | EachModel) -> Draft:
    """This gives the rule that is on screen."""
    study, draft, name = shown.study, shown.draft, text("combine.blend")
    if isinstance(shown, EachModel):
        _one_of_several(shown)
    else:
        with_one = partial(
            linked_view.show,
            study,
            shown.dial,
            name,
            lambda now, own: shown.with_threshold(now, own[0]),
            behind=dict(list(one_model.curves(study).items())[:_BEHIND]),
        )
        draft = variant_view.show(draft, name, with_one)
    linked_view.limit_caveat(draft)
    return draft


def boundary(shown: OneScore | EachModel) -> float:
    """With a threshold for each variant, that of the one in view."""
    if isinstance(shown, EachModel) or not shown.study.by_variant:
        return shown.draft.threshold
    split = variants.Split.of(shown.draft)
    return split.thresholds[variant_view.chosen(shown.study)]


def _one_of_several(shown: EachModel) -> None:
    """The linked view for one model's threshold, with the others held."""
    models = [term.column for term in shown.formula.terms]
    model, changed = controls.viewed("moving", models[0])
    model = model if model in models else models[0]
    with row():
        controls.select("combine.moving", models, model, changed, 26, width=240)
        only = shown.caught_alone(model)
        code = "combine.alone_named" if len(only) else "combine.alone"
        say(text(code, model=model, n=len(only), names=only), "quiet")
    dial = shown.dial(model)
    if dial.curve.n_ok or dial.curve.n_ng:
        name = text("combine.decides", model=model)
        linked_view.show(
            shown.study, dial, name, lambda now, own: shown.with_margin(now, model, own[0])
        )
    else:
        say(sentences.outcome(dial.settled), "lead")
        say(text("combine.decided", model=model), "note")
