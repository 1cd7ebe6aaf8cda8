"""What a file's columns and labels were taken to mean. Later files are read in the same way."""

import msgspec


class Reading(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """For a column, None means that Blend found none, and "" that the user said so."""

    label: str | None = None
    ng: tuple[str, ...] = ()
    ok: tuple[str, ...] = ()
    passed_over: tuple[str, ...] = ()
    """Columns that looked like the label and were not it, such as a machine's own verdict."""
    ng_if_name_contains: str | None = None
    id: str | None = None
    roles: dict[str, str] = {}
    model: str | None = None
    where: dict[str, str] = {}
    encoding: str | None = None
    sheet: str | None = None
    decimal: str | None = None

    @property
    def truth(self) -> tuple[object, ...]:
        """What decides which parts are NG."""
        return self.label, frozenset(self.ng), self.ng_if_name_contains
