"""The days on which most of a group signed up, by a scan statistic (Kulldorff, 1997) over creation times."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from shieldrec.compiled import compiled
from shieldrec.detection.accounts.table import Accounts
from shieldrec.detection.audiences.groups import Groups, divergence
from shieldrec.detection.audiences.table import Audiences
from shieldrec.detection.log import Log
from shieldrec.detection.settings import FEWEST_COHORT, SIGN_UP_DAYS, USUAL_SIGN_UP_RATIO
from shieldrec.signals.item_statistics import DAY
from shieldrec.signals.timelines import group_rows

VISITS = 64  # that make one period of the site's history
MOST_STARTS = 400  # tried per group
HISTORY = 3  # earlier ratings by outsiders, without which an item may be a release
FEWEST_PEERS = 20


def log_ratio(inside: np.ndarray, size: np.ndarray, share: np.ndarray | float) -> np.ndarray:
    """n KL(m / n, p): the binomial log likelihood ratio of m out of n, against a share p or less."""
    share = np.clip(share, 1e-12, 1 - 1e-12)
    seen = np.maximum(inside / np.maximum(size, 1), share)
    return size * divergence(seen, share)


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
        cut = rows[np.argsort(sample.times[rows], kind="stable")][len(rows) % VISITS :].reshape(-1, VISITS)
        return cls(created[order], totals / totals[:, -1:], sample.times[cut[:, 0]], places[cut])

    def __call__(self, groups: Groups, table: Audiences, accounts: Accounts) -> pd.DataFrame:
        """A row per `group` with an unusual span: its `first` and `last` creation time, the `members` who
        signed up within it, the honest ones to be `expected`, and the log likelihood `ratio`.

        A span's usual share is that of the accounts or of their ratings, or else its `_current_share`.
        """
        created = accounts.created[table.users[groups.members.indices]]
        owners = np.repeat(np.arange(len(groups.push)), groups.sizes)
        dated = np.flatnonzero(~np.isnan(created))
        dated = dated[np.argsort(created[dated])]
        places = np.array([np.searchsorted(self.created, created[dated], side) for side in ("left", "right")])
        starts, order = group_rows(owners[dated], len(groups.push))
        created, places, spans = created[dated[order]], places[:, order], np.zeros((len(groups.push), 3))
        _scan(starts, created, self.totals[:, places[0]], self.totals[:, places[1]], spans)

        rows, times = [], table.times[groups.members.indices[dated[order]]]
        for group in np.flatnonzero(spans[:, 2]):
            (first, last), ours = spans[group, :2].astype(int), slice(*starts[group : group + 2])
            inside = (created[ours] >= created[first]) & (created[ours] <= created[last])
            history = table.times[slice(*table.starts[groups.audiences[group] :][:2])]
            current = self._current_share(places[0, first], places[1, last], times[ours], inside, history)
            share = min(max(spans[group, 2], current), 0.99)
            rows.append((group, created[first], created[last], inside.sum(), len(inside), share))
        found = pd.DataFrame(
            rows, columns=["group", "first", "last", "members", "size", "share"], dtype=float
        )
        members, size, share = found[["members", "size", "share"]].to_numpy().T
        expected = (size - members + 1) * share / (1 - share)
        return found.assign(expected=expected, ratio=log_ratio(members, size, share))

    def _current_share(
        self, start: int, end: int, times: np.ndarray, inside: np.ndarray, history: np.ndarray
    ) -> float:
        """The share of the accounts `created[start:end]` among the site's visitors at the `times` of a
        group's ratings, since those who sign up on a launch day also rate what is current then.

        If the item's `history` began before those `inside` the span rated it, the others' times alone count:
        a burst that no older account takes part in is no fashion.
        """
        if not len(self.periods) or not (dated := ~np.isnan(times))[inside].any():
            return 0
        visitors = self.visitors[(np.searchsorted(self.periods, times[dated], "right") - 1).clip(0)]
        shares = np.sum((visitors >= start) & (visitors < end), axis=1) / (VISITS + 1)
        if np.sum(history < times[dated & inside].min()) < HISTORY:
            return float(shares.mean())
        odds = (shares / (1 - shares))[~inside[dated]]
        return float(odds.sum() / max(odds.sum() + len(odds), 1))


def inflation(ratios: pd.Series, groups: int) -> float:
    """How much larger the ratios of a log's `groups` are than chance makes them, by the one that a twentieth
    exceed. They are divided by this, as in genomic control (Devlin and Roeder, 1999)."""
    place = max(groups // 20, FEWEST_PEERS)
    return max(np.sort(ratios)[-place] / USUAL_SIGN_UP_RATIO, 1) if len(ratios) >= place else 1


@compiled()
def _scan(
    starts: np.ndarray, created: np.ndarray, before: np.ndarray, through: np.ndarray, spans: np.ndarray
) -> None:
    """Write into `spans` the first and last row of each group's likeliest span and its usual share, if
    its ratio is more than usual."""
    for group in range(len(starts) - 1):
        start, end, best = starts[group], starts[group + 1], USUAL_SIGN_UP_RATIO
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
                        best, spans[group, 0], spans[group, 1], spans[group, 2] = ratio, first, last, share
                last += inside // 50 + 1
