"""Reads a test file or a next lot as the first files were. The user's options come first."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from blend.data.as_read import Reading
from blend.data.roles import PART
from blend.errors import InputError
from blend.reading import labels, matching
from blend.reading.formats import any_file
from blend.reading.options import NONE, Options, Question
from blend.reading.source import File
from blend.reading.table import Table


def cells(file: File, decimal: str | None, earlier: Reading) -> Table:
    """It may be saved otherwise, so earlier answers settle only what it leaves open."""
    encoding = file.encoding
    if encoding is None and earlier.encoding:
        encoding = any_file.unicode_or(file.source, earlier.encoding)

    def read(sheet: str | None, mark: str | None) -> Table:
        return any_file.read(file.source, encoding, sheet, mark)

    try:
        table = read(file.sheet, decimal)
    except Question as question:
        if question.option != "decimal" or decimal or not earlier.decimal:
            raise
        return read(file.sheet, earlier.decimal)
    if file.sheet is None and earlier.sheet != table.sheet and earlier.sheet in table.sheets:
        table = read(earlier.sheet, decimal)
    marked = {
        name: column if column.mark else replace(column, mark=earlier.decimal)
        for name, column in table.columns.items()
    }
    return replace(table, columns=marked)


def following(options: Options, tables: Sequence[Table]) -> Options:
    """The options, with the first files' columns wherever these files have them too."""
    if (earlier := options.earlier) is None:
        return options

    def filled(name: str | None) -> bool:
        found = (table[own] for table in tables if name and (own := table.find(name)))
        return any(cells.sample or cells.text.null_count < len(cells) for cells in found)

    def either(given: str | None, before: str | None) -> str | None:
        return before if given is None and (before == NONE or filled(before)) else given

    part = earlier.roles.get(PART.name)
    if earlier.rows == "views" and part and PART.name not in options.roles and not filled(part):
        raise InputError("shape.part_column", file=tables[0].name, column=part)
    roles = {role: name for role, name in earlier.roles.items() if either(None, name) is not None}
    options = replace(
        options,
        id=either(options.id, earlier.id),
        model=either(options.model, earlier.model),
        roles=roles | dict(options.roles),
        rows=options.rows or earlier.rows,
        no_row=options.no_row or earlier.no_row,
    )
    if not options.labelled:
        # Every part gets a verdict, so no filter comes along.
        return options
    where = {n: v for n, v in earlier.where.items() if any(_holds(t, n, v) for t in tables)}
    options = replace(options, where=options.where or where)
    if options.label is not None or options.by_name:
        return options
    ng, ok = earlier.ng_if_name_contains, earlier.ok_if_name_contains
    if any(_named(tables, options, word) for word in (*ng, *ok)):
        return replace(options, ng_if_name_contains=ng, ok_if_name_contains=ok)
    return replace(options, label=earlier.label) if filled(earlier.label) else options


def headed_alike(table: Table, options: Options) -> Table:
    """A rule reads its columns by their exact names, whatever capitals this file has."""
    wanted = (*options.scores, *options.features) if options.earlier else ()
    found = {table.find(name): name for name in wanted}
    other = {own: name for own, name in found.items() if own and own not in wanted}
    return table.renamed(other) if other else table


def _holds(table: Table, name: str, value: str) -> bool:
    return (own := table.find(name)) is not None and bool(table[own].equals(value).any())


def _named(tables: Sequence[Table], options: Options, word: str) -> bool:
    """Names without the word may as well be those of unlabelled parts."""
    for table in tables:
        with suppress(InputError):
            name = matching.id_of(table, options)
            if name and labels.containing(table[name], word)[0].any():
                return True
    return False
