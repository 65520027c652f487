"""The accounts that the report shows, and their timeline images beside those of their neighbours."""

import base64
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from shieldrec.ratings import Ratings
from shieldrec.signals.images import timeline_images
from shieldrec.signals.neighbours import EXACT_UP_TO, nearest
from shieldrec.verdict import Verdict

NEIGHBOURS = 3
MOST_SUSPECTS = 100
BACKDROP_RATINGS = 500_000
Genres = Mapping[Any, list[str]]


@dataclass(frozen=True)
class Timeline:
    """`pixels` are the image's bytes in base 64, row by row, `width` to a row."""

    user: Any
    pixels: str
    width: int


def leading_suspects(users: pd.DataFrame, most: int) -> np.ndarray:
    """The rows of up to `most` flagged users, highest score first, with campaigns taking turns."""
    rows = np.flatnonzero(users["flagged"])
    rows = rows[np.argsort(-users["score"].to_numpy()[rows], kind="stable")]
    turns = users[["campaign"]].iloc[rows].groupby("campaign", dropna=False).cumcount().to_numpy()
    return rows[np.argsort(turns, kind="stable")[:most]]


def timeline_rows(verdict: Verdict, ratings: Ratings, genres: Genres | None = None) -> list[list[Timeline]]:
    """For each leading suspect, their timeline and then those of the nearest users who are not flagged."""
    users, positions = verdict.users, verdict.positions
    suspects, others = leading_suspects(users, MOST_SUSPECTS), np.flatnonzero(~users["flagged"])
    if not len(suspects):
        return []
    grid = suspects[:, None]
    if positions is not None and len(others) >= NEIGHBOURS:
        grid = np.hstack([grid, _neighbours(positions, suspects, others)])
    shown = np.unique(grid)
    ids = users["user"].iloc[shown].tolist()
    backdrop = _backdrop(ratings, ids)
    if positions is not None:
        positions = positions[pd.Index(users["user"]).get_indexer(backdrop.user_ids)]
    timelines = {
        row: Timeline(user, base64.b64encode(image.tobytes()).decode(), image.shape[1])
        for row, user, image in zip(
            shown, ids, timeline_images(backdrop, ids, positions, genres), strict=True
        )
    }
    return [[timelines[row] for row in line] for line in grid]


def _neighbours(positions: np.ndarray, suspects: np.ndarray, others: np.ndarray) -> np.ndarray:
    """An exact search block by block: for so few queries, that costs less than indexing every user."""
    blocks = np.array_split(others, -(-len(others) // EXACT_UP_TO))
    found = [nearest(positions[suspects], positions[block], NEIGHBOURS) for block in blocks]
    rows = np.hstack([block[places] for block, (places, _) in zip(blocks, found, strict=True)])
    best = np.argsort(-np.hstack([cosines for _, cosines in found]), kind="stable")[:, :NEIGHBOURS]
    return np.take_along_axis(rows, best, axis=1)


def _backdrop(ratings: Ratings, shown: list[Any]) -> Ratings:
    """The profiles of the users shown, and enough others for the item statistics that shade an image."""
    chosen = np.zeros(ratings.n_users, bool)
    chosen[:: len(ratings) // BACKDROP_RATINGS + 1] = True
    chosen[ratings.user_ids.get_indexer(shown)] = True
    return ratings if chosen.all() else ratings.take(np.flatnonzero(chosen[ratings.users]))
