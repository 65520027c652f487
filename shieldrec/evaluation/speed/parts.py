"""The parts of the speed benchmark, with their targets."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import pandas as pd

from shieldrec import read_ratings
from shieldrec.evaluation.speed import embedding, trials
from shieldrec.evaluation.speed.bench import MILLION, Bench
from shieldrec.evaluation.speed.costs import Cost, apart, command
from shieldrec.evaluation.speed.logs import as_csv
from shieldrec.evaluation.speed.rows import FASTER, Row

SHAPES = ("movies", "shop")
SVD, READ_CSV = "surprise.SVD().fit", "pandas.read_csv"


def start(bench: Bench) -> Iterator[Row]:
    def python(code: str) -> Cost:
        return command(sys.executable, "-c", code, repeats=5)[0]

    beside = partial(Row, log=None, peer="import pandas", peer_cost=python("import pandas"), at_most=1.5)
    yield beside("import shieldrec", cost=python("import shieldrec"))
    yield beside("shieldrec --help", cost=bench.command("--help", repeats=5))


def files(bench: Bench, size: int) -> Iterator[Row]:
    """pandas' Python engine and its writer are so slow that they get at most a million rows."""
    log, part = bench.synthetic("movies", size), bench.synthetic("movies", min(size, MILLION))
    path, colons = apart(as_csv, log), bench.scratch / "ratings.dat"
    ours, theirs = (apart(trials.read, reader, path, {}, 2) for reader in (read_ratings, pd.read_csv))
    yield Row("read_ratings", log, ours, READ_CSV, theirs, FASTER, at_least=1 if size > MILLION else None)
    colons.write_bytes(apart(as_csv, part).read_bytes().partition(b"\n")[2].replace(b",", b"::"))
    ours = apart(trials.read, read_ratings, colons, {}, 3)
    theirs = apart(trials.read, pd.read_csv, colons, {"sep": "::", "engine": "python", "header": None}, 1)
    target = 10 if size > MILLION else None
    yield Row(
        "read_ratings, :: layout", part, ours, f"{READ_CSV}, Python engine", theirs, FASTER, at_least=target
    )
    ours, theirs = (apart(trials.write, part, with_pandas) for with_pandas in (False, True))
    yield Row("write_csv", part, ours, "DataFrame.to_csv", theirs, FASTER)


def scan(bench: Bench, size: int, most_fits: float) -> Iterator[Row]:
    log = bench.real(size)
    scanned, fit = bench.scan(log, True), bench.svd_fit(log)
    yield Row("scan", log, scanned.cost, SVD, fit, at_most=most_fits)
    yield Row("Detector.scan, already fitted", log, scanned.uses["scan"], SVD, fit)
    least = 500 if size == MILLION else None
    yield Row(
        "Detector.score, one profile",
        log,
        scanned.uses["score"],
        "scan",
        scanned.cost,
        FASTER,
        at_least=least,
    )
    yield Row("Verdict.clean", log, scanned.uses["clean"])
    words = ("scan", apart(as_csv, log), "--out", bench.scratch / "scan")
    yield Row("shieldrec scan", log, bench.command(*words), SVD, fit)


def shield(bench: Bench) -> Iterator[Row]:
    log = bench.real(100_000)
    fit, recommend = apart(trials.shielded_svd, log)
    yield Row("shield(SVD()).fit", log, fit, SVD, bench.svd_fit(log))
    yield Row("recommend, top 10 for all users", log, recommend)


def attack(bench: Bench, size: int) -> Iterator[Row]:
    log = bench.real(size)
    path, held = apart(as_csv, log), size == MILLION
    reading = apart(trials.read, pd.read_csv, path, {}, 3)
    for kind, cost in apart(trials.attack, log, False, bench.seed).items():
        yield Row(f"attack, {kind}", log, cost, READ_CSV, reading, at_most=1 if held else None)
    words = (
        sys.executable,
        "-X",
        "importtime",
        "-m",
        "shieldrec",
        "attack",
        path,
        "--out",
        bench.scratch / "attack",
    )
    cost, imports = command(*words)
    torch = sum(line.split("|")[-1].strip().split(".")[0] == "torch" for line in imports.splitlines())
    yield Row("shieldrec attack", log, cost, measure="modules of torch loaded", value=torch, at_most=0)


