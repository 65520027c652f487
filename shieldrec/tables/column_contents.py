"""What a column seems to hold, judged on a sample of its rows."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
import pyarrow as pa

from shieldrec.errors import InputError
from shieldrec.tables.event_types import usual_type
from shieldrec.tables.ids import distinct_texts, mask_of
from shieldrec.tables.names import CONTEXT, OTHER_DATES, matches
from shieldrec.tables.numbers import MISSING, try_numbers, worded_ratings
from shieldrec.tables.table import Table

SAMPLE_ROWS = 20_000
FEW_WORDS = 30
MOST_EVENTS = 100
_DATED = (
    r"^\d\d?[-/. ]\d\d?[-/., ]+\d\d(\d\d)?( |$)|^\d{4}[-/.]\d\d?[-/.]\d\d?([T ]|$)|^\d{8}T\d"
    r"|^([a-z]+,? )?(\d\d?[- ][a-z]{3,9}|[a-z]{3,9}\.? +\d\d?)[-, ]+\d\d"
)
# From 1990 to 2040 in seconds, milliseconds, microseconds and nanoseconds, and as 19900101.
_MOMENTS = [*((6.3e8 * 1000**power, 2.2e9 * 1000**power) for power in range(4)), (19900101, 20400101)]


class Sample:
    """Up to `SAMPLE_ROWS` of a table's rows, the same for every column."""

    def __init__(self, table: Table) -> None:
        self.table, self.rows = table, np.arange(0, len(table), -(-len(table) // SAMPLE_ROWS))

    def kind(self, at: int) -> str:
        """A date, a time in figures, a flag, a number, events, or other text."""
        codes, texts = self._texts(at)
        if mask_of(texts, _DATED)[codes].mean() > 0.5 * (~mask_of(texts, MISSING))[codes].mean():
            return "date"
        if not len(levels := self._levels(at)):
            return "event" if _mostly_events(codes, texts) else "text"
        if np.median(levels) >= 1.9e7:  # 19000101, or August 1970 in seconds
            return "time"
        return "flag" if np.isin(levels, (-1, 0, 1)).all() and len(levels) <= 2 else "number"

    def may_be_times(self, at: int, name: str) -> bool:
        """Under a name like a time's, any text with figures may be a date, but numbers must be large."""
        if (kind := self.kind(at)) == "text":
            return bool(mask_of(self._texts(at)[1], r"\d").any())
        return kind in ("time", "date") or matches(name, "date")

    def holds_moments(self, at: int, name: str) -> bool:
        """Dates, or numbers that all fit one unit of time. Spreadsheet days need a name that says so."""
        if matches(name, OTHER_DATES) or len(self._texts(at)[1]) == 1 < len(self.rows):
            return False
        spans = _MOMENTS + [(29_220, 55_000)] * matches(name, ".*(date|timestamp).*")
        ends = np.trim_zeros(self._levels(at))
        return any(a < ends[0] <= ends[-1] < b for a, b in spans) if len(ends) else self.kind(at) == "date"

    def opinions(self, at: int, name: str) -> list[str]:
        """The values, if they could be opinions: numbers, or a few words that are no events."""
        kind, (codes, texts) = self.kind(at), self._texts(at)
        if len(texts) == 1 and texts[0].as_py():  # the sample may miss a rare value
            codes, texts = distinct_texts(self.table, at)
        few = len(texts) <= min(FEW_WORDS, max(2, len(codes) / 2)) < len(codes) and not matches(name, CONTEXT)
        worded = kind == "text" and (few or np.isfinite(worded_ratings(texts))[codes].mean() > 0.5)
        telling = kind == "number" or ((worded or kind == "flag") and len(texts) > 1)
        return texts[:FEW_WORDS].to_pylist() if telling else []

    def explains(self, at: int, rating: int) -> bool:
        """Whether a column of mostly events bears on the `rating`: some are missing, or every word is usual.
        Otherwise it may be a shelf, with "completed" beside "dropped"."""
        gaps = mask_of(self._texts(rating)[1], MISSING).any()
        return bool(gaps or all(map(usual_type, self._texts(at)[1].to_pylist())))

    def has_few_values(self, at: int) -> bool:
        texts = self._texts(at)[1]
        return len(texts) <= MOST_EVENTS and not mask_of(texts, MISSING).all()

    def is_category(self, at: int, ids: list[int]) -> bool:
        """Whether it holds events, or a few words while the columns `ids` vary as ids do."""
        kind, words = self.kind(at), len(self._texts(at)[1])
        fewest = min(len(self._texts(other)[1]) * (self.kind(other) in ("number", "text")) for other in ids)
        return kind == "event" or (kind == "text" and words <= 12 < fewest)

    def follows(self, at: int, key: int) -> bool:
        """Whether each id in `key` has one value, as a user has one country, by 10 repeats or more."""
        values, (keys, distinct) = self._texts(at)[0], self._texts(key)
        telling = keys[values != np.bincount(values).argmax()]  # the commonest value repeats by chance
        return len(telling) - len(np.unique(telling)) >= 10 and self._pairs(at, key) == len(distinct)

    def one_to_one(self, at: int, other: int) -> bool:
        """Whether two columns name the same things, but for the odd title that two of them share."""
        return self._pairs(at, other) <= 1.02 * min(len(self._texts(column)[1]) for column in (at, other))

    def _pairs(self, at: int, other: int) -> int:
        return len(np.unique(self._texts(at)[0].astype(np.int64) * len(self.rows) + self._texts(other)[0]))

    def _column(self, at: int, decimal: str | None = None) -> Table:
        cells = self.table.columns[at].take(self.rows)
        return replace(self.table, names=None, columns=[cells], decimal=decimal)

    def _texts(self, at: int) -> tuple[np.ndarray, pa.Array]:
        try:
            return distinct_texts(self._column(at), 0)
        except InputError:  # lists, records or bytes, which play no role
            return np.zeros(len(self.rows), int), pa.array([""])

    def _levels(self, at: int) -> np.ndarray:
        """The distinct numbers in order, or none if most cells are no number."""
        for mark in (self.table.decimal or ".", ","):
            with suppress(InputError):
                values, bad = try_numbers(self._column(at, mark), 0)
                if bad.mean() <= 0.5:
                    return np.unique(values[np.isfinite(values)])
        return np.empty(0)


def _mostly_events(codes: np.ndarray, texts: pa.Array) -> bool:
    """Likes and dislikes alone are thumbs, which are ratings."""
    if len(texts) > MOST_EVENTS:
        return False
    filled, thumbs = ~mask_of(texts, MISSING), worded_ratings(texts)
    if np.isfinite(thumbs[filled]).all() and (thumbs == 0).any():
        return False
    known = np.array([usual_type(word) is not None for word in texts.to_pylist()])
    return bool(known[codes].sum() > filled[codes].sum() / 2)
