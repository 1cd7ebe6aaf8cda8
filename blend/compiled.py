"""Numba, for the few loops that NumPy cannot run quickly."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from blend.errors import not_loaded

try:
    from numba import njit
except (ImportError, OSError) as error:
    raise not_loaded(error) from error

__all__ = ["kernel", "njit"]

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compiled once, where there is a folder to keep that in, and otherwise in each process."""
    try:
        return cast(Function, njit(nogil=True, cache=True)(function))
    except RuntimeError:
        return cast(Function, njit(nogil=True)(function))
