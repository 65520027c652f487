"""Keep BLAS and OpenMP to one thread.

Their threads spin while they wait for each other. On the small matrices of this package they gain little, and
when other work shares the cores they lose several times over.
"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache

from threadpoolctl import ThreadpoolController


@contextmanager
def single_threaded() -> Iterator[None]:
    """For a block or, as a decorator, for a function. It reaches the libraries that are loaded by then."""
    with thread_pools().limit(limits=1):
        yield


def thread_pools() -> ThreadpoolController:
    return _find_pools(len(sys.modules))


@lru_cache(maxsize=1)
def _find_pools(modules: int) -> ThreadpoolController:
    """The search takes longer than scoring a profile, so it is repeated only after more `modules` load."""
    return ThreadpoolController()
