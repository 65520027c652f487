"""An attacker who can try settings against the shield, and keeps those that do the most harm past it.

python benchmarks/detection/adaptive.py ml-100k --seed 1 > adaptive.csv
"""

import argparse
import sys

import numpy as np
import pandas as pd

from shieldrec.attacks import KINDS, pick_targets
from shieldrec.datasets import load
from shieldrec.evaluation import by_scan, measure_suite

CHOICES = {
    "use": [kind for kind in KINDS if kind not in ("reverse-bandwagon", "mix", "framing", "ring")],
    "size": [0.005, 0.01, 0.02, 0.03, 0.05, 0.05, 0.05],
    "length": [3, 10, 25, 60, 150, "real", "real"],
    "timing": ["borrowed", "borrowed", "burst", "drip"],
    "noise": [0, 0.5, 1],
    "user_shift": [0, 0.5],
    "target_shift": [0, 0, 0.3, 0.6, 1],
}
FIGURES = {"f1": "f1", "hit_ratio at 10, svd": "shielded", "prediction_shift, svd": "shift"}


def search(ratings, seed, tries):
    """A row per try, with at most 5% of accounts: random settings first, then changes to the best so far.

    The attacker sees the target's hit ratio and, to break ties, its prediction, but not the scan's seed.
    """
    rng, rows = np.random.default_rng(seed), []
    suite = {"recommenders": "svd", "attacks": "tried", "defences": "shield", "split": "none", "clean": False}
    suite["targets"] = pick_targets(ratings, seed=seed)
    for turn in range(tries):
        settings = {name: choices[rng.integers(len(choices))] for name, choices in CHOICES.items()}
        if rows and turn >= tries / 2:
            best = max(rows, key=lambda row: (row["shielded"], row["shift"]))
            changed = rng.choice(list(CHOICES), 2, replace=False)
            settings = {name: settings[name] if name in changed else best[name] for name in CHOICES}
        runs = measure_suite(suite | {"attack": {"tried": settings}}, ratings, seed * tries + turn)
        if len(errors := runs["error"].dropna()):
            print(f"Try {turn + 1} failed: {errors.iloc[0]}", file=sys.stderr)
            continue
        figures = by_scan(runs).iloc[0][list(FIGURES)].rename(FIGURES)
        rows.append({"try": turn + 1, **settings, **figures})
    return pd.DataFrame(rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--tries", type=int, default=50)
    args = parser.parse_args()
    search(load(args.data), args.seed, args.tries).round(4).to_csv(sys.stdout, index=False)
