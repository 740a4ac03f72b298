"""What the queue makes of answers that a test cluster cannot give, or only after minutes."""

import os

import pytest

from snakemake_executor_plugin_beliefprobe_slurm.client import Slurm, SlurmError
from snakemake_executor_plugin_beliefprobe_slurm.submissions import Queue, Submission

POLICY = (
    "sbatch: error: Batch job submission failed: Job violates accounting/QOS policy "
    "(job submit limit, user's size and/or time limits)"
)


class Clients:
    """Stands in for Slurm's commands: each prints a set answer, and notes how it was called."""

    def __init__(self, folder):
        self.folder = folder
        self.answer("sbatch", "You have 12 hours left\n7;north")
        self.answer("squeue", "")
        self.answer("scancel", "")

    def answer(self, command, text, fails=False):
        (self.folder / f"{command}.txt").write_text(text + "\n")
        (self.folder / command).write_text(
            '#!/bin/sh\necho "$@" >> "$0.calls"; env > "$0.env"\n'
            + ('cat "$0.txt" >&2; exit 1' if fails else 'cat "$0.txt"')
        )
        (self.folder / command).chmod(0o755)

    def calls(self, command):
        return (self.folder / f"{command}.calls").read_text().splitlines()


@pytest.fixture
def clients(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    return Clients(tmp_path)


@pytest.fixture
def queue(clients):
    return Queue(Slurm(), print, latency_seconds=0)


@pytest.fixture
def job(tmp_path):
    return Submission("fit", "true", {"runtime": 150, "max_hours": "1"}, tmp_path)


def test_a_job_that_is_gone_succeeded_only_if_it_left_its_receipt(queue, job, tmp_path):
    queue.update([job])
    assert job.id == "7"
    job.receipt.touch()
    lost = Submission("lost", "true", {}, tmp_path, id="8")
    queue.update([job, lost])
    assert (job.ended, job.failure) == (True, None)
    assert lost.failure == "Slurm job 8 has left the queue without finishing."


def test_work_longer_than_max_hours_goes_on_in_new_jobs_until_its_time_is_used(clients, queue, job):
    clients.answer("squeue", "7|TIMEOUT|cpu|TimeLimit|fit")
    for _ in range(4):
        assert not job.ended
        queue.update([job])
    times = [word for call in clients.calls("sbatch") for word in call.split() if "--time" in word]
    assert times == ["--time=60", "--time=60", "--time=30"]
    assert job.failure == "Slurm job 7 ended as TIMEOUT."


@pytest.mark.parametrize(
    ("refusal", "waits"),
    [
        (f"sbatch: error: AssocMaxSubmitJobLimit\n{POLICY}", True),
        (f"sbatch: error: QOSGrpSubmitJobsLimit\n{POLICY}", True),
        (POLICY, True),
        ("sbatch: error: Batch job submission failed: Resource temporarily unavailable", True),
        (f"sbatch: error: QOSMaxWallDurationPerJobLimit\n{POLICY}", False),
        ("sbatch: error: invalid partition specified: gpus", False),
    ],
)
def test_only_a_refusal_that_can_pass_is_waited_out(clients, queue, job, refusal, waits):
    clients.answer("sbatch", refusal, fails=True)
    queue.update([job])
    assert job.ended != waits
    assert waits or refusal.splitlines()[0] in job.failure


def test_a_limit_that_no_job_of_ours_will_lift_is_not_awaited_for_ever(
    clients, queue, job, monkeypatch
):
    monkeypatch.setenv("SLURM_JOB_ID", "1")
    clients.answer("sbatch", f"sbatch: error: AssocMaxSubmitJobLimit\n{POLICY}", fails=True)
    queue.update([job])
    queue.max_stalled_seconds = 0
    clients.answer("squeue", "1|RUNNING|cpu|None|beliefprobe\n2|RUNNING|cpu|None|other")
    queue.update([job])
    assert not job.ended
    clients.answer("squeue", "1|RUNNING|cpu|None|beliefprobe")
    queue.update([job])
    assert "AssocMaxSubmitJobLimit" in job.failure


def test_a_job_that_was_accepted_despite_a_timeout_is_not_submitted_twice(clients, queue, job):
    clients.answer("sbatch", "Socket timed out on send/recv operation", fails=True)
    queue.update([job])
    clients.answer("squeue", "9|PENDING|cpu|Priority|fit")
    queue.update([job])
    assert (job.id, len(clients.calls("sbatch"))) == ("9", 1)


def test_a_silent_controller_loses_no_job_but_is_given_up_in_the_end(clients, queue, job):
    queue.update([job])
    clients.answer("squeue", "Unable to contact slurm controller", fails=True)
    queue.update([job])
    assert not job.ended
    queue.max_stalled_seconds = 0
    with pytest.raises(SlurmError, match="Unable to contact"):
        queue.update([job])


def test_inside_a_job_only_the_way_to_slurm_is_passed_on(clients, queue, job, monkeypatch):
    for name in ("SLURM_JOB_ID", "SLURM_MEM_PER_NODE", "SLURM_CONF", "SQUEUE_PARTITION"):
        monkeypatch.setenv(name, "1")
    queue.update([job])
    for command in ("sbatch", "squeue"):
        variables = (clients.folder / f"{command}.env").read_text().splitlines()
        assert [v for v in variables if v.startswith(("SLURM_", "SQUEUE_"))] == ["SLURM_CONF=1"]
