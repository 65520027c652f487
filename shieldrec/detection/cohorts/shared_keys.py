"""Keys whose holders meet in a group, against how often those of the log's other keys do."""

from __future__ import annotations

import numpy as np
import pandas as pd
from scipy.special import bdtrc, gammaln, xlogy

from shieldrec.detection.accounts.table import Accounts
from shieldrec.detection.audiences.groups import Groups
from shieldrec.detection.audiences.table import Audiences
from shieldrec.detection.settings import FEWEST_COHORT, HOUSEHOLD_AGREEMENT, TURNOUT

TIERS = np.array([2, 3, 4, 5, 6, 8, 12, 20, 40, 100])  # of the members on one key
CHANCE_MARGIN = np.log(100)  # for the tiers, turnouts and reaches that are tried


def meetings(groups: Groups, table: Audiences, accounts: Accounts, holders: np.ndarray) -> pd.DataFrame:
    """A row for each `group` and `key` of which it has two or more holders, and at least `TURNOUT` of all:
    those `members`."""
    owners, rows = groups.members.nonzero()
    keys = accounts.keys[table.users[rows]]
    pairs, members = np.unique(
        (owners[:, None] * np.int64(len(holders)) + keys)[keys >= 0], return_counts=True
    )
    group, key = np.divmod(pairs, max(len(holders), 1))
    met = members >= np.maximum(2, TURNOUT * holders[key])
    return pd.DataFrame({"group": group[met], "key": key[met], "members": members[met]})


def unusual_meetings(
    met: pd.DataFrame, holders: pd.Series, turnout: float, sizes: np.ndarray, users: int
) -> pd.DataFrame:
    """A row per `item` and `push` among the `meetings` of one column of keys: the `tier` from which they
    count, the honest members to be `expected` in those, and the log `ratio`. `met` has the `size` of each
    meeting's group, `holders` counts those of each key, and `sizes` are those of all groups. Only the
    meetings of a share `turnout` of a key's holders count.

    A campaign on several devices is a few small meetings on one item. So for each tier t, the ratio is the
    Poisson surprise at the number c of keys with t or more members, and the best tier counts. That number is
    expected to be the greatest of three:

    - Chance, by which each holder is in a group of n with probability n / users.
    - The log's norm: such meetings of the other keys, per member, in groups of up to twice the size. That
      allows for households that share a taste.
    - A floor for a log with few shared keys: c households, in which each further member joins in a rating
      with probability `HOUSEHOLD_AGREEMENT`.
    """
    met = met[met["members"] >= turnout * met["key"].map(holders)]
    sizes, (held, keys) = np.sort(sizes), np.unique(holders, return_counts=True)
    group, aims = pd.factorize(2 * met["item"] + met["push"], sort=True)
    key, members, met_sizes = (met[name].to_numpy(int) for name in ("key", "members", "size"))
    size = np.zeros(len(aims), int)
    size[group] = met_sizes
    votes = np.cumsum(sizes)[np.searchsorted(sizes, 2 * size, "right") - 1]
    count, total, expected, chance = np.zeros((4, len(TIERS), len(aims)))
    for row, tier in enumerate(TIERS):
        tiered = members >= tier
        own = _no_larger(key[tiered], met_sizes[tiered], 2 * met_sizes[tiered])
        count[row], total[row], own = (
            np.bincount(group[tiered], weights, len(aims)) for weights in (None, members[tiered], own)
        )
        others = np.searchsorted(np.sort(met_sizes[tiered]), 2 * size, "right") - own
        floor = count[row] * HOUSEHOLD_AGREEMENT ** (tier - 1) / users
        expected[row] = size * np.maximum(others / votes, floor)
        rare = (total[row] >= FEWEST_COHORT) & (count[row] > 2 * expected[row])
        needed = np.maximum(tier, np.ceil(turnout * held))
        chance[row, rare] = bdtrc(np.minimum(needed - 1, held), held, size[rare, None] / users) @ keys
    expected = np.maximum(expected, chance)
    ratios = np.minimum(_surprise(count, expected), _surprise(count, chance) - CHANCE_MARGIN)
    ratios *= (total >= FEWEST_COHORT) & (count > 2 * expected)
    best, honest = (ratios.argmax(axis=0), np.arange(len(aims))), expected * total / np.maximum(count, 1)
    # A campaign's smaller meetings add little to the ratio. They count down to a third of the best tier, as
    # long as few honest ones are to be expected.
    near = (3 * TIERS[:, None] >= TIERS[best[0]]) & (honest <= total / 10) & (ratios > 0)
    near[best] = True
    found = {"tier": TIERS[near.argmax(axis=0)], "expected": honest[best], "ratio": ratios[best]}
    return pd.DataFrame({"item": aims // 2, "push": aims % 2 == 1} | found)


def _surprise(count: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """Minus the log of the Poisson probability."""
    return expected + gammaln(count + 1) - xlogy(count, expected)


def _no_larger(keys: np.ndarray, sizes: np.ndarray, limits: np.ndarray) -> np.ndarray:
    """For each row, the number of those of its key whose size is within its limit."""
    starts = keys * (limits.max(initial=0) + 1)
    ordered = np.sort(starts + sizes)
    return np.searchsorted(ordered, starts + limits, "right") - np.searchsorted(ordered, starts)
