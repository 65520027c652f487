"""DeepProfile's convolutional network (Wanda and Jie), with dynamic k-max pooling."""

import math
from functools import partial

import numpy as np
import torch
from torch import nn
from torch.optim.sgd import sgd

from shieldrec.attacks.training import one_thread
from shieldrec.errors import InputError
from shieldrec.progress import track
from shieldrec.social.learning import Learner
from shieldrec.social.profile_columns import Columns

POOLINGS = ("dynamic", "max", "average", "none")
LAYERS, KERNEL, TOP_K = 2, 3, 3
EMBEDDING, FILTERS, HIDDEN = 16, 32, 32
EPOCHS, BATCH = 15, 50
FEWEST_STEPS, MOST_STEPS = 200, 600
RATE = 0.02

# The class `SGD` loads torch's compiler, which takes seconds.
_sgd = partial(
    sgd, weight_decay=1e-3, momentum=0.9, dampening=0, nesterov=False, maximize=False, foreach=True
)


def dynamic_k(layer: int, layers: int, length: int, top_k: int) -> int:
    """k = max(k_top, ceil((L - l) / L * s)), from Kalchbrenner et al.: the source omits WalkPool's."""
    return max(top_k, math.ceil((layers - layer) * length / layers))


def k_max(maps: torch.Tensor, k: int) -> torch.Tensor:
    """The k largest values along the last axis, in the order in which they stood."""
    return maps.gather(-1, maps.detach().topk(k, sorted=False).indices.sort().values)


class ProfileNetwork(nn.Module):
    """Embedded cells, two wide convolutions, each normalised and pooled, then dropout and two dense layers.

    `max` and `average` pool over k fixed windows, so that they differ from `dynamic` in the choice alone.
    """

    def __init__(self, tokens: torch.Tensor, pooling: str) -> None:
        super().__init__()
        self.pooling, length = pooling, tokens.shape[1]
        self.sizes = [dynamic_k(layer + 1, LAYERS, length, TOP_K) for layer in range(LAYERS)]
        self.embedding = nn.Embedding.from_pretrained(_first_vectors(tokens), freeze=False)
        self.convolutions = nn.ModuleList(
            nn.Sequential(nn.Conv1d(width, FILTERS, KERNEL, padding=KERNEL - 1), nn.BatchNorm1d(FILTERS))
            for width in (EMBEDDING, FILTERS)
        )
        left = length + LAYERS * (KERNEL - 1) if pooling == "none" else TOP_K
        self.dense = nn.Sequential(
            nn.Flatten(), nn.Dropout(0.2), nn.Linear(FILTERS * left, HIDDEN), nn.ReLU(), nn.Linear(HIDDEN, 1)
        )

    def forward(self, tokens: torch.Tensor, weights: torch.Tensor) -> torch.Tensor:
        maps = torch.lerp(self.embedding(tokens), self.embedding(tokens + 1), weights[..., None]).mT
        for convolution, k in zip(self.convolutions, self.sizes, strict=True):
            maps = self._pool(convolution(maps), k).relu()
        return self.dense(maps)[:, 0]

    def _pool(self, maps: torch.Tensor, k: int) -> torch.Tensor:
        if self.pooling == "dynamic":
            return k_max(maps, k)
        if self.pooling == "max":
            return nn.functional.adaptive_max_pool1d(maps, k)
        return nn.functional.adaptive_avg_pool1d(maps, k) if self.pooling == "average" else maps


def _first_vectors(tokens: torch.Tensor) -> torch.Tensor:
    """Each column's tokens start along a line of their own, so that near values start near each other."""
    vectors = 0.02 * torch.randn(int(tokens.max()) + 2, EMBEDDING)
    for low, high in zip(tokens.amin(0).tolist(), (tokens.amax(0) + 1).tolist(), strict=True):
        direction, centre = torch.randn(2, EMBEDDING)
        vectors[low:high] += 0.2 * torch.linspace(-1, 1, high - low)[:, None] * direction + 0.1 * centre
    return vectors


def network(columns: Columns, truth: np.ndarray, pooling: str, seed: int, progress: bool = False) -> Learner:
    """SGD with momentum 0.9 for 15 epochs in batches of 50, but for 200 to 600 steps: more gain nothing."""
    if pooling not in POOLINGS:
        raise InputError(f"pooling is {pooling!r}; choose one of {', '.join(POOLINGS)}")
    tokens, weights = map(torch.from_numpy, columns.tokens())
    targets = torch.from_numpy(truth.astype(np.float32))

    # Batches are so small that more threads only wait for each other, for long if the cores are shared.
    @one_thread()
    def learn(train: np.ndarray, asked: np.ndarray) -> np.ndarray:
        rng = np.random.default_rng(seed)
        steps = int(np.clip(EPOCHS * len(train) // BATCH, FEWEST_STEPS, MOST_STEPS))
        order = np.concatenate([rng.permutation(train) for _ in range(steps * BATCH // len(train) + 1)])
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(seed)
            model = ProfileNetwork(tokens, pooling)
            parameters: list[torch.Tensor] = list(model.parameters())
            momenta: list[torch.Tensor | None] = [None] * len(parameters)
            batches = torch.from_numpy(order).split(BATCH)[:steps]
            for step, rows in enumerate(track(batches, "Training", progress)):
                logits = model(tokens[rows], weights[rows])
                loss = nn.functional.binary_cross_entropy_with_logits(logits, targets[rows])
                slopes = list(torch.autograd.grad(loss, parameters))
                with torch.no_grad():
                    _sgd(parameters, slopes, momenta, lr=RATE * (1 - step / steps))
        model.eval()
        with torch.no_grad():
            logits = torch.cat(
                [model(tokens[rows], weights[rows]) for rows in torch.tensor(asked).split(4096)]
            )
        return logits.double().sigmoid().numpy()

    return learn
