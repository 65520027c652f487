"""Who, in a group that holds a campaign, is part of it.

The group is a mixture of genuine raters, who resemble the log's other users, and of the campaign, whose
look is learned from the group itself. So this step also works for attacks that were never simulated.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from shieldrec.detection.accounts import Accounts
from shieldrec.detection.audiences import Audiences
from shieldrec.detection.ballots import Ballots
from shieldrec.detection.groups import FEWEST, LENGTH, Norms, facing, in_band
from shieldrec.detection.log import Log

CROWD = 2000
BINS = 24
ROUNDS = 12
LOOK_WEIGHT = 0.5
KINSHIP = 2.5  # log-odds by which the genuine raters of one item may differ from the crowd


@dataclass(frozen=True, eq=False)
class Membership:
    """For each member of the group: the chance that the rating is the campaign's, and what each trait
    added to it. `fake` says whether the campaign's accounts differ from real users at all; if not, they
    are taken for hijacked ones."""

    users: np.ndarray
    chances: np.ndarray
    looks: np.ndarray
    fake: bool


def split_group(
    log: Log,
    audience: Audiences,
    band: int,
    accounts: Accounts,
    present: np.ndarray,
    norms: Norms,
    minority: bool = False,
    known: np.ndarray | None = None,
) -> Membership:
    """`present` marks the users not yet set aside. With `minority`, most of the group may be genuine. `known`
    are fakes that were found in another group: those like them are sought."""
    inside, usual = in_band(audience.levels, band), norms.shares[band]
    users = audience.users[inside]
    others = np.setdiff1d(np.flatnonzero(present)[: CROWD + len(users)], users)[:CROWD]
    group, crowd = accounts.take(users), accounts.take(others)
    # Any item's genuine raters are the busier users; hijacked accounts may be anybody.
    busy = np.exp(crowd.traits[:, LENGTH].clip(-2, 2))
    raters = 0.5 * busy / busy.sum() + 0.5 / len(crowd)
    traits, crowd_traits = _bins(group.traits, crowd.traits), _bins(crowd.traits, crowd.traits)
    crowd_counts = _histograms(crowd_traits, raters)
    circumstances = _Circumstances(facing(audience.levels[inside], band), audience.times[inside], norms.clock)
    ballots = Ballots.of(log.take(users), log.take(others), raters, int(audience.items[0]))

    genuine = (np.count_nonzero(~inside) + 1) * min(usual / (1.001 - usual), 2) * 0.5
    prior = 0.2 if minority else 1 - min(genuine / len(users), 0.7)

    def settle(chances: np.ndarray, prior: float) -> tuple[float, np.ndarray, np.ndarray]:
        """Expectation-maximisation. The gain is how much better its mixture fits than the crowd alone."""
        for _ in range(ROUNDS):
            looks, crowd_looks = _looks(traits, crowd_traits, chances, crowd_counts)
            scores = group.odds + LOOK_WEIGHT * looks.sum(axis=1)
            ratios = _log_ratios(scores, chances, crowd.odds + LOOK_WEIGHT * crowd_looks.sum(axis=1), raters)
            share = (chances.sum() + prior * len(users) + 0.5) / (2 * len(users) + 1.5)
            shift = max(chances @ group.outside / (chances.sum() + 3) - 0.5, 0)
            ratios += ballots.log_ratios(chances) + shift * group.outside - shift**2 / 2
            chances = expit(logit(share) + ratios + circumstances.log_ratios(chances))
        return np.log(1 - share + share * np.exp(ratios)).sum(), chances, looks

    if known is not None:
        among = np.isin(users, known)
        return Membership(users, *settle(among * 0.99, min(among.mean(), 0.9))[1:], fake=True)
    pivot = np.quantile(group.odds, 0.85) if minority else np.median(group.odds) - 2
    fits = [settle(prior * expit(group.odds - pivot), prior)]
    # On a much rated item, the campaign may be a small part of the group.
    suspects = group.odds > max(np.quantile(crowd.odds, 0.97), np.sort(group.odds)[-3:].mean() - 5)
    if FEWEST <= suspects.sum() < 0.8 * fits[0][1].sum():
        few = settle(suspects * 0.99, suspects.mean())
        # Having been picked for their odds, any few look somewhat apart.
        fits += [few] * bool(few[0] > (KINSHIP + 1.7) * few[1].sum())
    gain, chances, looks = max(fits, key=lambda fit: fit[0] - KINSHIP * fit[1].sum())
    separation = (gain - 2) / max(chances.sum(), 1)
    # How far the members rank above the crowd in their odds of being fake, 0.5 being not at all.
    standing = np.searchsorted(np.sort(crowd.odds), group.odds) / len(crowd)
    lift = min(np.average(standing, weights=chances + 1e-9), standing.mean() / prior) - 0.5
    fake = separation > 3 or (lift > 0.17 and lift * np.sqrt(12 * chances.sum()) > 2.8)
    # A hijacked account has a history. Where many have only this rating, the campaign makes its own accounts.
    lone = np.count_nonzero(log.lengths[users] == 1)
    new = lone > max(0.15 * len(users), 4 * genuine, FEWEST) and prior > 0.9
    if not fake:
        chances = np.full(len(users), prior)
        for _ in range(ROUNDS):
            chances = expit(logit(max(prior, 0.55)) + circumstances.log_ratios(chances))
    return Membership(users, chances, looks, bool(fake or new))


def _bins(traits: np.ndarray, crowd: np.ndarray) -> np.ndarray:
    """Each trait as a quantile bin of the crowd, with one more bin beyond either end."""
    edges = np.quantile(crowd, np.linspace(0.003, 0.997, BINS - 1), axis=0)
    return np.column_stack(
        [np.searchsorted(edge, trait) for edge, trait in zip(edges.T, traits.T, strict=True)]
    )


# A member lends most of its weight to its own bin, and the rest to those nearby.
def _blur() -> np.ndarray:
    distance = np.abs(np.arange(BINS)[:, None] - np.arange(BINS))
    blur = 0.25 * (distance == 0) + 0.75 * np.exp(-distance / 2) / np.exp(-distance / 2).sum(
        axis=1, keepdims=True
    )
    return blur


def _histograms(bins: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return np.stack([np.bincount(trait, weights, BINS) for trait in bins.T]) @ _blur()


def _looks(
    bins: np.ndarray, crowd_bins: np.ndarray, chances: np.ndarray, crowd: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Naive Bayes, campaign against crowd, trait by trait. No member is judged by its own traits."""
    counts, traits, crowd = _histograms(bins, chances), np.arange(bins.shape[1]), crowd + 2e-3
    own = chances[:, None] * np.diag(_blur())[bins]
    members = (np.maximum(counts[traits, bins] - own, 0) / crowd[traits, bins] + 3) / (
        chances.sum() - chances[:, None] + 3
    )
    return np.log(members), np.log((counts / crowd + 3) / (chances.sum() + 3))[traits, crowd_bins]


