"""The range and step of a log's ratings."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from shieldrec.errors import InputError

MOST_STEPS = 200


@dataclass(frozen=True)
class Scale:
    """Ratings run from `low` to `high` in multiples of `step`; a step of None is a continuous scale."""

    low: float
    high: float
    step: float | None = None

    def __post_init__(self) -> None:
        if not -np.inf < self.low <= self.high < np.inf:
            raise InputError(
                f"The scale is {self.low} to {self.high}: give two finite ratings, lowest first."
            )
        if self.step is not None and not 0 < self.step < np.inf:
            raise InputError(f"The scale's step is {self.step}: give a positive step, or none.")

    def __str__(self) -> str:
        return f"from {self.low:g} to {self.high:g}" + (f" in steps of {self.step:g}" if self.step else "")

    @classmethod
    def of(cls, values: np.ndarray) -> Scale:
        """The smallest scale that holds `values`."""
        levels = pd.unique(np.asarray(values, float))
        if not len(levels):
            raise InputError("There are no ratings to take a scale from. Give at least one.")
        low, high = float(levels.min()), float(levels.max())
        if not high - low < 1e12:  # too wide to count in millionths
            return cls(low, high)
        step = float(np.gcd.reduce(np.round((levels - low) * 1e6).astype(np.int64))) / 1e6
        return cls(low, high, step if step and (high - low) / step <= MOST_STEPS else None)

    def snap(self, values: np.ndarray) -> np.ndarray:
        """The nearest ratings that this scale allows."""
        if self.step:
            values = np.round(self.low + np.round((values - self.low) / self.step) * self.step, 6)
        return np.clip(values, self.low, self.high)


def stray_levels(levels: np.ndarray, counts: np.ndarray) -> list[float]:
    """The few values beyond the ends of an otherwise clear scale. `counts` are of `levels`, which ascend."""
    end = _tail_start(levels, counts, top=True)
    start = end - _tail_start(-levels[:end][::-1], counts[:end][::-1], top=False)
    return [*levels[:start].tolist(), *levels[end:].tolist()]


def _tail_start(levels: np.ndarray, counts: np.ndarray, top: bool) -> int:
    """Where the strays begin. For the bottom of a scale, `levels` are negated.

    A gap of a tenth of the scale, or of a quarter if it is continuous, cuts off a tail. The tail is stray
    if a stretch as wide as the gap, on its other side, holds 200 times as many ratings. Ten times is enough
    for a handful that skip a step and end where scales do not. A scale that thins out towards its top, as
    counts do, has no clear end. Ratings lean high, so a low value of 1 or more is never stray.
    """
    below, rows = np.append(0, counts.cumsum()), counts.sum()
    edge, first, rest, stepped = levels[1:-1], levels[2:], below[2:-1], counts[1:-1] >= 5
    gap, span, tail = first - edge, edge - levels[0], rows - rest
    beside, near_edge = (rest - below[np.searchsorted(levels, edge - w, "right")] for w in (gap, span / 10))
    usual_end = np.isin(levels[-1], (5, 10, 100) if top else (0, -0.5, -levels[0])) & (gap <= span)
    handful = stepped & (gap > 1.5 * np.diff(levels)[:-1]) & (tail <= max(10, rows / 500)) & ~usual_end
    clear = near_edge >= max(5, rows / 100) if top else first > -1
    clear &= handful | (np.arange(len(edge)) > 0)  # two levels and a rare third, as in 1, 2, 3, are a scale
    cut = clear & (gap >= span / np.where(stepped, 10, 4)) & (beside >= np.where(handful, 10, 200) * tail)
    return int(cut.argmax()) + 2 if cut.any() else len(levels)


def unrated_marks(levels: np.ndarray, counts: np.ndarray) -> list[float]:
    """What may mean "not rated", however common: a far value such as 99, a lone -1, a 0 that dominates."""
    if len(levels) < 4:
        return []
    low, second, before_last, high = levels[[0, 1, -2, -1]]
    far = 1 if len(levels) > 8 else 3  # a few levels may be weights, such as 1, 2, 5 and 20
    if high > 10 and high - before_last > far * (before_last - low):
        return [high]
    lone = (low == -1 and second > 0 and high > 2) or (low < -10 and second - low > far * (high - second))
    return [low] if lone or (low == 0 and counts[0] >= max(50, counts.sum() / 4, 5 * counts[1])) else []


def usual_levels(levels: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """`levels` less the odd fraction, such as one 3.7 among stars, which would set the scale's step."""
    rare = (levels % 1 != 0) & (counts <= max(1, counts.sum() / 1000))
    rare[[0, -1]] = False
    return levels[~rare] if counts[rare].sum() <= counts.sum() / 100 else levels
