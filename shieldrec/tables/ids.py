"""Columns of ids and other text."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from shieldrec.tables.table import Table

ROUNDED = "an id that was rounded as a floating-point number. Export the ids as text or integers."


def distinct_texts(table: Table, column: int) -> tuple[np.ndarray, pa.Array]:
    """Each row's position among the column's distinct cells, and those as text without their padding.

    Working on distinct cells keeps the careful paths cheap. A missing cell is the empty text.
    """
    cells = table.cells(column)
    try:
        encoded = pc.dictionary_encode(cells, null_encoding="encode")
        texts = encoded.chunks[-1].dictionary
        if pa.types.is_floating(texts.type) and pc.all(pc.equal(texts, pc.floor(texts))).as_py():
            texts = texts.cast(pa.int64(), safe=False)  # integers that a gap turned into floats
        texts = texts.cast(pa.string()).fill_null("")
    except pa.ArrowException:
        raise table.error(f"{table.title(column)} holds {cells.type}. Give plain text or numbers.") from None
    codes = np.concatenate([chunk.indices.to_numpy() for chunk in encoded.chunks])
    trimmed = pc.utf8_trim_whitespace(texts)
    if not trimmed.equals(texts):  # a parser leaves the quotation marks on a field that starts with a space
        trimmed = pc.utf8_trim_whitespace(pc.replace_substring_regex(texts, r'^\s+"(.*)"\s*$', r"\1"))
        merged = trimmed.dictionary_encode()
        codes, trimmed = merged.indices.to_numpy()[codes], merged.dictionary
    return codes, trimmed


def mask_of(texts: pa.Array, pattern: str) -> np.ndarray:
    return pc.match_substring_regex(texts, pattern, ignore_case=True).to_numpy(zero_copy_only=False)


def id_codes(
    table: Table, column: int, may_be_blank: bool = False, remedy: str = ""
) -> tuple[np.ndarray, pd.Index]:
    """Each row's int32 position among the distinct ids, and those ids, in order of first appearance.

    With `may_be_blank`, a row that has no id gets -1.
    """
    cells = table.columns[column]
    codes, distinct = (
        _frame_ids(table, column, cells) if isinstance(cells, pd.Series) else _text_ids(table, column)
    )
    if not may_be_blank:
        table.refuse(codes < 0, column, f"where an id is needed. Fill it in.{remedy}")
    return codes, distinct


def _text_ids(table: Table, column: int) -> tuple[np.ndarray, pd.Index]:
    _refuse_rounded(table, column)
    codes, texts = distinct_texts(table, column)
    if (rounded := mask_of(texts, r"^\d[.,]\d+e\+(1[1-9]|[2-9]\d)$")).any():
        table.refuse(rounded[codes], column, ROUNDED)
    _note_lookalikes(table, column, texts)
    if (blank := pc.index(texts, "").as_py()) >= 0:
        codes, texts = (
            np.where(codes == blank, -1, codes - (codes > blank)),
            texts.filter(pc.not_equal(texts, "")),
        )
    return codes, pd.Index(texts.to_numpy(zero_copy_only=False))


def _note_lookalikes(table: Table, column: int, texts: pa.Array) -> None:
    """Ids are keys, so two spellings are two ids, but one of them may be a slip."""
    if not pc.all(pc.ascii_is_decimal(texts)).as_py():
        plain, content = pc.utf8_lower(texts), bytes(texts.buffers()[2] or b"")
        if b"." in content or not content.isascii():
            plain = pc.replace_substring_regex(pc.utf8_lower(pc.utf8_normalize(plain, "NFKD")), r"\.0*$", "")
            plain = pc.replace_substring_regex(plain, r"""[\p{Pd}\p{Pi}\p{Pf}'"]""", "'")  # curly marks
        if not plain.equals(texts) and len((groups := plain.dictionary_encode()).dictionary) < len(texts):
            alike = texts.filter(groups.indices.to_numpy() == np.bincount(groups.indices).argmax())
            pair = " and ".join(ascii(text[:60]) for text in alike[:2].to_pylist())
            table.notes.append(
                f"Ids in {table.title(column)} that look alike, such as {pair}, are kept apart."
            )


def ids(table: Table, column: int, may_be_blank: bool = False) -> pd.Index:
    codes, distinct = id_codes(table, column, may_be_blank)
    return (distinct.insert(len(distinct), np.nan) if may_be_blank else distinct)[codes]


def _frame_ids(table: Table, column: int, cells: pd.Series) -> tuple[np.ndarray, pd.Index]:
    try:
        codes, distinct = pd.factorize(cells)
    except TypeError as error:
        raise table.error(
            f"{table.title(column)} cannot serve as ids ({error}). Give text or numbers."
        ) from None
    if isinstance(distinct, pd.CategoricalIndex):
        distinct = distinct.categories[distinct.codes]
    if distinct.dtype.kind == "f":
        _refuse_rounded(table, column)
    return codes.astype(np.int32), distinct


def _refuse_rounded(table: Table, column: int) -> None:
    cells = table.cells(column)
    if pa.types.is_floating(cells.type):
        values = cells.to_numpy()
        table.refuse(np.abs(values) >= 2.0 ** (np.finfo(values.dtype).nmant + 1), column, ROUNDED)
