"""Simulated pushes, added to the audiences of a log's little-rated items.

A thousand attacks one by one would take longer than the scan, so their parts run once, on one plan for all.
"""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from shieldrec.attacks import Knowledge, Plan, Sessions
from shieldrec.attacks.assembly import STARS
from shieldrec.attacks.periods import nearest_visits
from shieldrec.attacks.ragged import owners
from shieldrec.detection.accounts.table import Accounts
from shieldrec.detection.audiences.bursts import LONGEST, Clock
from shieldrec.detection.audiences.table import Audiences
from shieldrec.detection.simulation.sample import knowledge_of
from shieldrec.signals.item_statistics import DAY, HIGH
from shieldrec.signals.timelines import Timelines

SMALLEST, LARGEST = 8, 80
# A burst by real accounts, a burst by new ones, or ratings slipped into real accounts' own sessions.
REAL, NEW, SLIPPED = range(3)
KIND_SHARES = (0.45, 0.25, 0.3)
CANDIDATES = 8  # accounts that are drawn for each rating, to find one that has not yet left


def simulate_campaigns(
    hosts: Audiences, accounts: Accounts, users: np.ndarray, sample: Timelines, clock: Clock, rng: Generator
) -> tuple[Audiences, Accounts, np.ndarray]:
    """`hosts` with a push in each; the accounts that its rows now name; and each push's start and end.
    The real accounts are drawn from `users`, whose timelines are `sample`."""
    knowledge, count, unit = knowledge_of(sample), len(hosts), DAY if clock.tick == DAY else 1
    sizes = np.exp(rng.uniform(np.log(SMALLEST), np.log(LARGEST), count)).astype(int)
    push, kinds = owners(sizes), rng.choice(3, count, p=KIND_SHARES)
    new, slipped = kinds[push] == NEW, kinds[push] == SLIPPED

    opened = clock(np.nan_to_num(np.fmin.reduceat(hosts.times, hosts.starts[:-1])))
    spans = np.exp(rng.uniform(np.log(clock.tick), np.log(LONGEST), count))
    starts = np.minimum(clock.time_at(opened + (1 - opened) * rng.random(count)), knowledge.end - spans)
    earliest = clock.time_at(opened.clip(max=0.9))[push]
    powers = np.where(kinds == SLIPPED, 1, rng.integers(4, size=count))[push]
    authors, target = _authors(knowledge, powers, earliest, rng), np.zeros(1, int)
    plan = Plan(knowledge, target, target, False, np.zeros(len(push), int), authors, earliest)
    in_burst = starts[push] + spans[push] * rng.random(len(push))
    times = np.where(slipped, Sessions(minutes=0.7)(plan, rng), in_burst) // unit * unit
    stars = STARS["mixed"](plan, rng).ravel()
    levels = np.where((rng.random(count) < 2 / 3)[push] & (stars >= HIGH), stars, sample.levels.max())

    added = accounts.take(users[authors])
    lengths = np.where(new, rng.choice([1, 1, 2, 3], count)[push], added.lengths + 1).astype(np.int32)
    added = replace(added, lengths=lengths, joined=np.where(new, times, np.fmin(added.joined, times)))
    gaps = np.abs(times - nearest_visits(knowledge, plan.timelines, authors, times))
    gaps = np.where(new, np.where(lengths > 1, 0, np.nan), gaps)
    # An account that works for several clients has other ratings in the same period.
    busy = rng.random(len(push)) < rng.choice([0, 0, 0.5, 1], count)[push]
    gaps = np.where(busy, np.minimum(gaps, rng.exponential(spans[push] / 8) // unit * unit), gaps)

    honest, rows = np.split(np.arange(len(hosts.users) + len(push), dtype=np.int32), [len(hosts.users)])
    unknown = np.full(len(push), -1, np.int32), np.zeros(len(push), np.uint8)
    pushes = Audiences(
        hosts.items, np.append(0, sizes.cumsum()), rows, levels, times, gaps.astype("f"), *unknown
    )
    return (
        Audiences.merge([replace(hosts, users=honest), pushes]).in_time_order(),
        Accounts.gather([accounts.take(hosts.users), added], len(honest) + len(rows)),
        np.where(kinds == SLIPPED, [[-np.inf], [np.inf]], [starts - unit, starts + spans]),
    )


def _authors(knowledge: Knowledge, powers: np.ndarray, earliest: np.ndarray, rng: Generator) -> np.ndarray:
    """A user for each of `powers`, drawn in proportion to that power of their length, and if possible still
    active at `earliest`. Unlike in one attack, a user may be drawn again."""
    lengths = knowledge.by_user.sizes.clip(max=np.quantile(knowledge.by_user.sizes, 0.995))
    users = np.zeros((len(powers), CANDIDATES), int)
    for power in np.unique(powers):
        weights, rows = lengths ** float(power), powers == power
        users[rows] = rng.choice(len(lengths), users[rows].shape, p=weights / weights.sum())
    return users[np.arange(len(users)), (knowledge.leaves[users] >= earliest[:, None]).argmax(axis=1)]
