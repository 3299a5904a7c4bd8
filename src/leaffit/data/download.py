"""HTTP requests with retries and a deadline."""

import http.client
import io
import time
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import urlsplit

import requests
from requests.adapters import HTTPAdapter
from tqdm import tqdm
from urllib3 import Retry, Timeout
from urllib3.exceptions import HTTPError, MaxRetryError

CONNECT_TIMEOUT_SECONDS = 10.0
# Retries wait 0, 2, 4 and 8 s. A failed connection gets only the first, so an offline machine fails fast.
_RETRY = Retry(
    total=4,
    connect=1,
    backoff_factor=1,
    status_forcelist=(408, 429, 500, 502, 503, 504),
    raise_on_status=False,
    respect_retry_after_header=False,  # Retry-After may exceed the deadline by hours.
)
_CHUNK_BYTES = 1 << 16


class DownloadError(Exception):
    """A failed download. The message is a clause for the caller to embed, and never quotes the response."""


class _Deadline(Timeout):
    """A timeout shared by all attempts. urllib3 calls `clone` before each one."""

    def __init__(self, seconds: float) -> None:
        super().__init__()
        self._seconds = seconds
        self._end_time = time.monotonic() + seconds

    def raise_if_expired(self) -> None:
        if time.monotonic() >= self._end_time:
            raise DownloadError(f"it took over {self._seconds:g} s; LEAFFIT_DOWNLOAD_SECONDS allows more")

    def clone(self) -> Timeout:
        remaining_seconds = self._end_time - time.monotonic()
        self.raise_if_expired()
        return Timeout(connect=min(CONNECT_TIMEOUT_SECONDS, remaining_seconds), read=remaining_seconds)


def fetch_response(url: str, timeout_seconds: float, **request_options: Any) -> requests.Response:
    """Send a GET request and read the whole body, retrying transient failures with backoff.

    Parameters
    ----------
    url : str
    timeout_seconds : float
        Deadline of all attempts together. No backoff exceeds a tenth of it.
    **request_options
        Arguments of `requests.Session.request`.

    Returns
    -------
    requests.Response
        The last response, whatever its status.

    Raises
    ------
    DownloadError
        If no complete response arrives.
    """
    deadline, retry = _Deadline(timeout_seconds), _RETRY.new(backoff_max=timeout_seconds / 10)
    with requests.Session() as session:
        for scheme in ("http://", "https://"):
            session.mount(scheme, HTTPAdapter(max_retries=retry))
        try:
            while True:
                response = session.request("GET", url, stream=True, timeout=deadline, **request_options)  # type: ignore[arg-type]
                try:
                    response.raw = _read_body(response, deadline)
                    return response
                except HTTPError as error:  # The adapter's retries end once the headers have arrived.
                    deadline.raise_if_expired()
                    retry = retry.increment("GET", url, error=error)
                    retry.sleep()
        except MaxRetryError as error:
            raise DownloadError("the response was incomplete") from error
        except requests.RequestException as error:
            deadline.raise_if_expired()
            raise DownloadError(_describe_request_error(error)) from error


def raise_for_status(response: requests.Response) -> None:
    """Raise DownloadError unless the status is 200."""
    if (status := response.status_code) != http.client.OK:
        raise DownloadError(f"HTTP {status} {http.client.responses.get(status, '')}".strip())


def _read_body(response: requests.Response, deadline: _Deadline) -> io.BytesIO:
    body, name = io.BytesIO(), PurePosixPath(urlsplit(response.url).path).name
    progress = tqdm(desc=name, unit="B", unit_scale=True, leave=False, disable=None, delay=1)
    with response, progress:
        # Unlike `read`, `read1` returns what has arrived, so a slow body cannot block past the deadline.
        while chunk := response.raw.read1(_CHUNK_BYTES, decode_content=True):
            deadline.raise_if_expired()
            progress.update(body.write(chunk))
    body.seek(0)
    return body


def _describe_request_error(error: requests.RequestException) -> str:
    if isinstance(error, requests.exceptions.SSLError):
        return "the TLS handshake failed"
    if isinstance(error, ValueError):
        return "the URL is invalid"
    return "no answer from the server"
