"""The two lists that a site shows to everybody. They need no training, and rank the whole catalogue."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from shieldrec.ranking import shrunk_means
from shieldrec.ratings import Ratings


@dataclass(frozen=True)
class TopRated:
    """Items by their shrunk mean rating or, on clicks, by their number of users."""

    def scores(self, ratings: Ratings, genuine: Ratings) -> pd.Series:
        raters = np.bincount(ratings.items)
        if ratings.scale is None:
            return pd.Series(raters, ratings.item_ids)
        return pd.Series(shrunk_means(raters, np.bincount(ratings.items, ratings.values)), ratings.item_ids)


@dataclass(frozen=True)
class AlsoBought:
    """The other items by the number of users whom they share with the `genuine` log's bestseller."""

    def scores(self, ratings: Ratings, genuine: Ratings) -> pd.Series:
        bestseller = genuine.item_ids[np.bincount(genuine.items).argmax()]
        holds = (ratings.item_ids == bestseller)[ratings.items]
        shared = np.isin(ratings.users, ratings.users[holds]) & ~holds
        return pd.Series(np.bincount(ratings.items, shared), ratings.item_ids)


Shelf = TopRated | AlsoBought


def places(scores: pd.Series, items: tuple[Hashable, ...]) -> pd.Series:
    """The rank of each of `items`, from 1. Ties share their mean rank, and an unscored item comes last."""
    return scores.rank(ascending=False).reindex(list(items), fill_value=len(scores) + 1)
