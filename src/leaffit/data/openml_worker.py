"""Subprocess that downloads one OpenML item. On failure, the last line of stderr is the cause."""

import faulthandler
import json
import os
import re
import sys
from pathlib import Path
from typing import Any

import requests
from urllib3.exceptions import ProtocolError

from leaffit.data import cache, download
from leaffit.messages import collapse_whitespace

ColumnsAndMetadata = tuple[Any, dict[str, Any]]
_HTML_DOCUMENT = re.compile(rb"(?i)\s*(<\?xml[^>]*>\s*)?<(!doctype|html|head|body|br|div|h1|p)\b")
_MARKUP_TAG = re.compile(r"<[/!a-zA-Z][^>]*>")


def main(server: str, kind: str, key: str, destination: str) -> None:
    """Download the "dataset", "task" or "suite" (`kind`) with id `key` to the Parquet file `destination`."""
    timeout = cache.get_download_timeout()
    # The parent enforces the timeout; this one applies if the parent was killed.
    faulthandler.dump_traceback_later(timeout + 5, exit=True)
    try:
        # Any HTTP status counts as reachable.
        requests.head(server, timeout=(download.CONNECT_TIMEOUT_SECONDS, timeout))
    except requests.RequestException as error:
        # Only a failure to connect is final: a dropped connection is retried by the requests below.
        if not isinstance(error.args[0] if error.args else None, ProtocolError):
            sys.exit(f"no answer from {server}")

    # Only the ARFF copy comes with a checksum, which the client verifies.
    os.environ["OPENML_SKIP_PARQUET"] = "true"
    # Deferred, so that an offline machine fails before these slow imports.
    import openml
    import pyarrow as pa
    import pyarrow.parquet as pq

    openml.config.server = server
    # The client takes no session or timeout as an argument, and this process runs nothing else.
    requests.Session.get = _fetch_api_response  # type: ignore[method-assign, assignment]
    # This leaves the client to retry wrong checksums and OpenML's own error code for overload.
    openml.config.set_retry_policy("human", n_retries=3)
    try:
        columns, metadata = {"dataset": _fetch_dataset, "task": _fetch_task, "suite": _fetch_suite}[kind](
            openml, key
        )
        pq.write_table(
            pa.table(columns).replace_schema_metadata({"leaffit": json.dumps(metadata)}), destination
        )
    except download.DownloadError as error:
        sys.exit(f"the request to OpenML failed ({error})")
    except Exception as error:  # The client has no common base class of errors.
        sys.exit(collapse_whitespace(_MARKUP_TAG.sub(" ", str(error)))[:300] or type(error).__name__)


def _fetch_api_response(_: requests.Session, url: str, **request_options: Any) -> requests.Response:
    """Replace `Session.get`. Of all errors, only those in OpenML's XML format reach the client."""
    response = download.fetch_response(url, cache.get_download_timeout(), **request_options)
    if b"<oml:error" not in response.content[:1024]:
        download.raise_for_status(response)
        if _HTML_DOCUMENT.match(response.content):
            raise download.DownloadError("the response is an HTML page, not data")
    return response


def _fetch_dataset(openml: Any, key: str) -> ColumnsAndMetadata:
    from leaffit.data.readers import arff

    dataset = openml.datasets.get_dataset(int(key), download_data=True)
    targets = (dataset.default_target_attribute or "").split(",")
    metadata = {
        "name": dataset.name,
        "target": [target.strip() for target in targets if target],
        "ignored": [dataset.row_id_attribute, *(dataset.ignore_attribute or [])],
    }
    # The client's own parser fails on dates and rounds sparse data to float32.
    return arff.parse_arff(Path(dataset.data_file), "utf-8").data, metadata


def _fetch_task(openml: Any, key: str) -> ColumnsAndMetadata:
    task = openml.tasks.get_task(int(key))
    if not isinstance(task, openml.tasks.OpenMLSupervisedTask):
        raise ValueError(f"it is a {task.task_type} task, and only supervised ones are read")
    n_repeats, n_folds, n_samples = task.get_split_dimensions()
    splits = [
        # A learning-curve task has growing samples of each training fold; the last is the whole fold.
        (repeat, fold, *task.get_train_test_split_indices(fold, repeat, n_samples - 1))
        for repeat in range(n_repeats)
        for fold in range(n_folds)
    ]
    columns = dict(zip(("repeat", "fold", "train", "test"), zip(*splits, strict=True), strict=True))
    task_type = "regression" if isinstance(task, openml.tasks.OpenMLRegressionTask) else "classification"
    return columns, {"dataset_id": task.dataset_id, "target": task.target_name, "task": task_type}


def _fetch_suite(openml: Any, key: str) -> ColumnsAndMetadata:
    return {"task_id": openml.study.get_suite(key).tasks or []}, {}


if __name__ == "__main__":
    main(*sys.argv[1:])
