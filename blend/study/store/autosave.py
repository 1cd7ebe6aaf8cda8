"""Saves on a thread of its own, so that no click waits for the disk."""

import atexit
import os
import threading
from collections.abc import Collection
from functools import cache
from pathlib import Path

import platformdirs

from blend.errors import InputError
from blend.study.history import Sitting
from blend.study.store.saved_studies import SavedStudies
from blend.text import Message

USUAL_GB = 5.0
_MOST_REFUSED = 10

_Key = tuple[str, str, str]
"""A visitor, a tab, and a line of its steps."""
_Job = tuple[Sitting, Collection[str] | None]


class Autosave:
    def __init__(self, saved: SavedStudies) -> None:
        self.saved = saved
        self.problems: dict[str, Message] = {}
        """By tab: why some of its work is not saved."""
        self._waiting: dict[_Key, _Job] = {}
        self._refused: dict[_Key, _Job] = {}
        """The latest studies that could not be listed, even if their tabs have moved on."""
        self._changed = threading.Condition()
        self._busy = False
        threading.Thread(target=self._work, name="blend-autosave", daemon=True).start()
        atexit.register(self.finish)

    def put(self, visitor: str, tab: str, sitting: Sitting, known: Collection[str] | None) -> None:
        """Of several states of one line that are waiting, only the last is written."""
        key = visitor, tab, sitting.own.present.line
        with self._changed:
            earlier = self._waiting.pop(key, None)
            if earlier is not None and earlier[1] is not None and known is None:
                # An Undo lists nothing, and must not keep the edit before it from being listed.
                self._waiting[visitor, tab, ""] = earlier
            self._waiting[key] = sitting, known
            self._changed.notify_all()

    def try_again(self, visitor: str) -> None:
        """Saves the visitor's refused studies, for which there may be room now."""
        with self._changed:
            # They go first, and under keys of their own, so that no later state displaces them.
            own = {
                (who, tab, f"{line} again"): job
                for (who, tab, line), job in self._refused.items()
                if who == visitor
            }
            self._waiting = own | self._waiting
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
        problem = None
        try:
            self.saved.save(visitor, tab, *job)
        except InputError as error:
            problem = error.message
        # Whatever went wrong, the user must hear of it, and the next save must be tried.
        except Exception as error:
            problem = Message("write.failed", path=self.saved.path, reason=repr(error))
        with self._changed:
            self._note((visitor, tab, job[0].own.present.line), job, problem)

    def _note(self, key: _Key, job: _Job, problem: Message | None) -> None:
        if job[1] is not None:
            self._refused.pop(key, None)
            if problem is not None:
                self._refused = dict([*self._refused.items(), (key, job)][-_MOST_REFUSED:])
        if problem is not None:
            self.problems[key[1]] = problem
        elif all(tab != key[1] for _, tab, _ in self._refused):
            self.problems.pop(key[1], None)


def is_on() -> bool:
    """Unless saving is switched off for the whole server."""
    return os.environ.get("BLEND_SAVE", "on").lower() not in ("off", "0", "no", "false")


def configured() -> SavedStudies | None:
    if not is_on():
        return None
    given = os.environ.get("BLEND_SAVE_GB", USUAL_GB)
    try:
        cap = int(float(given) * 1e9)
    except (ValueError, OverflowError):
        cap = 0
    if cap <= 0:
        raise InputError("saving.bad_cap", value=given)
    home = os.environ.get("BLEND_DATA_DIR") or platformdirs.user_data_dir("blend-inspection", False)
    return SavedStudies(Path(home).expanduser() / "studies", cap)


_lock = threading.Lock()


@cache
def _started() -> Autosave | None:
    return Autosave(saved) if (saved := configured()) else None


def shared() -> Autosave | None:
    """The one that all of this server's tabs use."""
    with _lock:
        return _started()
