"""The rules that have been released."""

from blend.study import releases
from blend.study.value import Study
from blend.text import retold, text
from blend.ui.components import controls, rule_actions, uploads
from blend.ui.components.display import row, say, table
from blend.ui.monitor import lots_tab
from blend.views import watching


def _uploader() -> None:
    uploads.uploader(
        "monitor.upload_rule",
        lambda now, sources, _: releases.with_released_file(now, sources[0]),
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
    history = releases.history(study)
    table(watching.releases(history))
    titles = {each.id: f"{each.start} {retold(each.name)}" for each in study.releases}
    shown, changed = controls.viewed("release", "")
    shown = shown if shown in titles else study.releases[-1].id
    with row():
        controls.select(
            "sign.rule", titles, shown, changed, 50, of="released", help=None, width=340
        )
        rule_actions.save(lambda: next(rule for each, rule in history if each.id == shown))
    _uploader()
