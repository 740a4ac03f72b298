"""Damaged and forced work, on a finished study whose jobs run in this process."""

import errno
import fcntl
import os
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from studies import CONFIG, preflight_in_this_process

from beliefprobe.cli import prune
from beliefprobe.cli.workflow import planned
from beliefprobe.core.atomic import read_json, write_json
from beliefprobe.core.errors import InputError
from beliefprobe.core.store import NAME, Store, StoreWriter, seal
from beliefprobe.engine.audit import Audit
from beliefprobe.engine.forcing import forced_stages
from beliefprobe.engine.graph import Plan
from beliefprobe.engine.job import is_up_to_date, run_job
from beliefprobe.engine.lock import lock
from beliefprobe.engine.machine import Machine
from beliefprobe.engine.publish import is_current, publish
from beliefprobe.engine.studies import StudyName, record_use
from beliefprobe.pipeline import extract
from beliefprobe.study.config import read_study
from beliefprobe.study.plan import plan_study
from beliefprobe.study.provenance import describe_jobs
from beliefprobe.study.start import prepare

CHUNK, STORE = "response_end/c/1/1/0", f"tiny/sums/{NAME}"


@pytest.fixture
def study(finished, tmp_path, monkeypatch):
    """A copy whose published chunks are hard links to the cache, as in the original."""
    subprocess.run(["cp", "-a", finished.folder, tmp_path / "study"], check=True)
    monkeypatch.chdir(tmp_path / "study")
    with preflight_in_this_process():
        yield plan_study(read_study(CONFIG), Machine())


def folder_of(plan, rule, dataset="sums"):
    tasks = (task for marker, task in plan.tasks.items() if f"/tiny/{dataset}" in marker)
    return plan.work / next(task.stage for task in tasks if task.rule == rule)


def repair(config=CONFIG):
    """Does what a run does, and returns the rules that had to compute."""
    study = plan_study(read_study(config), Machine())
    plan, audit, computed = study.plan, Audit.of(study.plan), set()
    audit.discard(plan.specs)
    prepare(study, audit)
    for marker, task in plan.tasks.items():
        if marker in audit.due and not is_up_to_date(plan.work, task.stage, task.part):
            assert run_job(plan.work, task.stage, task.part, 1, task.rule, Path("log")) == 0
            computed.add(task.rule)
    assert not Audit.of(plan).unsettled
    return computed


