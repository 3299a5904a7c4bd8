"""The real client against a loopback server that replays OpenML's responses."""

import gzip
import hashlib
import re

import numpy as np
import pytest

from leaffit.cache_directory import get_cache_directory
from leaffit.data import download, openml, openml_worker
from leaffit.errors import UserError

API_PATH = "/api/v1/xml"
RECORDED_RESPONSES = {
    f"{API_PATH}/data/2": "datasets/2/description.xml",
    f"{API_PATH}/data/features/2": "datasets/2/features.xml",
    "/data/download/1666876/phpFsFYVN": "datasets/2/dataset.arff",
    f"{API_PATH}/task/1882": "tasks/1882/task.xml",
    "/api_splits/get/1882/Task_1882_splits.arff": "tasks/1882/datasplits.arff",
    f"{API_PATH}/data/61": "datasets/61/description.xml",
    "/data/v1/download/61/iris.arff": "datasets/61/dataset.arff",
}


def format_xml(root, **fields):
    body = "".join(f"<oml:{tag}>{value}</oml:{tag}>" for tag, value in fields.items())
    return f'<oml:{root} xmlns:oml="http://openml.org/openml">{body}</oml:{root}>'.encode()


@pytest.fixture
def openml_server(server, monkeypatch):
    monkeypatch.setenv("LEAFFIT_OPENML_SERVER", server.url + API_PATH)
    return server


@pytest.fixture
def replay_server(openml_server, real_data):
    for route, name in RECORDED_RESPONSES.items():
        content = (real_data / "openml-responses" / name).read_bytes()
        if name.endswith(".xml"):
            # The client follows the absolute URLs in a response, so each must point back here.
            content = re.sub(rb"(<oml:\w*url>)\w+://[^/]+", rb"\1" + openml_server.url.encode(), content)
        openml_server.routes[route] = content
    return openml_server


def add_dataset_routes(openml_server, dataset_id, arff, **fields):
    openml_server.routes["/set.arff"] = arff
    fields = {"md5_checksum": hashlib.md5(arff).hexdigest(), **fields}
    common = {
        "id": dataset_id,
        "name": "own",
        "version": 1,
        "format": "ARFF",
        "url": f"{openml_server.url}/set.arff",
    }
    openml_server.routes[f"{API_PATH}/data/{dataset_id}"] = format_xml(
        "data_set_description", **common, **fields
    )


def test_load_dataset_downloads_only_if_absent_or_corrupt(replay_server, load_dataset_config):
    iris = load_dataset_config("openml", id=61)
    assert (iris.name, iris.task, iris.X.shape, len(iris.labels)) == (
        "iris-61",
        "classification",
        (150, 4),
        3,
    )
    [cache_file] = [path for path in get_cache_directory().rglob("*") if path.is_file()]
    assert cache_file.suffix == ".parquet"

    replay_server.requests.clear()
    assert load_dataset_config("openml", id=61).fingerprint == iris.fingerprint
    assert not replay_server.requests
    cache_file.write_bytes(cache_file.read_bytes()[:-1])
    assert load_dataset_config("openml", id=61).fingerprint == iris.fingerprint
    assert replay_server.requests


def test_load_suite_returns_tasks_with_their_splits(replay_server, load_dataset_config):
    metadata = {"name": "s", "description": "d", "status": "active", "creation_date": "2020", "creator": 1}
    tasks = "<oml:task_id>1882</oml:task_id>"
    replay_server.routes[f"{API_PATH}/study/My-18"] = format_xml(
        "study", id=99, main_entity_type="task", tasks=tasks, **metadata
    )
    [anneal] = load_dataset_config("openml_suite", id="My-18")
    assert openml.list_suite_task_ids("My-18") == [1882]
    for task, expected_count in (("classification", 1), ("regression", 0)):
        assert len(load_dataset_config("openml_suite", id="My-18", task=task)) == expected_count
    assert anneal.fingerprint == load_dataset_config("openml_task", id=1882).fingerprint
    assert (anneal.task, len(anneal.y), len(anneal.splits)) == ("classification", 898, 100)
    listing = replay_server.routes["/api_splits/get/1882/Task_1882_splits.arff"].decode()
    for split in anneal.splits[::33]:
        expected = re.findall(rf"(?m)^TEST,(\d+),{split.repeat},{split.fold}\s*$", listing)
        assert split.test.tolist() == list(map(int, expected))
        np.testing.assert_array_equal(np.sort([*split.train, *split.test]), np.arange(898))


