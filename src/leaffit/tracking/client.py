"""Opens the MLflow store: the one that MLFLOW_TRACKING_URI names, or an SQLite file under `output=`."""

import json
import logging
import os
import re
import sqlite3
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from filelock import FileLock

from leaffit.errors import UserError
from leaffit.messages import collapse_whitespace
from leaffit.store import layout
from leaffit.store.files import hash_json, write_atomically
from leaffit.tracking import database

if TYPE_CHECKING:
    from mlflow import MlflowClient

_ENVIRONMENT_DEFAULTS = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "DO_NOT_TRACK": "true",
    "MLFLOW_DISABLE_AGENT_HINT": "1",
    "MLFLOW_LOGGING_LEVEL": "WARNING",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    # By default MLflow retries an unreachable server for over four minutes.
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "1",
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "15",
}
# MLflow drops the HTTP status of a JSON response, so it is recognised in the error's code and text.
_AUTHORIZATION_ERROR = re.compile(
    r"error code 40[13]\b|\b40[13] Client Error|unauthenticated|unauthori[sz]ed|permission_denied|forbidden",
    re.IGNORECASE,
)
_CREDENTIAL_VARIABLES = "MLFLOW_TRACKING_USERNAME and MLFLOW_TRACKING_PASSWORD, or MLFLOW_TRACKING_TOKEN"


class ExperimentDeletedError(UserError):
    """The experiment is deleted in a shared store, where leaffit does not restore it."""


