"""`--sdm conda` and `--sdm apptainer`."""

import sys

import yaml
from studies import REPOSITORY

from beliefprobe.engine.graph import Resources
from beliefprobe.engine.keys import PACKAGE
from beliefprobe.engine.launch import start_anew
from beliefprobe.engine.machine import Machine


def test_the_jobs_environment_has_the_tested_versions():
    pins = yaml.safe_load((REPOSITORY / "envs/jobs.yaml").read_text())["dependencies"][-1]["pip"]
    assert set(pins) <= set((REPOSITORY / "envs/requirements.txt").read_text().splitlines())
    assert any(pin.startswith("torch==") for pin in pins)


def test_a_job_runs_the_environments_python_on_this_very_package(tmp_path):
    """The stand-in for the environment's Python sees no installed package."""
    (python := tmp_path / "env/bin/python").parent.mkdir(parents=True)
    program = "import beliefprobe, os; print(os.path.realpath(beliefprobe.__path__[0]))"
    python.write_text(f'#!/bin/sh\n{sys.executable} -S -c "{program}" > {tmp_path}/found\n')
    python.chmod(0o755)
    assert start_anew((), tmp_path, Machine(), Resources(), str(tmp_path / "env")) == 0
    assert (tmp_path / "found").read_text().strip() == str(PACKAGE.resolve())


def test_apptainer_is_refused(finished):
    output = finished.run("-n", "--sdm", "apptainer", succeeds=False)
    assert "`--sdm apptainer` is not supported" in output
