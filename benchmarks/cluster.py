"""A large scan on two Dask workers of 4 GB each; a smaller one beside one process, and with a worker killed.

    python benchmarks/cluster.py [--shape movies|shop] [--large 100000000] [--small 5000000]

A size of 0 skips that part. The rows that it measures replace theirs in benchmarks/results/cluster.csv.
"""

import argparse
import os
import signal
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
from distributed import Client, LocalCluster

import shieldrec
from shieldrec.evaluation.speed.costs import apart, peak_mb, timed
from shieldrec.evaluation.speed.logs import removal, store_synthetic

RESULTS = Path(__file__).parent / "results" / "cluster.csv"
FILE_ROWS = 1_000_000
TABLES = ("users", "campaigns", "dropped", "items")


def write_log(shape, size, seed, folder):
    """Rows are dealt out to the files in turn, so that every profile has to be gathered from many."""
    stored = store_synthetic(shape, size, True, seed, folder.with_suffix(".pickle"))
    ratings, files = stored.load(), size // FILE_ROWS + 1
    folder.mkdir()
    users, items = (ids.astype(int).to_numpy() for ids in (ratings.user_ids, ratings.item_ids))
    for number in range(files):
        rows = slice(number, None, files)
        columns = (
            users[ratings.users[rows]],
            items[ratings.items[rows]],
            ratings.values[rows],
            ratings.times[rows],
        )
        frame = pd.DataFrame(dict(zip(("user", "item", "rating", "timestamp"), columns, strict=True)))
        frame.to_parquet(folder / f"part-{number:03}.parquet")
    return stored


@contextmanager
def two_workers():
    quiet = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            memory_limit="4GB",
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs=quiet,
        ) as cluster,
        Client(cluster) as client,
    ):
        yield client


def kill_a_worker(client):
    """As soon as one has judged some accounts."""

    def judging(dask_scheduler):
        tasks = dask_scheduler.tasks.values()
        return [w.address for task in tasks if task.prefix.name == "judge_users" for w in task.who_has or ()]

    for _ in range(12_000):
        if busy := client.run_on_scheduler(judging):
            os.kill(client.run(os.getpid, workers=busy[:1])[busy[0]], signal.SIGKILL)
            return
        time.sleep(0.01)
    raise TimeoutError("No worker was seen judging accounts, so none was killed.")


def scan_alone(folder, seed):
    cost, verdict = timed(lambda: shieldrec.scan(folder, seed=seed))
    return verdict, {"seconds": cost.seconds, "client_peak_mb": cost.peak_mb}


def scan_on_cluster(folder, seed, kill):
    with two_workers() as client, ThreadPoolExecutor(1) as killer:
        before = client.run(os.getpid)
        killing = killer.submit(kill_a_worker, client) if kill else None
        cost, verdict = timed(lambda: shieldrec.scan(folder, seed=seed, scheduler=client.scheduler.address))
        if killing:
            killing.result()
        return verdict, {
            "seconds": cost.seconds,
            "client_peak_mb": cost.peak_mb,
            "worker_peak_mb": max(client.run(peak_mb).values()),
            "worker_cpu_seconds": sum(client.run(time.process_time).values()),
            "client_cpu_seconds": cost.cpu_seconds,
            "workers_lost": len(set(before.values()) - set(client.run(os.getpid).values())),
        }


def measure(shape, size, seed, runs):
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "log")
        log, expected = apart(write_log, shape, size, seed, folder), None
        for run in runs:
            if run == "one process":
                verdict, row = apart(scan_alone, folder, seed)
                expected = verdict
            else:
                verdict, row = apart(scan_on_cluster, folder, seed, "killed" in run)
            if expected is not None and expected is not verdict:
                row["same_verdict"] = all(
                    getattr(verdict, name).equals(getattr(expected, name)) for name in TABLES
                )
            counts = {
                "users": len(verdict.users),
                "flagged": len(verdict.flagged),
                "dropped": len(verdict.dropped),
            }
            removed = removal(verdict, log.load(), log.planted)._asdict()
            yield {"shape": shape, "size": size, "run": run} | counts | removed | row


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--shape", default="movies", choices=("movies", "shop"))
    parser.add_argument("--large", type=int, default=100_000_000)
    parser.add_argument("--small", type=int, default=5_000_000)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    plan = [(args.small, ("one process", "cluster", "cluster, a worker killed")), (args.large, ("cluster",))]
    rows = [row for size, runs in plan if size for row in measure(args.shape, size, args.seed, runs)]
    results = pd.concat([*([pd.read_csv(RESULTS)] if RESULTS.exists() else []), pd.DataFrame(rows).round(3)])
    results = results.drop_duplicates(["shape", "size", "run"], keep="last")
    results.sort_values(["shape", "size"], kind="stable").to_csv(RESULTS, index=False)
    print(results.to_string(index=False))


if __name__ == "__main__":
    main()
