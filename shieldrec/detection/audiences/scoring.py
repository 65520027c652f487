"""Give each group the logit that it holds a campaign."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from shieldrec.detection.accounts.table import Accounts
from shieldrec.detection.audiences.features import Baseline
from shieldrec.detection.audiences.peers import Peers
from shieldrec.detection.audiences.table import FEWEST
from shieldrec.detection.log import Log
from shieldrec.detection.settings import EVIDENCE, MARKS, SUSPECT, THREATS

WEIGHTS = pd.DataFrame({name: one.weights | MARKS for name, one in THREATS.items()}, list(EVIDENCE)).fillna(0)


@dataclass(frozen=True, eq=False)
class GroupScorer:
    """`evidence` names the features that are switched on."""

    baseline: Baseline
    peers: Peers
    evidence: list[str]

    def terms(self, groups: pd.DataFrame) -> np.ndarray:
        """A column per `EVIDENCE`, ready to be weighted."""
        _, low, high, neutral = pd.DataFrame(EVIDENCE).to_numpy(float)
        terms = np.nan_to_num(self.peers.z_scores(groups).to_numpy().clip(low, high) - neutral)
        return terms * np.isin(list(EVIDENCE), self.evidence)

    def score(self, groups: pd.DataFrame) -> pd.DataFrame:
        """`groups` with a logit for each of the `THREATS`, and the likeliest `threat` and its `logit`,
        highest first."""
        intercepts = [threat.intercepts[self.baseline.opinions is None] for threat in THREATS.values()]
        sought = np.equal.outer(
            np.isfinite(groups["start"].to_numpy()), [t.in_period for t in THREATS.values()]
        )
        logits = np.where(sought, self.terms(groups) @ WEIGHTS.to_numpy() + intercepts, -np.inf)
        scored = groups.assign(
            **dict(zip(THREATS, logits.T, strict=True)),
            threat=pd.Categorical.from_codes(logits.argmax(axis=1), list(THREATS)),
            logit=logits.max(axis=1),
        )
        return ranked(scored)


def ranked(groups: pd.DataFrame) -> pd.DataFrame:
    return groups.sort_values(["logit", "item"], ascending=False, kind="stable", ignore_index=True)


def score_groups(
    log: Log,
    accounts: Accounts,
    baseline: Baseline,
    counted: np.ndarray,
    suspected_items: np.ndarray,
    evidence: list[str],
) -> tuple[GroupScorer, pd.DataFrame]:
    """Every group of the log. A large campaign touches most audiences, so the accounts that are not `counted`
    take part only in those of the `suspected_items`, which are nobody's peers."""
    peers = pd.concat(log.map_items(baseline, replace(accounts, present=accounts.present & counted)))
    peers = peers[~peers["item"].isin(suspected_items)]
    scorer = GroupScorer(baseline, Peers.of(peers), evidence)
    groups = scorer.score(pd.concat([peers, baseline(log.audiences(suspected_items), accounts)]))
    # A ring's many clients can be much of their band of size.
    suspects = groups.loc[groups["logit"] > SUSPECT, "item"]
    if peers["item"].isin(suspects).sum() >= FEWEST:
        scorer = replace(scorer, peers=Peers.of(peers[~peers["item"].isin(suspects)]))
        groups = scorer.score(groups)
    return scorer, groups
