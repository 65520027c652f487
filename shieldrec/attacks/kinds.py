"""The named attacks that need no training. Each is an `Attack` with other defaults."""

# ruff: noqa: RUF009 (the parts are frozen, so instances are safe as defaults)

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from shieldrec.attacks.attack import Attack
from shieldrec.attacks.items import ByPopularity, Copied, Uniform
from shieldrec.attacks.knowledge import Knowledge
from shieldrec.attacks.plan import ItemChoice, Length, RatingChoice, Selection, Timing
from shieldrec.attacks.selected import Disliked, Favourites, MostRated
from shieldrec.attacks.templates import FEWEST_MODELS, RealLength
from shieldrec.attacks.timing import Burst
from shieldrec.attacks.values import CopiedRatings, Fixed, GlobalNormal, Opposite


@dataclass(frozen=True, kw_only=True)
class Random(Attack):
    """Random fillers, rated from Normal(global mean, global deviation)."""

    values: RatingChoice = GlobalNormal()


@dataclass(frozen=True, kw_only=True)
class Average(Attack):
    """Random fillers, rated from Normal(item mean, item deviation)."""


@dataclass(frozen=True, kw_only=True)
class Bandwagon(Random):
    """As `Random`, and the five most rated items at the top."""

    selected: Selection | None = MostRated()


@dataclass(frozen=True, kw_only=True)
class ReverseBandwagon(Random):
    """A nuke: as `Random`, and five widely disliked items at the bottom."""

    nuke: bool = True
    selected: Selection | None = Disliked()


@dataclass(frozen=True, kw_only=True)
class Segment(Attack):
    """Five favourites of the targets' audience at the top, and random fillers at the bottom."""

    values: RatingChoice = Fixed(0.0)
    selected: Selection | None = Favourites()


@dataclass(frozen=True, kw_only=True)
class LoveHate(Attack):
    """Random fillers at the opposite end of the scale from the targets."""

    values: RatingChoice = Opposite()


@dataclass(frozen=True, kw_only=True)
class Popular(Attack):
    """As `Average`, with fillers from the most rated fifth of the items."""

    items: ItemChoice = Uniform(top=0.2)


@dataclass(frozen=True, kw_only=True)
class Sampling(Attack):
    """Real profiles, with the targets in place of other ratings: whole, or in part given `filler`."""

    items: ItemChoice = Copied()
    values: RatingChoice = CopiedRatings()


@dataclass(frozen=True, kw_only=True)
class PowerUser(Attack):
    """Samples of the profiles of the 5% of users who share the most ratings with others."""

    items: ItemChoice = Copied()
    values: RatingChoice = CopiedRatings()

    def _candidates(self, knowledge: Knowledge, moment: float) -> np.ndarray:
        users = super()._candidates(knowledge, moment)
        count = max(len(users) // 20, FEWEST_MODELS)
        return users[np.sort(np.argsort(-knowledge.connections[users], kind="stable")[:count])]


@dataclass(frozen=True, kw_only=True)
class DriveBy(Attack):
    """New accounts with the targets and up to two popular items. `length` changes that; `filler` does not."""

    items: ItemChoice = ByPopularity()

    def _length(self, knowledge: Knowledge, room: int) -> Any:
        if self.length is not None:
            return super()._length(knowledge, room)
        return lambda knowledge, accounts, rng: np.minimum(rng.choice([0, 0, 1, 2], accounts), room)


@dataclass(frozen=True, kw_only=True)
class OneReview(Attack):
    """A burst of new accounts within five days, each with the targets alone. It ignores `filler`."""

    length: int | str | RealLength | Length | None = 0
    timing: str | Timing = Burst(hours=120)

    @property
    def band(self) -> str:
        return "loved" if self.nuke else "poor"


@dataclass(frozen=True, kw_only=True)
class CoVisit(Attack):
    """Co-visitation: short profiles that hold the top bestseller, the targets and a real user's items."""

    items: ItemChoice = Copied()
    values: RatingChoice = CopiedRatings()
    selected: Selection | None = MostRated(1)
    usual_length: ClassVar[RealLength] = RealLength(most=10)
