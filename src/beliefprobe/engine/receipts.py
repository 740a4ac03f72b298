"""Receipts of finished jobs: which files a stage's folder held, and what they were made from."""

import hashlib
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from beliefprobe.core.atomic import read_json_if_whole, write_json
from beliefprobe.core.blocks import shard_name

RECEIPTS, MARKERS, LOGS, ORIGIN = "finished", "jobs", "logs", "made_from.json"
BOOKKEEPING = {RECEIPTS, MARKERS, LOGS, ORIGIN, "spec.json"}
# A store has hundreds of gigabytes in its chunks, so only the two ends of each are hashed.
BYTES_PER_CHUNK_END = 4096
Receipt = dict[str, Any]


class Signature(NamedTuple):
    """What tells whether a file is still as it was."""

    size: int
    modified: int
    checksum: str


def is_chunk(path: str | Path) -> bool:
    """Whether this is one of a Zarr array's data files, which are named by their number."""
    return Path(path).name.isdigit()


def signature(path: Path) -> Signature:
    """Reads a file's size, time and checksum."""
    with path.open("rb") as file:
        stat = os.fstat(file.fileno())
        if is_chunk(path):
            content = hashlib.sha256(file.read(BYTES_PER_CHUNK_END))
            file.seek(max(0, stat.st_size - BYTES_PER_CHUNK_END))
            content.update(file.read())
        else:
            content = hashlib.file_digest(file, "sha256")
    return Signature(stat.st_size, stat.st_mtime_ns, content.hexdigest()[:16])


def matches(path: Path, signed: Signature) -> bool:
    """Whether the file is as it was signed. It is read only if its time has changed."""
    size, modified, checksum = signed
    try:
        stat = path.stat()
        return stat.st_size == size and (
            stat.st_mtime_ns == modified or signature(path).checksum == checksum
        )
    except OSError:
        return False


def result_files(folder: Path) -> Iterator[str]:
    """Lists the files under `folder`, relative to it, without the workflow's own."""
    for parent, folders, files in os.walk(folder):
        prefix = os.path.relpath(parent, folder) + "/"
        if prefix == "./":
            prefix, folders[:] = "", [name for name in folders if name not in BOOKKEEPING]
        yield from (prefix + name for name in files if prefix + name not in BOOKKEEPING)


def is_scratch(name: str) -> bool:
    """Whether a file is a draft or a checkpoint, which its job will rename or delete."""
    return Path(name).name.startswith((".", "checkpoint.")) or name.endswith(".partial")


def receipt_path(folder: Path, part: str = "") -> Path:
    """Returns where one job's receipt lies."""
    return folder / RECEIPTS / (part or "whole")


def write_receipt(folder: Path, part: str = "", **details: Any) -> None:
    """Signs all that is in the folder, as the jobs of one stage do not say which file is whose."""
    files = {}
    known = signed_files(read_receipts(folder))
    for name in result_files(folder):
        if not is_scratch(name):
            with suppress(FileNotFoundError):
                path = folder / name
                unchanged = name in known and matches(path, known[name])
                files[name] = known[name] if unchanged else signature(path)
    write_json(receipt_path(folder, part), details | {"files": files}, indent=None)


def read_receipts(folder: Path) -> dict[Path, Receipt]:
    """Reads those that are whole."""
    found = {path: read_json_if_whole(path) for path in receipt_paths(folder)}
    return {path: receipt for path, receipt in found.items() if receipt and "files" in receipt}


def finished_shards(parts: Iterable[str]) -> list[str]:
    """Finds a full set of shards among finished parts. How a stage was split changes no result."""
    parts = set(parts)
    for count in range(1, len(parts) + 1):
        if parts.issuperset(shards := [shard_name(index, count) for index in range(count)]):
            return shards
    return []


def signed_files(receipts: dict[Path, Receipt]) -> dict[str, Signature]:
    """Returns each file's latest signature."""
    in_order = sorted(receipts.values(), key=lambda receipt: receipt.get("ended", 0))
    return {name: Signature(*s) for receipt in in_order for name, s in receipt["files"].items()}


def damaged_files(folder: Path, receipts: dict[Path, Receipt]) -> set[str]:
    """Returns the signed files that are missing or changed."""
    files = signed_files(receipts)
    return {name for name, signed in files.items() if not matches(folder / name, signed)}


def is_intact(folder: Path) -> bool:
    """Whether a folder has a receipt, and all that the receipt lists."""
    receipts = read_receipts(folder)
    return bool(receipts) and not damaged_files(folder, receipts)


def content_digest(folder: Path) -> str:
    """Identifies what a finished stage holds. Work that is made again alike keeps its digest."""
    stats = ((path.name, path.stat()) for path in receipt_paths(folder))
    versions = tuple((name, s.st_ino, s.st_size, s.st_ctime_ns) for name, s in stats)
    return _content_digest(folder.absolute(), versions)


@lru_cache(maxsize=4096)
def _content_digest(folder: Path, versions: tuple) -> str:
    files = signed_files(read_receipts(folder))
    listing = sorted((name, signed.size, signed.checksum) for name, signed in files.items())
    return hashlib.sha256(ascii(listing).encode()).hexdigest()[:16]


def receipt_paths(folder: Path) -> list[Path]:
    """Lists a stage's receipts, whole or not."""
    return sorted((folder / RECEIPTS).glob("[!.]*"))


def is_made_from_other(folder: Path, origin: str, receipts: dict[Path, Receipt]) -> bool:
    """Whether any of the folder's work, finished or not, has inputs other than `origin`."""
    recorded = {receipt.get("made_from") for receipt in receipts.values()}
    return bool({read_json_if_whole(folder / ORIGIN), *recorded} - {None, origin})


def begin(folder: Path, origin: str) -> None:
    """Deletes work that was made from other inputs, and notes the inputs of what comes next.

    The jobs of a stage may all call this at once. None writes before the note is there, so files
    that were listed while the note was still missing are old.
    """
    if read_json_if_whole(folder / ORIGIN) == origin:
        return
    if is_made_from_other(folder, origin, read_receipts(folder)):
        names = (name for name in result_files(folder) if not name.startswith("."))
        paths = [*receipt_paths(folder), *(folder / name for name in names)]
        old = {path: _changed_at(path) for path in paths}
        if read_json_if_whole(folder / ORIGIN) == origin:
            return
        for path, changed_at in old.items():
            if changed_at is not None and _changed_at(path) == changed_at:
                path.unlink(missing_ok=True)
    write_json(folder / ORIGIN, origin)


def _changed_at(path: Path) -> int | None:
    try:
        return path.stat().st_mtime_ns
    except FileNotFoundError:
        return None
