"""What a fit leaves behind."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from shieldrec.detection.accounts.scoring import AccountScorer
from shieldrec.scale import Scale
from shieldrec.signals.cnn import ImageNetwork


@dataclass(frozen=True, eq=False)
class Model:
    """`network` reads item timelines, and is None for a log without times. Item code i is the item whose id
    hashes to `item_keys[i]`. `held_out` has the keys of the suspects who were kept out of the training for
    their ratings of `suspected_items`, and `cleared` those of the users labelled genuine."""

    scorer: AccountScorer
    network: ImageNetwork | None
    item_keys: np.ndarray
    held_out: np.ndarray
    suspected_items: np.ndarray
    cleared: np.ndarray
    scale: Scale | None

    @property
    def timed(self) -> bool:
        return not np.isnan(self.scorer.reference.sample.times).all()
