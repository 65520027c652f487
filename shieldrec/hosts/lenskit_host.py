"""The shield for LensKit pipelines."""

from __future__ import annotations

from collections.abc import Callable
from copy import deepcopy
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from lenskit import score
from lenskit.basic import UserTrainingHistoryLookup
from lenskit.data import Dataset, ItemList, QueryInput, RecQuery
from lenskit.pipeline import Component, Pipeline
from lenskit.training import Trainable, TrainingOptions

from shieldrec.errors import InputError
from shieldrec.files import as_ratings
from shieldrec.hosts.guard import Guard, Screening, history_matrix
from shieldrec.hosts.lenskit_data import select, to_dataset, to_frame
from shieldrec.hosts.native import native_ratings
from shieldrec.hosts.shielded import Shielded
from shieldrec.hosts.stand_ins import StandIns


def wrap(model: Any, guard: Guard) -> ShieldedPipeline:
    if not isinstance(model, Pipeline):
        raise InputError(
            f"model is a {type(model).__name__}, and its pipeline's other parts would stay exposed: "
            "shield the whole pipeline, as in shield(lenskit.topn_pipeline(scorer))."
        )
    return ShieldedPipeline(model, guard)


class ShieldedPipeline(Shielded, Pipeline):
    """A LensKit pipeline whose components train on the ratings a scan leaves.

    Only the history lookup learns of flagged users, which keeps their own lists personal.
    """

    def __init__(self, model: Pipeline, guard: Guard) -> None:
        Shielded.__init__(self, model, guard)
        vars(self).update(vars(self.model))

    def train(self, data: Any, options: TrainingOptions | None = None) -> None:
        """Scan and train on a `Dataset`, on `Ratings` or on a frame."""
        options = options or TrainingOptions()
        if "model_" in vars(self) and not options.retrain:
            return
        options = replace(options, retrain=True)  # A component trained earlier has seen unscanned data.
        native = isinstance(data, Dataset)
        ratings = native_ratings(to_frame(data)) if native else as_ratings(data)
        data = data if native else to_dataset(ratings, data)
        screening, rows = self.guard.screen(ratings), to_frame(data)
        keep = screening.keeps(rows["user"], rows["item"])
        # `clone` would rebuild the components from their configs, losing whatever else they hold.
        pipeline, clean = deepcopy(self.model), select(data, keep)
        pipeline.train(clean, options)
        for name in pipeline.component_names():  # Both copies share the settings, so that an edit lasts.
            if isinstance(component := pipeline.component(name), Component) and "config" in vars(component):
                self.model.component(name).config = component.config

        outside = (~rows["user"].isin(clean.users.index) & rows["item"].isin(clean.items.index)).to_numpy()
        if outside.any():
            _serve(pipeline, select(data, keep | outside), clean, screening)
        vars(self).update(vars(pipeline))
        self._record(pipeline, screening, clean.items.index)

    def fit(self, data: Any, options: TrainingOptions | None = None) -> ShieldedPipeline:
        """`train`, under the name that the other shields use."""
        self.train(data, options)
        return self

    def run_all(self, *nodes: Any, **inputs: Any) -> Any:
        self._require_fit()
        query = inputs.get("query")
        user = query.user_id if isinstance(query, RecQuery) else query
        # LensKit itself converts text to numeric ids, but takes a number among text ids for a stranger.
        if isinstance(user, int | np.integer):
            self._users.check(user)
        return Pipeline.run_all(self, *nodes, **inputs)

    def clone(self) -> ShieldedPipeline:
        """An untrained shield with the same settings."""
        return ShieldedPipeline(self.model, self.guard)

    def modify(self) -> Any:
        raise InputError(
            "A modified pipeline would lose its shield: use .model.modify(), and shield the result."
        )

    def _scorer(self, user_ids: pd.Index) -> Callable[[np.ndarray], np.ndarray]:
        items = ItemList(item_ids=self._item_ids.to_numpy())
        return lambda rows: np.array([score(self, user, items).scores() for user in user_ids[rows]])


class StandInScorer:
    """Wraps a scorer that knows users only by id, to score `outsiders` through their stand-ins."""

    def __init__(self, scorer: Any, outsiders: pd.Index, clean: Dataset, screening: Screening) -> None:
        self.scorer, self.outsiders = scorer, outsiders
        self.users, self.items = clean.users.index, clean.items.index
        histories = history_matrix(screening.ratings, outsiders, self.items)
        trained = history_matrix(screening.ratings.take(screening.kept()), self.users, self.items)
        self.stand_ins = StandIns(histories, trained, self._by_position)

    def __call__(self, query: QueryInput, items: ItemList) -> ItemList:
        query = RecQuery.create(query)
        if query.user_id not in self.outsiders:
            return self.scorer(query=query, items=items)
        outsider = self.outsiders.get_loc(query.user_id)
        scores = self.stand_ins.blend(outsider, lambda users: [self._scores(user, items) for user in users])
        return ItemList(items, scores=scores)

    def _scores(self, user: int, items: ItemList) -> np.ndarray:
        return self.scorer(query=RecQuery(user_id=self.users[user]), items=items).scores()

    def _by_position(self, user: int, items: np.ndarray) -> np.ndarray:
        return self._scores(user, ItemList(item_ids=self.items[items].to_numpy()))


def _serve(pipeline: Pipeline, histories: Dataset, clean: Dataset, screening: Screening) -> None:
    """Let the trained `pipeline` serve the users who are in `histories` but not in `clean`."""
    outsiders = histories.users.index.difference(clean.users.index)
    lookup = UserTrainingHistoryLookup()
    lookup.train(histories)
    probe = {"query": lookup(outsiders[0]), "items": ItemList.from_vocabulary(clean.items)}
    for name in pipeline.component_names():
        node: Any = pipeline.node(name)
        if isinstance(node.component, UserTrainingHistoryLookup):
            node.component.train(histories)
        elif isinstance(node.component, Trainable) and set(node.inputs) == set(probe):
            scores = node.component(**probe).scores()  # type: ignore[operator]
            if scores is not None and np.isnan(scores).all():
                node.component = StandInScorer(node.component, outsiders, clean, screening)
