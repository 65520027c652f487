"""Further times for a column, written as its own are."""

import re
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from typing import Any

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
    yield from (partial(_numbers, unit, kind) for unit in PER_SECOND.values())
    for example, day_first in product(map(str, cells[:1]), (False, True)):
        with warnings.catch_warnings(action="ignore"):  # that the day comes first, or does not
            pattern = guess_datetime_format(example, day_first)
        decimals = len(re.sub(r".*:\d\d\.(\d+).*|.*", r"\1", example))
        for zone in ("Z", "+00:00", " UTC") if pattern else ():
            yield partial(_texts, re.sub(" ?%[zZ]", zone, str(pattern)), decimals)


def _numbers(unit: float, kind: Any, seconds: np.ndarray) -> pd.Series:
    return pd.Series(np.round(seconds * unit).astype(np.int64)).astype(kind)


def _texts(pattern: str, decimals: int, seconds: np.ndarray) -> pd.Series:
    """`decimals` is the number of digits for a second's fraction, of which strftime always writes six."""
    padded = _dates(seconds).dt.strftime(pattern.replace("%f", "%f000|"))
    return padded.str.replace(rf"\d{{{max(9 - decimals, 0)}}}\|", "", regex=True)


def _dates(seconds: np.ndarray) -> pd.Series:
    return pd.Series(pd.to_datetime(np.round(seconds * 1e6).astype(np.int64), unit="us", utc=True))
