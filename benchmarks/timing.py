"""Timing and table output shared by the benchmarks."""

import time
from collections.abc import Callable

import pandas as pd


def measure_seconds(function: Callable[[], object], repeats: int = 3, time_budget: float = 1.0) -> float:
    """The best wall time of up to `repeats` calls, stopping early once `time_budget` seconds are spent."""
    times: list[float] = []
    while len(times) < repeats and sum(times) < time_budget:
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return min(times)


def print_table(title: str, rows: list[dict[str, object]] | pd.DataFrame) -> None:
    print(f"\n## {title}\n\n{pd.DataFrame(rows).to_string(index=False, float_format='{:.4g}'.format)}")
