"""An item's busiest period, by a scan statistic (Kulldorff, 1997) on the site's own clock."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from shieldrec.compiled import compiled
from shieldrec.detection.audiences.table import FEWEST, Audiences
from shieldrec.signals.item_statistics import DAY

LONGEST = 45 * DAY
SURROUNDINGS = 180 * DAY  # on either side
MOST_STARTS = 150  # tried per item


@dataclass(frozen=True, eq=False)
class Clock:
    """Time as the share of the site's ratings given so far, so that a busy week is no burst. `quantiles`
    are those of the ratings' times, and `tick` is the shortest period that is told apart."""

    quantiles: np.ndarray
    tick: float

    @classmethod
    def of(cls, times: np.ndarray) -> Clock:
        times = np.sort(times[~np.isnan(times)])
        tick = DAY if np.mean(times % 3600 == 0) > 0.9 else 3600.0
        return cls(np.quantile(times, np.linspace(0, 1, 257)) + np.linspace(0, tick, 257), tick)

    def __call__(self, times: np.ndarray) -> np.ndarray:
        return np.interp(times, self.quantiles, np.linspace(0, 1, len(self.quantiles)))

    def time_at(self, shares: np.ndarray) -> np.ndarray:
        return np.interp(shares, np.linspace(0, 1, len(self.quantiles)), self.quantiles)


def busiest_periods(members: Audiences, opened: np.ndarray, clock: Clock) -> np.ndarray:
    """For each audience, in time order: the start and end of its busiest period, the log likelihood ratio of
    a higher Poisson rate within it, and the ratings to be expected there. NaN where no period holds `FEWEST`.

    The ratio is the lesser of those against the time before and the time after. So a release, which has no
    time before since its item was `opened`, and a lasting rise are no bursts.
    """
    members = members.where(~np.isnan(members.times))
    times = members.times
    edges = (
        np.maximum(times - SURROUNDINGS, opened[members.owners]),
        times,
        times + clock.tick,
        times + SURROUNDINGS,
    )
    return _scan(members.starts, times, np.column_stack([clock(edge) for edge in edges]))


@compiled()
def _scan(starts: np.ndarray, all_times: np.ndarray, all_edges: np.ndarray) -> np.ndarray:
    found = np.full((len(starts) - 1, 4), np.nan)
    for audience in np.flatnonzero(np.diff(starts) >= FEWEST):
        times, edges = all_times[starts[audience] : starts[audience + 1]], all_edges[starts[audience] :]
        earliest, latest = (
            np.searchsorted(times, times - SURROUNDINGS),
            np.searchsorted(times, times + SURROUNDINGS),
        )
        firsts, lasts = np.searchsorted(times, times), np.searchsorted(times, times, side="right") - 1
        best = -1.0
        for first in firsts[:: len(times) // MOST_STARTS + 1]:
            count = FEWEST
            while first + count <= len(times) and times[first + count - 1] - times[first] <= LONGEST:
                last = lasts[first + count - 1]
                count, span = last - first + 1, edges[last, 2] - edges[first, 1] + 1e-6
                before, after = edges[first, 1] - edges[first, 0], edges[last, 3] - edges[last, 2]
                earlier, later = first - earliest[first], latest[last] - last - 1
                ratio = _log_ratio(count, span, earlier, before)
                if after > span:
                    ratio = min(ratio, _log_ratio(count, span, later, after))
                if ratio > best:
                    best = ratio
                    found[audience] = (
                        times[first],
                        times[last],
                        ratio,
                        span * (earlier + later + 1) / (before + after + span),
                    )
                count = max(count + 1, int(count * 1.08))
    return found


@compiled(inline="always")
def _log_ratio(inside: int, span: float, outside: int, around: float) -> float:
    if inside * around <= outside * span:
        return 0.0
    rate = (inside + outside) / (span + around)
    return inside * np.log(inside / span / rate) + outside * np.log((outside + 1e-9) / around / rate)
