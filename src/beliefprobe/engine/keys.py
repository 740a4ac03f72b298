"""Hashes of settings, files and code. Equal keys mean equal results."""

import ast
import hashlib
import json
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from beliefprobe.core.errors import InputError

PACKAGE = Path(__file__).parents[1]
# These modules change no result.
NEUTRAL = tuple(
    f"beliefprobe.{name}." for name in ("core.errors", "core.atomic", "core.gpus", "engine")
)


def digest(content: Any) -> str:
    """Returns a short hash of a JSON value."""
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:16]


def file_digest(path: Path) -> str:
    """Returns the SHA-256 of a file that the user named."""
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise InputError(
            f"{path}: {error.strerror}. Relative paths start at {Path.cwd()}."
        ) from None


def folder_files(folder: Path) -> list[Path]:
    """Lists the files at the top of a folder, without hidden ones."""
    return sorted(path for path in folder.iterdir() if path.is_file() and path.name[0] != ".")


def folder_fingerprint(folder: Path) -> str:
    """Hashes the sizes and times of files, so that no weights need be read."""
    stats = {path.name: path.stat() for path in folder_files(folder)}
    return digest({name: [s.st_size, s.st_mtime_ns, s.st_ctime_ns] for name, s in stats.items()})


def script_digest(path: Path) -> str:
    """Hashes a user's Python file, without its comments and docstrings."""
    file_digest(path)
    try:
        return _parse(path.read_bytes(), path).digest
    except SyntaxError as error:
        raise InputError(f"{path}, line {error.lineno}: {error.msg}.") from None


def code_digest(modules: Iterable[str]) -> str:
    """Digests these modules as they are on disk, and all that they import from this package.

    A module counts by its syntax tree, unless it or its package sets `RESULTS_VERSION`. Results
    that cost GPU hours are keyed by that number, so that they outlive any rewrite that leaves them
    as they are. tests/engine/test_versions.py fails if they change while the number stays.
    """
    found: list[str] = []
    waiting, seen = list(modules), set()
    while waiting:
        name = waiting.pop()
        if name in seen or not name.startswith("beliefprobe.") or f"{name}.".startswith(NEUTRAL):
            continue
        seen.add(name)
        if not (module := _module(name)):
            continue
        package = name.rpartition(".")[0]
        if (parent := _module(f"{package}.__init__")) and parent.version:
            waiting.append(f"{package}.__init__")
            if not module.version:
                continue
        if module.version:
            found.append(f"version {module.version}")
        else:
            found.append(module.digest)
            waiting.extend(module.imports)
    return digest(sorted(found))


def results_versions() -> dict[str, int]:
    """Returns the `RESULTS_VERSION` of each module and package that has one."""
    names = (".".join(path.relative_to(PACKAGE).parts)[:-3] for path in PACKAGE.rglob("*.py"))
    modules = {name: _module(f"beliefprobe.{name}") for name in sorted(names)}
    return {
        name.removesuffix(".__init__"): module.version
        for name, module in modules.items()
        if module and module.version
    }


class _Parsed(NamedTuple):
    digest: str
    imports: list[str]
    version: int | None


def _module(name: str) -> _Parsed | None:
    path = PACKAGE / f"{name.removeprefix('beliefprobe.').replace('.', '/')}.py"
    try:
        stat = path.stat()
    except OSError:
        return None
    return _parse_file(path, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)


@cache
def _parse_file(path: Path, *stat: int) -> _Parsed:
    return _parse(path.read_bytes(), path)


@cache
def _parse(source: bytes, path: Path) -> _Parsed:
    tree, imports, version = ast.parse(source, path), [], None
    for statement in _statements(tree):
        match statement:
            case ast.Import(names):
                imports += [alias.name for alias in names]
            case ast.ImportFrom(str(module), names):
                imports += [module, *(f"{module}.{alias.name}" for alias in names)]
            case ast.Raise(error) if _is_input_error(error):
                statement.exc = ast.Name("InputError", ast.Load())
            case ast.Assign([ast.Name("RESULTS_VERSION")], ast.Constant(int(number))):
                version = number
    if "beliefprobe.engine.tables.Table" in imports and path.name == "tables.py":
        _drop_prose(tree)
    return _Parsed(digest(ast.dump(tree)), imports, version)


def _drop_prose(declarations: ast.AST) -> None:
    """A column's name is part of a result, and the words that explain it are not."""
    for node in ast.walk(declarations):
        if isinstance(node, ast.Constant) and " " in str(node.value):
            node.value = ""


def _is_input_error(node: ast.expr | None) -> bool:
    """Its message is for the user, and is no part of any result."""
    return isinstance(node, ast.Call) and getattr(node.func, "id", None) == "InputError"


def _statements(node: ast.AST) -> Iterator[ast.AST]:
    """Walks the statements, and drops docstrings on the way."""
    for field in ("body", "orelse", "finalbody", "handlers", "cases"):
        body = getattr(node, field, [])
        body[:] = [
            statement
            for statement in body
            if not (isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant))
        ]
        for statement in body:
            yield statement
            yield from _statements(statement)