def test_fingerprint_from_openml_matches_user_file(
    openml_server, real_data, load_dataset_config, monkeypatch
):
    add_dataset_routes(
        openml_server,
        196,
        (real_data / "formats" / "autompg.arff").read_bytes(),
        default_target_attribute="class",
    )
    fetched = [
        load_dataset_config("autoMpg").fingerprint,
        load_dataset_config("autoMpg", nominal=[]).fingerprint,
    ]
    monkeypatch.setenv("LEAFFIT_DATA", str(real_data))
    assert fetched == [
        load_dataset_config("autoMpg").fingerprint,
        load_dataset_config("autoMpg", nominal=[]).fingerprint,
    ]
    assert fetched[0] != fetched[1]


def test_load_table_drops_row_id_and_matches_user_file(
    openml_server, load_dataset_config, tmp_path, monkeypatch
):
    header = "@relation r\n@attribute ID real\n@attribute x real\n@attribute c {h,g}\n@data\n"
    add_dataset_routes(
        openml_server, 1120, f"{header}1,0.1,h\n2,-0.0,g\n3,?,g\n".encode(), row_id_attribute="ID"
    )
    fetched = load_dataset_config("MagicTelescope")
    assert "'ID'" in fetched.notes[0]
    (tmp_path / "classification").mkdir()
    (tmp_path / "classification/MagicTelescope.csv.gz").write_bytes(gzip.compress(b"x,c\n.1,h\n0,g\n,g\n"))
    monkeypatch.setenv("LEAFFIT_DATA", str(tmp_path))
    assert load_dataset_config("MagicTelescope").fingerprint == fetched.fingerprint


def test_load_dataset_wrong_checksum_raises(openml_server, load_dataset_config):
    add_dataset_routes(openml_server, 7, b"@relation r\n", md5_checksum="0" * 32)
    with pytest.raises(UserError, match=r"(?i)dataset 7 is missing.*checksum"):
        load_dataset_config("openml", id=7)
    assert not [path for path in get_cache_directory().rglob("*") if path.is_file()]


def test_load_dataset_unresponsive_server_times_out(openml_server, load_dataset_config, monkeypatch):
    monkeypatch.setenv("LEAFFIT_DOWNLOAD_SECONDS", "2")
    openml_server.routes[f"{API_PATH}/data/7"] = lambda handler: handler.server.closing.wait()
    with pytest.raises(UserError, match="took over 2 s"):
        load_dataset_config("openml", id=7)


def test_load_dataset_transient_failures_are_retried(openml_server, load_dataset_config):
    arff = b"@relation r\n@attribute x real\n@attribute y real\n@data\n1,0.5\n2,1.5\n4,2.5\n"
    add_dataset_routes(openml_server, 7, arff, default_target_attribute="y")
    routes = openml_server.routes
    routes[f"{API_PATH}/data/7"] = [503, routes[f"{API_PATH}/data/7"]]
    routes["/set.arff"] = [lambda handler: handler.send_body(arff[:-6], declared_length=len(arff)), arff]
    assert load_dataset_config("openml", id=7).y.tolist() == [0.5, 1.5, 2.5]


@pytest.mark.parametrize(
    ("response", "message"),
    [
        (503, "HTTP 503 Service Unavailable"),
        (403, "HTTP 403 Forbidden"),
        (b"\n<!DOCTYPE html><h1>Maintenance</h1>", "the response is an HTML page, not data"),
    ],
)
def test_fetch_api_response_html_page_raises_without_markup(response, message, server):
    server.routes["/a"] = response
    with pytest.raises(download.DownloadError, match=f"^{message}$"):
        openml_worker._fetch_api_response(None, f"{server.url}/a")


def test_fetch_api_response_openml_error_reaches_client(server):
    body = format_xml("error", code=111, message="Unknown dataset")
    server.routes["/a"] = lambda handler: handler.send_body(body, status=412)
    response = openml_worker._fetch_api_response(None, f"{server.url}/a")
    assert (response.status_code, response.content) == (412, body)


@pytest.mark.parametrize("dataset_id", [None, "iris", "../1", -1])
def test_load_dataset_invalid_id_raises(dataset_id, load_dataset_config):
    with pytest.raises(UserError, match=r"dataset\.id must be a number"):
        load_dataset_config("openml", id=dataset_id)
