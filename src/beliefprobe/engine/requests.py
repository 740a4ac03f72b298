"""What each job asks of the scheduler, as Snakemake resources."""

from collections.abc import Callable
from typing import Any

from beliefprobe.engine.graph import Resources
from beliefprobe.engine.machine import Machine


def requests(
    machine: Machine, resources: Callable[[Any], Resources]
) -> dict[str, Callable[..., Any]]:
    """Returns a rule's `resources`, from a function that gives a job's by its wildcards."""
    return {
        "mem_mb": lambda wildcards, attempt: resources(wildcards).mem_mb * (attempt + 1) // 2,
        "runtime": lambda wildcards, attempt: resources(wildcards).minutes * attempt,
        # As text, since Snakemake adds up the numbers of a group's members.
        "gres": lambda wildcards: machine.gres(resources(wildcards).gpus) or None,
    }
