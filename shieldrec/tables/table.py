"""Columns as they were found, before they are given a meaning."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Self, TypedDict

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from shieldrec.errors import InputError


class Form(TypedDict, total=False):
    """How a file is written. Every reader takes these, and none is needed for a usual file."""

    encoding: str
    separator: str
    header: bool
    quoted: bool
    decimal: str
    sheet: str


@dataclass
class Table:
    """The columns of a file or frame. `names` is None where there is no header, and `heading` is as written.

    `place` turns a row's position into words for a message, such as "line 12". `notes` collects what the
    reading did. With `commas_usual`, the file comes from a locale in which 1.234 may be a thousand and more.
    `lines` is the text of a file in which each line is a user and their items.
    """

    source: str
    names: list[str] | None
    columns: list[pa.ChunkedArray | pd.Series]
    place: Callable[[int], str] = lambda row: f"row {row + 1}"
    notes: list[str] = field(default_factory=list)
    decimal: str | None = None
    commas_usual: bool = False
    heading: list[str] | None = None
    lines: bytes | None = None

    @classmethod
    def of_frame(cls, source: str, frame: pd.DataFrame, place: Callable[[int], str]) -> Self:
        numbered = list(frame.columns) == list(range(frame.shape[1]))
        return cls(
            source, None if numbered else list(map(str, frame.columns)), [c for _, c in frame.items()], place
        )

    def __len__(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    def title(self, column: int) -> str:
        name = self.names[column] if self.names else ""
        return f"column {shorten(name)}" if name else f"column {column + 1}"

    def cells(self, column: int) -> pa.ChunkedArray:
        """One column in Arrow's form. A frame's column of mixed types becomes text."""
        cells = self.columns[column]
        if isinstance(cells, pd.Series):
            try:
                array = pa.array(cells, from_pandas=True)
            except (pa.ArrowException, OverflowError):
                array = pa.array(cells.astype(str).where(cells.notna(), None), from_pandas=True)
            cells = array if isinstance(array, pa.ChunkedArray) else pa.chunked_array([array])
        return cells.cast(cells.type.value_type) if pa.types.is_dictionary(cells.type) else cells

    def error(self, problem: str) -> InputError:
        return InputError(f"{self.source}: {problem}")

    def refuse(self, bad: np.ndarray, column: int, problem: str) -> None:
        """Raise for the first row that the mask `bad` marks, if any."""
        if not bad.any():
            return
        row, count = int(bad.argmax()), int(bad.sum())
        cell = self.cells(column)[row]
        value = cell.cast(pa.int64()).as_py() if pa.types.is_timestamp(cell.type) else cell.as_py()
        shown = "nothing" if value is None or value == "" else shorten(value)
        others = f" ({count:,} rows in all)" if count > 1 else ""
        raise InputError(
            f"{self.source}, {self.place(row)}{others}: {self.title(column)} holds {shown}, {problem}"
        )


def is_blank(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.or_(pc.equal(pc.binary_length(cells), 0), pc.ascii_is_space(cells))


def is_empty(cells: pa.ChunkedArray) -> bool:
    return pa.types.is_string(cells.type) and all(
        pc.all(is_blank(part)).as_py() for part in (cells[:1], cells)
    )


def shorten(value: Any) -> str:
    """A value as a message shows it: quoted, with control characters escaped, and cut if long."""
    text = repr(value)
    return text if len(text) <= 70 else f"{text[:67]}..."
