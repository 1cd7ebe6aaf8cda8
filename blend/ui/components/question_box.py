"""What keeps some files from being read, and the answers to choose from."""

from functools import partial

import streamlit as st

from blend.errors import InputError
from blend.study import questions
from blend.study.batch import Batch
from blend.study.choices import Answer, Options, Question
from blend.text import text
from blend.ui.components import controls
from blend.ui.components.display import row, say
from blend.ui.components.file_list import Slot
from blend.views import sentences


def show(batch: Batch, slot: Slot, then: str = "") -> None:
    if (found := batch.problem) is not None:
        said = "\n".join(filter(None, (str(found.message), then)))
        say(said, "warning" if isinstance(found, Question) else "error")
    for offer in questions.offers(batch):
        answer = offer.answer
        with row("center"):
            take = partial(slot.choosing(_answered), answer)
            controls.button(f"answer {slot.name} {answer.said}", text("answer.choose"), take)
            with st.container(gap=None):
                say(str(answer.said))
                say(_preview(offer), "quiet")


def _answered(options: Options, answer: Answer) -> Options:
    return answer.apply(options)


def _preview(offer: questions.Offer) -> str:
    if isinstance(offer.outcome, Question):
        return text("answer.asks_more")
    if isinstance(offer.outcome, InputError):
        return str(offer.outcome.message)
    parts, aucs = sentences.parts(offer.outcome), [f"{auc:.3f}" for auc in offer.aucs]
    return text("answer.gives_auc" if aucs else "answer.gives", parts=parts, aucs=aucs)
