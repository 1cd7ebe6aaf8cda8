"""The readings that some files allow, each with what it would give."""

from collections.abc import Sequence
from dataclasses import dataclass

from blend.data.dataset import Dataset
from blend.errors import InputError
from blend.reading.options import NONE, Answer, Question, usual_answers
from blend.roc.curve import Curve
from blend.study.batch import Batch
from blend.text import Message

_MOST_ANSWERS = 6
_MOST_MODELS = 4


@dataclass(frozen=True)
class Offer:
    answer: Answer
    outcome: Dataset | InputError

    @property
    def aucs(self) -> list[float]:
        data = self.outcome
        if isinstance(data, InputError) or not (data.n_ok and data.n_ng):
            return []
        curves = (Curve.of(data.oriented(m), data.labels) for m in data.models[:_MOST_MODELS])
        return [curve.auc or 0.0 for curve in curves]


def _answers(batch: Batch) -> Sequence[Answer]:
    if isinstance(problem := batch.problem, Question):
        return problem.answers[:_MOST_ANSWERS]
    # Such rows are safe to work with, so the data is loaded while the question stays open.
    notes = batch.data.notes if batch.data and batch.files else ()
    if all(note.code != "several_rows" for note in notes):
        return ()
    apart = Answer(Message("answer.other_parts"), lambda now: now.updated(part=NONE))
    return [*usual_answers("rows"), apart]


def offers(batch: Batch) -> list[Offer]:
    def tried(answer: Answer) -> Offer:
        return Offer(answer, batch.changed(options=answer.apply(batch.options)).attempt.outcome)

    return batch.cached("offers", None, lambda: list(map(tried, _answers(batch))))
