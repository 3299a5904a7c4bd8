"""The location of downloads and compiled kernels."""

import os
from pathlib import Path

from platformdirs import user_cache_path


def get_cache_directory() -> Path:
    """Return `LEAFFIT_CACHE`, or else the user's cache directory, as an absolute path with `~` expanded."""
    return Path(os.environ.get("LEAFFIT_CACHE") or user_cache_path("leaffit")).expanduser().absolute()
