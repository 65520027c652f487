"""The evidence behind a decision, in plain words."""

import numpy as np
import pandas as pd

from shieldrec.detection.accounts.reference import FEATURES
from shieldrec.detection.audiences.scoring import WEIGHTS, GroupScorer
from shieldrec.findings import count, period

# What it means for an account's feature to be low, and to be high.
ACCOUNT_WORDS = {
    "length": ("few ratings", "many ratings"),
    "mean of rating": ("low ratings throughout", "high ratings throughout"),
    "spread of rating": ("ratings that hardly vary", "widely varying ratings"),
    "mean of item popularity": ("obscure items", "only popular items"),
    "spread of item popularity": ("items that are all about as popular", "items of every popularity"),
    "persistence of item popularity": (
        "popular and obscure items in no order",
        "items in order of popularity",
    ),
    "mean of item mean": ("poorly rated items", "only well rated items"),
    "spread of departure from the item's mean": (
        "ratings that hug each item's mean",
        "ratings far from each item's mean",
    ),
    "agreement with item means": (
        "ratings unrelated to how good the items are",
        "ratings that follow the item means",
    ),
    "mean of pause before it": ("ratings in quick succession", "ratings spaced out in time"),
    "spread of pause before it": ("ratings at a machine's even pace", "an uneven pace"),
    "longest pause": ("no break between ratings", "long breaks between ratings"),
    "mean of fit to the user's taste": ("items that share no audience", "items that all share one audience"),
    "mean of likeness to the item before": (
        "unrelated items one after another",
        "very similar items one after another",
    ),
    "logit of being a copy": ("little in common with any other user", "a profile that copies another user's"),
    "share of items in its match": ("items that no other user combines", "the same items as another user"),
    "share of ratings equal to its match's": (
        "ratings unlike its closest match's",
        "the same ratings as another user",
    ),
    "share of co-occurring items": (
        "items without those that real users rate with them",
        "many items that go together",
    ),
    "strength of taste": ("no discernible taste", "a very narrow taste"),
}
# What it means for a group's evidence to count against it. Size and gain are stated apart.
GROUP_WORDS = {
    "suspect-accounts": "many of these accounts resemble simulated fakes",
    "opinions": "the ratings are more uniform than their authors' habits and the other ratings explain",
    "taste": "the raters share less taste than those of other items",
    "unrelated": "the raters hardly meet on other items",
    "anchor": "unusually many of them also rated one other item",
    "obscurity": "their other items are little known",
    "accomplices": "many of these accounts took part in a campaign on another item",
    "context": "the ratings stand among unrelated ones in their authors' timelines",
    "cnn": "the item's timeline resembles a simulated campaign's",
    "burst": "they came much faster than the item's ratings before and after",
    "equal-lengths": "the accounts have nearly equal numbers of ratings",
    "uniformity": "the accounts' profiles are unusually alike",
    "newcomers": "unusually many of the accounts have no history",
    "account-age": "unusually many of the accounts had just been created",
    "idle-views": "unusually few of the views led to anything more",
    "unbought-reviews": "unusually few of the reviewers bought the item",
}


def account_reasons(values: np.ndarray, contributions: np.ndarray) -> list[str]:
    """A sentence per account on the two `FEATURES` that added most to its logit; empty where none added
    much."""

    def describe(row: int, place: int) -> str:
        name = FEATURES[place]
        return ACCOUNT_WORDS.get(name, (f"a low {name}", f"a high {name}"))[bool(values[row, place] > 0)]

    phrases = (
        [describe(row, place) for place in places]
        for row, places in enumerate(_largest(contributions, 2, 0.2))
    )
    return [f" Its profile shows {', and '.join(words)}." if words else "" for words in phrases]


def group_reasons(groups: pd.DataFrame, scorer: GroupScorer) -> list[str]:
    """A sentence per group: what it is, and the evidence that added most to its logit."""
    contributions = scorer.terms(groups) * WEIGHTS[groups["threat"]].to_numpy().T
    contributions, words = (
        contributions[:, WEIGHTS.index.get_indexer(GROUP_WORDS)],
        list(GROUP_WORDS.values()),
    )
    reasons = []
    for group, places in zip(groups.itertuples(), _largest(contributions, 3, 0.5), strict=True):
        noun = ("low rating", "high rating")[group.push] if scorer.baseline.opinions else "interaction"
        when = f", {period(group.start, group.end)}" if np.isfinite(group.start) else ""
        why = "; ".join(words[place] for place in places) or "no one feature stands out"
        reasons.append(f"{count(group.members, noun)}{when}: {why}.")
    return reasons


def _largest(contributions: np.ndarray, most: int, least: float) -> list[list[int]]:
    """For each row, the columns of its `most` largest values that are over `least`."""
    order = np.argsort(-contributions, axis=1, kind="stable")[:, :most].tolist()
    return [
        [place for place in places if row[place] > least]
        for row, places in zip(contributions, order, strict=True)
    ]