def cut_short(path):
    os.truncate(path, path.stat().st_size // 2)


def overwrite(path):
    with path.open("r+b") as file:
        file.write(b"\xff" * 64)


DAMAGES = {"deleted": Path.unlink, "cut short": cut_short, "overwritten": overwrite}


def test_a_copy_with_new_times_is_whole(finished, tmp_path, monkeypatch):
    shutil.copytree(finished.folder, tmp_path / "copy", copy_function=shutil.copyfile)
    monkeypatch.chdir(tmp_path / "copy")
    with preflight_in_this_process():
        plan = plan_study(read_study(CONFIG), Machine()).plan
    assert not Audit.of(plan).due & {marker for marker in plan.tasks if "extract" in marker}
    assert all(is_current(plan, path) for path in plan.targets["all"])


def test_damage_to_any_file_of_any_stage_is_noticed(study):
    plan = study.plan
    stages = {
        task.stage for task in plan.tasks.values() if (plan.work / task.stage / "finished").exists()
    }
    before = Audit.of(plan).unsettled
    assert not stages & before
    for stage in sorted(stages):
        receipt = read_json(next((plan.work / stage / "finished").iterdir()))
        path = plan.work / stage / max(receipt["files"])
        path.rename("away")
        assert stage in Audit.of(plan).unsettled
        Path("away").rename(path)
    assert Audit.of(plan).unsettled == before


@pytest.mark.parametrize("damage", DAMAGES)
def test_a_damaged_chunk_costs_one_block_and_no_probe(damage, study, finished):
    plan = study.plan
    extracted = folder_of(plan, "extract")
    places = [extracted / "draft", folder_of(plan, "store") / NAME, Path("results", STORE)]
    # Writing to one link damages all three.
    for place in places if damage == "deleted" else places[-1:]:
        DAMAGES[damage](place / CHUNK)
    assert not is_current(plan, f"{STORE}/zarr.json")
    assert repair(CONFIG) & {"generate", "extract", "store", "probe"} == {"extract", "store"}
    assert "1 of 3 blocks to do" in (extracted / "logs/1of1.log").read_text()
    publish(plan, f"{STORE}/zarr.json")
    for place in places:
        assert (place / CHUNK).read_bytes() == (finished.results / STORE / CHUNK).read_bytes()


def test_what_follows_is_made_again_if_the_repair_differs(study, monkeypatch):
    plan, capture = study.plan, extract.capture
    (folder_of(plan, "extract") / "draft" / CHUNK).unlink()
    monkeypatch.setattr(
        extract, "capture", lambda *given: ((row, -states) for row, states in capture(*given))
    )
    fits = folder_of(plan, "probe") / "2.npz"
    before = fits.read_bytes()
    assert repair() >= {"extract", "store", "probe", "select", "tables", "report"}
    assert fits.read_bytes() != before
    assert not is_current(plan, "tables/probes.csv")


@pytest.mark.parametrize("damage", [Path.unlink, cut_short])
def test_damage_to_what_feeds_the_model_costs_no_model_time(damage, study):
    work = study.plan.work
    patterns = ["resolve/*/*", "rows/*/*.parquet", "prompts/*/*.parquet", "tokens/*/*.parquet"]
    patterns += ["model/*/*", "*/*/spec.json", "store/*/finished/*"]
    for path in [path for pattern in patterns for path in work.glob(pattern)]:
        damage(path)
    assert repair() & {"generate", "tokens", "extract", "store", "probe"} == {"tokens", "store"}


def test_work_done_in_other_shards_is_finished_and_on_record(study):
    plan = plan_study(read_study(CONFIG | {"shards": 3}), Machine()).plan
    assert not Audit.of(plan).due & {marker for marker in plan.tasks if "extract" in marker}
    plan.tasks = {marker: task for marker, task in plan.tasks.items() if task.rule == "generate"}
    (job,) = describe_jobs(plan, {"generate": ["model", "dataset", "shard"]})
    assert (job["dataset"], job["shard"], job["status"]) == ("sums", "1of1", "finished")


@pytest.mark.parametrize(
    ("options", "rules"),
    [
        ({"targets": ["results/tables/probes.csv"]}, set()),
        ({"forcerun": ["grade", "probe"]}, {"grade", "probe"}),
        ({"forcerun": ["./results/tiny/sums/examples.parquet"]}, {"examples"}),
        ({"forcetargets": True, "targets": ["results/tables/probes.csv"]}, {"tables"}),
    ],
)
def test_snakemakes_options_name_the_stages_to_compute_again(options, rules, here):
    plan = plan_study(read_study(CONFIG), Machine()).plan
    plain = {"forceall": False, "forcetargets": False, "forcerun": [], "targets": []}
    forced = forced_stages(plan, SimpleNamespace(**plain | options))
    assert {stage.split("/")[0] for stage in forced} == rules


@pytest.mark.parametrize("damage", [Path.unlink, cut_short])
def test_a_store_with_a_damaged_chunk_raises(damage, tmp_path):
    writer = StoreWriter(tmp_path / "draft", ["response_end"], [0, 2], 6, 4)
    for block in range(3):
        writer.write(block, np.ones((1, 2, 2, 4), np.float32))
    seal(tmp_path / "draft", tmp_path / NAME)
    damage(tmp_path / NAME / CHUNK)
    store = Store(tmp_path / NAME)
    assert (store.read("response_end", 0) == 1).all()
    with pytest.raises(InputError, match=CHUNK):
        store.read("response_end", 2)
    with pytest.raises(InputError, match=CHUNK):
        store.array("response_end")


def record(results, file, folder, **overrides):
    plan = Plan(str(results), kept=[f"extract/{folder}"])
    (plan.work / "extract" / folder).mkdir(parents=True)
    Path(file).touch()
    record_use(plan, StudyName.of(plan, [Path(file)], overrides), plan.work / "plan/0/plan.json")


@pytest.mark.parametrize("move", [shutil.move, shutil.copytree])
@pytest.mark.parametrize("outside", [False, True])
def test_prune_keeps_other_studies_work_after_a_move(move, outside, tmp_path, monkeypatch):
    results = tmp_path / "scratch" if outside else Path("results")
    (tmp_path / "old").mkdir()
    monkeypatch.chdir(tmp_path / "old")
    monkeypatch.setattr(prune, "lock", lambda work: None)
    record(results, "this.yaml", "last_run")
    record(results, "this.yaml", "variant", seed=1)
    record(results, "other.yaml", "other")
    record(results, "deleted.yaml", "deleted")
    Path("deleted.yaml").unlink()
    monkeypatch.chdir(move(tmp_path / "old", tmp_path / "new"))
    prune.prune_results(Plan(str(results)), Path("this.yaml"), dry_run=False)
    left = {path.name for path in results.glob(".work/extract/*")}
    assert left >= {"variant", "other"}
    assert outside or left == {"variant", "other"}


def test_prune_keeps_the_work_of_a_config_that_is_out_of_sight(here, monkeypatch):
    monkeypatch.setattr(prune, "lock", lambda work: None)
    plan = planned(Path("config/config.yaml"), []).plan
    (plan.work / "extract/other").mkdir(parents=True)
    moved = {"files": [str(here.folder / "gone/other.yaml")], "uses": ["extract/other"]}
    write_json(plan.work / "studies/0.json", moved)
    prune.prune_results(plan, Path("config/config.yaml"), dry_run=False)
    assert (plan.work / "extract/other").exists()


def test_without_flock_a_lease_keeps_runs_apart(tmp_path, monkeypatch):
    def flock(*arguments):
        raise OSError(errno.ENOSYS, os.strerror(errno.ENOSYS))

    monkeypatch.setattr(fcntl, "flock", flock)
    lock(tmp_path)
    with pytest.raises(InputError, match=f"Another run.*process {os.getpid()}"):
        lock(tmp_path)
    ended = subprocess.Popen([sys.executable, "-c", ""])
    ended.wait()
    lease = tmp_path / "lease"
    write_json(lease, read_json(lease) | {"process": ended.pid})
    lock(tmp_path)
    elsewhere = read_json(lease) | {"host": "another-node", "slurm_job": "7"}
    write_json(lease, elsewhere)
    with pytest.raises(InputError, match="another-node"):
        lock(tmp_path)
    os.utime(lease, (0, 0))
    lock(tmp_path)
    write_json(lease, elsewhere)
    monkeypatch.setenv("SLURM_JOB_ID", "7")
    monkeypatch.setenv("SLURM_RESTART_COUNT", "1")
    lock(tmp_path)
    assert read_json(lease)["restarts"] == 1
