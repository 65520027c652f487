"""Match the ids in a caller's data with those of a scan."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from shieldrec.errors import InputError
from shieldrec.tables.names import RATINGS, matches

SHOWN_IDS = 3
_WHOLE = re.compile(r"(0|-?[1-9][0-9]{0,99})(\.0)?")


def positions(given: Any, ids: Any) -> np.ndarray:
    """The position of each of `given` among the distinct `ids`, or -1.

    An id matches itself or, failing that, the same id as a file or a saved detector spells it: 7, 7.0, "7"
    and "7.0" are one id, and "007" is another. Only `given` is respelled, unless `ids` holds other objects
    than numbers and text, such as UUIDs.
    """
    given, ids = as_index(given), as_index(ids)
    if isinstance(ids, pd.CategoricalIndex):
        ids = ids.categories[ids.codes]
    if ids.dtype.kind in "iu":
        return _integer_positions(given, ids)
    found = ids.get_indexer(given)
    if (found >= 0).all():
        return found
    if _kind(ids) != "text" and ids.dtype.kind != "f":
        # Only the first of the ids that are spelled alike can be named by its spelling.
        spelled = ids.map(str)
        ids = spelled.where(~spelled.duplicated(), pd.RangeIndex(len(ids)))
    spellings: tuple[Any, ...] = (_fraction,) if ids.dtype.kind == "f" else (str, _as_integer, _as_float)
    if _is_plain(ids) and _is_plain(given):  # A table of accounts may have millions of strangers.
        spellings = (str,)
    for spell in spellings:
        missing = np.flatnonzero(found < 0)
        found[missing] = ids.get_indexer([spell(one) for one in given[missing].tolist()])
    return found


def unmatched_notes(
    name: str, given: Iterable[Any], found: np.ndarray, role: str = "user"
) -> tuple[str, ...]:
    """A note on the ids in the argument `name` that `positions` has not `found`, if there are any."""
    strays = as_index(given)[found < 0].unique()
    if not len(strays):
        return ()
    shown = ", ".join(f"{one!r:.60}" for one in strays[:SHOWN_IDS].tolist())
    more = f" and {len(strays) - SHOWN_IDS:,} more" if len(strays) > SHOWN_IDS else ""
    subject = f"1 id in {name} matches" if len(strays) == 1 else f"{len(strays):,} ids in {name} match"
    return (f"{subject} no {role} of these ratings: {shown}{more}.",)


def _integer_positions(given: pd.Index, ids: pd.Index) -> np.ndarray:
    """Integers are compared in the type of `ids`: as floats, long ones would be confused."""
    if given.dtype == ids.dtype:
        return ids.get_indexer(given)
    limits = np.iinfo(getattr(ids.dtype, "numpy_dtype", ids.dtype))
    numbers = np.array([_whole(one) for one in given.tolist()], object)
    fits = np.array([one is not None and limits.min <= one <= limits.max for one in numbers], bool)
    found = np.full(len(given), -1, np.intp)
    found[fits] = ids.get_indexer(pd.Index(numbers[fits], ids.dtype))
    return found


def _is_plain(ids: pd.Index) -> bool:
    """Whether the ids are integers, or text of which none could be a float's."""
    if ids.inferred_type != "string":
        return ids.dtype.kind in "iu"
    return ".0\n" not in "\n".join([*ids.dropna().tolist(), ""])


def _whole(one: Any) -> int | None:
    if isinstance(one, float | np.floating):
        return int(one) if one.is_integer() else None
    match = _WHOLE.fullmatch(str(one))
    return int(match[1]) if match else None


def _as_integer(one: Any) -> str:
    return str(one if (number := _whole(one)) is None else number)


def _as_float(one: Any) -> str:
    return str(one) if (number := _whole(one)) is None else f"{number}.0"


def _fraction(one: Any) -> float:
    return float(one) if re.fullmatch(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?", str(one)) else np.nan


def id_column(frame: Any, role: str, name: str | None = None) -> Any:
    """The column or index level `name` of a frame, or else the one that a scan takes for `role`."""
    columns = list(frame.column_names if isinstance(frame, pa.Table) else frame.columns)
    levels = frame.index.names if isinstance(frame, pd.DataFrame) else ()
    names = columns + [level for level in levels if level is not None and level not in columns]
    if name is not None:
        found: list[Any] = [column for column in names if column == name]
    elif names[1:] and names == list(range(len(names))):  # without a header: user, item, rating, time
        found = [int(role == "item")]
    else:
        tiers = ([column for column in names if matches(str(column), tier)] for tier in RATINGS[role])
        found = next(filter(None, tiers), [])
    if len(found) != 1:
        fault = f"no single {role} column" if name is None else f"no single column {name!r}"
        raise InputError(
            f"The frame has {fault} among {names}: "
            f"call it {role!r}, or give verdict.clean its name as {role}=."
        )
    return frame[found[0]] if found[0] in columns else frame.index.get_level_values(found[0])


def as_index(ids: Any) -> pd.Index:
    if isinstance(ids, pa.ChunkedArray):
        ids = ids.to_pandas()
    elif hasattr(ids, "to_arrow"):  # polars: through Arrow, which makes no Python object per row
        ids = ids.to_pandas(use_pyarrow_extension_array=ids.dtype.to_python() is str)
    if not hasattr(ids, "__array__"):
        ids = list(ids)
        if len(set(map(type, ids))) > 1:  # One float among them would round the long integers.
            return pd.Index(ids, object, tupleize_cols=False)
    return pd.Index(ids, copy=False, tupleize_cols=False)


def among(ids: pd.Index, chosen: Any) -> np.ndarray:
    """Which of `ids` equal one of `chosen`, in no other spelling. Either may repeat ids."""
    # `isin` compares signed with unsigned integers as floats, which confuses long ids.
    return pd.Index(chosen).unique().get_indexer(ids) >= 0


def check_types(role: str, given: pd.Index, scanned: pd.Index) -> None:
    """Refuse data whose ids are of another kind than the scan's: 7 may be a row number, or once was "007"."""
    kinds = _kind(given), _kind(scanned)
    if None not in kinds and kinds[0] != kinds[1]:
        raise InputError(
            f"The {role} ids given are {kinds[0]}, such as {given[:1].tolist()[0]!r}, but those scanned are "
            f"{kinds[1]}, such as {scanned[:1].tolist()[0]!r}. Convert them, or scan the data that you "
            "clean. Ids read from a file are text: with pandas.read_csv, pass dtype=str for the id columns."
        )


def _kind(ids: pd.Index) -> str | None:
    ids = getattr(ids, "categories", ids)
    kind = pd.api.types.infer_dtype(ids if ids.dtype == object else ids[:1].astype(object))
    if kind in ("integer", "floating", "mixed-integer-float", "decimal"):
        return "numbers"
    if kind in ("empty", "mixed-integer"):
        return None
    return {"string": "text", "bytes": "bytes"}.get(kind, "objects")
