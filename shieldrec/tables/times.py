"""Columns of times, as float64 seconds since 1970. A time without a zone is taken as UTC."""

import warnings
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from shieldrec.tables.dates import spelled_dates, to_seconds
from shieldrec.tables.ids import distinct_texts, mask_of
from shieldrec.tables.numbers import MISSING, plain_numbers, try_cast, try_numbers
from shieldrec.tables.table import Table

PER_SECOND = {"s": 1.0, "ms": 1e3, "us": 1e6, "ns": 1e9}
LATEST = 1e11  # as seconds this is the year 5138, as milliseconds 1973
EXCEL_1970 = 25_569
PACKED_DATES = {8: "%Y%m%d", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}
OPTION = "time_format= (--time-format)"


def times(table: Table, column: int, time_format: str | None = None) -> np.ndarray:
    """`time_format` is s, ms, us, ns, excel, day-first, month-first or a strptime pattern. NaN is no time."""
    words = (*PER_SECOND, "excel", "day-first", "month-first")
    if time_format and time_format not in words and "%" not in time_format:
        raise table.error(
            f"time_format is {time_format!r}: give {', '.join(words)} or a pattern like %d.%m.%Y."
        )
    cells = table.cells(column)
    if pa.types.is_timestamp(cells.type) or pa.types.is_date(cells.type):
        return _arrow_seconds(cells if pa.types.is_timestamp(cells.type) else cells.cast(pa.timestamp("s")))
    if pa.types.is_float32(cells.type):
        table.notes.append(f"The times in {table.title(column)} are float32, which rounds them to minutes.")
        return _from_numbers(table, column, cells.to_numpy().astype(float), time_format)
    if "%" not in (time_format or ""):
        values = plain_numbers(table, column)
        if values is not None:
            return _from_numbers(table, column, values, time_format)
        for zone in (None, "UTC"):
            if (stamps := try_cast(cells, pa.timestamp("us", zone))) is not None:
                return _arrow_seconds(stamps)
        values, bad = try_numbers(table, column)
        if bad.sum() < np.isfinite(values).sum() or not bad.any():
            table.refuse(bad, column, "where the other rows have a number. Mend the value.")
            return _from_numbers(table, column, values, time_format)
    codes, texts = distinct_texts(table, column)
    missing = mask_of(texts, MISSING) | mask_of(texts, "^0000-00-00")
    seconds = spelled_dates(
        pc.if_else(missing, None, texts),
        time_format,
        lambda bad, problem: table.refuse(bad[codes], column, f"{problem} with {OPTION}."),
    )
    unread = np.isnan(seconds) & ~missing
    table.refuse(
        unread[codes], column, f"which is not a known time. Mend it, or give its pattern with {OPTION}."
    )
    return seconds[codes]


def _arrow_seconds(cells: pa.ChunkedArray) -> np.ndarray:
    return cells.cast(pa.int64()).cast(pa.float64(), safe=False).to_numpy() / PER_SECOND[cells.type.unit]


def _from_numbers(table: Table, column: int, values: np.ndarray, unit: str | None) -> np.ndarray:
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    if max(-low, high) >= LATEST * 1e9:
        table.refuse(
            np.abs(values) >= LATEST * 1e9, column, "which is not a time. Mend it, or name another column."
        )
    if unit == "excel":
        return np.round((values - EXCEL_1970) * 86_400, 3)
    if unit in PER_SECOND:
        return values / PER_SECOND[unit]
    if low > EXCEL_1970 + 3_650 and high < 55_000:  # 1980 to 2050
        raise table.error(
            f"{table.title(column)} may hold spreadsheet days or seconds. Give excel or s with {OPTION}."
        )
    for digits, pattern in PACKED_DATES.items():
        if 1900 <= low // 10 ** (digits - 4) <= high // 10 ** (digits - 4) < 2100:
            with suppress(ValueError), warnings.catch_warnings(action="ignore"):
                packed = pd.Series(values).astype("Int64", errors="ignore").astype("string")
                return to_seconds(pd.to_datetime(packed, format=pattern, utc=True))
    if max(-low, high) >= LATEST:  # row by row, since logs that were joined can mix units
        size = np.searchsorted(LATEST * np.array([1, 1e3, 1e6]), np.abs(values), side="right")
        return values / np.array(list(PER_SECOND.values()))[size]
    return values
