"""Loads what a config or registry names as `file.py:name` or `package.module:name`."""

import hashlib
import importlib
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

from beliefprobe.core.errors import InputError, suggest


def source_file(target: str) -> Path | None:
    """Returns the user's file that `target` names, if it names one."""
    location = target.rpartition(":")[0]
    return Path(location).expanduser() if location.endswith(".py") else None


def load(target: str) -> Any:
    """Returns the object that `target` names, running its file or importing its module."""
    location, _, name = target.rpartition(":")
    if not location or not name:
        raise InputError(f"'{target}' should read file.py:name or package.module:name.")
    file = source_file(target)
    if file and not file.is_file():
        raise InputError(f"{file}: no such file (named in '{target}').")
    try:
        module = _run_file(file) if file else importlib.import_module(location)
    except Exception as error:
        raise InputError(f"{location} fails to load: {type(error).__name__}: {error}") from error
    if not hasattr(module, name):
        public = [known for known in vars(module) if not known.startswith("_")]
        raise InputError(f"{location} defines no '{name}'. {suggest(name, public)}")
    return getattr(module, name)


def _run_file(file: Path) -> ModuleType:
    # Compiled from source, as Python's bytecode cache misses an edit made within one second.
    source = file.read_bytes()
    name = f"beliefprobe_user_{hashlib.sha256(source).hexdigest()[:16]}"
    if name not in sys.modules:
        module = sys.modules[name] = ModuleType(name)
        module.__file__ = str(file)
        # So that it can import the modules beside it. Last, so that they hide no package.
        if (folder := str(file.parent.absolute())) not in sys.path:
            sys.path.append(folder)
        try:
            exec(compile(source, file, "exec"), vars(module))
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]
