"""A write that is killed, or that meets a full disk, at each of its steps."""

import errno
import gc
import os
import signal
import sqlite3
import stat
import sys
import warnings
from itertools import count
from pathlib import Path

import pytest
from made import line

import blend
from blend.study.store import study_file
from blend.writing import write_atomically

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it forks, and limits file sizes")
FORMAT_1 = Path(__file__).parent / "studies/v1/line.study"
PAGE = 4096
DONE, REFUSED, CRASHED = 0, 2, 3
CALLS = ("open", "fsync", "link", "chown", "chmod", "fchmod", "utime", "replace", "unlink")
STATEMENTS = ("BEGIN", "CREATE", "INSERT", "UPDATE", "DELETE", "COMMIT")


def in_a_child(work, trouble):
    """The exit code that a command would have, or minus the signal that has ended it."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)
        child = os.fork()
    if child:
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    code = CRASHED
    try:
        gc.disable()
        signal.alarm(60)
        trouble()
        work()
        code = DONE
    except blend.InputError as error:
        code = REFUSED if str(error).startswith("Cannot write") else CRASHED
    finally:
        os._exit(code)


def before_each_call(act):
    def wrapped(call):
        def acting(*given, **named):
            act()
            return call(*given, **named)

        return acting

    for name in CALLS:
        setattr(os, name, wrapped(getattr(os, name)))


def killed_at_a_step(step):
    """Before a call that changes a file, or an SQL statement that does."""
    steps, connect, last = count(), sqlite3.connect, [""]

    def perhaps_die():
        if next(steps) == step:
            os.kill(os.getpid(), signal.SIGKILL)

    def on_statement(sql):
        # One of each run of like statements: until the commit they change only SQLite's cache.
        if sql.startswith(STATEMENTS) and sql[:6] != last[0]:
            last[0] = sql[:6]
            perhaps_die()

    def traced(address, *given, **named):
        connection = connect(address, *given, **named)
        if ":memory:" not in address:
            connection.set_trace_callback(on_statement)
        return connection

    sqlite3.connect = traced
    before_each_call(perhaps_die)


def full_at_a_call(step):
    steps = count()

    def perhaps_fail():
        if next(steps) == step:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    before_each_call(perhaps_fail)


def full_at_a_page(step):
    import resource

    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_FSIZE, (step * PAGE + PAGE // 2,) * 2)


def killed_at_a_page(step):
    """In the middle of a write, also of one that SQLite makes to the journal or to the file."""
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    full_at_a_page(step)


TROUBLES = {
    killed_at_a_step: -9,
    killed_at_a_page: -getattr(signal, "SIGXFSZ", 0),
    full_at_a_call: REFUSED,
    full_at_a_page: REFUSED,
}


class Place:
    """A folder with a file in it, as some kind of user has it."""

    def __init__(self, folder, kind, suffix, content):
        folder.mkdir()
        self.folder, self.path = folder, folder / f"s{suffix}"
        self.real = folder / f"real{suffix}" if "symlink" in kind else self.path
        self.other = folder / f"other{suffix}" if "hard links" in kind else None
        # Only an administrator is in every group.
        self.group = 4242 if os.geteuid() == 0 else os.getgroups()[-1]
        if "setgid" in kind:
            os.chown(folder, -1, self.group)
            folder.chmod(0o2775)
        if content is not None:
            self.real.write_bytes(content)
            os.chown(self.real, -1, self.group)
            self.real.chmod(0o660)
        if self.real != self.path:
            self.path.symlink_to(self.real.name)
        if self.other:
            os.link(self.path, self.other)
        self.content = content

    def leftovers(self):
        return {*self.folder.iterdir()} - {self.path, self.real, self.other}

    def check_access(self):
        assert self.path.is_symlink() == (self.real != self.path)
        if self.content is not None:
            found = self.real.stat()
            assert (stat.S_IMODE(found.st_mode), found.st_gid) == (0o660, self.group)
        assert self.other is None or self.other.read_bytes() == self.content


def at_each_step(trouble, make_place, write, read, before, after):
    """Gives the number of writes that the trouble has stopped."""
    stopped = 0
    for step in count():
        place = make_place(step)
        code = in_a_child(lambda p=place.path: write(p), lambda s=step: trouble(s))
        assert code in (DONE, TROUBLES[trouble]), step
        assert code != REFUSED or {p.name for p in place.leftovers()} <= {
            # RLIMIT_FSIZE, unlike a full disk, also stops SQLite from putting old pages back.
            f"{place.real.name}-journal" if trouble is full_at_a_page else ""
        }
        found = read(place.path) if place.path.exists() else None
        assert found in {DONE: [after], REFUSED: [before]}.get(code, [before, after]), step
        if code == REFUSED and place.content is not None:
            assert place.real.read_bytes() == place.content
        place.check_access()
        write(place.path, "next")
        assert read(place.path) not in (before, after) and not place.leftovers(), step
        place.check_access()
        stopped += code != DONE
        # The failure of some calls does no harm, so the first success is not the last step.
        if code == DONE and (trouble is not full_at_a_call or step > len(CALLS) + 3):
            break
    return stopped


@pytest.mark.parametrize("trouble", TROUBLES)
@pytest.mark.parametrize("kind", ["new", "hard links, setgid", "symlink, named draft"])
def test_a_rule_or_a_report_is_whole(kind, trouble, tmp_path, monkeypatch):
    before, after = None if kind == "new" else b"signed", b"x" * 3 * PAGE
    if "named draft" in kind:
        monkeypatch.setattr(sys, "platform", "darwin")
    assert (
        at_each_step(
            trouble,
            lambda step: Place(tmp_path / str(step), kind, ".json", before),
            lambda path, words="": write_atomically(path, after + words.encode()),
            Path.read_bytes,
            before,
            after,
        )
        >= 3
    )


def facts(path):
    study = blend.Study.open(path)
    return study.choices.fields, len(study.files), study.test and study.test.parts.digest


def slow(kind):
    return pytest.param(kind, marks=pytest.mark.slow)


@pytest.mark.parametrize("trouble", TROUBLES)
@pytest.mark.parametrize(
    "kind",
    [
        "in place, symlink, setgid",
        "hard links",
        "new, large",
        *map(slow, ["new", "in place", "format 1", "format 1, symlink, setgid, large"]),
        slow("hard links, setgid, large"),
    ],
)
def test_a_study_is_as_before_or_as_after(kind, trouble, tmp_path, monkeypatch):
    first, test = blend.Study.of(line(0, 20, 10)), blend.Study.of(line(1, 200, 100)).main
    content = None if "new" in kind else study_file.to_bytes(first)
    content = FORMAT_1.read_bytes() if "format 1" in kind else content
    if "large" in kind:
        monkeypatch.setattr(study_file, "_MOST_IN_MEMORY", 0)

    def write(path, words="new"):
        with study_file.editing(path, seconds=5) as file:
            study = file.load() or first
            file.keep(study.with_test(test).choosing(fields={"product": words}))

    calm = Place(tmp_path / "calm", kind, ".study", content)
    before, inode = content and facts(calm.path), content and calm.real.stat().st_ino
    write(calm.path)
    assert (calm.real.stat().st_ino == inode) == ("in place" in kind)
    stopped = at_each_step(
        trouble,
        lambda step: Place(tmp_path / str(step), kind, ".study", content),
        write,
        facts,
        before,
        facts(calm.path),
    )
    assert stopped >= (1 if trouble is full_at_a_call else 7)
