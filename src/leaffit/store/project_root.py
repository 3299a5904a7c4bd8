"""Locates conf/, experiments/ and the committed results/."""

from pathlib import Path

_PACKAGE_DIRECTORY = Path(__file__).parents[1]
# A wheel carries them inside the package; a checkout has them at its top.
PROJECT_ROOT = _PACKAGE_DIRECTORY if (_PACKAGE_DIRECTORY / "conf").is_dir() else _PACKAGE_DIRECTORY.parents[1]


def is_git_checkout() -> bool:
    """Return whether leaffit runs from a git working tree."""
    return (PROJECT_ROOT / ".git").exists()
