"""The Snakefile's view of a plan: patterns, inputs, resources, and how a job is launched."""

import os
import re
import sys
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from beliefprobe.core.atomic import link
from beliefprobe.core.errors import InputError, as_message
from beliefprobe.engine.audit import Audit, with_dependents
from beliefprobe.engine.forcing import forced_stages
from beliefprobe.engine.graph import Plan, Task, marker
from beliefprobe.engine.job import is_up_to_date, log_history, run_job
from beliefprobe.engine.launch import forked, start_anew
from beliefprobe.engine.ledger import PROVENANCE, Ledger
from beliefprobe.engine.machine import Machine, machine_of
from beliefprobe.engine.outdated import NOTICE, settle
from beliefprobe.engine.publish import is_current, publish
from beliefprobe.engine.requests import requests
from beliefprobe.engine.rules import NamedInput, check_rules
from beliefprobe.engine.studies import StudyName

PLAN_VARIABLE = "BELIEFPROBE_PLAN"
REPORTED = ("tables/", "report.html")


class Session:
    """Answers the rules' questions from the plan, and runs their jobs."""

    def __init__(self, workflow: Any, config: Mapping[str, Any]) -> None:
        self.workflow = workflow
        self.wildcards: dict[str, tuple[str, ...]] = {}
        self.is_main = workflow.is_main_process
        if self.is_main:
            # Imported here, as each cluster job parses the Snakefile too and needs neither.
            from beliefprobe.study.config import read_study
            from beliefprobe.study.plan import plan_study

            with as_message():
                _check_deployment(workflow)
                self.study = plan_study(read_study(config), machine_of(workflow))
            self.plan = self.study.plan
        else:
            self.plan = Plan.load(Path(os.environ[PLAN_VARIABLE]))
        self.machine = Machine(**self.plan.machine)
        self._stages = {
            task.stage.partition("/")[2]: task.stage for task in self.plan.tasks.values()
        }

    def check_rules(self) -> None:
        """Holds the rules to the plan, once all of them are parsed."""
        if self.is_main:
            check_rules(self.plan, self.workflow)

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
        """Checks the input, discards stale work and saves the plan, before the first job."""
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
        stages = {self._task(job.wildcards).stage for job in jobs}
        read = {stage for reader in stages for stage in plan.stages[reader]["inputs"]}
        return stages | read - {task.stage for task in plan.tasks.values()}

    def end(self, status: str) -> None:
        """Records how the run went, and says where the report is."""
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
        """Returns a pattern for the paths that `snakemake --report` shows, or for the rest."""
        paths = (path for path in self.plan.published if path.startswith(REPORTED) == reported)
        return "|".join(map(re.escape, paths))

    def marker(self, rule: str, *wildcards: str) -> str:
        """Returns the pattern of a rule's output, which lies in the folder of the job's results."""
        self.wildcards[rule] = wildcards
        return str(self.plan.work / marker(f"{rule}/{{key}}", *(f"{{{w}}}" for w in wildcards)))

    def log(self, rule: str, *wildcards: str) -> str:
        """Returns the pattern of a rule's log."""
        return self.public(
            "/".join(["logs", rule, *(f"{{{w}}}" for w in wildcards)]) + ".{key}.log"
        )

    def public(self, path: str) -> str:
        """Returns a path under `results`."""
        return str(Path(self.plan.results) / path)

    def target(self, name: str) -> list[str]:
        """Returns the published files that a target asks for."""
        return [self.public(path) for path in self.plan.targets[name]]

    def reads(self, **made_by: str | list[str]) -> dict[str, Callable[[Any], list[str]]]:
        """Returns a rule's inputs, from each one's name and the rules that may have made it."""
        return {
            name: NamedInput(
                name, [rules] if isinstance(rules, str) else rules, self._after
            ).function()
            for name, rules in made_by.items()
        }

    def threads(self, wildcards: Any) -> int:
        """Returns a job's threads."""
        return self._task(wildcards).resources.threads

    def resources(self) -> dict[str, Callable[..., Any]]:
        """Returns a rule's `resources`, which follow each job's."""
        return requests(self.machine, lambda wildcards: self._task(wildcards).resources)

    def _after(self, name: str, wildcards: Any) -> list[str]:
        if self.is_main and (output := self._marker(wildcards)) in self.audit.due:
            self._schedule(str(self.plan.work / output))
        return self._in_work(self._task(wildcards).after.get(name, []))

    def sources(self, wildcards: Any) -> list[str]:
        """Returns the markers that a published file waits for."""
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
        """Copies a result to its fixed path, and logs where from."""
        publish(self.plan, path)
        Path(log).write_text(f"From {self.plan.work / self.plan.published[path][0]}\n")

    def run(self, wildcards: Any, threads: int, log: str, conda_env: str | None) -> bool:
        """Runs a job, and returns whether it succeeded. If not, it has said why."""
        task, work = self._task(wildcards), self.plan.work
        label = " ".join([task.rule, *(name for key, name in wildcards.items() if key != "key")])
        arguments = (work, task.stage, task.part, threads, label, Path(log))
        if is_up_to_date(work, task.stage, task.part):
            status = 0
            if (history := log_history(work, task.stage, task.part)).exists():
                link(history, Path(log))
        elif not task.resources.own_process:
            _one_thread_for_each_job()
            status = run_job(*arguments)
        elif self.is_main and not (self.machine.gpus or conda_env):
            status = forked(run_job, *arguments, threads=threads)
        else:
            resources = replace(task.resources, threads=threads)
            status = start_anew(arguments, work, self.machine, resources, conda_env)
        if status == 0:
            (work / self._marker(wildcards)).touch()
        return status == 0

    def _marker(self, wildcards: Any) -> str:
        key, *names = wildcards
        return marker(self._stages[key], *names)

    def _task(self, wildcards: Any) -> Task:
        return self.plan.tasks[self._marker(wildcards)]

    def _in_work(self, markers: list[str]) -> list[str]:
        return [f"{self.plan.work}/{name}" for name in markers]


def _check_deployment(workflow: Any) -> None:
    if any(method.name == "APPTAINER" for method in workflow.deployment_settings.deployment_method):
        raise InputError(
            "`--sdm apptainer` is not supported, as beliefprobe has no container image. Use "
            "`--sdm conda`, or start beliefprobe itself inside your container."
        )


@cache
def _one_thread_for_each_job() -> None:
    """Jobs share this process, so each must keep to one core."""
    import scipy.linalg  # noqa: F401  (its BLAS must be loaded to be limited)
    from threadpoolctl import threadpool_limits

    threadpool_limits(1)
