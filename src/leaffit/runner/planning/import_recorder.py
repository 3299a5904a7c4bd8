"""Records the source that a worker process imports, since a file can change after it was loaded."""

import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType

from leaffit.store.sources import get_top_level_package, is_library_path, is_user_module

_loaded_sources: dict[str, bytes] = {}


def start_recording_imports() -> None:
    """Record the source of every module of leaffit or the user that this process imports later."""
    sys.meta_path.insert(sys.meta_path.index(PathFinder), _RecordingFinder())


def get_loaded_source(module_name: str) -> bytes | None:
    """Return the source of a loaded module, or None. A module that was not recorded is read from disk."""
    if module_name in _loaded_sources:
        return _loaded_sources[module_name]
    filename = getattr(sys.modules.get(module_name), "__file__", None)
    return Path(filename).read_bytes() if filename else None


class _RecordingLoader(SourceFileLoader):
    def get_code(self, fullname: str) -> CodeType:
        # Bypasses cached bytecode, which misses an edit that keeps the size and the second of the mtime.
        _loaded_sources[fullname] = content = self.get_data(self.path)
        return self.source_to_code(content, self.path)


class _RecordingFinder:
    def find_spec(
        self, fullname: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if get_top_level_package(fullname) in sys.stdlib_module_names:
            return None
        # Editable installs add finders after PathFinder.
        finders = sys.meta_path[sys.meta_path.index(self) + 1 :]
        spec = next(filter(None, (finder.find_spec(fullname, path, target) for finder in finders)), None)
        if spec and spec.origin and isinstance(spec.loader, SourceFileLoader):
            is_library = is_user_module(fullname) and is_library_path(Path(spec.origin))
            spec.loader = spec.loader if is_library else _RecordingLoader(fullname, spec.origin)
        return spec
