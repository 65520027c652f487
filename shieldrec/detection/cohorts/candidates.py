"""Test every group of the log for a cohort."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from shieldrec.detection.accounts.table import Accounts
from shieldrec.detection.audiences.groups import find_groups
from shieldrec.detection.audiences.table import Audiences
from shieldrec.detection.cohorts.shared_keys import meetings, unusual_meetings
from shieldrec.detection.cohorts.sign_ups import SignUps, inflation
from shieldrec.detection.settings import CAMPAIGN, FEWEST_COHORT, SUSPECT

EXTREME = 0.87  # the level from which a rating is the last of its scale
FEWEST_TESTS = 100
SPANS = 20  # about as many independent ones are tried per group
GROUP = ["item", "push"]
COLUMNS = ["group", "members", "expected", "ratio", "first", "last", "key"]


@dataclass(frozen=True, eq=False)
class Measure:
    """Called on audiences, it gives a row per group, per sign-up span and per meeting of a key's holders,
    with the group's `size`. It holds no part of the log, so it can be sent to other machines.

    Ten accounts are easily lost among a popular item's critics, so those who gave the very last rating of the
    scale are tested as a group too, which is marked `extreme`.
    """

    clicks: bool
    sign_ups: SignUps | None
    holders: np.ndarray

    def __call__(self, table: Audiences, accounts: Accounts) -> pd.DataFrame:
        table = table.where(accounts.present[table.users]).holding(FEWEST_COHORT)
        rows = [self._rows(table, accounts).assign(extreme=False)]
        if not self.clicks:
            levels = np.where(np.abs(table.levels - 0.5) >= EXTREME - 0.5, table.levels, 0.5)
            rows.append(self._rows(replace(table, levels=levels), accounts).assign(extreme=True))
        return pd.concat(rows, ignore_index=True)

    def _rows(self, table: Audiences, accounts: Accounts) -> pd.DataFrame:
        found, groups = find_groups(table, None, [True] if self.clicks else [True, False])
        parts = [pd.DataFrame({"group": found.index})]
        parts += [self.sign_ups(groups, table, accounts)] if self.sign_ups else []
        parts += [meetings(groups, table, accounts, self.holders)] if len(self.holders) else []
        rows = pd.concat([part.reindex(columns=COLUMNS).astype(float) for part in parts])
        group = rows.pop("group").to_numpy(int)
        return rows.assign(
            size=groups.sizes[group], **{name: found[name].to_numpy()[group] for name in GROUP}
        )


def candidates(measured: pd.DataFrame, keys: pd.DataFrame, users: int) -> pd.DataFrame:
    """The spans and meetings whose `logit` passes `SUSPECT`, from the rows of a `Measure`: highest first, but
    those of `extreme` groups last. A logit is the log ratio less the log of the number of tests (Bonferroni).
    `column` names that of the `keys` that were met on, and is empty for a span."""
    parts = []
    for extreme, rows in measured.groupby("extreme"):
        sizes, spans = rows.loc[rows["members"].isna(), "size"].to_numpy(), rows[rows["first"].notna()]
        tests = max(np.sum(sizes >= FEWEST_COHORT), FEWEST_TESTS)
        logits = spans["ratio"] / inflation(spans["ratio"], tests) - np.log(tests * SPANS)
        parts.append(spans.assign(logit=logits, column="", address=False))
        for (name, address), column in keys.groupby(["name", "address"]):
            found = unusual_meetings(rows[rows["key"].isin(column.index)], column["holders"], sizes, users)
            # Keys are worth a look only where chance is ruled out, so that meaningless ones change nothing.
            logits = (found["ratio"] - np.log(tests)).where(lambda logits: logits > CAMPAIGN)
            parts.append(found.assign(logit=logits, column=name, address=address, extreme=extreme))
    if not (parts := [part[part["logit"] > SUSPECT] for part in parts if part["logit"].max() > SUSPECT]):
        return pd.DataFrame(columns=GROUP)
    return pd.concat(parts).sort_values(["extreme", "logit", *GROUP], ascending=[True, False, True, True])
