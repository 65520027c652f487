"""The convolutional network that reads timeline images."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from torch.nn import functional
from torch.optim.adam import adam

CHANNELS = 16
STEPS = 80
BATCH = 128
SCORING_BATCH = 1024
UNMARKED = 0.2  # the share of fakes that may be among the images not marked as such

# The class `Adam` loads torch's compiler, which takes longer than a small scan.
_adam = partial(
    adam, fused=True, beta1=0.85, beta2=0.98, eps=1e-8, weight_decay=0, amsgrad=False, maximize=False
)


@dataclass(frozen=True, eq=False)
class ImageNetwork:
    """Two convolutions along the timeline, each as tall as its input; mean and max pooling; one dense layer.

    The first convolution also sees a second plane, the squared distance of each shade from its usual
    value, so that a short training can judge spread as well as level. `usual` holds each row's mean and
    deviation. The weights are plain arrays, so that they can be stored without pickle.
    """

    usual: np.ndarray
    weights: tuple[np.ndarray, ...]

    @classmethod
    def train(cls, images: np.ndarray, fake: np.ndarray, seed: int = 0, device: str = "cpu") -> ImageNetwork:
        """Learn to tell the images marked `fake` from the others."""
        rng = np.random.default_rng(seed)
        rows = images.shape[1]
        columns = images.transpose(1, 0, 2)[:, images[:, 0] > 0].astype(np.float32)
        usual = np.stack([columns.mean(axis=1), columns.std(axis=1) + 4])
        shapes = [(CHANNELS, 2 * rows, 2), (CHANNELS, CHANNELS, 2), (1, 2 * CHANNELS)]
        start = [rng.normal(0, np.prod(shape[1:]) ** -0.5, shape) for shape in shapes]
        start += [np.zeros(shape[0]) for shape in shapes]
        with torch.inference_mode(False), torch.enable_grad():
            weights = [torch.tensor(w, dtype=torch.float32, device=device, requires_grad=True) for w in start]
            planes, filled = _planes(images, usual, device)
            answers = torch.tensor(fake, dtype=torch.float32, device=device)
            means, squares = ([torch.zeros_like(weight) for weight in weights] for _ in range(2))
            counts = [torch.zeros((), dtype=torch.float32, device=device) for _ in weights]
            for step, batch in enumerate(torch.from_numpy(rng.integers(len(images), size=(STEPS, BATCH)))):
                loss = _loss(_forward(planes[batch], filled[batch], weights), answers[batch])
                slopes = [slope.contiguous() for slope in torch.autograd.grad(loss, weights)]
                rate = 0.03 * min((step + 1) / 5, 1 - step / STEPS)
                with torch.no_grad():
                    _adam(weights, slopes, means, squares, [], counts, lr=rate)
        return cls(usual, tuple(weight.detach().cpu().numpy() for weight in weights))

    def score(self, images: np.ndarray, device: str = "cpu") -> np.ndarray:
        """The log-odds that each image is a fake's."""
        weights = [torch.tensor(weight, device=device) for weight in self.weights]
        odds = np.empty(len(images), np.float32)
        # Short profiles go together, so that the black to their right need not be read.
        lengths = np.count_nonzero(images[:, 0], axis=1)
        order = np.argsort(lengths, kind="stable")
        for start in range(0, len(images), SCORING_BATCH):
            batch = order[start : start + SCORING_BATCH]
            width = (lengths[batch[-1]] + 4) // 2 * 2
            odds[batch] = (
                _forward(*_planes(images[batch, :, :width], self.usual, device), weights).cpu().numpy()
            )
        return odds


def _loss(odds: torch.Tensor, marked: torch.Tensor) -> torch.Tensor:
    """Cross-entropy in which an unmarked image costs only so much, however fake it looks."""
    return functional.binary_cross_entropy(odds.sigmoid() * (1 - UNMARKED), marked)


def _planes(images: np.ndarray, usual: np.ndarray, device: str) -> tuple[torch.Tensor, torch.Tensor]:
    """The network's input, and which columns hold a rating."""
    pixels = torch.tensor(images, device=device).float()
    mean, deviation = torch.tensor(usual, dtype=torch.float32, device=device)[:, :, None]
    filled = pixels[:, :1].clamp(max=1)
    plain = (pixels - mean) / deviation * filled
    return torch.cat([plain, plain.square().clamp(max=9) / 2], dim=1), filled


def _forward(planes: torch.Tensor, filled: torch.Tensor, weights: list[torch.Tensor]) -> torch.Tensor:
    first, second, dense, first_bias, second_bias, dense_bias = weights
    hidden = functional.conv1d(planes, first, first_bias, padding=1)[:, :, :-1].relu()
    filled = filled[:, :, ::2]
    hidden = functional.conv1d(hidden, second, second_bias, stride=2).relu() * filled
    pooled = torch.cat([hidden.sum(dim=2) / filled.sum(dim=2), hidden.amax(dim=2) / 4], dim=1)
    return functional.linear(pooled, dense, dense_bias)[:, 0]
