"""All that a fit leaves behind."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from shieldrec.detection.accounts import AccountModel, Accounts
from shieldrec.detection.audiences import Audiences
from shieldrec.detection.classifier import Classifier
from shieldrec.detection.groups import BANDS, Groups, Norms, in_band
from shieldrec.detection.log import Log
from shieldrec.detection.measuring import measure_groups
from shieldrec.detection.plain_signs import with_plain_signs
from shieldrec.detection.reference import Reference
from shieldrec.scale import Scale
from shieldrec.signals.catalogue import Catalogue
from shieldrec.signals.timelines import Timelines

LABEL_SUPPORT, OUTSIDE_SUPPORT = 4.0, 2.0  # the most log-odds that each can add to a group's


@dataclass(frozen=True, eq=False)
class Background:
    """The users taken for genuine, and the catalogue of their ratings. The rows of `suspected_items`
    hold everybody's."""

    counted: np.ndarray
    suspected_items: np.ndarray
    catalogue: Catalogue


@dataclass(frozen=True, eq=False)
class AccountJudge:
    """Judges batches of profiles. It holds no part of the log, so it can be sent to other machines."""

    reference: Reference
    model: AccountModel
    device: str

    def __call__(self, timelines: Timelines, keys: np.ndarray, counted: np.ndarray) -> Accounts:
        seen = self.reference.observe(timelines, keys, counted)
        return self.model.judge(timelines, seen, keys, self.device)

    def everyone(self, log: Log, counted: np.ndarray) -> Accounts:
        return Accounts.gather(log.map_users(self, counted), len(counted))


@dataclass(frozen=True, eq=False)
class GroupModel:
    """The `experts` know campaigns whose accounts look fake, those whose accounts do not, and hijacks.
    Their odds add up. `caution` is taken off them in a log whose honest groups reach high odds."""

    experts: tuple[Classifier, ...]
    norms: Norms
    caution: float = 0.0

    def learned_odds(self, measures: np.ndarray, keys: np.ndarray) -> np.ndarray:
        return np.logaddexp.reduce([expert.odds(expert.standard(measures), keys) for expert in self.experts])

    def judge(self, audiences: Audiences, accounts: Accounts) -> tuple[Groups, np.ndarray]:
        """The groups in `audiences`, and the log-odds that each holds a campaign."""
        groups = measure_groups(audiences, accounts, self.norms)
        odds = self.learned_odds(groups.measures, audiences.items[groups.audiences])
        odds = with_plain_signs(groups, odds - np.float32(self.caution))
        if accounts.hints.any() or accounts.outside.any():
            odds = odds + _support(audiences, groups, accounts)
        return groups, odds


def _support(audiences: Audiences, groups: Groups, accounts: Accounts) -> np.ndarray:
    """What the caller's labels and outside scores of its members add to each group's log-odds."""

    def total(values: np.ndarray) -> np.ndarray:
        sums = [
            np.bincount(
                audiences.owners, values[audiences.users] * in_band(audiences.levels, band), len(audiences)
            )
            for band in range(len(BANDS))
        ]
        return np.stack(sums)[groups.bands, groups.audiences]

    labels = total(np.log(0.3 + 0.7 * np.exp(accounts.hints)))
    # Honest audiences too can lie a deviation above the rest.
    outside = total(accounts.outside - 1) / np.sqrt(np.exp(groups["members"]))
    return (labels.clip(0, LABEL_SUPPORT) + outside.clip(0, OUTSIDE_SUPPORT)).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Model:
    """Item code i is the item whose id hashes to `item_keys[i]`. `held_out` has the keys of the suspects
    who were kept out of the training for their ratings of `suspected_items`."""

    reference: Reference
    accounts: AccountModel
    groups: GroupModel
    item_keys: np.ndarray
    held_out: np.ndarray
    suspected_items: np.ndarray
    scale: Scale | None

    @property
    def timed(self) -> bool:
        return not np.isnan(self.groups.norms.clock[0])
