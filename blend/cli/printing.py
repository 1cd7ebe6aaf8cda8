"""Each result as lines of text."""

from collections.abc import Iterator, Mapping

import pandas as pd

from blend.study import answers
from blend.text import text
from blend.views import changing, formula_text, repeats, sentences, tables, verdict_text, watching


def _table(frame: pd.DataFrame, digits: int = 4) -> str:
    undefined = text("figure.undefined")
    # A Japanese letter takes two columns.
    with pd.option_context("display.unicode.east_asian_width", True):
        return frame.to_string(
            index=False, float_format=f"{{:.{digits}f}}".format, na_rep=undefined
        )


def evaluation(
    result: answers.Evaluation, verdicts: Mapping[str, answers.Verdict]
) -> Iterator[str]:
    data = result.data
    yield sentences.joined(sentences.described(data), text("command.goal", goal=result.goal.name))
    for model in result.models:
        condition = formula_text.comparison(model.name, model.threshold, data.sign(model.name))
        code = "command.at" if model.goal == result.goal else "command.at_by_hand"
        yield ""
        yield text(
            "command.model", name=model.name, auc=sentences.auc(model.curve.auc, model.interval)
        )
        yield "  " + text(code, condition=condition, outcome=sentences.outcome(model.counts, data))
        if said := sentences.threshold_range(model.threshold_range):
            yield f"  {said}"
        if model.by_variant is not None:
            gain = text("variants.gains", **model.gain.figures) if model.gain else ""
            yield "  " + sentences.joined(formula_text.variant_table(model.by_variant, 0), gain)
        if model.name in verdicts:
            yield from (f"  {line}" for line in verdict_text.lines(verdicts[model.name]))
        elif model.goal.kind == "escape" and model.counts.n_ng:
            yield "  " + sentences.seen_not_shown(model.counts, model.goal.value, data.effects[0])
    if result.pairs:
        yield from ("", text("command.pairs"), _table(tables.pairs(result.pairs)))


def search(result: answers.Search) -> Iterator[str]:
    yield text("formula.score", formula=formula_text.formula(result.fit.formula))
    if result.grid is not None:
        yield sentences.best_cell(result.grid)
    elif result.candidates is not None:
        yield result.table().to_string(index=False, max_rows=40, na_rep=text("command.off"))
    parameters = [text("command.off") if v is None else f"{v:.4g}" for v in result.parameters]
    yield text(
        "command.auc_at" if parameters else "command.auc", auc=result.auc, parameters=parameters
    )


def comparison(result: answers.Comparison) -> Iterator[str]:
    yield text("command.held_out", on=result.held_out_on, goal=result.goal.name)
    yield from ("", _table(tables.comparison(result.rows, result.recommended)), "")
    yield sentences.recommendation(result)
    yield "  " + formula_text.of_row(result[result.recommended], result.goal)
    if result.goal.line and (said := sentences.saving(result, result.goal.line)):
        yield said
    if result.simpler is not None:
        yield sentences.simpler(result)
        yield "  " + formula_text.of_row(result[result.simpler], result.goal)
    if result.tested:
        yield sentences.joined(text("advice.without_test"), sentences.disagreement(result))
    if result.goal.kind == "escape":
        yield text("outcome.held_out_not_shown")


def catches(result: answers.Catches) -> Iterator[str]:
    yield from (text("compare.catches_at", rate=result.overkill), "")
    yield _table(tables.headed(result.table()))
    if (shares := result.by_defect_type()) is not None:
        yield from (
            "",
            text("compare.catches_chart"),
            shares.to_string(float_format="{:.0%}".format),
        )


def losses(result: answers.Losses) -> Iterator[str]:
    yield text("command.method", method=result.row.title, auc=result.row.held_out.auc)
    yield from (text("compare.without", columns=result.columns), "")
    yield _table(tables.headed(result.table()))


def stages(result: answers.TwoStages) -> Iterator[str]:
    yield sentences.overturned(result)
    yield sentences.pays(result)
    yield from (text("stages.held_out", on=result.trained.held_out_on), "")
    yield _table(tables.stages(result), 3)


def made(result: answers.MadeRule, out: str) -> Iterator[str]:
    yield text(
        "command.wrote_rule",
        out=out,
        method=result.rule.method,
        rule=formula_text.rule(result.rule),
    )
    if said := sentences.threshold_range(result.threshold_range):
        yield said
    if result.held_out is not None:
        code = "command.held_out_rates" if result.held_out_auc is None else "command.held_out_auc"
        yield text(code, auc=result.held_out_auc, rates=sentences.rates(result.held_out))
    yield text("command.seen", outcome=sentences.outcome(result.counts, result.data))
    if result.verdict is not None:
        yield from verdict_text.lines(result.verdict)


def verification(result: answers.Verification) -> Iterator[str]:
    yield from verdict_text.lines(result.verdict)
    if len(ledger := result.verdict.ledger) > 1:
        yield from ("", _table(tables.ledger(ledger)), "")
    else:
        yield text("command.seen", outcome=sentences.outcome(result.counts, result.data))
    if (other := result.instead) is not None:
        yield verdict_text.instead(result)
        if not result.summed:
            yield text("command.instead_in_study")
        elif result.rule.provisional:
            yield text("command.write_instead")
        elif other.review_from is None:
            yield text("command.move_instead", threshold=result.summary()["proven_threshold"])


def repeatability(result: answers.Repeatability) -> Iterator[str]:
    yield from (repeats.headline(result), "", _table(repeats.agreement(result)))
    yield from filter(None, [text("repeats.legend"), repeats.bias(result)])
    if result.banded is not None:
        listed = tables.headed(result.table())
        yield from ("", listed.to_string(index=False, max_rows=40), "", repeats.band(result))


def monitoring(result: answers.Monitoring) -> Iterator[str]:
    yield from (watching.headline(result), *watching.changes(result), *watching.audit(result))
    yield from ("", _table(watching.lots(result).tail(60)))


def change(result: answers.Change) -> Iterator[str]:
    yield from (changing.headline(result), *changing.reasons(result), *changing.rules(result))
    if not result.by_kind.empty:
        yield from ("", _table(changing.by_kind(result)))
    for name, rows in result.rows.items():
        if len(rows):
            yield text(
                "change.list", title=text(f"heading.{name}"), parts=result.data.ids.take(rows)
            )
