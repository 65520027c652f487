"""Profiles optimised against a surrogate factor model.

The surrogate is r = mean + b_u + b_i + p_u . q_i, fitted by ridge regressions in turn; on implicit data every
unrated pair counts as a 0. Its answer to the fakes is two more such rounds, for the fakes and then the items,
with the real users held still. That answer is differentiable in the fakes' ratings and in a relaxed choice of
their items. The loss is a smooth rank of the targets among each real user's unrated items.
"""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

from shieldrec.attacks.plan import Fillers, Plan
from shieldrec.attacks.training import ItemSample, minimise, one_thread, sample_users, tensor

FACTORS = 8
RIDGE = 12.0
ROUNDS = 8
MOST_PROFILES = 64
BATCH_USERS = 128
TEMPERATURE = 0.15


def _inputs(weights: Tensor) -> Tensor:
    """What the other side's (bias, factors) multiply: 1, and these factors."""
    return functional.pad(weights[:, 1:], (1, 0), value=1.0)


def _equations(rated: Tensor, scores: Tensor, others: Tensor, implicit: bool) -> tuple[Tensor, Tensor]:
    """The normal equations for each row's (bias, factors), given the columns' in `others`."""
    inputs = _inputs(others)
    counted = rated.new_ones(1, len(others)) if implicit else rated
    gram = counted @ (inputs[:, :, None] * inputs[:, None]).flatten(1)
    return gram.unflatten(1, (FACTORS + 1, -1)), scores @ inputs - counted @ (inputs * others[:, :1])


def _solve(gram: Tensor, moments: Tensor) -> Tensor:
    return torch.linalg.solve(gram + RIDGE * torch.eye(FACTORS + 1), moments[..., None])[..., 0]


@dataclass(frozen=True, eq=False)
class Surrogate:
    """A row of (bias, factors) per user and per item, and the normal equations that gave the items'."""

    users: Tensor
    items: Tensor
    gram: Tensor
    moments: Tensor
    implicit: bool

    @classmethod
    def fit(cls, rated: Tensor, scores: Tensor, implicit: bool, rng: Generator) -> "Surrogate":
        items = tensor(rng.normal(0, 0.3, (rated.shape[1], FACTORS + 1)))
        for _ in range(ROUNDS):
            users = _solve(*_equations(rated, scores, items, implicit))
            gram, moments = _equations(rated.T, scores.T, users, implicit)
            items = _solve(gram, moments)
        return cls(users, items, gram, moments, implicit)

    def poisoned(self, rated: Tensor, scores: Tensor, weight: float) -> Tensor:
        """The items' rows once these profiles, each counted `weight` times, are in the data."""
        fakes = _solve(*_equations(rated, scores, self.items, self.implicit))
        gram, moments = _equations(rated.T, scores.T, fakes, self.implicit)
        return _solve(self.gram + weight * gram, self.moments + weight * moments)


def optimise(plan: Plan, steps: int, rng: Generator) -> Fillers:
    """Each account's best fillers and ratings. Beyond `MOST_PROFILES` accounts, they vary earlier ones."""
    knowledge, sample, fixed = plan.knowledge, ItemSample.of(plan), len(plan.required)
    with one_thread():
        logits, scores = _optimise_profiles(plan, sample, steps, rng)
    pool, items, values = sample.items[fixed:], [], []
    for account, length in enumerate(plan.lengths):
        keys = logits[account % len(logits)] + rng.gumbel(0, 0.2, len(pool))
        keys -= 1e3 * (knowledge.appears[pool] > plan.opens[account])
        columns = rng.permutation(np.argsort(-keys)[:length])
        items.append(pool[columns])
        values.append(knowledge.mean + knowledge.deviation * scores[account % len(logits), columns])
    return Fillers(np.concatenate(items), np.concatenate(values) if knowledge.ratings.scale else None)


def _optimise_profiles(
    plan: Plan, sample: ItemSample, steps: int, rng: Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Profiles by possible fillers: how much each is wanted, and its standardised rating."""
    knowledge, fixed, n_targets = plan.knowledge, len(plan.required), len(plan.targets)
    raters = knowledge.ratings.users[knowledge.by_item.rows_of(plan.targets)]
    rated, given = sample.profiles(sample_users(knowledge, raters, rng))
    surrogate = Surrogate.fit(rated, given, knowledge.ratings.scale is None, rng)
    profiles, (low, high) = min(plan.accounts, MOST_PROFILES), sample.standardise(knowledge.levels[[0, -1]])
    pool = sample.items[fixed:]
    absent = tensor(1e3 * (knowledge.appears[pool] > plan.opens[:profiles, None]))
    logits = tensor(0.3 * rng.gumbel(np.log(knowledge.counts[pool]), size=absent.shape)) - absent
    scores = tensor(rng.normal(0, 0.5, absent.shape))
    quota = tensor(np.arange(len(pool)) < plan.lengths[:profiles, None])

    def loss() -> Tensor:
        # Forwards each profile holds its best items; backwards the choice is smooth.
        chosen = torch.zeros_like(quota).scatter_(1, logits.detach().argsort(dim=1, descending=True), quota)
        chosen = functional.pad(chosen + logits - logits.detach(), (fixed, 0), value=1.0)
        values = functional.pad(
            low + (high - low) * scores.sigmoid(), (fixed, 0), value=low if plan.nuke else high
        )
        items = surrogate.poisoned(chosen, chosen * values, plan.accounts / profiles)
        batch = torch.from_numpy(rng.integers(len(rated), size=BATCH_USERS))
        predicted = _inputs(surrogate.users[batch]) @ items.T / TEMPERATURE
        rivals = torch.logsumexp((predicted - 1e3 * rated[batch])[:, n_targets:], 1, keepdim=True)
        margin = predicted[:, :n_targets] - rivals
        return margin.mean() if plan.nuke else functional.softplus(-margin).mean()

    minimise([logits, scores], loss, steps, 0.2)
    return logits.numpy(), (low + (high - low) * scores.sigmoid()).numpy()
