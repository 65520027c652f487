"""Hold each group against its peers: the log's other groups of about its size and direction."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from shieldrec.detection.settings import EVIDENCE, MARKS

FEWEST_PEERS = 60
NAMES = list(EVIDENCE)


@dataclass(frozen=True, eq=False)
class Peers:
    """For pushes (True) and nukes (False), a row per band of size, indexed by that size: each feature's
    median, and its median absolute deviation as a standard deviation. Neither is swayed by the attacked
    items.

    Peers are groups of all time, also for a group of one period. Only its burst is held against bursts.
    Spreads are widened by `doubt` in a log with few groups.
    """

    centres: dict[bool, pd.DataFrame]
    spreads: dict[bool, pd.DataFrame]
    doubt: float = 1

    @classmethod
    def of(cls, groups: pd.DataFrame) -> Peers:
        doubt = max(FEWEST_PEERS / max(np.isinf(groups["start"]).sum(), 1), 1) ** 0.5
        whole, peers = (
            groups[np.isinf(groups["start"])].sort_values("members", kind="stable"),
            cls({}, {}, doubt),
        )
        bursts = groups["burst"].dropna()
        for push in (True, False):
            alike = whole[whole["push"] == push]
            alike = (alike if len(alike) >= FEWEST_PEERS else whole)[["members", "sessions", *NAMES]]
            bands = np.searchsorted(_cuts(alike["members"].to_numpy()), np.arange(len(alike)), "right")
            centres = alike.groupby(bands).median()
            spreads = 1.4826 * (alike - centres.to_numpy()[bands]).abs().groupby(bands).median()
            if len(bursts):
                centres["burst"] = bursts.median()
                spreads["burst"] = 1.4826 * (bursts - bursts.median()).abs().median()
            peers.centres[push] = centres.set_index("members")
            peers.spreads[push] = spreads.set_index(centres["members"])
        return peers

    def usual_share(self, name: str, group: pd.Series) -> float:
        """The peers' value of a feature that is the arcsine of the root of a share."""
        centres = self.centres[group["push"]][name].fillna(0)
        return float(np.clip(np.sin(np.interp(group["members"], centres.index, centres)) ** 2, 0.01, 0.99))

    def z_scores(self, groups: pd.DataFrame) -> pd.DataFrame:
        """Each feature in deviations above its peers'; NaN where the log or the group lacks it."""
        scores = np.full((len(groups), len(NAMES)), np.nan)
        for push, centres in self.centres.items():
            rows = (groups["push"] == push).to_numpy() & (len(centres) > 0)
            for column, name in enumerate(NAMES if rows.any() else ()):
                values = groups[name].to_numpy()[rows]
                if least := EVIDENCE[name].least_spread:
                    sizes = np.log(groups["members"].to_numpy()[rows]), np.log(centres.index)
                    if name in MARKS:  # the arcsine of a share of n varies by 1 / (2 sqrt n) by chance alone
                        least = np.maximum(least, 0.5 * np.exp(-sizes[0] / 2))
                    spread = np.maximum(np.interp(*sizes, self.spreads[push][name]), least) * self.doubt
                    values = (values - np.interp(*sizes, centres[name])) / spread
                scores[rows, column] = values
        return pd.DataFrame(scores, groups.index, NAMES)


def _cuts(sizes: np.ndarray) -> list[int]:
    """Where to cut sorted sizes, so that each band holds `FEWEST_PEERS` and spans a factor of 1.5 or more."""
    cuts = [len(sizes)]
    while cuts[0] >= 2 * FEWEST_PEERS:
        cut = min(cuts[0] - FEWEST_PEERS, int(np.searchsorted(sizes, sizes[cuts[0] - 1] / 1.5)))
        if cut < FEWEST_PEERS:
            break
        cuts.insert(0, cut)
    return cuts[:-1]
