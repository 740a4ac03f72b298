"""Reads from Snakemake's `-F`, `-R` and `-f` which stages are to be computed again."""

from pathlib import Path
from typing import Any

from beliefprobe.engine.graph import Plan
from beliefprobe.engine.publish import source_stage


def forced_stages(plan: Plan, settings: Any) -> set[str]:
    """Takes Snakemake's DAG settings. A published file stands for the stage that it is copied from.

    Snakemake's own list of forced jobs will not do, as it includes those of a killed run.
    """
    if settings.forceall:
        return set(plan.specs)
    names = set(map(str, settings.forcerun))
    if settings.forcetargets:
        names |= set(map(str, settings.targets)) or {"all"}
    if not names:
        return set()
    files = {Path(name).resolve() for name in names}
    work = plan.work.resolve()
    paths = {path for path in plan.published if Path(plan.results, path).resolve() in files}
    paths.update(*(plan.targets.get(name, []) for name in names))
    return {source_stage(plan, path) for path in paths} | {
        task.stage
        for marker, task in plan.tasks.items()
        if task.rule in names or work / marker in files
    }
