"""Read one part of a source by the rules of `read_ratings`.

What one part might decide otherwise than another is decided once: the columns on a sample of every part,
and the scale on the tally of all ratings. Dates and decimals are read along with that sample.
"""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa

from shieldrec.detection.cluster.sources import Rows
from shieldrec.errors import InputError
from shieldrec.files.rating_sources import Reading
from shieldrec.ratings import Ratings
from shieldrec.tables.column_contents import SAMPLE_ROWS
from shieldrec.tables.pairs import Pairs
from shieldrec.tables.rating_columns import rating_columns
from shieldrec.tables.rating_table import id_pairs, row_arrays
from shieldrec.tables.table import Table


@dataclass(frozen=True, eq=False)
class Numbered(Ratings):
    """Ratings that know their `rows` in the source, from 0. A pair may be repeated.

    A part as it was read also has its `source`: its table, and the user and item of each row of that.
    """

    rows: np.ndarray = field(kw_only=True)
    source: tuple[Table, Pairs] | None = field(default=None, kw_only=True)

    def take(self, rows: np.ndarray) -> Numbered:
        return replace(super().take(rows), rows=self.rows[rows], source=None)


class Excerpt(Table):
    """Some rows of a source. It cannot tell how many rows in all have a fault, so it names only the first."""

    def refuse(self, bad: np.ndarray, column: int, problem: str) -> None:
        if bad.any():
            super().refuse(np.arange(len(bad)) == bad.argmax(), column, problem)


@dataclass(frozen=True, eq=False)
class Reader:
    """Part p holds the rows `starts[p]:starts[p + 1]`. `sample` holds the rows `sampled`."""

    name: str
    starts: np.ndarray
    sample: Rows
    sampled: np.ndarray
    options: Reading

    @classmethod
    def of(cls, name: str, glimpses: list[tuple[int, np.ndarray, Rows]], options: Reading) -> Reader:
        starts = np.cumsum([0, *(count for count, _, _ in glimpses)])
        if not starts[-1]:
            raise InputError(f"{name}: there are no rows of data. Check the export.")
        sampled = np.concatenate(
            [start + rows for start, (_, rows, _) in zip(starts, glimpses, strict=False)]
        )
        return cls(name, starts, _stack([sample for _, _, sample in glimpses]), sampled, options)

    @cached_property
    def table(self) -> Table:
        return self._table(self.sample, self.sampled)

    @cached_property
    def columns(self) -> dict[str, int]:
        return rating_columns(self.table, self.options)

    def read(self, part: Rows, number: int) -> Numbered:
        """Every row of part `number` that has its ids. Those without a rating are still there."""
        own = np.arange(self.starts[number], self.starts[number + 1])
        if len(part) != len(own):
            raise InputError(f"{self.name} changed while it was read. Scan a copy that stays as it is.")
        table, found = self._table(_stack([part, self.sample]), np.append(own, self.sampled)), self.columns
        pairs, keep = id_pairs(table, found, self.options)
        rows = np.flatnonzero(keep[: len(own)])
        whole = replace(pairs, **row_arrays(table, found, self.options, keep, own[0]))
        kept = Numbered(**vars(whole.take(rows)), rows=own[rows])
        pairs = replace(pairs, users=pairs.users[: len(own)], items=pairs.items[: len(own)])
        return replace(kept, source=(self._table(part, own), pairs))

    def _table(self, rows: Rows, numbers: np.ndarray) -> Table:
        def place(row: int) -> str:
            return f"row {numbers[row] + 1}"

        if isinstance(rows, pa.Table):
            return Excerpt(
                self.name, rows.column_names, rows.columns, place, decimal=self.options.get("decimal")
            )
        return replace(Excerpt.of_frame(self.name, rows, place), decimal=self.options.get("decimal"))


def glimpse(part: Rows, parts: int) -> tuple[int, np.ndarray, Rows]:
    """The part's length, and its share of the sample: which rows, and those."""
    rows = np.arange(0, len(part), len(part) * parts // SAMPLE_ROWS + 1)[:SAMPLE_ROWS]
    return len(part), rows, part.take(rows)


def rated(ratings: Numbered) -> Numbered:
    """Without the rows that have no rating."""
    unrated = ratings.values is not None and np.isnan(ratings.values)
    return ratings.take(~np.asarray(unrated)) if np.any(unrated) else ratings


def _stack(parts: list[Rows]) -> Rows:
    if isinstance(parts[0], pa.Table):
        return pa.concat_tables(parts)
    return pd.concat([part for part in parts if len(part)], ignore_index=True)
