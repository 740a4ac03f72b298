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
from beliefprobe.pipeline.specs import ModelSpec
from beliefprobe.pipeline.typed_labels import keep_typed_labels
from beliefprobe.study.plan import PlannedStudy


def start(study: PlannedStudy, audit: Audit, name: StudyName) -> Path:
    """Prepares a run, and returns its saved plan. Any fault in the input is raised here."""
    plan, results = study.plan, Path(study.plan.results)
    lock(plan.work)
    Ledger(results).claim([*plan.published, PROVENANCE, NOTICE])
    sheets = keep_typed_labels(study.planner.study)
    plan.sheets_read = {os.path.relpath(path, results): read for path, read in sheets.items()}
    plan.study = name.key
    # The prompts are made right away. The rest is discarded only once the input has passed.
    prompts = {model_run.prompts.stage for model_run in study.model_runs if model_run.prompts}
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
    return [
        ("beliefprobe.engine.job:check_job", {"stage": stage, "label": Path(marker).stem})
        for stage, marker in due.items()
        if plan.specs[stage].needs_check()
    ]


def _fetches(study: PlannedStudy, audit: Audit) -> list[PreflightStep]:
    """Downloads happen here, on the submit host, so that compute nodes need no network."""
    plan, facts = study.plan, study.planner.facts
    unsettled = (plan.specs[stage] for stage in audit.unsettled)
    needed = {spec.model.identity for spec in unsettled if isinstance(spec, ModelSpec)}
    steps: list[PreflightStep] = []
    for model_run in study.model_runs:
        if not model_run.prompts:
            continue
        model, stage = facts.models[model_run.model], model_run.prompts.stage
        tokenised = is_finished(plan.work, stage)
        where = {"source": model.source, "revision": model.revision, "identity": model.identity}
        fetch = ("beliefprobe.pipeline.weights:locate", where)
        if (model.identity in needed or not tokenised) and fetch not in steps:
            steps.append(fetch)
        if not tokenised:
            table = facts.datasets[model_run.dataset].table
            arguments = {"stage": stage, "table": table, "names": model_run.names}
            steps.append(("beliefprobe.pipeline.prompts:prepare", arguments))
    return steps
