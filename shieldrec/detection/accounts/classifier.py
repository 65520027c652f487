"""L2-regularised logistic regression, averaged with gradient-boosted trees."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import Any

import lightgbm
import numpy as np
from scipy.special import expit

from shieldrec.detection.workers import Workers
from shieldrec.signals.newton import minimise

FOLDS = 3
CLIP = 4.5  # standard deviations beyond which a feature counts no further
TREES = {
    "objective": "binary",
    "learning_rate": 0.25,
    "num_leaves": 8,
    "min_data_in_leaf": 12,
    "min_sum_hessian_in_leaf": 0.01,
    "lambda_l2": 1.0,
    "max_bin": 31,
    "feature_fraction": 0.5,
    "extra_trees": True,
    "deterministic": True,
    "force_col_wise": True,
    "num_threads": 1,
    "verbosity": -1,
}


@dataclass(frozen=True, eq=False)
class Classifier:
    """The logit is the mean of two models'. The regression, with `weights` on either side of each feature's
    mean and an intercept last, goes on rising where the examples end. The trees are sharper, so each judges
    only the fold of keys that it was not trained on. `scale` holds each feature's mean and deviation."""

    scale: np.ndarray
    weights: np.ndarray
    trees: tuple[lightgbm.Booster, ...]

    @classmethod
    def train(
        cls,
        features: np.ndarray,
        positive: np.ndarray,
        keys: np.ndarray,
        workers: Workers,
        seed: int,
        rounds: int,
        penalty: float,
    ) -> Classifier:
        scale = np.stack([features[~positive].mean(axis=0), features[~positive].std(axis=0) + 1e-3])
        features = _standardised(features, scale)

        def train_without(fold: int) -> lightgbm.Booster:
            rows = keys % FOLDS != fold
            examples = lightgbm.Dataset(features[rows], positive[rows])
            return lightgbm.train(TREES | {"seed": seed % 2**31}, examples, rounds)

        jobs = [partial(train_without, fold) for fold in range(FOLDS)]
        *trees, weights = workers.run(*jobs, partial(_fit_regression, features, positive, penalty))
        return cls(scale, weights, tuple(trees))

    def standardised(self, features: np.ndarray) -> np.ndarray:
        """`features` in deviations from the negatives' mean, as the other methods take them."""
        return _standardised(features, self.scale)

    def logits(self, standard: np.ndarray, keys: np.ndarray) -> np.ndarray:
        trees = self._ask_trees(standard, keys, np.zeros(len(keys), np.float32), raw_score=True)
        return (trees + _terms(standard, self.weights).sum(axis=1) + self.weights[-1]) / 2

    def mean_logits(self, standard: np.ndarray) -> np.ndarray:
        """For cases that were not in the training: the mean over all folds."""
        return np.mean([self.logits(standard, np.full(len(standard), fold)) for fold in range(FOLDS)], axis=0)

    def contributions(self, standard: np.ndarray, keys: np.ndarray) -> np.ndarray:
        """What each feature adds to each case's logit (for the trees, its SHAP value)."""
        shares = np.zeros((len(keys), standard.shape[1] + 1), np.float32)
        trees = self._ask_trees(standard, keys, shares, pred_contrib=True)[:, :-1]
        return (trees + _terms(standard, self.weights)) / 2

    def _ask_trees(self, standard: np.ndarray, keys: np.ndarray, out: np.ndarray, **how: Any) -> np.ndarray:
        for fold, trees in enumerate(self.trees):
            rows = keys % FOLDS == fold
            if rows.any():
                out[rows] = trees.predict(standard[rows], num_threads=1, **how)
        return out


def _standardised(features: np.ndarray, scale: np.ndarray) -> np.ndarray:
    return np.clip((features - scale[0]) / scale[1], -CLIP, CLIP)


def _fit_regression(standard: np.ndarray, positive: np.ndarray, penalty: float) -> np.ndarray:
    hinged = np.hstack([standard.clip(min=0), standard.clip(max=0), np.ones((len(standard), 1))], dtype="f")
    penalties = np.append(np.full(hinged.shape[1] - 1, penalty), 0)

    def cost(weights: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        logits = hinged @ weights.astype(np.float32)
        fitted = expit(logits)
        scaled = hinged * np.sqrt(fitted * (1 - fitted))[:, None]
        value = np.logaddexp(0, np.where(positive, -logits, logits)).sum() + penalties @ weights**2 / 2
        gradient = (fitted - positive) @ hinged + penalties * weights
        return value, gradient, scaled.T @ scaled + np.diag(penalties)

    return minimise(cost, len(penalties)).astype(np.float32)


def _terms(standard: np.ndarray, weights: np.ndarray) -> np.ndarray:
    above, below = weights[:-1].reshape(2, -1)
    return standard * np.where(standard > 0, above, below)
