"""The `leaffit` command. It imports the harness only after parsing, so that --help is instant."""

import argparse
import gc
import logging
import signal
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from leaffit.cli.settings import PREDICT_SETTINGS, parse_settings
from leaffit.cli.streams import ignore_broken_pipes
from leaffit.errors import UserError
from leaffit.messages import require_known_names

if TYPE_CHECKING:
    from leaffit.runner.config.request import Request

EXAMPLES = """examples:
  leaffit reproduce suite=demo
  leaffit reproduce suite=robustness
  leaffit run experiment=model_trees
  leaffit compare results/paper other/paper
  leaffit run method=tree_plr dataset=cpu_act
  leaffit run -m method=tree_slr,tree_plr dataset=cpu_act,kin8nm method.max_depth=3,5,7
  leaffit run method=model_tree dataset=friedman1 search=tpe search.trials=40
  leaffit run method=boosted dataset=file dataset.path=houses.csv dataset.target=price
  leaffit fit method=boosted dataset=file dataset.path=houses.csv dataset.target=price model_path=m.leaffit
  leaffit predict model_path=m.leaffit input_path=new.csv predictions_path=prices.csv

common overrides:
  output=DIR               write everything under DIR instead of results/
  protocol=NAME            cv, repeated, holdout, given, grouped, time, peers or all
  execution.workers=N      processes to use; by default one per core
  execution.time_limit=S   seconds allowed for one job
  search.timeout=S         seconds allowed for a search; the same command continues it
  predictions_path=FILE    export the out-of-fold predictions as .csv or .parquet
  report=false, mlflow=false, log_model=true

LEAFFIT_DATA names a directory of data sets, which is searched before any download."""
EXIT_INTERRUPTED = 130
_SELECTION_GROUPS = ("suite", "experiment", "method", "dataset", "protocol")
_RUN_GROUPS = (
    *_SELECTION_GROUPS,
    "output",
    "search",
    "sweep",
    "execution",
    "report",
    "mlflow",
    "log_model",
    "predictions_path",
    "hydra",
)


class Command(NamedTuple):
    """A subcommand.

    Attributes
    ----------
    summary : str
        Its line in ``--help``.
    handler : callable
        Takes one request and the parsed options, and returns whether it succeeded.
    groups : tuple of str
        The top-level config keys that it reads. Overrides of any other key are refused.
    supports_multirun : bool, default=True
        Whether ``-m`` may repeat it for several requests.
    is_resumable : bool, default=False
        Whether it keeps its finished jobs when it is stopped.
    """

    summary: str
    handler: Callable[["Request", argparse.Namespace], bool]
    groups: tuple[str, ...]
    supports_multirun: bool = True
    is_resumable: bool = False


class PlainCommand(NamedTuple):
    """A subcommand that takes positional arguments instead of overrides, and so does not load Hydra.

    Attributes
    ----------
    summary : str
        Its line in ``--help``.
    handler : callable
        Takes one string per argument, and returns whether it succeeded.
    arguments : dict of str to str
        The name and help text of each argument.
    """

    summary: str
    handler: Callable[..., bool]
    arguments: dict[str, str]


class SettingsCommand(NamedTuple):
    """A subcommand that takes ``key=value`` settings, and parses them without loading Hydra.

    Attributes
    ----------
    summary : str
        Its line in ``--help``.
    handler : callable
        Takes the unparsed value of each given key and ``--config-dir``, and returns whether it succeeded.
    settings : dict of str to str
        The help text of each key.
    """

    summary: str
    handler: Callable[[dict[str, str], Path | None], bool]
    settings: dict[str, str]


def _run_jobs(request: "Request", options: argparse.Namespace) -> bool:
    from leaffit.cli import commands, sensitivity

    if sensitivity.is_analysis_only(request):
        return sensitivity.run_analysis(request)
    whole_suite = options.command == "reproduce"
    succeeded = commands.run_experiments(request, whole_suite, stored_only=_uses_launcher(options))
    return succeeded and (not whole_suite or sensitivity.run_suite_sensitivity(request))


def _fit_model(request: "Request", options: argparse.Namespace) -> bool:
    from leaffit.cli.fit import fit_and_save

    return fit_and_save(request)


def _predict_file(settings: dict[str, str], config_directory: Path | None) -> bool:
    from leaffit.cli.predict import predict_file

    return predict_file(settings, config_directory)


def _build_reports(request: "Request", options: argparse.Namespace) -> bool:
    from leaffit.cli import commands, sensitivity

    if sensitivity.is_analysis_only(request):
        return sensitivity.render_analysis(request)
    return commands.render_reports(request)


def _serve_ui(request: "Request", options: argparse.Namespace) -> bool:
    from leaffit.cli.ui import serve_ui

    return serve_ui(request)


def _list_configs(request: "Request", options: argparse.Namespace) -> bool:
    from leaffit.cli import commands

    return commands.list_configs(request)


