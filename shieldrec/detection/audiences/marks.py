"""What the caller's accounts and events say about single ratings."""

import numpy as np

from shieldrec.detection.accounts.table import Accounts
from shieldrec.detection.audiences.table import Audiences
from shieldrec.detection.settings import YOUNG_DAYS
from shieldrec.events import BOUGHT, REVIEWED, VIEWED
from shieldrec.signals.item_statistics import DAY

AGE_MARKS, EVENT_MARKS = ("account-age",), ("idle-views", "unbought-reviews")


def marked(name: str, table: Audiences, accounts: Accounts) -> np.ndarray:
    """Whether each rating is by a young account, is a view that led to nothing, or is a review without a
    purchase."""
    if name == "account-age":
        return is_young(table.times, accounts.created[table.users])
    if name == "idle-views":
        return np.equal(table.events, VIEWED)
    return np.bitwise_and(table.events, REVIEWED | BOUGHT) == REVIEWED


def is_young(times: np.ndarray, created: np.ndarray) -> np.ndarray:
    """An account that was created long after its rating has a date of some import, which says nothing."""
    return np.abs(times - created) < YOUNG_DAYS * DAY
