"""Keys whose holders meet in a group, against how often those of the log's other keys do."""

from __future__ import annotations

import numpy as np
import pandas as pd
from scipy.special import bdtrc, gammaln, xlogy

from shieldrec.detection.accounts.table import Accounts
from shieldrec.detection.audiences.groups import Groups
from shieldrec.detection.audiences.table import Audiences
from shieldrec.detection.settings import FEWEST_COHORT, HOUSEHOLD_AGREEMENT, TURNOUT

TIERS = (2, 3, 4, 5, 6, 8, 12, 20, 40, 100)  # of the members on one key
GROUP = ["item", "push"]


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


def unusual_meetings(met: pd.DataFrame, holders: pd.Series, sizes: np.ndarray, users: int) -> pd.DataFrame:
    """A row per group whose `meetings` in one column of keys have `FEWEST_COHORT` members: its `keys`, their
    `members`, the number `expected`, and the log `ratio` of the two. `met` has each meeting's `item`, `push`
    and the `size` of that group, `holders` counts those of each key, and `sizes` are those of all groups.

    A campaign on several devices is a few small meetings on one item. So for each tier t, the ratio is the
    Poisson surprise at the number c of keys with t or more members, and the best tier counts. That number is
    expected to be the greatest of three:

    - Chance, by which each holder is in a group of n with probability n / users.
    - The log's norm: such meetings of the other keys, per member, in groups of up to twice the size. That
      allows for households that share a taste.
    - A floor for a log with few shared keys: c households, in which each further member joins in a rating
      with probability `HOUSEHOLD_AGREEMENT`.
    """
    sizes, (held, keys) = np.sort(sizes), np.unique(holders, return_counts=True)
    votes, parts = np.append(0, np.cumsum(sizes)), []
    for tier in TIERS:
        tiered = met[met["members"] >= tier]
        tiered = tiered.assign(own=tiered.groupby("key")["key"].transform("size"))
        found = tiered.groupby(GROUP, as_index=False).agg(
            size=("size", "first"), count=("key", "size"), members=("members", "sum"), own=("own", "sum")
        )
        found = found[found["members"] >= FEWEST_COHORT]
        size, count, own = (found[name].to_numpy(int) for name in ("size", "count", "own"))
        distinct, places = np.unique(size, return_inverse=True)
        needed = np.maximum(tier, np.ceil(TURNOUT * held))
        chance = (bdtrc(np.minimum(needed - 1, held), held, distinct[:, None] / users) @ keys)[places]
        others = np.searchsorted(np.sort(tiered["size"]), 2 * size, "right") * (1 - own / max(len(tiered), 1))
        norm = size * others / votes[np.searchsorted(sizes, 2 * size, "right")]
        floor = size * count * HOUSEHOLD_AGREEMENT ** (tier - 1) / users
        expected = np.max([chance, norm, floor], axis=0)
        ratio = (expected + gammaln(count + 1) - xlogy(count, expected)) * (count > expected)
        parts.append(found.assign(tier=tier, expected=expected * found["members"] / count, ratio=ratio))
    tiers = pd.concat(parts, ignore_index=True)
    best = tiers.sort_values("ratio", ascending=False, kind="stable").drop_duplicates(GROUP)
    # A campaign's smaller meetings add little to the ratio. They count down to a third of the best tier, as
    # long as few honest ones are to be expected.
    lower = tiers.merge(best[[*GROUP, "tier"]], on=GROUP, suffixes=("", "_best"))
    near = (3 * lower["tier"] >= lower["tier_best"]) & (lower["expected"] <= lower["members"] / 10)
    lowest = lower[near | (lower["tier"] == lower["tier_best"])].groupby(GROUP, as_index=False)["tier"].min()
    return best[[*GROUP, "expected", "ratio"]].merge(lowest)
