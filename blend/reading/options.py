"""What the user may say about their files, and the questions that the files leave open."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, get_args

from blend.data.as_read import NoRow, Reading, Rows
from blend.data.roles import ROLES
from blend.errors import InputError
from blend.text import Message

ALL = "all"
NONE = ""
"""As the name of a column: there is none, so do not propose one."""
_OF_LABEL = ("ng", "ok", "unlabelled", "ng_if_name_contains", "ok_if_name_contains")
_ONE_OF = {"rows": get_args(Rows), "no_row": get_args(NoRow), "combine": ("join", "stack")}


@dataclass(frozen=True)
class Options:
    """The choices of `blend.load` that hold for all the files. None leaves one to Blend.

    The label and an id may be written FILE:COLUMN, for that file's column alone.
    """

    label: str | None = None
    ng: tuple[str, ...] = ()
    ok: tuple[str, ...] = ()
    unlabelled: tuple[str, ...] = ()
    id: str | None = None
    file_ids: tuple[str, ...] = ()
    roles: Mapping[str, str] = field(default_factory=dict)
    rows: Rows | None = None
    no_row: NoRow | None = None
    predicted: str | None = None
    model: str | None = None
    scores: tuple[str, ...] = ()
    lower_is_ng: tuple[str, ...] = ()
    features: tuple[str, ...] = ()
    texts: tuple[str, ...] = ()
    """Features that are text, even where they look like numbers."""
    ignored: tuple[str, ...] = ()
    """Columns that are neither scores nor features, whatever they look like."""
    ng_if_name_contains: tuple[str, ...] = ()
    ok_if_name_contains: tuple[str, ...] = ()
    where: Mapping[str, str] = field(default_factory=dict)
    combine: str | None = None
    decimal: str | None = None
    labelled: bool = True
    earlier: Reading | None = None
    """How the first files were read, if these are later ones."""
    outdated: tuple[str, ...] = ()
    """Of a test file: the columns that have got other values in the first files since it came."""
    removed_labels: Mapping[str, Reading] = field(default_factory=dict)
    """By a removed file's hash, what was said of its labels. That returns only with the file."""

    def __post_init__(self) -> None:
        for name, allowed in _ONE_OF.items():
            if (value := getattr(self, name)) not in (None, *allowed):
                raise InputError(
                    "columns.one_of", option=name.replace("_", "-"), allowed=allowed, value=value
                )

    @property
    def by_name(self) -> bool:
        """Whether the labels are in the parts' names."""
        return bool(self.ng_if_name_contains or self.ok_if_name_contains)

    def relabelled(self, label: str | None, **more: Any) -> "Options":
        """With another label, to which nothing that was said of the last one applies."""
        changes: dict[str, Any] = {"label": label, **dict.fromkeys(_OF_LABEL, ()), **more}
        return replace(self, **changes)

    def updated(self, **given: Any) -> "Options":
        """With keywords of `blend.load` on top. One that is None or empty says nothing."""
        own = {each.name: getattr(self, each.name) for each in fields(self)}
        for name, value in given.items():
            if name in (role.name for role in ROLES):
                own["roles"] = own["roles"] if value is None else {**own["roles"], name: value}
            elif name == "id" and len(ids := _texts(value)) != 1:
                own["file_ids"] = ids or own["file_ids"]
            elif name == "id":
                own[name] = ids[0]
            elif name == "where":
                own[name] = {key: str(v) for key, v in (value or own[name]).items()}
            elif name not in own:
                raise TypeError(f"load() got an unexpected keyword argument {name!r}")
            elif isinstance(own[name], tuple):
                own[name] = _texts(value) or own[name]
            elif value is not None:
                own[name] = value
        return Options(**own)

    def arguments(self) -> list[str]:
        """As options of the command line, without the columns, which a rule names itself."""
        single = ("label", "id", "model", "predicted", "rows", "no_row", "combine", "decimal")
        given = [
            *((name, getattr(self, name)) for name in single),
            *self.roles.items(),
            *((name, value) for name in _OF_LABEL for value in getattr(self, name)),
            *(("id", value) for value in self.file_ids),
            *(("where", f"{name}={value}") for name, value in self.where.items()),
        ]
        return [f"--{name.replace('_', '-')}={value}" for name, value in given if value is not None]


@dataclass(frozen=True)
class Answer:
    """One way to read the files, in the user's words, and what choosing it does to the options."""

    said: Message
    apply: Callable[[Options], Options]

    @classmethod
    def setting(cls, said: Message, **changes: Any) -> "Answer":
        return cls(said, lambda options: replace(options, **changes))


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
        self.answers: Sequence[Answer] = usual_answers(option)

    def offering(self, answers: Iterable[Answer]) -> "Question":
        self.answers = list(answers)
        return self


def usual_answers(option: str) -> list[Answer]:
    if option == "decimal":
        marks = {".": Message("roles.point"), ",": Message("roles.comma")}
        return [Answer.setting(said, decimal=mark) for mark, said in marks.items()]
    values = _ONE_OF.get(option, ())
    return [Answer.setting(Message(f"answer.{option}_{v}"), **{option: v}) for v in values]
