"""Checking the labels, and correcting them in whichever of a study's files holds the part."""

from collections.abc import Callable
from typing import Literal, cast, get_args

import numpy as np
import pandas as pd
from msgspec import structs

from blend.analysis.suspects import suspects
from blend.data.as_read import Correction
from blend.data.corrections import listed, matches, unfitting
from blend.data.dataset import Dataset
from blend.errors import InputError
from blend.study.batch import Batch
from blend.study.listing import Listing
from blend.study.sign_off import later_lots
from blend.study.value import Study
from blend.workers import Progress, quiet

To = Literal["OK", "NG", "excluded"]


def likeliest_wrong(study: Study, progress: Progress = quiet) -> Listing:
    def found() -> Listing:
        rows, doubts = suspects(study.data, progress)
        return Listing.of(study.data, {"suspects": rows}, doubts, "doubt")

    return study.cached("suspects", None, found)


def correction(data: Dataset, row: int, to: str, reason: str) -> Correction:
    if to not in get_args(To) or not reason.strip():
        raise InputError("correction.incomplete")
    score = next((float(each[row]) for each in data.scores.values()), None)
    was: Literal["OK", "NG"] = "NG" if data.labels[row] else "OK"
    return Correction(str(data.ids[row]), was, cast(To, to), reason.strip(), score)


def _holds(batch: Batch, asked: Correction) -> bool:
    """Lots reuse names, so the score must be the same too."""
    if (data := batch.data) is None or data.ng is None:
        return False
    _, rows = matches(data, [asked], data.ng)
    same = (each[rows] == asked.score for each in data.scores.values())
    return bool(len(rows)) and (asked.score is None or any(each.any() for each in same))


def _with(batch: Batch, asked: Correction) -> Batch:
    """A part that is corrected again has one correction, from what its file says."""
    data = batch.as_read
    turned = structs.replace(asked, was="OK" if asked.was == "NG" else "NG")
    _, own = matches(data, [turned], data.labels)
    places, rows = matches(data, batch.corrections, data.labels)
    earlier = {*places[np.isin(rows, own)].tolist()}
    asked = structs.replace(turned if earlier else asked, file=data.name)
    others = [each for place, each in enumerate(batch.corrections) if place not in earlier]
    return batch.correcting(others if asked.to == asked.was else [*others, asked])


def _changing(
    study: Study, fits: Callable[[Batch], bool], change: Callable[[Batch], Batch]
) -> Study:
    if fits(study.main):
        return study.with_main_corrected(change(study.main))
    if study.test is not None and fits(study.test):
        return study.with_test(change(study.test))
    for file in study.lots:
        if fits(file.lot):
            return later_lots.with_changed_lot(study, file.id, change(file.lot))
    raise InputError("correction.gone")


def with_correction(study: Study, asked: Correction) -> Study:
    return _changing(study, lambda batch: _holds(batch, asked), lambda batch: _with(batch, asked))


def with_named(study: Study, part: str, to: str, reason: str) -> Study:
    data = study.data
    rows = np.flatnonzero(data.ids.astype(str) == str(part))
    if len(rows if data.part is None else np.unique(data.part.codes[rows])) != 1:
        raise InputError("correction.which", part=part, n=len(rows))
    return with_correction(study, correction(data, int(rows[0]), to, reason))


def without(study: Study, gone: Correction) -> Study:
    return _changing(
        study,
        lambda batch: gone in batch.corrections,
        lambda batch: batch.correcting([each for each in batch.corrections if each != gone]),
    )


def without_unfitting(study: Study) -> Study:
    """Without the corrections that fit none of its own parts."""
    main = study.main
    gone = unfitting(main.as_read, main.corrections)
    kept = [each for each in main.corrections if each not in gone]
    return study.with_main_corrected(main.correcting(kept)) if gone else study


def corrections(study: Study) -> list[Correction]:
    """Those that fit a part."""
    batches = (batch for batch in study.batches if batch is not study.pending)
    return [each for batch in batches if batch.data for each in batch.data.corrections]


def table(study: Study) -> pd.DataFrame:
    return listed(corrections(study))
