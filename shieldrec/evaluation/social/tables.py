"""`cascades`, `profiles` and `friends`, measured by 5-fold cross-validation."""

from pathlib import Path

import numpy as np
import pandas as pd

from shieldrec.evaluation.social.rows import Row, Rows, judged
from shieldrec.files import read_forwards, read_labels, read_profiles
from shieldrec.social import cascades, friends, profiles
from shieldrec.social.friend_features import friend_features
from shieldrec.social.learning import Labels, align, boosted, cross_fit
from shieldrec.social.simulate import forward_log, friendships
from shieldrec.social.tree_features import SIX

RUNS = 3
LEAKING = ("lang", "time_zone", "created_month")


def weibo(path: Path, seed: int) -> Rows:
    log, labels = read_forwards(path), read_labels(path.with_name("labels.csv"))
    for run in range(seed, seed + RUNS):
        yield from _cascades(path.parent.name, log, labels, None, run)


def planted_cascades(seed: int) -> Rows:
    for run in range(seed, seed + RUNS):
        yield from _cascades("forward log", *forward_log(seed=run), run)


def _cascades(data: str, log: pd.DataFrame, labels: Labels, hidden: list[int] | None, seed: int) -> Rows:
    found, simulated = cascades(log, labels, seed), hidden is not None
    truth = align(labels, found.features.index, "trees")
    for name, table in (
        ("six features", found.features[SIX]),
        ("all 16 label-free features", found.features),
    ):
        yield Row(data, name, judged(truth, cross_fit(boosted(table, truth, seed), truth, seed)), simulated)
    figures = judged(align(labels, found.scores["id"], "trees"), found.scores["score"])
    yield Row(data, "with shared accounts (default)", figures, simulated)
    if simulated:
        yield Row(
            data, "hidden accounts", judged(found.accounts["id"].isin(hidden), found.accounts["score"]), True
        )


def twitter(path: Path, seed: int) -> Rows:
    yield from _poolings(path.parent.name, read_profiles(path).drop(columns=list(LEAKING)), seed, runs=1)


def instafake(path: Path, seed: int) -> Rows:
    files = (path, path.with_name("realAccountData.json"))
    table = pd.concat(map(pd.read_json, files), ignore_index=True).rename(columns={"isFake": "label"})
    yield from _poolings(path.parent.name, table, seed, RUNS)


def _poolings(data: str, table: pd.DataFrame, seed: int, runs: int) -> Rows:
    labels = dict(zip(table.get("account", table.index), table["label"], strict=True))
    for run in range(seed, seed + runs):
        for pooling in ("dynamic", "max", "average", "none"):
            found = profiles(table, pooling=pooling, seed=run)
            truth = align(labels, found.scores["id"], "profiles")
            yield Row(data, f"network, pooling: {pooling}", judged(truth, found.scores["score"]))
        truth = align(labels, found.features.index, "profiles")
        yield Row(
            data, "boosted trees", judged(truth, cross_fit(boosted(found.features, truth, run), truth, run))
        )


def planted_friends(seed: int) -> Rows:
    """Figures are over pairs. An account's pairs stay in one fold."""
    for run in range(seed, seed + RUNS):
        pairs, labels = friendships(seed=run)
        features = friend_features(pairs)[0]
        truth = align(labels, features.index.get_level_values("friend"), "friends")
        alone = np.array([judged(truth, column)["auc"] for _, column in features.items()])
        yield Row("friendships", "best single feature", {"auc": np.maximum(alone, 1 - alone).max()}, True)
        for name, given in (("no labels: connection strength", None), ("classifier", labels)):
            table = friends(pairs, given, run).tables["restrictions"]
            truth = align(labels, table["friend"], "friends")
            figures = judged(truth, table["score"] if given else table["restrict"])
            yield Row("friendships", name, figures | {"auc": judged(truth, table["score"])["auc"]}, True)
