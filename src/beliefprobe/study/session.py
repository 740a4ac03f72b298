"""The Snakefile's view of a plan: patterns, inputs, resources, and how a job is launched."""

import os
import re
import sys
from collections.abc import Callable, Mapping
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from beliefprobe.core.atomic import link
from beliefprobe.core.errors import as_message
from beliefprobe.core.home import HOME
from beliefprobe.engine.audit import Audit, with_dependents
from beliefprobe.engine.forcing import forced_stages
from beliefprobe.engine.graph import Plan, Task, marker
from beliefprobe.engine.job import input_stages, is_up_to_date, log_history, run_job
from beliefprobe.engine.launch import forked, start_anew
from beliefprobe.engine.ledger import PROVENANCE, Ledger
from beliefprobe.engine.machine import Machine, machine_of
from beliefprobe.engine.outdated import NOTICE, settle
from beliefprobe.engine.publish import is_current, publish
from beliefprobe.engine.requests import requests
from beliefprobe.engine.studies import StudyName

PLAN_VARIABLE = "BELIEFPROBE_PLAN"
REPORTED = ("tables/", "report.html")


class Session:
    def __init__(self, workflow: Any, config: Mapping[str, Any]) -> None:
        self.adapter = HOME / "workflow" / "scripts" / "job.py"
        self.workflow = workflow
        self.wildcards: dict[str, tuple[str, ...]] = {}
        self.is_main = workflow.is_main_process
        if self.is_main:
            # Imported here, as each cluster job parses the Snakefile twice and needs neither.
            from beliefprobe.config.study import read_study
            from beliefprobe.study.plan import plan_study

            with as_message():
                self.study = plan_study(read_study(config), machine_of(workflow))
            self.plan = self.study.plan
        else:
            self.plan = Plan.load(Path(os.environ[PLAN_VARIABLE]))
        self.machine = Machine(**self.plan.machine)

    @cached_property
    def forced(self) -> set[str]:
        """Snakemake knows its options only once it has parsed the Snakefile."""
        if self.workflow.touch:
            # Forcing then only says which outputs to touch.
            return set()
        return forced_stages(self.plan, self.workflow.dag_settings)

    @cached_property
    def audit(self) -> Audit:
        with as_message():
            return Audit.of(self.plan, self.forced)

    def start(self) -> None:
        from beliefprobe.study.provenance import describe_run, write_provenance
        from beliefprobe.study.start import start

        workflow = self.workflow
        if self.forced:
            scheduled = self._scheduled_stages()
            self.audit = Audit.of(self.plan, self.forced & scheduled)
            self.audit.stale |= with_dependents(self.plan, self.forced) & scheduled
        name = StudyName.of(self.plan, workflow.configfiles, workflow.config_settings.config)
        with as_message():
            os.environ[PLAN_VARIABLE] = str(start(self.study, self.audit, name).resolve())
            self.provenance = describe_run(self.study)
            write_provenance(self.plan, self.provenance)

    def _scheduled_stages(self) -> set[str]:
        """Those that have a job in this run, and the prompts that they read."""
        plan = self.plan
        jobs = (job for job in self.workflow.dag.needrun_jobs() if job.rule.name in self.wildcards)
        stages = {self._task(job.rule.name, job.wildcards).stage for job in jobs}
        read = {stage for reader in stages for stage in input_stages(plan.specs[reader])}
        return stages | read - {task.stage for task in plan.tasks.values()}

    def end(self, status: str) -> None:
        from beliefprobe.study.provenance import describe_jobs, write_provenance

        with as_message():
            jobs = describe_jobs(self.plan, self.wildcards)
            write_provenance(self.plan, self.provenance | {"status": status, "jobs": jobs})
            if outdated := settle(self.plan):
                print(
                    f"Outdated results from an earlier run remain ({len(outdated)}): "
                    f"see {self.public(NOTICE)}.",
                    file=sys.stderr,
                )
        for page in ("report.html", "probe_report.html"):
            if is_current(self.plan, page):
                print(f"Report: {Path(self.public(page)).resolve()}")

    def published_pattern(self, reported: bool) -> str:
        paths = (path for path in self.plan.published if path.startswith(REPORTED) == reported)
        return "|".join(map(re.escape, paths))

    def marker(self, rule: str, *wildcards: str) -> str:
        self.wildcards[rule] = wildcards
        return str(self.plan.work / marker(rule, "{key}", *(f"{{{w}}}" for w in wildcards)))

    def log(self, rule: str, *wildcards: str) -> str:
        return self.public(
            "/".join(["logs", rule, *(f"{{{w}}}" for w in wildcards)]) + ".{key}.log"
        )

    def public(self, path: str) -> str:
        return str(Path(self.plan.results) / path)

    def target(self, name: str) -> list[str]:
        return [self.public(path) for path in self.plan.targets[name]]

    def inputs(self, rule: str) -> Callable[[Any], list[str]]:
        def inputs(wildcards: Any) -> list[str]:
            if self.is_main and (name := marker(rule, *wildcards)) in self.audit.due:
                self._schedule(str(self.plan.work / name))
            return self._in_work(self._task(rule, wildcards).after)

        return inputs

    def threads(self, rule: str) -> Callable[[Any], int]:
        return lambda wildcards: self._task(rule, wildcards).needs.threads

    def resources(self, rule: str) -> dict[str, Callable[..., Any]]:
        return requests(self.machine, lambda wildcards: self._task(rule, wildcards).needs)

    def sources(self, wildcards: Any) -> list[str]:
        path, ledger = wildcards.path, Ledger(Path(self.plan.results))
        if self.is_main and not (
            is_current(self.plan, path)
            # It has no rule of its own, and any run writes it.
            and (path != "report.html" or ledger.is_intact(PROVENANCE, ledger.read(PROVENANCE)))
        ):
            self._schedule(self.public(path))
        return self._in_work(self.plan.published[path][1])

    def _schedule(self, output: str) -> None:
        """Has Snakemake run a job, if its targets need it, although the output may exist."""
        self.workflow.dag.forcefiles.add(output)

    def publish(self, path: str, log: str) -> None:
        publish(self.plan, path)
        Path(log).write_text(f"From {self.plan.work / self.plan.published[path][0]}\n")

    def run(self, rule: str, wildcards: Any, threads: int, log: str, output: str) -> bool:
        """Whether the job succeeded; if not, it has said why."""
        task, work = self._task(rule, wildcards), self.plan.work
        label = " ".join([rule, *(name for key, name in wildcards.items() if key != "key")])
        arguments = (work, task.stage, task.part, threads, label, Path(log))
        if is_up_to_date(work, task.stage, task.part):
            status = 0
            if (history := log_history(work, task.stage, task.part)).exists():
                link(history, Path(log))
        elif not task.needs.own_process:
            _one_thread_for_each_job()
            status = run_job(*arguments)
        elif self.is_main and not self.machine.gpus:
            status = forked(run_job, *arguments, threads=threads)
        else:
            status = start_anew(
                self.adapter, arguments, work, self.machine, threads, task.needs.gpus
            )
        if status == 0:
            Path(output).touch()
        return status == 0

    def _task(self, rule: str, wildcards: Any) -> Task:
        return self.plan.tasks[marker(rule, *wildcards)]

    def _in_work(self, markers: list[str]) -> list[str]:
        return [f"{self.plan.work}/{name}" for name in markers]


@cache
def _one_thread_for_each_job() -> None:
    """Jobs share this process, so each must keep to one core."""
    import scipy.linalg  # noqa: F401  (its BLAS must be loaded to be limited)
    from threadpoolctl import threadpool_limits

    threadpool_limits(1)
