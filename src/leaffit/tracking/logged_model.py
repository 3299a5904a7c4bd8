"""Writes a fitted model as an MLflow model directory."""

import tempfile
from importlib import metadata
from pathlib import Path
from typing import Any

import leaffit

LOADER_NAME = "leaffit.load_model"


def write_mlflow_model(model: Any, directory: Path) -> None:
    """Write `model` in MLflow's scikit-learn flavor, as a skops file that wraps a leaffit model file."""
    import mlflow.sklearn

    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "model.leaffit")
        trusted = leaffit.save_model(model, path)
        data = path.read_bytes()
    mlflow.sklearn.save_model(
        _make_loader_call(model, data, trusted),
        directory,
        serialization_format="skops",
        skops_trusted_types=[LOADER_NAME, *trusted],
        # Left to itself, MLflow spends seconds working these out, and would list leaffit,
        # which is not on PyPI: whoever rebuilt the environment would fetch a stranger's package.
        pip_requirements=[f"scikit-learn=={metadata.version('scikit-learn')}"],
    )


def _make_loader_call(model: Any, data: bytes, trusted: list[str]) -> Any:
    """Return an object that skops stores as the call `leaffit.load_model(data, trusted)`."""
    # skops stores an object that reduces to its own type as a call to the name of that type.
    module, _, name = LOADER_NAME.rpartition(".")
    namespace = {"__module__": module, "__reduce__": lambda self: (type(self), (data, trusted))}
    if hasattr(model, "predict"):  # MLflow adds the pyfunc flavor only if this attribute exists.
        namespace["predict"] = model.predict
    return type(name, (), namespace)()
