"""Find a log's rows by user, by item, and by keys that stay the same from one export to the next."""

from __future__ import annotations

from functools import cached_property

import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix

from shieldrec.ratings import Ratings
from shieldrec.signals.timelines import id_keys

MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)  # odd, so that the product loses no bit
NO_KEYS = np.zeros(0, np.uint64)


class Rows:
    """A user's key is the hash of their id's text, and a rating's is `MULTIPLIER` * user's + item's, modulo
    2^64. `find` answers only for the `remembered` keys, which spares an index of the whole log."""

    def __init__(self, ratings: Ratings, remembered: np.ndarray = NO_KEYS) -> None:
        self.ratings, self.user_keys = ratings, id_keys(ratings.user_ids)
        self.keys = (self.user_keys * MULTIPLIER)[ratings.users] + id_keys(ratings.item_ids)[ratings.items]
        found = np.flatnonzero(pd.Series(self.keys, copy=False).isin(remembered))
        self._remembered = pd.Series(found, self.keys[found])

    def find(self, keys: np.ndarray) -> np.ndarray:
        """The rows of those ratings' keys that are in this log."""
        places = self._remembered.index.get_indexer_for(keys)
        return self._remembered.to_numpy()[places[places >= 0]]

    def find_users(self, keys: np.ndarray) -> np.ndarray:
        """The codes of those users' keys that are in this log."""
        codes = self._users.get_indexer_for(keys)
        return codes[codes >= 0]

    def of_users(self, codes: np.ndarray) -> np.ndarray:
        return self._by_user[codes].indices

    def of_items(self, codes: np.ndarray | list[int]) -> np.ndarray:
        return self._by_item[codes].indices

    def authors(self, rows: np.ndarray) -> np.ndarray:
        return self.ratings.users[rows]

    @cached_property
    def _users(self) -> pd.Index:
        return pd.Index(self.user_keys)

    @cached_property
    def _by_user(self) -> csr_matrix:
        return _grouped(self.ratings.users)

    @cached_property
    def _by_item(self) -> csr_matrix:
        return _grouped(self.ratings.items)


def union(arrays: list[np.ndarray], kind: type = np.intp) -> np.ndarray:
    """The distinct values of any number of arrays, sorted."""
    return np.unique(np.concatenate([np.zeros(0, kind), *arrays]))


def _grouped(codes: np.ndarray) -> csr_matrix:
    return csr_matrix((np.ones(len(codes), bool), (codes, np.arange(len(codes)))))
