"""Keep on disk what a scan of millions of users may not need again."""

from dataclasses import replace
from tempfile import TemporaryFile
from typing import TypeVar

import numpy as np

LARGEST_KEPT = 1 << 22  # bytes of an array

Table = TypeVar("Table")


def spilled(table: Table) -> Table:
    """A dataclass with its large arrays mapped from nameless temporary files, so that they take memory only
    if they are read."""
    arrays = {name: value for name, value in vars(table).items() if isinstance(value, np.ndarray)}
    large = {name: _mapped(array) for name, array in arrays.items() if array.nbytes > LARGEST_KEPT}
    return replace(table, **large)  # type: ignore[type-var]


def _mapped(array: np.ndarray) -> np.ndarray:
    with TemporaryFile() as file:
        array.tofile(file)
        return np.asarray(np.memmap(file, array.dtype, shape=array.shape))
