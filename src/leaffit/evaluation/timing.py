"""Measures CPU time without numba's compilation."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from time import process_time
from typing import Any

from leaffit.evaluation.job import Score


@contextmanager
def record_cpu_time(metric: str, scores: list[Score]) -> Iterator[None]:
    """Append the CPU seconds of the block to `scores`, less those spent compiling or loading kernels.

    CPU time, because workers share the cores with each other and with the parent. A warm-up fit cannot
    replace the subtraction, because the size and column types of the data select the kernels.
    """
    timer = _CompilationTimer()
    with ExitStack() as stack:
        # Importing numba would slow down the workers of every estimator that does not use it.
        if events := sys.modules.get("numba.core.event"):
            events.Listener.register(_CompilationTimer)
            stack.enter_context(events.install_listener("numba:compiler_lock", timer))
        start = process_time()
        yield
        scores.append(Score(metric, process_time() - start - timer.seconds))


class _CompilationTimer:
    """A numba event listener that sums the CPU time during which the reentrant compiler lock is held."""

    def __init__(self) -> None:
        self.seconds = self._start = 0.0
        self._depth = 0

    def notify(self, event: Any) -> None:
        if self._depth == 0:
            self._start = process_time()
        self._depth += 1 if event.is_start else -1
        if self._depth == 0:
            self.seconds += process_time() - self._start
