"""Write a frame as CSV, exactly or safely for a spreadsheet.

Arrow's own writer quotes every text and pandas's is several times slower, so fields are joined here.
"""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

ROWS_AT_ONCE = 1_000_000
_FORMULA = r"^[\t\r\n]|^\s*[=+\-@]"
_NUMBER = r"^[-+]?\d+(\.\d+)?$"
# Semicolons and tabs are quoted too: some spreadsheets split on them, which would start a new cell.
_QUOTED = '",;\t\r\n'


def write_csv(frame: pd.DataFrame, path: str | Path, spreadsheet: bool = False) -> None:
    """Write UTF-8 with a header. Whole numbers have no ".0", booleans are 0 or 1, missing cells are empty.

    With `spreadsheet`, text that would run as a formula gets a leading apostrophe. Without, text is exact.
    """
    with Path(path).open("wb") as file:
        file.write(csv_lines(_texts(pd.Series([str(name)]), spreadsheet) for name in frame.columns))
        for start in range(0, len(frame), ROWS_AT_ONCE):
            rows = frame.iloc[start : start + ROWS_AT_ONCE]
            file.write(csv_lines(_texts(cells, spreadsheet) for _, cells in rows.items()))


def csv_lines(columns: Iterable[pa.Array]) -> bytes:
    """Columns of text as lines, with quotation marks only where a field needs them."""
    fields = [_quoted(texts.fill_null("")) for texts in columns]
    if not fields or not len(fields[0]):
        return b""
    if len(fields) == 1:  # an empty line would be no row
        fields = [pc.if_else(pc.equal(fields[0], ""), '""', fields[0])]
    rows = pc.binary_join_element_wise(*fields, ",")
    return (
        pc.binary_join(pa.ListArray.from_arrays([0, len(rows)], rows), "\n")[0].as_buffer().to_pybytes()
        + b"\n"
    )


def _quoted(texts: pa.Array) -> pa.Array:
    content = bytes(texts.buffers()[2] or b"")  # one search of it all is far faster than one for each cell
    if not any(mark in content for mark in _QUOTED.encode()):
        return texts
    quoted = pc.binary_join_element_wise('"', pc.replace_substring(texts, '"', '""'), '"', "")
    return pc.if_else(pc.match_substring_regex(texts, f"[{_QUOTED}]"), quoted, texts)


def _texts(cells: pd.Series, spreadsheet: bool) -> pa.Array:
    kind = cells.dtype.kind
    if kind not in "biuf" and pd.api.types.infer_dtype(cells) != "string":
        cells = cells.astype(object).map(str, na_action="ignore").astype(object)
    values = pa.array(cells, from_pandas=True)
    values = values.combine_chunks() if isinstance(values, pa.ChunkedArray) else values
    if kind == "f":
        floats = cells.to_numpy(float, na_value=np.nan)
        whole = (floats == np.floor(floats)) & (np.abs(floats) < 2**63)
        integers = pa.array(np.where(whole, floats, 0).astype(np.int64)).cast(pa.string())
        return integers if whole.all() else pc.if_else(whole, integers, values.cast(pa.string()))
    texts = (values.cast(pa.int8()) if kind == "b" else values).cast(pa.string())
    if kind in "biu" or not spreadsheet:
        return texts
    live = pc.and_not(pc.match_substring_regex(texts, _FORMULA), pc.match_substring_regex(texts, _NUMBER))
    return pc.if_else(live, pc.binary_join_element_wise("'", texts, ""), texts)
