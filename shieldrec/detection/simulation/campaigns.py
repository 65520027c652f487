"""Simulated pushes, added to the audiences of a log's little-rated items."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from shieldrec.detection.accounts.table import Accounts
from shieldrec.detection.audiences.bursts import LONGEST, Clock
from shieldrec.detection.audiences.table import Audiences
from shieldrec.signals.item_statistics import DAY, HIGH
from shieldrec.signals.timelines import Timelines

SMALLEST, LARGEST = 8, 80
# A burst by real accounts, a burst by new ones, or ratings slipped into real accounts' own sessions.
REAL, NEW, SLIPPED = range(3)
KIND_SHARES = (0.45, 0.25, 0.3)


def simulate_campaigns(
    hosts: Audiences, accounts: Accounts, users: np.ndarray, sample: Timelines, clock: Clock, rng: Generator
) -> tuple[Audiences, Accounts, np.ndarray]:
    """`hosts` with a push in each; the accounts that its rows now name; and each push's start and end.
    The real accounts are drawn from `users`, whose timelines are `sample`."""
    count, unit = len(hosts), DAY if clock.tick == DAY else 1
    owners = np.repeat(
        np.arange(count), np.exp(rng.uniform(np.log(SMALLEST), np.log(LARGEST), count)).astype(int)
    )
    kinds = rng.choice(3, count, p=KIND_SHARES)
    new, slipped = kinds[owners] == NEW, kinds[owners] == SLIPPED

    opened = clock(np.nan_to_num(np.fmin.reduceat(hosts.times, hosts.starts[:-1])))
    spans = np.exp(rng.uniform(np.log(clock.tick), np.log(LONGEST), count))
    starts = np.minimum(clock.time_at(opened + (1 - opened) * rng.random(count)), clock.quantiles[-1] - spans)
    by_time = np.argsort(sample.times)[: np.count_nonzero(~np.isnan(sample.times))]
    visits = by_time[(rng.uniform(opened[owners].clip(max=0.9), 1) * len(by_time)).astype(int)]
    authors = np.where(
        slipped, sample.owners[visits], _by_activity(sample, rng.integers(4, size=count)[owners], rng)
    )
    in_visit = sample.times[visits] + rng.exponential(20, len(owners))
    times = (
        np.where(slipped, in_visit, starts[owners] + spans[owners] * rng.random(len(owners))) // unit * unit
    )

    added = accounts.take(users[authors])
    lengths = np.where(new, rng.choice([1, 1, 2, 3], count)[owners], added.lengths + 1).astype(np.int32)
    added = replace(added, lengths=lengths, joined=np.where(new, times, np.fmin(added.joined, times)))
    gaps = np.where(new, np.where(lengths > 1, 0, np.nan), _gaps(sample, authors, times))
    # An account that works for several clients has other ratings in the same period.
    busy = rng.random(len(owners)) < rng.choice([0, 0, 0.5, 1], count)[owners]
    gaps = np.where(busy, np.minimum(gaps, rng.exponential(spans[owners] / 8) // unit * unit), gaps)
    short = rng.random(len(owners)) < rng.choice([0, 0.2, 0.4], count)[owners]

    rows, cuts = (
        np.arange(len(hosts.users) + len(owners), dtype=np.int32),
        np.searchsorted(owners, np.arange(count + 1)),
    )
    columns = (
        _praise(sample.levels, short, rng),
        times,
        gaps.astype(np.float32),
        np.full(len(owners), -1, np.int32),
        np.zeros(len(owners), np.uint8),
    )
    parts = [
        replace(hosts, users=rows[: len(hosts.users)]),
        Audiences(hosts.items, cuts, rows[len(hosts.users) :], *columns),
    ]
    periods = np.where(kinds == SLIPPED, [[-np.inf], [np.inf]], [starts - unit, starts + spans])
    return (
        Audiences.merge(parts).in_time_order(),
        Accounts.gather([accounts.take(hosts.users), added], len(rows)),
        periods,
    )


def _by_activity(sample: Timelines, powers: np.ndarray, rng: Generator) -> np.ndarray:
    """A user for each of `powers`, drawn in proportion to that power of their length."""
    users, lengths = np.zeros(len(powers), int), sample.lengths.clip(max=np.quantile(sample.lengths, 0.995))
    for power in np.unique(powers):
        weights = lengths ** float(power)
        users[powers == power] = rng.choice(len(sample), np.sum(powers == power), p=weights / weights.sum())
    return users


def _praise(levels: np.ndarray, short: np.ndarray, rng: Generator) -> np.ndarray:
    """The highest of `levels`, or where `short` a lesser praise that the log's raters give."""
    top = levels.max()
    lesser = np.append(levels[(levels >= HIGH) & (levels < top)], top)
    return np.where(short, rng.choice(lesser, len(short)), top)


def _gaps(sample: Timelines, authors: np.ndarray, times: np.ndarray) -> np.ndarray:
    """The seconds from each of `times` to its author's nearest rating."""
    line = sample.owners * 2.0**34 + np.nan_to_num(sample.times)
    asked = authors * 2.0**34 + times
    after = np.searchsorted(line, asked).clip(1, len(line) - 1)
    return np.minimum(np.abs(line[after] - asked), np.abs(line[after - 1] - asked))
