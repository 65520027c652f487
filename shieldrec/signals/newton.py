"""Newton's method, for the small regressions. SciPy's solvers take longer to load than these to run."""

from collections.abc import Callable

import numpy as np

MOST_STEPS = 50
TOLERANCE = 1e-5  # of the cost


def minimise(cost: Callable[[np.ndarray], tuple[float, np.ndarray, np.ndarray]], size: int) -> np.ndarray:
    """The minimum of a convex `cost`, which gives its value, gradient and Hessian. The search starts at zero,
    and halves a step that does not lower the value."""
    best, step, least = np.zeros(size), np.zeros(size), np.inf
    for _ in range(MOST_STEPS):
        value, gradient, hessian = cost(best - step)
        if value > least:
            step /= 2
            continue
        best, least = best - step, value
        step = np.linalg.solve(hessian + 1e-6 * np.eye(size), gradient)
        if gradient @ step < TOLERANCE * value:
            return best - step
    return best
