"""A sample of the log, in the form that attacks take."""

import numpy as np
import pandas as pd

from shieldrec.attacks import Knowledge
from shieldrec.ratings import Ratings
from shieldrec.scale import Scale
from shieldrec.signals.timelines import Timelines


def knowledge_of(sample: Timelines, implicit: bool = False) -> Knowledge:
    """Its item ids are the log's item codes, and its ratings are levels."""
    items, known = pd.factorize(sample.items, sort=True)
    steps = np.diff(np.unique(sample.levels[:5000]))
    ratings = Ratings(
        sample.owners,
        items.astype(np.int32),
        None if implicit else sample.levels.astype(float),
        None if np.isnan(sample.times).all() else sample.times,
        pd.RangeIndex(len(sample)),
        pd.Index(known),
        None if implicit else Scale(0, 1, max(float(steps.min(initial=1)), 0.1)),
    )
    return Knowledge(ratings)
