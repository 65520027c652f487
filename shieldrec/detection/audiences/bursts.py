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
    found, bounds = np.full((len(members), 4), np.nan), np.empty((4, len(times)), np.int64)
    _scan(members.starts, times, np.array([clock(edge) for edge in edges]), *bounds, found)
    return found


@compiled()
def _scan(
    starts: np.ndarray,
    times: np.ndarray,
    edges: np.ndarray,
    earliest: np.ndarray,
    latest: np.ndarray,
    firsts: np.ndarray,
    lasts: np.ndarray,
    found: np.ndarray,
) -> None:
    """For each row, it first finds where its surroundings begin and end, and the rows of the same moment."""
    for audience in range(len(starts) - 1):
        begin, end = starts[audience], starts[audience + 1]
        early = late = last = begin
        for row in range(begin, end):
            while times[early] < times[row] - SURROUNDINGS:
                early += 1
            while late < end and times[late] < times[row] + SURROUNDINGS:
                late += 1
            while last + 1 < end and times[last + 1] <= times[row]:
                last += 1
            firsts[row] = firsts[row - 1] if row > begin and times[row - 1] == times[row] else row
            earliest[row], latest[row], lasts[row] = early, late, last
        best = -1.0
        for row in range(begin, end, (end - begin) // MOST_STARTS + 1):
            first, count = firsts[row], FEWEST
            before, earlier = edges[1, first] - edges[0, first], first - earliest[first]
            while first + count <= end and times[first + count - 1] - times[first] <= LONGEST:
                last = lasts[first + count - 1]
                count, span = last - first + 1, edges[2, last] - edges[1, first] + 1e-6
                ratio = _log_ratio(count, span, earlier, before, best)
                if ratio > best:
                    after, later = edges[3, last] - edges[2, last], latest[last] - last - 1
                    if after > span:
                        ratio = min(ratio, _log_ratio(count, span, later, after, best))
                    if ratio > best:
                        best = found[audience, 2] = ratio
                        found[audience, 0], found[audience, 1] = times[first], times[last]
                        found[audience, 3] = span * (earlier + later + 1) / (before + after + span)
                count = max(count + 1, int(count * 1.08))


@compiled()
def _log_ratio(inside: int, span: float, outside: int, around: float, best: float) -> float:
    """Or 0 where it cannot pass `best`, since it is at most Pearson's chi-square."""
    excess = inside * around - outside * span
    if excess <= 0 or excess * excess < best * (inside + outside) * span * around:
        return 0.0
    rate = (inside + outside) / (span + around)
    return inside * np.log(inside / span / rate) + outside * np.log((outside + 1e-9) / around / rate)
