"""The tables of suite=tabular, which are read from LEAFFIT_DATA and never downloaded."""

import gzip
import hashlib
import io
import zlib

import numpy as np
import pandas as pd

from leaffit.data.cache import find_user_file
from leaffit.data.dataset import Dataset, Task
from leaffit.errors import UserError


def load(name: str, task: Task, sha256: str | None = None) -> Dataset:
    """Load tables/TASK/NAME.csv.gz from LEAFFIT_DATA.

    The target is the last column, only an empty cell is missing, and a column that is not numeric is
    categorical. Nothing is inferred or dropped, so the data set depends on the file alone.

    Parameters
    ----------
    name : str
        Name of the data set.
    task : {"regression", "classification"}
        The type of the target.
    sha256 : str, default=None
        Checksum of the decompressed file. Not verified if None.

    Returns
    -------
    Dataset

    Raises
    ------
    UserError
        If the file is absent, damaged or has another checksum.
    """
    relative_path = f"tables/{task}/{name}.csv.gz"
    path = find_user_file(relative_path)
    if path is None:
        raise UserError(
            f"The data set {name} is missing, and leaffit does not download it. Set LEAFFIT_DATA to a "
            f"directory that holds {relative_path} (docs/tabular.md lists the sources), or use "
            "suite=tabular_openml."
        )
    try:
        content = gzip.decompress(path.read_bytes())
    except (OSError, EOFError, zlib.error) as error:
        raise UserError(f"Cannot decompress {path}: {error}.") from error
    if sha256 is not None and (actual := hashlib.sha256(content).hexdigest()) != sha256:
        raise UserError(
            f"The content of {path} has the SHA-256 checksum {actual}, not {sha256}. "
            "Replace the file, or set dataset.sha256=null to use your own copies."
        )
    table = pd.read_csv(io.BytesIO(content), keep_default_na=False, na_values=[""], low_memory=False)
    target = table.pop(table.columns[-1])
    if target.isna().any():
        raise UserError(f"The last column of {path}, {target.name!r}, is the target and has empty cells.")
    X = table.astype(
        {column: "float64" if dtype.kind in "iufb" else "category" for column, dtype in table.dtypes.items()}
    )
    if task == "regression":
        return Dataset(name, task, X, target.to_numpy(np.float64))
    codes, labels = pd.factorize(target, sort=True)
    return Dataset(name, task, X, codes.astype(np.int64), tuple(map(str, labels)))
