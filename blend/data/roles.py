"""The columns that describe a part. A new role is one row here.

The reader, the command line, the Data page, the lists, the breakdown and the stored files all take
their roles from this table. The catalogue may give a role a title and a help text.
"""

from dataclasses import dataclass

from blend.data import words
from blend.text import has, text


@dataclass(frozen=True)
class Role:
    name: str
    """The keyword of `load`, and with hyphens the option of the command line."""
    heading: str
    """Its column in Blend's own tables."""
    proposed_from: tuple[words.Names, ...]
    """The headings that suggest it, the likeliest first."""
    in_breakdown: bool = True
    """Rates are listed for each of its values."""
    ng_only: bool = False
    """It describes a defect, so an OK part has no value."""
    carried: bool = False
    """Few analyses read it, so it stays as it is among the columns without a role."""
    rare: bool = False
    """Most files lack it, so the page offers it only under its further choices."""

    @property
    def option(self) -> str:
        return f"--{self.name.replace('_', '-')}"

    @property
    def noun(self) -> str:
        return self.heading.replace("_", " ")

    @property
    def title(self) -> str:
        return text(f"role.{self.name}") if has(f"role.{self.name}") else self.noun.capitalize()

    @property
    def help(self) -> str:
        code = f"role_help.{self.name}"
        return text(code if has(code) else "role_help.any", noun=self.noun)


GROUP = Role("group", "lot", (words.LOT, words.FOLD))
DEFECT_TYPE = Role("defect_type", "defect_type", (words.DEFECT_TYPE,), ng_only=True)
PART = Role("part", "physical_part", (words.PART,), in_breakdown=False)
TIME = Role("time", "time", (words.TIME,), in_breakdown=False, carried=True, rare=True)
VARIANT = Role("variant", "variant", (words.VARIANT,), rare=True)
SEVERITY = Role("severity", "severity", (words.SEVERITY,), ng_only=True, rare=True)
STATION = Role("station", "station", (words.STATION,), in_breakdown=False, carried=True, rare=True)
PICTURE = Role("picture", "picture", (words.PICTURE,), in_breakdown=False, carried=True, rare=True)
ROLES = [GROUP, DEFECT_TYPE, PART, TIME, VARIANT, SEVERITY, STATION, PICTURE]
