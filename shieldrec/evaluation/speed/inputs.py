"""The inputs on which the public functions and commands are timed.

A size is a number of ratings. The social detectors get about a tenth as many links, forwards or friendships,
and a hundredth as many profiles.
"""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import shieldrec
from shieldrec import attacks, datasets, files


def attacked(size: int, seed: int) -> tuple[shieldrec.Ratings, attacks.Fakes]:
    ratings = datasets.synthetic(ratings=size, seed=seed)
    fakes = attacks.Average(size=0.05, length="real")(ratings, seed=seed)
    return attacks.inject(ratings, fakes), fakes


def social_inputs(size: int, seed: int) -> dict[str, tuple[pd.DataFrame, dict[Any, int]]]:
    """Each detector's table and labels."""
    simulate, rng = shieldrec.social.simulate, np.random.default_rng(seed)
    edges, roles = simulate.spam_network(max(size // 30, 2000), seed=seed)
    spammers = (roles == "spammer").astype(int).to_dict()
    fake = rng.random(size // 100) < 0.3
    table = pd.DataFrame(rng.poisson(5 + fake[:, None], (len(fake), 12))).add_prefix("count ")
    return {
        "profiles": (table.reset_index(names="id"), dict(enumerate(fake.astype(int).tolist()))),
        "links": (edges, spammers),
        "bridges": (edges, spammers),
        "cascades": simulate.forward_log(max(size // 500, 60), seed=seed)[:2],
        "friends": simulate.friendships(size // 1000, seed=seed),
    }


def social_files(size: int, seed: int, folder: Path) -> dict[str, list[Path]]:
    """The `social_inputs`, written to `folder`."""
    paths = {}
    for method, (table, labels) in social_inputs(size, seed).items():
        paths[method] = data, known = [folder / f"{method}-{size}-{part}.csv" for part in ("data", "labels")]
        files.write_csv(table, data)
        files.write_csv(pd.DataFrame(list(labels.items()), columns=["id", "label"]), known)
    return paths


def command_lines(size: int, seed: int, folder: Path) -> dict[str, list[str | Path]]:
    """The words of each command, in an order in which they can run. Their inputs are left in `folder`."""
    path, state = folder / f"ratings-{size}.csv", folder / f"state-{size}"
    ratings, out = attacked(size, seed)[0], ["--out", folder / "out"]
    files.write_csv(ratings.to_frame(), path)
    target = ["--item", str(attacks.pick_targets(ratings, seed=seed)[0])]
    lines: dict[str, list[Any]] = {
        "scan": [path, *out],
        "scan --state": [state, path, *out],
        "review": [state],
        "explain": [path, "--item", str(ratings.item_ids[0]), *out],
        "attack": [path, *out],
        "bench quick": ["--data", path, *out],
        "audit": [path, "--model", "top-rated", "--generations", "0", *target, *out],
    }
    for method, (data, known) in social_files(size, seed, folder).items():
        lines[f"social {method}"] = [data, "--labels", known, *out]
    return {name: [*name.split(), *words] for name, words in lines.items()}
