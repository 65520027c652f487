"""The parts of the speed benchmark, with their targets."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

import pandas as pd

from shieldrec import read_ratings
from shieldrec.evaluation.speed import embedding, inputs, public_calls, trials
from shieldrec.evaluation.speed.bench import MILLION, Bench
from shieldrec.evaluation.speed.costs import Cost, apart, busy_processes, command
from shieldrec.evaluation.speed.logs import as_csv
from shieldrec.evaluation.speed.rows import FASTER, Row

SHAPES = ("movies", "shop", "clicks")
BRIEF = 0.05  # seconds, under which a ratio of times is mostly noise
SVD, ALS, READ_CSV = "surprise.SVD().fit", "implicit ALS fit", "pandas.read_csv"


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


def scan(bench: Bench) -> Iterator[Row]:
    for log in (bench.real(100_000, attacked) for attacked in (False, True)):
        yield Row("scan", log, bench.scan(log).cost, SVD, bench.svd_fit(log), at_most=2)


def million(bench: Bench) -> Iterator[Row]:
    logs = [bench.real(MILLION), *(bench.synthetic(shape, MILLION) for shape in SHAPES)]
    for log in dict.fromkeys(logs):
        yield Row("scan", log, bench.scan(log).cost, ALS, bench.als_fit(log), at_most=1)


def scan_command(bench: Bench) -> Iterator[Row]:
    """A first run is one with an empty cache of compiled code. Python's own is filled by the install."""
    log, torch = bench.real(100_000), command(sys.executable, "-c", "import torch", repeats=3)[0]
    words = ("scan", apart(as_csv, log), "--out", bench.scratch / "scan")
    run = partial(bench.command, *words, NUMBA_CACHE_DIR=str(bench.scratch / "compiled"))
    yield Row("shieldrec scan, first run", log, run(), "import torch", torch, at_most=4)
    yield Row("shieldrec scan", log, run(repeats=3), "import torch", torch, at_most=2)


def fitted(bench: Bench, size: int) -> Iterator[Row]:
    log = bench.real(size)
    scanned = bench.scan(log, True)
    yield Row("Detector.scan, already fitted", log, scanned.uses["scan"], ALS, bench.als_fit(log))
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


def demo(bench: Bench) -> Iterator[Row]:
    yield Row("shieldrec demo", None, bench.command("demo", "--out", bench.scratch / "demo"))


def public_costs(bench: Bench, size: int, groups: Iterable[str], commands: bool) -> dict[str, Cost]:
    costs: dict[str, Cost] = {}
    for group in groups:
        costs |= apart(public_calls.measure, group, size, bench.seed, bench.scratch)
    lines = apart(inputs.command_lines, size, bench.seed, bench.scratch) if commands else {}
    return costs | {f"shieldrec {name}": bench.command(*words) for name, words in lines.items()}


def busy(bench: Bench, groups: Iterable[str] = (), commands: bool = False) -> Iterator[Row]:
    alone = public_costs(bench, 100_000, groups, commands)
    with busy_processes(2):
        shared = public_costs(bench, 100_000, groups, commands)
    for name, cost in shared.items():
        most = 4 if alone[name].seconds > BRIEF else None
        yield Row(f"{name}, beside two busy processes", None, cost, "alone", alone[name], at_most=most)


def growth(bench: Bench) -> Iterator[Row]:
    small, large = (public_costs(bench, size, public_calls.GROUPS, True) for size in (100_000, MILLION))
    for name, cost in large.items():
        most, ratio = (
            12 if small[name].cpu_seconds > BRIEF else None,
            cost.cpu_seconds / small[name].cpu_seconds,
        )
        yield Row(
            name, None, cost, "a tenth of the input", small[name], "CPU time over the peer's", ratio, most
        )


def deepwalk(bench: Bench, **match: Any) -> Iterator[Row]:
    return embedding.compare(bench.real(MILLION), bench.seed, **match)


def ten_million(bench: Bench, shape: str) -> Iterator[Row]:
    small, large = (bench.synthetic(shape, size) for size in (MILLION, 10 * MILLION))
    before, after = bench.scan(small), bench.scan(large)
    yield Row("scan", large, after.cost, ALS, bench.als_fit(large), at_most=0.5)
    beside = partial(Row, "scan", large, after.cost, "scan of a tenth as many", before.cost)
    yield beside(at_most=12)
    yield beside("memory over the peer's", after.cost.peak_mb / before.cost.peak_mb, at_most=12)
    added = [max(run.cost.peak_mb - run.idle_mb, 1) for run in (after, before)]
    yield beside("memory beyond the loaded libraries, over the peer's", added[0] / added[1])


def planted(bench: Bench, shape: str, size: int = 25 * MILLION) -> Iterator[Row]:
    log = bench.synthetic(shape, size, True)
    scanned = bench.scan(log)
    yield Row(
        "scan", log, scanned.cost, measure="peak memory, GB", value=scanned.cost.peak_mb / 1000, at_most=4
    )
    for name, value in scanned.removal._asdict().items() if scanned.removal else ():
        yield Row("scan", log, None, measure=name.replace("_", " "), value=value)


def gpu(bench: Bench) -> Iterator[Row]:
    for log in (bench.synthetic("movies", size, True) for size in (100_000, MILLION)):
        ours, theirs, differing = apart(trials.on_devices, log, bench.seed)
        beside = partial(Row, 'scan, device="cuda"', log, ours, 'device="cpu"', theirs)
        yield from (beside(), beside("users flagged on one device only", differing))


Part = Callable[[Bench], Iterator[Row]]
# In order of importance, since a run may be cut short.
TARGETS: dict[str, Part] = {
    "scan": scan,
    "scan-1m": million,
    "command": scan_command,
    **{f"{shape}-10m": partial(ten_million, shape=shape) for shape in SHAPES},
    **{f"busy-{group}": partial(busy, groups=[group]) for group in public_calls.GROUPS},
    "busy-commands": partial(busy, commands=True),
}
SMALL: dict[str, Part] = {
    "start": start,
    "files": partial(files, size=100_000),
    "fitted": partial(fitted, size=100_000),
    "shield": shield,
    "attack": partial(attack, size=100_000),
    "demo": demo,
}
LARGE: dict[str, Part] = {
    "files-10m": partial(files, size=10 * MILLION),
    "fitted-1m": partial(fitted, size=MILLION),
    "attack-1m": partial(attack, size=MILLION),
    "learned-1m": learned,
    "deepwalk": partial(deepwalk, feature="deepwalk", settings={}, peers=embedding.LADDER),
    "deepwalk-long": partial(
        deepwalk, feature="deepwalk, long walks", settings=embedding.LONG, peers={"PecanPy, defaults": {}}
    ),
    "growth": growth,
    **{f"{shape}-25m": partial(planted, shape=shape) for shape in SHAPES},
}
PARTS = TARGETS | SMALL | LARGE | {"gpu": gpu}
GROUPS = {"targets": [*TARGETS], "small": ["scan", "command", *SMALL], "all": [*TARGETS, *SMALL, *LARGE]}
GROUPS["large"] = [name for name in GROUPS["all"] if name not in GROUPS["small"]]
