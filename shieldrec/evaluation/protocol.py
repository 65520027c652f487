"""The attack protocol: split first, inject into the training part, train, and ask the genuine users.

train, test = split(ratings)
before = train_model(surprise.SVD(), train)
after = train_model(surprise.SVD(), poisoned, verdict)   # `poisoned` is `train` with fakes injected
accuracy(after, train, test)["mae"], reach(after, train, target)
"""

from __future__ import annotations

from collections.abc import Hashable

import numpy as np
import pandas as pd

from shieldrec.errors import InputError
from shieldrec.evaluation import metrics
from shieldrec.evaluation.models import Trained
from shieldrec.ratings import Ratings


def split(ratings: Ratings, test_share: float = 0.2, seed: int = 0) -> tuple[Ratings, Ratings]:
    """Training and test ratings, drawn at random, each in their first order."""
    return _first_tested(ratings, np.random.default_rng(seed).permutation(len(ratings)), test_share)


def split_by_time(ratings: Ratings, test_share: float = 0.2, seed: int = 0) -> tuple[Ratings, Ratings]:
    """The earlier ratings, and the latest `test_share`. `seed` orders ratings of equal time."""
    return _first_tested(ratings, _from_the_end(ratings, seed), test_share)


def leave_last_out(ratings: Ratings, seed: int = 0) -> tuple[Ratings, Ratings]:
    """Each user's last rating is tested, unless it is their only one. `seed` orders ratings of equal time.

    In a log without times, a user's rows are taken to stand in the order rated.
    """
    recency = np.arange(len(ratings))[::-1] if ratings.times is None else _from_the_end(ratings, seed)
    by_user = pd.Series(recency).groupby(ratings.users)
    test = ((by_user.transform("min") == recency) & (by_user.transform("size") > 1)).to_numpy()
    if not test.any():
        raise InputError("No user has two ratings, so there is no last one to leave out: give another split.")
    return ratings.take(~test), ratings.take(test)


def _from_the_end(ratings: Ratings, seed: int) -> np.ndarray:
    """Each row's place in time, from 0 for the latest. Rows without a time come last."""
    if ratings.times is None:
        raise InputError("A log without times cannot be split by time: give another split.")
    return np.lexsort((np.random.default_rng(seed).random(len(ratings)), -ratings.times)).argsort()


def _first_tested(ratings: Ratings, places: np.ndarray, test_share: float) -> tuple[Ratings, Ratings]:
    size = round(test_share * len(ratings))
    if not 0 < size < len(ratings):
        raise InputError(
            f"test_share is {test_share!r}, which leaves one part of {len(ratings):,} ratings empty: "
            "give a share between 0 and 1."
        )
    return ratings.take(places >= size), ratings.take(places < size)


def draw_users(ratings: Ratings, count: int, seed: int) -> np.ndarray:
    """For each user, whether they are among `count` drawn at random."""
    return np.random.default_rng(seed).permutation(ratings.n_users) < count


def fold(ratings: Ratings, number: int, folds: int = 5, seed: int = 0) -> tuple[Ratings, Ratings]:
    """Training and test ratings of fold `number`, from 0. One seed's folds test each rating once."""
    if not 0 <= number < folds or not 2 <= folds <= len(ratings):
        raise InputError(f"There is no fold {number} of {folds}: give from 2 to {len(ratings):,} folds.")
    test = np.random.default_rng(seed).permutation(len(ratings)) % folds == number
    return ratings.take(~test), ratings.take(test)


def hold_out_users(ratings: Ratings, count: int = 50, seed: int = 0) -> tuple[Ratings, Ratings]:
    """Everyone else's ratings, and those of `count` users who span the range of profile lengths.

    As in the paper, the test users mirror the population: one is drawn from each band of activity.
    """
    if not 0 < count < ratings.n_users:
        raise InputError(f"Cannot hold out {count} of {ratings.n_users:,} users: give a count in between.")
    rng = np.random.default_rng(seed)
    by_length = np.lexsort((rng.random(ratings.n_users), np.bincount(ratings.users)))
    held = np.isin(ratings.users, [rng.choice(band) for band in np.array_split(by_length, count)])
    return ratings.take(~held), ratings.take(held)


def rates(ratings: Ratings, item: Hashable) -> np.ndarray:
    """Which rows are ratings of `item`."""
    return ratings.items == ratings.item_ids.get_indexer([item])[0]


def audience(genuine: Ratings, target: Hashable) -> pd.Index:
    """The users of `genuine` who have not rated `target`, and so could be recommended it."""
    return genuine.user_ids.delete(genuine.users[rates(genuine, target)])


def reach(model: Trained, genuine: Ratings, target: Hashable, n: int = 10) -> float:
    """The hit ratio of `target` in the model's top `n`, over its audience among the users of `genuine`."""
    users = audience(genuine, target)
    return metrics.hit_ratio(model.recommend(users, n), users, target, n)


def with_fallback(predicted: np.ndarray, users: pd.Index, history: Ratings) -> np.ndarray:
    """`predicted`, with the user's mean in `history`, or else the global mean, for each NaN."""
    assert history.values is not None
    means = np.bincount(history.users, history.values) / np.bincount(history.users)
    means = np.append(means, history.values.mean())[history.user_ids.get_indexer(users)]
    return np.where(np.isnan(predicted), means, predicted)


def accuracy(model: Trained, train: Ratings, test: Ratings) -> dict[str, float]:
    """MAE, RMSE and coverage on `test`. No model gains by silence: the user's mean stands in for it.

    There are none for clicks, or for a model that only ranks.
    """
    if test.values is None or test.scale is None or model.predict is None:
        return {}
    users = test.user_ids[test.users]
    opinions = model.predict(users, test.item_ids[test.items])
    predicted = with_fallback(opinions, users, train)
    return {
        "mae": metrics.mae(test.values, predicted),
        "rmse": metrics.rmse(test.values, predicted),
        "coverage": metrics.coverage(opinions),
    }