def _migrate_models(request: "Request", options: argparse.Namespace) -> bool:
    from leaffit.tracking.migration import migrate_output

    return migrate_output(request.output_directory)


def _compare_results(path_a: str, path_b: str) -> bool:
    from leaffit.cli.compare import compare_directories

    return compare_directories(Path(path_a).expanduser(), Path(path_b).expanduser())


COMMANDS: dict[str, Command | PlainCommand | SettingsCommand] = {
    "run": Command(
        "run an experiment, or methods on data sets; only what has no stored result is fitted",
        _run_jobs,
        _RUN_GROUPS,
        is_resumable=True,
    ),
    "reproduce": Command(
        "run every experiment of a suite, then build its report", _run_jobs, _RUN_GROUPS, is_resumable=True
    ),
    "fit": Command(
        "tune and train one method on all rows of a data set, and write a model file",
        _fit_model,
        ("method", "dataset", "protocol", "model_path"),
        supports_multirun=False,
    ),
    "predict": SettingsCommand(
        "write a model's predictions for the rows of a file", _predict_file, PREDICT_SETTINGS
    ),
    "report": Command(
        "build tables, figures, verdicts and HTML from stored scores; trains nothing",
        _build_reports,
        ("output", *_SELECTION_GROUPS),
    ),
    "compare": PlainCommand(
        "show which scores and verdicts of two results differ, and why; exits with 1 if scores differ",
        _compare_results,
        {"A": "a result directory or a suite, such as results/paper", "B": "another one"},
    ),
    "ui": Command(
        "serve the MLflow UI on this machine, and print links to the runs",
        _serve_ui,
        ("output", "ui"),
        supports_multirun=False,
    ),
    "migrate": Command(
        "upgrade the runs and models that an earlier release logged to MLflow; keeps the original files",
        _migrate_models,
        ("output",),
    ),
    "list": Command("list the experiments, methods, data sets and other config groups", _list_configs, ()),
}


def main() -> None:
    """Run the command in ``sys.argv``. Exit with 0 on success, 1 on failure and 2 on invalid input."""
    parser = create_parser()
    ignore_broken_pipes()
    _configure_logging()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    resume_hint = ""
    try:
        options = parse_arguments(parser, sys.argv[1:])
        if getattr(COMMANDS.get(options.command), "is_resumable", False):
            resume_hint = "; finished jobs are kept, and the same command continues"
        if options.version:
            from importlib.metadata import version

            print(f"leaffit {version('leaffit')}")
        elif options.command is None:
            parser.print_help()
        else:
            from leaffit.runner.execution.worker_pool import raise_gc_threshold

            raise_gc_threshold()
            sys.exit(0 if run_command(options) else 1)
    except UserError as error:
        parser.exit(2, f"leaffit: {error}\n")
    except OSError as error:
        parser.exit(1, f"leaffit: {error}{resume_hint}\n")
    except KeyboardInterrupt:
        parser.exit(EXIT_INTERRUPTED, f"\nleaffit: stopped{resume_hint}\n")
    finally:
        gc.freeze()  # Python would otherwise search every loaded library for cycles as it exits.


def parse_arguments(parser: argparse.ArgumentParser, arguments: list[str]) -> argparse.Namespace:
    """Parse a command line whose flags may precede the command or stand between overrides."""
    # Subparsers cannot parse intermixed arguments, so the flags are extracted first.
    options, remaining = _create_flag_parser().parse_known_args(arguments)
    if remaining and not remaining[0].startswith("-"):
        require_known_names("command", remaining[:1], COMMANDS)
    return argparse.Namespace(**vars(parser.parse_args(remaining)) | vars(options))


def run_command(options: argparse.Namespace) -> bool:
    """Run the command in `options`, and return whether it succeeded."""
    command = COMMANDS[options.command]
    if isinstance(command, Command):
        return _run_with_overrides(command, options)
    flags = {name for name in vars(_create_flag_parser().parse_args([])) if getattr(options, name)}
    if isinstance(command, SettingsCommand):
        if flags - {"config_dir"}:
            raise UserError(f"`leaffit {options.command}` takes no flag but --config-dir")
        return command.handler(parse_settings(options.settings, command.settings), options.config_dir)
    if flags:
        raise UserError(f"`leaffit {options.command}` takes no flags, only {' '.join(command.arguments)}")
    return command.handler(*(getattr(options, name) for name in command.arguments))


