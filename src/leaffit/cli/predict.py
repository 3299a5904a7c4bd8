"""`leaffit predict`. Nothing that this module imports may load Hydra or MLflow."""

import logging
import shlex
import warnings
from pathlib import Path
from typing import Any

import pyarrow as pa

import leaffit
from leaffit.cli.output_paths import check_output_path
from leaffit.cli.settings import format_trusted_argument, parse_list, parse_scalar, parse_string
from leaffit.conversion.spec import ColumnSpec
from leaffit.data.file_description import FileDescription
from leaffit.data.inference.settings import ColumnSettings
from leaffit.data.prediction_inputs import convert_inputs
from leaffit.data.prediction_table import read_prediction_table, select_named_columns
from leaffit.data.readers import directory
from leaffit.errors import UserError
from leaffit.messages import format_count, format_values
from leaffit.runner.config.import_path import extend_import_path
from leaffit.runner.execution.prediction_columns import predict_columns
from leaffit.runner.execution.worker_pool import format_cause
from leaffit.store import prediction_file

log = logging.getLogger(__name__)
_PATH_KEYS = ("model_path", "input_path", "predictions_path")


def predict_file(settings: dict[str, str], config_directory: Path | None = None) -> bool:
    """Write the predictions that `settings`, the unparsed values of `PREDICT_SETTINGS`, describe."""
    model_path, input_path, predictions_path = _parse_paths(settings)
    id_names = parse_list(settings.get("id_columns", "")) or (
        [directory.FILE_NAME] if input_path.is_dir() else []
    )
    prediction_file.check_replaceable(predictions_path, id_names)
    file_settings, column_settings = _parse_dataset_settings(settings)

    model = _load_model(model_path, parse_list(settings.get("trusted", "")), config_directory)
    specs = _get_column_specs(model, model_path)
    if input_path.is_dir() and specs[0].kind != "text":
        raise UserError(f"input_path={input_path} is a directory, which only a model of texts can read")
    description = getattr(model, "file_description_", FileDescription())
    input_names = tuple(spec.name for spec in specs)
    table, has_training_dialect = read_prediction_table(input_path, input_names, description, file_settings)
    for note in table.notes:
        log.info("%s: %s", table.source, note)
    columns = select_named_columns(table, input_names, "model's input columns")
    id_columns = select_named_columns(table, tuple(id_names), "id_columns")
    X = convert_inputs(columns, specs, column_settings, has_training_dialect)
    del table, columns  # Releases the unparsed strings before the model allocates its own arrays.

    with warnings.catch_warnings(record=True) as caught_warnings:
        warnings.simplefilter("always", UserWarning)
        try:
            outputs = predict_columns(model, X, description, prediction_file.is_parquet(predictions_path))
        except Exception as error:  # Estimators share no base class of errors.
            raise UserError(f"cannot predict {input_path}: {format_cause(error)}") from error
    for message in dict.fromkeys(str(warning.message) for warning in caught_warnings):
        log.warning("%s", message)
    if conflicts := [
        name for name in id_columns if name in outputs or pa.types.is_nested(id_columns[name].type)
    ]:
        raise UserError(
            f"id_columns cannot copy {format_values(conflicts)}: it is an output's name, or holds lists"
        )
    prediction_file.write_predictions(predictions_path, pa.table(id_columns | outputs))
    print(f"Predictions for {format_count(len(X), 'row')}: {predictions_path}")
    return True


def _parse_paths(settings: dict[str, str]) -> tuple[Path, Path, Path]:
    if missing_keys := [key for key in _PATH_KEYS if not parse_string(settings.get(key, ""))]:
        raise UserError(f"`leaffit predict` needs {' '.join(f'{key}=FILE' for key in missing_keys)}")
    model_path, input_path, output_path = (
        Path(parse_string(settings[key])).expanduser() for key in _PATH_KEYS
    )
    if not model_path.is_file():
        raise UserError(f"model_path={model_path} is not a file; `leaffit fit` writes one")
    if not (input_path.is_file() or input_path.is_dir()):
        raise UserError(f"input_path={input_path} is neither a file nor a directory")
    check_output_path("predictions_path", output_path, {"model_path": model_path, "input_path": input_path})
    prediction_file.check_suffix(str(output_path))
    return model_path, input_path, output_path


def _parse_dataset_settings(settings: dict[str, str]) -> tuple[dict[str, Any], ColumnSettings]:
    """Return the `dataset.*` settings of the reader, and those of the values."""
    parsers = {"missing": parse_list, "member": parse_string, "date_format": parse_string}
    values: dict[str, Any] = {
        name: parsers.get(name, parse_scalar)(text)
        for key, text in settings.items()
        if (name := key.partition("dataset.")[2])
    }
    column_values = {
        name: values.pop(name) for name in ("decimal", "date_format", "missing") if name in values
    }
    return values, ColumnSettings.from_config(**column_values)


def _load_model(path: Path, trusted: list[str], config_directory: Path | None) -> Any:
    if trusted:  # Only a trusted type can come from the user's own modules.
        extend_import_path(config_directory and config_directory.resolve())
    try:
        return leaffit.load_model(path, trusted)
    except ValueError as error:
        if type_names := getattr(error, "type_names", None):
            argument = format_trusted_argument(sorted({*trusted, *type_names}))
            raise UserError(
                f"{path} contains types of other libraries, which can run code when they are loaded. "
                f"If you trust the file's source, add {shlex.quote(argument)}"
            ) from error
        is_import_error = isinstance(error.__cause__, ImportError)
        hint = "; install it, or give the --config-dir of `leaffit fit`" if is_import_error else ""
        raise UserError(f"{error}{hint}") from error


def _get_column_specs(model: Any, path: Path) -> tuple[ColumnSpec, ...]:
    specs = getattr(model, "column_specs", None) or getattr(model, "column_specs_", None)
    if not specs:
        raise UserError(
            f"{path} holds a {type(model).__name__} that does not record the names and types of its input "
            "columns; write the model with `leaffit fit`, or call its `predict` in Python"
        )
    return specs
