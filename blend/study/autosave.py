"""Saves on a thread of its own, so that no click waits for the disk."""

import atexit
import os
import threading
from collections.abc import Collection
from functools import cache
from pathlib import Path

import platformdirs

from blend.errors import InputError
from blend.study.folder import Folder
from blend.study.history import Sitting
from blend.text import Message

USUAL_GB = 5.0


class Autosave:
    def __init__(self, folder: Folder) -> None:
        self.folder = folder
        self.problems: dict[str, Message] = {}
        """By tab: why its latest state is not saved."""
        self._waiting: dict[tuple[str, str, str], tuple[Sitting, Collection[str] | None]] = {}
        self._changed = threading.Condition()
        self._busy = False
        threading.Thread(target=self._work, name="blend-autosave", daemon=True).start()
        atexit.register(self.finish)

    def put(self, visitor: str, tab: str, sitting: Sitting, known: Collection[str] | None) -> None:
        """Of several states of one study that are waiting, only the last is written."""
        key = visitor, tab, sitting.own.present.study.id
        with self._changed:
            self._waiting.pop(key, None)
            self._waiting[key] = sitting, known
            self._changed.notify_all()

    def finish(self, seconds: float = 60) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not (self._waiting or self._busy), seconds)

    def _work(self) -> None:
        while True:
            self._save_next()

    def _save_next(self) -> None:
        with self._changed:
            self._busy = False
            self._changed.notify_all()
            self._changed.wait_for(lambda: self._waiting)
            key = next(iter(self._waiting))
            (visitor, tab, _), job, self._busy = key, self._waiting.pop(key), True
        try:
            with self.folder.explained():
                self.folder.save(visitor, tab, *job)
            self.problems.pop(tab, None)
        except InputError as error:
            self.problems[tab] = error.message
        # Whatever went wrong, the user must hear of it, and the next save must be tried.
        except Exception as error:
            self.problems[tab] = Message("write.failed", path=self.folder.path, reason=repr(error))


def configured() -> Folder | None:
    """None if saving is switched off for the whole server."""
    if os.environ.get("BLEND_SAVE", "on").lower() in ("off", "0", "no", "false"):
        return None
    given = os.environ.get("BLEND_SAVE_GB", USUAL_GB)
    try:
        cap = int(float(given) * 1e9)
    except (ValueError, OverflowError):
        cap = 0
    if cap <= 0:
        raise InputError("saving.bad_cap", value=given)
    home = os.environ.get("BLEND_DATA_DIR") or platformdirs.user_data_dir("blend-inspection", False)
    return Folder(Path(home).expanduser() / "studies", cap)


_lock = threading.Lock()


@cache
def _started() -> Autosave | None:
    return Autosave(folder) if (folder := configured()) else None


def shared() -> Autosave | None:
    """The one that all of this server's tabs use."""
    with _lock:
        return _started()