def _run_with_overrides(command: Command, options: argparse.Namespace) -> bool:
    from tqdm.contrib.logging import logging_redirect_tqdm

    from leaffit.runner.config.request import parse_requests

    hydra_flags, uses_launcher = _get_inspection_flags(options), _uses_launcher(options)
    requests = parse_requests(
        options.overrides,
        options.multirun,
        options.config_dir,
        allow_hydra=uses_launcher or bool(hydra_flags),
    )
    _check_requests(options.command, command, requests)
    if hydra_flags:
        if len(requests) > 1 or any(len(override.values) > 1 for override in requests[0].overrides):
            raise UserError("--cfg and --info show one config; give each key one value")
        _call_hydra(hydra_flags, options.overrides, options)
        return True
    with logging_redirect_tqdm([logging.getLogger("leaffit")]):
        if uses_launcher:
            from leaffit.cli.sensitivity import is_analysis_only

            if any(map(is_analysis_only, requests)):
                raise UserError("a sensitivity analysis cannot use a launcher; use execution=dask")
            # No launched task computes the nested score, which spans all settings.
            if any(True in request.get_group_choices("sweep.nested") for request in requests):
                raise UserError(
                    "sweep.nested=true has no effect under a launcher; rerun without the launcher"
                )
            overrides = [*options.overrides, "sweep.nested=false"]
            requests = parse_requests(overrides, options.multirun, options.config_dir, allow_hydra=True)
            _call_hydra(["--multirun"], overrides, options)
        outcomes = [command.handler(request, options) for request in requests]
    return all(outcomes)


def _create_flag_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="leaffit", add_help=False)
    parser.add_argument("-m", "--multirun", action="store_true", help="sweep over keys with several values")
    parser.add_argument(
        "-cd", "--config-dir", type=Path, metavar="DIR", help="a directory of your own configs"
    )
    parser.add_argument("-c", "--cfg", choices=("job", "hydra", "all"), help="show the config and stop")
    parser.add_argument("-p", "--package", metavar="KEY", help="with --cfg: show only this part")
    parser.add_argument("--resolve", action="store_true", help="with --cfg: fill in interpolations")
    parser.add_argument("-i", "--info", nargs="?", const="all", help="show Hydra's own information and stop")
    parser.add_argument("--version", action="store_true", help="show the version and stop")
    return parser


def create_parser() -> argparse.ArgumentParser:
    flag_parser = _create_flag_parser()
    parser = argparse.ArgumentParser(
        prog="leaffit",
        usage="leaffit COMMAND [-m] [--config-dir DIR] [key=value ...]",
        description="Model trees and text classifiers, and experiments on them.",
        epilog=EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        parents=[flag_parser],
    )
    subparsers = parser.add_subparsers(title="commands", dest="command", metavar="COMMAND", prog="leaffit")
    for name, command in COMMANDS.items():
        if isinstance(command, PlainCommand):
            subparser = subparsers.add_parser(name, help=command.summary, description=command.summary)
            for argument, help_text in command.arguments.items():
                subparser.add_argument(argument, help=help_text)
            continue
        if isinstance(command, SettingsCommand):
            subparser = subparsers.add_parser(
                name,
                help=command.summary,
                description=command.summary,
                epilog="\n".join(["keys:", *(f"  {key:21}{text}" for key, text in command.settings.items())]),
                formatter_class=argparse.RawDescriptionHelpFormatter,
            )
            subparser.add_argument("settings", nargs="*", metavar="key=value", help="see the keys below")
            continue
        subparser = subparsers.add_parser(
            name, help=command.summary, description=command.summary, parents=[flag_parser]
        )
        subparser.add_argument(
            "overrides",
            nargs="*",
            metavar="key=value",
            help=f"overrides in Hydra's grammar, of: {_format_groups(command)}",
        )
    return parser


def _format_groups(command: Command) -> str:
    return ", ".join(command.groups) or "no key"


def _check_requests(name: str, command: Command, requests: list["Request"]) -> None:
    for override in requests[0].overrides:
        if override.group not in command.groups:
            raise UserError(
                f"{override.text} has no effect on `leaffit {name}`, which reads {_format_groups(command)}"
            )
    is_sweep = len(requests) > 1 or any(len(override.values) > 1 for override in requests[0].overrides)
    if is_sweep and not command.supports_multirun:
        raise UserError(f"`leaffit {name}` cannot sweep; give each key one value")


def _uses_launcher(options: argparse.Namespace) -> bool:
    return options.multirun and any(
        text.lstrip("+").startswith("hydra/launcher=") for text in options.overrides
    )


def _get_inspection_flags(options: argparse.Namespace) -> list[str]:
    """Return the flags with which Hydra prints a config instead of running it."""
    if (options.package or options.resolve) and not options.cfg:
        raise UserError("--package and --resolve have no effect without --cfg")
    if options.cfg and options.info:
        raise UserError("--cfg and --info cannot be combined; give one of them")
    flags = [f"--{name}={value}" for name in ("cfg", "package", "info") if (value := getattr(options, name))]
    return [*flags, *(["--resolve"] if options.resolve else [])]


def _call_hydra(flags: list[str], overrides: list[str], options: argparse.Namespace) -> None:
    from leaffit.cli.hydra_launcher import call_hydra

    call_hydra(flags, overrides, options.config_dir, whole_suite=options.command == "reproduce")


def _configure_logging() -> None:
    logger = logging.getLogger("leaffit")
    logger.handlers, logger.propagate = [logging.StreamHandler()], False
    logger.setLevel(logging.INFO)
