"""Writes `provenance.json`: what was studied, with which packages, and how each job ran."""

import platform
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

from beliefprobe.core.atomic import write_json
from beliefprobe.engine.graph import Plan
from beliefprobe.engine.job import outcome
from beliefprobe.engine.ledger import PROVENANCE, Entry, Ledger
from beliefprobe.engine.publish import place
from beliefprobe.engine.receipts import finished_shards, receipt_paths
from beliefprobe.study.plan import PlannedStudy
from beliefprobe.study.plan_report import about


def describe_run(study: PlannedStudy) -> dict[str, Any]:
    """Describes the study, its config and the installed packages."""
    packages = {package.name: package.version for package in distributions()}
    return about(study.planner) | {
        "started": datetime.now(UTC).isoformat(timespec="seconds"),
        "status": "running",
        "config": study.planner.study.model_dump(mode="json"),
        "python": platform.python_version(),
        "packages": dict(sorted(packages.items())),
    }


def describe_jobs(plan: Plan, wildcards: Mapping[str, Sequence[str]]) -> list[dict[str, Any]]:
    """Describes how each job ran. `wildcards` names the parts of each rule's markers."""
    jobs: dict[tuple, dict[str, Any]] = {}
    for marker, task in plan.tasks.items():
        values = marker.removesuffix(".done").split("/")[3:]
        names = {"rule": task.rule} | dict(zip(wildcards[task.rule], values, strict=True))
        parts = {task.part: names}
        if "shard" in names:
            # An earlier run may have done the work in another number of shards.
            finished = finished_shards(path.name for path in receipt_paths(plan.work / task.stage))
            parts = {shard: names | {"shard": shard} for shard in finished} or parts
        for part, job in parts.items():
            jobs[task.stage, *job.values()] = job | outcome(plan.work, task.stage, part)
    return list(jobs.values())


def write_provenance(plan: Plan, record: dict[str, Any]) -> None:
    """Saves the record among the runs' logs, and as `provenance.json`."""
    ledger = Ledger(Path(plan.results))
    write_json(path := ledger.results / "logs" / "runs" / f"{record['started']}.json", record)
    ledger.write(PROVENANCE, Entry(place(ledger, PROVENANCE, path)))
