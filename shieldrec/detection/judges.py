"""The two ways to judge a round: by training on the log, or with a model that is already trained."""

from dataclasses import replace

import numpy as np

from shieldrec.detection.accounts import Accounts
from shieldrec.detection.investigation import Judge
from shieldrec.detection.log import Log
from shieldrec.detection.model import AccountJudge, Background, Model
from shieldrec.detection.reference import find
from shieldrec.detection.training import train
from shieldrec.signals.catalogue import COUNT, Catalogue, padded

WHOLE = 0.5  # of the fitted ratings: a smaller log is a fragment, which says little about its items


def learning_judge(log: Log, without: frozenset[str], seed: int) -> Judge:
    return lambda background, earlier: train(log, background, earlier, without, seed)


def frozen_judge(log: Log, model: Model) -> Judge:
    """The networks stay as they are. The items' statistics follow the log, so that a new release does not
    make its raters look strange."""

    def judge(background: Background, earlier: Model | None) -> tuple[Model, Accounts]:
        if is_fragment(log, model):
            return _with_room(log, model), judge_alone(log, model)
        current = replace(model, reference=model.reference.against(background.catalogue))
        return current, _judge_all(log, current, background.counted)

    return judge


def is_fragment(log: Log, model: Model) -> bool:
    return bool(log.lengths.sum() < WHOLE * model.reference.catalogue.sums[:, COUNT].sum())


def judge_alone(log: Log, model: Model) -> Accounts:
    """Each profile against the fitted statistics of the items."""
    return _judge_all(log, _with_room(log, model), find(model.reference.keys, log.keys) >= 0)


def _with_room(log: Log, model: Model) -> Model:
    """The model with empty statistics for the items that only the log has."""
    fitted, size = model.reference.catalogue, len(log.item_keys)
    return replace(
        model,
        reference=model.reference.against(Catalogue(padded(fitted.sums, size), padded(fitted.genres, size))),
    )


def _judge_all(log: Log, model: Model, counted: np.ndarray) -> Accounts:
    return AccountJudge(model.reference, model.accounts, log.workers.device).everyone(log, counted)
