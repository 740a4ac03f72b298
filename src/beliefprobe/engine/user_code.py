"""What a user's grader or probe runs: their own files by content, installed packages by version."""

import ast
import os
import site
import sys
import sysconfig
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from importlib.machinery import PathFinder
from importlib.metadata import PackageNotFoundError, packages_distributions, version
from importlib.util import find_spec
from pathlib import Path

from beliefprobe.core import plugins
from beliefprobe.core.errors import InputError
from beliefprobe.engine.keys import script_digest

# The libraries that decide a built-in grader's verdicts.
GRADING_LIBRARIES = {
    "beliefprobe.graders.math": ["math-verify", "latex2sympy2_extended", "sympy"],
}
IMPORTERS = ("import_module", "__import__")


@dataclass
class UserCode:
    """The files, packages and modules that a user's code imports."""

    files: dict[str, str] = field(default_factory=dict)
    """The digest of each."""
    packages: set[str] = field(default_factory=set)
    modules: set[str] = field(default_factory=set)
    """Those of beliefprobe that it imports."""
    folders: list[Path] = field(default_factory=lambda: [Path.cwd()])
    """Where its files may have Python look for modules, beside `sys.path`."""

    @classmethod
    def of(cls, targets: Iterable[str]) -> "UserCode":
        """Follows the import statements from each `file.py:name` or `package.module:name`."""
        code = cls()
        for target in targets:
            if file := plugins.source_file(target):
                script_digest(file)
                code._add_file(file)
            else:
                code._add_module(target.rpartition(":")[0])
        return code

    def _add_file(self, file: Path) -> None:
        if (name := _portable(file)) in self.files:
            return
        try:
            self.files[name] = script_digest(file)
        except InputError:
            # Python will say so, if the import is ever reached.
            return
        tree = ast.parse(file.read_bytes())
        self.folders += _named_folders(file, tree)
        for module, level in _imports(tree):
            if level:
                self._add_under(file.absolute().parents[level - 1], module)
            else:
                self._add_module(module)

    def _add_module(self, module: str) -> None:
        top = module.partition(".")[0]
        if top == "beliefprobe":
            self.modules.add(module)
        elif top and top not in sys.stdlib_module_names:
            for location in _locations(top, self.folders):
                if _is_installed(location) and (names := _distributions().get(top)):
                    self.packages.update(names)
                else:
                    self._add_under(location.parent, module)

    def _add_under(self, folder: Path, module: str) -> None:
        """Adds a module, and the packages on the way to it."""
        for name in module.split("."):
            folder = folder / name
            for file in (folder / "__init__.py", Path(f"{folder}.py")):
                if file.is_file():
                    self._add_file(file)


def package_versions(names: Iterable[str]) -> dict[str, str | None]:
    """Returns each package's installed version."""
    return {name: _version(name) for name in sorted(names)}


def changed_files(digests: Mapping[str, str]) -> list[str]:
    """Lists the files whose digest is no longer the one given."""

    def is_same(name: str) -> bool:
        try:
            return script_digest(Path(name)) == digests[name]
        except InputError:
            return False

    return [name for name in digests if not is_same(name)]


def _named_folders(file: Path, tree: ast.Module) -> list[Path]:
    """Lists the folders that a file may add to `sys.path`: those above it, and those it names."""
    above = [*file.absolute().parents]
    spelt = {""} | {
        "/".join(_texts(node))
        for node in ast.walk(tree)
        if isinstance(node, ast.Expr | ast.Assign | ast.AnnAssign)
    }
    named = (base / name for name in sorted(spelt) for base in [*above, Path.cwd()])
    return [folder for folder in named if os.path.isdir(folder)]  # noqa: PTH112  (never raises)


def _texts(node: ast.AST) -> Iterator[str]:
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        yield node.value
    for child in ast.iter_child_nodes(node):
        yield from _texts(child)


def _imports(tree: ast.Module) -> Iterator[tuple[str, int]]:
    """Yields each name that may be a module, and its number of leading dots."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from ((alias.name, 0) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            for alias in node.names:
                yield ".".join(filter(None, [node.module, alias.name])), node.level
            if node.module:
                yield node.module, node.level
        elif isinstance(node, ast.Call) and ast.unparse(node.func).endswith(IMPORTERS):
            yield from ((name, 0) for name in _texts(node))


def _locations(top: str, folders: list[Path]) -> list[Path]:
    """Finds a top-level module's file, or a package's folders, without importing it."""
    spec = None
    with suppress(ImportError, ValueError):
        spec = find_spec(top)
    spec = spec or PathFinder.find_spec(top, list(map(str, folders)))
    if not spec:
        return []
    return list(map(Path, spec.submodule_search_locations or filter(None, [spec.origin])))


def _is_installed(path: Path) -> bool:
    folders = {"site-packages", "dist-packages"}
    return not folders.isdisjoint(path.parts) or str(path).startswith(_library_folders())


@cache
def _library_folders() -> tuple[str, ...]:
    return (sysconfig.get_path("stdlib"), *site.getsitepackages())


@cache
def _distributions() -> Mapping[str, list[str]]:
    return packages_distributions()


def _version(name: str) -> str | None:
    try:
        return version(name)
    except PackageNotFoundError:
        return None


def _portable(file: Path) -> str:
    """Relative to the study's folder if it lies there, so that moving the folder changes no key."""
    file = file.absolute()
    return str(file.relative_to(Path.cwd()) if file.is_relative_to(Path.cwd()) else file)
