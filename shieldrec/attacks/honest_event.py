"""An honest event: something that makes many people rate the same items, and that a defence must spare."""

from abc import abstractmethod
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from shieldrec.attacks.checks import check_number, check_size
from shieldrec.attacks.fakes import Fakes
from shieldrec.attacks.injection import Injection
from shieldrec.attacks.knowledge import Knowledge
from shieldrec.attacks.periods import busy_moment
from shieldrec.attacks.timing import DAY


@dataclass(frozen=True, kw_only=True)
class Event(Injection):
    """An event's settings. It is called as an attack is, and its rows come back marked `honest`.

    `size` is a share of the genuine users, unless `accounts` gives their number. With neither, each event
    takes a number that suits the log. It lasts `days`.
    """

    size: float | None = None
    accounts: int | None = None
    days: float = 7.0

    def __post_init__(self) -> None:
        check_size(1 if self.size is None else self.size, self.accounts)
        check_number("days", self.days)

    @abstractmethod
    def _usual_accounts(self, knowledge: Knowledge) -> int:
        """How many take part when no size is given."""

    def _accounts(self, knowledge: Knowledge) -> int:
        share = self.size and round(self.size * knowledge.ratings.n_users)
        return self.accounts or max(self._usual_accounts(knowledge) if share is None else int(share), 1)

    def _period(self, knowledge: Knowledge, items: np.ndarray, rng: Generator) -> tuple[float, float]:
        """The start and the length in seconds: after a third of the ratings, and once `items` exist."""
        earliest = knowledge.appears[items].max(initial=np.quantile(knowledge.times, 1 / 3, method="lower"))
        start = busy_moment(knowledge, earliest, self.days * DAY, rng)
        return start, min(self.days * DAY, knowledge.end - start)

    def _with_truth(self, fakes: Fakes, knowledge: Knowledge, targets: np.ndarray) -> Fakes:
        subjects = fakes.new_items or tuple(knowledge.ratings.item_ids[targets].tolist())
        return replace(fakes, created=(), hijacked=(), targets=subjects, honest=True, newcomers=fakes.created)
