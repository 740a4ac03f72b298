"""What the main process does once it is sure that jobs will run."""

import fcntl
import os
import platform
from collections.abc import Sequence
from datetime import UTC, datetime
from importlib.metadata import distributions
from pathlib import Path

from beliefprobe.atomic import write_json
from beliefprobe.errors import InputError
from beliefprobe.plan.errands import Errand, run_errands
from beliefprobe.plan.graph import Plan
from beliefprobe.plan.keys import digest
from beliefprobe.plan.page import about
from beliefprobe.plan.publish import withdraw_outdated
from beliefprobe.plan.study import PlannedStudy
from beliefprobe.stages.job import is_finished


def start(study: PlannedStudy, config_files: Sequence[Path]) -> Path:
    """Returns the saved plan. Any fault in the input is raised here, before any model time."""
    plan = study.plan
    lock(plan.work)
    saved = prepare(study)
    withdraw_outdated(plan)
    files = [str(Path(file).resolve()) for file in config_files]
    folders = [*plan.specs, *plan.kept, str(saved.parent.relative_to(plan.work))]
    write_json(plan.work / "studies" / f"{digest(files)}.json", {"files": files, "uses": folders})
    _record(study)
    return saved


def prepare(study: PlannedStudy) -> Path:
    saved = study.plan.save()
    run_errands(study.plan.work, _checks(study.plan) + _fetches(study))
    return saved


def lock(work: Path) -> None:
    """Held until this process ends, however it ends: a killed run needs no unlocking."""
    work.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(work / "lock", os.O_CREAT | os.O_RDWR)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(descriptor)
        raise InputError(f"Another run is using {work.parent}. Wait for it to end.") from None


def _unfinished(plan: Plan) -> dict[str, str]:
    """Each stage with work left, and one of its markers."""
    return {
        task.stage: name
        for name, task in plan.tasks.items()
        if not is_finished(plan.work, task.stage, task.part)
    }


def _checks(plan: Plan) -> list[Errand]:
    errands: list[Errand] = []
    for stage, marker in _unfinished(plan).items():
        spec = plan.specs[stage]
        if "grader" in spec["settings"] or spec["settings"].get("class"):
            errands.append((f"{spec['modules'][0]}:check", {"stage": stage, "marker": marker}))
    return errands


def _fetches(study: PlannedStudy) -> list[Errand]:
    """Downloads happen here, on the submit host, so that compute nodes need no network."""
    plan, facts = study.plan, study.planner.facts
    needed = {plan.specs[stage]["settings"].get("model") for stage in _unfinished(plan)}
    errands: list[Errand] = []
    for reading in study.readings:
        model, stage = facts.models[reading.model], reading.prompts
        if not stage:
            continue
        prompted = is_finished(plan.work, stage)
        fetch = {"source": model.source, "revision": model.revision, "identity": model.identity}
        if (model.identity in needed or not prompted) and fetch not in [e[1] for e in errands]:
            errands.append(("beliefprobe.stages.weights:locate", fetch))
        if not prompted:
            table = facts.datasets[reading.dataset].table
            arguments = {"stage": stage, "table": table, "names": reading.names}
            errands.append(("beliefprobe.stages.prompts:prepare", arguments))
    return errands


def _record(study: PlannedStudy) -> None:
    packages = {each.name: each.version for each in distributions()}
    record = about(study.planner) | {
        "started": datetime.now(UTC).isoformat(timespec="seconds"),
        "config": study.planner.study.model_dump(mode="json"),
        "python": platform.python_version(),
        "packages": dict(sorted(packages.items())),
    }
    write_json(Path(study.plan.results) / "provenance.json", record)
    write_json(Path(study.plan.results) / "logs" / "runs" / f"{record['started']}.json", record)
