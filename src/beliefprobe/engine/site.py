"""The profile's description of its cluster, which is its block of `default-resources`."""

import os
import re
from collections.abc import Mapping
from typing import Any

from beliefprobe.core.errors import InputError, as_message, suggest
from snakemake_executor_plugin_beliefprobe_slurm.options import PLACEMENT, SITE_KEYS

KEYS = ["gpu_type", "gpu_count", "gpu_memory_gb", *SITE_KEYS]
# Below 10,000, since YAML reads a time such as 12:00:00 as the number 43200.
_POSITIVE = r"(?=.*[1-9])\d{1,4}(\.\d+)?(e-\d+)?"
FORMS = {
    "gpu_type": (r"[^\s:,]+", "Slurm's name for the cards, such as a6000, or `any`"),
    "gpu_count": (r"\d+", "a whole number"),
    "gpu_memory_gb": (_POSITIVE, "one card's gigabytes, such as 48"),
    "max_hours": (_POSITIVE, "a number of hours, such as 24 or 0.5"),
}
_LOOKS_LIKE_A_KEY = re.compile(r"(gpu|slurm|max)_.*|partition|account")


def read_site(resources: Mapping[str, Any]) -> dict[str, str]:
    """Returns the keys that describe the cluster and have a value, checked, as text."""
    for key in resources:
        if key not in KEYS and _LOOKS_LIKE_A_KEY.fullmatch(key):
            raise InputError(f"The profile has an unknown key, '{key}'. {suggest(key, KEYS)}")
    site = {key: text for key in KEYS if (text := _text(resources.get(key)))}
    for key, (pattern, wanted) in FORMS.items():
        if key in site and not re.fullmatch(pattern, site[key]):
            raise InputError(f"The profile's {key} is '{site[key]}'. It should be {wanted}.")
    return site


def take_site_literally(workflow: Any) -> None:
    """Stops Snakemake from evaluating the cluster's names. Call it before any rule is defined.

    To Snakemake a default resource is Python: `any` and `all` are functions, and `2024-17` is 2007.
    It also adds up numbers over a group's members, but leaves text alone.
    """
    resources = workflow.resource_settings.default_resources or {}
    with as_message():
        site = read_site({key: resource.raw for key, resource in resources.items()})
    for key in set(KEYS) & set(resources):
        # No name has a space in it, so that is a real expression, or options that need no help.
        if " " not in site.get(key, ""):
            resources[key] = site.get(key, "")


def check_executor(executor: str | None, resources: Mapping[str, Any]) -> None:
    """Refuses keys that Snakemake's own Slurm executor would ignore."""
    ours = {"max_hours", *(gpu_key for _, gpu_key in PLACEMENT.values())}
    if executor == "slurm" and (ignored := sorted(ours & set(resources))):
        raise InputError(f"The profile's {ignored[0]} needs `executor: beliefprobe-slurm`.")


def check_workflow_executor(workflow: Any) -> None:
    """Does the same for a workflow that is about to run; until then its executor is unknown."""
    with as_message():
        resources = workflow.resource_settings.default_resources or {}
        check_executor(workflow.executor_plugin.name, resources)


def _text(value: Any) -> str:
    text = os.path.expandvars(str(value))
    if quoted := re.fullmatch(r"""(['"])([^'"]*)\1""", text):
        return quoted[2]
    return "" if text.lower() == "none" else text
