import numpy as np
import pandas as pd
import pytest

from shieldrec import Verdict, attacks, datasets
from shieldrec.verdict import ITEM_COLUMNS


@pytest.fixture(scope="session")
def case():
    """A log with a push, a nuke of five items and a hijack, and a perfect verdict that queues eight items."""
    genuine = datasets.synthetic(users=200, items=300, seed=1)
    pushed, hijacked = attacks.pick_targets(genuine, 2, "tail", seed=1)
    nuked = attacks.pick_targets(genuine, 5, "popular", seed=1)
    waves = []
    for attack, targets in (
        (attacks.Average(size=0.1, filler=0.05), [pushed]),
        (attacks.Random(size=0.05, filler=0.05, nuke=True), nuked),
        (attacks.Hijack(accounts=8), [hijacked]),
    ):
        waves.append(attack(genuine, targets=targets, seed=1, beside=list(waves)))
    ratings = attacks.inject(genuine, *waves)
    numbered = list(enumerate(waves, 1))
    members = {user: number for number, wave in numbered for user in wave.created}
    campaign = ratings.user_ids.to_series().map(members).astype("Int64").array
    flagged, random = ~campaign.isna(), np.random.default_rng(0)
    users = {
        "user": ratings.user_ids,
        "score": 0.8 * flagged + 0.2 * random.random(len(flagged)),
        "flagged": flagged,
        "campaign": campaign,
        "reason": np.where(flagged, "gave its target an extreme rating in lockstep with others", ""),
    }
    campaigns = [
        {"campaign": number, "item": item, "direction": wave.direction, "accounts": len(wave.created)}
        | {"ratings": wave.n_users, "start": wave.times.min(), "end": wave.times.max(), "confidence": 0.99}
        for number, wave in numbered
        for item in wave.targets
    ]
    dropped = pd.DataFrame({"user": waves[2].hijacked, "item": hijacked, "campaign": 3})
    evidence = pd.DataFrame({"lockstep": users["score"], "profile length": np.bincount(ratings.users)})
    positions = random.normal(size=(ratings.n_users, 32)) + 2 * flagged[:, None]
    items = pd.DataFrame(campaigns).assign(score=0.9, status="removed", reason="they came at once")
    queued = ratings.item_ids[np.argsort(-np.bincount(ratings.items))].difference(items["item"], sort=False)
    rest = pd.DataFrame({"item": queued, "score": 0.1, "status": "clear", "reason": ""})
    rest.loc[:7, ["score", "status", "direction", "reason"]] = 0.4, "review", "nuke", "they are too uniform"
    verdict = Verdict(
        pd.DataFrame(users),
        pd.DataFrame(campaigns),
        dropped,
        True,
        evidence,
        positions.astype(np.float32),
        items=pd.concat([items, rest], ignore_index=True)[ITEM_COLUMNS],
    )
    return verdict, ratings
