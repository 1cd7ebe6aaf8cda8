"""Puts tables about the same parts side by side."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial, reduce

import numpy as np
import pyarrow.compute as pc

from blend.arrays import Mask
from blend.data import words
from blend.data.dataset import Finding
from blend.data.unique_names import distinct
from blend.reading import clues, labels, matching, model_names, numbers
from blend.reading.options import Answer, Options, Question
from blend.reading.proposals.numeric import measurements, named_scores
from blend.reading.proposals.truth import label_columns, verdict_of
from blend.reading.table import Cells, Table
from blend.text import Message


def join(tables: Sequence[Table], options: Options, tags: Sequence[str] | None = None) -> Table:
    """`tags` name the models; without them the files' names do."""
    tables = _own_verdicts_apart(tables, options, tags)
    ids = matching.ids_of(tables, options)
    named = [name for name in ids if name]
    notes = list(dict.fromkeys(note for table in tables for note in table.notes))
    if len(named) == len(tables):
        found = matching.match(tables, named, options)
        aligned = [t if r is None else t.take(r) for t, r in zip(tables, found.rows, strict=True)]
        key, remark = Cells(found.names, aligned[0][named[0]].place), found.remark
        notes += _other_ids(tables, aligned, named, options)
    elif len({len(table) for table in tables}) == 1:
        aligned, remark = list(tables), Message("finding.by_position")
        key = next((t[name] for t, name in zip(tables, ids, strict=True) if name), None)  # type: ignore[assignment]
    else:
        sizes = [Message("join.size", file=table.name, n=len(table)) for table in tables]
        stack = Answer.setting(Message("answer.combine_stack"), combine="stack")
        raise Question("ng_file", "join.unpaired", sizes=sizes).offering([stack])
    rest = [
        replace(table, columns={n: cells for n, cells in table.columns.items() if n != name})
        for table, name in zip(aligned, ids, strict=True)
    ]
    scored = next((table for table in tables if measurements(table, ())), tables[0])
    joined = Table(
        model_names.together(tables),
        {named[0]: key} if named else {},
        (*notes, Finding("paired", remark)) if remark else tuple(notes),
        scored.path,
        all(table.headed for table in tables),
        id=named[0] if named else None,
        derived={name: how for table in tables for name, how in table.derived.items()},
        stacked=any(table.stacked for table in tables),
    )
    return _Merging(_spelt_alike(rest), options, tags, len(aligned[0])).into(joined)


def _own_verdicts_apart(
    tables: Sequence[Table], options: Options, tags: Sequence[str] | None
) -> list[Table]:
    """A model's file may have its own verdict under the heading that the truth has elsewhere."""
    found = [label_columns(table) for table in tables]
    cuts = [
        [name for name in names if verdict_of(table, name)]
        for table, names in zip(tables, found, strict=True)
    ]
    if not any(len(names) > len(own) for names, own in zip(found, cuts, strict=True)):
        return list(tables)
    wanted = {
        name for names, own in zip(found, cuts, strict=True) for name in names if name not in own
    }
    apart = []
    for table, own, tag in zip(tables, cuts, tags or model_names.tags(tables), strict=True):
        for name in (n for n in own if n != options.label or n in wanted):
            said = Message("finding.verdict_in_file", file=table.name, column=name)
            table = table.renamed({name: f"{tag}_predicted"}).noting("own_verdict", said)
        apart.append(table)
    return apart


def _other_ids(
    tables: Sequence[Table], aligned: Sequence[Table], ids: Sequence[str], options: Options
) -> Iterator[Finding]:
    """Two columns that both name the parts must pair them alike, or one of them is wrong."""
    for name, cells in tables[0].columns.items():
        others = [table[own] for table in aligned if (own := table.find(name))]
        if (
            name in ids
            or len(others) < len(tables)
            or name in words.TIME
            or not clues.is_id_name(name, cells)
        ):
            continue
        first = matching.loosened(others[0].text[:2000])
        if all(
            pc.mean(pc.equal(first, matching.loosened(o.text[:2000]))).as_py() in (1, None)
            for o in others[1:]
        ):
            continue
        same_names = 2 * matching.overlap(cells.text, others[-1].text) > len(cells)
        if clues.is_counter(tables[0][ids[0]]) and same_names and not (options.id or tables[0].id):
            answers = (Answer.setting(Message("answer.id", column=n), id=n) for n in (name, ids[0]))
            raise Question("id", "join.two_ids", one=ids[0], other=name).offering(answers)
        if same_names:
            yield Finding("other_order", Message("finding.other_order", id=ids[0], other=name))


def _spelt_alike(tables: Sequence[Table]) -> list[Table]:
    spelling: dict[str, str] = {}
    return [t.renamed({n: spelling.setdefault(words.key(n), n) for n in t.columns}) for t in tables]


