"""Hashes of settings, files and code. Equal keys mean equal results."""

import ast
import hashlib
import json
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

from beliefprobe.core.errors import InputError
from beliefprobe.engine.versions import version_of

PACKAGE = Path(__file__).parents[1]
# These modules change no result.
NEUTRAL = tuple(f"beliefprobe.{name}." for name in ("core.errors", "core.atomic", "engine"))


def digest(content: Any) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:16]


def file_digest(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise InputError(
            f"{path}: {error.strerror}. Relative paths start at {Path.cwd()}."
        ) from None


def folder_files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if path.is_file() and path.name[0] != ".")


def folder_fingerprint(folder: Path) -> str:
    """Changes whenever a file does, without reading gigabytes of weights."""
    stats = {path.name: path.stat() for path in folder_files(folder)}
    return digest({name: [s.st_size, s.st_mtime_ns, s.st_ctime_ns] for name, s in stats.items()})


def script_digest(path: Path) -> str:
    """Of a user's Python file, without its comments and docstrings."""
    file_digest(path)
    try:
        return _parse(path.read_bytes(), path)[0]
    except SyntaxError as error:
        raise InputError(f"{path}, line {error.lineno}: {error.msg}.") from None


def code_digest(modules: Iterable[str]) -> str:
    """Digests these modules as they are on disk, and all that they import from this package.

    A module counts by its version if it has one, and otherwise by its syntax tree.
    """
    found: dict[str, str | int] = {}
    waiting, seen = list(modules), set()
    while waiting:
        name = waiting.pop()
        if name in seen or not name.startswith("beliefprobe.") or f"{name}.".startswith(NEUTRAL):
            continue
        seen.add(name)
        inner = name.removeprefix("beliefprobe.")
        if version := version_of(inner):
            found[version[0]] = version[1]
        elif inner.rpartition(".")[0] not in found and (module := _module(inner)):
            found[inner] = module[0]
            waiting.extend(reversed(module[1]))
    return digest(found)


def _module(name: str) -> tuple[str, list[str]] | None:
    path = PACKAGE / f"{name.replace('.', '/')}.py"
    try:
        stat = path.stat()
    except OSError:
        return None
    return _parse_file(path, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)


@cache
def _parse_file(path: Path, *stat: int) -> tuple[str, list[str]]:
    return _parse(path.read_bytes(), path)


@cache
def _parse(source: bytes, path: Path) -> tuple[str, list[str]]:
    tree, imports = ast.parse(source, path), []
    for statement in _statements(tree):
        if isinstance(statement, ast.Import):
            imports += [alias.name for alias in statement.names]
        elif isinstance(statement, ast.ImportFrom) and (module := statement.module):
            imports += [module, *(f"{module}.{alias.name}" for alias in statement.names)]
        elif isinstance(statement, ast.Raise) and _is_input_error(statement.exc):
            statement.exc = ast.Name("InputError", ast.Load())
    return digest(ast.dump(tree)), imports


def _is_input_error(node: ast.expr | None) -> bool:
    """Its message is for the user, and is no part of any result."""
    return isinstance(node, ast.Call) and getattr(node.func, "id", None) == "InputError"


def _statements(node: ast.AST) -> Iterator[ast.AST]:
    """Walks the statements, and drops docstrings on the way."""
    for field in ("body", "orelse", "finalbody", "handlers", "cases"):
        body = getattr(node, field, [])
        body[:] = [
            each
            for each in body
            if not (isinstance(each, ast.Expr) and isinstance(each.value, ast.Constant))
        ]
        for each in body:
            yield each
            yield from _statements(each)
