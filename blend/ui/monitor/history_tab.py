"""The rules that have been released."""

from blend.study import releases
from blend.study.value import Study
from blend.text import text
from blend.ui.components import controls, rule_actions, uploads
from blend.ui.components.display import row, say, table
from blend.ui.monitor import lots_tab
from blend.views import watching


def _uploader() -> None:
    uploads.uploader(
        "monitor.upload_rule",
        lambda now, sources, _: releases.releasing_file(now, sources[0]),
        type="json",
        accept_multiple_files=False,
    )


def first_release(study: Study) -> None:
    say(text("monitor.no_release"), "note")
    with row():
        controls.link("to sign-off", text("monitor.to_sign_off"), "sign_off", type="primary")
        lots_tab.simulation(study)
    _uploader()


def show(study: Study) -> None:
    table(watching.releases(study.releases))
    place, changed = controls.viewed("release", -1)
    place = place if 0 <= place < len(study.releases) else len(study.releases) - 1
    with row():
        titles = {number: f"{each.date} {each.name}" for number, each in enumerate(study.releases)}
        controls.select(
            "sign.rule", titles, place, changed, 50, of="released", help=None, width=340
        )
        rule_actions.save(lambda: study.releases[place].rule)
    _uploader()
