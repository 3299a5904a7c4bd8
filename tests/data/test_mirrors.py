"""Fallback to second sources. The `server` fixture receives the requests for every host."""

import gzip
import hashlib
import json
from pathlib import Path
from urllib.parse import urlsplit

import pytest
import yaml

import leaffit
from leaffit.cache_directory import get_cache_directory
from leaffit.data import cache, mirrors, openml, reuters
from leaffit.errors import UserError

CONFIG_DIRECTORY = Path(__file__).parents[2] / "conf" / "dataset"
PAPER_FINGERPRINTS = json.loads(
    (Path(leaffit.__file__).parent / "report/builders/paper_fingerprints.json").read_text()
)


@pytest.fixture
def openml_requests(monkeypatch):
    """Simulate an outage in-process, and record the ids requested from OpenML."""
    requested_ids = []

    def fail_download(kind, key):
        requested_ids.append(key)
        raise cache.DataUnavailableError(f"OpenML {kind} {key}", "OpenML is down")

    monkeypatch.setattr(openml, "_download_item", fail_download)
    return requested_ids


def list_mirror_routes(openml_id):
    return [urlsplit(url).path for url in mirrors.list_download_urls(mirrors.OPENML_MIRRORS[openml_id].url)]


def read_magic_rows(real_data):
    return gzip.decompress((real_data / "classification/MagicTelescope.csv.gz").read_bytes()).split(b"\n", 1)[
        1
    ]


def test_mirrors_cover_paper_sets_with_their_fingerprints():
    configs = [yaml.safe_load((CONFIG_DIRECTORY / f"{name}.yaml").read_text()) for name in PAPER_FINGERPRINTS]
    names_without_mirror = []
    for config in configs:
        if mirror := mirrors.OPENML_MIRRORS.get(config.get("openml_id")):
            assert mirror.task == config["task"]
            assert mirror.fingerprint in PAPER_FINGERPRINTS[config["name"]]
        elif "openml_id" in config:
            names_without_mirror.append(config["name"])
        else:
            assert len(set(mirrors.list_download_urls(config.get("url", reuters.URL)))) == 2
    assert names_without_mirror == ["phoneme"]


@pytest.mark.parametrize(
    ("name", "openml_id", "file_name"),
    [("autoMpg", 196, "autompg.arff"), ("abalone", 42726, "abalone.arff"), ("bank8FM", 572, "bank8FM.arff")],
)
def test_load_during_outage_matches_user_copy(
    name, openml_id, file_name, server, openml_requests, real_data, load_dataset_config, monkeypatch
):
    server.routes[list_mirror_routes(openml_id)[0]] = (real_data / "formats" / file_name).read_bytes()
    downloaded = load_dataset_config(name)
    monkeypatch.setenv("LEAFFIT_DATA", str(real_data))
    expected = load_dataset_config(name)
    assert downloaded.fingerprint == expected.fingerprint
    assert downloaded.X.dtypes.to_dict() == expected.X.dtypes.to_dict()


def test_load_after_openml_failure_tries_mirror_first(
    server, openml_requests, real_data, load_dataset_config
):
    server.routes[list_mirror_routes(196)[1]] = (real_data / "formats/autompg.arff").read_bytes()
    server.routes[list_mirror_routes(1120)[0]] = read_magic_rows(real_data)
    for name in ("autoMpg", "MagicTelescope"):
        assert load_dataset_config(name).fingerprint in PAPER_FINGERPRINTS[name]
    assert openml_requests == [196]


def test_load_cached_mirror_sends_no_request(server, openml_requests, real_data, load_dataset_config):
    path = get_cache_directory() / mirrors.OPENML_MIRRORS[196].cache_path
    path.parent.mkdir(parents=True)
    path.write_bytes((real_data / "formats/autompg.arff").read_bytes())
    assert load_dataset_config("autoMpg").fingerprint in PAPER_FINGERPRINTS["autoMpg"]
    assert not openml_requests + server.requests


@pytest.mark.parametrize("openml_id", [230, 1120])
@pytest.mark.parametrize(
    "content",
    [
        b"<html>Sign in</html>",
        b"@relation r\n@attribute x real\n@attribute y real\n@data\n1,0.5\n2,1.5\n4,2.5\n",
        b"1,2,3,4,5,6,7,8,9,10,g\n2,3,4,5,6,7,8,9,10,11,h\n",
        b"\xff\x00\xfe",
        b"",
    ],
)
def test_load_mirror_with_other_content_raises(
    content, openml_id, server, openml_requests, load_dataset_config
):
    server.routes[list_mirror_routes(openml_id)[0]] = content
    with pytest.raises(UserError, match=r"^[^<]*OpenML is down; [^<]*wrong checksum[^<]*$"):
        load_dataset_config("machine_cpu", openml_id=openml_id)
    assert not [path for path in get_cache_directory().rglob("*") if path.is_file()]


def test_load_with_other_openml_server_skips_mirror(openml_requests, load_dataset_config, monkeypatch):
    monkeypatch.delenv("LEAFFIT_DOWNLOAD_SERVER")
    monkeypatch.setattr(cache, "fetch_verified_file", lambda *_: pytest.fail("the mirror was requested"))
    with pytest.raises(UserError, match=r"cpu_act is missing: OpenML is down\. "):
        load_dataset_config("cpu_act")


def test_fetch_reuters_url_unavailable_uses_second_host(server):
    server.routes["/databases/reuters21578/reuters21578.tar.gz"] = 503
    server.routes["/ml/machine-learning-databases/reuters21578-mld/reuters21578.tar.gz"] = b"archive"
    path = cache.fetch_cached_file(reuters.ARCHIVE_PATH, reuters.URL, hashlib.sha256(b"archive").hexdigest())
    assert path.read_bytes() == b"archive"
