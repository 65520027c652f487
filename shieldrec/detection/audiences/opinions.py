"""Whether a group's ratings are opinions. An honest rating follows the item's quality and its author's
generosity. A campaign's ratings follow orders, whoever gives them and whatever the other raters think."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_matrix
from scipy.special import log_softmax, softmax

from shieldrec.detection.accounts.table import Accounts
from shieldrec.detection.audiences.groups import Groups, tempered
from shieldrec.detection.audiences.table import Audiences
from shieldrec.signals.item_statistics import COUNT, HIGH, LEVELS, ItemStatistics
from shieldrec.signals.newton import minimise
from shieldrec.signals.timelines import Timelines

# The classes of level: either end of the scale, two steps towards it, and the middle.
EDGES = np.array([0.03, 0.13, 1 - HIGH, HIGH, 0.87, 0.97])
CLASSES = len(EDGES) + 1
GENEROSITIES = np.linspace(-0.24, 0.24, 9)
QUALITIES = np.linspace(-4, 3.5, 16)  # in deviations of the items' mean levels
MAJORITIES = np.array([0.5, 0.7, 0.85, 0.95])
PRIOR_RATINGS = 4


@dataclass(frozen=True, eq=False)
class OpinionModel:
    """A rating's cell is its author's generosity by its class of level.

    `honest[q, cell]` is the probability of the class for an item of quality q, from a multinomial logistic
    regression on quality plus generosity, and `log_prior[q]` that of the quality. `ordered[push, s, cell]`
    is its probability under style s of campaign: the extreme rating, a mix of it and one step short, or the
    ratings of a best loved (worst hated) item.
    """

    honest: np.ndarray
    log_prior: np.ndarray
    ordered: np.ndarray

    @classmethod
    def of(cls, sample: Timelines, accounts: Accounts, statistics: ItemStatistics) -> OpinionModel:
        """`accounts` are those of `sample`."""
        counts, totals = statistics.sums.take(sample.items, axis=0)[:, [COUNT, LEVELS]].T
        means = (totals - sample.levels + PRIOR_RATINGS * statistics.mean_level) / (
            counts - 1 + PRIOR_RATINGS
        )
        generosity = _generosity(accounts, sample.owners, sample.levels - means)
        classes = _passed(EDGES, sample.levels)
        qualities = means.mean() + QUALITIES * (means.std() + 0.03)
        honest = _fit_classes(means + generosity, classes, qualities[:, None] + GENEROSITIES)
        usual = np.bincount(_bins(generosity), minlength=len(GENEROSITIES)) / len(classes)
        shares = np.bincount(classes, minlength=CLASSES) / len(classes)
        loved, hated = usual @ honest[-3], usual @ honest[0]
        ordered = np.stack([_styles(shares[::-1], hated[::-1])[:, ::-1], _styles(shares, loved)])
        honest = honest.reshape(len(QUALITIES), -1)
        return cls(honest, log_softmax(-(QUALITIES**2) / 2), np.tile(ordered, len(GENEROSITIES)))

    def cells(self, table: Audiences, accounts: Accounts) -> np.ndarray:
        means = np.bincount(table.owners, table.levels, len(table)) / np.diff(table.starts).clip(1)
        generosity = _generosity(accounts, table.users, table.levels - means[table.owners])
        return _bins(generosity) * CLASSES + _passed(EDGES, table.levels)

    def evidence(self, groups: Groups, cells: np.ndarray) -> np.ndarray:
        """For each group, the signed root of twice the log likelihood ratio of a campaign that gave most of
        its period's ratings against none, at the best quality, style and share."""
        one_hot = np.ones(len(cells), np.float32), cells, np.arange(len(cells) + 1)
        counts = (groups.raters @ csr_matrix(one_hot, (len(cells), self.honest.shape[1]))).toarray()
        counts *= tempered(counts.sum(axis=1, keepdims=True))
        ratios = -(counts @ np.log(self.honest).T + self.log_prior).max(axis=1)
        shares = MAJORITIES[:, None, None, None]
        for push, ordered in enumerate(self.ordered):
            mixed = np.log(shares * ordered[:, None] + (1 - shares) * self.honest).astype(np.float32)
            fits = np.tensordot(counts[groups.push == push], mixed, (1, 3)) + self.log_prior.astype(
                np.float32
            )
            ratios[groups.push == push] += fits.max(axis=(1, 2, 3))
        return np.sign(ratios) * np.sqrt(2 * np.abs(ratios))


def _generosity(accounts: Accounts, users: np.ndarray, departures: np.ndarray) -> np.ndarray:
    """For each rating, its author's shrunk mean departure from the other items' means."""
    lengths = accounts.lengths[users]
    return (accounts.generosity[users] * lengths - departures) * (lengths > 1) / (lengths - 1 + PRIOR_RATINGS)


def _bins(generosity: np.ndarray) -> np.ndarray:
    return _passed((GENEROSITIES[1:] + GENEROSITIES[:-1]) / 2, generosity)


def _passed(edges: np.ndarray, values: np.ndarray) -> np.ndarray:
    """How many of a few `edges` each value lies above. A binary search is several times slower."""
    return sum((values > edge for edge in edges), np.zeros(len(values), np.int8)).astype(np.intp)


def _fit_classes(expected: np.ndarray, classes: np.ndarray, asked: np.ndarray) -> np.ndarray:
    """P(class | expected level) at the levels `asked`, with a little left for every class. The slopes have
    an L2 penalty of 1."""
    hundredths = np.round(100 * expected).astype(int)
    counts = np.zeros((np.ptp(hundredths) + 1, CLASSES))
    np.add.at(counts.ravel(), (hundredths - hundredths.min()) * CLASSES + classes, 1.0)
    counts = counts[:, used := counts.any(axis=0)]
    inputs, penalty = (
        _inputs((hundredths.min() + np.arange(len(counts))) / 100),
        np.repeat([1, 0], used.sum()),
    )

    def cost(weights: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        logs = log_softmax(inputs @ weights.reshape(2, -1), axis=1)
        shares, totals = np.exp(logs), counts.sum(axis=1, keepdims=True)
        covariances = (totals * shares)[:, :, None] * (np.eye(used.sum()) - shares[:, None])
        hessian = np.einsum("ni,nj,nab->iajb", inputs, inputs, covariances).reshape(len(weights), -1)
        gradient = (inputs.T @ (totals * shares - counts)).ravel() + penalty * weights
        return penalty @ weights**2 / 2 - np.sum(counts * logs), gradient, hessian + np.diag(penalty)

    probabilities, weights = np.zeros((asked.size, CLASSES)), minimise(cost, len(penalty)).reshape(2, -1)
    probabilities[:, used] = softmax(_inputs(asked.ravel()) @ weights, axis=1)
    return softmax(np.log(probabilities + 2e-3), axis=1).reshape(*asked.shape, CLASSES)


def _inputs(levels: np.ndarray) -> np.ndarray:
    return np.column_stack([5 * (levels - 0.7), np.ones(len(levels))])


def _styles(shares: np.ndarray, loved: np.ndarray) -> np.ndarray:
    """A row per style of push. A step short is a class that the log's raters use."""
    classes = np.eye(CLASSES)
    short = [step for step in (-2, -3) if shares[step] > 0.005] or [-1]
    return np.stack(
        [classes[-1], *(0.65 * classes[-1] + 0.35 * classes[step] for step in (short[0], short[-1])), loved]
    )
