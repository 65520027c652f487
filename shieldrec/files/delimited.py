"""Parse a text table into columns of text, with Arrow's CSV reader."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from shieldrec.errors import InputError
from shieldrec.files.layout import ROW_BYTES, UNIT, find_layout, single_separator, split_rows
from shieldrec.files.non_data_rows import drop_non_data_rows, is_rule
from shieldrec.files.user_lists import parse_user_lists
from shieldrec.tables.names import RATINGS, Vocabulary
from shieldrec.tables.table import Form, Table, is_empty, shorten

MOST_COLUMNS = 10_000
SEPARATOR = "If another mark divides the fields, give it with separator= (--separator)."
QUOTES = "If quotation marks in this file are plain text, give quoted=False (--no-quoted)."
RAGGED = "Give it the same fields, with quotation marks around a value that holds the separator."
_LINE_END = re.compile(rb"\r\n|\r|\n")


def parse_text(data: bytes, source: str, vocabulary: Vocabulary, form: Form) -> Table:
    _check_lines(data, source)
    if vocabulary is RATINGS and not form.get("header") and (lists := parse_user_lists(data, source)):
        return lists
    layout = find_layout(data, vocabulary, form)
    if layout is None:
        raise InputError(f"{source}: found no table of two or more columns. {SEPARATOR}")
    check_width(source, layout.width)
    data, delimiter = single_separator(data, layout.separator)
    ends = [end.end() for end in islice(_LINE_END.finditer(data), layout.skip)]
    start = len(data) if len(ends) < layout.skip else max(ends, default=0)
    quoted = delimiter != UNIT and b'"' in data and form.get("quoted") is not False

    def fault(line: int, problem: str) -> InputError:
        return InputError(f"{source}, line {line}: {problem}")

    def records(strict: bool = False) -> Iterator[tuple[int, list[str]]]:
        """Each row that is not blank, with its line. This is slow, and serves messages and rare checks."""
        reader, line = split_rows(data[start:].decode(), delimiter, quoted, strict), layout.skip + 1
        try:
            for cells in reader:
                if any(cell.strip() for cell in cells):
                    yield line, cells
                line = layout.skip + reader.line_num + 1
        except csv.Error as error:
            long = "a quoted field is over the limit of 4 MiB, or " if "limit" in str(error) else ""
            raise fault(line, f"{long}a quotation mark is not closed. Close it. {QUOTES}") from None

    def place(row: int) -> str:
        kept = (line for line, cells in records() if cells != names and not is_rule(cells))
        return next((f"line {line}" for line in islice(kept, row, None)), f"row {row + 1}")

    body, rows = pa.py_buffer(data)[start:], None
    doubtful = quoted and form.get("quoted") is None
    if doubtful and delimiter == "\t" and (rows := _with_stray_quotes(body, layout.width, delimiter)):
        quoted = False
    try:
        rows = rows or _parse(body, layout.width, delimiter, quoted)
    except pa.ArrowInvalid as error:
        for line, cells in records():
            if len(cells) != layout.width:
                text = layout.separator.join(cells)
                problem = f"{shorten(text)} has {len(cells)} fields, where other lines have {layout.width}."
                raise fault(line, f"{problem} {RAGGED} {QUOTES if quoted else SEPARATOR}") from None
        sum(1 for _ in records(strict=True))
        raise InputError(f"{source} cannot be parsed: {shorten(str(error))}. {QUOTES}") from None
    if quoted and _any(rows, "[\r\n]"):
        # A stray quotation mark swallows the lines after it, and Arrow does not object.
        sum(1 for _ in records(strict=True))
        if doubtful and _with_stray_quotes(body, layout.width, delimiter):
            line = next(line for line, cells in records() if re.search("[\r\n]", "".join(cells)))
            otherwise = "If the rows are one value, give quoted=True (--quoted)."
            raise fault(line, f"a quotation mark takes in the rows below it. {QUOTES} {otherwise}")
    names = layout.heading and [layout.heading[0].strip().lstrip("#% "), *map(str.strip, layout.heading[1:])]
    table = Table(source, names, rows.columns, place, commas_usual=delimiter == ";", heading=layout.heading)
    if layout.titles:
        table.notes.append(f"Passed over {layout.titles} title or comment line(s) above the table.")
    drop_non_data_rows(table)
    _fit_header(table)
    _check_numbered(table, form.get("header"))
    return table


def check_width(source: str, width: int) -> None:
    if width > MOST_COLUMNS:
        raise InputError(f"{source} has over {MOST_COLUMNS:,} columns. Write one record on each line.")


def _check_lines(data: bytes, source: str) -> None:
    """A line over the limit covers a multiple of the limit, so only those places are looked at."""
    for at in range(ROW_BYTES, len(data), ROW_BYTES):
        start = 1 + max(data.rfind(end, max(at - ROW_BYTES - 1, 0), at) for end in b"\r\n")
        if start + ROW_BYTES < len(data) and not _LINE_END.search(data, start, start + ROW_BYTES + 1):
            line = data.count(b"\n", 0, at) + 1
            raise InputError(f"{source}, line {line} is over the limit of 4 MiB. Save the table as Parquet.")


def _with_stray_quotes(body: pa.Buffer, width: int, delimiter: str) -> pa.Table | None:
    """The rows with quotation marks as text, if each line is then a row and some mark encloses no field."""
    with suppress(pa.ArrowInvalid):
        rows = _parse(body, width, delimiter, quoted=False)
        return rows if _any(rows, r'^"([^"]|"")*($|"[^"]*[^" ])') else None
    return None


def _any(rows: pa.Table, pattern: str) -> bool:
    return any(pc.any(pc.match_substring_regex(cells, pattern)).as_py() for cells in rows.columns)


def _parse(body: pa.Buffer, width: int, delimiter: str, quoted: bool) -> pa.Table:
    schema = pa.schema([(str(column), pa.string()) for column in range(width)])
    if not body.size:
        return schema.empty_table()
    return pyarrow.csv.read_csv(
        pa.BufferReader(body),
        pyarrow.csv.ReadOptions(column_names=schema.names, block_size=ROW_BYTES),
        pyarrow.csv.ParseOptions(
            delimiter=delimiter,
            quote_char='"' if quoted else False,
            newlines_in_values=quoted,
            invalid_row_handler=lambda row: "error" if row.text.replace(delimiter, "").strip() else "skip",
        ),
        pyarrow.csv.ConvertOptions(column_types=schema, check_utf8=False),
    )


def _fit_header(table: Table) -> None:
    """Drop the empty columns that trailing separators leave. Others stay, so that no column changes place."""
    names = table.names or []
    while len(table.columns) > max(2, len(names)) and is_empty(table.columns[-1]):
        table.columns.pop()
    width = len(table.columns)
    if names and len(table) and (width > len(names) or any(names[width:])):
        raise table.error(
            f"the header has {len(names)} names, but {table.place(0)} has {width} fields. "
            "Give every column a name, and quote values that hold the separator."
        )
    table.names = names[:width] or None


def _check_numbered(table: Table, header: bool | None) -> None:
    """pandas heads unnamed columns 0, 1, 2, which is also a possible row."""
    numbers = [str(column) for column in range(len(table.columns))]
    first = [cell for cells in table.columns for cell in cells[:1].to_pylist()]
    if table.names == numbers:
        table.names = None
    elif header is None and len(numbers) > 2 and first == numbers:
        remedy = "Give header= (--header or --no-header)."
        raise table.error(f"the first row, 0, 1, 2, may be a header or data. {remedy}")
