"""The decorator that compiles kernels and caches their machine code."""

import hashlib
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core import event

from leaffit.cache_directory import get_cache_directory


def kernel(
    function: Callable[..., Any] | None = None,
    *,
    reassociate: bool = False,
    inline: bool = False,
    allocates: bool = True,
) -> Any:
    """Compile a function lazily to serial machine code that releases the GIL.

    Parameters
    ----------
    function : callable, default=None
        The function to compile. If None, a decorator with the given options is returned.
    reassociate : bool, default=False
        Allow additions to be reordered and fused, so that reductions vectorize.
    inline : bool, default=False
        Inline the body into its callers. Use it for small helpers of hot loops.
    allocates : bool, default=True
        False disables reference counting, which makes calls cheaper but forbids allocating arrays.
    """

    def compile_lazily(function: Callable[..., Any]) -> Any:
        options: dict[str, Any] = {
            "fastmath": {"reassoc", "contract"} if reassociate else False,
            "forceinline": inline,
            "_nrt": allocates,
            # Entry points are slow to compile, and only other kernels call a private one.
            "no_cpython_wrapper": function.__name__.startswith("_"),
            "no_cfunc_wrapper": True,
        }
        compiled = numba.njit(function, nogil=True, error_model="numpy", **options)
        if compiled is not function:
            _enable_caching(compiled)
        return compiled

    return compile_lazily if function is None else compile_lazily(function)


def _enable_caching(compiled: Any) -> None:
    # numba watches only a kernel's own file, so an edit to a callee would leave stale code in use.
    config: Any = numba.config
    previous_directory = config.CACHE_DIR
    config.CACHE_DIR = str(_get_kernel_cache_directory())
    try:
        with suppress(RuntimeError):  # No cache directory is writable: compile in every process.
            compiled.enable_caching()
    finally:
        config.CACHE_DIR = previous_directory


def hash_sources(directory: Path) -> str:
    """Return a digest of the paths and contents of all Python files under `directory`."""
    digest = hashlib.sha256()
    for path in sorted(directory.rglob("*.py")):
        digest.update(path.relative_to(directory).as_posix().encode() + b"\0" + path.read_bytes())
    return digest.hexdigest()[:12]


@cache
def _get_kernel_cache_directory() -> Path:
    return get_cache_directory() / "kernels" / hash_sources(Path(__file__).parent)


class _CompileNotice(event.Listener):
    """Prints one notice per process when compilation of a leaffit kernel starts."""

    was_printed = False

    def on_start(self, start_event: event.Event) -> None:
        module = start_event.data["dispatcher"].py_func.__module__
        if not self.was_printed and module.startswith("leaffit."):
            self.was_printed = True
            print("leaffit: compiling kernels; this happens once per machine", file=sys.stderr)

    def on_end(self, end_event: event.Event) -> None:
        pass


event.register("numba:compile", _CompileNotice())
