"""A table's own rows, to write again as CSV less those that a scan removes."""

from collections.abc import Iterable, Iterator

import pyarrow as pa
import pyarrow.compute as pc

from shieldrec.files.csv_output import csv_lines
from shieldrec.files.formats import json_text
from shieldrec.tables.pairs import Pairs
from shieldrec.tables.table import Table
from shieldrec.verdict import Verdict

BATCH_ROWS = 2**16


def header_line(table: Table) -> bytes:
    """Nothing, if the table has no header."""
    return csv_lines(pa.array([name]) for name in (table.heading or table.names or [])[: len(table.columns)])


def text_batches(table: Table) -> Iterator[pa.RecordBatch]:
    """Every cell as text: unchanged if it is text, and otherwise spelled so that no digit or zone is lost."""
    rows = pa.table({str(at): table.cells(at) for at in range(len(table.columns))})
    for batch in rows.to_batches(BATCH_ROWS):
        yield pa.record_batch([_text(cells) for cells in batch.columns], batch.schema.names)


def kept_lines(batches: Iterable[pa.RecordBatch], pairs: Pairs, verdict: Verdict) -> Iterator[bytes]:
    """The lines of the rows that stay. `pairs` has each row's ids, and -1 for one that is missing."""
    keep = verdict.keeps_rows(pairs)
    for batch in batches:
        yield csv_lines(batch.filter(keep[: len(batch)]).columns)
        keep = keep[len(batch) :]


def _text(cells: pa.Array) -> pa.Array:
    try:
        texts = cells.cast(pa.string())
    except pa.ArrowException:
        return pa.array(map(json_text, cells.to_pylist()), pa.string())
    return (
        pc.replace_substring_regex(texts, r"^-?\d+$", r"\0.0") if pa.types.is_floating(cells.type) else texts
    )
