"""The features of each group of an audience. Higher is more like a campaign."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtri

from shieldrec.detection.accounts.table import Accounts
from shieldrec.detection.audiences.bursts import Clock
from shieldrec.detection.audiences.groups import Groups, divergence, find_groups, tempered
from shieldrec.detection.audiences.images import group_images
from shieldrec.detection.audiences.marks import marked
from shieldrec.detection.audiences.opinions import OpinionModel
from shieldrec.detection.audiences.overlap import Profiles
from shieldrec.detection.audiences.standing import Standing
from shieldrec.detection.audiences.table import FEWEST, Audiences
from shieldrec.detection.audiences.taste import TasteSpace, coherence
from shieldrec.detection.log import Log
from shieldrec.detection.settings import EVIDENCE
from shieldrec.signals.cnn import ImageNetwork
from shieldrec.signals.item_statistics import COUNT, DAY, ItemStatistics
from shieldrec.signals.tastes import Tastes

SAMPLE_USERS = 30_000
TIERS = (0.001, 0.004, 0.015, 0.05, 0.15)  # of the accounts' p-values


@dataclass(frozen=True, eq=False)
class Baseline:
    """What is usual in the log. Called on audiences, it gives a row per group. Its size is bounded,
    so it can be sent to other machines. `raters` counts each item's; clicks have no `opinions`, and a log
    without times has no `clock` and no `network`."""

    raters: np.ndarray
    standing: Standing
    profiles: Profiles
    tastes: TasteSpace | None
    opinions: OpinionModel | None
    clock: Clock | None
    network: ImageNetwork | None = None
    marks: tuple[str, ...] = ()

    @classmethod
    def of(
        cls,
        log: Log,
        accounts: Accounts,
        tastes: Tastes | None,
        statistics: ItemStatistics,
        counted: np.ndarray,
        profiles: Profiles,
    ) -> Baseline:
        users, sample = log.sample(counted)
        raters, many = statistics.sums[:, COUNT].copy(), np.flatnonzero(counted)[:SAMPLE_USERS]
        return cls(
            raters,
            Standing.of(statistics, log.scale is None),
            profiles,
            TasteSpace.of(tastes, accounts.take(many), raters) if tastes else None,
            OpinionModel.of(sample, accounts.take(users), statistics) if log.scale else None,
            None if np.isnan(sample.times).all() else Clock.of(sample.times),
        )

    def __call__(self, table: Audiences, accounts: Accounts) -> pd.DataFrame:
        table = table.where(accounts.present[table.users]).holding(FEWEST).in_time_order()
        found, groups = find_groups(table, self.clock, [True, False] if self.opinions else [True])
        raters, levels = np.diff(table.starts), np.bincount(table.owners, table.levels, len(table))
        gain = self.standing.gain(
            raters[groups.audiences], levels[groups.audiences], groups.sizes, groups.members @ table.levels
        )
        profiles, lengths = accounts.features.take(table.users, axis=0), np.log(accounts.lengths[table.users])
        single = np.bincount(table.owners, accounts.lengths[table.users] == 1, len(table)) / raters
        features = {
            "single": single[groups.audiences],
            "size": np.log(groups.sizes),
            "gain": np.where(groups.push, gain, -gain),
            "suspect-accounts": _suspect_accounts(groups, table, accounts),
            "account-scores": groups.mean(accounts.logits[table.users]),
            "oddness": np.log(np.square(groups.mean(profiles)).mean(axis=1) + 0.02),
            "uniformity": -np.log(groups.variance(profiles) + 0.05).mean(axis=1),
            "equal-lengths": -np.log(groups.variance(lengths) + 0.02),
            "newcomers": np.arcsin(np.sqrt(groups.mean(is_new(table, accounts)))),
            "sessions": np.arcsin(np.sqrt(groups.mean(in_session(table)))),
            **self.profiles.features(groups.members, accounts.rows[table.users]),
        }
        features = {name: np.nan for name in EVIDENCE if name not in found} | features
        features["chance-overlap"] = features["unrelated"]
        for name in self.marks:
            features[name] = np.arcsin(np.sqrt(groups.mean(marked(name, table, accounts))))
        if self.tastes:
            features["taste"] = -coherence(groups.members, self.tastes.of_raters(table, accounts))
            features["randomness"] = features["taste"]
            features["context"] = -coherence(groups.members, self.tastes.of_adjacent(table))
        if self.opinions:
            features["opinions"] = self.opinions.evidence(groups, self.opinions.cells(table, accounts))
        if self.network and self.clock and len(found):
            features["cnn"] = self.network.score(group_images(groups, table, accounts, self.clock))
        return found.assign(**{name: np.full(len(found), column, "f") for name, column in features.items()})


def is_new(table: Audiences, accounts: Accounts) -> np.ndarray:
    """Whether each rating's author has no history: three ratings at most, and none a week older."""
    return (accounts.lengths[table.users] <= 3) & ~(table.times - accounts.joined[table.users] > 7 * DAY)


def in_session(table: Audiences) -> np.ndarray:
    """Whether each rating was given within an hour of another by its author."""
    return table.gaps <= 3600


def _suspect_accounts(groups: Groups, table: Audiences, accounts: Accounts) -> np.ndarray:
    """The root of twice the Berk-Jones statistic: the greatest n KL(share of members under a p-value, that
    p-value), over all members or those who gave the very last rating of the scale.

    Where more of the item's other raters lie under the p-value, their share takes its place: odd users
    who rate an item either way are no campaign.
    """
    sizes, others = groups.sizes, np.diff(groups.raters.indptr) - groups.sizes
    deviates, best = accounts.deviates.take(table.users), np.zeros(len(sizes))
    extreme = np.abs(table.levels - 0.5) >= 0.37
    extremes = groups.members @ extreme
    for tier in TIERS:
        suspect = deviates >= -ndtri(tier)
        found = groups.members @ suspect
        usual = np.maximum(tier, (groups.raters @ suspect - found + 10 * tier) / (others + 10))
        for seen, tries in ((found, sizes), (groups.members @ (suspect & extreme), extremes)):
            share = np.maximum(seen / np.maximum(tries, 1), usual)
            best = np.maximum(best, tries * divergence(share, usual) * tempered(seen) * (seen >= FEWEST - 1))
    return np.sqrt(2 * best)
