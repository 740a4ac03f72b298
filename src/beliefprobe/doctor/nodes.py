"""Runs checkups on a cluster's nodes, each as a short Slurm job."""

import shlex
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from beliefprobe.doctor.checkup import Checkup, saved_findings
from beliefprobe.doctor.findings import Finding, examine
from snakemake_executor_plugin_beliefprobe_slurm.client import Slurm
from snakemake_executor_plugin_beliefprobe_slurm.options import sbatch_options
from snakemake_executor_plugin_beliefprobe_slurm.submissions import REMEDY, Queue, Submission

SECONDS_BETWEEN_POLLS = 3
MINUTES, MINUTES_PER_MODEL = 5, 5


@dataclass(frozen=True)
class Node:
    """One kind of node: what to check there, and the resources of the study's largest job."""

    name: str
    checkup: Checkup
    resources: Mapping[str, Any]

    @property
    def minutes(self) -> int:
        return MINUTES + MINUTES_PER_MODEL * len(self.checkup.models)


def examine_nodes(
    nodes: list[Node], queue: Queue, scratch: Path, wait_minutes: float
) -> dict[str, list[Finding]]:
    """Returns each node's findings. A job that has not started in `wait_minutes` is cancelled."""
    submissions = [_submission(node, scratch) for node in nodes]
    _await(submissions, queue, 60 * wait_minutes, 60 * max(node.minutes for node in nodes))
    return {
        node.name: [
            examine("limits", _check_limits, queue.slurm, node, remedy=REMEDY),
            *_findings(submission, _checkup_file(node, scratch), queue.latency_seconds),
        ]
        for node, submission in zip(nodes, submissions, strict=True)
    }


def _checkup_file(node: Node, scratch: Path) -> Path:
    return scratch / f"{node.name}.json"


def _submission(node: Node, scratch: Path) -> Submission:
    command = shlex.join(node.checkup.save(_checkup_file(node, scratch)))
    resources = {**node.resources, "runtime": node.minutes}
    return Submission(f"doctor-{node.name}-{scratch.name}", command, resources, scratch)


def _await(
    submissions: list[Submission], queue: Queue, seconds_to_start: float, seconds_to_run: float
) -> None:
    deadline = time.monotonic() + seconds_to_start
    try:
        while active := [submission for submission in submissions if not submission.ended]:
            queue.update(active)
            for submission in (submission for submission in active if not submission.ended):
                queued = submission.state in ("WAITING", "PENDING")
                if time.monotonic() > deadline + (0 if queued else seconds_to_run):
                    queue.cancel([submission])
                    submission.end(
                        f"The job is still {submission.state} ({submission.reason or 'no reason'}) "
                        "and has been withdrawn. If the cluster is busy, give a longer --wait."
                    )
            if not all(submission.ended for submission in active):
                time.sleep(SECONDS_BETWEEN_POLLS)
    finally:
        queue.cancel(submissions)


def _check_limits(slurm: Slurm, node: Node) -> str:
    options = sbatch_options(node.resources)
    slurm.try_out(options)
    return f"Slurm would take {shlex.join(options)}."


def _findings(submission: Submission, path: Path, latency_seconds: float) -> Iterator[Finding]:
    ran = submission.state not in ("WAITING", "PENDING") or not submission.failure
    last_written = submission.log if submission.failure else submission.receipt
    if ran and not _appears(last_written, latency_seconds):
        yield Finding(
            "shared folder",
            False,
            f"Nothing that Slurm job {submission.id} wrote can be seen in {path.parent}. Keep the "
            "study and its `results` on a file system that the nodes share, under the same path.",
        )
        return
    if found := saved_findings(path):
        yield Finding("shared folder", True, "The node and this host see each other's files.")
    yield from found
    if submission.failure and ran:
        said = " ".join(submission.log.read_text(errors="replace").splitlines()[-3:])
        remedy = "" if found else "The nodes must see this Python environment at the same path."
        yield Finding("job", False, f"{submission.failure} Its last words: {said} {remedy}".strip())
    elif submission.failure:
        yield Finding("job", False, submission.failure)


def _appears(path: Path, seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not path.exists() and time.monotonic() < deadline:
        time.sleep(1)
    return path.exists()
