"""A method's settings. They are the study's, so every page that shows one shows the same."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

from blend.study.choices import MAX_STEPS, Aim
from blend.study.value import Study
from blend.text import text
from blend.ui.components import controls
from blend.ui.components.display import row

_AIMS = (Aim("goal"), Aim(), Aim("partial-auc", 0.1), Aim("overkill", 0.02))


def _sets(name: str) -> controls.Changed[Any]:
    return controls.edits(lambda study, value: study.setting(**{name: value}))


def seed(study: Study) -> None:
    controls.number("settings.seed", study.choices.settings.seed, (0, 2**31), _sets("seed"))


def _aim(aim: Aim) -> None:
    aims = (aim if usual.kind == aim.kind else usual for usual in _AIMS)
    changed = _sets("aim")
    controls.select(
        "settings.aim", {a: text(f"aims.{a.kind}") for a in aims}, aim, changed, width=250
    )
    if aim.kind not in ("goal", "auc"):
        controls.rate(
            f"aim_limit.{aim.kind}", aim.limit, lambda limit: changed(Aim(aim.kind, limit))
        )


def _axis(study: Study, place: int, side: str) -> None:
    def sets(name: str) -> controls.Changed[Any]:
        def changed(now: Study, value: Any) -> Study:
            axes = list(now.choices.settings.axes)
            axes[place] = replace(axes[place], **{name: value})
            return now.setting(axes=tuple(axes))

        return controls.edits(changed)

    axis = study.choices.settings.axes[place]
    with row():
        for end in ("low", "high"):
            value, hint = float(getattr(axis, end)), text("axis.end_help")
            controls.number(f"axis.{side}_{end}", value, (0, 1000), sets(end), step=0.1, help=hint)
        controls.number(
            f"axis.{side}_steps",
            axis.steps,
            (2, MAX_STEPS),
            sets("steps"),
            help=text("axis.steps_help"),
        )


def show(study: Study, offered: Collection[str]) -> None:
    settings, models = study.choices.settings, len(study.data.models)
    with row():
        if "aim" in offered:
            _aim(settings.aim)
        if "scale" in offered:
            scales = {name: text(f"scales.{name}") for name in ("auto", "always", "never")}
            controls.select("settings.scale", scales, settings.scale, _sets("scale"), width=250)
        if "votes" in offered:
            votes = {None: text("settings.best_votes")} | {k: str(k) for k in range(1, models + 1)}
            controls.select("settings.votes", votes, settings.votes, _sets("votes"), width=160)
        seed(study)
        if "exact_ratio" in offered and models == 2:
            controls.toggle("settings.exact_ratio", settings.exact_ratio, _sets("exact_ratio"))
    if "axes" in offered:
        _axis(study, 0, "across")
        _axis(study, 1, "up")
