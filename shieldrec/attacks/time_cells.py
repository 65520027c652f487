"""Further times for a column, written as its own are."""

import warnings
from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from shieldrec.tables.times import PER_SECOND

CELLS_CHECKED = 1000


def append_times(cells: pd.Series, seconds: np.ndarray, added: np.ndarray) -> pd.Series:
    """`cells`, which mean `seconds`, and then the `added` seconds in the same type, unit or pattern.

    If no one pattern gives the cells, the whole column becomes seconds, so that its form marks no row.
    """
    known = np.flatnonzero(~np.isnan(seconds))
    known = known[:: len(known) // CELLS_CHECKED + 1]
    for write in _forms(cells.iloc[known]):
        if write(seconds[known]).tolist() == cells.iloc[known].tolist():
            timed = np.flatnonzero(~np.isnan(added))
            written = write(added[timed]).set_axis(timed).reindex(range(len(added)))
            return pd.concat([cells, written], ignore_index=True)
    return pd.Series(np.append(seconds, added))


def _forms(cells: pd.Series) -> Iterator[Callable[[np.ndarray], pd.Series]]:
    """The ways of writing seconds that could give `cells`."""
    if cells.dtype.kind == "M":
        yield lambda seconds: _dates(seconds).dt.tz_convert(cells.dt.tz).astype(cells.dtype)
        return
    kind = cells.dtype if cells.dtype.kind in "iuf" else str
    for unit in PER_SECOND.values():
        yield lambda seconds: pd.Series(np.round(seconds * unit).astype(np.int64)).astype(kind)  # noqa: B023
    for day_first in (False, True) if len(cells) else ():
        with warnings.catch_warnings(action="ignore"):  # that the day comes first, or does not
            pattern = guess_datetime_format(str(cells.iloc[0]), day_first)
        for zone in ("Z", "+00:00") if pattern else ():
            yield lambda seconds: _dates(seconds).dt.strftime(str(pattern).replace("%z", zone))  # noqa: B023


def _dates(seconds: np.ndarray) -> pd.Series:
    return pd.Series(pd.to_datetime(np.round(seconds * 1e6).astype(np.int64), unit="us", utc=True))
