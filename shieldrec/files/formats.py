"""Open any kind of file as a table."""

import csv
import io
import json
import re
import warnings
import zipfile
from contextlib import suppress
from decimal import Decimal
from pathlib import Path
from typing import Any, Unpack

import pyarrow as pa
import pyarrow.compute as pc

from shieldrec.errors import InputError
from shieldrec.files.delimited import check_width, parse_text
from shieldrec.files.source import Source, read_bytes, to_utf8
from shieldrec.tables.names import Vocabulary
from shieldrec.tables.table import Form, Table, shorten

EXACT_INTEGERS = 2**53
WORKBOOK_BYTES = 2**30


def open_table(path: Source, vocabulary: Vocabulary, **form: Unpack[Form]) -> Table:
    """Read text, JSON, Parquet or xlsx. `vocabulary` helps to tell the header from a title or a first row."""
    if unknown := form.keys() - Form.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    if form.get("decimal") not in (None, ".", ","):
        raise InputError(f"decimal is {form['decimal']!r}: give '.' or ','.")
    try:
        table = _open(path, vocabulary, form)
    except MemoryError:
        raise InputError(
            f"{path} does not fit in memory once unpacked. Use a larger machine or a cluster."
        ) from None
    if not len(table):
        raise table.error("there are no rows of data. Check the export.")
    table.decimal = form.get("decimal")
    return table


def _open(path: Source, vocabulary: Vocabulary, form: Form) -> Table:
    source = str(path)
    if isinstance(path, str | Path) and any(Path(path).glob("**/*.parquet")):
        return _parquet(source, source)
    data, suffix = read_bytes(path)
    if suffix in (".parquet", ".pq"):
        return _parquet(pa.BufferReader(data), source)
    if suffix in (".xls", ".ods", ".xlsb", ".numbers"):
        raise InputError(f"{source}: {suffix} files are not read. Save it as xlsx or CSV.")
    if suffix in (".xlsx", ".xlsm"):
        text = _sheet(data, source, form.get("sheet"))
        return parse_text(text, source, vocabulary, form | {"separator": ",", "quoted": True})
    data = to_utf8(data, source, form.get("encoding") or "utf-8")
    if not data or data.isspace():
        raise InputError(f"{source} is empty. Check the export.")
    if data.startswith(b"%%MatrixMarket"):  # its line of sizes would pass for a rating
        raise InputError(f"{source} is a matrix. Give scipy.io.mmread's result to Ratings.from_matrix.")
    if suffix in (".json", ".jsonl", ".ndjson") or data.startswith((b'{"', b"[{")):
        return _json(data, source)
    return parse_text(data, source, vocabulary, form)


def _parquet(file: Any, source: str) -> Table:
    import pyarrow.parquet

    try:
        rows = pyarrow.parquet.read_table(file)
    except MemoryError:
        raise
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{source} cannot be read as Parquet: {error}") from error
    kept = [name for name in rows.column_names if not name.startswith("__index_level")]
    return Table(source, kept, rows.select(kept).columns)


def _sheet(data: bytes, source: str, name: str | None) -> bytes:
    """A worksheet as CSV, so that titles, headers and blank rows are handled in one place."""
    import openpyxl

    with suppress(zipfile.BadZipFile), zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(member.file_size for member in archive.infolist()) > WORKBOOK_BYTES:
            raise InputError(f"{source} unpacks to over 1 GiB, the limit for a workbook. Save it as CSV.")
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles, which do not matter here
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            for sheet in book.worksheets:
                sheet.reset_dimensions()  # some writers state too small a range, and rows would be lost
            tables = [
                sheet
                for sheet in book.worksheets
                if sheet.title == name or (name is None and any(len(_filled(row)) > 1 for row in sheet.rows))
            ]
            rows = [list(map(_cell_text, _filled(row))) for row in tables[0].rows] if len(tables) == 1 else []
    except Exception as error:  # openpyxl has no error type of its own for a damaged workbook
        raise InputError(
            f"{source} cannot be read as a workbook: {error!r}. Save it again as xlsx."
        ) from error
    if len(tables) != 1:
        raise InputError(
            f"{source} has the sheets {book.sheetnames}. Name the table's with sheet= (--sheet)."
        )
    check_width(source, width := max(map(len, rows), default=0))
    csv.writer(text := io.StringIO()).writerows(row and row + [""] * (width - len(row)) for row in rows)
    return text.getvalue().encode()


