"""The rows of a text table that are not data: blanks, rules, repeated headers and totals."""

import re
from functools import reduce

import pyarrow as pa
import pyarrow.compute as pc

from shieldrec.tables.table import Table, is_blank, shorten

_DASHES = r"^[- ]*$"
_TOTAL = re.compile(r"((grand )?totals?|sum):?", re.IGNORECASE).fullmatch


def is_rule(row: list[str]) -> bool:
    """Whether `drop_non_data_rows` takes this row for a line of dashes."""
    return row[0].startswith("-") and all(re.match(_DASHES, cell) for cell in row)


def drop_non_data_rows(table: Table) -> None:
    """Each check looks at the first column before the others, so that a plain table costs little."""
    if pc.any(is_blank(table.columns[0])).as_py():
        _drop(table, [is_blank(cells) for cells in table.columns])
    if pc.any(dashed := pc.starts_with(table.columns[0], "-")).as_py():
        dashes = [pc.match_substring_regex(cells, _DASHES) for cells in table.columns]
        _drop(table, [dashed, *dashes], "of dashes")
    if table.names and pc.any(pc.equal(table.columns[0], table.names[0])).as_py():
        _drop(table, list(map(pc.equal, table.columns, table.names)), "that repeat the header")
    _drop_totals(table)


def _drop(table: Table, masks: list[pa.ChunkedArray], what: str = "") -> None:
    """Remove the rows that every mask marks."""
    marked = reduce(pc.and_, masks)
    if count := pc.sum(marked).as_py():
        table.columns = [cells.filter(pc.invert(marked)) for cells in table.columns]
        if what:
            table.notes.append(f"Set aside {count:,} row(s) {what}.")


def _drop_totals(table: Table) -> None:
    """A last row that starts with "Total" is data if that id has other rows, and may be if ids are words."""
    if len(table) < 2:
        return
    above, (label, *others) = table.columns[0][:-1], [cells[-1].as_py() for cells in table.columns]
    if not _TOTAL(label.strip()) or pc.any(pc.equal(above, label)).as_py():
        return
    gaps = any(re.match(_DASHES, cell.strip()) for cell in others)
    if not gaps and not pc.all(pc.ascii_is_decimal(pc.ascii_trim_whitespace(above))).as_py():
        raise table.error(
            f"{table.place(len(above))}, the last, starts with {shorten(label)} and may be totals or data. "
            "If it is data, move it up; if it is totals, remove it."
        )
    table.columns = [cells[:-1] for cells in table.columns]
    table.notes.append("Set aside a row of totals below the table.")
