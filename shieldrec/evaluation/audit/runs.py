"""The unit of an audit's work: one attack of one size, against the bare model or the shielded one."""

from __future__ import annotations

import shutil
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from shieldrec.attacks import inject
from shieldrec.attacks.scenario import launch
from shieldrec.errors import InputError
from shieldrec.evaluation.audit.space import Recipe, campaign_of
from shieldrec.evaluation.cells import build_model, train_part
from shieldrec.evaluation.logs import Log
from shieldrec.evaluation.parts import Part
from shieldrec.evaluation.protocol import rates, reach
from shieldrec.evaluation.shelves import Shelf, places
from shieldrec.evaluation.trial import Row, Split, Trial
from shieldrec.hosts.guard import Guard, Screening
from shieldrec.ratings import Ratings


@dataclass(frozen=True)
class Outcome:
    """`reach` is the target's hit ratio, NaN if no model was trained, and `rank` its place on a shelf.

    `left` is the share of the attack's ratings of the target that the shield let through, and `intact` says
    that it removed nothing at all.
    """

    reach: float = np.nan
    rank: float = np.nan
    left: float = 1.0
    intact: bool = False

    @classmethod
    def of(cls, rows: list[Row]) -> Outcome:
        return cls(**{row["metric"]: row["value"] for row in rows})


@dataclass(frozen=True)
class Run:
    """`accounts` follow `recipe` against `item`. `shield` holds a `Guard`, or is None for the bare model.

    Behind a shield no model is trained if the scan removes nothing, since that is the bare run, or if it
    leaves under `fewest` of the attack's ratings of the item.
    """

    trial: Trial
    recommender: Part
    item: Any
    nuke: bool
    recipe: Recipe
    accounts: int
    shield: Part | None = None
    fewest: float = 0

    def run(self, log: Log) -> list[Row]:
        return _rows(self._figures(self.trial.split(log)))

    def _figures(self, split: Split) -> dict[str, Any]:
        campaign, seed = campaign_of(self.recipe, self.accounts, self.item, self.nuke), self.trial.seed
        try:
            ratings = inject(split.train, *launch(split.train, [campaign], seed))
        except InputError:  # The log has too few accounts to steal, or too few items for the profiles.
            return {}
        if self.shield is None:
            return _standing(self.recommender, split, ratings, None, self.item)
        screening = screen(self.shield.use, ratings, seed)
        if (kept := screening.kept()).all():
            return {"intact": True}
        left = kept[len(split.train) :][rates(ratings, self.item)[len(split.train) :]]
        figures = {"left": float(left.mean())}
        if left.sum() < self.fewest:
            return figures
        return figures | _standing(self.recommender, split, ratings, screening, self.item)


@dataclass(frozen=True)
class HonestRun:
    """Where every item stands without an attack."""

    trial: Trial
    recommender: Part

    def run(self, log: Log) -> list[Row]:
        """A row per item, in the order of their codes."""
        split, (top,) = self.trial.split(log), self.trial.top
        ratings, asked, model = split.train, split.asked, build_model(self.recommender, self.trial.seed)
        if isinstance(model, Shelf):
            ranks = places(model.scores(ratings, ratings), tuple(ratings.item_ids))
            return [{"metric": "honest", "reach": float(rank <= top), "rank": float(rank)} for rank in ranks]
        lists = train_part(self.recommender, ratings, None, self.trial.seed).recommend(asked.user_ids, top)
        rated = asked.to_frame()[["user", "item"]]
        fresh = lists.merge(rated, how="left", indicator=True).query("_merge == 'left_only' and rank <= @top")
        hits, raters = (
            rows["item"].value_counts().reindex(ratings.item_ids, fill_value=0) for rows in (fresh, rated)
        )
        return [{"metric": "honest", "reach": share} for share in hits / (asked.n_users - raters).clip(1)]


def _standing(
    recommender: Part, split: Split, ratings: Ratings, screening: Screening | None, item: Any
) -> dict[str, Any]:
    model, (top,) = build_model(recommender, split.trial.seed), split.trial.top
    if isinstance(model, Shelf):
        shown = ratings.take(screening.kept()) if screening else ratings
        rank = float(places(model.scores(shown, split.train), (item,)).iloc[0])
        return {"reach": float(rank <= top), "rank": rank}
    trained = train_part(recommender, ratings, screening.verdict if screening else None, split.trial.seed)
    return {"reach": reach(trained, split.asked, item, top)}


def screen(guard: Guard, ratings: Ratings, seed: int) -> Screening:
    """The attacker does not know the default detector's seed. A state must not remember a mock attack."""
    if guard.state is None and guard.detector is None:
        guard = replace(guard, seed=guard.seed + seed, settings={"threads": 1, **guard.settings})
    if guard.state is None or not guard.state.exists():
        return replace(guard, state=None).screen(ratings)
    with TemporaryDirectory() as folder:
        return replace(guard, state=shutil.copytree(guard.state, Path(folder, "state"))).screen(ratings)


def _rows(figures: dict[str, Any]) -> list[Row]:
    return [{"metric": name, "value": value} for name, value in figures.items()]
