import standin_gpus
from studies import Study

# Each of a data set's three shards notes its GPU, then waits there until all three have.
MEET = (
    "echo $CUDA_VISIBLE_DEVICES >> held.txt; for i in $(seq 240); do "
    "[ $(wc -l < held.txt) -ge 3 ] && echo met >> met.txt && break; sleep 0.5; done"
)
# The job waits for this shell, which must outlive the signal or the job could finish first.
CANCEL = "trap '' TERM; scancel $SLURM_JOB_ID; sleep 3; kill -9 $PPID"


def test_slurm_gives_the_local_tables_despite_a_cancelled_job_and_a_failed_probe(
    cluster, finished, tmp_path
):
    study = Study.create(tmp_path / "study")
    cluster.write_profile(study.folder)
    faults = {
        **{rf"/extract/\w+/draft/blocks/{block}": MEET for block in range(3)},
        r"/generate/\w+/1\.parquet": CANCEL,
        r"/probe/\w+/2\.npz": "sleep 8; kill -9 $PPID",
    }
    output = study.run(
        "--profile",
        "profiles/slurm",
        before=cluster.inside,
        faults=faults,
        environment=standin_gpus.environment(),
    )

    assert (study.results / "report.html").exists()
    assert study.tables() == finished.tables()
    assert sorted((study.folder / "held.txt").read_text().split()) == ["0", "1", "2"]
    assert (study.folder / "met.txt").read_text().split() == ["met"] * 3
    assert "CANCELLED" in output
    assert study.logs("generate").count("Started") == 4
    # Four probe jobs, of which only the killed one started twice.
    assert study.logs("probe").count("Started") == 5
    assert study.logs("probe").count("Finished") == 4
