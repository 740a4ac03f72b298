"""Puts results at their fixed paths, and takes them away when they are no longer the study's.

A receipt says which keyed file each published path came from, so neither Snakemake's metadata nor
a time stamp decides whether it is current.
"""

from contextlib import suppress
from pathlib import Path
from urllib.parse import quote, unquote

from beliefprobe.atomic import copy, link, read_json, write_json
from beliefprobe.plan.graph import Plan

# These stand for their whole folder, and are put there last.
FOLDER_ANCHORS = ("zarr.json", "index.json", "detector.json")


def _receipts(plan: Plan) -> Path:
    return plan.work / "published"


def _receipt(plan: Plan, path: str) -> Path:
    return _receipts(plan) / quote(path, safe="")


def is_current(plan: Plan, path: str) -> bool:
    receipt = _receipt(plan, path)
    wanted = plan.published.get(path, [None])[0]
    return receipt.exists() and read_json(receipt)["source"] == wanted


def publish(plan: Plan, path: str) -> None:
    source, target = plan.work / plan.published[path][0], Path(plan.results) / path
    others = []
    if source.name in FOLDER_ANCHORS:
        others = [
            each for each in source.parent.rglob("[!.]*") if each.is_file() and each != source
        ]
    copies = {each: target.parent / each.relative_to(source.parent) for each in others}
    copies[source] = target
    listed = [str(each.relative_to(plan.results)) for each in copies.values()]
    write_json(_receipt(plan, path), {"source": "unfinished", "files": listed})
    for original, public in copies.items():
        # Zarr replaces a chunk whole, but a spreadsheet would save through a link into the cache.
        (link if original.name.isdigit() else copy)(original, public)
    write_json(_receipt(plan, path), {"source": plan.published[path][0], "files": listed})


def withdraw_outdated(plan: Plan) -> None:
    """Removes only what was published: a user's own files in the same folders stay."""
    results = Path(plan.results)
    for receipt in _receipts(plan).glob("[!.]*"):
        if not is_current(plan, unquote(receipt.name)):
            for name in reversed(read_json(receipt)["files"]):
                (results / name).unlink(missing_ok=True)
                with suppress(OSError):
                    for folder in Path(name).parents[:-1]:
                        (results / folder).rmdir()
            receipt.unlink()
