from pathlib import Path

import pytest

from leaffit.cache_directory import get_cache_directory
from leaffit.kernels import jit


def test_kernel_cache_directory_expands_home_and_covers_all_kernel_sources(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("LEAFFIT_CACHE", "~/cache")
    expected = tmp_path / "cache" / "kernels" / jit.hash_sources(Path(jit.__file__).parent)
    assert get_cache_directory() == tmp_path / "cache"
    assert jit._get_kernel_cache_directory.__wrapped__() == expected


@pytest.mark.parametrize("edited_file", ["jit.py", "trees/nested/scan.py"])
def test_hash_sources_after_edit_at_any_depth_changes(tmp_path, edited_file):
    (tmp_path / "trees/nested").mkdir(parents=True)
    (tmp_path / edited_file).write_text("LIMIT = 1")
    before = jit.hash_sources(tmp_path)
    (tmp_path / edited_file).write_text("LIMIT = 2")
    assert jit.hash_sources(tmp_path) != before
