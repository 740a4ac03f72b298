"""Files that appear whole or not at all, whether a job is killed or the disk fills."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from uuid import uuid4


@contextmanager
def writing(path: Path) -> Iterator[Path]:
    """Yields a path to write to, which then takes the place of `path`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid4().hex}.draft{path.suffix}")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def copy(original: Path, path: Path) -> None:
    """Copies a file, which appears whole or not at all."""
    with writing(path) as draft:
        shutil.copyfile(original, draft)


def link(original: Path, path: Path) -> None:
    """Makes a hard link, or a copy where the file system allows none."""
    try:
        with writing(path) as draft:
            os.link(original, draft)
    except OSError:
        copy(original, path)


def write_json(path: Path, content: Any, indent: int | None = 1) -> None:
    """Writes a JSON file, which appears whole or not at all."""
    with writing(path) as draft:
        draft.write_text(json.dumps(content, indent=indent), encoding="utf-8")


def read_json(path: Path) -> Any:
    """Reads a JSON file."""
    return json.loads(path.read_bytes())


def read_json_if_whole(path: Path) -> Any:
    """Returns None for a file that is missing or damaged."""
    try:
        return read_json(path)
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError, ValueError):
        return None


def remove_folder(folder: Path) -> None:
    """Deletes a folder, if it exists.

    Renames it first, so that an interrupted deletion never passes for finished work.
    """
    if folder.exists():
        shutil.rmtree(folder.rename(folder.with_name(f"{uuid4().hex}-deleted")))


def flush_to_disk(path: Path) -> None:
    """Waits until a file's content is on disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
