"""Submits the workflow itself to Slurm, after doing here whatever needs the network."""

import os
import subprocess
import sys
from pathlib import Path

from beliefprobe.cli.workflow import planned, read_yaml
from beliefprobe.errors import InputError
from beliefprobe.plan.start import prepare

SBATCH_OPTIONS = {"slurm_partition": "--partition", "slurm_account": "--account"}


def submit_study(configfile: Path, overrides: list[str], profile: Path, others: list[str]) -> None:
    prepare(planned(configfile, overrides, profile))
    site = read_yaml(profile / "config.yaml").get("default-resources", {})
    place = [f"{option}={site[key]}" for key, option in SBATCH_OPTIONS.items() if key in site]
    study = ["--configfile", str(configfile), *(["--config", *overrides] if overrides else [])]
    environment = os.environ | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "BELIEFPROBE_PROFILE": str(profile),
    }
    command = ["sbatch", *place, str(profile / "submit.sh"), *others, *study]
    if subprocess.run(command, env=environment).returncode:
        raise InputError(f"Slurm refused the job. Check {profile / 'config.yaml'}.")
