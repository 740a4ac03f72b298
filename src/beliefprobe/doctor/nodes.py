"""Runs checkups on a cluster's nodes, each as a short Slurm job."""

import shlex
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from beliefprobe.doctor.checkup import Checkup, saved_findings
from beliefprobe.doctor.findings import Finding
from snakemake_executor_plugin_beliefprobe_slurm.options import sbatch_options
from snakemake_executor_plugin_beliefprobe_slurm.submissions import Queue, Submission

SECONDS_BETWEEN_POLLS = 2
MINUTES, MINUTES_PER_MODEL = 5, 5


@dataclass(frozen=True)
class Node:
    """One kind of node: what to check there, and the resources of the study's largest job."""

    name: str
    checkup: Checkup
    resources: Mapping[str, Any]


def examine_nodes(
    nodes: list[Node], queue: Queue, scratch: Path, wait_minutes: float
) -> dict[str, list[Finding]]:
    """Returns each node's findings. A job that has not started in `wait_minutes` is cancelled."""
    checkups = [_submission(node, scratch) for node in nodes]
    # `sbatch --test-only` takes jobs that then pend for ever, so real ones try the limits.
    largest = [
        Submission(f"limits-{node.name}-{scratch.name}", "true", dict(node.resources), scratch)
        for node in nodes
    ]
    deadline = time.monotonic() + 60 * wait_minutes
    try:
        while waited_for := [submission for submission in checkups if not submission.ended]:
            queue.update([submission for submission in checkups + largest if not submission.ended])
            for submission in waited_for:
                _withdraw_if_late(submission, queue, deadline)
            time.sleep(SECONDS_BETWEEN_POLLS)
    finally:
        queue.cancel(checkups + largest)
    return {
        node.name: [
            _limits(large),
            *_findings(checkup, _checkup_file(node, scratch), queue.latency_seconds),
        ]
        for node, checkup, large in zip(nodes, checkups, largest, strict=True)
    }


def _checkup_file(node: Node, scratch: Path) -> Path:
    return scratch / f"{node.name}.json"


def _submission(node: Node, scratch: Path) -> Submission:
    command = shlex.join(node.checkup.save(_checkup_file(node, scratch)))
    minutes = MINUTES + MINUTES_PER_MODEL * len(node.checkup.models)
    resources = {**node.resources, "runtime": minutes}
    return Submission(f"doctor-{node.name}-{scratch.name}", command, resources, scratch)


def _withdraw_if_late(submission: Submission, queue: Queue, start_by: float) -> None:
    # Slurm ends a job that runs too long, but not one that it has suspended.
    deadline = start_by + (0 if submission.is_queued else 60 * submission.resources["runtime"])
    if not submission.ended and time.monotonic() > deadline:
        queue.cancel([submission])
        submission.end(
            f"The job was still {submission.state} ({submission.reason or 'no reason given'}), "
            "and has been withdrawn. If the cluster is busy, give a longer --wait."
        )


def _limits(largest: Submission) -> Finding:
    asked = shlex.join(sbatch_options(largest.resources))
    if largest.failure and largest.is_queued:
        return Finding("limits", False, f"{largest.failure} It asked for {asked}.")
    if not largest.id:
        return Finding("limits", False, "The queue had no room to try them. Try again later.")
    return Finding("limits", True, f"Slurm takes {asked}.")


def _findings(submission: Submission, path: Path, latency_seconds: float) -> Iterator[Finding]:
    if submission.is_queued:
        yield Finding("job", False, str(submission.failure))
        return
    last_written = submission.log if submission.failure else submission.receipt
    if not _appears(last_written, latency_seconds):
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
    if submission.failure:
        said = " ".join(submission.log.read_text(errors="replace").splitlines()[-3:])
        remedy = "" if found else "The nodes must see this Python environment at the same path."
        yield Finding("job", False, f"{submission.failure} Its log ends: {said} {remedy}".strip())


def _appears(path: Path, seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not path.exists() and time.monotonic() < deadline:
        time.sleep(1)
    return path.exists()
