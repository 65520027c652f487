"""The convolutional network that reads timeline images.

It is so small that loading torch would take longer than a scan. So its gradient is written out, in operations
that NumPy and torch share: NumPy runs it on the CPU, and torch on any other device.
"""

from __future__ import annotations

from dataclasses import dataclass
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np

from shieldrec.threads import single_threaded

CHANNELS = 16
STEPS = 80
BATCH = 128
SCORING_BATCH = 256
UNMARKED = 0.2  # the share of fakes that may be among the images not marked as such
BETAS = 0.85, 0.98  # of Adam (Kingma and Ba, 2015)

Array = Any  # of the library `xp`


@dataclass(frozen=True, eq=False)
class ImageNetwork:
    """Two convolutions along the timeline, each as tall as its input; mean and max pooling; one dense layer.

    The first convolution also sees a second plane, the squared distance of each pixel from its usual
    value, so that a short training can judge spread as well as level. `usual` holds each row's mean and
    deviation. `weights` are the three layers' kernels and then their biases, in torch's shapes.
    """

    usual: np.ndarray
    weights: tuple[np.ndarray, ...]

    @classmethod
    @single_threaded()
    def train(cls, images: np.ndarray, fake: np.ndarray, seed: int = 0, device: str = "cpu") -> ImageNetwork:
        """Learn to tell the images marked `fake` from the others."""
        rng, xp = np.random.default_rng(seed), _library(device)
        columns = images.transpose(1, 0, 2)[:, images[:, 0] > 0].astype(np.float32, order="C")
        usual = np.stack([columns.mean(axis=1), columns.std(axis=1) + 4])
        shapes = [(CHANNELS, 2 * images.shape[1], 2), (CHANNELS, CHANNELS, 2), (1, 2 * CHANNELS)]
        start = [rng.normal(0, np.prod(shape[1:]) ** -0.5, shape) for shape in shapes]
        start += [np.zeros(shape[0]) for shape in shapes]
        *weights, patches, filled, marked = _moved([*start, *_patches(images, usual), fake], xp, device)
        means, squares = ([xp.zeros_like(weight) for weight in weights] for _ in BETAS)
        batches = xp.asarray(rng.integers(len(images), size=(STEPS, BATCH)), device=device)
        for step, batch in enumerate(batches, 1):
            rate = 0.03 * min(step / 5, 1 - (step - 1) / STEPS) / (1 - BETAS[0] ** step)
            slopes = _gradient(xp, patches[batch], filled[batch], weights, marked[batch])
            for weight, slope, mean, square in zip(weights, slopes, means, squares, strict=True):
                mean += (1 - BETAS[0]) * (slope - mean)
                square += (1 - BETAS[1]) * (slope * slope - square)
                weight -= rate * mean / (xp.sqrt(square / (1 - BETAS[1] ** step)) + 1e-8)
        return cls(usual, tuple(np.asarray(xp.asarray(weight, device="cpu")) for weight in weights))

    @single_threaded()
    def score(self, images: np.ndarray, device: str = "cpu") -> np.ndarray:
        """The logit that each image is a fake's."""
        xp, logits = _library(device), np.empty(len(images), np.float32)
        weights = _moved(list(self.weights), xp, device)
        # Short timelines go together, so that the black to their right need not be read.
        lengths = np.count_nonzero(images[:, 0], axis=1)
        order = np.argsort(lengths, kind="stable")
        for start in range(0, len(images), SCORING_BATCH):
            batch = order[start : start + SCORING_BATCH]
            width = (lengths[batch[-1]] + 2) // 2 * 2
            patches, filled = _moved(_patches(images[batch, :, :width], self.usual), xp, device)
            logits[batch] = xp.asarray(_forward(xp, patches, filled, weights).logits, device="cpu")
        return logits


class Activations(NamedTuple):
    """`first` has a row per image and pair of columns. `second` is by pair, image and channel."""

    first: Array
    second: Array
    peaks: Array
    pooled: Array
    logits: Array