def learned(bench: Bench) -> Iterator[Row]:
    log = bench.real(MILLION)
    for kind, cost in apart(trials.attack, log, True, bench.seed).items():
        yield Row(f"attack, {kind}", log, cost, SVD, bench.svd_fit(log), at_most=10)


def commands(bench: Bench) -> Iterator[Row]:
    yield Row("shieldrec demo", None, bench.command("demo", "--out", bench.scratch / "demo"))
    follows = bench.scratch / "follows.csv"
    yield Row("social.links, 2,000 accounts", None, apart(trials.social_links, follows))
    words = ("social", "links", follows, "--out", bench.scratch / "social")
    yield Row("shieldrec social links, 2,000 accounts", None, bench.command(*words))


def deepwalk(bench: Bench, **match: Any) -> Iterator[Row]:
    return embedding.compare(bench.real(MILLION), bench.seed, **match)


def growth(bench: Bench, size: int = MILLION) -> Iterator[Row]:
    for shape in SHAPES:
        small, large = (bench.synthetic(shape, ratings) for ratings in (size, 10 * size))
        before, after = bench.scan(small), bench.scan(large)
        beside = partial(Row, "scan", large, after.cost, "scan of a tenth as many", before.cost)
        yield beside(at_most=12)
        yield beside("memory over the peer's", after.cost.peak_mb / before.cost.peak_mb, at_most=12)
        added = [max(run.cost.peak_mb - run.idle_mb, 1) for run in (after, before)]
        yield beside("memory beyond the loaded libraries, over the peer's", added[0] / added[1])


def ten_million(bench: Bench, shape: str) -> Iterator[Row]:
    log = bench.synthetic(shape, 10 * MILLION)
    yield Row("scan", log, bench.scan(log).cost, SVD, bench.svd_fit(log), at_most=0.5)


def planted(bench: Bench, shape: str, size: int = 25 * MILLION) -> Iterator[Row]:
    log = bench.synthetic(shape, size, True)
    scanned = bench.scan(log)
    yield Row(
        "scan", log, scanned.cost, measure="peak memory, GB", value=scanned.cost.peak_mb / 1000, at_most=6
    )
    yield Row("scan", log, None, measure="F1 on 500 planted accounts", value=scanned.f1, at_least=0.95)


Part = Callable[[Bench], Iterator[Row]]
SMALL: dict[str, Part] = {
    "start": start,
    "files": partial(files, size=100_000),
    "scan": partial(scan, size=100_000, most_fits=5),
    "shield": shield,
    "attack": partial(attack, size=100_000),
    "commands": commands,
}
LARGE: dict[str, Part] = {
    "files-10m": partial(files, size=10 * MILLION),
    "scan-1m": partial(scan, size=MILLION, most_fits=1),
    "attack-1m": partial(attack, size=MILLION),
    "learned-1m": learned,
    "deepwalk": partial(deepwalk, feature="deepwalk", settings={}, peers=embedding.LADDER),
    "deepwalk-long": partial(
        deepwalk, feature="deepwalk, long walks", settings=embedding.LONG, peers={"PecanPy, defaults": {}}
    ),
    "growth": growth,
    **{f"{shape}-10m": partial(ten_million, shape=shape) for shape in SHAPES},
    **{f"{shape}-25m": partial(planted, shape=shape) for shape in SHAPES},
}
PARTS = SMALL | LARGE
GROUPS = {"small": list(SMALL), "large": list(LARGE), "all": list(PARTS)}
