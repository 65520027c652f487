"""Suspicious forwarding trees, and the accounts behind them (Cao et al.)."""

import numpy as np
import pandas as pd

from shieldrec.social.findings import Findings, conclude
from shieldrec.social.hidden_accounts import hidden_accounts
from shieldrec.social.learning import UNKNOWN, Labels, align, cross_fit
from shieldrec.social.shared_accounts import tree_classifier
from shieldrec.social.tree_features import tree_features
from shieldrec.social.trees import Trees
from shieldrec.threads import single_threaded


@single_threaded()
def cascades(log: pd.DataFrame, labels: Labels, seed: int = 0) -> Findings:
    """Score each tree of a log (`message`, `parent`, `user`, `time`). Trees go by their first message's id.

    The table `accounts` scores the users, and flags those who forward suspicious trees together. Labels are
    needed, since what marks a suspicious tree differs from one network to the next.
    """
    trees = Trees.from_frame(log)
    truth = align(labels, trees.ids, "first messages")
    features = tree_features(trees)
    scores = cross_fit(tree_classifier(trees, features, truth, seed), truth, seed)
    suspicious = np.where(truth == UNKNOWN, scores >= 0.5, truth == 1)
    accounts = hidden_accounts(trees, suspicious)
    notes = [*trees.notes, f"{accounts['flagged'].sum():,} accounts forward suspicious trees together."]
    return conclude(features, scores, suspicious, truth, notes, accounts=accounts)
