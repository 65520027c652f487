"""A table of accounts, aligned with the users of a log."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from shieldrec.errors import InputError
from shieldrec.files.accounts import as_accounts
from shieldrec.matching import positions

MOST_KEYS = 4  # of one account in one column
MOST_HOLDERS = 0.45  # of the users: a key that more have is a default


@dataclass(frozen=True, eq=False)
class Identities:
    """A row per user of the log. `created` is NaN where unknown. `keys` holds the codes of the keys that the
    user shares with others, and -1 in the places left. `columns` has a row per code: the `name` of the key's
    column, whether that is an `address`, and its number of `holders`."""

    created: np.ndarray
    keys: np.ndarray
    columns: pd.DataFrame
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, accounts: Any, users: pd.Index) -> Identities:
        created, keys = np.full(len(users) + 1, np.nan), [np.zeros((len(users), 0), np.int32)]
        columns = [pd.DataFrame({"name": "", "address": False, "holders": np.zeros(0, int)})]
        if accounts is None:
            return cls(created[:-1], keys[0], columns[0])
        table = as_accounts(accounts)
        places = positions(table.user_ids, users)
        if (places < 0).all():
            raise InputError(
                f"No id in accounts is a user of these ratings: accounts has {table.user_ids[:1].tolist()}, "
                f"and the ratings have {users[:1].tolist()}. Give the same ids in both."
            )
        np.fmin.at(created, places, table.created)  # the last place takes the ids that match nobody
        for name, _, address, owners, values in table.keys:
            codes, holders = _shared(places[owners], values, len(users))
            keys.append(np.where(codes < 0, -1, codes + sum(map(len, columns))).astype(np.int32))
            columns.append(pd.DataFrame({"name": name, "address": address, "holders": holders}))
        lacking = len(users) - len(pd.unique(places[places >= 0]))
        notes = (f"Users without a row in accounts: {lacking:,} of {len(users):,}.",) if lacking else ()
        return cls(created[:-1], np.hstack(keys), pd.concat(columns, ignore_index=True), notes)


def _shared(owners: np.ndarray, values: np.ndarray, users: int) -> tuple[np.ndarray, np.ndarray]:
    """A row per user with the codes of their `MOST_KEYS` most shared values, and each code's holders.

    Values are told apart by who holds them, so neither their text nor the order of the rows plays a part, and
    those that the very same users hold are one.
    """
    owners, values = owners[owners >= 0], values[owners >= 0]
    holders = np.bincount(values)[values]
    shared = (holders > 1) & (holders <= MOST_HOLDERS * users)
    signatures = np.zeros(values.max(initial=0) + 1, np.uint64)
    np.add.at(signatures, values[shared], pd.util.hash_array(owners[shared]))
    pairs = pd.DataFrame({"owner": owners, "holders": holders, "key": signatures[values]})[shared]
    pairs = pairs.drop_duplicates().sort_values(["holders", "key"], ascending=False)
    pairs = pairs.assign(place=pairs.groupby("owner").cumcount())
    pairs = pairs[pairs["place"] < MOST_KEYS]
    codes = np.full((users, pairs["place"].to_numpy().max(initial=-1) + 1), -1)
    codes[pairs["owner"], pairs["place"]] = pd.factorize(pairs["key"])[0]
    return codes, np.bincount(codes[codes >= 0])
