"""Whether a group shares a taste. Honest raters choose an item; stolen and made-up accounts are sent to
it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_matrix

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
        items, nodes = table.items[table.owners], accounts.nodes[table.users]
        own = nodes >= 0
        place = self.tastes.sums[items] - self.tastes.vectors[nodes] * own[:, None]
        place /= (self.tastes.counts[items] - own + PRIOR_RATERS)[:, None]
        rest = accounts.positions[table.users] - place
        known = np.einsum("ij,ij->i", rest, rest) > 1e-6
        centred = unit_rows(rest) - _regressors(accounts.lengths[table.users]) @ self.trend
        return centred @ self.whitening * known[:, None]

    def of_adjacent(self, table: Audiences) -> np.ndarray:
        """For each rating, the direction of the item that its author rated just before or after."""
        return self.items[table.adjacent] * (table.adjacent >= 0)[:, None]


def coherence(members: csr_matrix, vectors: np.ndarray) -> np.ndarray:
    """log(|sum of v|^2 / sum of |v|^2) over each group, which is Rayleigh's test for a common direction.
    It is near 0 for a random draw of any size, and NaN where fewer than three members have a vector."""
    squares = np.einsum("ij,ij->i", vectors, vectors)
    ratio = (np.square(members @ vectors).sum(axis=1) + 1e-9) / (members @ squares + 1e-9)
    return np.where(members @ (squares > 0) >= 3, np.log(ratio.clip(min=0.8)), np.nan)


def overlap(members: csr_matrix, table: Audiences, accounts: Accounts, raters: np.ndarray) -> np.ndarray:
    """The logarithm of the mean, over pairs of members, of the sum of 1 / `raters` over the other rare items
    that both have. It is low for a random draw, and high for a clique."""
    items = accounts.rarest[table.users]
    other = (items >= 0) & (items != table.items[table.owners, None])
    items, starts = items[other], np.append(0, other.sum(axis=1).cumsum())
    held = members @ csr_matrix((np.ones(len(items), np.float32), items, starts), (len(other), len(raters)))
    held.data *= held.data - 1
    sizes = np.diff(members.indptr)
    return np.log((held @ (1 / raters.clip(1)) + 0.1) / (sizes * (sizes - 1)))


def _regressors(lengths: np.ndarray) -> np.ndarray:
    return np.column_stack([np.ones(len(lengths)), np.log(lengths)]).astype(np.float32)


def _whitening(centred: np.ndarray, weights: np.ndarray) -> np.ndarray:
    variances, axes = np.linalg.eigh((centred.T * weights) @ centred / max(weights.sum(), 1))
    return (axes / np.sqrt(variances.clip(0) + 1e-3)).astype(np.float32)
