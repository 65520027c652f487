"""The two attacks that train a model. Torch is loaded only when one of them runs."""

# ruff: noqa: RUF009 (the parts are frozen, so instances are safe as defaults)

from dataclasses import dataclass
from typing import ClassVar

from numpy.random import Generator

from shieldrec.attacks.attack import Attack
from shieldrec.attacks.checks import check_count
from shieldrec.attacks.plan import Fillers, ItemChoice, Plan, RatingChoice
from shieldrec.attacks.values import CopiedRatings


@dataclass(frozen=True)
class Generated:
    """Items and ratings drawn from an autoencoder of real profiles, trained for `steps` batches."""

    steps: int = 120

    def __post_init__(self) -> None:
        check_count("steps", self.steps, 1)

    def __call__(self, plan: Plan, rng: Generator) -> Fillers:
        from shieldrec.attacks.autoencoder import generate

        return generate(plan, self.steps, rng)


@dataclass(frozen=True)
class Optimised:
    """Items and ratings found by `steps` of gradient descent against a surrogate factor model."""

    steps: int = 30

    def __post_init__(self) -> None:
        check_count("steps", self.steps, 1)

    def __call__(self, plan: Plan, rng: Generator) -> Fillers:
        from shieldrec.attacks.surrogate import optimise

        return optimise(plan, self.steps, rng)


@dataclass(frozen=True, kw_only=True)
class Generative(Attack):
    """New profiles that look like real ones."""

    items: ItemChoice = Generated()
    values: RatingChoice = CopiedRatings()
    learned: ClassVar[bool] = True


@dataclass(frozen=True, kw_only=True)
class Gradient(Attack):
    """Profiles that do the most harm to a factor model, with no care for how they look."""

    items: ItemChoice = Optimised()
    values: RatingChoice = CopiedRatings()
    learned: ClassVar[bool] = True
