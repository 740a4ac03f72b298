import errno
import fcntl
import os
import re
import shutil
from types import SimpleNamespace
from unittest.mock import Mock

import pytest
import standin_gpus

from beliefprobe.config.grader import GraderSettings
from beliefprobe.core.errors import InputError
from beliefprobe.core.gpus import GPUS_VARIABLE
from beliefprobe.doctor import folder, gpu_checks
from beliefprobe.doctor.checkup import Checkup, ModelToLoad, examine_sandboxes
from beliefprobe.doctor.nodes import Node, examine_nodes
from snakemake_executor_plugin_beliefprobe_slurm.client import Slurm
from snakemake_executor_plugin_beliefprobe_slurm.submissions import Queue


def verdicts(output):
    return re.findall(r"^  (ok|FAIL) +([^:]+):", output, re.M)


@pytest.fixture
def study(finished, tmp_path):
    return finished.copy(tmp_path / "study")


def test_a_sound_machine_passes(study):
    output = study.command("doctor", environment={"CUDA_VISIBLE_DEVICES": ""})
    checks = ["packages", "disk", "driver", "lock", "sandbox", "model tiny", "path of tiny"]
    assert verdicts(output) == [("ok", check) for check in checks]
    assert "takes the fast path" in output
    assert not list((study.results / ".work/doctor").iterdir())


def test_nodes_are_checked_on_as_many_cards_as_the_model_needs(cluster, study):
    weights_gb = (study.folder / "model/model.safetensors").stat().st_size / 2**30
    cluster.write_profile(study.folder, {"gpu_memory_gb": weights_gb, "max_hours": 48})
    output = study.command(
        *("doctor", "--profile", "profiles/slurm"),
        before=cluster.inside,
        environment=standin_gpus.environment(),
        succeeds=False,
    )
    # The partitions allow a day.
    both = [("FAIL", "limits"), ("ok", "shared folder"), ("ok", "lock")]
    on_cards = ["driver", "card 0", "card 1", "model tiny", "path of tiny"]
    assert verdicts(output.partition("A CPU node")[2]) == [
        *(*both, ("ok", "sandbox")),
        *(*both, *(("ok", check) for check in on_cards)),
    ]
    assert "agrees with transformers on a random miniature and the model itself on cuda" in output
    assert "Error: 2 check(s) failed." in output
    asked = [(r.partition, r.gres) for r in cluster.requests() if r.name.startswith("doctor")]
    assert asked == [("cpu", ""), ("gpu", "gpu:a6000:2")]


def test_jobs_that_never_start_or_cannot_write_are_failures(cluster, tmp_path):
    class Inside(Slurm):
        def _call(self, command, *others):
            return super()._call([*cluster.inside, *command], *others)

    checkup = Checkup(work=tmp_path)
    unshared = "--output=/no/such/folder/log"
    nodes = [
        Node("held", checkup, {"slurm_extra": "--hold"}),
        Node("refused", checkup, {"slurm_partition": "absent"}),
        Node("unshared", checkup, {"slurm_extra": unshared}),
    ]
    found = examine_nodes(nodes, Queue(Inside(), print, 0), tmp_path, wait_minutes=0.1)

    last = {name: findings[-1] for name, findings in found.items()}
    assert not any(finding.passed for finding in last.values())
    assert "still PENDING (JobHeldUser)" in last["held"].text
    assert "invalid partition" in last["refused"].text
    assert "a file system that the nodes share" in last["unshared"].text
    assert not cluster.queue("--states=PENDING")


def test_a_torch_that_cannot_use_the_cards_and_a_missing_model_are_named(tmp_path, monkeypatch):
    monkeypatch.setenv(GPUS_VARIABLE, "99")
    (note := tmp_path / "model/abc/location.json").parent.mkdir(parents=True)
    note.write_text('{"folder": "/home/login-only/model", "fingerprint": null}')
    model = ModelToLoad(name="big", identity="abc", dtype="float32", gpus=99, fast_path=True)
    with folder.locked(tmp_path):
        _, driver, files = Checkup(work=tmp_path, gpus=99, models=[model]).findings(tmp_path)
    assert (driver.passed, files.passed) == (False, False)
    assert re.search(r"given 99 GPU.*[Ii]nstall", driver.text)
    assert "share HF_HOME" in files.text


def test_a_smaller_card_than_the_profiles_and_an_xgboost_on_the_cpu_fail():
    with standin_gpus.gpus(1), pytest.raises(InputError, match="the profile says 4800"):
        gpu_checks.check_card(0, 4800, ["float32"])
    if not shutil.which("nvidia-smi"):
        with pytest.warns(match="GPU"), pytest.raises(InputError, match="cannot use the GPU"):
            gpu_checks.check_xgboost()


def test_a_driver_that_does_not_answer_fails(tmp_path, monkeypatch):
    (tool := tmp_path / "nvidia-smi").write_text("#!/bin/sh\necho version mismatch; exit 18")
    tool.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    with pytest.raises(InputError, match="no working driver"):
        gpu_checks.check_no_gpu_is_missed()


def test_two_nccl_packages_fail_only_beside_a_cuda_build_of_torch():
    both = ["nvidia-nccl-cu12", "nvidia_nccl_cu13"]
    assert gpu_checks.check_nccl(both)
    with pytest.raises(InputError, match="nvidia-nccl-cu12 and nvidia-nccl-cu13"):
        gpu_checks.check_nccl([*both, "nvidia-cudnn-cu13"])


def test_a_missing_sandbox_fails_only_a_study_that_grades_code(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    (needed,), (spare,) = examine_sandboxes([GraderSettings(name="code")]), examine_sandboxes([])
    assert (needed.passed, spare.passed) == (False, True)
    assert "Install bubblewrap" in needed.text


def test_a_lock_that_does_not_hold_fails_and_none_at_all_passes(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="does not reach other hosts"):
        folder.check_lock(tmp_path)
    monkeypatch.setattr(fcntl, "flock", Mock(side_effect=OSError(errno.ENOSYS, "Not implemented")))
    with folder.locked(tmp_path):
        assert "a lease file" in folder.check_lock(tmp_path)


def test_without_hard_links_activations_need_twice_the_space(tmp_path, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=3e9))
    with folder.locked(tmp_path):
        assert "Hard links work" in folder.check_space(tmp_path, 2 * 10**9)
        monkeypatch.setattr(os, "link", Mock(side_effect=PermissionError))
        with pytest.raises(InputError, match=r"3\.0 GB are free.* 4\.0 GB"):
            folder.check_space(tmp_path, 2 * 10**9)
