"""`save_model` and `load_model`."""

import io
import json
import os
import uuid
from collections.abc import Iterable
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

from leaffit.models.persistence.archive import read_archive, write_archive
from leaffit.models.persistence.errors import ModelFormatError
from leaffit.models.persistence.records import get_class_path
from leaffit.models.persistence.released import SKOPS_MANIFEST_NAME, read_released_archive


def save_model(model: Any, path: str | os.PathLike[str]) -> list[str]:
    """Save a model to one file, in a versioned format without pickle.

    The file is replaced atomically, and only after the new content has been loaded back.

    Parameters
    ----------
    model : estimator
        A leaffit estimator, fitted or not, or another estimator such as a pipeline that contains one.
    path : str or path-like
        The file to write; by convention its suffix is ``.leaffit``.

    Returns
    -------
    list of str
        The types that `load_model` needs in `trusted`; empty for leaffit's own models.

    Raises
    ------
    ValueError
        If the model has a part that cannot be stored, such as a lambda.

    Examples
    --------
    >>> import tempfile
    >>> from leaffit import LinearRegressor, save_model
    >>> with tempfile.TemporaryDirectory() as directory:
    ...     save_model(LinearRegressor(), f"{directory}/model.leaffit")
    []
    """
    buffer = io.BytesIO()
    try:
        with ZipFile(buffer, "w", ZIP_DEFLATED) as archive:
            required_trust = write_archive(model, archive)
        with ZipFile(buffer) as archive:  # skops writes some objects that it cannot read.
            read_archive(archive, required_trust)
    except Exception as error:  # The serialization hooks of other libraries can raise anything.
        raise ModelFormatError(f"cannot save {type(model).__name__} to {path}: {error}") from error
    _write_atomically(Path(path), buffer.getvalue())
    return required_trust


def load_model(path: str | os.PathLike[str] | bytes, trusted: Iterable[str | type] = ()) -> Any:
    """Load a model written by `save_model`. It runs no code that the file names, unless that is trusted.

    Parameters
    ----------
    path : str, path-like or bytes
        The file, or its content. The ``model.skops`` of a model that leaffit logged is accepted too.
    trusted : iterable of str or type, default=()
        Classes and functions of other packages that may be loaded, in addition to scikit-learn's
        estimators and NumPy's data types. Names are fully qualified, as in ``"lightgbm.basic.Booster"``.

    Returns
    -------
    estimator
        The model.

    Raises
    ------
    ValueError
        If the file is damaged, is not a model, has a newer format version or names an untrusted type.

    Examples
    --------
    >>> import tempfile
    >>> from leaffit import TextClassifier, load_model, save_model
    >>> model = TextClassifier().fit(["wheat harvest", "oil price"], ["grain", "crude"])
    >>> with tempfile.TemporaryDirectory() as directory:
    ...     _ = save_model(model, f"{directory}/model.leaffit")
    ...     load_model(f"{directory}/model.leaffit").predict(["oil"]).tolist()
    ['crude']
    """
    if isinstance(trusted, str | bool | type):
        raise TypeError(f"trusted must be a list of types or qualified names; got {trusted!r}")
    trusted_names = [item if isinstance(item, str) else get_class_path(item) for item in trusted]
    data, name = (path, "the data") if isinstance(path, bytes) else (Path(path).read_bytes(), path)
    try:
        with ZipFile(io.BytesIO(data)) as archive:
            if SKOPS_MANIFEST_NAME not in archive.namelist():
                return read_archive(archive, trusted_names)
            manifest = json.loads(archive.read(SKOPS_MANIFEST_NAME))
            if (manifest["__module__"], manifest["__class__"]) != ("leaffit", "load_model"):
                return read_released_archive(archive, trusted_names)
            # A logged model is the call load_model(content, trusted). Its own `trusted` is ignored.
            content = archive.read(manifest["content"]["content"][0]["file"])
        with ZipFile(io.BytesIO(content)) as archive:
            return read_archive(archive, trusted_names)
    except ModelFormatError:
        raise
    except ImportError as error:
        raise ModelFormatError(f"{name} needs a package that cannot be imported: {error}") from error
    except Exception as error:  # zipfile, zlib, json, NumPy and skops share no base class of errors.
        raise ModelFormatError(f"{name} is damaged or is not a leaffit model: {error}") from error


def _write_atomically(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary_path = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with temporary_path.open("xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        temporary_path.replace(path)
    finally:
        temporary_path.unlink(missing_ok=True)
