"""What must be done with a file's rows before the rule's formula applies, in sentences."""

from collections.abc import Iterator

from blend.data.as_read import FromClasses
from blend.data.roles import PART
from blend.rules.rule import Rule
from blend.text import Message


def how_read(rule: Rule) -> Iterator[Message]:
    if (reading := rule.reading) is None:
        return
    for name, how in reading.derived.items():
        if isinstance(how, FromClasses):
            yield Message("how_read.classes", name=name, columns=how.columns)
        else:
            yield Message(
                "how_read.confidence",
                name=name,
                confidence=how.confidence,
                predicted=how.predicted,
                ok=how.ok,
                whole=how.whole,
            )
    if reading.verdicts:
        yield Message("how_read.verdicts", columns=reading.verdicts)
    if reading.rows and (column := reading.roles.get(PART.name)):
        rows = Message(
            "how_read.by_name" if reading.part_in_name else "how_read.by_column", column=column
        )
        yield Message(f"how_read.{reading.rows}", rows=rows)
        if reading.rows == "views" and rule.features and rule.models:
            yield Message("how_read.features", model=rule.models[0])
    if reading.where:
        each = [Message("how_read.filter", column=n, value=v) for n, v in reading.where.items()]
        yield Message("how_read.where", filters=each)
    if reading.no_row_scores:
        each = [
            Message("how_read.stand_in", name=n, value=v) for n, v in reading.no_row_scores.items()
        ]
        yield Message("how_read.no_row", stand_ins=each)
