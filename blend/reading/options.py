"""What the user may say about their files, and the questions that the files leave open."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from typing import Any

from blend.data.as_read import Reading
from blend.data.roles import ROLES
from blend.errors import InputError

ALL = "all"
NONE = ""
"""As the name of a column: there is none, so do not propose one."""
_SEVERAL = ("ng", "scores", "lower_is_ng", "features")


@dataclass(frozen=True)
class Options:
    """The choices of `blend.load` that hold for all the files. None leaves one to Blend."""

    label: str | None = None
    ng: tuple[str, ...] = ()
    id: str | None = None
    roles: Mapping[str, str] = field(default_factory=dict)
    model: str | None = None
    scores: tuple[str, ...] = ()
    lower_is_ng: tuple[str, ...] = ()
    features: tuple[str, ...] = ()
    ignored: tuple[str, ...] = ()
    """Columns that are neither scores nor features, whatever they look like."""
    ng_if_name_contains: str | None = None
    where: Mapping[str, str] = field(default_factory=dict)
    combine: str | None = None
    decimal: str | None = None
    labelled: bool = True
    earlier: Reading | None = None
    """How the first files were read, if these are later ones."""

    def updated(self, **given: Any) -> "Options":
        """With keywords of `blend.load` on top. One that is None or empty says nothing."""
        own = {each.name: getattr(self, each.name) for each in fields(self)}
        for name, value in given.items():
            if name in (role.name for role in ROLES):
                own["roles"] = own["roles"] if value is None else {**own["roles"], name: value}
            elif name in _SEVERAL:
                own[name] = _texts(value) or own[name]
            elif name == "where":
                own[name] = {key: str(v) for key, v in (value or own[name]).items()}
            elif name not in own:
                raise TypeError(f"load() got an unexpected keyword argument {name!r}")
            elif value is not None:
                own[name] = value
        return Options(**own)

    def arguments(self) -> list[str]:
        """As options of the command line, without the columns, which a rule names itself."""
        single = ("label", "id", "model", "ng_if_name_contains", "combine", "decimal")
        given = [
            *((name, getattr(self, name)) for name in single),
            *self.roles.items(),
            *(("ng", value) for value in self.ng),
            *(("where", f"{name}={value}") for name, value in self.where.items()),
        ]
        return [f"--{name.replace('_', '-')}={value}" for name, value in given if value is not None]


def _texts(given: object) -> tuple[str, ...]:
    if given is None:
        return ()
    if isinstance(given, Iterable) and not isinstance(given, str):
        return tuple(map(str, given))
    return (str(given),)


class Question(InputError):
    """The files allow several readings. `option` is the keyword of `load` that settles it."""

    def __init__(self, option: str, code: str, /, **figures: object) -> None:
        super().__init__(code, **figures)
        self.option = option
