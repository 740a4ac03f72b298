"""Checks this machine, or a cluster's nodes, for one study, and prints what it finds."""

import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

from beliefprobe.cli.workflow import planned, read_profile
from beliefprobe.config.probe import kind_of
from beliefprobe.core.errors import InputError
from beliefprobe.doctor import folder, gpu_checks
from beliefprobe.doctor.checkup import Checkup, ModelToLoad, examine_sandboxes, saved_findings
from beliefprobe.doctor.findings import Finding, examine
from beliefprobe.doctor.nodes import Node, examine_nodes
from beliefprobe.engine.job import is_finished
from beliefprobe.engine.site import read_site
from beliefprobe.study.plan import PlannedStudy
from snakemake_executor_plugin_beliefprobe_slurm.client import Slurm
from snakemake_executor_plugin_beliefprobe_slurm.submissions import Queue


def run_doctor(configfile: Path, overrides: list[str], profile: Path | None, wait: float) -> None:
    """Prints each finding, and raises if any is a failure."""
    # Before planning, which cannot import a torch whose library has been overwritten.
    packages = [package.name for package in distributions()]
    failures = _show([examine("packages", gpu_checks.check_nccl, packages)], "This machine")
    study = planned(configfile, overrides, profile)
    (parent := study.plan.work / "doctor").mkdir(parents=True, exist_ok=True)
    with (
        tempfile.TemporaryDirectory(dir=parent, ignore_cleanup_errors=True) as name,
        folder.locked(scratch := Path(name)),
    ):
        failures += _show([examine("disk", folder.check_space, scratch, _bytes_to_store(study))])
        downloads = {model: _download(study, model) for model in study.planner.study.models}
        failures += _show(finding for finding in downloads.values() if not finding.passed)
        checkup = _checkup(study, [model for model in downloads if downloads[model].passed])
        if not profile:
            failures += _show(_examine_here(checkup, scratch))
        else:
            # A run checks its graders on the submit host too.
            failures += _show(examine_sandboxes(checkup.sandboxes) if checkup.sandboxes else [])
            options = read_profile(profile)
            site = read_site(options["default-resources"])
            queue = Queue(Slurm(site.get("clusters")), print, options.get("latency-wait", 5))
            nodes = _nodes(study, checkup, site)
            for kind, findings in examine_nodes(nodes, queue, scratch, wait).items():
                failures += _show(findings, f"A {kind} node")
    if failures:
        raise InputError(f"{failures} check(s) failed.")
    print("All checks passed.")


def _show(findings: Iterable[Finding], heading: str | None = None) -> int:
    """Returns how many of them failed."""
    if heading:
        print(heading)
    failures = 0
    for finding in findings:
        print(finding, flush=True)
        failures += not finding.passed
    return failures


def _bytes_to_store(study: PlannedStudy) -> int:
    return sum(
        model_run.workload.store_bytes(len(model_run.layers), len(model_run.positions))
        for model_run in study.model_runs
        if not is_finished(study.plan.work, model_run.store.stage)
    )


def _download(study: PlannedStudy, model: str) -> Finding:
    def check() -> str:
        from beliefprobe.pipeline.weights import locate

        facts = study.planner.facts.models[model]
        locate(study.plan.work, facts.source, facts.revision, facts.identity)
        return "Its weights are here."

    return examine(f"model {model}", check, remedy="Check the network, and the space in HF_HOME.")


def _checkup(study: PlannedStudy, models: list[str]) -> Checkup:
    settings, machine = study.planner.study, study.planner.machine
    workloads = {model_run.model: model_run.workload for model_run in study.model_runs}
    graders = (dataset.effective_grader for dataset in settings.datasets.values())
    most_needed = max(workload.gpus for workload in workloads.values())
    return Checkup(
        work=study.plan.work.resolve(),
        gpus=len(machine.local_gpus) or most_needed,
        gpu_memory_gb=machine.gpu_memory_gb,
        models=[
            ModelToLoad(
                name=name,
                identity=workloads[name].model.identity,
                dtype=workloads[name].dtype,
                gpus=workloads[name].gpus,
                fast_path=settings.models[name].fast_path,
            )
            for name in models
        ],
        xgboost_on_gpu=any(
            probe.gpu and kind_of(name, probe).module.endswith(".xgboost")
            for name, probe in settings.probes.items()
        ),
        sandboxes=list({repr(g): g for g in graders if g and g.name == "code"}.values()),
    )


def _examine_here(checkup: Checkup, scratch: Path) -> Iterator[Finding]:
    if not checkup.gpus:
        yield examine("driver", gpu_checks.check_no_gpu_is_missed)
    status = subprocess.run(checkup.save(path := scratch / "here.json")).returncode
    yield from saved_findings(path)
    if status:
        remedy = "If it printed no cause, it probably ran out of memory."
        yield Finding("checks", False, f"Their process ended with status {status}. {remedy}")


def _nodes(study: PlannedStudy, checkup: Checkup, site: dict[str, str]) -> list[Node]:
    """Programs are graded where there is no GPU, so a cluster with GPUs has two kinds to check."""

    def resources(gpus: int) -> dict[str, Any]:
        needs = [task.resources for task in study.plan.tasks.values()]
        needs = [need for need in needs if bool(need.gpus) == bool(gpus)]
        return site | {
            "gres": study.planner.machine.gres(gpus),
            "_cores": max(need.threads for need in needs),
            "mem_mb": max(need.mem_mb for need in needs),
        }

    if not checkup.gpus:
        return [Node("CPU", checkup, resources(0))]
    return [
        Node("CPU", Checkup(work=checkup.work, sandboxes=checkup.sandboxes), resources(0)),
        Node("GPU", checkup.model_copy(update={"sandboxes": None}), resources(checkup.gpus)),
    ]
