"""How far some files can be read, with choices that may have been made for other files."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property

from blend.data import words
from blend.data.dataset import Dataset, Finding
from blend.errors import InputError
from blend.reading import load, model_names, shapes
from blend.reading.options import ALL, Options
from blend.reading.proposals.meaning import Meaning
from blend.reading.proposals.scores import resolve
from blend.reading.source import File
from blend.reading.table import Table
from blend.text import Message

Origins = Mapping[str, tuple[str, str]]
"""For each column's name, the file and the heading that it came from."""


@dataclass(frozen=True, eq=False)
class Attempt:
    files: tuple[File, ...]
    chosen: Options
    """All that the user has said, also of columns that are not there at present."""
    options: Options
    """What of that applies."""
    tables: Mapping[File, Table] = field(default_factory=dict)
    table: Table | None = None
    problem: InputError | None = None
    given: Options | None = None
    """What applies, as the command line would have it."""
    set_aside: tuple[str, ...] = ()
    """Columns that were given a role, and that these files lack."""

    @cached_property
    def outcome(self) -> Dataset | InputError:
        if self.problem is not None or self.table is None:
            return self.problem or InputError("file.none")
        try:
            data = load.checked(self.files, self.given or self.options, self.table, self.options)
        except InputError as error:
            return error
        if not self.set_aside:
            return data
        finding = Finding("set_aside", Message("finding.set_aside", names=self.set_aside))
        return replace(data, notes=(finding, *data.notes))


def attempt(
    files: Sequence[File], chosen: Options, origins: Origins, known: Mapping[File, Table]
) -> Attempt:
    """`origins` say what the names in `chosen` stood for. `known` are the files read already."""
    tables, problem = {}, None
    for file in files:
        try:
            tables[file] = known[file] if file in known else load.cells(file, chosen)
        except InputError as error:
            problem = problem or error
    found = Attempt(tuple(files), chosen, chosen, tables, problem=problem)
    if problem is not None:
        return found

    def in_files(name: str) -> bool:
        with suppress(InputError):
            if shapes.in_file(model_names.told_apart(list(tables.values())), name):
                return True
        return any(table.find(name) for table in tables.values()) or (
            name == words.SOURCE and len(tables) > 1
        )

    given, lacking = _applicable(chosen, in_files)
    try:
        table, options = load.arrange(tables, given)
    except InputError as error:
        return replace(found, options=given, problem=error)
    if chosen.earlier is None:
        chosen = _carried(chosen, origins, table, options)
        options = _with_columns(options, chosen, table)
        given = replace(
            given, scores=options.scores, lower_is_ng=options.lower_is_ng, features=options.features
        )
    return replace(
        found, chosen=chosen, options=options, table=table, given=given, set_aside=lacking
    )


def _applicable(chosen: Options, there: Callable[[str], bool]) -> tuple[Options, tuple[str, ...]]:
    named = (
        chosen.label,
        chosen.id,
        chosen.model,
        chosen.predicted,
        *chosen.roles.values(),
        *chosen.where,
    )
    lacking = tuple(name for name in named if name and not there(name))

    def kept(name: str | None) -> str | None:
        return None if name in lacking else name

    options = replace(
        chosen.relabelled(None) if chosen.label in lacking else chosen,
        file_ids=tuple(filter(there, chosen.file_ids)),
        predicted=kept(chosen.predicted),
        id=kept(chosen.id),
        model=kept(chosen.model),
        roles={role: name for role, name in chosen.roles.items() if name not in lacking},
        where={name: value for name, value in chosen.where.items() if name not in lacking},
    )
    return options, lacking


def _carried(chosen: Options, origins: Origins, table: Table, options: Options) -> Options:
    """A join names a model after its file, so a further file may rename the models before it."""
    now = {table.origin(name): name for name in table.columns}
    renamed = {
        old: now[at] for old, at in origins.items() if at in now and old not in table.columns
    }

    def follow(names: Sequence[str]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(renamed.get(name, name) for name in names))

    scores = follow(chosen.scores)
    if scores and origins:
        # Nobody has said no to a model that was not there to choose.
        with suppress(InputError):
            unchosen = replace(options, scores=(), features=(), ignored=())
            seen = {*origins, *renamed.values()}
            scores += tuple(
                n for n in Meaning(table, unchosen).values.value.scores if n not in seen
            )
    return replace(
        chosen,
        scores=follow(scores),
        lower_is_ng=follow(chosen.lower_is_ng),
        features=follow(chosen.features),
        ignored=follow(chosen.ignored),
    )


def _with_columns(options: Options, chosen: Options, table: Table) -> Options:
    """A choice about a model that is gone waits for its return."""

    def present(names: Sequence[str]) -> tuple[str, ...]:
        found: list[str] = []
        for name in names:
            with suppress(InputError):
                found += [name] if name == ALL else resolve(table, [name], "")
        return tuple(found)

    options = replace(
        options,
        scores=present(chosen.scores),
        features=present(chosen.features),
        ignored=chosen.ignored,
    )
    lower = present(chosen.lower_is_ng)
    with suppress(InputError):
        scores = Meaning(table, options).values.value.scores if lower else []
        lower = tuple(name for name in lower if name in scores)
    return replace(options, lower_is_ng=lower)
