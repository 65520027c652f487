"""What a part of the benchmark reports."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from shieldrec.evaluation.metrics import detection_metrics


@dataclass(frozen=True)
class Row:
    """One run's figures. Runs that share `data` and `variant` are averaged."""

    data: str
    variant: str
    figures: dict[str, float]
    simulated: bool = False


Rows = Iterator[Row]


def judged(truth: Any, scores: Any, cut: float = 0.5) -> dict[str, float]:
    """Precision, recall and F1 of flagging from `cut`, and AUC."""
    return detection_metrics(np.asarray(truth) == 1, np.asarray(scores) >= cut, scores)
