"""Frees the keyed folders that no study uses."""

import shutil
from pathlib import Path

from beliefprobe.atomic import read_json
from beliefprobe.plan.graph import Plan
from beliefprobe.plan.start import lock

BOOKKEEPING = {"studies", "published", "gpus"}


def prune_results(plan: Plan, configfile: Path, dry_run: bool) -> None:
    lock(plan.work)
    used = {*plan.specs, *plan.kept}
    for study in map(read_json, (plan.work / "studies").glob("[!.]*.json")):
        # Several config files may share a results folder, and hours of each other's work.
        files = list(map(Path, study["files"]))
        if files != [configfile.resolve()] and all(file.exists() for file in files):
            used |= set(study["uses"])
    unused = [
        folder
        for folder in sorted(plan.work.glob("*/*/"))
        if folder.parent.name not in BOOKKEEPING and str(folder.relative_to(plan.work)) not in used
    ]
    stats = (path.stat() for folder in unused for path in folder.rglob("*") if path.is_file())
    size = sum({stat.st_ino: stat.st_size for stat in stats}.values())
    for folder in unused:
        if dry_run:
            print(folder)
        else:
            # Renamed first, so that an interrupted deletion never passes for finished work.
            shutil.rmtree(folder.rename(folder.with_name(f"{folder.name}-pruned")))
    verb = "Would delete" if dry_run else "Deleted"
    print(f"{verb} {len(unused)} unused folders, {size / 1e6:.1f} MB, in {plan.work}.")
