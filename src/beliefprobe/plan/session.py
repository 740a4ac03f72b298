"""The Snakefile's view of a plan: patterns, inputs, resources, and how a job is launched."""

import os
import re
import time
from collections.abc import Callable, Mapping, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from beliefprobe.atomic import link, write_json
from beliefprobe.errors import as_message
from beliefprobe.plan.graph import Plan, Task, marker
from beliefprobe.plan.launch import forked, start_anew
from beliefprobe.plan.machine import Machine, machine_of
from beliefprobe.plan.publish import is_current, publish
from beliefprobe.plan.requests import requests
from beliefprobe.stages.job import is_finished, log_history, run_job

PLAN_VARIABLE = "BELIEFPROBE_PLAN"
REPORTED = ("tables/", "report.html")


class Session:
    def __init__(self, workflow: Any, config: Mapping[str, Any]) -> None:
        self.adapter = Path(workflow.basedir, "workflow", "scripts", "job.py")
        self.is_main = workflow.is_main_process
        if self.is_main:
            # Imported here, as each cluster job parses the Snakefile twice and needs neither.
            from beliefprobe.config.study import read_study
            from beliefprobe.plan.study import plan_study

            with as_message():
                self.study = plan_study(read_study(config), machine_of(workflow))
            self.plan = self.study.plan
        else:
            self.plan = Plan.load(Path(os.environ[PLAN_VARIABLE]))
        self.machine = Machine(**self.plan.machine)

    def start(self, config_files: Sequence[Path]) -> None:
        from beliefprobe.plan.start import start

        with as_message():
            os.environ[PLAN_VARIABLE] = str(start(self.study, config_files).resolve())

    def announce(self) -> None:
        for page in ("report.html", "probe_report.html"):
            if is_current(self.plan, page):
                print(f"Report: {Path(self.public(page)).resolve()}")

    def published_pattern(self, reported: bool) -> str:
        paths = (path for path in self.plan.published if path.startswith(REPORTED) == reported)
        return "|".join(map(re.escape, paths))

    def marker(self, rule: str, *wildcards: str) -> str:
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
        return lambda wildcards: self._in_work(self._task(rule, wildcards).after)

    def threads(self, rule: str) -> Callable[[Any], int]:
        return lambda wildcards: self._task(rule, wildcards).needs.threads

    def resources(self, rule: str) -> dict[str, Callable[..., Any]]:
        return requests(self.machine, lambda wildcards: self._task(rule, wildcards).needs)

    def sources(self, wildcards: Any) -> list[str]:
        sources = self._in_work(self.plan.published[wildcards.path][1])
        if Path(self.public(wildcards.path)).exists() and not is_current(self.plan, wildcards.path):
            sources.append(self._fresh_input)
        return sources

    @cached_property
    def _fresh_input(self) -> str:
        """Marks a file as outdated. Snakemake ignores a newer input with an old checksum."""
        write_json(path := self.plan.work / "now", time.time_ns())
        return str(path)

    def publish(self, path: str, log: str) -> None:
        publish(self.plan, path)
        Path(log).write_text(f"From {self.plan.work / self.plan.published[path][0]}\n")

    def run(self, rule: str, wildcards: Any, threads: int, log: str, output: str) -> bool:
        """Whether the job succeeded; if not, it has said why."""
        task, work = self._task(rule, wildcards), self.plan.work
        label = " ".join([rule, *(name for key, name in wildcards.items() if key != "key")])
        arguments = (work, task.stage, task.part, threads, label, Path(log))
        if is_finished(work, task.stage, task.part):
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
