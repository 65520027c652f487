"""What a table of accounts, and a log's kinds of event, add to a scan.

    python benchmarks/accounts.py ml-1m-subset xwines retailrocket --seeds 3 --out accounts.csv

Each case is scanned with that evidence and without it. The accounts are simulated, since no public log has
any. A name that ends in -clicks is that log without its ratings. With `--parts events` alone, a rating log
that records no purchases is given one for a random 80% of its ratings.
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from shieldrec import Detector, Ratings, attacks
from shieldrec.evaluation.logs import LogFiles
from shieldrec.events import BOUGHT, REVIEWED

DAY = 86_400
OFFICE = 60
VERIFIED = 0.8
EVENT_EVIDENCE = ("idle-views", "unbought-reviews")
Case = tuple[str, attacks.Fakes | None, pd.DataFrame | None]


def honest_cases(log: Ratings, seed: int) -> Iterator[Case]:
    rng, table = np.random.default_rng(seed), attacks.simulate_accounts(log, seed=seed)
    yield "households, carriers and an office", None, table
    pools = {"device": log.n_users // 3, "ip": log.n_users // 16, "payment": log.n_users}
    keys = {name: rng.integers(pool, size=log.n_users) for name, pool in pools.items()}
    yield "random keys", None, pd.DataFrame({"user": log.user_ids} | keys)
    office = list(log.user_ids[alike(log, rng.integers(log.n_users))[:OFFICE]])
    yield "office with one taste", None, attacks.simulate_accounts(log, office=office, seed=seed)
    homes = table.copy()
    for user in rng.choice(log.n_users, min(log.n_users // 25, 100)):
        homes.loc[alike(log, user)[: rng.integers(2, 6)], "device"] = f"home {user}"
    yield "households with one taste", None, homes
    launch = table["created"].quantile(0.25) - DAY * rng.random(log.n_users)
    wave = (launch < table["created"]) & (rng.random(log.n_users) < 0.25)
    yield "launch-day wave", None, table.assign(created=np.where(wave, launch, table["created"]))
    for event in (attacks.Classroom(), attacks.Onboarding(), attacks.Release()):
        rows = event(log, seed=seed)
        joined = attacks.inject_accounts(table, rows, seed=seed)
        if isinstance(event, attacks.Classroom):
            joined.loc[joined["user"].isin(rows.user_ids), "ip"] = "school"
        yield type(event).__name__.lower(), rows, joined


def campaign_cases(log: Ratings, seed: int) -> Iterator[Case]:
    table, kinds = attacks.simulate_accounts(log, seed=seed), {}
    for size in (10, 30):
        for aim in ("push", "nuke") if log.scale else ("push",):
            settings = {"accounts": size, "nuke": aim == "nuke"}
            kinds[f"{aim}: {size} real accounts, 3 devices"] = attacks.Stolen(devices=3, **settings)
            kinds[f"{aim}: {size} copies, signed up in 3 days"] = attacks.Sampling(signup_days=3, **settings)
    if log.scale:
        kinds["framing: 28 copies, 3 devices"] = attacks.Framing(accounts=28, devices=3)
    for name, attack in kinds.items():
        fakes = attack(log, seed=seed)
        yield name, fakes, attacks.inject_accounts(table, fakes, seed=seed)
    if not log.scale:
        fakes = attacks.CoVisit(accounts=60, length=0, event=None if log.events is None else "view")(
            log, seed=seed
        )
        joined = attacks.inject_accounts(table, fakes, seed=seed)
        joined.loc[joined["user"].isin(fakes.user_ids), "ip"] = "one"
        yield "co-viewing: 60 new accounts, 1 address", fakes, joined


def event_cases(log: Ratings, seed: int) -> Iterator[Case]:
    if log.events is not None:
        event = "review" if log.scale else "view"
        yield "events: no attack", None, None
        for attack in (attacks.Sampling, attacks.Stolen):
            for size in (15, 30):
                fakes = attack(accounts=size, event=event)(log, seed=seed)
                yield f"events: {size} {attack.__name__.lower()} accounts that only {event}", fakes, None


def alike(log: Ratings, user: int) -> np.ndarray:
    """All users by the cosine of their items with those of `user`, rare items weighing more."""
    items = replace(log, values=1 / np.sqrt(np.bincount(log.items))[log.items]).to_matrix()
    shared = (items @ items[user].T).toarray().ravel()
    return np.argsort(-shared / np.sqrt(items.power(2).sum(axis=1).A1), kind="stable")


def outcome(log: Ratings, added: attacks.Fakes | None, accounts: pd.DataFrame | None, without: tuple) -> dict:
    whole = log if added is None else attacks.inject(log, added)
    verdict = Detector(without=without, threads=1).fit_scan(whole, accounts=accounts)
    lost, honest = ~verdict.keeps_rows(whole), np.ones(len(whole), bool)
    found = {"queued": (verdict.items["status"] == "review").sum()}
    if added is not None and not added.honest:
        honest[len(log) :] = False
        found["removed"] = lost[~honest & whole.item_ids.isin(added.targets)[whole.items]].mean()
        found["place"] = 1 + verdict.items["item"].isin(added.targets).argmax()
    return found | {"honest lost": lost[honest].sum()}


def measure(name: str, seeds: range, parts: list[str]) -> Iterator[dict]:
    log = LogFiles.define(name.removesuffix("-clicks"), {}, Path()).read().ratings
    log = replace(log, values=None, scale=None) if name.endswith("-clicks") else log
    if log.scale and log.events is None and parts == ["events"]:
        bought = np.random.default_rng(0).random(len(log)) < VERIFIED
        log = replace(log, events=(REVIEWED | BOUGHT * bought).astype(np.uint8))
    untouched = None
    for seed in seeds:
        for case, added, accounts in (case for part in parts for case in PARTS[part](log, seed)):
            without = EVENT_EVIDENCE if accounts is None else ()
            if added is None and accounts is not None:
                bare = untouched = untouched or outcome(log, None, None, ())
            else:
                bare = outcome(log, added, None, without)
            row = outcome(log, added, accounts, ()) | {
                f"{figure} without": one for figure, one in bare.items()
            }
            yield {"log": name, "case": case, "seed": seed} | row


PARTS = {"honest": honest_cases, "campaigns": campaign_cases, "events": event_cases}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("logs", nargs="+", help="names of logs, as in a suite")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--out", type=Path, help="a CSV file for the row of each scan")
    args = parser.parse_args()
    results = pd.DataFrame()
    for name in args.logs:
        runs = pd.DataFrame(measure(name, range(args.seeds), args.parts))
        figures = runs.drop(columns=["log", "seed"]).groupby("case", sort=False).mean()
        print(name, figures.round(2).sort_index(axis=1).to_string(na_rep=""), sep="\n", flush=True)
        results = pd.concat([results, runs])
        if args.out:
            results.round(3).to_csv(args.out, index=False)
