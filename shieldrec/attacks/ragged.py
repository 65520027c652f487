"""Arithmetic on runs: many profiles of different lengths, laid end to end in one array."""

import numpy as np


def starts(sizes: np.ndarray) -> np.ndarray:
    """Where each run begins."""
    return np.cumsum(sizes) - sizes


def owners(sizes: np.ndarray) -> np.ndarray:
    """For each element, the number of its run."""
    return np.repeat(np.arange(len(sizes)), sizes)


def positions(sizes: np.ndarray) -> np.ndarray:
    """For each element, its place within its run, from 0."""
    return np.arange(sizes.sum()) - np.repeat(starts(sizes), sizes)


def running_totals(values: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Cumulative sums that begin anew, at 0, with each run. No run may be empty."""
    totals = np.cumsum(values)
    return totals - np.repeat(totals[starts(sizes)], sizes)
