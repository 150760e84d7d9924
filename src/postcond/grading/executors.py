"""One function over many batches: here, on every core, or on a Ray cluster. Results come back in order."""

import logging
import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from typing import Any, TypeVar

from postcond._util.errors import InputError

Shared = TypeVar("Shared")
Batch = TypeVar("Batch")
Result = TypeVar("Result")

_IN_FLIGHT_PER_WORKER = 3


def cores() -> int:
    """How many cores this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def mapped(
    work: Callable[[Shared, Batch], Result], shared: Shared, batches: Iterable[Batch], executor: str, workers: int
) -> Iterator[Result]:
    """`work(shared, batch)` for each batch. `executor` is "local" or "ray", and `workers` is for the local one."""
    if executor == "ray":
        yield from _on_ray(work, shared, batches)
    elif workers == 1:
        yield from (work(shared, batch) for batch in batches)
    else:
        # Spawned, since a fork would inherit the lock on the output and keep it after this process is killed.
        pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _end_with_parent)
        try:
            yield from _in_order(
                (pool.submit(work, shared, batch) for batch in batches), lambda one: one.result(), workers
            )
        finally:
            pool.shutdown(cancel_futures=True)


def _in_order(started: Iterator[Any], wait: Callable[[Any], Result], workers: int) -> Iterator[Result]:
    """Only a few batches are out at a time, so memory does not grow with their number."""
    out: deque[Any] = deque()
    for one in started:
        out.append(one)
        if len(out) >= _IN_FLIGHT_PER_WORKER * workers:
            yield wait(out.popleft())
    yield from map(wait, out)


def _end_with_parent() -> None:
    def wait() -> None:
        parent = multiprocessing.parent_process()
        assert parent
        parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=wait, daemon=True).start()


def _on_ray(work: Callable[[Shared, Batch], Result], shared: Shared, batches: Iterable[Batch]) -> Iterator[Result]:
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    try:
        import ray
    except ImportError:
        raise InputError("--executor ray needs Ray: install postcond[ray]") from None
    local: dict[str, Any] = {"address": "local", "include_dashboard": False, "_node_ip_address": "127.0.0.1"}
    try:
        ray.init(log_to_driver=False, logging_level=logging.ERROR, **({} if os.environ.get("RAY_ADDRESS") else local))
    except ConnectionError as error:
        raise InputError(f"no Ray cluster answers at RAY_ADDRESS: {error}") from None
    try:
        remote: Any = ray.remote(work)
        wait: Any = ray.get
        workers = max(1, int(ray.cluster_resources().get("CPU", 1)))
        yield from _in_order((remote.remote(shared, batch) for batch in batches), wait, workers)
    finally:
        ray.shutdown()
