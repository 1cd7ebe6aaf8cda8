"""Lets one program at a time change a study, for as long as its work takes.

SQLite's own lock cannot do that: the study may not be a database yet, or may have to be replaced.
"""

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from blend.writing import beside, retrying

if sys.platform == "win32":
    import msvcrt
else:
    import fcntl

_PAUSE_SECONDS = 0.05


def _open(lock: Path) -> int | None:
    """None if it is another account's, who has yet to open it to all."""

    def attempt() -> int | None:
        try:
            return os.open(lock, os.O_RDWR | os.O_CREAT | getattr(os, "O_NOFOLLOW", 0), 0o666)
        except PermissionError:
            if not lock.exists():
                raise
            return None

    # Windows refuses a name while its file is being deleted.
    return retrying(attempt) if os.access(lock.parent, os.W_OK) else attempt()


def _take(lock: Path) -> int | None:
    """The open lock file, unless another has it. The system lets go when its holder is killed."""
    if (descriptor := _open(lock)) is None:
        return None
    try:
        if sys.platform == "win32":
            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            # A colleague must be able to take it over, whatever this account's umask is.
            with suppress(OSError):
                os.fchmod(descriptor, 0o666)
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        # The last holder may have deleted the file since it was opened here.
        if os.path.samestat(os.fstat(descriptor), lock.stat()):
            return descriptor
    except (BlockingIOError, PermissionError, FileNotFoundError):
        pass
    except OSError:
        # The drive has no locks to give.
        _release(lock, descriptor)
        raise
    os.close(descriptor)
    return None


def _release(lock: Path, descriptor: int) -> None:
    """POSIX deletes the file while it is held. Windows can only afterwards, if nobody waits."""
    if sys.platform == "win32":
        os.close(descriptor)
    with suppress(OSError):
        lock.unlink()
    if sys.platform != "win32":
        os.close(descriptor)


@contextmanager
def holding(target: Path, seconds: float, waiting: Callable[[float], None]) -> Iterator[None]:
    """Raises TimeoutError after `seconds`. Until then, `waiting` hears how long it has been."""
    lock, start = beside(target, ".lock"), time.monotonic()
    while (descriptor := _take(lock)) is None:
        if (waited := time.monotonic() - start) >= seconds:
            raise TimeoutError(target)
        waiting(waited)
        time.sleep(_PAUSE_SECONDS)
    try:
        yield
    finally:
        _release(lock, descriptor)
