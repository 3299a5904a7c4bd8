"""The harness through its command line: sweeps, workers, resume, reports and the UI.

`--large` adds a sweep of 10,000 settings, which takes several minutes.
"""

import argparse
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import closing, suppress
from http.client import HTTPConnection
from itertools import takewhile
from pathlib import Path

from benchmarks.timing import measure_seconds, print_table

LEAFFIT = [sys.executable, "-m", "leaffit"]
BASELINE = [sys.executable, str(Path(__file__).with_name("hydra_baseline.py"))]
PAPER = Path(__file__).parents[1] / "results" / "paper"
TRIVIAL = "_target_: sklearn.dummy.DummyRegressor\nstrategy: constant\nconstant: 0\n"
ENVIRONMENT = os.environ | {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "DO_NOT_TRACK": "true",
    "MLFLOW_TRACKING_URI": "",
}


def measure_command(command: list[str], directory: Path) -> tuple[float, float]:
    """Wall seconds of a command, and the peak megabytes of its largest process."""
    directory.mkdir(exist_ok=True)
    start = time.perf_counter()
    process = subprocess.Popen(
        command, cwd=directory, env=ENVIRONMENT, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"failed: {' '.join(command)}")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def make_sweep_command(scratch: Path, settings: int) -> list[str]:
    grid = ["method=trivial", "dataset=friedman1", f"method.constant=range({settings})"]
    return [*LEAFFIT, "run", "-m", "--config-dir", str(scratch / "conf"), *grid]


def benchmark_sweep_overhead(scratch: Path, sizes: list[int]) -> None:
    rows: list[dict[str, object]] = []
    for size in sizes:
        wall, peak = measure_command(make_sweep_command(scratch, size), scratch / f"sweep{size}")
        rows.append(
            {"tool": "leaffit", "settings": size, "s": wall, "ms a setting": 1000 * wall / size, "MB": peak}
        )
    # The baseline is too slow for 1,000 settings, so its start-up is taken out and the rest is scaled up.
    few, more = (
        measure_command([*BASELINE, "-m", f"+constant=range({n})"], scratch / f"hydra{n}") for n in (2, 32)
    )
    wall = few[0] + (more[0] - few[0]) / 30 * 998
    tool = "Hydra and MLflow, scaled from 32"
    rows.append({"tool": tool, "settings": 1000, "s": wall, "ms a setting": wall, "MB": more[1]})
    print_table(
        "A 5-fold sweep of a constant model: whole command, with fits, nested score, plot and MLflow", rows
    )


def benchmark_workers(scratch: Path) -> None:
    jobs = [
        "method=random_forest",
        "dataset=friedman1",
        "dataset.n_rows=1000",
        "report=false",
        "mlflow=false",
    ]

    def measure_wall_seconds(count: int, repeats: int) -> float:
        command = [*LEAFFIT, "run", *jobs, f"protocol.repeats={repeats}", f"execution.workers={count}"]
        return measure_command(command, scratch / f"workers{count}-{repeats}")[0]

    rows = []
    for count in (1, 2):
        short, long = measure_wall_seconds(count, 2), measure_wall_seconds(count, 8)
        rows.append(
            {"workers": count, "40 jobs, s": long, "jobs a second after start-up": 30 / (long - short)}
        )
    print_table("Throughput", rows)


def benchmark_latencies(scratch: Path) -> None:
    experiment = [*LEAFFIT, "run", "experiment=linear_regression", "suite=demo"]
    large_sweep = make_sweep_command(scratch, 1000)
    times = {
        "python -c pass": measure_seconds(lambda: measure_command([sys.executable, "-c", "pass"], scratch)),
        "leaffit --help": measure_seconds(lambda: measure_command([*LEAFFIT, "--help"], scratch)),
        "a demo experiment, first run": measure_command(experiment, scratch / "demo")[0],
        "the same, finished": measure_command(experiment, scratch / "demo")[0],
        "1,000 settings, finished": measure_command(large_sweep, scratch / "sweep1000")[0],
    }
    print_table("Waiting times", [{"what": step, "s": value} for step, value in times.items()])


def benchmark_paper_results(clone: Path) -> None:
    shutil.copytree(PAPER, clone / "results" / "paper", ignore=shutil.ignore_patterns(".*"))
    times = {
        "leaffit report, drawing everything": measure_command([*LEAFFIT, "report"], clone)[0],
        "leaffit report, nothing changed": measure_command([*LEAFFIT, "report"], clone)[0],
    }
    first, last = measure_ui_startup(clone)
    times |= {
        "leaffit ui with no store, first link": first,
        "the same, every run copied": last,
        "leaffit ui, store present": measure_ui_startup(clone)[1],
        "bare mlflow server on that store": measure_server_startup(clone / "results" / ".mlflow"),
    }
    print_table("The committed paper results", [{"what": step, "s": value} for step, value in times.items()])


def measure_ui_startup(directory: Path) -> tuple[float, float]:
    """Seconds until the first link is printed, and until the last."""
    start = time.perf_counter()
    with subprocess.Popen(
        [*LEAFFIT, "ui", "ui.port=0"], cwd=directory, env=ENVIRONMENT, stdout=subprocess.PIPE
    ) as ui:
        assert ui.stdout is not None
        times = [time.perf_counter() - start for _ in takewhile(lambda line: b"http" in line, ui.stdout)]
        ui.terminate()
    return times[0], times[-1]


def measure_server_startup(store: Path) -> float:
    """Seconds until MLflow's server, with the options that leaffit gives it, has answered one query."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [sys.executable, "-m", "mlflow", "server", "--workers=1", "--host=127.0.0.1", f"--port={port}"]
    start = time.perf_counter()
    with subprocess.Popen(
        [*command, "--backend-store-uri=sqlite:///mlflow.db"],
        cwd=store,
        env=ENVIRONMENT | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    ) as server:
        while server.poll() is None:
            with suppress(OSError), closing(HTTPConnection("127.0.0.1", port)) as connection:
                connection.request("GET", "/api/2.0/mlflow/experiments/get?experiment_id=1")
                connection.getresponse()
                server.terminate()
                return time.perf_counter() - start
            time.sleep(0.1)
    raise RuntimeError("mlflow server did not start")


def main(large: bool = False) -> None:
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        (scratch / "conf" / "method").mkdir(parents=True)
        (scratch / "conf" / "method" / "trivial.yaml").write_text(TRIVIAL)
        benchmark_sweep_overhead(scratch, [1000, *([10_000] if large else [])])
        benchmark_workers(scratch)
        benchmark_latencies(scratch)
        benchmark_paper_results(scratch / "clone")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--large", action="store_true")
    main(parser.parse_args().large)
