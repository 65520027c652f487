"""What the parts of an attack are given and what they give back, all as arrays of codes."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np
from numpy.random import Generator

from shieldrec.attacks.knowledge import Groups, Knowledge
from shieldrec.attacks.ragged import owners


@dataclass(eq=False)
class Plan:
    """A campaign before its fillers are chosen.

    `required` are the items in every profile: the `targets`, then any selected ones. The rest is per
    account: `lengths` counts its fillers, `models` names the real user whom it may imitate, and `earliest`
    is the time from which all that it must rate exists. `opens` and `closes` are the times of its first
    and last rating, known once the timing has run.
    """

    knowledge: Knowledge
    targets: np.ndarray
    required: np.ndarray
    nuke: bool
    lengths: np.ndarray
    models: np.ndarray
    earliest: np.ndarray

    def __post_init__(self) -> None:
        self.opens = self.closes = np.zeros(self.accounts)

    @property
    def accounts(self) -> int:
        return len(self.lengths)

    @property
    def sizes(self) -> np.ndarray:
        """Ratings per account, the required ones included."""
        return self.lengths + len(self.required)

    @cached_property
    def owner(self) -> np.ndarray:
        """For each filler, its account."""
        return owners(self.lengths)

    @cached_property
    def timelines(self) -> Groups:
        """For each account, its model's rows in time order."""
        return self.knowledge.timelines(self.models)

    @cached_property
    def allowed(self) -> np.ndarray:
        """Per item, whether it may be a filler."""
        allowed = np.ones(self.knowledge.ratings.n_items, bool)
        allowed[self.required] = False
        return allowed


class Fillers(NamedTuple):
    """An item code for each entry of `Plan.owner`, in the order rated; and any ratings copied with them."""

    items: np.ndarray
    copied: np.ndarray | None = None


class Forged(NamedTuple):
    """A campaign's rows, by account (`owner`, from 0) and then in the order rated.

    `values` and `times` are None where the log has none. `hosts` has an entry per account: the code of the
    real user who was hijacked, or -1 for a new account.
    """

    owner: np.ndarray
    items: np.ndarray
    values: np.ndarray | None
    times: np.ndarray | None
    hosts: np.ndarray


class ItemChoice(Protocol):
    def __call__(self, plan: Plan, rng: Generator, /) -> Fillers:
        """`plan.lengths[a]` distinct items for each account `a`, none of them in `plan.required`."""


class RatingChoice(Protocol):
    def __call__(self, plan: Plan, fillers: Fillers, rng: Generator, /) -> np.ndarray:
        """A value per filler. It is put on the scale afterwards."""


class Timing(Protocol):
    def __call__(self, plan: Plan, rng: Generator, /) -> np.ndarray:
        """`plan.sizes[a]` ascending times for each account `a`. They need not be on the log's clock."""


class Length(Protocol):
    def __call__(self, knowledge: Knowledge, accounts: int, rng: Generator, /) -> np.ndarray:
        """The number of fillers for each account."""


class Selection(Protocol):
    @property
    def liked(self) -> bool:
        """Whether the items get the top rating, or else the bottom one."""

    def __call__(self, knowledge: Knowledge, targets: np.ndarray, /) -> np.ndarray:
        """The codes of the items, other than the targets, that every profile rates."""