@dataclass(frozen=True)
class _Merging:
    """A column that repeats what the others say is kept once; one that differs is kept for each."""

    tables: Sequence[Table]
    options: Options
    tags: Sequence[str] | None
    rows: int

    @cached_property
    def owners(self) -> dict[str, list[int]]:
        found: dict[str, list[int]] = {}
        for i, table in enumerate(self.tables):
            for name in table.columns:
                found.setdefault(name, []).append(i)
        return found

    def copies(self, name: str) -> list[Cells]:
        return [self.tables[i][name] for i in self.owners[name]]

    @cached_property
    def truths(self) -> set[str]:
        if self.options.label:
            return {name for table in self.tables if (name := table.find(self.options.label))}
        found = {name for table in self.tables for name in label_columns(table)}
        # Beside a column named as the truth, each model's 'result' is its own verdict.
        return {name for name in found if name in words.TRUTH} or found

    @cached_property
    def scores(self) -> list[list[str]]:
        """Of each table: its columns that are named as scores, or else all its measurements."""
        numeric = [measurements(table, self.truths) for table in self.tables]
        return [
            named_scores(t, names) or names for t, names in zip(self.tables, numeric, strict=True)
        ]

    def _is_shared(self, name: str) -> bool:
        having = self.owners[name]
        if len(having) == 1 or name in self.truths:
            return len(having) > 1
        if any(
            self.scores[i] == [name] or (name in self.scores[i] and name in words.SCORE)
            for i in having
        ):
            return False
        return (
            name in words.DEFECT_TYPE
            or clues.is_context(name)
            or not _differ(self.copies(name)).any()
        )

    def _conflicts(self) -> Mask:
        conflicts = np.zeros(self.rows, np.bool_)
        for table in self.tables:
            conflicts |= False if table.conflicts is None else table.conflicts
        for name in (name for name in self.truths if len(self.owners.get(name, ())) > 1):
            differ, agreed = _compared(name, self.copies(name), self.options)
            n = np.count_nonzero(differ)
            # With few NG parts, even two unrelated lots agree on most labels.
            if self.options.labelled and (n > max(2, 0.2 * self.rows) or n > max(1, agreed)):
                raise Question(
                    "combine",
                    "join.labels_differ",
                    name=model_names.together(self.tables),
                    column=name,
                    n=n,
                    total=self.rows,
                ).offering(self._ways(name))
            conflicts |= differ
        return conflicts

    def _ways(self, name: str) -> Iterator[Answer]:
        if len({frozenset(table.columns) for table in self.tables}) == 1:
            yield Answer.setting(Message("answer.combine_stack"), combine="stack")
        for i in self.owners[name][:3] if not self.tags else ():
            file = self.tables[i].name
            yield Answer(
                Message("answer.label_in", column=name, file=file),
                partial(Options.relabelled, label=f"{file}:{name}"),
            )

    def into(self, joined: Table) -> Table:
        conflicts = self._conflicts()
        shared = {
            name: _coalesce(self.copies(name)) for name in self.owners if self._is_shared(name)
        }
        own = [[name for name in names if name not in shared] for names in self.scores]
        # A score that every model's file has is the score; an extra one is a by-product.
        common = [
            name for name, having in self.owners.items() if 1 < len(having) == sum(map(bool, own))
        ]
        own = [[name for name in names if name in common] or names for names in own]

        apart = [
            (i, name) for name, having in self.owners.items() if name not in shared for i in having
        ]
        columns = {**joined.columns, **shared}
        wanted = [
            new for name in self.owners if name not in shared for new in self._names(name, own)
        ]
        named = dict(zip(distinct([*columns, *wanted])[len(columns) :], apart, strict=True))
        aliases = {alias: names for table in self.tables for alias, names in table.aliases.items()}
        aliases |= {
            old: tuple(new for new, at in named.items() if at[1] == old) for _, old in apart
        }
        return replace(
            joined,
            columns=columns | {new: self.tables[i][old] for new, (i, old) in named.items()},
            models=tuple(new for new, (i, old) in named.items() if old in own[i]),
            aliases=aliases,
            origins={new: self.tables[i].origin(old) for new, (i, old) in named.items()},
            conflicts=conflicts,
        )

    def _names(self, name: str, own: Sequence[Sequence[str]]) -> list[str]:
        """A model's only score is named after the model, and its other columns after both."""
        having = self.owners[name]
        if len(having) == 1 and not self.tags:
            return [name]
        tags = (
            [self.tags[i] for i in having]
            if self.tags
            else model_names.tags([self.tables[i] for i in having])
        )
        return [
            tag if own[i] == [name] else f"{tag}_{name}"
            for i, tag in zip(having, tags, strict=True)
        ]


def _compared(name: str, copies: Sequence[Cells], options: Options) -> tuple[Mask, int]:
    """The parts whose labels differ, and how many all take for NG. 'NG' and '1' agree."""
    try:
        read = [labels.from_column(name, cells, options) for cells in copies]
    except Question:
        return _differ(copies), len(copies[0])
    ng, ok = (
        np.any([one.known & (one.ng == side) for one in read], axis=0) for side in (True, False)
    )
    return ng & ok, int(np.count_nonzero(ng & ~ok))


def _differ(copies: Sequence[Cells]) -> Mask:
    if all(cells.numeric for cells in copies):
        values = [cells.parsed.values for cells in copies]
        low, high = reduce(np.fmin, values), reduce(np.fmax, values)
        return np.asarray((low < high) & ~np.isclose(low, high, rtol=1e-12, atol=0))
    known = _coalesce(copies).text
    return np.asarray(np.any([numbers.mask(pc.not_equal(c.text, known)) for c in copies], axis=0))


def _coalesce(copies: Sequence[Cells]) -> Cells:
    lead = copies[0]
    if lead.text.null_count == 0:
        return lead
    return Cells(pc.coalesce(*(cells.text for cells in copies)), lead.place, lead.mark)
