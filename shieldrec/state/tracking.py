"""Follow campaigns and queued items from scan to scan."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace

import numpy as np

from shieldrec.state.records import CONFIRMED, REJECTED, Record, decided
from shieldrec.state.rejections import FEWEST
from shieldrec.state.rows import Rows, union
from shieldrec.state.targets import Target

SHARED = 0.2  # of the members of the larger, by which two campaigns without a common target are one
GROWTH = 0.1  # of a campaign's ratings


def identify(targets: list[Target], records: list[Record], log: Rows) -> list[Target]:
    """`targets` under their lasting numbers. New campaigns are added to `records`.

    A target belongs to the campaign that had it before. So ids hold even where the detector merges or splits
    campaigns. Any other target goes with the rest of its campaign, or else with one of the same members.
    """
    for record, _ in decided(records, CONFIRMED):
        record.campaign = record.campaign or _next_number(records)
    earlier = [record for record in records if record.campaign and record.outcome != REJECTED]
    members = {record: record.extent.members(log) for record in earlier}
    owners, found = defaultdict(list), defaultdict(list)
    for record in earlier:
        for aim in record.extent.aims(log):
            owners[aim].append(record)
    for target in targets:
        found[target.campaign].append(target)

    def closest(candidates: list[Record], users: np.ndarray, least: float = 0) -> Record | None:
        shares = {
            record: np.isin(users, members[record]).sum() / max(len(users), len(members[record]), 1)
            for record in candidates
        }
        return max((one for one in shares if shares[one] >= least), key=shares.__getitem__, default=None)

    queue, numbered = found.pop(None, []), []
    for campaign in found.values():
        users = union([log.authors(one.rows) for one in campaign] + [one.accounts for one in campaign])
        own = [closest(owners[target.aim], log.authors(target.rows)) for target in campaign]
        main = closest([record for record in own if record], users) or closest(earlier, users, SHARED)
        if main is None:
            records.append(main := Record(len(records) + 1, _next_number(records)))
        numbered += [
            replace(target, campaign=(record or main).campaign)
            for target, record in zip(campaign, own, strict=True)
        ]
    return numbered + queue


def hold_confirmed(
    targets: list[Target], records: list[Record], log: Rows, trusted: np.ndarray
) -> list[Target]:
    """`targets` and what was confirmed, whether or not the detector still finds it: one per campaign and aim.
    Users in the mask `trusted` are spared. An item stays in the queue only for ratings that are not held."""
    held = []
    for record, decision in decided(records, CONFIRMED):
        extent = decision.extent
        accounts = log.find_users(extent.accounts)
        rows = np.union1d(log.find(extent.ratings), log.of_users(accounts))
        accounts, rows = accounts[~trusted[accounts]], rows[~trusted[log.authors(rows)]]
        for aim, (*_, start, end) in zip(extent.aims(log), extent.targets, strict=True):
            of_item = rows[log.ratings.items[rows] == aim[0]]
            if len(of_item) or (len(accounts) and aim[0] >= 0):
                held.append(Target(record.campaign, *aim, start, end, 1.0, of_item, accounts))
    merged: dict[tuple[int, int, str], Target] = {}
    for target in targets + held:
        if target.campaign is not None:
            first = merged.setdefault((target.campaign, *target.aim), target)
            merged[target.campaign, *target.aim] = replace(
                first,
                rows=np.union1d(first.rows, target.rows),
                accounts=np.union1d(first.accounts, target.accounts),
            )
    taken = union([target.rows for target in held])
    queue = [(one, np.setdiff1d(one.rows, taken)) for one in targets if one.campaign is None]
    return sorted(merged.values(), key=lambda target: target.campaign or 0) + [
        replace(one, rows=rows) for one, rows in queue if len(rows) >= min(FEWEST, len(one.rows))
    ]


def update(targets: list[Target], records: list[Record], log: Rows, now: float) -> list[Record]:
    """Bring the records of `targets` up to date, and return them. New queued items are added to `records`."""
    campaigns = {record.campaign: record for record in records if record.campaign}
    waiting = {record.queued: record for record in records if not (record.campaign or record.decision)}
    found = defaultdict(list)
    for target in targets:
        item = str(log.ratings.item_ids[target.item])
        if target.campaign is None and item not in waiting:
            records.append(waiting.setdefault(item, Record(len(records) + 1, queued=item)))
        found[campaigns.get(target.campaign or 0) or waiting[item]].append(target)
    for record, own in found.items():
        record.status, record.seen = _status(own, record.known, log), now
        record.extent = record.extent.updated(own, log)
    return list(found)


def _status(targets: list[Target], known: np.ndarray, log: Rows) -> str:
    """Only ratings that were not yet in the log at the last alert are growth, so the detector's second
    thoughts about old ones are none. One flagged account is enough. Single ratings are far less certain, and
    take in bystanders, so these must add `GROWTH`."""
    if not len(known):
        return "new"
    rows = union([target.rows for target in targets])
    fresh = rows[~np.isin(log.keys[rows], known)]
    flagged = np.isin(log.authors(fresh), union([target.accounts for target in targets])).any()
    return "grown" if flagged or len(fresh) >= max(FEWEST, GROWTH * (len(rows) - len(fresh))) else "known"


def _next_number(records: list[Record]) -> int:
    return max((record.campaign or 0 for record in records), default=0) + 1
