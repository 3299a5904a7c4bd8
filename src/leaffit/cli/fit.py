"""`leaffit fit`."""

import shlex
import zipfile
from contextlib import suppress
from pathlib import Path

import leaffit
from leaffit.cli.output_paths import check_output_path
from leaffit.cli.settings import format_trusted_argument
from leaffit.errors import UserError
from leaffit.messages import format_count, format_values
from leaffit.runner.config.request import Request
from leaffit.runner.execution.training import TrainedModel, plan_training, train_model
from leaffit.store.setting_format import format_setting


def fit_and_save(request: Request) -> bool:
    """Train the request's method on all rows, write `model_path`, and print the command that predicts."""
    has_selection = request.get_group_choices("method") and request.get_group_choices("dataset")
    if not (has_selection and request.root_config.model_path):
        raise UserError(
            "`leaffit fit` needs method=NAME, dataset=NAME and model_path=FILE; "
            "for your own table, give dataset=file dataset.path=FILE dataset.target=COLUMN"
        )
    model_path = Path(request.root_config.model_path).expanduser()
    data_path = request.get_value_overrides("dataset").get("path")
    check_output_path(
        "model_path", model_path, {"dataset.path": Path(str(data_path)).expanduser()} if data_path else {}
    )
    _check_replaceable(model_path)
    trained = train_model(plan_training(request))
    try:
        trusted = leaffit.save_model(trained.model, model_path)
    except ValueError as error:
        raise UserError(str(error)) from error
    _print_summary(trained)
    print(f"Model: {model_path}")
    arguments = [f"model_path={model_path}", "input_path=FILE", "predictions_path=predictions.csv"]
    if trusted:
        print("It contains types of other libraries, which `leaffit predict` loads only if they are trusted.")
        arguments.append(format_trusted_argument(trusted))
        if config_directory := request.config_repository.user_directory:
            arguments += ["--config-dir", str(config_directory)]
    print(f"To predict: {shlex.join(['leaffit', 'predict', *arguments])}")
    return True


def _check_replaceable(path: Path) -> None:
    """Raise UserError if `path` has content other than a model, such as the user's data."""
    if not path.exists() or (path.is_file() and not path.stat().st_size):
        return
    if path.is_file():
        with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
            if "model.json" in archive.namelist():
                return
    raise UserError(f"model_path={path} exists and is not a leaffit model; choose another path, or remove it")


def _print_summary(trained: TrainedModel) -> None:
    dataset, input_names = trained.run.dataset, [spec.name for spec in trained.model.column_specs]
    rows = format_count(len(dataset.y), "row")
    print(f"Fitted {trained.run.method.name} on {rows} of {dataset.name} ({dataset.task}).")
    print(f"Inputs: {format_values(input_names, 12)}")
    if trained.tuned_parameters:
        print(f"Selected by inner cross-validation: {format_setting(trained.tuned_parameters)}")
