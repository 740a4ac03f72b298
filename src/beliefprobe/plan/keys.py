"""Hashes of settings, files and code. Equal keys mean equal results."""

import ast
import hashlib
import json
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

from beliefprobe.errors import InputError

PACKAGE = Path(__file__).parents[1]
# Settings enter a key as values, and these modules change no result.
NEUTRAL = tuple(
    f"beliefprobe.{name}." for name in ("config", "errors", "atomic", "plan", "stages.job")
)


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
        return _parse(path)[0]
    except SyntaxError as error:
        raise InputError(f"{path}, line {error.lineno}: {error.msg}.") from None


def code_digest(modules: Iterable[str]) -> str:
    """Of these modules' syntax trees, and of all that they import from this package."""
    found: dict[str, str] = {}
    waiting = list(modules)
    while waiting:
        name = waiting.pop()
        if name not in found and (module := _module(name)):
            found[name] = module[0]
            waiting.extend(module[1])
    return digest(found)


@cache
def _module(name: str) -> tuple[str, list[str]] | None:
    if not name.startswith("beliefprobe.") or f"{name}.".startswith(NEUTRAL):
        return None
    path = PACKAGE.joinpath(*name.split(".")[1:]).with_suffix(".py")
    return _parse(path) if path.is_file() else None


def _parse(path: Path) -> tuple[str, list[str]]:
    tree, imports = ast.parse(path.read_bytes(), path), []
    for statement in _statements(tree):
        if isinstance(statement, ast.Import):
            imports += [alias.name for alias in statement.names]
        elif isinstance(statement, ast.ImportFrom) and (module := statement.module):
            imports += [module, *(f"{module}.{alias.name}" for alias in statement.names)]
    return digest(ast.dump(tree)), imports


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
