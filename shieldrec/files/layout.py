"""Work out the separator, the header and the title lines of a text table from its first lines."""

import csv
import io
import re
from _csv import Reader
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from string import digits

from shieldrec.errors import InputError
from shieldrec.tables.names import Vocabulary, roles_named
from shieldrec.tables.table import Form

SEPARATORS = ("::", "\t", ";", ",", "|", " ")
UNIT = "\x1f"  # stands in for a separator of several characters, which the parsers do not take
SAMPLE_ROWS = 200
TITLE_ROWS = 30
ROW_BYTES = 2**22

_FIGURES = re.compile(r"\s*[-+]?[.,]?\d[-+\d.,:/ eETZ]*").fullmatch
_COMMENT = re.compile(r"[#%]($|[\s#%])").match
_SPACED_DECIMALS = re.compile(r"\s*[^\s,]+\s+[^\s,]+(\s+([^\s,]+|[-+]?\d+,\d+))+\s*").fullmatch
_SPARE_SPACES = re.compile(rb'("[^"\r\n]*")|(?<![^\r\n ]) +| +(?![^\r\n])')


@dataclass(frozen=True)
class Layout:
    """The data begins after `skip` lines, in rows of `width` fields. `titles` of those are not the header."""

    separator: str
    width: int
    heading: list[str] | None
    skip: int
    titles: int
    regular_rows: int
    roles_named: int


def single_separator(data: bytes, separator: str) -> tuple[bytes, str]:
    """The same table with one character between fields, and that character."""
    if len(separator.encode()) > 1:
        return data.replace(separator.encode(), UNIT.encode()), UNIT
    if separator == " ":
        data = data.replace(b"\t", b" ").strip(b" ")
        if any(spare in data for spare in (b"  ", b"\n ", b" \n", b"\r ", b" \r")):
            data = _SPARE_SPACES.sub(rb"\1", data)
    return data, separator


def split_rows(text: str, delimiter: str, quoted: bool, strict: bool = False) -> Reader:
    csv.field_size_limit(max(csv.field_size_limit(), ROW_BYTES))
    quote = '"' if quoted and delimiter != UNIT else "\0"  # no text holds NUL, so that is no quoting
    return csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, quotechar=quote, strict=strict)


def find_layout(data: bytes, vocabulary: Vocabulary, form: Form) -> Layout | None:
    """Of the separators that split most rows alike, the one that finds a header, or else the most columns."""
    separator, header, quoted = form.get("separator"), form.get("header"), form.get("quoted")
    if separator is not None and (not separator or set(separator) & set('\r\n"\0')):
        raise InputError(f"separator is {separator!r}: give the text between two fields, such as ';'.")
    head = b"".join(data[: 2**20].splitlines(keepends=True)[: 5 * SAMPLE_ROWS])
    candidates = [separator] if separator else [mark for mark in SEPARATORS if _may_separate(mark, head)]
    readings = [(mark, quoted is not False) for mark in candidates]
    readings += [("\t", False)] * (quoted is None and "\t" in candidates)  # a stray " may hide the other rows
    layouts = [found for way in readings if (found := _layout_with(*way, head, vocabulary, header))]
    most = max((layout.regular_rows for layout in layouts), default=0)
    return max(
        (layout for layout in layouts if layout.regular_rows >= 0.6 * most or layout.roles_named >= 3),
        key=lambda layout: (
            layout.regular_rows >= 0.3 * most,
            layout.roles_named,
            layout.separator != " ",
            layout.regular_rows >= 0.9 * most,
            layout.width,
        ),
        default=None,
    )


def _may_separate(mark: str, head: bytes) -> bool:
    if mark == ",":
        lines = [line for line in head.decode(errors="ignore").splitlines() if "," in line]
        return not all(_SPACED_DECIMALS(line[:500]) for line in lines)
    return mark.encode() in head or (mark == " " and b"\t" in head)


def _layout_with(
    separator: str, quoted: bool, head: bytes, vocabulary: Vocabulary, header: bool | None
) -> Layout | None:
    head, delimiter = single_separator(head, separator)
    reader = split_rows(head.decode(errors="ignore"), delimiter, quoted)
    rows: list[list[str]] = []
    written, starts, ends, line = [], [], [], 0
    with suppress(csv.Error):  # the whole file's parser will say what is wrong
        for cells in reader:
            if _filled(cells):
                rows.append([cell.strip() for cell in cells])
                written.append(cells)
                starts.append(line)
                ends.append(reader.line_num)
            line = reader.line_num
            if len(rows) == SAMPLE_ROWS:
                break
    widths = Counter(len(row) for row in reversed(rows) if len(row) > 1 and not _COMMENT(row[0]))
    if not widths:
        return None
    width, regular = widths.most_common(1)[0]
    named = [_header_strength(rows, at, width, vocabulary) for at in range(min(len(rows), TITLE_ROWS))]
    first = next((at for at, row in enumerate(rows) if not _is_title(row, width)), 0)
    best = named.index(max(named))
    # One usual name is enough if it leads the row just above the data. Elsewhere it may be a value: "fake".
    leads = (
        first - best in (0, 1)
        and roles_named(rows[best][:1], vocabulary)
        and not any(map(_FIGURES, rows[best]))
    )
    if header is not False and (named[best] >= 2 or (named[best] and leads)):
        first, header = best, True
    elif header is None:
        header = _is_unknown_header(rows[first], rows[first + 1 :])
    if not header:
        return Layout(separator, width, None, starts[first], first, regular, 0)
    if max(named) >= 2:  # a value of many lines must not make another separator look more regular
        regular = min(regular + sum(ends) - sum(starts) - len(rows), SAMPLE_ROWS)
    marked = _COMMENT(rows[first][0]) and not rows[first][0].strip("#% ") and len(rows[first]) > width
    return Layout(separator, width, written[first][bool(marked) :], ends[first], first, regular, max(named))


def _filled(cells: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _header_strength(rows: list[list[str]], at: int, width: int, vocabulary: Vocabulary) -> int:
    row = rows[at]
    if abs(len(row) - width) > 1 or _filled(row) < 2 or _is_data(row):
        return 0
    # user1 above user2 is an id, not a name.
    stems = {cell.rstrip(digits) for below in rows[at + 1 : at + 2] for cell in below}
    names = [cell for cell in row if cell == cell.rstrip(digits) or cell.rstrip(digits) not in stems]
    return roles_named([name for name in names if not re.search(r"[,;|\t]", name)], vocabulary)


def _is_data(row: list[str]) -> bool:
    return bool(_FIGURES(row[0])) or 2 * sum(bool(_FIGURES(cell)) for cell in row) >= _filled(row)


def _is_title(row: list[str], width: int) -> bool:
    """A damaged first row is no title: it must be reported, not passed over."""
    return bool(_COMMENT(row[0])) or ((len(row) != width or _filled(row) < 2) and not _is_data(row))


def _is_unknown_header(row: list[str], below: list[list[str]]) -> bool:
    """Words alone, over a column of figures."""
    if not below or any(map(_FIGURES, row)):
        return False
    return any(
        cell and 2 * sum(len(other) > at and bool(_FIGURES(other[at])) for other in below) > len(below)
        for at, cell in enumerate(row)
    )
