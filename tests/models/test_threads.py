import os
import threading
import warnings

import pytest

from leaffit.models.threads import map_threaded

TIMEOUT_SECONDS = 30


def collect_threads(thread_count):
    """Return the threads of a call whose items finish only if all run at once."""
    barrier = threading.Barrier(thread_count, timeout=TIMEOUT_SECONDS)

    def get_thread(_):
        barrier.wait()
        return threading.current_thread()

    return set(map_threaded(get_thread, range(thread_count), thread_count))


@pytest.mark.parametrize("item_count", [0, 1, 2, 100])
def test_map_threaded_any_item_count_keeps_order(item_count):
    assert map_threaded(str, range(item_count), 3) == list(map(str, range(item_count)))


def test_map_threaded_second_call_starts_no_thread():
    collect_threads(3)
    existing_threads = set(threading.enumerate())
    assert collect_threads(3) <= existing_threads


def test_map_threaded_nested_calls_get_all_their_threads():
    assert map_threaded(lambda _: len(collect_threads(3)), range(4), 2) == [3] * 4


def test_map_threaded_failures_raise_first_and_skip_later_items():
    barrier, started = threading.Barrier(2, timeout=TIMEOUT_SECONDS), []

    def raise_error(item):
        started.append(item)
        barrier.wait()
        raise IndexError(f"item {item}")

    with pytest.raises(IndexError, match="item 0"):
        map_threaded(raise_error, range(10), 2)
    assert sorted(started) == [0, 1]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_map_threaded_after_fork_runs_in_both_processes():
    workers = collect_threads(2) - {threading.current_thread()}
    with warnings.catch_warnings(action="ignore"):  # Other tests may have left threads running.
        pid = os.fork()
    if pid == 0:
        exit_code = 1
        try:
            exit_code = 0 if len(collect_threads(2)) == 2 else 1
        finally:
            os._exit(exit_code)
    assert os.waitpid(pid, 0)[1] == 0
    assert not any(worker.is_alive() for worker in workers)
    assert len(collect_threads(2)) == 2
