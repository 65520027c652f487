"""Times for what happens on given days, such as a client's weeks in a ring, or a release."""

import numpy as np
from numpy.random import Generator

from shieldrec.attacks.knowledge import Groups, Knowledge
from shieldrec.attacks.plan import Forged
from shieldrec.attacks.ragged import running_totals
from shieldrec.attacks.timing import HOUR, Sessions

USERS_SAMPLED = 300


def busy_moment(knowledge: Knowledge, earliest: float, span: float, rng: Generator) -> float:
    """The time of a random rating from `earliest` on that leaves `span` seconds of the log, or `earliest`."""
    times = knowledge.times[(knowledge.times >= earliest) & (knowledge.times <= knowledge.end - span)]
    return float(np.quantile(times, rng.random(), method="lower")) if len(times) else earliest


def nearest_visits(knowledge: Knowledge, lines: Groups, users: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """For each `wanted` time, that of its user's nearest rating. `lines` are the `timelines` of `users`."""
    real, after = knowledge.times[lines.rows], knowledge.first_from(lines, users, wanted)
    around = real[np.clip([after - 1, after], lines.starts, lines.starts + lines.sizes - 1)]
    return around[np.abs(around - wanted).argmin(axis=0), np.arange(len(users))]


def near_own_visits(
    knowledge: Knowledge,
    users: np.ndarray,
    wanted: np.ndarray,
    opens: np.ndarray | float,
    closes: np.ndarray | float,
    rng: Generator,
) -> np.ndarray:
    """Each `wanted` time, moved into its user's nearest session if that lies between `opens` and `closes`."""
    nearest = nearest_visits(knowledge, knowledge.timelines(users), users, wanted)
    return np.where(
        (opens <= nearest) & (nearest <= closes), nearest + Sessions().delays(len(users), rng), wanted
    )


def session_times(knowledge: Knowledge, opens: np.ndarray, sizes: np.ndarray, rng: Generator) -> np.ndarray:
    """`sizes[s]` times from `opens[s]` on, parted by real users' pauses of under an hour."""
    lines = knowledge.timelines(np.unique(rng.integers(knowledge.ratings.n_users, size=USERS_SAMPLED)))
    gaps = np.delete(np.diff(knowledge.times[lines.rows]), lines.starts[1:] - 1)
    pauses = rng.choice(np.append(gaps[gaps < HOUR], 0), sizes.sum())
    return np.repeat(opens, sizes) + running_totals(pauses, sizes)


def in_order(knowledge: Knowledge, forged: Forged, kept: np.ndarray | slice = slice(None)) -> Forged:
    """The `kept` rows by account and time, at times that the log could hold, and with the log's columns.

    No row precedes its item's first rating or its host's.
    """
    owner, items, values, times, hosts = forged
    appears = np.append(knowledge.appears, knowledge.start)[np.minimum(items, knowledge.ratings.n_items)]
    joins = np.append(knowledge.joins, knowledge.start)[hosts[owner]]
    times = np.maximum(knowledge.snap_times(np.asarray(times)), np.maximum(appears, joins))
    rows = np.arange(len(owner))[kept]
    rows = rows[np.lexsort((times[rows], owner[rows]))]
    return Forged(
        owner[rows],
        items[rows],
        None if values is None or knowledge.ratings.values is None else values[rows],
        times[rows] if knowledge.timed else None,
        hosts,
    )
