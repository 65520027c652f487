"""From groups to findings: take the strongest group, set its ratings aside, and look again."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

import numpy as np

from shieldrec.detection.accounts import Accounts
from shieldrec.detection.audiences import Audiences
from shieldrec.detection.groups import Groups, Norms, in_band
from shieldrec.detection.log import Log
from shieldrec.detection.membership import Membership, split_group
from shieldrec.detection.model import GroupModel

MOST_CANDIDATES = 500
NEARLY_EVERYONE = 0.7  # a larger share of the users leaves no crowd to be held against
FLAG_FROM, DROP_FROM = 0.6, 0.3  # chances of belonging to the campaign
NEARLY_ALL, WIDENINGS = 0.9, 3


@dataclass(frozen=True, eq=False)
class Ranking:
    """A row per group of the log: its item, band and size, and the log-odds that it holds a campaign."""

    items: np.ndarray
    bands: np.ndarray
    sizes: np.ndarray
    odds: np.ndarray

    @classmethod
    def of(cls, log: Log, model: GroupModel, accounts: Accounts) -> Ranking:
        return cls(*map(np.concatenate, zip(*log.map_items(partial(_rank, model), accounts), strict=True)))


@dataclass(frozen=True, eq=False)
class Finding:
    """A group that holds a campaign."""

    item: int
    band: int
    odds: float
    members: Membership

    @property
    def involved(self) -> np.ndarray:
        """The users whose rating of the item is to go."""
        return self.members.users[self.members.chances > DROP_FROM]

    @property
    def fakes(self) -> np.ndarray:
        return self.members.users[(self.members.chances > FLAG_FROM) & self.members.fake]


def find_campaigns(
    log: Log, model: GroupModel, accounts: Accounts, ranking: Ranking, threshold: float, fewest: float = 0
) -> list[Finding]:
    """The groups of at least `fewest` members whose log-odds pass `threshold`.

    A campaign's accounts also swell the groups of their other items. Those fall back once it is set aside.
    """
    passed = np.flatnonzero((ranking.odds > threshold) & (ranking.sizes >= fewest))
    passed = passed[np.argsort(-ranking.odds[passed], kind="stable")[:MOST_CANDIDATES]]
    audiences = log.audiences(np.unique(ranking.items[passed]))
    present = np.ones(len(accounts), bool)
    findings: list[Finding] = []
    postponed = np.zeros(len(log.item_keys), bool)
    while len(audiences):
        groups, odds = model.judge(audiences, accounts)
        sizes = np.exp(groups["members"])
        passing = (odds > threshold) & (sizes >= fewest - 0.5) & (sizes <= NEARLY_EVERYONE * present.sum())
        if not passing.any():
            break
        fresh = passing & ~postponed[audiences.items[groups.audiences]]
        turn = fresh if fresh.any() else passing
        group = int(np.argmax(np.where(turn, _priority(groups, odds - threshold), -np.inf)))
        audience, band = audiences.take(groups.audiences[[group]]), int(groups.bands[group])
        members = split_group(log, audience, band, accounts, present, model.norms)
        finding = Finding(int(audience.items[0]), band, float(odds[group]), members)
        # Accounts that look genuine are blamed only once every group of fakes has been set aside.
        if fresh.any() and not members.fake:
            postponed[finding.item] = True
            continue
        if len(finding.fakes):
            finding = _widened(log, finding, audiences, accounts, present, model.norms)
        findings += [finding] * bool(len(finding.involved))
        present[finding.fakes] = False
        settled = np.isin(audiences.users, finding.involved if len(finding.involved) else members.users)
        settled &= audiences.items[audiences.owners] == finding.item
        audiences = audiences.where(present[audiences.users] & ~settled)
        audiences = audiences.take(np.unique(groups.audiences[passing]))
    return findings


def _widened(
    log: Log, finding: Finding, audiences: Audiences, accounts: Accounts, present: np.ndarray, norms: Norms
) -> Finding:
    """The finding, moved to a wider group if that holds more accounts like its fakes.

    Those who stopped a step short of the end, or left out a piece of camouflage, may be too few to be found
    by themselves, and a few can do most of the harm.
    """
    fakes, owners, options = finding.fakes, audiences.owners, []
    suspect = accounts.odds >= np.quantile(accounts.odds[fakes], 0.1)
    # Above 0 where a group has more such suspects than twice their share of the users would give.
    promise = (suspect - min(2 * suspect.mean(), 1))[audiences.users]
    known, judged = (np.isin(audiences.users, users) for users in (fakes, finding.members.users))
    for band in (1, 3):
        inside = in_band(audiences.levels, band)
        shared, fresh, gain = (
            np.bincount(owners, inside * values, len(audiences))
            for values in (known, ~judged, promise * ~judged)
        )
        for place in np.flatnonzero((shared >= NEARLY_ALL * len(fakes)) & (fresh > 0)):
            elsewhere = (audiences.items[place], band) != (finding.item, finding.band | 1)
            if gain[place] > 0 or not elsewhere:
                options.append((elsewhere, -gain[place], place, band))
    for elsewhere, _, place, band in sorted(options)[:WIDENINGS]:
        audience = audiences.take(np.array([place]))
        members = split_group(log, audience, band, accounts, present, norms, known=fakes)
        wider = Finding(int(audience.items[0]), band, finding.odds, members)
        if len(wider.fakes) > len(finding.fakes) + elsewhere * max(len(fakes) // 20, 1):
            finding = wider
    return finding


def _rank(model: GroupModel, audiences: Audiences, accounts: Accounts) -> tuple[np.ndarray, ...]:
    groups, odds = model.judge(audiences, accounts)
    return audiences.items[groups.audiences], groups.bands, np.round(np.exp(groups["members"])), odds


def _priority(groups: Groups, margins: np.ndarray) -> np.ndarray:
    """Among groups that are sure enough, the target's is the largest and purest, in the narrowest band."""
    size, share = groups["members"], groups["share of the raters"]
    purity = (
        np.log(share) / 2
        + 2 * groups["share of suspect members"]
        + groups["members' uniformity"].clip(0, 1.5)
    )
    return np.minimum(margins, 5) + 2 * size + 3 * purity - 0.5 * (groups.bands % 2)
