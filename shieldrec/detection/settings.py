"""The detector's settings: those that users choose, and the weights and thresholds that were tuned."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np

from shieldrec.detection.simulation.profiles import FAMILIES
from shieldrec.errors import InputError

FALSE_ALARMS = 0.002
FEWEST_USERS, FEWEST_ITEMS, FEWEST_RATINGS = 50, 10, 300

# The logits at which a group is held out of training and queued for review, and at which it is acted on.
SUSPECT, CAMPAIGN = 0.0, 3.0
# A group is also held out for a burst of this z-score, or for the greatest distance from its peers if that
# is this far and it has this share of the users. A model that has learned an attack as genuine misses it.
# The second distance is for a group whose logit is low.
SUSPECT_BURST, SUSPECT_DISTANCE, SUSPECT_SHARE = 2.5, (5.5, 8), 0.015
HOLD_OUT_BIAS = 2.5  # what being held out adds to the logit of honest accounts
ROUNDS = 3
MOST_HELD_OUT = 0.45  # of the users
LEAST_GAIN = 0.4  # in an item's standing, for single ratings to be dropped
TOP_GAIN = 3.5  # and for those of accounts that are only odd, or that share a list
BLATANT = 2.5  # the excess of their logit at which odd accounts need no more than the least gain
# Praise from accounts whose levels lie `HARSH` under the items' means goes if it has this `INFLUENCE`.
HARSH, INFLUENCE = 0.25, 1.5
# Dropped ratings leave an item's merit at the first `CAUTION` quantile of its honest one, give or take
# `TOLERANCE` in its sum of levels. Those whose author is not `SINGLED_OUT` by that likelihood ratio stop
# sooner: at the second quantile or, for an item with fewer honest raters than `ESTABLISHED` ones have, once
# it is down to the `HARMLESS` quantile of all items.
CAUTION, TOLERANCE, SINGLED_OUT, HARMLESS, ESTABLISHED = (0.9, 0.995), 0.35, 5, 0.88, (9, 20)
# Accounts are fakes if their median deviate, judged without the targets, passes `FAKE_DEVIATE`, with
# `SUPPORT` for each unit of evidence that owes nothing to holding them out. One of them is flagged if its
# probability passes `CERTAIN`.
FAKE_DEVIATE, SUPPORT, CERTAIN = 2.15, 1 / 6, 0.9
# The most odds that its group may lend an account, on ratings and on clicks, where any rater may be a member.
# The rest must come from its own profile.
MOST_PRIOR_ODDS = (20, 6)

# A cohort is at least `FEWEST_COHORT` accounts that signed up within `SIGN_UP_DAYS` or share keys. A key
# counts if `TURNOUT` of its holders rate the item alike. An account is young for `YOUNG_DAYS`.
FEWEST_COHORT, SIGN_UP_DAYS, TURNOUT, YOUNG_DAYS = 8, 7, 0.2, 7
USUAL_SIGN_UP_RATIO = 6.0  # the log likelihood ratio that chance gives a twentieth of the groups
HOUSEHOLD_AGREEMENT = 0.3  # the least probability that a household's next member joins in a rating
BYSTANDERS = 0.25  # the share of a cohort's ratings that may be honest, if they are to be dropped
# A cohort that favours more items than this has a list or a taste: the first number if it shares personal
# keys, and the second otherwise. That is no excuse for ratings `CONTRARY` levels from an item's merit.
MOST_TARGETS, CONTRARY = (25, 5), 0.3


class Evidence(NamedTuple):
    """A feature of a group counts by its z-score among peers, whose deviation is taken to be at least
    `least_spread`; or as it is, if that is None. It is clipped to `low` and `high`, so that no one feature
    decides, and says nothing at `neutral` or where the log lacks it."""

    least_spread: float | None
    low: float
    high: float
    neutral: float = 0


EVIDENCE = {
    "suspect-accounts": Evidence(0.8, -1, 12),
    "account-scores": Evidence(0.3, -2, 10),
    "opinions": Evidence(0.8, -2, 5),
    "taste": Evidence(0.3, -3, 7),
    "randomness": Evidence(None, -2.5, 0, neutral=-1),
    "context": Evidence(0.3, -3, 5, neutral=0.7),
    "unrelated": Evidence(0.25, -3, 6),
    "chance-overlap": Evidence(None, 0, 1.2, neutral=1.2),
    "anchor": Evidence(0.06, 0, 6),
    "obscurity": Evidence(0.05, -2, 5.5),
    "cnn": Evidence(None, -6, 7, neutral=0.3),
    "burst": Evidence(1.0, 0, 9),
    "equal-lengths": Evidence(0.2, 0, 6),
    "uniformity": Evidence(0.12, 0, 6),
    "oddness": Evidence(0.3, 0, 7),
    "newcomers": Evidence(0.15, 0, 6),
    "accomplices": Evidence(None, 2, 9, neutral=2),
    "gain": Evidence(None, 0, 4),
    "size": Evidence(None, 0, 3.4),
}
# Evidence from accounts and events, with the weight that it has in every threat. Its absence clears nobody.
MARKS = {"account-age": 0.15, "idle-views": 1.0, "unbought-reviews": 0.7}
EVIDENCE |= dict.fromkeys(MARKS, Evidence(0.1, 1, 6, neutral=1))
EVIDENCE["account-age"] = Evidence(0.1, 4, 14, neutral=4)  # a shared link brings honest newcomers too


class Threat(NamedTuple):
    """A kind of campaign, sought in the groups of one period or in those of all time. A group's logit is
    the weighted sum of its `EVIDENCE`, plus the first of `intercepts` on ratings or the second on clicks."""

    in_period: bool
    intercepts: tuple[float, float]
    weights: dict[str, float]


# fmt: off
THREATS = {
    "fake accounts": Threat(False, (-7, -9), {
        "suspect-accounts": 1, "account-scores": 0.5, "opinions": 0.8, "unrelated": 0.5, "uniformity": 0.3,
        "equal-lengths": 0.3, "gain": 0.3,
    }),
    "stolen accounts": Threat(False, (-20.7, -21.6), {
        "opinions": 1.6, "taste": 1.2, "randomness": 1.9, "context": 1.3, "unrelated": 0.8, "cnn": 0.8,
        "accomplices": 1, "gain": 2, "size": 1.9,
    }),
    "paid accounts": Threat(False, (-16, -14.8), {
        "opinions": 0.8, "unrelated": 1.6, "chance-overlap": 3, "anchor": 0.7, "equal-lengths": 0.65,
        "oddness": 0.45, "newcomers": 0.45, "accomplices": 1, "gain": 1, "size": 1.35,
    }),
    "scripted accounts": Threat(False, (-15.3, -17.5), {
        "suspect-accounts": 0.15, "account-scores": 0.3, "opinions": 1.3, "taste": 0.6, "unrelated": 0.35,
        "obscurity": 0.85, "cnn": 0.4, "equal-lengths": 0.35, "uniformity": 1.5, "gain": 1.3, "size": 0.95,
    }),
    "sudden ratings": Threat(True, (-9.8, -11.5), {
        "burst": 0.45, "opinions": 0.9, "taste": 0.3, "context": 0.3, "unrelated": 0.7, "cnn": 0.2,
        "equal-lengths": 1, "newcomers": 0.6, "accomplices": 1, "gain": 1.6, "size": 0.95,
    }),
}
# fmt: on
# What `without` may name, and the evidence about groups that goes with it.
STAGES = {
    "deepwalk": ("taste", "randomness", "context"),
    "near-duplicates": (),
    "co-occurrence": (),
    "random-fillers": (),
    "influence": (),
    "hold-out": (),
    "time": (),
    "campaigns": (),
    "sign-ups": (),
    "shared-keys": (),
}
OMISSIBLE = (*STAGES, *EVIDENCE, *FAMILIES)


@dataclass(frozen=True)
class Settings:
    """See `Detector`."""

    seed: int
    false_alarms: float
    without: frozenset[str]

    def __post_init__(self) -> None:
        if not isinstance(self.seed, Integral) or not 0 <= self.seed < 2**32:
            raise InputError(f"seed is {self.seed!r}: give a whole number from 0 to {2**32 - 1}.")
        if not isinstance(self.false_alarms, Real) or not 0 <= self.false_alarms <= 0.1:
            raise InputError(
                f"false_alarms is {self.false_alarms!r}: give a share from 0 to 0.1, such as 0.002 for 0.2%."
            )
        if unknown := self.without - set(OMISSIBLE):
            raise InputError(f"without names {min(unknown)!r}: choose from {', '.join(OMISSIBLE)}.")
        if self.without >= set(FAMILIES):
            raise InputError("without names every family of attacks: leave at least one in.")

    @property
    def threshold(self) -> float:
        """The logit that a group must pass. A budget ten times as tight asks for ten times the odds; a
        looser one flags more of a campaign's doubtful accounts, but finds no more campaigns."""
        if not self.false_alarms or "campaigns" in self.without:
            return np.inf
        return CAMPAIGN + max(float(np.log(FALSE_ALARMS / self.false_alarms)), 0)

    @property
    def evidence(self) -> list[str]:
        unused = self.without.union(*(STAGES.get(name, ()) for name in self.without))
        return [name for name in EVIDENCE if name not in unused]


def as_tuple(name: str, entries: Iterable[Any] | None) -> tuple[Any, ...]:
    if isinstance(entries, str) or not isinstance(entries, Iterable | None):
        raise InputError(f"{name} is {entries!r}: give a list, such as [{entries!r}].")
    return () if entries is None else tuple(entries)
