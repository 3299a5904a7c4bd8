from time import process_time

import numba

from leaffit.evaluation.timing import record_cpu_time


def test_record_cpu_time_excludes_compilation_and_includes_execution():
    increment = numba.njit(lambda value: value + 1)
    scores, start = [], process_time()
    with record_cpu_time("fit_seconds", scores):
        increment(1)
        compiled = process_time()
        while process_time() < compiled + 0.02:
            increment(1)
    assert 0.02 <= scores[0].value < 0.02 + (compiled - start) / 2
