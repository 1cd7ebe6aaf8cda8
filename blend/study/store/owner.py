"""The token by which the person who started Blend is known, in any browser and on any port."""

import secrets
from functools import cache

from blend.study.store import autosave, lock
from blend.writing import write_atomically

_tickets: set[str] = set()


@cache
def token() -> str:
    """It is kept beside the saved studies. Where nothing is saved, it lasts until Blend stops."""
    new = secrets.token_hex(24)
    if (saved := autosave.configured()) is None:
        return new
    path = saved.path / "token"
    try:
        saved.make_folder()
        with lock.holding(path, 10, lambda _: None):
            if not (path.exists() and path.read_bytes().strip()):
                write_atomically(path, new.encode())
                path.chmod(0o600)
            return path.read_text("ascii").strip()
    # Saving fails then too, and the page says why.
    except (OSError, ValueError):
        return new


def ticket() -> str:
    """A stand-in that works once. Other accounts can read the command that opens a browser."""
    _tickets.add(new := secrets.token_hex(24))
    return new


def is_token(given: str) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), token().encode())


def admits(given: str) -> bool:
    """Whether an address has the token, or a ticket, which is then used up."""
    try:
        _tickets.remove(given)
    except KeyError:
        return is_token(given)
    return True
