"""Finds the modules and libraries that code imports, by reading source and importing nothing."""

import ast
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from importlib.util import find_spec, resolve_name
from pathlib import Path

import leaffit
from leaffit.errors import UserError

# Searching all distributions for a module is slow, so the common exceptions are listed.
_DISTRIBUTION_NAMES = {"sklearn": "scikit-learn", "hydra": "hydra-core"}


@dataclass(frozen=True)
class ModuleSource:
    """A module's source, the dotted names that it imports, and the packages that it needs to load."""

    content: bytes
    imports: frozenset[str]
    required_packages: frozenset[str]


def collect_sources(dotted_names: Iterable[str]) -> dict[str, ModuleSource]:
    """Map module name to source for every module, outside libraries, that importing these names can run."""
    sources: dict[str, ModuleSource] = {}
    roots: dict[str, Path | None] = {}
    visited = set(dotted_names)
    pending = list(visited)
    while pending:
        dotted_name = pending.pop()
        package = get_top_level_package(dotted_name)
        if package not in roots:
            roots[package] = _find_source_root(package)
        for module_name, path in _iter_module_files(dotted_name, roots[package]):
            if module_name not in sources:
                sources[module_name] = read_source(path, module_name)
                pending += sources[module_name].imports - visited
                visited |= sources[module_name].imports
    return sources


def read_source(path: Path, module_name: str) -> ModuleSource:
    """Read a file and list its imports. Raises UserError for invalid syntax."""
    package = module_name if path.stem == "__init__" else module_name.rpartition(".")[0]
    try:
        return _parse_imports(path.read_bytes(), package)
    except SyntaxError as error:
        raise UserError(f"{path}, line {error.lineno}: {error.msg}") from None


def get_library_versions(dotted_names: Iterable[str], sources: dict[str, ModuleSource]) -> dict[str, str]:
    """Map package name to version for each installed library in `dotted_names` or imported by `sources`."""
    imports = set(dotted_names).union(*(source.imports for source in sources.values()))
    packages = set(map(get_top_level_package, imports)) - sys.stdlib_module_names
    return {
        package: get_library_version(package)
        for package in sorted(packages)
        if is_installed(package) and not _find_source_root(package)
    }


@cache
def get_library_version(package: str) -> str:
    """Return the version of the distribution that provides an import package."""
    try:
        return metadata.version(_DISTRIBUTION_NAMES.get(package, package))
    except metadata.PackageNotFoundError:
        return ",".join(map(metadata.version, metadata.packages_distributions().get(package, [])))


def get_top_level_package(dotted_name: str) -> str:
    return dotted_name.partition(".")[0]


def is_user_module(module_name: str) -> bool:
    return get_top_level_package(module_name) != leaffit.__name__


def is_installed(package: str) -> bool:
    if package in sys.stdlib_module_names:
        return True
    return package.isidentifier() and package != "__main__" and find_spec(package) is not None


def is_library_path(path: Path) -> bool:
    # By name, since clusters and layered environments put such directories on PYTHONPATH, unknown to `site`.
    return not {"site-packages", "dist-packages"}.isdisjoint(path.parts)


def iter_statements(node: ast.AST) -> Iterator[ast.AST]:
    """Like `ast.walk`, but skip expressions, which are most of a syntax tree."""
    yield node
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.expr):
            yield from iter_statements(child)


def _find_source_root(package: str) -> Path | None:
    """Return the directory or file of leaffit or of a user's package; None for a library."""
    if package in sys.stdlib_module_names or not is_installed(package):
        return None
    spec = find_spec(package)
    assert spec is not None
    path = Path(next(iter(spec.submodule_search_locations or [str(spec.origin)])))
    return None if is_user_module(package) and is_library_path(path) else path


def _iter_module_files(dotted_name: str, path: Path | None) -> Iterator[tuple[str, Path]]:
    """Yield each module that importing `dotted_name` runs, given the `path` of its top-level package."""
    package, *parts = dotted_name.split(".")
    if not is_user_module(package) and parts and parts[0] in leaffit._HOMES:
        parts = leaffit._HOMES[parts[0]].split(".")[1:]
    if path is None or path.is_file():
        yield from [(package, path)] if path and path.suffix == ".py" else []
        return
    for part in [*parts, "__init__"]:
        # leaffit's top level only lists the estimators, and adding one must not refit the others.
        if package != leaffit.__name__ and (path / "__init__.py").exists():
            yield package, path / "__init__.py"
        if (
            part != "__init__"
            and (path / f"{part}.py").exists()
            and not (path / part / "__init__.py").exists()
        ):
            yield f"{package}.{part}", path / f"{part}.py"
            return
        if not (path / part).is_dir():
            return
        path, package = path / part, f"{package}.{part}"


@cache
def _parse_imports(content: bytes, package: str) -> ModuleSource:
    tree = ast.parse(content)
    statements = list(iter_statements(tree))
    imports = {name for node in statements for name in _list_imported_names(node, package)}
    if is_user_module(package):
        imports.update(_iter_dynamic_imports(tree, statements))
    required = {name for node in tree.body for name in _list_imported_names(node, package)}
    return ModuleSource(content, frozenset(imports), frozenset(map(get_top_level_package, required)))


def _list_imported_names(node: ast.AST, package: str) -> list[str]:
    if isinstance(node, ast.Import):
        return [alias.name for alias in node.names]
    if isinstance(node, ast.ImportFrom) and (package or not node.level):
        module = resolve_name("." * node.level + (node.module or ""), package)
        if module == leaffit.__name__ and node.names[0].name == "*":
            return [f"{module}.{name}" for name in leaffit.__all__]
        return [f"{module}.{alias.name}" for alias in node.names]
    return []


def _iter_dynamic_imports(tree: ast.Module, statements: list[ast.AST]) -> Iterator[str]:
    """Yield the names in `import_module("name")` and in `leaffit.Name`, which is a lazy import."""
    aliases = [alias for node in statements if isinstance(node, ast.Import) for alias in node.names]
    leaffit_names = {leaffit.__name__, *(alias.asname for alias in aliases if alias.name == leaffit.__name__)}
    for node in ast.walk(tree):
        match node:
            case ast.Attribute(value=ast.Name(id=name), attr=attribute) if name in leaffit_names:
                yield f"{leaffit.__name__}.{attribute}"
            case ast.Call(
                func=ast.Name(id="import_module" | "__import__") | ast.Attribute(attr="import_module"),
                args=[ast.Constant(value=str(name)), *_],
            ):
                yield name
