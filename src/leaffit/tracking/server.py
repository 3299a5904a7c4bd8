"""MLflow's own server, run on loopback."""

import json
import os
import socket
import subprocess
import sys
import time
from contextlib import closing, suppress
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlencode

from leaffit.errors import UserError
from leaffit.store.files import write_atomically
from leaffit.tracking import ui_app
from leaffit.tracking.client import MlflowStore

HOST = "127.0.0.1"
_START_TIMEOUT_SECONDS = 120


class MlflowServer:
    """An MLflow server process for `tracking`, started on the first free port at or above `port`."""

    def __init__(self, tracking: MlflowStore, port: object) -> None:
        self._port, self._log_path = _find_free_port(port), tracking.directory / "server.log"
        self.url = f"http://{HOST}:{self._port}"
        # The defaults start 16 processes and take 2.5 GB; one reader needs neither workers nor a job queue.
        options = ["--workers=1", f"--host={HOST}", f"--port={self._port}", "--app-name=leaffit"]
        python_path = [str(_register_app(tracking.directory)), *filter(None, [os.environ.get("PYTHONPATH")])]
        environment = {
            "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
            "PYTHONPATH": os.pathsep.join(python_path),
        }
        with self._log_path.open("wb") as log_file:
            self._process = subprocess.Popen(
                [sys.executable, "-m", "mlflow", "server", *options, "--backend-store-uri", tracking.uri],
                env=os.environ | environment,
                # A relative MLFLOW_TRACKING_URI is relative to the current directory.
                cwd=None if tracking.remote_uri else tracking.directory,
                stdout=log_file,
                stderr=log_file,
            )

    def is_healthy(self) -> bool:
        """Return whether the server responds to a health check."""
        with suppress(OSError):
            self._fetch_path("/health")
            return True
        return False

    def wait_until_healthy(self) -> None:
        """Block until the server responds; raise UserError if it exits or times out."""
        deadline = time.monotonic() + _START_TIMEOUT_SECONDS
        while not self.is_healthy():
            if self._process.poll() is not None or time.monotonic() > deadline:
                raise UserError(f"the MLflow server did not start; its output is in {self._log_path}")
            time.sleep(0.1)

    def get_experiment_id(self, name: str) -> str:
        """Return the ID of the experiment `name` over HTTP; importing MLflow's client would take seconds."""
        query = urlencode({"experiment_name": name})
        response = json.loads(self._fetch_path(f"/api/2.0/mlflow/experiments/get-by-name?{query}"))
        if "experiment" not in response:
            raise UserError(f"MLflow has no experiment {name}; if it was renamed, give it that name again")
        return response["experiment"]["experiment_id"]

    def wait_for_exit(self) -> bool:
        """Block until the server exits, and return whether its exit code is 0."""
        return self._process.wait() == 0

    def close(self) -> None:
        """Terminate the server."""
        self._process.terminate()
        self._process.wait()

    def _fetch_path(self, path: str) -> bytes:
        with closing(HTTPConnection(HOST, self._port, timeout=_START_TIMEOUT_SECONDS)) as connection:
            connection.request("GET", path)
            return connection.getresponse().read()


def _register_app(store_directory: Path) -> Path:
    """Return a directory that declares `ui_app` as an `mlflow.app` plugin, to this server only."""
    metadata_directory = store_directory / "plugins" / "leaffit_ui-0.dist-info"
    write_atomically(metadata_directory / "METADATA", b"Name: leaffit-ui\nVersion: 0\n")
    entry_points = f"[mlflow.app]\nleaffit = {ui_app.__name__}:{ui_app.create_app.__name__}\n"
    write_atomically(metadata_directory / "entry_points.txt", entry_points.encode())
    return metadata_directory.parent


def _find_free_port(first_port: object) -> int:
    if not isinstance(first_port, int) or not 0 <= first_port < 65536:
        raise UserError(f"ui.port is {first_port!r}; use an integer from 0 to 65535")
    for port in (*range(first_port, min(first_port + 100, 65536)), 0):
        with socket.socket() as probe, suppress(OSError):
            probe.bind((HOST, port))
            return probe.getsockname()[1]
    raise UserError(f"cannot listen on {HOST}")
