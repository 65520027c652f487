"""The tables of a verdict."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

CAMPAIGN_COLUMNS = ["campaign", "item", "direction", "accounts", "ratings", "start", "end", "confidence"]
ITEM_COLUMNS = ["item", "score", "status", "direction", "start", "end", "reason"]
CLEARED_COLUMNS = ["id", "user", "item", "newcomer", "decided"]


@dataclass(frozen=True, eq=False, repr=False)
class VerdictTables:
    """All that is needed to put a `Verdict` into words. That class describes the fields."""

    users: pd.DataFrame
    campaigns: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=CAMPAIGN_COLUMNS))
    dropped: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=["user", "item", "campaign"]))
    timed: bool = False
    evidence: pd.DataFrame | None = None
    positions: np.ndarray | None = None
    drifted: bool = False
    notes: tuple[str, ...] = ()
    items: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=ITEM_COLUMNS))
    cleared: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=CLEARED_COLUMNS))
    state: str | None = None
