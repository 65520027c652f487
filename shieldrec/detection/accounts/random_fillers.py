"""Accounts that pick their items blindly. This evidence needs neither simulation nor a common target."""

from functools import partial

import numpy as np

from shieldrec.detection.accounts.table import Accounts
from shieldrec.detection.log import Log
from shieldrec.detection.settings import MOST_HELD_OUT
from shieldrec.signals.item_statistics import COUNT, ItemStatistics
from shieldrec.signals.timelines import Timelines

FEWEST = 12
LEAST_DEVIATE, DEVIATE_RANGE = 1.0, 1.25  # the class's median, and how far under it a member may lie
MOST_APART = 4.5  # median absolute deviations of log length: three standard deviations
PRECISION = 0.09  # the largest standard error at which a profile can be judged


def find_random_fillers(log: Log, statistics: ItemStatistics) -> np.ndarray:
    """A mask of the users whose items are a uniform draw from the catalogue, if they form a class apart.

    Each user's mean of log(raters of the item) is put on a scale from 0, as expected
    of a uniform draw, to 1, as expected of the log's ratings. Lovers of obscure items also lie low on that
    scale, but they shade into everybody else, whereas random profiles leave a gap.
    """
    counts = statistics.sums[:, COUNT]
    popularity = np.concatenate([*log.map_users(partial(_mean_of, np.log(counts.clip(1))))])
    counts, lengths = counts[counts > 0], log.lengths
    logs = np.log(counts)
    span = np.average(logs, weights=counts) - logs.mean() + 1e-9
    place, error = (popularity - logs.mean()) / span, logs.std() / span / np.sqrt(lengths)
    judged = error < PRECISION
    blind = judged & (np.abs(place) < 3.5 * error + 0.02)
    edge = np.median(3.5 * error[blind] + 0.02) if blind.any() else 0
    near = judged & ~blind & (np.abs(place) < 2 * edge)
    return blind & (max(FEWEST, 5 * near.sum()) <= blind.sum() <= MOST_HELD_OUT * len(blind))


def of_one_script(users: np.ndarray, accounts: Accounts) -> np.ndarray:
    """Those of the class `users` who are like the rest of it in length and in deviate, if it looks fake as a
    whole. The few real users in it are seldom both."""
    deviates, lengths = accounts.deviates[users], np.log(accounts.lengths[users])
    if not len(users) or np.median(deviates) < LEAST_DEVIATE:
        return users[:0]
    apart = np.abs(lengths - np.median(lengths))
    usual = apart <= max(MOST_APART * np.median(apart), 0.1)
    return users[usual & (deviates > np.median(deviates) - DEVIATE_RANGE)]


def _mean_of(per_item: np.ndarray, timelines: Timelines, _: np.ndarray) -> np.ndarray:
    return np.add.reduceat(per_item[timelines.items], timelines.starts[:-1]) / timelines.lengths
