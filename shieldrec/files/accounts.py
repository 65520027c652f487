"""Tables of accounts: when each was created, and the keys that it may share with others."""

import os
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Unpack

import numpy as np
import pandas as pd
import pyarrow as pa

from shieldrec.errors import InputError
from shieldrec.files.formats import open_table
from shieldrec.files.source import Source
from shieldrec.tables.columns import Column, how_to_name, listing, named_columns, spare_columns
from shieldrec.tables.frames import with_named_levels
from shieldrec.tables.ids import distinct_texts, id_codes, mask_of
from shieldrec.tables.names import ITEM, LABEL, USER, Vocabulary, matches
from shieldrec.tables.numbers import MISSING
from shieldrec.tables.table import Form, Table
from shieldrec.tables.times import times

_OPENED = "(created?|creation|regist(ered|ration|er)|sign(ed)?up|join(ed)?|opened|enrolled)"
_WHEN = "(at|on|date|time|datetime|timestamp|ts)"
ACCOUNTS: Vocabulary = {
    "user": (*USER[:3], "id", USER[3]),
    "created": (
        "created",
        f"(account|user|customer)?({_OPENED}{_WHEN}?|(date|time)(of)?{_OPENED})(utc|gmt|ms)?",
        f"(member|customer|user)?since firstseen{_WHEN}?",
    ),
}
# Keys that strangers share as a matter of course, and those that belong to one person or household.
ADDRESS = (
    "(user|client|remote|last|first|login|signup|registration|hashed)*ip(v[46])?(addr(ess)?)?(hash|id)? "
    "(?!e?mail|mac|wallet).*(addr(ess)?|subnet|network)(hash|id)?"
)
PERSONAL = (
    "(user|hashed)?(device|payment|(credit)?card|cookie|phone|e?mail|browser(?=id|fi)|fingerprint|iban|imei)"
    "(id|hash|key|token|fingerprint|number)?"
)
# What describes an account or one of its ratings, however rare its values are.
DESCRIPTIONS = " ".join(
    [
        *ITEM,
        *LABEL,
        "(unnamed0|index|level0) rating stars? score event(type)? age",
        ".*(country|region|city|state|zip|postcode|lang|language|locale|zone|agent|referr?er|coupon).*",
        ".*(time|date|timestamp|count|total).* (num|number)(of)?.* .*(edat|login|seen)",
    ]
)
PLACEHOLDER = r"^(0+|-1|unknown|undefined|n\.a\.|\(not set\)|0\.0\.0\.0|127\.0\.0\.1|::1?|[0:-]{11,})$"
# A column of another name holds keys if this share of its accounts have no value that a crowd has.
CROWD, LEAST_APART = 10, 0.5


class Keys(NamedTuple):
    """Account `owners[i]` holds the value coded `values[i]`; no pair is repeated. `column` is its position in
    the table. `address` says that the values are of a place or a network, which strangers share."""

    name: str
    column: int
    address: bool
    owners: np.ndarray
    values: np.ndarray


@dataclass(frozen=True, eq=False)
class AccountTable:
    """`created` has seconds since 1970 for each of `user_ids`, or NaN. Of the `keys`, only who shares
    which is kept, and not their text."""

    user_ids: pd.Index
    created: np.ndarray
    keys: tuple[Keys, ...] = field(repr=False)
    notes: tuple[str, ...]


def read_accounts(
    path: Source,
    *,
    user: Column = None,
    created: Column = None,
    time_format: str | None = None,
    **form: Unpack[Form],
) -> AccountTable:
    """Read a table of `user`, `created` and any keys that accounts may share, such as `device` or `ip`.

    An account may have several rows, and was created at the earliest of their times. Columns that describe
    accounts rather than identify them, such as a country, are left out. `notes` says which.
    """
    return to_accounts(open_table(path, ACCOUNTS, **form), user, created, time_format)


def as_accounts(data: Any) -> AccountTable:
    """Take an `AccountTable`, a path, or a pandas, polars, Arrow or Dask frame."""
    if isinstance(data, AccountTable):
        return data
    if isinstance(data, str | os.PathLike):
        return read_accounts(os.fspath(data))
    frame = data.compute() if hasattr(data, "npartitions") else data
    frame = frame.to_pandas() if hasattr(frame, "to_pandas") else frame
    if not isinstance(frame, pd.DataFrame):
        raise InputError(
            f"accounts is a {type(data).__name__}: give a path, or a frame of user, created and any keys."
        )
    table = Table.of_frame("accounts", with_named_levels(frame), lambda row: f"row {frame.index[row]}")
    if not len(table):
        raise table.error("there are no rows. Give at least one account, or leave accounts out.")
    return to_accounts(table)


def to_accounts(
    table: Table, user: Column = None, created: Column = None, time_format: str | None = None
) -> AccountTable:
    if not table.names and user is None:
        raise table.error("there is no header. Name the columns: user, created, and keys such as device.")
    found = named_columns(table, ACCOUNTS, {"user": user, "created": created})
    if "user" not in found:
        raise table.error(f"found no user column among {listing(table)}. {how_to_name('user')}")
    owners, user_ids = id_codes(table, found["user"], may_be_blank=True)
    opened = np.full(len(user_ids) + 1, np.nan)  # the last place takes the rows without a user
    if "created" in found:
        seconds = times(table, found["created"], time_format)
        np.fmin.at(opened, owners, np.where(seconds > 0, seconds, np.nan))  # 0 stands for "unknown"
    spare = {at: _keys(table, at, owners) for at in spare_columns(table, found)}
    keys = {table.title(at): column for at, column in spare.items() if column}
    used = [f"{role} from {table.title(at)}" for role, at in found.items()]
    used += [f"keys from {' and '.join(keys)}"] if keys else []
    unused = ", ".join(table.title(at) for at, column in spare.items() if not column)
    note = f"Read {len(user_ids):,} accounts: took {', '.join(used)}."
    note += f" Neither a creation time nor a key: {unused}." if unused else ""
    return AccountTable(user_ids, opened[:-1], tuple(keys.values()), (note, *table.notes))


def _keys(table: Table, column: int, owners: np.ndarray) -> Keys | None:
    """None if the column holds no keys."""
    name = table.names[column] if table.names else table.title(column)
    address = matches(name, ADDRESS)
    named = address or matches(name, PERSONAL)
    if not named and matches(name, DESCRIPTIONS):
        return None
    kind = table.cells(column).type
    if not named and (pa.types.is_nested(kind) or pa.types.is_temporal(kind) or pa.types.is_binary(kind)):
        return None
    codes, texts = distinct_texts(table, column)
    known = ~mask_of(texts, f"{MISSING}|{PLACEHOLDER}")[codes] & (owners >= 0)
    holders, values = np.divmod(pd.unique(owners[known] * np.int64(len(texts)) + codes[known]), len(texts))
    in_crowd = np.bincount(holders, np.bincount(values)[values] >= CROWD)[np.bincount(holders) > 0]
    if not len(values) or (not named and np.mean(in_crowd == 0) < LEAST_APART):
        return None
    return Keys(name, column, address, holders, values)
