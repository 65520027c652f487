"""Columns of numbers, with either decimal mark."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shieldrec.tables.ids import distinct_texts, mask_of
from shieldrec.tables.table import Table

MISSING = r"^(|na|n/a|#n/a|<na>|nan|nat|null|none|\\n|-|\?)$"
_GAP = "[ '\u2019\u00a0\u202f]"
_NUMBER = r"^[-+]?((\d+|[1-9]\d{{0,2}}(([{group}]|{gap})\d{{3}})+)([{mark}]\d*)?|[{mark}]\d+)(e[-+]?\d+)?$"
_FOR = r"^((thumbs?[-_ ]?)?up|upvote|liked?|yes|y|positive|pos|good|recommended|\x{1F44D})$"
_AGAINST = r"^((thumbs?[-_ ]?)?down|downvote|disliked?|no|n|negative|neg|bad|not recommended|\x{1F44E})$"
_STARS = r"(?i)^(\d+(?:\.\d+)?) ?(?:(?:/|out of|of) ?\d+)?[ -]?(?:stars?|points?|%)?$"


def plain_numbers(table: Table, column: int) -> np.ndarray | None:
    """The column as float64 if it is typed so or spelled the usual way, which is the fast path."""
    cells = table.cells(column)
    if pa.types.is_temporal(cells.type):
        return None
    if pa.types.is_float32(cells.type):  # through its shortest spelling, so that 0.1 stays 0.1
        codes, texts = distinct_texts(table, column)
        return spelled_numbers(texts, ".")[codes]
    doubtful = table.decimal == "," or (table.commas_usual and not table.decimal)
    if doubtful and pa.types.is_string(cells.type) and pc.any(pc.match_substring(cells, ".")).as_py():
        return None
    values = np.empty(len(cells))
    for start in range(
        0, len(cells), 2**18
    ):  # in pieces, since touching fresh memory costs as much as parsing
        if (numbers := try_cast(cells[start : start + 2**18], pa.float64())) is None:
            return None
        values[start : start + 2**18] = numbers.to_numpy()
    return values


def try_cast(cells: pa.ChunkedArray, to: pa.DataType) -> pa.ChunkedArray | None:
    """Arrow's conversion, with empty text as missing. Failing is slow, so a few rows are tried first."""
    if pa.types.is_string(cells.type) and pc.min(pc.binary_length(cells)).as_py() == 0:
        cells = pc.if_else(pc.equal(cells, ""), None, cells)
    try:
        cells[:100].cast(to, safe=False)
        return cells.cast(to, safe=False)
    except pa.ArrowException:
        return None


def spelled_numbers(texts: pa.Array, mark: str) -> np.ndarray:
    """The values of `texts` if `mark` is the decimal mark; NaN for those that are then no number."""
    group = "," if mark == "." else "."
    texts = pc.replace_substring(texts, "\u2212", "-")
    valid = mask_of(texts, _NUMBER.format(mark=mark, group=group, gap=_GAP))
    plain = pc.replace_substring(pc.replace_substring_regex(texts, f"[{group}]|{_GAP}", ""), mark, ".")
    return pc.if_else(valid, plain, "nan").cast(pa.float64()).to_numpy(zero_copy_only=False)


def worded_ratings(texts: pa.Array) -> np.ndarray:
    """4 for "4 stars", "4/5" or four star signs, 1 for "up" or "like" and 0 for their opposites; else NaN."""
    signs = pc.count_substring_regex(texts, "[\u2605\u2b50]").to_numpy()
    figures = spelled_numbers(pc.replace_substring_regex(texts, _STARS, r"\1"), ".")
    stars = np.where(mask_of(texts, "^[\u2605\u2606\u2b50\ufe0f]+$"), signs, figures)
    thumbs = np.select([mask_of(texts, _FOR), mask_of(texts, _AGAINST)], [1, 0], np.nan)
    return thumbs if np.isnan(stars).all() else stars  # never both: "good" is not one star


def try_numbers(table: Table, column: int) -> tuple[np.ndarray, np.ndarray]:
    """The column as float64, NaN where a cell is missing or no number, and the mask of the latter."""
    values = plain_numbers(table, column)
    if values is not None:
        return values, np.isinf(values)
    if pa.types.is_nested(table.cells(column).type):
        return np.full(len(table), np.nan), np.ones(len(table), bool)
    codes, texts = distinct_texts(table, column)
    if table.decimal:
        values = spelled_numbers(texts, table.decimal)
    else:
        point, comma = spelled_numbers(texts, "."), spelled_numbers(texts, ",")
        only_point, only_comma = (np.isnan(a) & ~np.isnan(b) for a, b in ((comma, point), (point, comma)))
        if only_point.any() == only_comma.any():
            either = (point != comma) & ~np.isnan(point) & ~np.isnan(comma)
            either &= table.commas_usual | mask_of(texts, ",")
            remedy = (
                "whose mark may be decimal or for thousands. Name the decimal mark with decimal= (--decimal)."
            )
            table.refuse(either[codes], column, remedy)
        values = np.where(only_comma | (only_comma.any() and not only_point.any()), comma, point)
    values = np.where(mask_of(texts, "^(true|false)$"), mask_of(texts, "^true$"), values)
    return values[codes], (~np.isfinite(values) & ~mask_of(texts, MISSING))[codes]


def numbers(table: Table, column: int) -> np.ndarray:
    """The column as float64, with NaN for missing cells."""
    values, bad = try_numbers(table, column)
    table.refuse(bad, column, "which is not a finite number. Mend the value, or name another column.")
    return values
