"""Who is held out of the next round of training.

An attack in the log is at first taken for genuine, and the models learn to accept it. So suspicion may rest
on evidence that no model has a part in, and needs far less of it than a finding does. But honest users also
look odder to a model that has not seen them: suspects who are not found to be fakes are let back in.
"""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from shieldrec.detection.assessment import Assessment
from shieldrec.detection.audiences.groups import facing
from shieldrec.detection.audiences.table import FEWEST
from shieldrec.detection.campaigns.finding import Finding
from shieldrec.detection.log import Log
from shieldrec.detection.settings import (
    CAMPAIGN,
    LEAST_GAIN,
    MOST_HELD_OUT,
    SUSPECT,
    SUSPECT_BURST,
    SUSPECT_DISTANCE,
    SUSPECT_SHARE,
)
from shieldrec.signals.item_statistics import HIGH

MOST_GROUPS = 200
LEARNED_FROM = 4000
# The evidence in a group's distance from its peers, and the most that each may count. Any large honest group
# has some suspect accounts. Taste counts too, on either side.
ONE_SIDED = dict.fromkeys(["opinions", "oddness", "uniformity", "equal-lengths", "account-scores"], np.inf)
ONE_SIDED["suspect-accounts"] = 3


@dataclass(frozen=True, eq=False)
class Suspects:
    """A mask of the `users` who may be fakes, and the codes of the `items` that may be under attack. `tried`
    are the items whose raters have been held out once."""

    users: np.ndarray
    items: np.ndarray = field(default_factory=lambda: np.zeros(0, int))
    tried: tuple[int, ...] = ()

    def revised(
        self, log: Log, seen: Assessment, findings: list[Finding], random_fillers: np.ndarray, last: bool
    ) -> Suspects:
        """The fakes of these `findings`, and the round's new suspects, unless the next round is the `last`
        and could not let them back in.

        Real accounts stay in the training, or any class of them would come to look fake: of a group that may
        be stolen or paid, only the item is held out. A group that was held out stays so if it is odd.
        """
        held, tried = random_fillers.copy(), list(self.tried)
        for finding in findings:
            held[finding.users] |= finding.fake or (finding.odd and finding.item in tried)
        # What a round sees while innocent users are held out is no ground for suspecting others.
        if np.sum(self.users & ~held) > max(FEWEST, self.users.sum() / 2):
            return replace(self, users=held)

        tried += [finding.item for finding in findings if finding.fake and finding.item >= 0]
        groups, z = seen.groups, seen.group_scorer.peers.z_scores(seen.groups)
        for group in self._untried(groups, z, len(held))[: 0 if last else MOST_GROUPS].itertuples():
            table = log.audiences(np.array([group.item]))
            users = table.users[
                (facing(table.levels, group.push) >= HIGH) & seen.accounts.present[table.users]
            ]
            # Where many are held out already, they have met here on their camouflage.
            if held[users].mean() < 0.25 and held.sum() + len(users) <= MOST_HELD_OUT * len(held):
                held[users] = True
                tried.append(group.item)
        if not tried and groups["logit"].max() < CAMPAIGN / 2:
            return replace(self, users=held)  # no group is near enough for another round to matter
        bursting = (z["burst"] > SUSPECT_BURST) & (groups["gain"] > LEAST_GAIN)
        items = groups.loc[bursting | (groups["logit"] > SUSPECT), "item"].unique()[:MOST_GROUPS]
        found = [finding.item for finding in findings if finding.item >= 0]
        return Suspects(held, np.unique([*self.items, *items, *tried, *found]).astype(int), tuple(tried))

    def acquitted(self, findings: list[Finding]) -> np.ndarray:
        """Those who do not look fake even to a model that has not learned them. They are never flagged."""
        users = self.users.copy()
        for finding in findings:
            users[finding.users] &= not finding.fake
        return users

    def _untried(self, groups: pd.DataFrame, z: pd.DataFrame, users: int) -> pd.DataFrame:
        """The groups that seem to be of fake accounts; and in the first round the likeliest, and the large
        group that lies furthest from its peers, of those with a gain."""
        excess = z[list(ONE_SIDED)].clip(0).clip(upper=pd.Series(ONE_SIDED), axis=1)
        distance = np.hypot(np.sqrt(np.square(excess).sum(axis=1)), z["taste"].fillna(0))
        distance *= np.isinf(groups["start"]) & (groups["members"] >= max(8, SUSPECT_SHARE * users))
        distance *= groups["gain"].clip(0, 1)
        sudden = groups.groupby(["item", "push"])["sudden ratings"].transform("max")
        logits = groups["fake accounts"].where(groups["fake accounts"] > sudden)
        # A campaign also meets in small groups by chance, which are even purer than that of its target.
        least = np.where(groups["logit"] > -CAMPAIGN, *SUSPECT_DISTANCE)
        sizes = groups["members"].where(distance >= np.maximum(0.7 * distance.max(), least))
        outlying = sizes == sizes.max()
        chosen = (logits > CAMPAIGN) | (outlying | (logits >= max(logits.max(), SUSPECT))) & (not self.tried)
        fakes = groups.assign(outlying=outlying)[chosen & ~groups["item"].isin(self.tried)]
        return fakes.sort_values(["outlying", "fake accounts"], ascending=False)

    def same_users(self, other: Suspects) -> bool:
        """Whether too few differ to change a model. Models learn from the users who come first."""
        ours, theirs = self.users[:LEARNED_FROM], other.users[:LEARNED_FROM]
        return bool(np.sum(ours != theirs) < max(FEWEST, len(ours) / 300, min(ours.sum(), theirs.sum()) / 4))

    def same_as(self, other: Suspects, items: int) -> bool:
        """Whether the suspect items, too, are too few of the log's `items` to sway the peers or the CNN."""
        added = len(np.setdiff1d(self.items, other.items))
        return self.same_users(other) and added < max(2 * FEWEST, len(other.items) / 2, items / 100)
