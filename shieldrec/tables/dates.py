"""Dates as people write them."""

import re
import warnings
from collections.abc import Callable

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from shieldrec.tables.ids import mask_of

Refuse = Callable[[np.ndarray, str], None]

_YEAR_LAST = r"^(\d\d?)[-/. ]+(\d\d?)[-/., ]+(\d{4}|\d\d),? ?$"
_CLOCK = (
    r"(?:T|,? (?:AT )?)(?P<hour>[01]?\d|2[0-3]):(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d(?:\.\d+)?))?"
    r"(?: ?(?P<half>[AP]M))?(?: ?(?:GMT|UTC|Z))?"
    r"(?: ?(?P<sign>[-+])(?P<zone_hours>[01]?\d):?(?P<zone_minutes>[0-5]\d)?"
    r"(?: [A-Z]{1,3}[SDEM]T$| UTC$| [-+]\d+$)?)?(?: \(.*\)|\b)"  # a zone's name after its offset adds nothing
)
_MONTH = r"(\b|\d)(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
# The last resort, dateutil, would fill a missing year or day in from the clock.
_WHOLE_DATE = rf"^\d{{4}}[-/.]\d\d?[-/.]\d|^\d{{8}}[T ]|{_MONTH}\D+\d+\D.*\d\d|\d\D*{_MONTH}\D*\d\d"


def spelled_dates(texts: pa.Array, time_format: str | None, refuse: Refuse) -> np.ndarray:
    """Seconds for each of `texts`, NaN for those that cannot be read."""
    if time_format and "%" in time_format:
        return _parse(texts.to_pandas(), time_format)
    texts = pc.utf8_upper(pc.replace_substring_regex(texts.fill_null(""), "[\\s\u00a0\u202f]+", " "))
    texts = pc.replace_substring_regex(texts, r"(:\d\d),(\d)", r"\1.\2")
    # A log has few distinct days, however many moments: only those go through the slow parsers.
    encoded = pc.replace_substring_regex(texts, _CLOCK, "", max_replacements=1).dictionary_encode()
    day_of, days = encoded.indices.to_numpy(), encoded.dictionary
    seconds = _year_last(days, time_format, lambda bad, problem: refuse(bad[day_of], problem))
    # Names such as CST and IST each stand for several zones.
    zoned = mask_of(days, r"\b[a-z]{1,3}[sdem]t\b") & ~mask_of(days, "august")
    refuse(zoned[day_of], "whose zone has no certain meaning. Write an offset like +01:00, or give a pattern")
    spellings = days.to_pandas()
    whole = mask_of(days, _WHOLE_DATE) & ~mask_of(days, ".{40}") & np.isnan(seconds)
    seconds[whole] = _parse(spellings[whole], "ISO8601")
    worded = whole & np.isnan(seconds) & mask_of(days, _MONTH)
    midnights = _parse(spellings[worded], "mixed")
    seconds[worded] = np.where(midnights % 86_400 == 0, midnights, np.nan)
    return seconds[day_of] + _since_midnight(texts)


def to_seconds(dates: pd.Series) -> np.ndarray:
    moments = dates.dt.tz_localize(None).to_numpy("datetime64[us]")
    return (moments - np.datetime64(0, "us")) / np.timedelta64(1, "s")


def _parse(spellings: pd.Series, pattern: str) -> np.ndarray:
    try:
        with warnings.catch_warnings(action="ignore"):
            return to_seconds(pd.to_datetime(spellings, format=pattern, utc=True, errors="coerce"))
    except (ValueError, ArithmeticError, re.error):
        return np.full(len(spellings), np.nan)


def _year_last(days: pa.Array, order: str | None, refuse: Refuse) -> np.ndarray:
    """31/12/2020 or 12/31/20; NaN for other spellings. A row that can be read only one way settles all."""
    plain = pc.replace_substring_regex(days, _YEAR_LAST, r"\1/\2/\3").to_pandas()
    by_day, by_month = (np.fmax(*(_parse(plain, f"{way}/%{y}") for y in "Yy")) for way in ("%d/%m", "%m/%d"))
    only_day, only_month = np.isnan(by_month) > np.isnan(by_day), np.isnan(by_day) > np.isnan(by_month)
    if order not in ("day-first", "month-first"):
        refuse(
            mask_of(days, r"^\d\d-\d\d-\d\d\b"),
            "whose year may be first or last. Give a pattern like %y-%m-%d",
        )
        if only_day.any() == only_month.any():
            either = only_month if only_month.any() else np.abs(by_day - by_month) > 0
            refuse(either, "and the file does not settle which is the day. Give day-first or month-first")
        order = "day-first" if only_day.any() else "month-first"
    refuse(only_month if order == "day-first" else only_day, f"which cannot be {order}. Give the other order")
    return by_day if order == "day-first" else by_month


def _since_midnight(texts: pa.Array) -> np.ndarray:
    """Seconds after midnight UTC. Offsets are applied here because dateutil inverts GMT+1."""
    clock = pc.extract_regex(texts, _CLOCK)
    parts = {field.name: part.fill_null("") for field, part in zip(clock.type, clock.flatten(), strict=True)}
    hour, minute, second, zone_hours, zone_minutes = (
        pc.binary_join_element_wise("0", parts[name], "").cast(pa.float64()).to_numpy()
        for name in ("hour", "minute", "second", "zone_hours", "zone_minutes")
    )
    hour = np.where(mask_of(parts["half"], "m"), hour % 12 + 12 * mask_of(parts["half"], "p"), hour)
    ahead = np.where(mask_of(parts["sign"], "-"), -1, 1) * (60 * zone_hours + zone_minutes)
    return 60 * (60 * hour + minute - ahead) + second