def _library(device: str) -> Any:
    return np if device == "cpu" else import_module("torch")


def _moved(arrays: list[np.ndarray], xp: Any, device: str) -> list[Array]:
    return [xp.asarray(array.astype(np.float32, copy=False), device=device) for array in arrays]


def _patches(images: np.ndarray, usual: np.ndarray) -> list[np.ndarray]:
    """What the first kernel sees at each column: both planes of the column before, and of that one. And for
    each pair of columns, whether it holds a rating."""
    count, rows, width = *images.shape[:2], images.shape[2] // 2 * 2
    pixels = images[:, :, :width].transpose(0, 2, 1).reshape(count, -1)
    filled, (mean, deviation) = images[:, 0, :width] > 0, np.tile(usual, width).astype(np.float32)
    plain = (pixels - mean) / deviation * np.repeat(filled, rows, axis=1)
    patches = np.zeros((count, width, 4, rows), np.float32)
    patches[:, :, 2] = plain.reshape(count, width, rows)
    patches[:, :, 3] = (np.minimum(plain * plain, 9) / 2).reshape(count, width, rows)
    patches[:, 1:, :2] = patches[:, :-1, 2:]
    return [patches.reshape(count, width, -1), filled[:, ::2]]


def _rows(array: Array) -> Array:
    return array.reshape(-1, array.shape[-1])


def _matrix(kernel: Array) -> Array:
    """A convolution is a product of its patches with this."""
    return _rows(kernel.swapaxes(0, 2))


def _forward(xp: Any, patches: Array, filled: Array, weights: list[Array]) -> Activations:
    first_kernel, second_kernel, dense, first_bias, second_bias, dense_bias = weights
    first = (_rows(patches) @ _matrix(first_kernel)).reshape(-1, 2 * CHANNELS)
    first = (first + xp.concatenate([first_bias, first_bias])).clip(min=0)
    second = first.reshape(*filled.shape, -1).swapaxes(0, 1) @ _matrix(second_kernel)
    second = (second + second_bias).clip(min=0) * filled.T[:, :, None]
    peaks = xp.amax(second, 0)
    pooled = xp.concatenate([second.sum(0) / filled.sum(1)[:, None], peaks / 4], axis=1)
    return Activations(first, second, peaks, pooled, pooled @ dense[0] + dense_bias)


def _gradient(xp: Any, patches: Array, filled: Array, weights: list[Array], marked: Array) -> list[Array]:
    """Of the mean cross-entropy between `marked` and sigmoid(logit) * (1 - `UNMARKED`), in which an unmarked
    image costs only so much, however fake it looks."""
    first, second, peaks, pooled, logits = _forward(xp, patches, filled, weights)
    sigmoid = (1 + xp.tanh(logits / 2)) / 2
    predicted = sigmoid * (1 - UNMARKED)
    at_logits = (1 - sigmoid) * (predicted - marked) / (1 - predicted) / len(marked)
    at_pooled = at_logits[:, None] * weights[2]
    highest = xp.asarray(second == peaks, dtype=second.dtype)
    at_second = highest * (at_pooled[:, CHANNELS:] / 4 / highest.sum(0))
    at_second = (at_second + at_pooled[:, :CHANNELS] / filled.sum(1)[:, None]) * (second > 0)
    at_second = _rows(at_second.swapaxes(0, 1))
    at_first = (at_second @ _matrix(weights[1]).T * (first > 0)).reshape(-1, CHANNELS)
    layers = (_rows(patches), at_first), (first, at_second)
    kernels = [(inputs.T @ slopes).reshape(2, -1, CHANNELS).swapaxes(0, 2) for inputs, slopes in layers]
    biases = [xp.ones_like(slopes[:, 0]) @ slopes for _, slopes in layers]
    return [*kernels, at_logits[None] @ pooled, *biases, at_logits.sum()[None]]
