"""Locates data files: in the LEAFFIT_DATA directory, in the cache, or by a verified download."""

import hashlib
import math
import os
import tempfile
from collections.abc import Callable
from pathlib import Path

from leaffit.cache_directory import get_cache_directory
from leaffit.data import mirrors
from leaffit.errors import UserError

DEFAULT_DOWNLOAD_TIMEOUT_SECONDS = 300.0
# Larger timeouts overflow the millisecond counters of system calls.
_MAX_DOWNLOAD_TIMEOUT_SECONDS = 1_000_000


class DataUnavailableError(UserError):
    """Raised for data that is neither stored locally nor downloadable."""

    def __init__(self, description: str, cause: str, relative_path: str | None = None) -> None:
        super().__init__(description, cause, relative_path)
        self.cause = cause

    def __str__(self) -> str:
        description, cause, relative_path = self.args
        path_hint = f"set LEAFFIT_DATA to a directory that holds {relative_path}"
        hint = path_hint if relative_path else "use a copy of your own with dataset=file"
        return f"{description} is missing: {cause}. Try again online, or {hint}."


def get_download_timeout() -> float:
    """Return the time limit of one download in seconds, from LEAFFIT_DOWNLOAD_SECONDS."""
    value = os.environ.get("LEAFFIT_DOWNLOAD_SECONDS") or DEFAULT_DOWNLOAD_TIMEOUT_SECONDS
    try:
        seconds = float(value)
    except ValueError:
        seconds = math.nan
    if not seconds > 0:
        raise UserError(f"LEAFFIT_DOWNLOAD_SECONDS must be a positive number of seconds, not {value!r}.")
    return min(seconds, _MAX_DOWNLOAD_TIMEOUT_SECONDS)


def compute_sha256(path: Path) -> str:
    """Return the hexadecimal SHA-256 checksum of the file at `path`."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def find_user_file(relative_path: str) -> Path | None:
    """Return the file at `relative_path` under LEAFFIT_DATA, or None if there is none."""
    directory = os.environ.get("LEAFFIT_DATA")
    if not directory:
        return None
    path = Path(directory).expanduser() / relative_path
    return path if path.is_file() else None


def fetch_cached_file(relative_path: str, url: str, sha256: str) -> Path:
    """Return a file from LEAFFIT_DATA, else from the cache, else download it into the cache.

    Parameters
    ----------
    relative_path : str
        Path of the file below LEAFFIT_DATA and below the cache directory.
    url : str
        Download address.
    sha256 : str
        Checksum, verified on each use of the cached file. A file in LEAFFIT_DATA is not verified,
        because it may be a repacked archive.

    Returns
    -------
    Path

    Raises
    ------
    DataUnavailableError
        If the download fails.
    """
    return find_user_file(relative_path) or fetch_verified_file(
        relative_path, url, lambda path: compute_sha256(path) == sha256
    )


def fetch_verified_file(relative_path: str, url: str, is_valid: Callable[[Path], bool]) -> Path:
    """Return a file from the cache, else download it from `url` or from another host of the same file.

    Parameters
    ----------
    relative_path : str
        Path of the file below the cache directory.
    url : str
        Download address.
    is_valid : callable
        Verifies the checksum of a file. It is called on each use, and before a download enters the cache.

    Returns
    -------
    Path

    Raises
    ------
    DataUnavailableError
        If no host gives a valid file.
    """
    path = get_cache_directory() / relative_path
    if not path.resolve().is_relative_to(get_cache_directory().resolve()):
        raise UserError(f"{relative_path} would lie outside the cache; give a path without '..' or a root.")
    if path.is_file() and is_valid(path):
        return path

    from leaffit.data import download  # The HTTP stack is slow to import.

    causes = []
    for candidate_url in mirrors.list_download_urls(url):
        try:
            response = download.fetch_response(candidate_url, get_download_timeout())
            download.raise_for_status(response)
            if _write_if_valid(path, response.content, is_valid):
                return path
            raise download.DownloadError("the file received has the wrong checksum")
        except download.DownloadError as error:
            causes.append(f"downloading {candidate_url} failed ({error})")
    raise DataUnavailableError(path.name, "; ".join(causes), relative_path)


def _write_if_valid(path: Path, content: bytes, is_valid: Callable[[Path], bool]) -> bool:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent, prefix="partial-") as temporary_directory:
            temporary_path = Path(temporary_directory, path.name)
            temporary_path.write_bytes(content)
            if not is_valid(temporary_path):
                return False
            temporary_path.replace(path)
    except OSError as error:
        raise UserError(f"Cannot write to {path.parent} ({error.strerror}); set LEAFFIT_CACHE.") from error
    return True
