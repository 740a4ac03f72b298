import shutil
import tempfile
from pathlib import Path

import pytest
import slurm
from studies import REPOSITORY, Study, require_tool

QUICK_POLLS = ["--slurm-init-seconds-before-status-checks", "3", "--latency-wait", "5"]
# Each of a data set's three shards notes its GPU, then waits there until all three have.
MEET = (
    "echo $CUDA_VISIBLE_DEVICES >> held.txt; for i in $(seq 240); do "
    "[ $(wc -l < held.txt) -ge 3 ] && echo met >> met.txt && break; sleep 0.5; done"
)
# The job waits for this shell, which must outlive the signal or the job could finish first.
CANCEL = "trap '' TERM; scancel $SLURM_JOB_ID; sleep 3; kill -9 $PPID"


@pytest.fixture(scope="module")
def inside():
    require_tool(slurm.available(), "needs root and Slurm: run .ci/system-packages")
    # A short path, as a socket's name is limited.
    with tempfile.TemporaryDirectory() as home, slurm.cluster(Path(home)) as words:
        yield words


def test_slurm_gives_the_local_tables_despite_a_cancelled_job_and_a_failed_probe(
    inside, finished, tmp_path
):
    study = Study.create(tmp_path / "study")
    shutil.copytree(REPOSITORY / "profiles/slurm", study.folder / "profiles/slurm")
    faults = {
        **{rf"/extract/\w+/draft/blocks/{block}": MEET for block in range(3)},
        r"/generate/\w+/1\.parquet": CANCEL,
        r"/probe/\w+/2\.npz": "sleep 8; kill -9 $PPID",
    }
    output = study.run("--profile", "profiles/slurm", *QUICK_POLLS, before=inside, faults=faults)

    assert (study.results / "report.html").exists()
    assert study.tables() == finished.tables()
    assert sorted((study.folder / "held.txt").read_text().split()) == ["0", "1", "2"]
    assert (study.folder / "met.txt").read_text().split() == ["met"] * 3
    assert "CANCELLED" in output
    assert study.logs("generate").count("Started") == 4
    # Four probe jobs, of which only the killed one started twice.
    assert study.logs("probe").count("Started") == 5
    assert study.logs("probe").count("Finished") == 4


def test_the_workflow_submits_itself(inside, finished, tmp_path):
    study = finished.copy(tmp_path / "study")
    shutil.copytree(REPOSITORY / "profiles/slurm", study.folder / "profiles/slurm")
    profile = study.folder / "profiles/slurm/config.yaml"
    profile.write_text(
        profile.read_text().replace("# slurm_partition: gpu", "slurm_partition: main")
    )
    shutil.rmtree(next(study.results.glob(".work/controls/*")))
    shutil.rmtree(study.results / ".work/compare")
    shutil.rmtree(study.results / ".work/tables")
    shutil.rmtree(study.results / "tables")
    assert "Submitted batch job" in study.command("submit", *QUICK_POLLS, before=inside)
    slurm.wait_until(lambda: not study.call(*inside, "squeue", "--noheader").strip(), 300)
    assert study.tables() == finished.tables()
