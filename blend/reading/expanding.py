"""Folders and patterns such as *.csv, which Windows leaves to the program."""

import glob
import os
import re
from contextlib import suppress
from pathlib import Path

from blend.errors import InputError

TABLE_TYPES = (
    "csv", "tsv", "txt", "dat", "xlsx", "xlsm", "xls", "ods", "parquet", "feather", "json", "jsonl",
    "npy", "npz", "gz",
)  # fmt: skip


def _is_table(path: Path, folder: Path) -> bool:
    """Not a hidden file, Excel's lock or a rule."""
    hidden = any(part.startswith((".", "~$")) for part in path.relative_to(folder).parts)
    if hidden or path.suffix[1:].lower() not in TABLE_TYPES or not path.is_file():
        return False
    with suppress(OSError), path.open("rb") as file:
        return b'"blend-rule"' not in file.read(60)
    return True


def expanded(name: str) -> list[str]:
    """A name that is neither stays as it is."""
    if name and os.path.isdir(name):  # noqa: PTH112 (it never raises)
        found = sorted(str(path) for path in Path(name).rglob("*") if _is_table(path, Path(name)))
        if not found:
            raise InputError("file.folder", path=name)
        return found
    if os.path.lexists(name) or not re.search(r"[*?]", name):
        return [name]
    # Brackets are common in the names of folders, and rare as a pattern.
    if not (found := sorted(glob.glob(name.replace("[", "[[]"), recursive=True))):  # noqa: PTH207
        raise InputError("file.no_match", pattern=name)
    return [
        each for path in found if not Path(path).name.startswith("~$") for each in expanded(path)
    ]
