"""The ways to start a study on Slurm. Each finishes a study that lacks one cluster job."""

import shutil
import sys

import pytest
import slurm
from studies import Study

RELEASED_PROFILE = """
default-resources: {gpu_type: any, gpu_count: 3, gpu_memory_gb: 48}
cores: 4
executor: slurm
jobs: 50
local-cores: 2
slurm-status-command: squeue
slurm-init-seconds-before-status-checks: 3
"""


@pytest.fixture
def study(finished, tmp_path):
    """A folder made by `init`, into which the finished study is moved."""
    Study(tmp_path).command("init", "study")
    study = Study(shutil.copytree(finished.folder, tmp_path / "study", dirs_exist_ok=True))
    work = study.results / ".work"
    for folder in (next(work.glob("controls/*")), work / "compare", work / "tables"):
        shutil.rmtree(folder)
    shutil.rmtree(study.results / "tables")
    return study


def test_plain_snakemake_runs_a_released_profile_in_a_folder_made_by_init(study, finished):
    (study.folder / "profiles/slurm/config.yaml").write_text(RELEASED_PROFILE)
    shutil.rmtree(study.results / ".work/figures")
    # Snakemake's own executor drops SLURM_CONF, so it needs a cluster that does without.
    with slurm.running(in_etc=True) as cluster:
        snakemake = [sys.executable, "-m", "snakemake", "--profile", "profiles/slurm"]
        output = study.call(*cluster.inside, *snakemake)
        assert len(cluster.requests()) == 1
    assert "workflow specific profile profiles/default" in output
    assert study.tables() == finished.tables()


def test_the_workflow_submits_itself_and_outlives_its_time_limit(cluster, study, finished):
    site = {"max_hours": 2, "slurm_account": "lab", "qos": "short"}
    cluster.write_profile(study.folder, site, **{"set-resources": {"controls": {"runtime": 30}}})
    pause = {"/controls/\\w+/finished": "touch paused; until [ -e go ]; do sleep 0.2; done"}
    driver = study.command("submit", before=cluster.inside, faults=pause).split()[-1]
    slurm.wait_until((study.folder / "paused").exists)

    # What Slurm sends a minute before the limit.
    cluster.call("scancel", "--batch", "--signal=USR1", driver)
    slurm.wait_until(lambda: cluster.queue("--states=PENDING") == [driver])
    cluster.call("scontrol", "update", f"JobId={driver}", "StartTime=now+3")
    log = study.folder / f"slurm-{driver}.out"
    slurm.wait_until(lambda: log.read_text().count("is Slurm job") == 2)
    (study.folder / "go").touch()
    slurm.wait_until(lambda: not cluster.queue(), 300)

    assert study.tables() == finished.tables()
    own, controls = cluster.requests()
    assert own == slurm.Request("beliefprobe", "cpu", "lab", "short", "", 120)
    assert controls.name.startswith("controls")
