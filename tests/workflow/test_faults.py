import shutil
import subprocess

import pytest
import zarr
from studies import CONFIG, GRADER, Study, job_counts, require_tool

from beliefprobe.core.atomic import read_json

KILL = "kill -9 0"


def test_kills_and_a_full_disk_lose_no_finished_work(finished, tmp_path):
    study = Study.create(tmp_path / "study")
    study.results.mkdir()
    mounted = subprocess.run(["mount", "-t", "tmpfs", "-o", "size=64m", "none", study.results])
    require_tool(mounted.returncode == 0, "a disk to fill needs root")
    fill = f"cat /dev/zero > {study.results}/filler"
    try:
        for faults in [
            {r"/generate/\w+/1\.parquet": KILL},
            {r"/draft/response_mean/c/1/1/0": KILL},
            {r"/draft/blocks/1": fill},
            {r"/probe/\w+/2\.npz": KILL},
        ]:
            output = study.run(faults=faults, succeeds=False)
            if fill in faults.values():
                assert "No space left" in output
                (study.results / "filler").unlink()
            for draft in study.results.glob(".work/extract/*/draft"):
                with pytest.raises(FileNotFoundError):
                    zarr.open_group(draft, mode="r")
            assert not (study.results / "report.html").exists()
        study.run()
        assert study.tables() == finished.tables()
        assert study.logs("generate").count("Saved block 0") == 1
        assert study.logs("extract").count("Saved block 0") == 2
    finally:
        subprocess.run(["umount", "--lazy", study.results])


def test_a_stale_result_is_never_served(finished, tmp_path):
    study = finished.copy(tmp_path / "study")
    config, first = study.folder / "config/config.yaml", finished.tables()
    shutil.copy(config, study.folder / "first.yaml")
    (study.results / "figures/notes.txt").write_text("mine")
    only_claims = {"claims": CONFIG["datasets"]["claims"]}

    # The second study is edited back into the first while its jobs run.
    study.configure(datasets=only_claims, probes={"logistic": {"C": 1e-6}})
    shutil.rmtree(study.folder / ".snakemake")
    output = study.run(faults={r"/plan/\w+/plan\.json": f"cp first.yaml {config}"})
    assert config.read_text() == (study.folder / "first.yaml").read_text()
    assert not job_counts(output).keys() & {"extract", "examples", "controls"}
    assert set(study.table("choices").setting) == {'{"C": 1e-06}'}
    assert not (study.results / "tiny/sums").exists()

    shutil.rmtree(study.folder / ".snakemake")
    assert job_counts(study.run()).keys() == {"publish", "present", "all"}
    assert study.tables() == first
    assert (study.results / "figures/notes.txt").read_text() == "mine"

    probe_folders = len(list(study.results.glob(".work/probe/*")))
    assert "Would delete" in study.command("prune", "--dry-run")
    study.command("prune")
    assert len(list(study.results.glob(".work/probe/*"))) == probe_folders - 1
    shutil.rmtree(study.results / "tables")
    assert job_counts(study.run()).keys() == {"present", "all"}
    assert study.tables() == first


def test_going_back_and_forth_between_finished_configs_serves_each_ones_tables(finished, tmp_path):
    study = finished.copy(tmp_path / "study")
    for strength in (1e-6, 1e-5, 1e-6, 1e-5):
        study.configure(probes={"logistic": {"C": strength}})
        study.run("results/tables/choices.csv")
        assert set(study.table("choices").setting) == {f'{{"C": {strength}}}'}


def test_forced_work_is_computed_again_although_the_run_fails_and_a_plain_one_follows(tmp_path):
    """The grader reads a file that no key can know of, as a judge behind an API would."""
    only_sums = {"sums": CONFIG["datasets"]["sums"]}
    study = Study.create(tmp_path, datasets=only_sums, layers=[2])
    grader = GRADER.replace("== 0", f"== int(open('{tmp_path}/parity').read())")
    (tmp_path / "grader.py").write_text(grader)
    (tmp_path / "parity").write_text("0")
    study.run()
    before = study.table("datasets").iloc[0]
    assert before.correct != before.wrong

    def files():
        return {path: path.stat().st_mtime_ns for path in study.results.rglob("*")}

    untouched = files()
    assert "extract" in job_counts(study.run("--dry-run", "--forceall"))
    assert files() == untouched

    (tmp_path / "parity").write_text("1")
    faults = {r"/generate/\w+/1\.parquet": "kill -9 $PPID"}
    output = study.run("--forcerun", "generate", faults=faults, succeeds=False)
    assert "Outdated results" in output
    assert "This report is outdated" in (study.results / "report.html").read_text()
    assert study.table("datasets").iloc[0].correct == before.correct
    assert read_json(study.results / "provenance.json")["status"] == "failed"

    study.run()
    assert study.table("datasets").iloc[0].correct == before.wrong
    log = study.logs("generate")
    assert (log.count("Started"), log.count("Saved block")) == (2, 3)
    assert log.count("3 of 3 blocks to do") == 1
    assert "outdated" not in (study.results / "report.html").read_text()
    assert not (study.results / "OUTDATED.txt").exists()

    # A published file is made again, and the record lists the jobs of earlier runs.
    table = study.results / "tables/probes.csv"
    content = table.read_text()
    table.write_text(content[:50])
    (study.results / "provenance.json").unlink()
    assert job_counts(study.run()).keys() == {"present", "all"}
    assert table.read_text() == content
    jobs = read_json(study.results / "provenance.json")["jobs"]
    (job,) = (job for job in jobs if job["rule"] == "generate")
    wanted = {"model": "tiny", "dataset": "sums", "shard": "1of1", "status": "finished"}
    assert wanted.items() <= job.items()
    assert "path" in job
