"""Makes the user's own modules importable."""

import sys
from pathlib import Path


def extend_import_path(config_directory: Path | None) -> None:
    """Add `config_directory`, its parent and the working directory to ``sys.path``."""
    directories = [config_directory, config_directory.parent] if config_directory else []
    # Last on the path, so that a user's file cannot shadow a library.
    sys.path.extend(
        str(path) for path in dict.fromkeys([*directories, Path.cwd()]) if str(path) not in sys.path
    )