def _filled(row: tuple[Any, ...]) -> tuple[Any, ...]:
    """Up to the last value: a cell that is only formatted is no part of the table."""
    return row[: max((at + 1 for at, cell in enumerate(row) if cell.value is not None), default=0)]


def _cell_text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, int | float) and not isinstance(value, bool) and value == int(value):
        if abs(value) >= 1e15:  # a spreadsheet keeps 15 digits: this spelling is refused as an id
            return f"{value:.15E}"
        return str(int(value)).zfill(0 if cell.number_format.strip("0") else len(cell.number_format))
    return "" if value is None else str(value)


def _json(data: bytes, source: str) -> Table:
    """JSON Lines, or a list of records."""
    keys = set(
        re.findall(rb'"(\w{1,99})":', data[: 2**20])
    )  # Arrow makes a whole column for each, however rare
    rows = _uniform_json_lines(data) if len(keys) < 1000 else None
    if rows is not None:
        return Table(source, rows.column_names, rows.columns, lambda row: f"record {row + 1}")
    listed = data.lstrip().startswith(b"[")
    decode = json.JSONDecoder(parse_float=Decimal).decode  # digits as written
    records: list[Any] = []
    for line, text in enumerate([data] if listed else data.splitlines()):
        try:
            records += decode(text.decode()) if listed else [decode(text.decode())] if text.strip() else []
        except (ValueError, RecursionError) as error:
            at, cause = line + getattr(error, "lineno", 1), getattr(error, "msg", error)
            raise InputError(
                f"{source}, line {at}: not valid JSON ({cause}). "
                "Write one record on each line, or one list of records."
            ) from None
    for record in records:
        if not isinstance(record, dict):
            raise InputError(f"{source}: {shorten(record)} is not a record. Write objects with named fields.")
    names = list(dict.fromkeys(name for record in records for name in record))
    check_width(source, len(names))
    columns = [
        pa.chunked_array([[json_text(row.get(name)) for row in records]], pa.string()) for name in names
    ]
    return Table(source, names, columns, lambda row: f"record {row + 1}")


def _uniform_json_lines(data: bytes) -> pa.Table | None:
    """Arrow's much faster reading, where each field has one type and no digit or date would be changed."""
    import pyarrow.json

    with suppress(ValueError, AttributeError, RecursionError, pa.ArrowException):
        first = json.loads(data[: 2**20].splitlines()[0])
        texts = pa.schema([(name, pa.string()) for name, value in first.items() if isinstance(value, str)])
        rows = pyarrow.json.read_json(pa.BufferReader(data), parse_options=pyarrow.json.ParseOptions(texts))
        rows.validate(full=True)
        floats = (cells for cells in rows.columns if pa.types.is_floating(cells.type))
        if "timestamp[" not in str(rows.schema.types) and not any(
            pc.any(pc.greater_equal(pc.abs(cells), float(EXACT_INTEGERS))).as_py() for cells in floats
        ):
            return rows.select([*first, *(name for name in rows.column_names if name not in first)])
    return None


def json_text(value: Any) -> bytes | None:
    """Lists, records and booleans as JSON, and any other value as its text."""
    if isinstance(value, list | dict | bool):
        value = json.dumps(
            value, ensure_ascii=False, default=lambda v: float(v) if type(v) is Decimal else str(v)
        )
    return None if value is None else str(value).encode(errors="backslashreplace")
