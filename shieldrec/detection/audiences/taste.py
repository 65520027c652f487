"""Whether a group shares a taste. Honest raters choose an item; stolen and made-up accounts are sent to
it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_matrix

from shieldrec.compiled import compiled
from shieldrec.detection.accounts.table import Accounts
from shieldrec.detection.audiences.table import Audiences
from shieldrec.signals.item_statistics import padded
from shieldrec.signals.neighbours import unit_rows
from shieldrec.signals.tastes import PRIOR_RATERS, Tastes


@dataclass(frozen=True, eq=False)
class TasteSpace:
    """The DeepWalk space, centred and whitened so that a random draw of raters points nowhere.

    `trend` regresses a user's direction on 1 and the logarithm of their length: without it, a draw would
    point somewhere unless it favoured busy users just as items do. `items` are the items' directions.
    """

    tastes: Tastes
    trend: np.ndarray
    whitening: np.ndarray
    items: np.ndarray

    @classmethod
    def of(cls, tastes: Tastes, accounts: Accounts, raters: np.ndarray) -> TasteSpace:
        """`raters` counts each item's ratings."""
        tastes = Tastes(tastes.vectors, padded(tastes.sums, len(raters)), padded(tastes.counts, len(raters)))
        directions, lengths = unit_rows(accounts.positions), _regressors(accounts.lengths)
        weights = accounts.lengths * directions.any(axis=1)
        root = np.sqrt(weights)[:, None]
        trend = np.linalg.lstsq(lengths * root, directions * root)[0].astype(np.float32)
        items, popularity = unit_rows(tastes.sums), raters * (tastes.counts > 0)
        centred = (items - popularity @ items / max(popularity.sum(), 1)) * (tastes.counts > 0)[:, None]
        items = (centred @ _whitening(centred, popularity)).astype(np.float32)
        return cls(tastes, trend, _whitening(directions - lengths @ trend, weights), items)

    def of_raters(self, table: Audiences, accounts: Accounts) -> np.ndarray:
        """For each rating, its author's direction from their other items alone; zero if they have none."""
        centred, tastes = np.zeros((len(table.users), len(self.whitening)), np.float32), self.tastes
        raters = table.users, accounts.nodes, accounts.positions, np.log(accounts.lengths.take(table.users))
        space = tastes.vectors, tastes.sums, tastes.counts, np.ascontiguousarray(self.trend)
        _centre(table.items[table.owners].astype(np.int32), *raters, *space, centred)
        return centred @ self.whitening

    def of_adjacent(self, table: Audiences) -> np.ndarray:
        """For each rating, the direction of the item that its author rated just before or after."""
        directions = self.items.take(table.adjacent, axis=0)
        directions[np.flatnonzero(table.adjacent < 0)] = 0
        return directions


def coherence(members: csr_matrix, vectors: np.ndarray) -> np.ndarray:
    """log(|sum of v|^2 / sum of |v|^2) over each group, which is Rayleigh's test for a common direction.
    It is near 0 for a random draw of any size, and NaN where fewer than three members have a vector."""
    squares = np.einsum("ij,ij->i", vectors, vectors)
    ratio = (np.square(members @ vectors).sum(axis=1) + 1e-9) / (members @ squares + 1e-9)
    return np.where(members @ (squares > 0) >= 3, np.log(ratio.clip(min=0.8)), np.nan)


@compiled(fastmath=True)
def _centre(
    items: np.ndarray,
    users: np.ndarray,
    nodes: np.ndarray,
    positions: np.ndarray,
    log_lengths: np.ndarray,
    vectors: np.ndarray,
    sums: np.ndarray,
    counts: np.ndarray,
    trend: np.ndarray,
    centred: np.ndarray,
) -> None:
    """Each author's position without the item's place, as a unit vector, less the trend."""
    for row in range(len(users)):
        item, user = items[row], users[row]
        node, own = max(nodes[user], 0), np.float32(nodes[user] >= 0)
        weight, square = np.float32(1 / (counts[item] - own + PRIOR_RATERS)), np.float32(0)
        for axis in range(centred.shape[1]):
            rest = positions[user, axis] - (sums[item, axis] - own * vectors[node, axis]) * weight
            centred[row, axis] = rest
            square += rest * rest
        known, log_length = np.float32(square > 1e-6), np.float32(log_lengths[row])
        scale = np.float32(1 / np.sqrt(square if known else 1.0))
        for axis in range(centred.shape[1]):
            usual = trend[0, axis] + log_length * trend[1, axis]
            centred[row, axis] = known * (centred[row, axis] * scale - usual)


def _regressors(lengths: np.ndarray) -> np.ndarray:
    return np.column_stack([np.ones(len(lengths)), np.log(lengths)]).astype(np.float32)


def _whitening(centred: np.ndarray, weights: np.ndarray) -> np.ndarray:
    variances, axes = np.linalg.eigh((centred.T * weights) @ centred / max(weights.sum(), 1))
    return (axes / np.sqrt(variances.clip(0) + 1e-3)).astype(np.float32)
