"""Worker processes whose crashes and timeouts affect only their own call.

The standard pools cannot kill one task on a timeout, and one crashed worker breaks the whole pool.
This module imports little, because a worker must limit its threads before NumPy is loaded.
"""

import gc
import multiprocessing
import os
import signal
import threading
import traceback
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from multiprocessing.connection import Connection
from queue import LifoQueue
from typing import Any

from leaffit.errors import UserError
from leaffit.messages import collapse_whitespace
from leaffit.runner.planning.import_recorder import start_recording_imports

_THREAD_LIMIT_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "LOKY_MAX_CPU_COUNT")


class WorkerCallError(Exception):
    """A call that raised, crashed or timed out. `cause` is one line; `details` may hold a traceback."""

    def __init__(self, cause: str, details: str = "") -> None:
        super().__init__(cause, details)
        self.cause, self.details = cause, details or cause


class WorkerCrashedError(WorkerCallError):
    """The worker process exited during a call, possibly for an unrelated reason."""


def raise_gc_threshold() -> None:
    """Raise the garbage collector's threshold, since the default of 700 slows imports by 10%."""
    gc.set_threshold(100_000)


def format_cause(error: BaseException) -> str:
    """Return the type and message of `error` as one line of limited length."""
    return f"{type(error).__name__}: {collapse_whitespace(error)}"[:500]


def call_capturing_errors(function: Callable[..., Any], *arguments: Any) -> Any:
    """Return the function's result, or its exception in a form that any process can unpickle."""
    try:
        return function(*arguments)
    except UserError as error:
        return UserError(str(error))
    except BaseException as error:  # Also sys.exit() in a model, and a panic in a Rust library.
        cause = format_cause(error)
        return WorkerCallError(cause, f"{traceback.format_exc()}\n{cause}")


def unwrap_result(result: Any) -> Any:
    """Raise `result` if it is a captured exception; otherwise return it."""
    if isinstance(result, UserError | WorkerCallError):
        raise result
    return result


def make_timeout_error(seconds: float | None) -> WorkerCallError:
    return WorkerCallError(f"exceeded the time limit of {seconds} s (execution.time_limit)")


class WorkerProcess:
    """One child process, started on first use and restarted after it exits."""

    def __init__(self) -> None:
        self.cached_keys: set[Any] = set()  # Data sets and warm-ups that this process already has.
        self._process: Any = None
        self._is_closed = False
        self._start_lock = threading.Lock()

    def start(self) -> None:
        with self._start_lock:
            if self._is_closed:
                raise WorkerCallError("the run was stopped")
            if self._process is None:
                context = multiprocessing.get_context("spawn")
                self._pipe, child_pipe = context.Pipe()
                self._process = context.Process(target=_serve_calls, args=(child_pipe,))
                self._process.start()
                child_pipe.close()

    def call(self, function: Callable[..., Any], *arguments: Any, timeout: float | None = None) -> Any:
        """Return `function(*arguments)` from the process, which is killed after `timeout` seconds."""
        self.start()
        try:
            self._pipe.send((function, arguments))
            if timeout is not None and not self._pipe.poll(timeout):
                self._kill_process()
                raise make_timeout_error(timeout)
            result = self._pipe.recv()
        except (EOFError, ConnectionError):
            exit_code = self._kill_process()
            exit_status = f"signal {-exit_code}" if exit_code < 0 else f"exit code {exit_code}"
            raise WorkerCrashedError(
                f"the worker died with {exit_status}; it crashed, was killed or ran out of memory"
            ) from None
        return unwrap_result(result)

    def close(self) -> None:
        with self._start_lock:
            self._is_closed = True
            if process := self._process:
                process.kill()

    def _kill_process(self) -> int:
        process, self._process = self._process, None
        self.cached_keys.clear()
        process.kill()
        process.join()
        self._pipe.close()
        return process.exitcode


class WorkerPool:
    """LIFO pool of at most `size` worker processes, each started on first use."""

    def __init__(self, size: int) -> None:
        self._workers = [WorkerProcess() for _ in range(size)]
        self._idle_workers: LifoQueue[WorkerProcess] = LifoQueue()
        for worker in reversed(self._workers):
            self._idle_workers.put(worker)

    @contextmanager
    def acquire_worker(self) -> Iterator[WorkerProcess]:
        worker = self._idle_workers.get()
        try:
            yield worker
        finally:
            self._idle_workers.put(worker)

    def close(self) -> None:
        for worker in self._workers:
            worker.close()


def _serve_calls(pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to handle.
    os.environ.update(dict.fromkeys(_THREAD_LIMIT_VARIABLES, "1"))
    raise_gc_threshold()
    start_recording_imports()
    _deduplicate_warnings()
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    try:
        while True:
            function, arguments = pipe.recv()
            pipe.send(call_capturing_errors(function, *arguments))
            gc.collect(1)  # A cycle of few objects may hold a large model.
    except (EOFError, ConnectionError):
        return


def _deduplicate_warnings() -> None:
    """Show each warning once. Python resets its own registry whenever a fit changes the filters."""
    show_warning, shown_messages = warnings.showwarning, set()

    def show_if_new(message: Warning | str, *arguments: Any, **keyword_arguments: Any) -> None:
        if str(message) not in shown_messages:
            shown_messages.add(str(message))
            show_warning(message, *arguments, **keyword_arguments)

    warnings.showwarning = show_if_new


def _exit_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)
