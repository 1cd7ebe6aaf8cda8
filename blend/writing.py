"""Writing a file whole or not at all. It keeps its permissions, and a link to it is followed."""

import errno
import glob
import os
import secrets
import shutil
import stat
import sys
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from blend.errors import InputError, reason_for

Value = TypeVar("Value")

_PAUSES = (0.02, 0.05, 0.1, 0.2, 0.4, 0.8)
"""In seconds. On Windows a virus scanner or an indexer holds a new file for about this long."""


def check_writable(path: str | Path) -> None:
    """Refuses a path that cannot be written. Call it before long work, too."""
    with write_errors(path):
        target = Path(path)
        if target.is_dir():
            raise InputError("write.folder", path=path)
        if not target.exists():
            if not Path(os.path.realpath(target)).parent.is_dir():
                raise InputError("write.no_folder", path=path)
        # An administrator may write anything, but has marked this file for a reason.
        elif not (os.access(target, os.W_OK) and target.stat().st_mode & 0o222):
            raise InputError("write.read_only", path=path)


def write_atomically(path: str | Path, content: bytes) -> None:
    """Puts a complete new file in the old one's place. Another hard link keeps the old content."""
    check_writable(path)
    with write_errors(path):
        if is_stream(path):
            Path(path).write_bytes(content)
            return
        target = Path(os.path.realpath(path))
        # Another writer of this file, once it is done, may sweep this one's draft away.
        retrying(lambda: _write(target, content), FileNotFoundError)


def retrying(step: Callable[[], Value], passing: type[OSError] = PermissionError) -> Value:
    """Takes the step again for a short while, as long as it fails with that error."""
    for pause in _PAUSES:
        with suppress(passing):
            return step()
        time.sleep(pause)
    return step()


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Gives the name for a draft, which then takes the target's place, or else is deleted."""
    draft = beside(target, f"-{secrets.token_hex(4)}.part")
    try:
        yield draft
        if target.exists():
            _copy_access(target, draft)
        # Only this step is repeated, since a scanner would seize a new draft afresh.
        retrying(lambda: draft.replace(target))
    except BaseException:
        with suppress(OSError):
            retrying(draft.unlink)
        raise
    remove_drafts(target)


def draft_mode(target: Path) -> int:
    """The draft of an existing file is private until it gets that file's permissions."""
    return 0o600 if target.exists() else 0o666


def is_stream(path: str | Path) -> bool:
    """Whether the path is a pipe or a device, for which no new file can stand in."""
    return Path(path).exists() and (not Path(path).is_file() or is_standard_output(path))


def beside(target: Path, ending: str) -> Path:
    """A hidden name in the target's folder. It is short, however long the target's name is."""
    return target.with_name(f".blend-{zlib.crc32(os.fsencode(target.name.lower())):08x}{ending}")


def remove_drafts(target: Path) -> None:
    """Deletes what a killed writer of this file has left."""
    with suppress(OSError):
        for draft in target.parent.glob(f"{glob.escape(beside(target, '').name)}-*.part"):
            with suppress(OSError):
                draft.unlink()


def _write(target: Path, content: bytes) -> None:
    with replacing(target) as draft:
        descriptor, give_name = _new_file(draft, draft_mode(target))
        with os.fdopen(descriptor, "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(descriptor)
            give_name()


def _new_file(draft: Path, mode: int) -> tuple[int, Callable[[], None]]:
    """An open file, and the call that names it. Until then, on Linux, a kill leaves nothing."""
    if sys.platform == "linux" and Path("/proc/self/fd").is_dir():
        try:
            nameless = os.open(draft.parent, os.O_TMPFILE | os.O_WRONLY, mode)
            # Any `src_dir_fd` makes Python follow the link in /proc.
            return nameless, lambda: os.link(
                f"/proc/self/fd/{nameless}", draft, src_dir_fd=nameless
            )
        except OSError as error:
            if error.errno not in (errno.EOPNOTSUPP, errno.EISDIR):
                raise
    flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
    return os.open(draft, flags, mode), lambda: None


def _copy_access(target: Path, draft: Path) -> None:
    """Gives the draft the old file's group, owner and permissions, as far as this account may."""
    old = target.stat()
    if sys.platform != "win32":
        for owner, group in ((-1, old.st_gid), (old.st_uid, -1)):
            with _where_allowed():
                os.chown(draft, owner, group)
    with _where_allowed():
        draft.chmod(stat.S_IMODE(old.st_mode))
        # This brings an access list along, and the old times too.
        shutil.copystat(target, draft)
        os.utime(draft)


@contextmanager
def _where_allowed() -> Iterator[None]:
    """Some shared drives have no permissions to set. A full disk is no reason to lose them."""
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise


@contextmanager
def write_errors(path: str | Path) -> Iterator[None]:
    """Turns the system's errors into one that names the file and the cause."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        # Windows lets no other program replace a file that Excel has open.
        locked = isinstance(error, PermissionError) and os.path.isfile(path)  # noqa: PTH113 (it never raises)
        if locked and not os.access(Path(os.path.realpath(path)).parent, os.W_OK):
            raise InputError("write.closed_folder", path=path) from error
        code, reason = "write.locked" if locked else "write.failed", reason_for(error)
        raise InputError(code, path=path, reason=str(reason).rstrip(".。")) from error


def is_standard_output(path: str | Path) -> bool:
    try:
        return os.path.samestat(Path(path).stat(), os.fstat(1))
    except OSError:
        return False
