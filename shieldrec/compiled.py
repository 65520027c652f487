"""Loops that NumPy cannot express, compiled with numba."""

from collections.abc import Callable
from typing import Any

from numba import njit


def compiled(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """`numba.njit`, free of the interpreter's lock, and cached on disk wherever a cache can be written."""

    def decorate(function: Callable[..., Any]) -> Any:
        try:
            return njit(cache=True, nogil=True, **options)(function)
        except RuntimeError:  # a read-only install with a read-only home
            return njit(nogil=True, **options)(function)

    return decorate
