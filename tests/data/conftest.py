import contextlib
import http.server
import socket
import threading
from pathlib import Path

import pytest
from hydra.utils import get_method
from omegaconf import OmegaConf

from leaffit.data import download, shipped

CONFIG_DIRECTORY = Path(__file__).parents[2] / "conf" / "dataset"


@pytest.fixture
def refusing_url():
    """URL of a reserved loopback port that refuses connections."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{reserved.getsockname()[1]}"


@pytest.fixture(autouse=True)
def isolate_environment(monkeypatch, tmp_path, refusing_url):
    """No test here touches the user's cache, data or OpenML account, or any server but its own."""
    monkeypatch.setenv("LEAFFIT_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.setenv("LEAFFIT_OPENML_SERVER", f"{refusing_url}/api/v1/xml")
    monkeypatch.setenv("LEAFFIT_DOWNLOAD_SERVER", refusing_url)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("LEAFFIT_DATA", raising=False)
    monkeypatch.setattr(shipped, "_failed_servers", set())
    monkeypatch.setattr(download, "_RETRY", download._RETRY.new(backoff_factor=0.01))


@pytest.fixture
def load_dataset_config():
    def load(config, **overrides):
        # Not `instantiate`, which would wrap the errors under test in its own.
        arguments = OmegaConf.to_container(OmegaConf.load(CONFIG_DIRECTORY / f"{config}.yaml")) | overrides
        return get_method(arguments.pop("_target_"))(**arguments)

    return load


@pytest.fixture
def load_file_content(tmp_path, load_dataset_config):
    def load(content, file_name="table.csv", **settings):
        path = tmp_path / file_name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return load_dataset_config("file", path=str(path), **settings)

    return load


class RouteHandler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        path = self.path.partition("?")[0]
        self.server.requests.append(path)
        response = self.server.routes.get(path)
        if isinstance(response, list):
            response = response.pop(0) if len(response) > 1 else response[0]
        with contextlib.suppress(OSError):  # The client may have given up.
            if response is None:
                self.send_error(404)
            elif isinstance(response, int):
                self.send_error(response)
            elif callable(response):
                response(self)
            else:
                self.send_body(response)

    def send_body(self, body, status=200, declared_length=None):
        self.send_response(status)
        self.send_header("Content-Length", str(declared_length or len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch, isolate_environment):
    """Loopback HTTP server that receives every download.

    `routes` maps a path to response bytes, an error status, a handler function, or a list of these for
    successive requests, whose last item repeats.
    """
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), RouteHandler) as httpd:
        httpd.routes, httpd.requests, httpd.closing = {}, [], threading.Event()
        httpd.url = f"http://127.0.0.1:{httpd.server_port}"
        monkeypatch.setenv("LEAFFIT_DOWNLOAD_SERVER", httpd.url)
        threading.Thread(target=httpd.serve_forever, args=(0.01,), daemon=True).start()
        yield httpd
        httpd.closing.set()
        httpd.shutdown()
