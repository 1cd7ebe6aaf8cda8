"""A command as text that cmd, PowerShell and POSIX shells all take."""

import os
import re
import shlex
from collections.abc import Iterable


def _quoted(word: str) -> str:
    if re.fullmatch(r"[\w+=:./-]+", word):
        return word
    # Single quotes mean nothing to cmd. Within double quotes, only these marks are read otherwise.
    if not re.search(r'["$`%!\n]|\\(\\|$)', word):
        return f'"{word}"'
    return '"{}"'.format(word.replace('"', '""')) if os.name == "nt" else shlex.quote(word)


def command_line(words: Iterable[str]) -> str:
    return " ".join(map(_quoted, words))