class MlflowStore:
    """A lazy connection to the MLflow store; importing MLflow takes seconds.

    Parameters
    ----------
    output : pathlib.Path
        The value of `output=`.

    Attributes
    ----------
    remote_uri : str or None
        The value of MLFLOW_TRACKING_URI. Other people may write to such a store.
    directory : pathlib.Path
        Directory of the local store.
    """

    def __init__(self, output: Path) -> None:
        for name, value in _ENVIRONMENT_DEFAULTS.items():
            os.environ.setdefault(name, value)
        self.remote_uri = os.environ.get("MLFLOW_TRACKING_URI")
        self.directory = layout.get_mlflow_directory(output)
        self._lock = FileLock(layout.get_mlflow_lock_path(output))
        self._owner_id_path = layout.get_owner_id_path(output)
        self._database_path = self.directory / "mlflow.db"
        self._sync_state_path = self.directory / "sync-state.json"
        self._artifact_root = (self.directory / "artifacts").as_uri()

    @property
    def uri(self) -> str:
        """The tracking URI."""
        return self.remote_uri or "sqlite:///" + str(self._database_path).replace("%", "%25").replace(
            "?", "%3F"
        )

    @cached_property
    def client(self) -> "MlflowClient":
        """The client. The first access creates or repairs the local store, so it needs `lock_store`."""
        from mlflow import MlflowClient
        from sqlalchemy import Engine, event

        logging.getLogger("alembic").setLevel(logging.WARNING)
        if self.remote_uri:
            return MlflowClient(self.uri)
        # A kill during MLflow's migrations leaves a database that cannot be opened again.
        creation_marker = self.directory / "being-created"
        if creation_marker.exists() or not self._database_path.exists():
            self.directory.mkdir(parents=True, exist_ok=True)
            creation_marker.touch()
            for path in self.directory.glob("mlflow.db*"):
                path.unlink()
        database.enable_write_ahead_log(self._database_path)
        event.listen(Engine, "connect", database.disable_commit_fsync)
        client = MlflowClient(self.uri)
        creation_marker.unlink(missing_ok=True)
        database.relocate_artifacts(self._database_path, self._artifact_root)
        return client

    @cached_property
    def connection(self) -> sqlite3.Connection:
        """A direct connection to the local store, which is closed at the end of `lock_store`."""
        return database.connect_database(self._database_path)

    @cached_property
    def owner_id(self) -> str | None:
        """Identifies this user and `output=` in a shared store; None for the local one."""
        if not self.remote_uri:
            return None
        if not self._owner_id_path.exists():
            write_atomically(self._owner_id_path, uuid.uuid4().hex.encode())
        # The home directory distinguishes users who share or copy the output directory.
        return hash_json(self._owner_id_path.read_text(), Path.home())[:16]

    @contextmanager
    def lock_store(self) -> Iterator[dict[str, str]]:
        """Exclude other commands, and convert any failure to a one-line UserError.

        Yields the result of `read_sync_state`, which is saved with its changes if the block succeeds.
        """
        try:
            with self._lock:
                checksums = self.read_sync_state()
                try:
                    yield checksums
                finally:
                    if connection := vars(self).pop("connection", None):
                        connection.close()
                if not self.remote_uri:
                    database.checkpoint_database(self._database_path)
                    signature = database.get_database_signature(self._database_path)
                    state = {"database": signature, "checksums": checksums}
                    write_atomically(self._sync_state_path, json.dumps(state).encode())
        except UserError:
            raise
        except Exception as error:
            # MLflow propagates the errors of requests, SQLAlchemy, Alembic and the file system.
            raise UserError(self._describe_error(error)) from error

    def read_sync_state(self) -> dict[str, str]:
        """Return the checksum of each synced result directory, without importing MLflow.

        It is empty for a remote store, and if another program has written to the local one.
        """
        try:
            state = json.loads(self._sync_state_path.read_bytes())
        except (FileNotFoundError, ValueError):
            return {}
        is_valid = state["database"] == database.get_database_signature(self._database_path)
        return state["checksums"] if is_valid and not self.remote_uri else {}

    @property
    def server_url(self) -> str | None:
        """The URL of the remote server's UI, without credentials; None if the store is a database."""
        if not self.remote_uri or not self.remote_uri.startswith(("http://", "https://")):
            return None
        return re.sub(r"(?<=://)[^/]*@", "", self.remote_uri, count=1).rstrip("/")

    def open_client(self) -> "MlflowClient":
        """Return `client`, holding the lock while the store is created."""
        with self.lock_store():
            return self.client

    def get_or_create_experiment(self, name: str) -> str:
        """Return the ID of the experiment `name`. A deleted one is restored in the local store only."""
        experiment = self.client.get_experiment_by_name(name)
        if experiment is None:
            tags = {"mlflow.experimentKind": "custom_model_development"}
            return self.client.create_experiment(name, None if self.remote_uri else self._artifact_root, tags)
        if experiment.lifecycle_stage == "deleted":
            if self.remote_uri:
                raise ExperimentDeletedError(
                    f"the results are stored but not logged: the experiment {name} is deleted in the store "
                    f"that MLFLOW_TRACKING_URI names. Restore it with `mlflow experiments restore "
                    f"--experiment-id {experiment.experiment_id}`, or set mlflow=false"
                )
            self.client.restore_experiment(experiment.experiment_id)
        return experiment.experiment_id

    def _describe_error(self, error: Exception) -> str:
        target = "the server in MLFLOW_TRACKING_URI" if self.remote_uri else str(self.directory)
        if not self.remote_uri:
            hint = "run again. If the store is damaged, move it aside: its notes and models cannot be rebuilt"
        elif _AUTHORIZATION_ERROR.search(f"{getattr(error, 'error_code', '')} {error}"):
            hint = f"it refused the credentials: check {_CREDENTIAL_VARIABLES}, and the account's permissions"
        else:
            hint = f"check the URI, the server and any credentials ({_CREDENTIAL_VARIABLES}), then run again"
        cause = collapse_whitespace(error)[:160]
        return f"the results are stored, but logging to {target} failed ({cause}); {hint}"


def iter_pages(search: Callable[..., Any], **arguments: Any) -> Iterator[Any]:
    """Yield the items of every page of an MLflow `search` method."""
    page = search(**arguments)
    yield from page
    while page.token:
        page = search(**arguments, page_token=page.token)
        yield from page
