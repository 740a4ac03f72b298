"""Puts results at their fixed paths. What is replaced is kept, unless a run can make it again."""

import os
import shutil
import sys
import threading
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import count
from pathlib import Path

from beliefprobe.core.atomic import copy, link
from beliefprobe.engine.graph import Plan
from beliefprobe.engine.keys import file_digest
from beliefprobe.engine.ledger import Entry, Ledger
from beliefprobe.engine.receipts import (
    Signature,
    content_digest,
    is_chunk,
    is_scratch,
    matches,
    result_files,
    signature,
)

SHEET, REPLACED = "to_label.csv", "replaced"
# These stand for their whole folder.
FOLDER_ANCHORS = ("zarr.json", "index.json")
Signed = Mapping[str, Signature | None]
# Jobs publish from threads of one process, and share the folders under `replaced`.
_moving = threading.Lock()


def source_stage(plan: Plan, path: str) -> str:
    """Returns the stage that a published path is copied from."""
    return "/".join(plan.published[path][0].split("/")[:2])


def _source(plan: Plan, path: str) -> str:
    return f"{plan.published[path][0]} {content_digest(plan.work / source_stage(plan, path))}"


def is_from_source(plan: Plan, path: str, entry: Entry) -> bool:
    """Whether the entry was published from the plan's source, as that is now."""
    return path in plan.published and entry.source == _source(plan, path)


def is_current(plan: Plan, path: str) -> bool:
    """Whether the path holds this plan's result, unchanged."""
    ledger = Ledger(Path(plan.results))
    entry = ledger.read(path)
    return is_from_source(plan, path, entry) and ledger.is_intact(path, entry)


def publish(plan: Plan, path: str) -> None:
    """Copies a result to its path, unless it is there already."""
    ledger, source = Ledger(Path(plan.results)), plan.work / plan.published[path][0]
    if not is_current(plan, path) and not has_unread_labels(plan, path):
        precious = path in plan.precious
        files = place(ledger, path, source, precious)
        ledger.write(path, Entry(files, _source(plan, path), plan.study, precious))


def place(
    ledger: Ledger, path: str, source: Path, precious: bool = False
) -> dict[str, Signature | None]:
    """Copies a file, or the folder that it stands for, and returns the signatures of the copies."""
    target, old = ledger.results / path, ledger.read(path)
    is_folder = precious or target.name in FOLDER_ANCHORS
    names = [target.name]
    if is_folder:
        names = [name for name in result_files(source.parent) if not is_scratch(name)]
    # Noted first, so that what an interruption leaves is not taken for the user's.
    ledger.write(path, replace(old, files=dict.fromkeys(names) | old.files, source=""))
    if is_folder:
        return _place_folder(ledger.results, path, source.parent, names, old.files, precious)
    if os.path.lexists(target) and not _is_any_of(
        target, old.files.get(target.name), signature(source)
    ):
        with _moving:
            _tell_kept(target, _set_aside(ledger.results, target, Path(path)))
    copy(source, target)
    return {target.name: signature(target)}


def _place_folder(
    results: Path, path: str, source: Path, names: list[str], old: Signed, precious: bool
) -> dict[str, Signature | None]:
    """Builds the folder under another name, so that it is never seen half old and half new."""
    folder = (results / path).parent.resolve()
    draft = folder.with_name(f".{folder.name}.draft")
    shutil.rmtree(draft, ignore_errors=True)
    for name in names:
        # Zarr replaces a chunk whole, but a spreadsheet would save through a link into the cache.
        (link if is_chunk(name) else copy)(source / name, draft / name)
    new: dict[str, Signature | None] = {name: signature(draft / name) for name in names}
    with _moving:
        aside = _set_aside(results, folder, Path(path).parent) if folder.exists() else None
        draft.rename(folder)
        if aside:
            _sort_out(aside, folder, old, new, keep_whole=precious)
            _remove_empty_folders(results, aside)
            if aside.exists():
                _tell_kept((results / path).parent, aside)
    return new


def _sort_out(aside: Path, folder: Path, old: Signed, new: Signed, keep_whole: bool) -> None:
    """Returns the user's own files to the new folder, and deletes what need not be kept."""
    found = [str(path.relative_to(aside)) for path in aside.rglob("*") if not _is_folder(path)]
    written = [name for name in found if name in old or name in new or is_chunk(name)]
    for name in set(found) - set(written):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.move(aside / name, folder / name)
    if keep_whole and not all(_is_any_of(aside / name, new.get(name)) for name in written):
        return
    for name in written:
        if is_chunk(name) or _is_any_of(aside / name, old.get(name), new.get(name)):
            (aside / name).unlink()


def withdraw(ledger: Ledger, path: str) -> None:
    """Removes a result. The user's own files in its folder stay, and changed ones are kept."""
    folder, files = (ledger.results / path).parent, ledger.read(path).files
    # The anchor goes first, so that the rest never opens as a whole.
    for name in sorted(files, key=lambda name: name != Path(path).name):
        file = folder / name
        if is_chunk(name) or _is_any_of(file, files[name]):
            file.unlink(missing_ok=True)
        elif os.path.lexists(file):
            _tell_kept(file, _set_aside(ledger.results, file, Path(path).parent / name))
        _remove_empty_parents(ledger.results, file)
    ledger.forget(path)


def has_unread_labels(plan: Plan, path: str) -> bool:
    """Whether this is a sheet that was edited since the run read it. The next run will read it."""
    ledger, file = Ledger(Path(plan.results)), Path(plan.results) / path
    return (
        file.name == SHEET
        and file.is_file()
        and not ledger.is_intact(path, ledger.read(path))
        and plan.sheets_read.get(path) != file_digest(file)
    )


def _is_any_of(file: Path, *signatures: Signature | None) -> bool:
    return any(signed and matches(file, signed) for signed in signatures)


def _is_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()


def _set_aside(results: Path, original: Path, name: Path) -> Path:
    places = (results / REPLACED / str(number) / name for number in count(1))
    aside = next(place for place in places if not os.path.lexists(place))
    aside.parent.mkdir(parents=True, exist_ok=True)
    shutil.move(original, aside)
    return aside


def _tell_kept(original: Path, aside: Path) -> None:
    sys.stderr.write(f"The previous {original} is kept as {aside}.\n")


def _remove_empty_folders(results: Path, top: Path) -> None:
    for folder, _, _ in os.walk(top, topdown=False):
        with suppress(OSError):
            Path(folder).rmdir()
    _remove_empty_parents(results, top)


def _remove_empty_parents(results: Path, path: Path) -> None:
    with suppress(OSError):
        for folder in path.relative_to(results).parents[:-1]:
            (results / folder).rmdir()
