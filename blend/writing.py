"""Writing a file so that a failure never leaves half of one, and so that it stays what it was."""

import os
import secrets
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from blend.errors import InputError, reason_for


def check_writable(path: str | Path) -> None:
    """Call it before long work, too."""
    with _explained(path):
        target = Path(path)
        if target.is_dir():
            raise InputError("write.folder", path=path)
        if not target.exists():
            if not Path(os.path.realpath(target)).parent.is_dir():
                raise InputError("write.no_folder", path=path)
        # An administrator may write anything, but has marked this file for a reason.
        elif not (os.access(target, os.W_OK) and target.stat().st_mode & 0o222):
            raise InputError("write.read_only", path=path)


@contextmanager
def writer(path: str | Path, mode: int = 0o666) -> Iterator[BinaryIO]:
    """A link is followed, and a file keeps its permissions. `mode` is for a new file."""
    check_writable(path)
    with _explained(path):
        old = Path(path).stat() if Path(path).exists() else None
        if old is not None and (_must_stay(old) or is_standard_output(path)):
            with Path(path).open("wb") as file:
                yield file
            return
        target = Path(os.path.realpath(path))
        draft = target.with_name(f".{secrets.token_hex(6)}.part")
        mode = mode if old is None else stat.S_IMODE(old.st_mode)
        try:
            with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            if old is not None:
                draft.chmod(mode)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


def write_atomically(path: str | Path, content: bytes, mode: int = 0o666) -> None:
    with writer(path, mode) as file:
        file.write(content)


def _must_stay(old: os.stat_result) -> bool:
    """A new file cannot stand in for a pipe, a device, a file with two names, or another's file."""
    foreign = hasattr(os, "geteuid") and (old.st_uid, old.st_gid) != (os.geteuid(), os.getegid())
    return not stat.S_ISREG(old.st_mode) or old.st_nlink != 1 or foreign


@contextmanager
def _explained(path: str | Path) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        # Windows lets no other program replace a file that Excel has open.
        locked = isinstance(error, PermissionError) and os.path.isfile(path)  # noqa: PTH113 (it never raises)
        code, reason = "write.locked" if locked else "write.failed", reason_for(error)
        raise InputError(code, path=path, reason=str(reason).rstrip(".。")) from error


def is_standard_output(path: str | Path) -> bool:
    try:
        return os.path.samestat(Path(path).stat(), os.fstat(1))
    except OSError:
        return False
