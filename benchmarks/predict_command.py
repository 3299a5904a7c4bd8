"""`leaffit predict` on a million rows, beside a script that reads the file with pandas and calls the model.

Each side is a new process, so both pay for their imports and for loading the model. Only the command writes
its predictions. Usage: python -m benchmarks.predict_command [METHOD ...]
"""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.timing import print_table

ROW_COUNT, TRAINING_ROW_COUNT = 1_000_000, 2_000
METHODS = ("ridge_regression", "logistic_regression", "model_tree", "boosted")
BASELINE = """
import leaffit, pandas
model, X = leaffit.load_model("model.leaffit"), pandas.read_csv("new.csv")
model.predict(X)
if hasattr(model, "predict_proba"):
    model.predict_proba(X)
"""


def make_table(row_count: int) -> pd.DataFrame:
    """Eight numeric columns, one of them with missing values, a category and a date."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(row_count, 8)).round(4)).add_prefix("x")
    frame.loc[::50, "x0"] = np.nan
    days = pd.date_range("2020-01-01", periods=1000).strftime("%Y-%m-%d")
    return frame.assign(
        town=rng.choice(["north", "south", "east"], row_count), day=rng.choice(days, row_count)
    )


def measure_process(arguments: list[str], directory: Path) -> tuple[float, float]:
    """Return the wall and CPU seconds of one Python process."""
    cpu_start, start = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]), time.perf_counter()
    subprocess.run([sys.executable, *arguments], cwd=directory, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - cpu_start


def measure_method(method: str, directory: Path) -> dict[str, object]:
    frame = make_table(TRAINING_ROW_COUNT)
    y = frame["x1"].abs() + frame["x2"] * frame["x3"]
    is_classifier = method == "logistic_regression" or method.endswith("classifier")
    frame.assign(y=np.where(y > 1, "high", "low") if is_classifier else y).to_csv(
        directory / "train.csv", index=False
    )
    fit = f"-m leaffit fit method={method} dataset=file dataset.path=train.csv model_path=model.leaffit"
    predict = "-m leaffit predict model_path=model.leaffit predictions_path=out.csv input_path="
    for command in (fit, f"{predict}train.csv"):  # The second call compiles the prediction kernels.
        measure_process(command.split(), directory)
    baseline_seconds, baseline_cpu_seconds = measure_process(["-c", BASELINE], directory)
    seconds, cpu_seconds = measure_process(f"{predict}new.csv".split(), directory)
    return {
        "method": method,
        "script, s": baseline_seconds,
        "command, s": seconds,
        "ratio": seconds / baseline_seconds,
        "script, CPU s": baseline_cpu_seconds,
        "command, CPU s": cpu_seconds,
        "CPU ratio": cpu_seconds / baseline_cpu_seconds,
    }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory_name:
        make_table(ROW_COUNT).to_csv(Path(directory_name, "new.csv"), index=False)
        rows = [measure_method(method, Path(directory_name)) for method in sys.argv[1:] or METHODS]
    print_table(f"Predicting {ROW_COUNT:,} rows of a CSV file", rows)
