"""Syncs result directories to MLflow. The files are the record, so a sync can be repeated at any time."""

import hashlib
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, partial
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

from leaffit.store.files import hash_json, list_visible_files
from leaffit.store.layout import ResultLocation
from leaffit.store.manifest import RunName, get_run_name
from leaffit.store.results import Results, read_results
from leaffit.tracking import stored_runs, tags
from leaffit.tracking.client import MlflowStore, iter_pages
from leaffit.tracking.logged_model import write_mlflow_model
from leaffit.tracking.markdown import merge_description
from leaffit.tracking.released_runs import build_released_run_data, is_released_run
from leaffit.tracking.run_records import SUPERSEDED, MlflowRunData, build_run_data
from leaffit.tracking.summary import ADHOC_DESCRIPTION, DirectoryDescription, build_summary_data, describe_run
from leaffit.tracking.views import build_view_tags, format_run_path, format_view_path, get_view_key

if TYPE_CHECKING:
    from mlflow.entities import Run

# Part of the checksum, so that a store is synced again when the content of its runs is redefined.
_SCHEMA_VERSION = 2
_MAX_RUN_TAG_LENGTH, _MAX_EXPERIMENT_TAG_LENGTH = 8000, 20000


class MlflowSync:
    """Syncs one result directory: an MLflow run per manifest entry, and a summary run that holds the files.

    In a sweep the summary is the parent of the other runs. In a shared store only runs with this
    `MlflowStore.owner_id` are modified; a run without an owner is reused, read-only, if its content is equal.

    Parameters
    ----------
    tracking : MlflowStore
        The MLflow store.
    directory : pathlib.Path
        The result directory.
    """

    def __init__(self, tracking: MlflowStore, directory: Path) -> None:
        self.tracking, self.directory = tracking, directory
        self.location = ResultLocation.from_directory(directory)
        self._results: Results
        self._experiment_id: str
        self._summary_run: Run
        self._runs: dict[RunName, Run] = {}
        self._run_data: dict[RunName, MlflowRunData] = {}
        self._get_released_data: Callable[[], dict[RunName, MlflowRunData]]

    @property
    def view_path(self) -> str:
        """The URL of the directory's runs, relative to the server. It is known after `sync_runs`."""
        return format_view_path(self._experiment_id, get_view_key(self.location))

    def was_synced(self) -> bool:
        """Return whether the local store holds some version of the directory, without importing MLflow."""
        return self.location.relative_path in self.tracking.read_sync_state()

    def is_current(self) -> bool:
        """Return whether the local store holds the directory's files, without importing MLflow."""
        checksum = self.tracking.read_sync_state().get(self.location.relative_path)
        return checksum is not None and checksum == self._compute_checksum()

    def sync_runs(self, on_run_synced: Callable[[], object] = lambda: None, writable: bool = False) -> None:
        """Create the missing runs and retire the outdated ones. With `writable`, reuse only owned runs."""
        self._results = results = read_results(self.directory)
        self._run_data = build_run_data(results, self.location)
        self._get_released_data = cache(partial(build_released_run_data, results, self._run_data))
        summary_data = build_summary_data(results, self.location, self._run_data)
        common_tags = self._build_common_tags()
        with self.tracking.lock_store():
            self._experiment_id = self.tracking.get_or_create_experiment(self.location.mlflow_experiment)
            summaries: list[Run] = []
            runs_by_name: dict[RunName, list[Run]] = defaultdict(list)
            for run in sorted(self._search_runs(), key=self._is_owned, reverse=True):
                if not self._is_owned(run) and (writable or tags.OWNER in run.data.tags):
                    continue
                if stored_runs.is_summary_run(run):
                    summaries.append(run)
                else:
                    runs_by_name[stored_runs.get_logged_run_name(run)].append(run)
            self._summary_run = self._sync_summary(summaries, _add_tags(summary_data, common_tags))
            summary_path = format_run_path(self._experiment_id, self._summary_run.info.run_id)
            if results.manifest["sweep"]:
                common_tags[tags.PARENT] = self._summary_run.info.run_id
            # A run that was interrupted before its parameters were logged has only its display name.
            incomplete_runs = defaultdict(list)
            for run in runs_by_name.pop(("", "", ""), []):
                incomplete_runs[run.info.run_name].append(run)
            for name, run_data in self._run_data.items():
                candidates = runs_by_name.pop(name, []) + incomplete_runs.pop(run_data.name, [])
                description = merge_description("", describe_run(run_data, summary_path), _MAX_RUN_TAG_LENGTH)
                run_tags = common_tags | {tags.DESCRIPTION: description}
                self._runs[name] = self._sync_run(name, candidates, _add_tags(run_data, run_tags))
                on_run_synced()
            for runs in (*runs_by_name.values(), *incomplete_runs.values()):
                for run in filter(self._is_owned, runs):
                    self._mark_superseded(run)

    def sync_files(self) -> None:
        """Upload the files, descriptions and views. Call it after `sync_runs` and the report."""
        checksum = self._compute_checksum()
        if not self._is_owned(self._summary_run) and self._summary_run.data.tags[tags.CHECKSUM] != checksum:
            self.sync_runs()
        client, run_id = self.tracking.client, self._summary_run.info.run_id
        with self.tracking.lock_store() as checksums:
            description = DirectoryDescription(self.directory, self._results, self._experiment_id, run_id)
            self._sync_experiment_tags(description)
            if self._is_owned(self._summary_run):
                repository = stored_runs.get_artifact_repository(self.tracking, self._summary_run)
                for path in list_visible_files(self.directory):
                    parent = path.parent.relative_to(self.directory).as_posix()
                    repository.log_artifact(str(path), None if parent == "." else parent)
                description.upload_previews(repository)
                stored_text = client.get_run(run_id).data.tags.get(tags.DESCRIPTION, "")
                text = merge_description(
                    stored_text, description.format_for_summary_run(), _MAX_RUN_TAG_LENGTH
                )
                client.set_tag(run_id, tags.DESCRIPTION, text)
                client.set_tag(run_id, tags.CHECKSUM, checksum)
            checksums[self.location.relative_path] = checksum

    def log_model(self, name: RunName, fit_model: Callable[[], Any]) -> str:
        """Attach a model to the run `name` and return its URI. Call it after `sync_runs(writable=True)`.

        `fit_model` is called unless the run has a model of the same job keys. No artifact is overwritten:
        further models are named `model-2`, `model-3` and so on.
        """
        job_key = next(
            entry["key"] for entry in self._results.manifest["runs"] if get_run_name(entry) == name
        )
        run, tag = self._runs[name], tags.MODEL_PREFIX + job_key
        with self.tracking.lock_store():
            repository = stored_runs.get_artifact_repository(self.tracking, run)
            if (path := run.data.tags.get(tag)) and repository.list_artifacts(path):
                return f"runs:/{run.info.run_id}/{path}"
        model = fit_model()
        with self.tracking.lock_store(), tempfile.TemporaryDirectory() as temporary_directory:
            used_paths = {file.path for file in repository.list_artifacts()}
            paths = (f"model-{number}" if number > 1 else "model" for number in count(1))
            path = next(path for path in paths if path not in used_paths)
            write_mlflow_model(model, Path(temporary_directory, "model"))
            repository.log_artifacts(f"{temporary_directory}/model", path)
            self.tracking.client.set_tag(run.info.run_id, tag, path)
        return f"runs:/{run.info.run_id}/{path}"

    def _build_common_tags(self) -> dict[str, str]:
        provenance = self._results.manifest["provenance"]
        values = {
            tags.DIRECTORY: self.location.relative_path,
            tags.VERSION: provenance["version"],
            tags.COMMIT: provenance["commit"],
            tags.SOURCE: "leaffit",  # The UI shows the commit only beside a source.
            tags.OWNER: self.tracking.owner_id,
        }
        return {key: value for key, value in values.items() if value}

    def _sync_experiment_tags(self, description: DirectoryDescription) -> None:
        stored_tags = self.tracking.client.get_experiment(self._experiment_id).tags
        new_tags = build_view_tags(
            self.location, self._results.manifest["title"], self._run_data, stored_tags
        )
        text = ADHOC_DESCRIPTION if self.location.is_adhoc else description.format_for_experiment()
        stored_text = stored_tags.get(tags.DESCRIPTION, "")
        new_tags[tags.DESCRIPTION] = merge_description(stored_text, text, _MAX_EXPERIMENT_TAG_LENGTH)
        for key, value in new_tags.items() - stored_tags.items():
            self.tracking.client.set_experiment_tag(self._experiment_id, key, value)

    def _sync_summary(self, candidates: list["Run"], run_data: MlflowRunData) -> "Run":
        for run in candidates:
            if self._is_owned(run):
                if is_released_run(run):
                    run = stored_runs.upgrade_run(self.tracking, run, run_data, run_data) or run
                stored_runs.update_run(self.tracking, run, run_data)
                stored_runs.terminate_run(self.tracking, run, run_data)
                return run
            if run.data.tags.get(tags.CHECKSUM) == self._compute_checksum():
                return run
        return stored_runs.create_run(self.tracking, self._experiment_id, run_data)

    def _sync_run(self, name: RunName, candidates: list["Run"], run_data: MlflowRunData) -> "Run":
        current_run = next(filter(None, (self._reuse_run(name, run, run_data) for run in candidates)), None)
        current_run = current_run or stored_runs.create_run(self.tracking, self._experiment_id, run_data)
        for run in candidates:
            if run.info.run_id == current_run.info.run_id or not self._is_owned(run):
                continue
            logged_data = self._get_released_data()[name] if is_released_run(run) else run_data
            if stored_runs.has_user_content(self.tracking, run, logged_data):
                self._mark_superseded(run)
            else:
                self.tracking.client.delete_run(run.info.run_id)
        return current_run

    def _reuse_run(self, name: RunName, run: "Run", run_data: MlflowRunData) -> "Run | None":
        """Return `run`, updated if it is owned, or None if it does not hold the results of `run_data`."""
        if not self._is_owned(run):
            has_same_parent = run.data.tags.get(tags.PARENT) == run_data.tags.get(tags.PARENT)
            return run if has_same_parent and stored_runs.has_same_results(run, run_data) else None
        if is_released_run(run):
            released_data = self._get_released_data()[name]
            # The second comparison recognises a run whose upgrade was interrupted.
            if not any(stored_runs.has_same_results(run, data) for data in (released_data, run_data)):
                return None
            if not (upgraded_run := stored_runs.upgrade_run(self.tracking, run, released_data, run_data)):
                return None
            run = upgraded_run
        elif not stored_runs.has_same_results(run, run_data):
            return None
        stored_runs.update_run(self.tracking, run, run_data)
        return run

    def _mark_superseded(self, run: "Run") -> None:
        # A released run gets no role, so that it is still upgraded if its results return.
        new_tags = {tags.SUPERSEDED: "true"} | ({} if is_released_run(run) else {tags.ROLE: SUPERSEDED})
        for key, value in new_tags.items() - run.data.tags.items():
            self.tracking.client.set_tag(run.info.run_id, key, value)

    def _is_owned(self, run: "Run") -> bool:
        return not self.tracking.remote_uri or run.data.tags.get(tags.OWNER) == self.tracking.owner_id

    def _search_runs(self) -> Iterator["Run"]:
        return iter_pages(
            self.tracking.client.search_runs,
            experiment_ids=[self._experiment_id],
            filter_string=f'tags.`{tags.DIRECTORY}` = "{self.location.relative_path}"',
        )

    def _compute_checksum(self) -> str:
        files = list_visible_files(self.directory)
        digests = [(path.name, hashlib.sha256(path.read_bytes()).hexdigest()) for path in files]
        return hash_json(_SCHEMA_VERSION, digests)


def _add_tags(run_data: MlflowRunData, extra_tags: dict[str, str]) -> MlflowRunData:
    return replace(run_data, tags=run_data.tags | extra_tags)
