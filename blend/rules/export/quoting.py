"""Any text as a string literal, a comment or part of a name in source code."""

import re

from blend.errors import InputError


def c_string(text: str) -> str:
    """UTF-8 in octal, whatever the compiler's code page. A plain ? could start a trigraph."""
    if "\0" in text:
        raise InputError("export.c_string", text=text)
    return '"{}"'.format("".join(_plain(byte) or f"\\{byte:03o}" for byte in text.encode()))


def csharp_string(text: str) -> str:
    units = memoryview(text.encode("utf-16")).cast("H")[1:]
    return '"{}"'.format("".join(_plain(unit) or f"\\u{unit:04x}" for unit in units))


def _plain(code: int) -> str:
    return chr(code) if 32 <= code < 127 and chr(code) not in '"\\?' else ""


def comment(text: str) -> str:
    """One line that can neither open nor close a comment, and holds no trigraph."""
    shown = "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
    return re.sub(r"\*(?=/)|/(?=\*)|\?(?=\?)", r"\g<0> ", shown)


def variable(place: int, column: str) -> str:
    """The number keeps it apart from keywords, and from names that clean to the same letters."""
    return "_".join([f"x{place}", *re.findall("[A-Za-z0-9]+", column)])[:31]
