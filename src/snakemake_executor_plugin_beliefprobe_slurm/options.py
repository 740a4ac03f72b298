"""Turns a job's Snakemake resources into options for sbatch."""

import shlex
from collections.abc import Mapping
from typing import Any

# Each option's resource, and the resource that takes its place in a job with GPUs.
PLACEMENT = {
    "--partition": ("slurm_partition", "gpu_partition"),
    "--account": ("slurm_account", "gpu_account"),
    "--qos": ("qos", "gpu_qos"),
    "--constraint": ("constraint", "gpu_constraint"),
}
SITE_KEYS = [
    *(key for keys in PLACEMENT.values() for key in keys),
    *("max_hours", "clusters", "slurm_extra"),
]


def sbatch_options(resources: Mapping[str, Any]) -> list[str]:
    """Returns the options for one task on one node. What is not given is left to Slurm."""
    on_gpu = bool(resources.get("gres"))
    values = {
        option: (on_gpu and resources.get(gpu_key)) or resources.get(key)
        for option, (key, gpu_key) in PLACEMENT.items()
    }
    values |= {
        "--nodes": 1,
        "--ntasks": 1,
        "--cpus-per-task": resources.get("_cores"),
        "--gres": resources.get("gres"),
        "--time": granted_minutes(resources),
    }
    if resources.get("mem_mb_per_cpu"):
        values["--mem-per-cpu"] = resources["mem_mb_per_cpu"]
    else:
        values["--mem"] = resources.get("mem_mb")
    options = [f"{option}={value}" for option, value in values.items() if value]
    return options + shlex.split(resources.get("slurm_extra") or "")


def granted_minutes(resources: Mapping[str, Any]) -> int | None:
    """Returns the job's `runtime`, or `max_hours` if that is shorter or there is no `runtime`."""
    hours = resources.get("max_hours")
    longest = max(1, int(60 * float(hours))) if hours else None
    return min(filter(None, [resources.get("runtime"), longest]), default=None)
