"""The defences of disguise.toml: boosted trees that learn from labels, by times or profiles alone."""

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from scipy.sparse.linalg import svds
from sklearn.preprocessing import normalize


def by_times(ratings, labels):
    return _scores(time_features(ratings), ratings, labels)


def by_profiles(ratings, labels):
    return _scores(profile_features(ratings), ratings, labels)


def time_features(log):
    frame = pd.DataFrame({"user": log.users, "time": log.times}).sort_values(["user", "time"])
    gaps = frame.groupby("user")["time"].diff()
    users = frame.assign(
        gap=np.log1p(gaps), tie=(gaps == 0).where(gaps.notna()).astype(float), pause=gaps > 3600
    ).groupby("user")
    first, last = users["time"].min(), users["time"].max()
    gap = users["gap"].agg(["median", "mean", "std", "max"])
    return np.column_stack(
        [first, last, last - first, first % 86400, gap, users["tie"].mean(), users["pause"].sum()]
    )


def profile_features(log):
    frame = pd.DataFrame({"rating": log.values, "popularity": np.log(np.bincount(log.items))[log.items]})
    frame["item_mean"] = frame.groupby(log.items)["rating"].transform("mean")
    frame["error"] = frame["rating"] - frame["item_mean"]
    moments = frame.assign(miss=frame["error"].abs()).groupby(log.users).agg(["mean", "std"])
    unit = normalize(log.to_matrix().astype(bool).astype(float))
    cosines = np.sort((unit @ unit.T).toarray())[:, -11:-1]
    vectors, strengths, _ = svds(unit, 30, random_state=0)
    energy = ((vectors * strengths) ** 2).sum(axis=1)
    return np.column_stack(
        [moments, np.bincount(log.users), cosines[:, -1], cosines.mean(axis=1), energy, vectors[:, -8:]]
    )


def _scores(features, ratings, labels):
    trees = LGBMClassifier(n_estimators=60, num_leaves=8, verbose=-1, n_jobs=1)
    trees.fit(features[ratings.user_ids.get_indexer(list(labels))], list(labels.values()))
    return pd.Series(trees.booster_.predict(features), ratings.user_ids)
