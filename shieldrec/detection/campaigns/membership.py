"""Which ratings of a suspect audience are the campaign's: the posterior of a two-part mixture, on a grid."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit, logsumexp, softmax

from shieldrec.detection.accounts.table import Accounts
from shieldrec.detection.audiences.features import Baseline, in_session, is_new
from shieldrec.detection.audiences.groups import facing, tempered, within
from shieldrec.detection.audiences.marks import marked
from shieldrec.detection.audiences.peers import Peers
from shieldrec.detection.audiences.table import Audiences
from shieldrec.detection.settings import (
    CAUTION,
    ESTABLISHED,
    HARMLESS,
    MARKS,
    SINGLED_OUT,
    TOLERANCE,
)
from shieldrec.signals.item_statistics import HIGH

# The grid: the campaign's share of the ratings, the shift of its accounts' deviates, and its own coherence
# as a share of an honest audience's. A greater one would catch more accounts that were stolen for their
# taste, but lets a framed item lose real praise.
SHARES = expit(np.linspace(-5, 5.5, 22))
SHIFTS = np.array([0, 0.75, 1.5, 2.25, 3, 4])
COHERENCES = np.array([0, 0.1])
# The shares of a campaign that may look ordinary, fall outside its period, or lack a trait of the rest.
DISGUISED, STRAYS, EXCEPTIONS = 0.15, (0.03, 0.4), 0.003
LINKED = (0.6, 1 - EXCEPTIONS)  # the shares of a campaign that may have a `Link`
ODD = 0.03  # the share of honest raters whose deviates are shifted by 2
HYPOTHESES_PER_SHARE = 6
COHERENCE_NOISE = 0.4
COMMON_LENGTH = 0.1  # a length that this share of the raters have is no mark


class Link(NamedTuple):
    """What a campaign's accounts may all have in common, such as an anchor: a mask of the raters who have
    it, and the `usual` share of honest ones who do."""

    raters: np.ndarray
    usual: float


@dataclass(frozen=True, eq=False)
class Membership:
    """The campaign's likely `users`, surest first: as many as it is expected to have, with the
    `probabilities` of that. `new` marks those without a history. The item can lose the ratings marked
    `excess` and stand, in all likelihood, no worse than it would have without the campaign."""

    users: np.ndarray
    probabilities: np.ndarray
    new: np.ndarray
    excess: np.ndarray


def find_members(
    audience: Audiences,
    group: pd.Series,
    accounts: Accounts,
    baseline: Baseline,
    peers: Peers,
    links: Sequence[Link] = (),
) -> Membership:
    """The grid's axes are the campaign's share, a hypothesis about its accounts, its style of rating and the
    item's quality. Each rating counts by its author and its cell in the `OpinionModel`. The `group` as a
    whole counts by how many honest members its shared taste, and its period, allow for."""
    push, opinions, usual = bool(group["push"]), baseline.opinions, peers.centres[group["push"]].fillna(0)
    traits, modal_share = _traits(audience, group, accounts, baseline)
    linked = {f"link {number}": link for number, link in enumerate(links)}
    traits = traits.assign(**{name: link.raters for name, link in linked.items()})
    extreme, during = facing(audience.levels, push) >= HIGH, traits["during"].to_numpy()
    # Ratings with the same traits are worked out once.
    kinds = traits.groupby(list(traits), sort=False).ngroup().to_numpy()
    kind_traits, counts = traits.drop_duplicates(), np.bincount(kinds)
    outside = int(np.sum(extreme & ~during))
    authors = _author_ratios(kind_traits, counts, group, peers, linked, modal_share, outside)
    cells = kind_traits["cell"].to_numpy()
    honest = opinions.honest[:, cells] if opinions else np.ones((1, 1))
    ordered = opinions.ordered[int(push)][:, cells] if opinions else np.ones((1, 1))
    shares = SHARES[:, None, None, None, None]
    theirs = shares * authors[:, None, None] * ordered[:, None]
    either = theirs + (1 - shares) * honest
    genuine = 1 - theirs / either

    log_posterior = np.log(either) @ counts * tempered(len(kinds) // 2)
    if opinions:
        log_posterior += opinions.log_prior
    else:  # the item's own clicks are as many as some item's of the log
        merits = baseline.standing.merits
        log_posterior += np.log1p(len(merits) - np.searchsorted(merits, genuine @ counts))
    log_posterior += _log_honest(genuine @ np.bincount(kinds, extreme & during), group, usual)
    posterior = softmax(log_posterior)
    probabilities = (1 - np.tensordot(posterior, genuine, posterior.ndim))[kinds] * extreme
    rows = np.argsort(-probabilities, kind="stable")[: round(probabilities.sum())]

    excess = np.ones(len(rows), bool)
    if opinions:
        standing, side = baseline.standing, 1 if push else -1
        merits = side * standing.merit(genuine @ counts, genuine @ np.bincount(kinds, audience.levels))
        likely, possible = np.quantile(merits, CAUTION, weights=posterior, method="inverted_cdf")
        doubtful = np.clip(np.quantile(side * standing.merits, HARMLESS), likely, possible)
        doubtful += (possible - doubtful) * np.interp(len(kinds) - len(rows), ESTABLISHED, (0, 1))
        singled_out = (posterior.sum(axis=(0, 2, 3)) @ authors)[kinds[rows]] > SINGLED_OUT
        raters = len(kinds) - 1 - np.arange(len(rows))
        levels = audience.levels.sum() - np.cumsum(audience.levels[rows]) + side * TOLERANCE * singled_out
        excess = side * standing.merit(raters, levels) >= np.where(singled_out, likely, doubtful) - 1e-4
    return Membership(audience.users[rows], probabilities[rows], traits["newcomers"].to_numpy()[rows], excess)


def _traits(
    audience: Audiences, group: pd.Series, accounts: Accounts, baseline: Baseline
) -> tuple[pd.DataFrame, float]:
    """A row per rating, and the share of honest raters who have the modal length of the group's accounts: by
    the log's other users, or by the item's raters outside the group if that is more."""
    during, lengths = within(audience.times, group["start"], group["end"]), accounts.lengths[audience.users]
    extreme = facing(audience.levels, group["push"]) >= HIGH
    modal = np.bincount(lengths[during & extreme]).argmax()
    alike = np.sum(accounts.lengths == modal) - np.sum(lengths == modal) + 2
    elsewhere = alike * max(1 / len(accounts), modal / accounts.lengths.sum())
    modal_share = min(max(elsewhere, np.sum(lengths[~extreme] == modal) / (np.sum(~extreme) + 20)), 0.99)
    traits = {
        "cell": baseline.opinions.cells(audience, accounts) if baseline.opinions else 0,
        "deviate": np.round(4 * accounts.deviates[audience.users].clip(-2.5, 6)) / 4,
        "newcomers": is_new(audience, accounts),
        "sessions": in_session(audience),
        "during": during,
        "modal": (lengths == modal) & (modal_share < COMMON_LENGTH),
    }
    traits |= {name: marked(name, audience, accounts) for name in baseline.marks}
    return pd.DataFrame(traits), modal_share


def _author_ratios(
    traits: pd.DataFrame,
    counts: np.ndarray,
    group: pd.Series,
    peers: Peers,
    links: dict[str, Link],
    modal_share: float,
    outside: int,
) -> np.ndarray:
    """Likelihood ratios, campaign against honest, with a row for each of the hypotheses that fit best.

    Honest deviates are standard normal, and a campaign's are shifted. It may have one more mark, since these
    go together: half or all of its accounts have the group's modal length, as `modal_share` of other raters
    do; or they are new, or rate within their own sessions, never, half the time or always.
    """
    shifted = np.exp(np.outer(SHIFTS, traits["deviate"]) - SHIFTS[:, None] ** 2 / 2)
    shifted /= 1 - ODD + ODD * np.exp(2 * traits["deviate"].to_numpy() - 2)
    shifted[0] = 1
    ratios = np.vstack([shifted, DISGUISED + (1 - DISGUISED) * shifted[2:]])
    marks = [np.ones(len(counts))]
    marks += [_binary_ratio(traits["modal"], theirs, modal_share) for theirs in (0.5, 1 - EXCEPTIONS)]
    names = ["newcomers", "sessions", *(name for name in MARKS if name in traits)]
    # The hypotheses must agree with what made the group suspect. Among many real accounts, some would always
    # seem a class apart, and the rest be taken for honest.
    if group["threat"] in ("stolen accounts", "paid accounts") and not group["odd"]:
        ratios, marks, names = ratios[:1], marks[:1], names[1:]
    elif group["threat"] == "fake accounts":
        ratios = ratios[1:]
    for name in names:
        share = peers.usual_share(name, group)
        marks += [_binary_ratio(traits[name], theirs, share) for theirs in (EXCEPTIONS, 0.5, 1 - EXCEPTIONS)]
    ratios = (ratios[:, None] * marks).reshape(-1, len(counts))
    for name, link in links.items():
        held = (_binary_ratio(traits[name], theirs, link.usual) for theirs in LINKED)
        ratios = np.vstack([ratios, *(ratios * ratio for ratio in held)])
    if np.isfinite(group["start"]):
        share = (group["expected"] + 0.5) / (group["expected"] + 1 + outside)
        strays = STRAYS[: 1 + group["odd"]]
        ratios = np.vstack([ratios * _binary_ratio(traits["during"], 1 - stray, share) for stray in strays])
    fits = np.log1p(SHARES[1::3, None, None] * (ratios - 1)) @ counts
    return ratios[np.unique(np.argsort(-fits, kind="stable")[:, :HYPOTHESES_PER_SHARE])]


def _binary_ratio(present: pd.Series, theirs: float, usual: float) -> np.ndarray:
    return np.where(present, theirs / usual, (1 - theirs) / (1 - usual))


def _log_honest(honest: np.ndarray, group: pd.Series, usual: pd.DataFrame) -> np.ndarray:
    """The log likelihood that h of the group's n members are honest.

    They raise Rayleigh's ratio from 1 by h / n of what they would alone. Beyond the number expected in a
    period, theirs is geometric, which allows for more than Poisson's.
    """
    members = group["members"]
    grid, log_likelihood = np.linspace(0, members, 64), np.zeros(64)
    for name in ("taste", "context"):
        if group[name] > np.interp(members, usual.index, usual[name]):
            alone = np.interp(grid, [1, *usual.index], [0, *np.expm1(-usual[name]).clip(0)])
            rise = (alone * grid + np.outer(COHERENCES, alone[-1] * (members - grid))) / members
            misfit = (group[name] + np.log1p(rise)) / COHERENCE_NOISE
            log_likelihood += logsumexp(-0.5 * misfit**2, axis=0)
    if np.isfinite(group["start"]):
        log_likelihood -= (grid - group["expected"]).clip(0) * np.log1p(1 / (group["expected"] + 0.5))
    return np.interp(honest, grid, log_likelihood)
