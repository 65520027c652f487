"""What the caller's accounts and events say about single ratings."""

import numpy as np

from shieldrec.detection.accounts.identities import Identities
from shieldrec.detection.accounts.table import Accounts
from shieldrec.detection.audiences.table import Audiences
from shieldrec.detection.log import Log
from shieldrec.detection.settings import YOUNG_DAYS
from shieldrec.events import BOUGHT, REVIEWED, VIEWED
from shieldrec.signals.item_statistics import DAY


def known_marks(log: Log, identities: Identities, evidence: list[str]) -> tuple[str, ...]:
    """Those of the `evidence` that the log can show. Views and reviews say something only on a site that
    also records what they may lead to."""
    events = log.sample(np.ones(len(log.keys), bool))[1].events
    kinds = 0 if events is None else np.bitwise_or.reduce(events)
    known = {
        "account-age": log.timed and not np.isnan(identities.created).all(),
        "idle-views": kinds & VIEWED and kinds != VIEWED and log.scale is None,
        "unbought-reviews": kinds & REVIEWED and kinds & BOUGHT,
    }
    return tuple(name for name, shown in known.items() if shown and name in evidence)


def marked(name: str, table: Audiences, accounts: Accounts) -> np.ndarray:
    """Whether each rating is by a young account, is a view that led to nothing, or is a review without a
    purchase."""
    if name == "account-age":
        return is_young(table.times, accounts.created[table.users])
    if name == "idle-views":
        return table.events == VIEWED
    return table.events & (REVIEWED | BOUGHT) == REVIEWED


def is_young(times: np.ndarray, created: np.ndarray) -> np.ndarray:
    """An account that was created long after its rating has a date of some import, which says nothing."""
    return np.abs(times - created) < YOUNG_DAYS * DAY
