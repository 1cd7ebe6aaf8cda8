"""A change of rule in words, a table, a figure and a report."""

from collections.abc import Mapping, Sequence
from typing import Literal

import pandas as pd

from blend.data.corrections import listed
from blend.pictures.albums import Album
from blend.signoff.change import LISTS, Change
from blend.study import releases
from blend.study.choices import Rule
from blend.study.records import Release
from blend.text import text
from blend.views import embedded, formula_text, paper, sentences, tables, watching
from blend.views.style import NG, OK, Figure, axis, figure


def tone(result: Change) -> Literal["good", "warning", "error"]:
    if result.status == "worse":
        return "error"
    return "good" if result.status == "better" and not result.sizes["newly_escaped"] else "warning"


def _new_escapes(result: Change) -> str:
    rows, kinds = result.rows["newly_escaped"], result.by_kind
    if not len(rows):
        return ""
    kinds = kinds[(kinds["newly_escaped"] > 0) & (kinds["by"] == next(iter(kinds["by"]), ""))]
    which = [
        text("change.of_kind", name=k.name, n=k.newly_escaped, total=k.ng_parts)
        for k in kinds.itertuples()
    ]
    code = "change.escapes_of" if which else "change.escapes"
    return text(code, n=len(rows), kinds=which, parts=result.data.ids.take(rows))


def headline(result: Change) -> str:
    """A new escape always comes first."""
    status, reason = result.judgement
    return sentences.joined(_new_escapes(result), text(f"judgement.{status} {reason}"))


def reasons(result: Change) -> list[str]:
    (before, after), sizes = result.counts, result.sizes
    escapes, overkill = (f"{p:.2g}" if p > 1e-6 else "< 1e-06" for p in result.chances)
    return [
        text(
            "change.in_escapes",
            before=before.fn,
            after=after.fn,
            total=before.n_ng,
            p=escapes,
            **sizes,
        ),
        text(
            "change.in_overkill",
            before=before.fp,
            after=after.fp,
            total=before.n_ok,
            p=overkill,
            **sizes,
        ),
    ]


def rules(result: Change) -> list[str]:
    return [
        text("change.released", rule=formula_text.decision(result.released)),
        text("change.candidate", rule=formula_text.decision(result.candidate)),
    ]


def by_kind(result: Change) -> pd.DataFrame:
    return tables.headed(
        result.by_kind.assign(by=[tables.worded("breakdown", by) for by in result.by_kind["by"]])
    )


def bars(result: Change) -> Figure:
    names = [text(f"heading.{name}") for name in LISTS]
    trace = {
        "type": "bar",
        "x": names,
        "y": list(result.sizes.values()),
        "marker": {"color": [NG, NG, OK, OK]},
    }
    return figure([trace], axis(""), axis(text("chart.parts")))


def report(
    result: Change,
    history: Sequence[tuple[Release, Rule]],
    fields: Mapping[str, str],
    album: Album | None,
) -> str:
    listing, parts = releases.listing(result), result.table()
    scores = {name: text(f"heading.{name}") for name in ("released_score", "candidate_score")}
    return paper.rendered(
        "change.html",
        fields,
        result=result,
        data=result.data,
        tone=tone(result),
        headline=headline(result),
        reasons=reasons(result),
        rules=rules(result),
        by_kind=by_kind(result),
        lists={
            name: tables.parts(parts[parts["change"] == name].drop(columns="change")).rename(
                columns=scores
            )
            for name in LISTS
        },
        pictures={name: embedded.pictures(listing, result.rows[name], album) for name in LISTS},
        history=watching.releases(history),
        corrections=tables.headed(listed(result.data.corrections)),
    )
