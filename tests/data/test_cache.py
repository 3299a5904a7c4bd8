import gzip
import hashlib
import pickle
import time

import pytest

from leaffit.cache_directory import get_cache_directory
from leaffit.data import cache
from leaffit.errors import UserError

CONTENT = b"a corpus"
SHA256 = hashlib.sha256(CONTENT).hexdigest()


def list_cached_files():
    return [path for path in get_cache_directory().rglob("*") if path.is_file()]


def test_fetch_downloads_only_if_absent_or_corrupt(server):
    server.routes["/a"] = CONTENT
    path = cache.fetch_cached_file("sets/a.bin", f"{server.url}/a", SHA256)
    assert cache.fetch_cached_file("sets/a.bin", f"{server.url}/a", SHA256) == path
    assert len(server.requests) == 1
    path.write_bytes(b"damaged")
    assert cache.fetch_cached_file("sets/a.bin", f"{server.url}/a", SHA256).read_bytes() == CONTENT


def test_fetch_user_copy_is_returned_without_checksum(server, tmp_path, monkeypatch):
    (tmp_path / "a.bin").write_bytes(b"a repack")
    monkeypatch.setenv("LEAFFIT_DATA", str(tmp_path))
    assert cache.fetch_cached_file("a.bin", f"{server.url}/a", SHA256) == tmp_path / "a.bin"
    assert not server.requests


def respond_slowly(handler):
    handler.send_body(b"", declared_length=1000)
    while not handler.server.closing.wait(0.05):
        handler.wfile.write(b"a")


def never_respond(handler):
    handler.server.closing.wait()


def stall_after_headers(handler):
    handler.send_body(CONTENT[:3], declared_length=len(CONTENT))
    handler.server.closing.wait()


def respond_with_slow_503(handler):
    handler.server.closing.wait(0.2)
    handler.send_error(503)


def truncate_body(handler):
    handler.send_body(CONTENT[:3], declared_length=len(CONTENT))


def close_connection(handler):
    pass


def respond_with_gzip(handler):
    handler.send_response(200)
    handler.send_header("Content-Encoding", "gzip")
    handler.end_headers()
    handler.wfile.write(gzip.compress(CONTENT))


@pytest.mark.parametrize(
    ("response", "cause", "expected_request_count"),
    [
        (b"<html>Sign in</html>", "wrong checksum", 1),
        (404, "HTTP 404 Not Found", 1),
        (503, "HTTP 503 Service Unavailable", 5),
        (truncate_body, "incomplete", 5),
        (close_connection, "no answer", 5),
    ],
)
def test_fetch_failed_download_names_cause_and_leaves_no_file(
    response, cause, expected_request_count, server
):
    server.routes["/a"] = response
    with pytest.raises(UserError, match=rf"^a.bin is missing[^<]*{cause}[^<]*LEAFFIT_DATA[^<]*sets/a.bin.$"):
        cache.fetch_cached_file("sets/a.bin", f"{server.url}/a", SHA256)
    assert len(server.requests) == expected_request_count
    assert not list_cached_files()


@pytest.mark.parametrize(
    "response", [respond_slowly, never_respond, stall_after_headers, respond_with_slow_503]
)
def test_fetch_slow_server_times_out(response, server, monkeypatch):
    monkeypatch.setenv("LEAFFIT_DOWNLOAD_SECONDS", "0.3")
    server.routes["/a"] = response
    with pytest.raises(UserError, match=r"took over 0\.3 s; LEAFFIT_DOWNLOAD_SECONDS"):
        cache.fetch_cached_file("a.bin", f"{server.url}/a", SHA256)
    assert len(server.requests) <= 2
    assert not list_cached_files()


@pytest.mark.parametrize("failure", [503, 429, truncate_body, close_connection])
def test_fetch_transient_failure_retries_with_exponential_backoff(failure, server, monkeypatch):
    delays = []
    monkeypatch.setattr(time, "sleep", delays.append)
    server.routes["/a"] = [failure] * 4 + [CONTENT]
    assert cache.fetch_cached_file("a.bin", f"{server.url}/a", SHA256).read_bytes() == CONTENT
    assert delays == pytest.approx([0.02, 0.04, 0.08])


def test_fetch_content_encoding_is_decoded(server):
    server.routes["/a"] = respond_with_gzip
    assert cache.fetch_cached_file("a.bin", f"{server.url}/a", SHA256).read_bytes() == CONTENT


@pytest.mark.parametrize("value", ["soon", "0", "-1", "nan"])
def test_get_download_timeout_invalid_value_raises(value, monkeypatch):
    monkeypatch.setenv("LEAFFIT_DOWNLOAD_SECONDS", value)
    with pytest.raises(UserError, match="LEAFFIT_DOWNLOAD_SECONDS must be a positive number"):
        cache.get_download_timeout()


def test_fetch_path_outside_cache_raises(server, tmp_path):
    server.routes["/a"] = CONTENT
    for path in ("../a.bin", str(tmp_path / "a.bin")):
        with pytest.raises(UserError, match="outside the cache"):
            cache.fetch_cached_file(path, f"{server.url}/a", SHA256)
    assert not (tmp_path / "a.bin").exists()


def test_unavailable_error_pickle_round_trip_keeps_message():
    error = cache.DataUnavailableError("a.bin", "no answer", "sets/a.bin")
    assert str(pickle.loads(pickle.dumps(error))) == str(error)