def _log_ratios(
    scores: np.ndarray, chances: np.ndarray, crowd: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """Campaign against crowd, for one score: a normal curve against the crowd's own, never falling."""
    chances = chances + 1e-9
    width = 0.25 * crowd.std() + 1e-3
    mean = np.average(scores, weights=chances)
    spread = np.sqrt((chances @ (scores - mean) ** 2 + 2 * crowd.var()) / (chances.sum() + 2)) + 1e-3
    grid = np.linspace(scores.min(), scores.max() + 1e-6, 48)
    usual = np.exp(-0.5 * ((grid[:, None] - crowd) / width) ** 2) @ weights / width + 1e-4 / spread
    ratios = -0.5 * ((grid - mean) / spread) ** 2 - np.log(spread * usual)
    above = grid >= min(mean, grid[-1])
    ratios[above] = np.maximum.accumulate(ratios[above])
    ratios[~above] = np.minimum.accumulate(ratios[~above][::-1])[::-1]
    return np.interp(scores, grid, ratios)


class _Circumstances:
    """What the rating itself says: a campaign tends to give one value, and often at one time."""

    def __init__(self, levels: np.ndarray, times: np.ndarray, clock: np.ndarray) -> None:
        values, self.values = np.unique(np.round(levels * 16), return_inverse=True)
        self.kinds = len(values)
        self.moments = np.nan_to_num(np.interp(times, clock, np.linspace(0, 63, len(clock)))).astype(int)
        self.timed = ~np.isnan(times)

    def log_ratios(self, chances: np.ndarray) -> np.ndarray:
        rest = chances.sum() - chances
        alike = np.bincount(self.values, chances)[self.values] - chances
        ratios = np.log((alike * self.kinds + 0.5) / (rest + 0.5))
        near = np.convolve(np.bincount(self.moments, chances * self.timed, 64), np.ones(3), "same")
        burst = np.argmax(near)
        if near[burst] >= 0.7 * chances.sum() + 1:
            during = np.abs(self.moments - burst) <= 1
            share = (near[burst] + 0.5) / (chances.sum() + 1.2)
            ratios += self.timed * np.where(during, np.log(share * 64 / 3), np.log(1 - share))
        return ratios
