"""Honest enthusiasm, made from a real log's own users and ratings, for the shield to leave alone."""

import numpy as np
import pandas as pd
from numpy.random import Generator

from shieldrec import Ratings

DAY = 86400


def moved_release(log: pd.DataFrame, rng: Generator) -> pd.DataFrame:
    """One of the best liked items gets all its real ratings in the last three days."""
    rush = log["item"] == _beloved(log, rng)
    return log.assign(timestamp=np.where(rush, _last_days(log, 3, len(log), rng), log["timestamp"]))


def new_release(log: pd.DataFrame, rng: Generator) -> pd.DataFrame:
    """A tenth of the users, of any taste, rate a new item in three days as a best liked one was rated."""
    users = rng.choice(log["user"].unique(), log["user"].nunique() // 10, replace=False)
    praise = rng.choice(log.loc[log["item"] == _beloved(log, rng), "rating"], len(users))
    return _with(log, users, "new release", praise, _last_days(log, 3, len(users), rng))


def cult_item(log: pd.DataFrame, rng: Generator) -> pd.DataFrame:
    """A little-rated item keeps only its real fans, and most of them give it the top rating."""
    counts = log["item"].value_counts().sort_index()
    cult = log["item"] == rng.choice(counts.index[counts.between(25, 60)])
    top = log["rating"].max()
    raised = np.minimum(log["rating"] + top - log.loc[cult, "rating"].quantile(0.4), top)
    return log.assign(rating=np.where(cult, raised, log["rating"]))[~cult | (raised >= top - 1)]


def cult_following(log: pd.DataFrame, rng: Generator) -> pd.DataFrame:
    """The 3% of the users closest in taste to one of them adore a new item, each in their own time."""
    return _adored(log, _kindred(log, 3, rng), "cult item", rng)


def cult_series(log: pd.DataFrame, rng: Generator) -> pd.DataFrame:
    """The closest 2% adore each of six new items, as a campaign's accounts would their camouflage."""
    users = _kindred(log, 2, rng)
    for episode in range(6):
        log = _adored(log, users[rng.random(len(users)) < 0.9], f"episode {episode}", rng)
    return log


def newcomers(log: pd.DataFrame, rng: Generator) -> pd.DataFrame:
    """A tenth of the users arrive in the last week, and give the 40 ratings that they began with."""
    users = rng.choice(log["user"].unique(), log["user"].nunique() // 10, replace=False)
    by_user = log.groupby("user")["timestamp"]
    arrival = log["user"].map(pd.Series(_last_days(log, 7, len(users), rng), users))
    moved = (log["timestamp"] - by_user.transform("min") + arrival).fillna(log["timestamp"])
    return log.assign(timestamp=moved)[arrival.isna() | (by_user.rank(method="first") <= 40)]


def most_ratings(log: pd.DataFrame, rng: Generator) -> pd.DataFrame:
    return log.sample(frac=0.8, random_state=rng)


def half_the_users(log: pd.DataFrame, rng: Generator) -> pd.DataFrame:
    return log[log["user"].isin(log["user"].drop_duplicates().sample(frac=0.5, random_state=rng))]


SAMPLES = (most_ratings, half_the_users)
SCENES = (moved_release, new_release, cult_item, cult_following, cult_series, newcomers)


def _beloved(log: pd.DataFrame, rng: Generator) -> str:
    items = log.groupby("item")["rating"].agg(["mean", "size"])
    return rng.choice(items[items["size"] >= 40].nlargest(10, "mean").index)


def _kindred(log: pd.DataFrame, percent: int, rng: Generator) -> pd.Index:
    ratings = Ratings.from_frame(log)
    rated = ratings.to_matrix().sign()
    closeness = (rated @ rated[rng.integers(ratings.n_users)].T).toarray()[:, 0] / np.sqrt(rated.getnnz(1))
    return ratings.user_ids[np.argsort(-closeness)[: ratings.n_users * percent // 100]]


def _adored(log: pd.DataFrame, users: pd.Index, item: str, rng: Generator) -> pd.DataFrame:
    praise = log["rating"].max() - (rng.random(len(users)) < 0.2)
    return _with(log, users, item, praise, log.groupby("user")["timestamp"].max()[users].to_numpy())


def _last_days(log: pd.DataFrame, days: int, count: int, rng: Generator) -> np.ndarray:
    return log["timestamp"].max() - rng.integers(days * DAY, size=count)


def _with(
    log: pd.DataFrame, users: np.ndarray, item: str, values: np.ndarray, times: np.ndarray
) -> pd.DataFrame:
    added = pd.DataFrame({"user": users, "item": item, "rating": values, "timestamp": times})
    return pd.concat([log, added], ignore_index=True)
