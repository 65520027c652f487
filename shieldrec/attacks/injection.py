"""What attacks and honest events share: how they are aimed and called."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from numpy.random import Generator

from shieldrec.attacks.checks import check_count
from shieldrec.attacks.event_kinds import with_events
from shieldrec.attacks.fakes import Fakes, name_accounts
from shieldrec.attacks.knowledge import Knowledge
from shieldrec.attacks.plan import Forged
from shieldrec.attacks.targets import band_items, pick_targets
from shieldrec.errors import InputError
from shieldrec.ratings import Ratings


class Injection(ABC):
    """Something that adds rows to a log: an `Attack` or an `Event`."""

    usual_targets: ClassVar[int] = 1

    @property
    @abstractmethod
    def band(self) -> str:
        """Where the targets are picked, unless they are named."""

    def aim(
        self, ratings: Ratings | Knowledge, seed: int = 0, count: int | None = None, band: str | None = None
    ) -> list[Any]:
        """The ids of `count` random targets from `band`. Both default to what suits this kind."""
        knowledge, band = Knowledge.of(ratings), self.band if band is None else band
        if count is None:
            count = min(self.usual_targets, len(band_items(knowledge, band, self.usual_targets)))
        return pick_targets(knowledge, count, band, seed)

    def __call__(
        self,
        ratings: Ratings | Knowledge,
        targets: Any = None,
        seed: int = 0,
        beside: Sequence[Fakes] = (),
        reserved: Any = (),
    ) -> Fakes:
        """The ratings to inject, at `targets` (item ids; by default those of `aim`).

        `beside` lists what was made earlier for the same log, whose accounts this one must leave alone.
        `reserved` lists user ids that are in use although the log lacks them, as in a table of accounts.
        """
        check_count("seed", seed)
        knowledge = Knowledge.of(ratings)
        log, rng = knowledge.ratings, np.random.default_rng(seed)
        codes = knowledge.item_codes(self.aim(knowledge, seed) if targets is None else targets, "target")
        if self.usual_targets and not len(codes):
            raise InputError("targets is empty: give at least one item id.")
        spared = log.user_ids.get_indexer([user for fakes in beside for user in fakes.user_ids])
        forged = self.forge(knowledge, self._accounts(knowledge), codes, rng, spared[spared >= 0])
        pairs = np.sort(forged.owner * (forged.items.max() + 1) + forged.items)
        if (pairs[1:] == pairs[:-1]).any() or forged.items.min() < 0:
            raise InputError("The items part must give each account distinct items, outside plan.required.")
        fakes = self._with_truth(name_accounts(log, forged, beside, reserved, rng), knowledge, codes)
        return with_events(fakes, log, rng)

    @abstractmethod
    def forge(
        self, knowledge: Knowledge, accounts: int, targets: Any, rng: Generator, spared: Any = ()
    ) -> Forged:
        """The rows as arrays, for `targets` given as item codes. `spared` users take no part."""

    @abstractmethod
    def _accounts(self, knowledge: Knowledge) -> int:
        """How many accounts take part."""

    @abstractmethod
    def _with_truth(self, fakes: Fakes, knowledge: Knowledge, targets: np.ndarray) -> Fakes:
        """`fakes` with the rest of the ground truth."""
