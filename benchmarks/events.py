"""What events and accounts add to the cost of a scan: python benchmarks/events.py 1000000 10000000

A synthetic shop's frame is scanned as bare interactions, then with its events and accounts, and then with
stars on its reviews too, which are scanned a second time. Each figure is the least of `--repeats` runs.
"""

import argparse
import time
from dataclasses import replace

import numpy as np
import pandas as pd

import shieldrec
from shieldrec import attacks, datasets

# Beside each pair's first view: the share of pairs with a further event, and its delay in seconds.
FUNNEL = {"view": (0.25, 30), "cart": (0.15, 60), "purchase": (0.08, 300), "review": (0.04, 864_000)}


def shop(rows: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """About `rows` events, and their accounts."""
    log = datasets.synthetic(
        ratings=int(rows / (1 + sum(share for share, _ in FUNNEL.values()))), shape="shop"
    )
    pairs, depth = log.to_frame(), np.random.default_rng(0).random(len(log))
    steps = [pairs.assign(event="view")] + [
        pairs.assign(event=event, timestamp=pairs["timestamp"] + delay)[depth < share]
        for event, (share, delay) in FUNNEL.items()
    ]
    events = pd.concat(steps).sort_values("timestamp", ignore_index=True)
    events["rating"] = events["rating"].where(events["event"] == "review")
    return events, attacks.simulate_accounts(replace(log, values=None, scale=None))


def cost(frame: pd.DataFrame, accounts: pd.DataFrame | None) -> tuple[float, float]:
    wall, cpu = time.perf_counter(), time.process_time()
    shieldrec.scan(frame, accounts=accounts)
    return time.perf_counter() - wall, time.process_time() - cpu


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", type=int, nargs="+")
    parser.add_argument("--repeats", type=int, default=3)
    args = parser.parse_args()
    cost(*shop(30_000))  # compiles
    print("rows,log,seconds,cpu_seconds,ratio,cpu_ratio")
    for rows in args.rows:
        events, accounts = shop(rows)
        logs = {
            "interactions": (events[["user", "item", "timestamp"]], None),
            "events and accounts": (events.drop(columns="rating"), accounts),
            "and stars": (events, accounts),
        }
        costs = np.min([[cost(*log) for log in logs.values()] for _ in range(args.repeats)], axis=0)
        for name, own in zip(logs, costs, strict=True):
            print(rows, name, *(f"{figure:.2f}" for figure in (*own, *own / costs[0])), sep=",")


if __name__ == "__main__":
    main()
