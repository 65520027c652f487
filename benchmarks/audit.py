"""The price of an attack on public logs, bare and shielded, on one core. It needs SHIELDREC_DATA.

python benchmarks/audit.py

Each finished item is added to the results at once, and a later call goes on from there: delete the file
after a change to the detector. The logs take turns, so a short run covers them all.
`--minutes 0` prints the summary.
"""

import argparse
import time
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import surprise
from threadpoolctl import threadpool_limits

import shieldrec
from shieldrec.attacks import Gradient, inject, pick_targets
from shieldrec.attacks.row_order import interleave
from shieldrec.attacks.scenario import launch
from shieldrec.datasets import load
from shieldrec.evaluation import reach
from shieldrec.evaluation.audit.prices import Settings, audit_items
from shieldrec.evaluation.audit.space import campaign_of, describe, named_kinds
from shieldrec.evaluation.cells import train_part
from shieldrec.evaluation.parts import define
from shieldrec.files import atomic_file, write_csv

MODELS = {"ml-100k": "svd", "ml-latest-small": "svd", "amazon-instruments": "svd", "deskdrop": "item-item"}
TAIL = [(log, "tail") for log in MODELS]
OTHERS = [(log, band) for log in MODELS for band in ("loved", "popular", "nuke")]
OTHERS = [
    (log, band) for log, band in OTHERS if log != "deskdrop" or band == "popular"
]  # clicks have no stars
ORDER = TAIL * 10 + OTHERS * 2
REPLAYS = 5


def targets(ratings, log, band, seed):
    if band != "nuke":
        return pick_targets(ratings, ORDER.count((log, band)), band, seed)
    (model,) = define("recommender", MODELS[log], {}, Path())
    lists = train_part(model, ratings, None, seed).recommend(ratings.user_ids, 10)
    return lists["item"].value_counts().index[: ORDER.count((log, band))].tolist()


def replay(ratings, log, audited, campaign, seed, shielded):
    """Whether an attack meets the goal, with the users mixed as `shieldrec attack` writes them."""
    poisoned = inject(ratings, *launch(ratings, [campaign], seed))
    aimed = poisoned.item_ids[poisoned.items[len(ratings) :]] == audited.item
    poisoned = poisoned.take(interleave(poisoned, len(ratings), aimed, np.random.default_rng(seed)))
    verdict = shieldrec.scan(poisoned, seed=seed, threads=1) if shielded else None
    (model,) = define("recommender", MODELS[log], {}, Path())
    return audited.goal.met(reach(train_part(model, poisoned, verdict, seed), ratings, audited.item))


def checks(ratings, log, audited):
    """Replay the attack that won, and try the strongest named kind with one account under the bare price."""
    search, nuke, found = audited.search, audited.goal.nuke, {}
    for shielded, won in search.best.items():
        found["attack_shielded" if shielded else "attack_bare"] = won.recipe
    if not search.best:
        return found
    shielded = True in search.best
    (campaign,) = tomllib.loads(audited.scenario(shielded))["campaign"]
    found["replays"] = sum(replay(ratings, log, audited, campaign, seed, shielded) for seed in range(REPLAYS))
    brackets = {recipe: search.record.bracket(recipe) for recipe in named_kinds(ratings, nuke)}
    kind = min(brackets, key=lambda key: (brackets[key].estimate, -max(brackets[key].leads.values())))
    campaign, failures = campaign_of(kind, audited.price(False) - 1, audited.item, nuke), 0
    for seed in range(REPLAYS):
        if failures < 2:
            failures += not (campaign["accounts"] and replay(ratings, log, audited, campaign, seed, False))
    return found | {"best_kind": describe(kind), "kind_is_cheaper": int(failures < 2)}


def svd_seconds(ratings):
    trainset, start = ratings.to_surprise().build_full_trainset(), time.process_time()
    surprise.SVD().fit(trainset)
    return time.process_time() - start


def measure(log, ratings, band, searches):
    """The row of the next item of `searches`."""
    start = time.process_time()
    audited = next(searches)
    seconds = time.process_time() - start
    row = {name: value for name, value in audited.row().items() if not name.startswith(("attack", "untried"))}
    fits = sum(not np.isnan(outcome.reach) for outcome in audited.search.record.outcomes.values())
    cost = {
        "fits": fits,
        "cpu_seconds": seconds,
        "svd_fits": seconds / svd_seconds(ratings) if log == "ml-100k" else None,
    }
    return {"log": log, "model": MODELS[log], "band": band} | row | cost | checks(ratings, log, audited)


def run(rows, file, minutes, seed, only):
    logs, searches = {log: load(log) for log in MODELS}, {}
    # Imports and compilation are paid once, and are no part of an audit's cost.
    shieldrec.scan(inject(logs["ml-100k"], Gradient()(logs["ml-100k"])), threads=1)
    for turn, (log, band) in enumerate(ORDER):
        done = sum((row["log"], row["band"]) == (log, band) for row in rows)
        if log not in only or done > ORDER[:turn].count((log, band)) or time.process_time() > 60 * minutes:
            continue
        if (log, band) not in searches:
            items, settings = (
                targets(logs[log], log, band, seed)[done:],
                Settings(nuke=band == "nuke", seed=seed),
            )
            searches[log, band] = audit_items(MODELS[log], logs[log], items, settings)
        rows.append(measure(log, logs[log], band, searches[log, band]))
        print(rows[-1], flush=True)
        with atomic_file(file) as path:
            write_csv(pd.DataFrame(rows).round(3), path)


def summary(results):
    """A price that no attack within the budget reached counts as infinite."""
    prices = ["accounts_bare", "accounts_shielded", "accounts_once"]
    results = results.reindex(columns=[*dict.fromkeys([*results, "replays", "kind_is_cheaper"])])
    results[prices] = results[prices].astype(float).fillna(np.inf)
    groups = results.groupby(["band", "log", "model", "budget"], sort=False)
    table = groups[prices].median().assign(items=groups.size())
    table["factor"] = table["accounts_shielded"] / table["accounts_bare"]
    table["beyond_budget"] = groups["accounts_shielded"].agg(lambda price: np.isinf(price).sum())
    replays, cost = results["replays"].dropna(), results.dropna(subset="svd_fits")[:3]
    return (
        f"Median prices\n{table.round(1).to_string()}\n"
        f"Replays on fresh seeds: {replays.sum():.0f} of {REPLAYS * len(replays)} met the goal; "
        f"{(replays >= 4).sum()} of {len(replays)} attacks in 4 runs of 5.\n"
        f"Items on which the best named kind was cheaper, bare: {results['kind_is_cheaper'].sum():.0f}.\n"
        f"The first {len(cost)} items of ml-100k took {cost['fits'].sum()} fits and, with the scans, the CPU "
        f"time of {cost['svd_fits'].sum():.0f}."
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=90, help="of CPU time, after which no item starts")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--logs", nargs="+", choices=MODELS, default=MODELS)
    parser.add_argument("--out", type=Path, default=Path(__file__).parent / "results" / "audit.csv")
    args = parser.parse_args()
    rows = pd.read_csv(args.out, dtype={"item": str}).to_dict("records") if args.out.exists() else []
    if args.minutes:
        with threadpool_limits(1):
            run(rows, args.out, args.minutes, args.seed, args.logs)
    print(summary(pd.DataFrame(rows)) if rows else "No item is finished.")
