"""New profiles from a model of real ones.

As in AUSH (Lin et al., CIKM 2020), a network rebuilds a profile from part of a real template. Unlike AUSH,
it also chooses the items, and it is fitted by likelihood alone, without a discriminator.
"""

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

from shieldrec.attacks.plan import Fillers, Plan
from shieldrec.attacks.training import ItemSample, minimise, one_thread, sample_users, tensor

HIDDEN_UNITS = 48
BATCH = 128
INPUT_SHARE = 0.5
TEMPLATE_BONUS = 0.5
RATING_NOISE = 0.6


class Autoencoder:
    """From half of a profile, the log-odds that each item is in it, and each item's standardised rating."""

    def __init__(self, rated: Tensor, scores: Tensor, steps: int, rng: Generator) -> None:
        width, share = rated.shape[1], (rated.sum(0) + 0.5) / (len(rated) + 1)
        self.encoder = tensor(rng.normal(0, 0.05, (2 * width, HIDDEN_UNITS)))
        self.decoder = tensor(rng.normal(0, 0.02, (HIDDEN_UNITS + 1, 2 * width)))
        self.bias = torch.cat([torch.logit(share), scores.sum(0) / (rated.sum(0) + 3)])
        self.mean_log_length = float(rated.sum(1).log1p().mean())
        self.decoder[-1, :width] = 1

        def loss() -> Tensor:
            batch = torch.from_numpy(rng.integers(len(rated), size=BATCH))
            held, given = rated[batch], scores[batch]
            logits, expected = self(held, given, rng)
            misfit = functional.binary_cross_entropy_with_logits(logits, held, reduction="sum")
            return (
                misfit + 0.5 * (held * (expected - given) ** 2).sum() + 0.5 * self.decoder[:-1].square().sum()
            )

        minimise([self.encoder, self.decoder, self.bias], loss, steps, 0.02)

    def __call__(self, rated: Tensor, scores: Tensor, rng: Generator) -> tuple[Tensor, Tensor]:
        shown = rated * tensor(rng.random(rated.shape, np.float32) < INPUT_SHARE)
        length = rated.sum(1, keepdim=True)
        hidden = torch.tanh(torch.cat([shown, shown * scores], 1) @ self.encoder / (length + 1).sqrt())
        both = torch.addmm(
            self.bias, torch.cat([hidden, length.log1p() - self.mean_log_length], 1), self.decoder
        )
        logits, expected = both.chunk(2, 1)
        return logits, expected


def generate(plan: Plan, steps: int, rng: Generator) -> Fillers:
    """A new profile per account, with its model as the template."""
    sample, profiles = ItemSample.of(plan), []
    with one_thread():
        users = sample_users(plan.knowledge, plan.models, rng)
        network = Autoencoder(*sample.profiles(users), steps, rng)
        embeddings = functional.normalize(network.decoder[:-1, : len(sample.items)].T).numpy()
        for batch in np.split(np.arange(plan.accounts), range(BATCH, plan.accounts, BATCH)):
            rated, scores = sample.profiles(plan.models[batch])
            logits, expected = network(rated, scores, rng)
            for account, item_logits, means in zip(
                batch, (logits + TEMPLATE_BONUS * rated).numpy(), expected.numpy(), strict=True
            ):
                profiles.append(_draw(plan, sample, account, item_logits, means, embeddings, rng))
    items, values = (np.concatenate(column) for column in zip(*profiles, strict=True))
    return Fillers(items, values)


def _draw(
    plan: Plan,
    sample: ItemSample,
    account: int,
    logits: np.ndarray,
    means: np.ndarray,
    embeddings: np.ndarray,
    rng: Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """One profile's items, in order, and its ratings."""
    knowledge, lines, length = plan.knowledge, plan.timelines, plan.lengths[account]
    rows = lines.rows[lines.starts[account] :][: lines.sizes[account]]
    template = sample.columns[knowledge.ratings.items[rows]]
    # The largest log-odds plus logistic noise are a draw of fixed size with nearly the right chances.
    keys = (
        logits
        + rng.logistic(size=len(logits))
        - 1e3 * (knowledge.appears[sample.items] > plan.closes[account])
    )
    keys[: len(plan.required)] = -np.inf
    # The model's share of items outside the sample stays, or the fakes would lack a long tail.
    rare = rng.permutation(np.flatnonzero(template < 0))[: round(length * (template < 0).mean())]
    columns = np.argsort(-keys, kind="stable")[: length - len(rare)]
    items = np.append(sample.items[columns], knowledge.ratings.items[rows[rare]])
    # Each item goes beside the template's most similar one, but not before it existed.
    places = np.append((embeddings[columns] @ embeddings[template].T - (template < 0)).argmax(axis=1), rare)
    places = np.maximum(places, np.searchsorted(knowledge.times[rows], knowledge.appears[items]))
    # The template's own habits on the scale, dealt out by predicted liking.
    predicted = np.append(means[columns], sample.standardise(knowledge.values[rows[rare]]))
    values = np.sort(rng.choice(knowledge.values[rows], length))
    values = values[np.argsort(np.argsort(predicted + rng.normal(0, RATING_NOISE, length)))]
    order = np.argsort(places + rng.random(length))
    return items[order], values[order]
