"""The packaged workflow: where it is, how it is launched, and its plan outside Snakemake."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import yaml

from beliefprobe.core.atomic import copy
from beliefprobe.core.errors import InputError
from beliefprobe.core.home import HOME

if TYPE_CHECKING:
    from beliefprobe.study.plan import PlannedStudy

CONFIG = "config/config.yaml"
PROFILES = [
    "profiles/default/config.yaml",
    "profiles/slurm/config.yaml",
    "profiles/slurm/submit.sh",
]


def write_study_folder(folder: Path, starter: str | None = None) -> None:
    """Writes a config, a Snakefile and the profiles into a folder that has none."""
    originals = {CONFIG: starter or CONFIG, "Snakefile": "workflow/study.smk"}
    originals |= {name: name for name in PROFILES}
    for name in originals:
        if (folder / name).exists():
            raise InputError(f"{folder / name} exists already. Choose a new folder.")
    for name, original in originals.items():
        copy(HOME / original, folder / name)
    print(f"Edit {folder / CONFIG}, then run `beliefprobe run -c all` in {folder}.")


def snakemake_command(arguments: Sequence[str | Path]) -> list[str]:
    """Returns the command that runs the packaged workflow."""
    packaged = [
        "--snakefile",
        HOME / "Snakefile",
        "--workflow-profile",
        HOME / "profiles" / "default",
    ]
    # Last, as several of Snakemake's options would swallow a target that followed them.
    return [sys.executable, "-P", "-m", "snakemake", *map(str, [*arguments, *packaged])]


def become_snakemake(arguments: Sequence[str]) -> None:
    """Replaces this process with a run of the packaged workflow."""
    os.execv(sys.executable, snakemake_command(arguments))


def read_yaml(path: Path) -> dict[str, Any]:
    """Reads a file of keys and their values."""
    if not path.is_file():
        raise InputError(f"{path}: no such file. `beliefprobe init DIR` writes a study folder.")
    try:
        with path.open("rb") as file:
            content = yaml.safe_load(file)
    except yaml.YAMLError as error:
        raise InputError(f"{path} is not valid YAML: {error}") from error
    if not isinstance(content, dict):
        raise InputError(f"{path} should hold keys and their values.")
    return content


def read_profile(profile: Path) -> dict[str, Any]:
    """Returns a profile's options, with its `default-resources` as a mapping."""
    from beliefprobe.engine.site import check_executor

    options = read_yaml(profile / "config.yaml")
    resources = options.get("default-resources") or {}
    if isinstance(resources, list):
        resources = dict(entry.partition("=")[::2] for entry in resources)
    check_executor(options.get("executor"), resources)
    return options | {"default-resources": resources}


def planned(configfile: Path, overrides: list[str], profile: Path | None = None) -> "PlannedStudy":
    """Plans a study outside Snakemake, for this machine or for a profile."""
    from snakemake.cli import parse_config
    from snakemake.utils import update_config

    from beliefprobe.engine.machine import find_machine
    from beliefprobe.study.config import read_study
    from beliefprobe.study.plan import plan_study

    config = read_yaml(configfile)
    try:
        update_config(config, parse_config(overrides))
    except ValueError as error:
        raise InputError(f"--config: {error}") from error
    options = read_profile(profile) if profile else {}
    machine = find_machine(
        options.get("cores", os.cpu_count() or 1), options.get("default-resources", {})
    )
    return plan_study(read_study(config), machine)
