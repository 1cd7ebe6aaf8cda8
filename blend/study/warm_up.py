"""Loads the slow libraries and compiles the kernels while the user looks at the first screen."""

import gc
import threading
from contextlib import suppress
from functools import cache

from threadpoolctl import threadpool_limits

from blend.data.examples import example_b
from blend.errors import InputError
from blend.methods.registry import METHODS
from blend.methods.settings import Settings

_AFTER_FIRST_SCREEN = 1.5


def _warm() -> None:
    data = example_b()
    # The pool refuses work once the server is stopping. A page will name a broken library.
    with suppress(RuntimeError, InputError, ImportError):
        for method in METHODS.values():
            method.fit(data, Settings()).formula.score(data.columns)
    # Work is spread over the cores by Blend's own pool; idle BLAS threads would only spin.
    threadpool_limits(1, "blas")
    # The libraries' objects live for good, so no collection need walk them again.
    gc.freeze()


@cache
def once() -> None:
    timer = threading.Timer(_AFTER_FIRST_SCREEN, _warm)
    timer.daemon = True
    timer.start()
