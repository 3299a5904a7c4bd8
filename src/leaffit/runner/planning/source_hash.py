"""Fingerprints of the code behind a `_target_`."""

import ast
import re
from dataclasses import dataclass
from functools import cache
from importlib import metadata

from leaffit import errors, messages
from leaffit.store.files import hash_json
from leaffit.store.sources import (
    collect_sources,
    get_library_versions,
    get_top_level_package,
    is_installed,
    is_user_module,
    iter_statements,
)

_DEFINITION_NODES = (ast.Module, ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef)
_MESSAGE_MODULES = (errors.__name__, messages.__name__)


@dataclass(frozen=True)
class SourceFingerprint:
    """The fingerprint of some targets and of everything that they import.

    Attributes
    ----------
    digest : str
        Hash of `module_digests` and `library_versions`.
    uses_numba : bool
        Whether any of the modules imports numba.
    missing_packages : tuple of str
        Required packages that are not installed.
    module_digests : dict of str to str
        `hash_source` of each module of leaffit or the user, by module name.
    library_versions : dict of str to str
        Version of each imported library, by package name.
    reads_exceptions : bool
        Whether user code binds an exception to a name, so that its message could affect a score.
    """

    digest: str
    uses_numba: bool
    missing_packages: tuple[str, ...]
    module_digests: dict[str, str]
    library_versions: dict[str, str]
    reads_exceptions: bool


@cache
def compute_source_fingerprint(targets: tuple[str, ...]) -> SourceFingerprint:
    """Fingerprint each target's module and its transitive imports. Libraries count by their version."""
    sources = collect_sources(targets)
    required = set(map(get_top_level_package, targets)).union(
        *(source.required_packages for source in sources.values())
    )
    reads_exceptions = any(
        isinstance(node, ast.ExceptHandler) and node.name
        for name, source in sources.items()
        if is_user_module(name)
        for node in iter_statements(ast.parse(source.content))
    )
    module_digests = {
        name: hash_source(source.content, reads_exceptions)
        for name, source in sources.items()
        if name not in _MESSAGE_MODULES
    }
    versions = get_library_versions(targets, sources)
    missing = tuple(sorted(package for package in required if not is_installed(package)))
    return SourceFingerprint(
        hash_json(module_digests, versions),
        "numba" in versions,
        missing,
        module_digests,
        versions,
        reads_exceptions,
    )


def fingerprint_modules(module_names: tuple[str, ...]) -> SourceFingerprint:
    """Like `compute_source_fingerprint`, but raise ModuleNotFoundError for a name without source."""
    fingerprint = compute_source_fingerprint(module_names)
    for name in module_names:
        if name not in fingerprint.module_digests:
            raise ModuleNotFoundError(
                f"job keys must cover the module {name}, which does not exist", name=name
            )
    return fingerprint


@cache
def hash_source(content: bytes, include_messages: bool) -> str:
    """Hash source without its comments, layout, docstrings and, optionally, exception messages."""
    tree = ast.parse(content)
    for node in iter_statements(tree):
        if isinstance(node, _DEFINITION_NODES) and ast.get_docstring(node, clean=False) is not None:
            del node.body[0]
        elif isinstance(node, ast.Raise) and isinstance(node.exc, ast.Call) and not include_messages:
            node.exc.args = [argument for argument in node.exc.args if not _is_string_literal(argument)]
    return hash_json(ast.unparse(tree))


def get_install_command(package: str) -> str | None:
    """Return the command that installs the leaffit extra containing `package`, if there is one."""
    for requirement in metadata.requires("leaffit") or []:
        if match := re.match(rf"{re.escape(package)}\b.*extra == ['\"](\w+)", requirement):
            return f"run pip install -e '.[{match[1]}]' in leaffit's checkout"
    return None


def _is_string_literal(node: ast.expr) -> bool:
    return isinstance(node, ast.JoinedStr) or (isinstance(node, ast.Constant) and isinstance(node.value, str))
