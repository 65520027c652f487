"""The days on which most of a group signed up, by a scan statistic (Kulldorff, 1997) over creation times."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import rel_entr

from shieldrec.compiled import compiled
from shieldrec.detection.accounts.table import Accounts
from shieldrec.detection.audiences.groups import Groups
from shieldrec.detection.audiences.table import Audiences
from shieldrec.detection.log import Log
from shieldrec.detection.settings import FEWEST_COHORT, SIGN_UP_DAYS, USUAL_SIGN_UP_RATIO
from shieldrec.signals.item_statistics import DAY

VISITS = 64  # that make one period of the site's history
MOST_STARTS = 400  # tried per group
HISTORY = 3  # earlier ratings by outsiders, without which an item may be a release
FEWEST_PEERS = 20


def log_ratio(inside: np.ndarray, size: np.ndarray, share: np.ndarray) -> np.ndarray:
    """n KL(m / n, p): the binomial log likelihood ratio of m out of n, against a share p or less."""
    share = np.clip(share, 1e-12, 1 - 1e-12)
    seen = np.maximum(inside / np.maximum(size, 1), share)
    return size * (rel_entr(seen, share) + rel_entr(1 - seen, 1 - share))


@dataclass(frozen=True, eq=False)
class SignUps:
    """When the log's raters signed up. `created` is in order, and `totals` has the shares of the accounts and
    of their ratings that come before each.

    A visit is a day on which a user rated. Those of a sample are cut into periods of `VISITS`, which begin at
    `periods`. A row of `visitors` has the places in `created` of a period's users.
    """

    created: np.ndarray
    totals: np.ndarray
    periods: np.ndarray
    visitors: np.ndarray

    @classmethod
    def of(cls, log: Log, created: np.ndarray) -> SignUps:
        known = np.flatnonzero(~np.isnan(created))
        order = known[np.argsort(created[known], kind="stable")]
        totals = np.cumsum([np.arange(len(order) + 1) > 0, np.append(0, log.lengths[order])], axis=1)
        users, sample = log.sample(~np.isnan(created))
        places = np.searchsorted(created[order], created[users])[sample.owners]
        visits = pd.DataFrame({"user": sample.owners, "day": sample.times // DAY})
        rows = np.flatnonzero(~visits.duplicated() & visits["day"].notna())
        rows = rows[np.argsort(sample.times[rows], kind="stable")][len(rows) % VISITS :].reshape(-1, VISITS)
        return cls(created[order], totals / totals[:, -1:], sample.times[rows[:, 0]], places[rows])

    def __call__(self, groups: Groups, table: Audiences, accounts: Accounts) -> pd.DataFrame:
        """A row per `group` that has such a span: its `first` and `last` creation time, the `members` who
        signed up within it, the number `expected`, and the log likelihood `ratio` of the two.

        The span's usual share is that of the accounts or of their ratings. Those who sign up on a launch day
        also rate what is current then, so the share is raised to that of the site's visitors at the times of
        the group's ratings. For an item with a history, the ratings from outside the span alone set those
        times: a burst that no older account takes part in is no fashion.
        """
        owners, rows = groups.members.nonzero()
        created = accounts.created[table.users[rows]]
        order = np.lexsort((created, owners))
        order = order[~np.isnan(created[order])]
        owners, times, created, count = (
            owners[order],
            table.times[rows[order]],
            created[order],
            len(groups.push),
        )
        before, through = (np.searchsorted(self.created, created, side) for side in ("left", "right"))
        sizes = np.bincount(owners, minlength=count)
        starts = np.append(0, np.cumsum(sizes))
        best = np.tile([[0.0], [-1], [0]], count)
        _scan(starts, created, self.totals[:, before], self.totals[:, through], best)
        (first, last), share = best[:2].astype(int), best[2]
        inside = (np.arange(len(owners)) >= first[owners]) & (np.arange(len(owners)) <= last[owners])
        found, members = np.flatnonzero(last >= 0), last - first + 1

        current, dated = (
            np.zeros(len(owners)),
            (last[owners] >= 0) & ~np.isnan(times) & bool(len(self.periods)),
        )
        visitors = self.visitors[(np.searchsorted(self.periods, times[dated], "right") - 1).clip(0)]
        spans = before[first[owners[dated]], None], through[last[owners[dated]], None]
        current[dated] = np.sum((visitors >= spans[0]) & (visitors < spans[1]), axis=1) / (VISITS + 1)
        began = np.full(count, np.nan)
        np.fmin.at(began, owners[inside], times[inside])
        raters, rows = groups.raters.nonzero()
        history = np.bincount(raters, table.times[rows] < began[raters], count)
        odds = np.bincount(owners, ~inside * current / (1 - current), count)
        usual = np.where(
            history >= HISTORY,
            odds / np.maximum(odds + sizes - members, 1),
            np.bincount(owners, current, count) / np.maximum(sizes, 1),
        )
        share = np.maximum(share, usual).clip(max=0.99)
        columns = {
            "members": members,
            "expected": (sizes - members + 1) * share / (1 - share),
            "ratio": log_ratio(members, sizes, share),
        }
        spans = {"group": found, "first": created[first[found]], "last": created[last[found]]}
        return pd.DataFrame(spans | {name: column[found] for name, column in columns.items()})


def inflation(ratios: pd.Series, groups: int) -> float:
    """How much larger the ratios of a log's `groups` are than chance makes them, by the one that a twentieth
    exceed. They are divided by this, as in genomic control (Devlin and Roeder, 1999)."""
    place = max(groups // 20, FEWEST_PEERS)
    return max(np.sort(ratios)[-place] / USUAL_SIGN_UP_RATIO, 1) if len(ratios) >= place else 1


@compiled()
def _scan(
    starts: np.ndarray, created: np.ndarray, before: np.ndarray, through: np.ndarray, spans: np.ndarray
) -> None:
    """Write into `spans` the first and last row of each group's likeliest span, and its usual share."""
    for group in range(len(starts) - 1):
        start, end, best = starts[group], starts[group + 1], 0.0
        size = end - start
        for first in range(start, end, size // MOST_STARTS + 1):
            last = first + FEWEST_COHORT - 1
            while last < end and created[last] - created[first] <= SIGN_UP_DAYS * DAY:
                inside = last - first + 1
                share = max(through[0, last] - before[0, first], through[1, last] - before[1, first])
                if inside > size * share:
                    ratio = inside * np.log(inside / size / share)
                    ratio += (size - inside) * np.log((size - inside + 1e-9) / size / (1 - share))
                    if ratio > best:
                        best, spans[0, group], spans[1, group], spans[2, group] = ratio, first, last, share
                last += inside // 50 + 1
