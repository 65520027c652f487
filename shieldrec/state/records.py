"""What is remembered of a campaign or a queued item, in terms that outlast one export of the log."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from shieldrec.matching import positions
from shieldrec.state.rows import NO_KEYS, Rows, union
from shieldrec.state.targets import Target, group
from shieldrec.verdict import QUEUED

CONFIRMED, REJECTED = "confirmed", "rejected"


@dataclass(frozen=True, eq=False)
class Extent:
    """A finding as one scan saw it. Each of `targets` is an item's id as text, direction, start and end.

    The rest are keys: of its flagged `accounts`; of its suspect `ratings` of the targets; of its `evidence`,
    which adds the accounts' other ratings and the group that single ratings were dropped from; and of its
    `context`, which is every rating that its targets and a campaign's members had by then.
    """

    targets: list[list[Any]] = field(default_factory=list)
    accounts: np.ndarray = field(default_factory=NO_KEYS.copy)
    ratings: np.ndarray = field(default_factory=NO_KEYS.copy)
    evidence: np.ndarray = field(default_factory=NO_KEYS.copy)
    context: np.ndarray = field(default_factory=NO_KEYS.copy)

    def updated(self, targets: list[Target], log: Rows) -> Extent:
        """The extent of `targets`. What this log lacks, as a training fold would, is not forgotten."""
        accounts, rows = union([one.accounts for one in targets]), union([one.rows for one in targets])
        groups = [
            group(log, *one.aim, one.start, one.end)
            for one in targets
            if not np.isin(log.authors(one.rows), accounts).all()
        ]
        evidence = union([rows, log.of_users(accounts), *groups])
        context = [evidence, log.of_items([one.item for one in targets])]
        context += [log.of_users(log.authors(one.rows)) for one in targets if one.campaign is not None]

        def with_absent(earlier: np.ndarray, now: np.ndarray) -> np.ndarray:
            return np.union1d(np.setdiff1d(earlier, log.keys[log.find(earlier)]), log.keys[now])

        absent = np.setdiff1d(self.accounts, log.user_keys[log.find_users(self.accounts)])
        return Extent(
            [[str(log.ratings.item_ids[one.item]), one.direction, one.start, one.end] for one in targets]
            + [entry for entry, (item, _) in zip(self.targets, self.aims(log), strict=True) if item < 0],
            np.union1d(absent, log.user_keys[accounts]),
            with_absent(self.ratings, rows),
            with_absent(self.evidence, evidence),
            with_absent(self.context, union(context)),
        )

    def aims(self, log: Rows) -> list[tuple[int, str]]:
        """Each target's code in `log`, or -1, and its direction."""
        codes = positions([entry[0] for entry in self.targets], log.ratings.item_ids)
        return [(int(code), entry[1]) for code, entry in zip(codes, self.targets, strict=True)]

    def members(self, log: Rows) -> np.ndarray:
        return np.union1d(log.find_users(self.accounts), log.authors(log.find(self.ratings)))


@dataclass(frozen=True, eq=False)
class Decision:
    """The `outcome` of a review, its `time`, and the finding's `extent` by then."""

    outcome: str
    time: float
    extent: Extent


@dataclass(eq=False)
class Record:
    """A `campaign` by its number, a `queued` item by its id, or both, once such an item is confirmed.
    `reported` holds the keys of its context at each alert, and `seen` is the time of its latest scan."""

    key: int
    campaign: int | None = None
    queued: str | None = None
    status: str = "new"
    seen: float = 0.0
    extent: Extent = field(default_factory=Extent)
    reported: np.ndarray = field(default_factory=NO_KEYS.copy)
    decision: Decision | None = None

    @property
    def id(self) -> str:
        return f"{QUEUED}{self.queued}" if self.campaign is None else str(self.campaign)

    @property
    def outcome(self) -> str:
        return self.decision.outcome if self.decision else ""

    @property
    def known(self) -> np.ndarray:
        """The keys of the ratings that were in the log at an alert or at the decision."""
        return np.union1d(self.reported, self.decision.extent.context if self.decision else NO_KEYS)


def decided(records: list[Record], outcome: str) -> list[tuple[Record, Decision]]:
    return [(record, record.decision) for record in records if record.decision and record.outcome == outcome]
