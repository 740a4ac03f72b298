"""Frees the keyed folders that no study uses."""

from collections.abc import Sequence
from pathlib import Path

from snakemake.cli import parse_config

from beliefprobe.core.atomic import remove_folder
from beliefprobe.engine.graph import Plan
from beliefprobe.engine.lock import lock
from beliefprobe.engine.studies import STUDIES, StudyName, other_studies


def prune_results(
    plan: Plan, configfile: Path, dry_run: bool, overrides: Sequence[str] = ()
) -> None:
    """Deletes, or only lists, the stored work that no study uses."""
    lock(plan.work)
    used = {*plan.specs, *plan.kept}
    name = StudyName.of(plan, [configfile], parse_config(list(overrides)))
    # Several studies may share a results folder, and hours of each other's work.
    for record, (other, folders) in other_studies(plan, name).items():
        print(f"Keeping the work of {other.describe(plan)}. To free it, delete {record}.")
        used |= set(folders)
    unused = [
        folder
        for folder in sorted(plan.work.glob("*/*/"))
        if folder.parent.name != STUDIES and str(folder.relative_to(plan.work)) not in used
    ]
    stats = (path.stat() for folder in unused for path in folder.rglob("*") if path.is_file())
    size = sum({stat.st_ino: stat.st_size for stat in stats}.values())
    for folder in unused:
        if dry_run:
            print(folder)
        else:
            remove_folder(folder)
    verb = "Would delete" if dry_run else "Deleted"
    print(f"{verb} {len(unused)} unused folders, {size / 1e6:.1f} MB, in {plan.work}.")
