"""Direct access to the local SQLite store, where MLflow's API is missing or slow."""

import sqlite3
import time
from collections.abc import Collection
from contextlib import closing
from pathlib import Path
from typing import Any

from leaffit.tracking.metric_points import MetricPoint, get_latest_points

# MLflow stores these paths as absolute URIs and has no API to change them.
_ARTIFACT_URI_COLUMNS = (
    ("experiments", "artifact_location"),
    ("runs", "artifact_uri"),
    ("logged_models", "artifact_location"),
)


def relocate_artifacts(database_path: Path, artifact_root: str) -> None:
    """Point the artifact URIs of a moved store at `artifact_root`. This uses MLflow's private schema."""
    query = """SELECT DISTINCT artifact_location FROM experiments
               WHERE artifact_location LIKE '%/.mlflow/artifacts' AND artifact_location != ?"""
    with closing(sqlite3.connect(database_path, timeout=30)) as connection, connection:
        for (old_root,) in connection.execute(query, (artifact_root,)).fetchall():
            for table, column in _ARTIFACT_URI_COLUMNS:
                statement = f"UPDATE {table} SET {column} = replace({column}, ?, ?)"
                connection.execute(statement, (old_root, artifact_root))


def complete_run(
    connection: sqlite3.Connection,
    run_id: str,
    points: list[MetricPoint],
    parameters: dict[str, str],
    status: str,
    end_time: int,
) -> None:
    """Insert the finite metrics and the parameters of a new run, and terminate it, in one transaction.

    MLflow's `log_batch` builds and validates an object per value, which is most of the cost of a run.
    """
    timestamp = int(time.time() * 1000)
    with connection:
        for table, rows in (("metrics", points), ("latest_metrics", get_latest_points(points))):
            connection.executemany(
                f"INSERT INTO {table} (run_uuid, key, value, step, timestamp, is_nan) "
                "VALUES (?, ?, ?, ?, ?, 0)",
                [(run_id, *point, timestamp) for point in dict.fromkeys(rows)],
            )
        statement = "INSERT INTO params (run_uuid, key, value) VALUES (?, ?, ?)"
        connection.executemany(statement, [(run_id, *item) for item in parameters.items()])
        connection.execute(
            "UPDATE runs SET status = ?, end_time = ? WHERE run_uuid = ?", (status, end_time, run_id)
        )


def connect_database(database_path: Path) -> sqlite3.Connection:
    """Return a connection for `complete_run` and `reset_run`."""
    connection = sqlite3.connect(database_path, timeout=30)
    disable_commit_fsync(connection, None)
    return connection


def reset_run(
    connection: sqlite3.Connection,
    run_id: str,
    start_time: int,
    metric_keys: Collection[str],
    parameter_keys: Collection[str],
) -> None:
    """Set a run's start time and delete some of its metrics and parameters, for which MLflow has no API."""
    deletions = {"metrics": metric_keys, "latest_metrics": metric_keys, "params": parameter_keys}
    with connection:
        connection.execute("UPDATE runs SET start_time = ? WHERE run_uuid = ?", (start_time, run_id))
        for table, keys in deletions.items():
            statement = f"DELETE FROM {table} WHERE run_uuid = ? AND key = ?"
            connection.executemany(statement, [(run_id, key) for key in keys])


def enable_write_ahead_log(database_path: Path) -> None:
    """Switch to WAL mode, without which the UI's reads block writes."""
    with closing(sqlite3.connect(database_path)) as connection:
        connection.execute("PRAGMA journal_mode=WAL")


def checkpoint_database(database_path: Path) -> None:
    """Empty the write-ahead log, so that closing the database does not change its signature."""
    with closing(sqlite3.connect(database_path, timeout=0)) as connection:
        connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def get_database_signature(database_path: Path) -> list[Any]:
    """Return a JSON-serialisable value that changes when the database is written, moved or deleted."""
    signature: list[Any] = [str(database_path)]
    for path in (database_path, database_path.with_name(f"{database_path.name}-wal")):
        try:
            status = path.stat()
        except FileNotFoundError:
            continue
        if status.st_size:
            signature += [status.st_size, status.st_mtime_ns]
    return signature


def disable_commit_fsync(connection: Any, _connection_record: object) -> None:
    """SQLAlchemy `connect` listener. MLflow commits six times per run; a lost run is synced again."""
    if isinstance(connection, sqlite3.Connection):
        connection.execute("PRAGMA synchronous=NORMAL")
