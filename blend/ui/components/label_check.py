"""The likeliest wrong labels, and the corrections that have been made."""

from functools import partial

from blend.errors import InputError
from blend.study import correcting
from blend.study.value import Study
from blend.text import text
from blend.ui.components import controls, deliveries, gallery
from blend.ui.components.display import row, say, table, watched
from blend.views import tables


def show(study: Study) -> None:
    _corrections(study)
    try:
        listing = watched(partial(correcting.likeliest_wrong, study))
    except InputError as error:
        say(error.message, "note")
        return
    gallery.whole("suspects", None, listing, {"suspects": text("correction.suspects")})
    say(text("correction.how"), "quiet")


def _corrections(study: Study) -> None:
    if not (made := correcting.corrections(study)):
        return
    table(tables.headed(correcting.table(study)), height=250 if len(made) > 6 else "content")
    place, changed = controls.viewed("correction", -1)
    place = place if 0 <= place < len(made) else len(made) - 1
    with row():
        deliveries.download_table(
            text("correction.download"), "corrections.csv", partial(correcting.table, study)
        )
        titles = {number: each.part for number, each in enumerate(made)}
        controls.select("correction.which_one", titles, place, changed, 40, width=260)
        back = controls.does(partial(correcting.without, gone=made[place]))
        controls.button(f"take back {hash(made[place])}", text("correction.take_back"), back)
