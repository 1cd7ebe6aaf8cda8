"""Repeats that stand side by side, as in `score_run1, score_run2`, put under each other."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from blend.data import words
from blend.reading.options import Options
from blend.reading.proposals.ids import id_column
from blend.reading.table import Cells, Table
from blend.text import Message

_RUN = r"(?:run|rep|repeat|trial|try|lauf|versuch)"
_WORDED = re.compile(rf"(?i)(.*?)[-_. ]*(?<![a-z]){_RUN}[-_. #]*(\d\d?)(?:[-_. ]+(.*))?")
_NUMBERED = re.compile(r"(.*?)[-_. #]*(\d\d?)(?:回目)?()")

Runs = dict[str, dict[int, str]]
"""For each heading without its number, the column of each run."""


def _runs(names: Collection[str], pattern: re.Pattern[str]) -> Runs:
    found: Runs = defaultdict(dict)
    for name in names:
        if match := pattern.fullmatch(name.strip()):
            found[" ".join(filter(None, (match[1], match[3])))][int(match[2])] = name
    return {stem: runs for stem, runs in found.items() if len(runs) > 1}


def look_like_repeats(models: Collection[str]) -> list[str]:
    return [name for runs in _runs(models, _WORDED).values() for name in runs.values()]


def _of_models(runs: Runs, wanted: Sequence[str]) -> dict[str, dict[str, list[str]]] | None:
    """For each station, or for "", each model's columns."""
    columns = {stem: [each[n] for n in sorted(each)] for stem, each in runs.items()}
    if not wanted:
        return {"": {stem or "score": names for stem, names in columns.items()}}
    own = {
        model: names
        for model in wanted
        for stem, names in columns.items()
        if words.key(stem) == words.key(model) or model in names
    }
    if len(own) == len(wanted):
        return {"": own}
    # With one model, the rest of a heading can only say who or what made the run.
    return (
        {stem: {wanted[0]: names} for stem, names in columns.items()} if len(wanted) == 1 else None
    )


def stacked(table: Table, options: Options) -> Table:
    """Only where the user has said that there are repeats, or a rule's column is there only so."""
    lacking = options.earlier is not None and not all(map(table.find, options.scores))
    if options.rows != "repeats" and not lacking:
        return table
    runs = _runs(table.columns, _WORDED)
    if not runs and lacking and options.rows == "repeats":
        runs = _runs([n for n in table.columns if n not in words.ID or n in words.SCORE], _NUMBERED)
    if not runs or not (stations := _of_models(runs, options.scores if options.earlier else ())):
        return table
    blocks = [
        (station, dict(zip(models, names, strict=True)))
        for station, models in stations.items()
        for names in zip(*models.values(), strict=False)
    ]
    used, n = {name for _, block in blocks for name in block.values()}, len(table)
    rest = replace(table, columns={k: v for k, v in table.columns.items() if k not in used})
    long = rest.take(np.tile(np.arange(n), len(blocks)))

    def cells(pieces: Sequence[Cells]) -> Cells:
        typed = all(piece.data.type == pieces[0].data.type for piece in pieces)
        chunks = [c for piece in pieces for c in (piece.data if typed else piece.text).chunks]
        return Cells(
            pa.chunked_array(chunks), lambda row: pieces[row // n].place(row % n), pieces[0].mark
        )

    def made(values: Sequence[str]) -> Cells:
        return Cells(pa.chunked_array([pa.array(values, pa.string())]), str)

    columns = {model: cells([table[block[model]] for _, block in blocks]) for model in blocks[0][1]}
    if len(stations) > 1:
        columns["station"] = made([station for station, _ in blocks for _ in range(n)])
    if not rest.columns or id_column(rest, options) is None:
        columns["part"] = made([str(row + 1) for row in range(n)] * len(blocks))
    said = Message("finding.wide_repeats", columns=[name for name in table.columns if name in used])
    return replace(long, columns={**long.columns, **columns}).noting("long_form", said)
