"""Keep on disk what a scan of millions of users may not need again."""

from dataclasses import replace
from tempfile import TemporaryFile

import numpy as np
import pandas as pd
import pyarrow as pa

from shieldrec.detection.assessment import Assessment

MANY_USERS = 1_000_000


def spilled(seen: Assessment, unexplained: pd.DataFrame) -> tuple[Assessment, pd.DataFrame]:
    """A round's tables, mapped from nameless temporary files, so that they take memory only if read."""
    accounts = replace(
        seen.accounts, **{name: _mapped(column) for name, column in vars(seen.accounts).items()}
    )
    return replace(seen, accounts=accounts, groups=_mapped_frame(seen.groups)), _mapped_frame(unexplained)


def release_freed_memory() -> None:
    """glibc keeps the freed arrays of up to 32 MB for itself. Arrow asks it to hand them back."""
    pa.system_memory_pool().release_unused()


def _mapped_frame(frame: pd.DataFrame) -> pd.DataFrame:
    numbers = {name: _mapped(column.to_numpy()) for name, column in frame.select_dtypes("number").items()}
    return pd.DataFrame(
        {name: numbers.get(name, frame[name].array) for name in frame}, frame.index, copy=False
    )


def _mapped(array: np.ndarray) -> np.ndarray:
    if not array.size:
        return array
    with TemporaryFile() as file:
        array.tofile(file)
        return np.asarray(np.memmap(file, array.dtype, shape=array.shape))
