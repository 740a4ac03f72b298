"""Submits the workflow itself to Slurm, after doing here whatever needs the network."""

import os
import sys
from pathlib import Path

from beliefprobe.cli.workflow import planned, read_profile
from beliefprobe.core.errors import InputError
from beliefprobe.engine.site import read_site
from beliefprobe.study.start import prepare
from snakemake_executor_plugin_beliefprobe_slurm.client import Slurm, SlurmError
from snakemake_executor_plugin_beliefprobe_slurm.options import sbatch_options


def submit_study(configfile: Path, overrides: list[str], profile: Path, others: list[str]) -> None:
    """Checks and downloads the study here, and then submits its run to Slurm."""
    prepare(planned(configfile, overrides, profile))
    site = read_site(read_profile(profile)["default-resources"])
    study = ["--configfile", str(configfile), *(["--config", *overrides] if overrides else [])]
    variables = {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "BELIEFPROBE_PROFILE": str(profile),
    }
    arguments = [*sbatch_options(site), str(profile / "submit.sh"), *others, *study]
    try:
        job = Slurm(site.get("clusters")).submit(arguments, variables)
    except SlurmError as error:
        raise InputError(
            f"Slurm refused the job: {error}. Check {profile / 'config.yaml'}."
        ) from None
    print(f"Submitted batch job {job}")
