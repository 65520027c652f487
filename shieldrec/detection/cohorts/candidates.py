"""Test every group of the log for a cohort."""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import product

import numpy as np
import pandas as pd

from shieldrec.detection.accounts.table import Accounts
from shieldrec.detection.audiences.groups import find_groups
from shieldrec.detection.audiences.table import Audiences
from shieldrec.detection.cohorts.shared_keys import meetings, unusual_meetings
from shieldrec.detection.cohorts.sign_ups import SignUps, inflation
from shieldrec.detection.settings import CAMPAIGN, FEWEST_COHORT, SUSPECT, TURNOUT
from shieldrec.signals.item_statistics import HIGH

MILD, STRONG, EXTREME = range(3)
LAST = 0.87  # the level from which a rating is the last of its scale
FEWEST_TESTS = 100
SPANS = 20  # about as many independent ones are tried per group
GROUP = ["item", "push"]
COLUMNS = ["group", "members", "expected", "ratio", "first", "last", "key"]


def sides(table: Audiences, reach: int) -> np.ndarray:
    """1 for each rating that counts for its item, 0 for one against it, and a half for the rest. A campaign
    may stop short of the scale's end, and a small one is lost among an item's critics. So by `reach`, those
    count that lie at the very end of the scale, or near it too, or also the rest by their side of the
    item's mean."""
    least = LAST if reach == EXTREME else HIGH
    ends = 0.5 + 0.5 * (table.levels >= least) - 0.5 * (1 - table.levels >= least)
    if reach != MILD:
        return ends
    means = np.bincount(table.owners, table.levels, len(table)) / np.maximum(np.diff(table.starts), 1)
    return np.where(ends == 0.5, table.levels > means[table.owners], ends)


@dataclass(frozen=True, eq=False)
class Measure:
    """Called on audiences, it gives a row per group, per sign-up span and per meeting of a key's holders,
    with the group's `size` and `reach`. It holds no part of the log, so it can be sent to other machines."""

    clicks: bool
    sign_ups: SignUps | None
    holders: np.ndarray

    def __call__(self, table: Audiences, accounts: Accounts) -> pd.DataFrame:
        table = table.where(accounts.present[table.users]).holding(FEWEST_COHORT)
        reaches = [STRONG] if self.clicks else [MILD, STRONG, EXTREME][not len(self.holders) :]
        return pd.concat([self._rows(table, accounts, reach) for reach in reaches], ignore_index=True)

    def _rows(self, table: Audiences, accounts: Accounts, reach: int) -> pd.DataFrame:
        table = replace(table, levels=sides(table, reach))
        found, groups = find_groups(table, None, [True] if self.clicks else [True, False])
        parts = [pd.DataFrame({"group": found.index})]
        parts += [self.sign_ups(groups, table, accounts)] if self.sign_ups and reach != MILD else []
        parts += [meetings(groups, table, accounts, self.holders)] if len(self.holders) else []
        rows = pd.concat([part.reindex(columns=COLUMNS).astype(float) for part in parts])
        group = rows.pop("group").to_numpy(int)
        return rows.assign(
            reach=reach, size=groups.sizes[group], **{name: found[name].to_numpy()[group] for name in GROUP}
        )


def candidates(measured: pd.DataFrame, keys: pd.DataFrame, users: int) -> pd.DataFrame:
    """The spans and meetings whose `logit` passes `SUSPECT`, from the rows of a `Measure`: by `reach`, then
    highest first. A logit is the log ratio less the log of the number of tests (Bonferroni).
    `column` names that of the `keys` that were met on, and is empty for a span."""
    parts, columns = [], keys["name"].nunique()
    for reach, rows in measured.groupby("reach"):
        sizes, spans = rows.loc[rows["members"].isna(), "size"].to_numpy(), rows[rows["first"].notna()]
        tests = max(np.sum(sizes >= FEWEST_COHORT), FEWEST_TESTS)
        logits = spans["ratio"] / inflation(spans["ratio"], tests) - np.log(tests * SPANS)
        parts.append(spans.assign(logit=logits, column="", address=False))
        for ((name, address), column), turnout in product(keys.groupby(["name", "address"]), (TURNOUT, 1)):
            met = rows[rows["key"].isin(column.index)]
            found = unusual_meetings(met, column["holders"], turnout, sizes, users).assign(turnout=turnout)
            # Keys are worth a look only where chance is ruled out, so that meaningless ones change nothing.
            logits = (found["ratio"] - np.log(tests * columns)).where(lambda logits: logits > CAMPAIGN)
            parts.append(found.assign(logit=logits, column=name, address=address, reach=reach))
    if not (parts := [part[part["logit"] > SUSPECT] for part in parts if part["logit"].max() > SUSPECT]):
        return pd.DataFrame(columns=GROUP)
    return pd.concat(parts).sort_values(["reach", "logit", *GROUP], ascending=[True, False, True, True])
