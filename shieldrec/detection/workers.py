"""Where the work runs."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, TypeVar

from joblib import cpu_count

from shieldrec.errors import InputError
from shieldrec.progress import track
from shieldrec.threads import single_threaded, thread_pools

Task = TypeVar("Task")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Workers:
    """Threads that each run whole tasks. No task is split, so results do not depend on their number."""

    threads: int = 1
    device: str = "cpu"
    progress: bool = False

    @classmethod
    def of(cls, threads: int | None, device: str | None, progress: bool) -> "Workers":
        if threads is not None and (not isinstance(threads, int) or threads < 1):
            raise InputError(f"threads is {threads!r}: give a whole number from 1, or None for every core.")
        if device not in (None, "cpu"):
            _check_device(device)
        return cls(threads or cpu_count(), device or "cpu", progress)

    def sole_use(self) -> AbstractContextManager[Any]:
        """Keep the libraries to one thread each, so that they do not fight these threads for the cores."""
        return single_threaded()

    def run(self, *jobs: Callable[[], Any]) -> list[Any]:
        """The results of unlike jobs, done side by side."""
        return self.map(lambda job: job(), jobs)

    def map(self, work: Callable[[Task], Result], tasks: Iterable[Task], label: str = "") -> list[Result]:
        return list(self.stream(work, tasks, label))

    def stream(self, work: Callable[[Task], Result], tasks: Iterable[Task], label: str) -> Iterator[Result]:
        """The results in order. None is kept once it has been handed on."""
        tasks = list(tasks)
        if self.threads == 1 or len(tasks) == 1:
            yield from track(map(work, tasks), label, self.progress and bool(label), len(tasks))
            return
        pool = ThreadPoolExecutor(
            self.threads, initializer=lambda: thread_pools().limit(limits=1, user_api="openmp")
        )
        try:
            yield from track(pool.map(work, tasks), label, self.progress and bool(label), len(tasks))
        finally:
            pool.shutdown(cancel_futures=True)


def keep_to_one_thread() -> None:
    """For good, in a process whose threads belong to a cluster. Sums then round as in `sole_use`."""
    thread_pools().limit(limits=1)


def _check_device(device: str | None) -> None:
    import torch

    try:
        torch.zeros(1, device=device).item()
    except (AssertionError, ImportError, RuntimeError) as error:
        raise InputError(
            f"device is {device!r}, which torch cannot use here: give 'cpu', or leave it out."
        ) from error
