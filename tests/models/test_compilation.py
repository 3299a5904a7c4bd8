import json
import os
import subprocess
import sys

from numpy.testing import assert_allclose

from . import kernel_workload


def run_workload_in_subprocess(**environment):
    command = [sys.executable, kernel_workload.__file__]
    process = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
    assert process.returncode == 0, process.stderr
    return json.loads(process.stdout)


def test_kernels_in_second_process_load_from_cache():
    expected = kernel_workload.compute_predictions()
    assert run_workload_in_subprocess() == {"predictions": expected.tolist(), "compiled": []}


def test_kernels_without_jit_match_compiled_results():
    """Compiled code does not check its indices, but the interpreter does."""
    assert_allclose(
        run_workload_in_subprocess(NUMBA_DISABLE_JIT="1")["predictions"],
        kernel_workload.compute_predictions(),
        atol=1e-6,
    )
