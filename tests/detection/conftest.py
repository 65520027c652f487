import numpy as np
import pytest

from shieldrec import Detector, attacks, datasets
from shieldrec.detection.accounts.table import KEPT, Accounts
from shieldrec.detection.audiences.table import Audiences


@pytest.fixture(scope="session")
def genuine():
    return datasets.synthetic(users=500, items=500, ratings=25_000, seed=3)


@pytest.fixture(scope="session")
def campaign(genuine):
    return attacks.Average(size=0.06, filler=0.08)(genuine, seed=1)


@pytest.fixture(scope="session")
def poisoned(genuine, campaign):
    return attacks.inject(genuine, campaign)


@pytest.fixture(scope="session")
def fitted(poisoned):
    """A detector, and its verdict on the log that it was fitted on."""
    detector = Detector(seed=0)
    return detector, detector.fit_scan(poisoned)


@pytest.fixture
def accounts_of():
    """Makes ordinary accounts of twenty to forty ratings."""

    def make(count):
        zeros = np.zeros(count)
        return Accounts(
            logits=zeros,
            paid=zeros,
            features=np.zeros((count, len(KEPT))),
            positions=np.zeros((count, 2)),
            nodes=np.full(count, -1),
            rows=np.arange(count),
            lengths=20 + np.arange(count) % 20,
            generosity=zeros,
            joined=zeros,
            deviates=zeros,
            outside=zeros,
            present=np.ones(count, bool),
            created=np.full(count, np.nan),
            keys=np.zeros((count, 0), int),
        )

    return make


@pytest.fixture
def audience_of():
    """Makes the audience of item 0, with a user for each of `levels`."""

    def make(levels, days=None):
        count = len(levels)
        times = np.full(count, np.nan) if days is None else np.asarray(days) * 86400.0
        columns = np.asarray(levels, np.float32), times, np.full(count, np.nan), np.full(count, -1)
        rows = np.arange(count), *columns, np.zeros(count, np.uint8)
        return Audiences(np.array([0]), np.array([0, count]), *rows).in_time_order()

    return make
