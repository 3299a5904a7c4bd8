"""`leaffit ui`: syncs the result files to MLflow, and prints a link to each experiment."""

import logging
import sys
from collections.abc import Iterator
from contextlib import closing, suppress

from tqdm import tqdm

from leaffit.runner.config.request import Request
from leaffit.runner.execution.progress import Progress
from leaffit.runner.planning.experiments import require_result_directories
from leaffit.store.manifest import read_manifest
from leaffit.tracking.client import ExperimentDeletedError, MlflowStore
from leaffit.tracking.server import MlflowServer
from leaffit.tracking.sync import MlflowSync
from leaffit.tracking.views import format_view_path

log = logging.getLogger(__name__)


def serve_ui(request: Request) -> bool:
    """Serve the MLflow UI until Ctrl-C, or only sync to a remote server. Return whether it succeeded."""
    tracking = MlflowStore(request.output_directory)
    syncs = [
        MlflowSync(tracking, directory) for directory in require_result_directories(request.output_directory)
    ]
    outdated_syncs = [sync for sync in syncs if not sync.is_current()]
    experiment_names = _sync_experiments(syncs, outdated_syncs)
    name_width = max(len(sync.location.mlflow_experiment) for sync in syncs)

    def print_link(base_url: str, name: str, experiment_id: str) -> None:
        tqdm.write(f"{name:{name_width}}  {base_url}/{format_view_path(experiment_id)}")
        sys.stdout.flush()

    if tracking.server_url:
        for name in experiment_names:
            with tracking.lock_store():
                print_link(tracking.server_url, name, tracking.get_or_create_experiment(name))
        return True
    if outdated_syncs:
        tracking.open_client()  # Creating the store is not process-safe, so the server must not do it.
    with closing(MlflowServer(tracking, request.root_config.ui.port)) as server, suppress(KeyboardInterrupt):
        for name in _buffer_until_healthy(server, experiment_names):
            print_link(server.url, name, server.get_experiment_id(name))
        print("Press Ctrl-C to stop.", flush=True)
        return server.wait_for_exit()
    return True


def _sync_experiments(syncs: list[MlflowSync], outdated_syncs: list[MlflowSync]) -> Iterator[str]:
    """Yield each experiment's name once it is synced, smallest first, so that browsing can start early."""
    run_counts = dict.fromkeys((sync.location.mlflow_experiment for sync in syncs), 0)
    for sync in outdated_syncs:
        run_counts[sync.location.mlflow_experiment] += len(read_manifest(sync.directory)["runs"])
    with closing(Progress("MLflow run", sum(run_counts.values()))) as progress:
        for name in sorted(run_counts, key=run_counts.__getitem__):
            try:
                for sync in outdated_syncs:
                    if sync.location.mlflow_experiment == name:
                        sync.sync_runs(progress.advance)
                        sync.sync_files()
            except ExperimentDeletedError as error:
                log.warning("%s", error)
            else:
                yield name


def _buffer_until_healthy(server: MlflowServer, names: Iterator[str]) -> Iterator[str]:
    """Buffer `names` while the server starts, without blocking the sync that yields them."""
    buffered_names = []
    for name in names:
        buffered_names.append(name)
        if server.is_healthy():
            yield from buffered_names
            buffered_names.clear()
    server.wait_until_healthy()
    yield from buffered_names
