"""Does the trust graph help a scan? FilmTrust, with fake raters who also forge trust links."""

from pathlib import Path

import numpy as np
import pandas as pd

import shieldrec
from shieldrec.attacks import Average, Popular, Sampling, inject, pick_targets
from shieldrec.evaluation.metrics import detection_metrics
from shieldrec.evaluation.social.rows import Row, Rows, judged
from shieldrec.files import read_edges, read_ratings
from shieldrec.social import links

RUNS = 2
ATTACKS = {"average": Average, "popular": Popular, "sampling": Sampling}
SIZE = 0.03
FORGERIES = ("few random links", "many random links", "copied links")


def filmtrust(path: Path, seed: int) -> Rows:
    """Scan each attacked log without evidence, then with the label-free `links` scores of each forgery."""
    ratings, trust = read_ratings(path), read_edges(path.with_name("trust.txt"))[["source", "target"]]
    # A name of somebody who only trusts or is trusted must not fall to a fake.
    trust = trust.where(trust.isin(set(ratings.user_ids)), "unrated " + trust)
    for run in range(seed, seed + RUNS):
        for kind, attack in ATTACKS.items():
            fakes = attack(size=SIZE, length="real")(
                ratings, targets=pick_targets(ratings, seed=run), seed=run
            )
            attacked = inject(ratings, fakes)
            for forgery in (None, *FORGERIES):
                evidence, figures = None, {}
                if forgery:
                    forged = forge(trust, list(fakes.created), forgery, run)
                    evidence = links(forged, directed=True, seed=run).evidence
                    linkers = pd.Series(evidence)[forged["source"].unique()]
                    figures["evidence_auc"] = judged(linkers.index.isin(fakes.created), linkers)["auc"]
                users = shieldrec.scan(attacked, evidence=evidence, seed=run).users
                figures |= detection_metrics(
                    users["user"].isin(fakes.created), users["flagged"], users["score"]
                )
                variant = f"evidence, {forgery}" if forgery else "no evidence"
                yield Row(f"filmtrust, {kind} attack", variant, figures, simulated=True)


def forge(trust: pd.DataFrame, fakes: list[str], forgery: str, seed: int) -> pd.DataFrame:
    """Add the fakes' links: as many as a real user's at random, 5 to 15 at random, or a real user's own."""
    rng = np.random.default_rng(seed)
    everyone, trusted = np.unique(trust.to_numpy(str)), trust.groupby("source")["target"].agg(list)
    targets = trusted.iloc[rng.integers(len(trusted), size=len(fakes))].tolist()
    if forgery != "copied links":
        counts = map(len, targets) if forgery == "few random links" else rng.integers(5, 16, len(fakes))
        targets = [rng.choice(everyone, count, replace=False).tolist() for count in counts]
    return pd.concat([trust, pd.DataFrame({"source": fakes, "target": targets}).explode("target")])
