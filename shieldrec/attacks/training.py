"""What the two learned attacks share: a bounded dense sample of the log, and an optimiser."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from shieldrec.attacks.knowledge import Knowledge
from shieldrec.attacks.plan import Plan
from shieldrec.attacks.ragged import owners

MOST_USERS = 2500
MOST_ITEMS = 2500


@dataclass(frozen=True, eq=False)
class ItemSample:
    """The items that a model knows: the required ones first, then the most rated.

    `columns` gives each item code's place in `items`, or -1.
    """

    knowledge: Knowledge
    items: np.ndarray
    columns: np.ndarray

    @classmethod
    def of(cls, plan: Plan) -> "ItemSample":
        ranking = plan.knowledge.ranking
        items = np.append(
            plan.required, ranking[plan.allowed[ranking]][: max(MOST_ITEMS, plan.lengths.max())]
        )
        columns = np.full(len(ranking), -1)
        columns[items] = np.arange(len(items))
        return cls(plan.knowledge, items, columns)

    def profiles(self, users: np.ndarray) -> tuple[Tensor, Tensor]:
        """Users by items: 1 where rated, and the standardised rating there (1 on implicit data)."""
        knowledge = self.knowledge
        rows, owner = knowledge.by_user.rows_of(users), owners(knowledge.by_user.sizes[users])
        columns = self.columns[knowledge.ratings.items[rows]]
        known = columns >= 0
        rated, scores = np.zeros((2, len(users), len(self.items)), np.float32)
        rated[owner[known], columns[known]] = 1
        scores[owner[known], columns[known]] = self.standardise(knowledge.values[rows[known]])
        return torch.from_numpy(rated), torch.from_numpy(scores)

    def standardise(self, values: np.ndarray) -> np.ndarray:
        if self.knowledge.ratings.scale is None:
            return np.ones(len(values))
        return (values - self.knowledge.mean) / (self.knowledge.deviation or 1)


def sample_users(knowledge: Knowledge, wanted: np.ndarray, rng: Generator) -> np.ndarray:
    """At most `MOST_USERS` users: `wanted` for up to half of them, and random others."""
    others = rng.choice(knowledge.ratings.n_users, min(MOST_USERS, knowledge.ratings.n_users), replace=False)
    wanted = rng.permutation(np.unique(wanted))[: MOST_USERS // 2]
    return np.append(wanted, others[~np.isin(others, wanted)])[:MOST_USERS]


def tensor(values: np.ndarray) -> Tensor:
    return torch.from_numpy(np.asarray(values, np.float32))


def minimise(weights: Sequence[Tensor], loss: Callable[[], Tensor], steps: int, rate: float) -> None:
    """Minimise `loss` in place with Adam. Setting up `torch.optim.Adam` takes longer than the training."""
    moments = [(torch.zeros_like(weight), torch.zeros_like(weight.requires_grad_())) for weight in weights]
    for step in range(1, steps + 1):
        with torch.enable_grad():
            gradients = torch.autograd.grad(loss(), weights, materialize_grads=True)
        for weight, gradient, (mean, square) in zip(weights, gradients, moments, strict=True):
            spread = square.lerp_(gradient * gradient, 0.01).div(1 - 0.99**step).sqrt_().add_(1e-12)
            weight.data.addcdiv_(mean.lerp_(gradient, 0.1), spread, value=-rate / (1 - 0.9**step))
    for weight in weights:
        weight.requires_grad_(False)


@contextmanager
def one_thread() -> Iterator[None]:
    """The order of a sum depends on the number of threads, and a seed must always give the same profiles."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)
