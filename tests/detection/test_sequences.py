"""Order as evidence."""

import numpy as np
import pytest

from shieldrec import Detector, InputError, Ratings, attacks
from shieldrec.datasets import synthetic
from shieldrec.detection.intake import open_log
from shieldrec.detection.workers import Workers


@pytest.fixture(scope="module")
def pairs():
    log = synthetic(users=300, items=300, ratings=9000, seed=1)
    fakes = attacks.Random(accounts=30)(log, seed=1)
    return attacks.inject(log, fakes).to_frame().sort_values("timestamp")[["user", "item"]], fakes


def timelines(ratings):
    with open_log(ratings, Workers(), None) as opened:
        log = opened(None, False)
        lines = log.take(np.arange(len(log.keys)))
        return log.item_ids[lines.items].tolist(), log.timed, log.user_ids[0]


def test_the_detector_sees_the_order_only_when_told_and_never_as_times(pairs):
    frame = pairs[0]
    assert timelines(frame) == timelines(frame[::-1])
    items, timed, first = timelines(Ratings.from_frame(frame, order=True))
    own = frame.loc[frame["user"] == first, "item"].tolist()
    assert items[: len(own)] == own and not timed


def test_a_fit_on_sequences_finds_the_fakes_and_asks_for_sequences(pairs, tmp_path):
    (frame, fakes), detector = pairs, Detector()
    ordered = Ratings.from_frame(frame, order=True)
    flagged = set(detector.fit_scan(ordered).flagged)
    assert len(flagged & set(fakes.created)) >= 25 and len(flagged - set(fakes.created)) <= 1
    detector.save(tmp_path / "detector.npz")
    with pytest.raises(InputError, match="fitted on rows in a stated order"):
        Detector.load(tmp_path / "detector.npz").scan(frame)
