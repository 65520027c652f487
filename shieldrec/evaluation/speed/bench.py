"""One run of the speed benchmark: its logs, and the measurements that several parts use."""

from __future__ import annotations

import sys
from functools import cache
from pathlib import Path

from shieldrec.evaluation.speed import trials
from shieldrec.evaluation.speed.costs import Cost, apart, command
from shieldrec.evaluation.speed.logs import Stored, store_file, store_synthetic

MILLION = 1_000_000
REAL = {
    100_000: ("ml-100k/u.data",),
    MILLION: ("ml-1m/ratings.dat", "ml-1m/ratings-untimed.tsv.gz"),
}


class Bench:
    """`data` is a folder of data sets, or a rating file that stands in for MovieLens 100K."""

    def __init__(self, data: Path | None, scratch: Path, seed: int) -> None:
        self.data, self.scratch, self.seed = data, scratch, seed
        self._stored = cache(apart)
        self.scan, self.svd_fit = cache(self._scan), cache(lambda log: apart(trials.svd_fit, log))
        self.als_fit = cache(lambda log: apart(trials.als_fit, log))

    def command(self, *words: str | Path, repeats: int = 1, **variables: str) -> Cost:
        return command(sys.executable, "-m", "shieldrec", *words, repeats=repeats, **variables)[0]

    def real(self, size: int, attacked: bool = False) -> Stored:
        """MovieLens of that size or, where it is not at hand, a synthetic log. Nothing is downloaded."""
        files = [self.data / name for name in REAL[size]] if self.data else []
        files += [self.data] if self.data and size < MILLION else []
        for file in files:
            if file.is_file():
                return self._stored(
                    store_file, file.resolve(), attacked, self.seed, self.scratch / f"real-{size}-{attacked}"
                )
        return self.synthetic("movies", size, attacked)

    def synthetic(self, shape: str, size: int, attacked: bool = False) -> Stored:
        return self._stored(
            store_synthetic, shape, size, attacked, self.seed, self.scratch / f"{shape}-{size}-{attacked}"
        )

    def _scan(self, log: Stored, uses: bool = False) -> trials.Scanned:
        return apart(trials.scan, log, self.seed, uses)
