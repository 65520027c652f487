"""Loops that NumPy cannot express, compiled with numba.

A first run waits for the compiler. A loop over scalars takes it a tenth of a second, but every NumPy call or
assignment to a slice inside one takes as long again, or a whole second. So the caller allocates and sorts.
"""

from collections.abc import Callable
from typing import Any

from numba import njit


def compiled(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """`numba.njit`, free of the interpreter's lock, and cached on disk wherever a cache can be written."""

    options |= {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}

    def decorate(function: Callable[..., Any]) -> Any:
        try:
            return njit(cache=True, **options)(function)
        except RuntimeError:  # a read-only install with a read-only home
            return njit(**options)(function)

    return decorate
