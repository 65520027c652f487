"""Which real user each fake account is modelled on, and how long that makes its profile."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from shieldrec.attacks.checks import check_count, check_share
from shieldrec.attacks.knowledge import Knowledge

FEWEST_MODELS = 30


@dataclass(frozen=True)
class RealLength:
    """Profiles as long as real users': a `share` of the model's ratings, and no more than `most`."""

    share: float = 1.0
    most: int | None = None

    def __post_init__(self) -> None:
        check_share("share", self.share)
        if self.most is not None:
            check_count("most", self.most, 1)

    def sizes(self, knowledge: Knowledge, models: np.ndarray) -> np.ndarray:
        return np.minimum(np.round(knowledge.by_user.sizes[models] * self.share), self.most or np.inf).astype(
            int
        )


def active_users(knowledge: Knowledge, moment: float) -> np.ndarray:
    """The users who still rate at `moment` or later, shortest profile first; all of them if those are few."""
    users = knowledge.by_length[knowledge.leaves[knowledge.by_length] >= moment]
    return users if len(users) >= FEWEST_MODELS else knowledge.by_length


def draw_users(users: np.ndarray, accounts: int, rng: Generator) -> np.ndarray:
    """Random ones of `users`, none twice before all have had a turn."""
    return np.resize(rng.choice(users, min(accounts, len(users)), replace=False), accounts)


def users_of_length(knowledge: Knowledge, users: np.ndarray, sizes: np.ndarray, rng: Generator) -> np.ndarray:
    """For each of `sizes`, one of `users` (shortest first) who has that many ratings or somewhat more."""
    lengths = knowledge.by_user.sizes[users]
    low = np.minimum(np.searchsorted(lengths, sizes), max(len(users) - 5, 0))
    high = np.maximum(np.searchsorted(lengths, 2 * sizes, "right"), low + FEWEST_MODELS)
    # Evenly spread turns keep equally long profiles from sharing a model.
    turns = (rng.permutation(len(sizes)) + rng.random()) / len(sizes)
    return users[low + (turns * (np.minimum(high, len(users)) - low)).astype(int)]
