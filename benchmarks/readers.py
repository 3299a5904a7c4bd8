"""Each file reader beside a plain one: time, and peak memory up to ten times the usual size.

Both sides end with a table that a model can take: numbers, and text as categories. The peer is told the
dialect, the date column and the columns to leave out; leaffit finds them, and checks every value.
Each process first reads a tiny file, so imports and DuckDB's start are not counted.
"""

import multiprocessing
import re
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

import arff
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from benchmarks.timing import measure_seconds, print_table
from leaffit.data import files

N_NUMERIC = 18
TOWNS = ["north", "south", "east", "west"]
SIZES = (1_000, 100_000, 1_000_000)
# The peers for ARFF and xlsx are too slow for the full sizes.
SMALLER_SIZES = (1_000, 10_000, 100_000)


def make_numeric_table(n_rows: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(n_rows, N_NUMERIC)).round(4)).add_prefix("x")
    frame.loc[::50, "x0"] = np.nan
    return frame.assign(town=rng.choice(TOWNS, n_rows), y=rng.normal(size=n_rows).round(4))


def make_text_table(n_rows: int) -> pd.DataFrame:
    """An identifier, a date, a remark, eight categorical columns and a target."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"id": rng.permutation(n_rows)}).astype(str).radd("U")
    frame["day"] = pd.to_datetime(rng.integers(10**9, size=n_rows), unit="s").astype(str)
    frame["remark"] = "a few words on " + frame["id"]
    for column in range(8):
        frame[f"c{column}"] = rng.choice([f"level {n}" for n in range(2 + 2 * column)], n_rows)
    return frame.assign(y=rng.normal(size=n_rows).round(4))


def format_csv(frame: pd.DataFrame, header: bool = True) -> bytes:
    buffer = pa.BufferOutputStream()
    options = pyarrow.csv.WriteOptions(include_header=header, quoting_style="none")
    pyarrow.csv.write_csv(pa.Table.from_pandas(frame), buffer, options)
    return buffer.getvalue().to_pybytes()


def write_csv(frame: pd.DataFrame, path: Path) -> None:
    with pa.output_stream(path) as file:
        file.write(format_csv(frame))


def write_decimal_commas(frame: pd.DataFrame, path: Path) -> None:
    path.write_bytes(format_csv(frame).translate(bytes.maketrans(b",.", b";,")))


def write_arff(frame: pd.DataFrame, path: Path, quote: str = "") -> None:
    kinds = dict.fromkeys(frame, "real") | {"town": "{" + ",".join(TOWNS) + "}"}
    header = "".join(f"@attribute {name} {kind}\n" for name, kind in kinds.items())
    rows = format_csv(frame.assign(town=quote + frame["town"] + quote), header=False).replace(b"\n,", b"\n?,")
    path.write_bytes(f"@relation r\n{header}@data\n?".encode() + rows)


def read_with_liac(path: Path) -> pd.DataFrame:
    with path.open() as file:
        return pd.DataFrame(arff.load(file)["data"])


def read_texts_with_pandas(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, parse_dates=["day"], usecols=lambda name: name not in ("id", "remark"))


def read_with_categories(read: Callable[[Path], pd.DataFrame], path: Path) -> pd.DataFrame:
    frame = read(path)
    return frame.astype(dict.fromkeys(frame.select_dtypes("str"), "category"))


class Case(NamedTuple):
    write: Callable[[pd.DataFrame, Path], object]
    read_with_peer: Callable[[Path], pd.DataFrame]
    sizes: tuple[int, ...] = SIZES
    peer: str = "pandas"
    make: Callable[[int], pd.DataFrame] = make_numeric_table


CASES = {
    "plain.csv": Case(write_csv, pd.read_csv),
    "packed.csv.gz": Case(write_csv, pd.read_csv, SIZES[:2]),
    "decimal_commas.csv": Case(write_decimal_commas, partial(pd.read_csv, sep=";", decimal=",")),
    "texts.csv": Case(write_csv, read_texts_with_pandas, make=make_text_table),
    "plain.parquet": Case(pd.DataFrame.to_parquet, pd.read_parquet),
    "plain.arff": Case(write_arff, read_with_liac, SMALLER_SIZES, "liac-arff"),
    "quoted.arff": Case(partial(write_arff, quote="'"), read_with_liac, SMALLER_SIZES, "liac-arff"),
    # calamine is pandas' fastest engine, and the one that leaffit uses.
    "plain.xlsx": Case(
        lambda frame, path: frame.to_excel(path, index=False),
        partial(pd.read_excel, engine="calamine"),
        SMALLER_SIZES[:2],
    ),
}


def get_peak_megabytes() -> float:
    """Linux only. `getrusage` would report the parent's peak, which a new process inherits."""
    return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


def measure_reader(read: Callable[[Path], object], path: Path, warm_up: Path) -> tuple[float, float, float]:
    """Wall seconds, CPU seconds and added peak memory. Runs in a fresh process, since a peak never falls."""
    read(warm_up)
    before, start = get_peak_megabytes(), time.process_time()
    read(path)
    cpu, added = time.process_time() - start, get_peak_megabytes() - before
    return measure_seconds(lambda: read(path), time_budget=0.3), cpu, added


def main() -> None:
    rows = []
    executor = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1)
    with tempfile.TemporaryDirectory() as directory, executor:
        for name, (write, read_with_peer, sizes, peer, make) in CASES.items():
            path, warm_up = Path(directory, name), Path(directory, f"tiny_{name}")
            write(make(100), warm_up)
            for n_rows in sizes:
                write(make(n_rows), path)
                leaffit_result, peer_result = (
                    executor.submit(measure_reader, read, path, warm_up).result()
                    for read in (files.load, partial(read_with_categories, read_with_peer))
                )
                rows.append(
                    {"file": name, "rows": n_rows}
                    | dict(zip(("s", "CPU s", "MB"), leaffit_result, strict=True))
                    | {"peer": peer}
                    | dict(zip(("peer s", "peer CPU s", "peer MB"), peer_result, strict=True))
                    | {"peer s / s": peer_result[0] / leaffit_result[0]}
                )
    print_table(f"File readers, {N_NUMERIC + 2} columns (texts.csv: 12)", rows)


if __name__ == "__main__":
    main()
