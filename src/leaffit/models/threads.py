"""Thread-based parallelism for kernels that release the GIL."""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import islice
from numbers import Integral
from queue import SimpleQueue
from threading import Lock
from typing import TypeVar

from joblib import effective_n_jobs

InputT = TypeVar("InputT")
OutputT = TypeVar("OutputT")

# One thread each. A call takes workers for itself, so nested and concurrent calls cannot wait for each other.
# joblib's pool would poll for results every 10 ms, which is longer than most trees take.
_idle_workers: deque[ThreadPoolExecutor] = deque()


def get_thread_count(n_jobs: int | None) -> int:
    """Validate `n_jobs`, and return the number of threads that it specifies."""
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise ValueError(f"n_jobs must be a number of threads, -1 for all cores, or None; got {n_jobs!r}")
    return 1 if n_jobs in (None, 1) else effective_n_jobs(n_jobs)


def map_threaded(
    function: Callable[[InputT], OutputT], items: Iterable[InputT], n_threads: int
) -> list[OutputT]:
    """Return `function(item)` for each item, in order. The caller is one of the `n_threads` threads.

    After a failure no further item starts, and the exception of the first failed item is raised.
    """
    items = list(items)
    if n_threads == 1 or len(items) <= 1:
        return [function(item) for item in items]
    pending = deque(enumerate(items))
    results: dict[int, OutputT] = {}
    errors: dict[int, BaseException] = {}

    def process_items() -> None:
        for index, item in _drain(pending):
            try:
                results[index] = function(item)
            except BaseException as error:
                errors[index] = error
                pending.clear()

    n_workers = min(n_threads, len(items)) - 1
    workers = list(islice(_drain(_idle_workers), n_workers))
    workers += [ThreadPoolExecutor(1, "leaffit") for _ in range(n_workers - len(workers))]
    try:
        futures = [worker.submit(process_items) for worker in workers]
        process_items()
        for future in futures:
            if not future.cancel():
                future.result()
    finally:
        pending.clear()
    _idle_workers.extend(workers)
    if errors:
        raise errors[min(errors)]
    return [results[index] for index in range(len(items))]


def run_task_tree(function: Callable[[InputT], list[InputT]], root: InputT, n_threads: int) -> None:
    """Call `function` on `root`, and on every item that a call returns, on `n_threads` threads."""
    pending: SimpleQueue[InputT | None] = SimpleQueue()
    pending.put(root)
    n_unfinished, lock = 1, Lock()

    def process_items(_: int) -> None:
        nonlocal n_unfinished
        try:
            while (item := pending.get()) is not None:
                children = function(item)
                with lock:
                    n_unfinished += len(children) - 1
                    if n_unfinished == 0:
                        return
                for child in children:
                    pending.put(child)
        finally:
            pending.put(None)  # Each thread that stops, also on an error, stops the next.

    map_threaded(process_items, range(n_threads), n_threads)


def _drain(queue: deque[InputT]) -> Iterator[InputT]:
    """Pop and yield items until `queue` is empty. Several threads may drain one queue."""
    with suppress(IndexError):
        while True:
            yield queue.popleft()


def _stop_idle_workers() -> None:
    for worker in _drain(_idle_workers):
        worker.shutdown()


# A child has none of its parent's threads, and Python warns if a process forks while it has several.
if sys.platform != "win32":
    os.register_at_fork(before=_stop_idle_workers, after_in_child=_idle_workers.clear)


def split_range(length: int, n_threads: int, min_length: int = 1) -> list[slice]:
    """Split range(`length`) into at most `n_threads` slices, all but the last of at least `min_length`."""
    size = max(-(-length // n_threads), min_length)
    return [slice(start, start + size) for start in range(0, length, size)]
