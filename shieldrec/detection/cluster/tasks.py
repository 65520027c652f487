"""Tasks on a Dask cluster. Each can be run again from its source, so a lost worker loses nothing."""

from __future__ import annotations

import pickle
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any

import cloudpickle
from dask.sizeof import sizeof
from distributed import Client, Future, KilledWorker

from shieldrec.errors import InputError
from shieldrec.progress import track


@dataclass(frozen=True)
class Cluster:
    client: Client
    progress: bool

    def submit(self, work: Callable[..., Any], *arguments: Any) -> Future:
        return self.client.submit(work, *arguments, pure=False)

    def share(self, value: Any) -> Future:
        """`value` on the cluster. Unlike scattering, this leaves a copy with the scheduler."""
        return self.submit(pickle.loads, cloudpickle.dumps(value))

    def results(self, tasks: Iterable[Future], label: str = "", total: int | None = None) -> Iterable[Any]:
        """In order. `tasks` is drawn on only as fast as results are taken, which bounds the memory in use."""
        return track(self._in_turn(tasks), label, self.progress and bool(label), total)

    def _in_turn(self, tasks: Iterable[Future]) -> Iterator[Any]:
        ahead = 2 * max(sum(self.client.nthreads().values()), 1)
        running: deque[Future] = deque()
        for task in tasks:
            running.append(task)
            if len(running) >= ahead:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()


@contextmanager
def connect(scheduler: str | None, progress: bool) -> Iterator[Cluster]:
    """Without an address, the caller's current Dask client. That one is left open."""
    with ExitStack() as stack, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")  # see `share`
        client = _current_client(scheduler) or stack.enter_context(_new_client(scheduler))
        try:
            yield Cluster(client, progress)
        except KilledWorker as error:
            raise InputError(
                "Workers keep dying on one task, most likely for want of memory: give each thread 2 GB, "
                "or split the ratings into smaller partitions or row groups."
            ) from error


def count_memory(*kinds: type) -> None:
    """Let workers see the arrays inside these classes, so that they spill them to disk in time."""
    for kind in kinds:
        sizeof.register(kind)(lambda value: sum(map(sizeof, vars(value).values())))


def _current_client(scheduler: str | None) -> Client | None:
    """A frame that a client has persisted can be used only through that client."""
    try:
        client = Client.current()
    except ValueError:
        return None
    address = client.scheduler.address
    return client if scheduler in (None, address, address.removeprefix("tcp://")) else None


def _new_client(scheduler: str | None) -> Client:
    if scheduler is None:
        raise InputError(
            "A Dask frame needs a cluster: give scheduler= its address, open a distributed.Client first, "
            "or scan frame.compute() in this process."
        )
    try:
        return Client(scheduler, set_as_default=False)
    except (OSError, TypeError, ValueError) as error:
        raise InputError(f"No scheduler answers at {scheduler!r} ({error}): check its address.") from error
