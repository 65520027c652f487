"""What a call or a command costs."""

from __future__ import annotations

import json
import multiprocessing
import os
import resource
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

Result = TypeVar("Result")

MEGABYTE = 1e6 if sys.platform == "darwin" else 1e6 / 1024  # in the unit of ru_maxrss
# A child's peak starts at its parent's size, so calls and commands start from a process with little loaded.
LAUNCHER = """
import json, resource, subprocess, sys, time
start = time.perf_counter()
code = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
seconds, usage = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
print(json.dumps([seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss]))
sys.exit(code)
"""


@dataclass(frozen=True, order=True)
class Cost:
    """Wall and CPU seconds, and the most memory that the process has held so far."""

    seconds: float
    cpu_seconds: float
    peak_mb: float


def peak_mb() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / MEGABYTE


def timed(work: Callable[[], Result], repeats: int = 1) -> tuple[Cost, Result]:
    """The fastest of some runs, and the last one's result."""
    costs = []
    for run in range(repeats, 0, -1):
        wall, cpu = time.perf_counter(), time.process_time()
        result = work()
        costs.append(Cost(time.perf_counter() - wall, time.process_time() - cpu, peak_mb()))
        if run > 1:
            del result
    return min(costs), result


def apart(work: Callable[..., Result], *arguments: Any) -> Result:
    """Call a module's function in a new process, so that its peak memory is its own."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as process:
        return process.submit(work, *arguments).result()


def command(*words: str | Path, repeats: int = 1, **variables: str) -> tuple[Cost, str]:
    """The fastest of some runs of a command, with `variables` in its environment, and what the last wrote to
    standard error."""
    costs = []
    for _ in range(repeats):
        done = subprocess.run(
            [sys.executable, "-S", "-c", LAUNCHER, *words],
            capture_output=True,
            text=True,
            env=os.environ | variables,
        )
        if done.returncode:
            raise ChildProcessError(f"{' '.join(map(str, words))} failed: {done.stderr.strip()[-500:]}")
        seconds, cpu, peak = json.loads(done.stdout)
        costs.append(Cost(seconds, cpu, peak / MEGABYTE))
    return min(costs), done.stderr


@contextmanager
def busy_processes(count: int) -> Iterator[None]:
    """Processes that compete for the cores, and end with this one."""
    spin = f"import os\nwhile os.getppid() == {os.getpid()}: sum(range(10**6))"
    processes = [subprocess.Popen([sys.executable, "-S", "-c", spin]) for _ in range(count)]
    try:
        yield
    finally:
        for process in processes:
            process.kill()
            process.wait()
