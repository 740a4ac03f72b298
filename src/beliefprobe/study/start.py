"""What the main process does once it is sure that jobs will run."""

import os
from pathlib import Path

from beliefprobe.core.atomic import read_json_if_whole
from beliefprobe.engine.audit import Audit
from beliefprobe.engine.job import is_finished
from beliefprobe.engine.ledger import PROVENANCE, Ledger
from beliefprobe.engine.lock import lock
from beliefprobe.engine.outdated import NOTICE, mark_outdated
from beliefprobe.engine.preflight import PreflightStep, run_preflight
from beliefprobe.engine.studies import StudyName, record_use
from beliefprobe.pipeline.typed_labels import keep_typed_labels
from beliefprobe.study.plan import PlannedStudy


def start(study: PlannedStudy, audit: Audit, name: StudyName) -> Path:
    """Returns the saved plan. Any fault in the input is raised here, before any model time."""
    plan, results = study.plan, Path(study.plan.results)
    lock(plan.work)
    Ledger(results).claim([*plan.published, PROVENANCE, NOTICE])
    sheets = keep_typed_labels(study.planner.study)
    plan.sheets_read = {os.path.relpath(path, results): read for path, read in sheets.items()}
    plan.study = name.key
    # The prompts are made right away. The rest is discarded only once the input has passed.
    prompts = {reading.prompts for reading in study.readings if reading.prompts}
    audit.discard(prompts)
    prepare(study, audit)
    audit.discard(stage for stage in reversed(plan.specs) if stage not in prompts)
    saved = plan.save()
    record_use(plan, name, saved)
    mark_outdated(plan, audit.unsettled)
    return saved


def prepare(study: PlannedStudy, audit: Audit | None = None) -> None:
    """Checks the user's graders and probes, fetches the models and tokenises the prompts."""
    audit = audit or Audit.of(study.plan)
    study.plan.save()
    for note in study.plan.work.glob("model/*/*.json"):
        if read_json_if_whole(note) is None:
            note.unlink()
    run_preflight(study.plan.work, _checks(audit) + _fetches(study, audit))


def _checks(audit: Audit) -> list[PreflightStep]:
    plan = audit.plan
    due = {task.stage: marker for marker, task in plan.tasks.items() if marker in audit.due}
    errands: list[PreflightStep] = []
    for stage, marker in due.items():
        spec = plan.specs[stage]
        if "grader" in spec["settings"] or spec["settings"].get("class"):
            errands.append((f"{spec['modules'][0]}:check", {"stage": stage, "marker": marker}))
    return errands


def _fetches(study: PlannedStudy, audit: Audit) -> list[PreflightStep]:
    """Downloads happen here, on the submit host, so that compute nodes need no network."""
    plan, facts = study.plan, study.planner.facts
    needed = {plan.specs[stage]["settings"].get("model") for stage in audit.unsettled}
    errands: list[PreflightStep] = []
    for reading in study.readings:
        model, stage = facts.models[reading.model], reading.prompts
        if not stage:
            continue
        prompted = is_finished(plan.work, stage)
        fetch = {"source": model.source, "revision": model.revision, "identity": model.identity}
        if (model.identity in needed or not prompted) and fetch not in [e[1] for e in errands]:
            errands.append(("beliefprobe.pipeline.weights:locate", fetch))
        if not prompted:
            table = facts.datasets[reading.dataset].table
            arguments = {"stage": stage, "table": table, "names": reading.names}
            errands.append(("beliefprobe.pipeline.prompts:prepare", arguments))
    return errands
