"""Takes jobs through Slurm's queue: submits them when it has room, and learns how they ended."""

import os
import shlex
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from snakemake_executor_plugin_beliefprobe_slurm.client import (
    QueuedJob,
    Slurm,
    SlurmBusy,
    SlurmError,
)
from snakemake_executor_plugin_beliefprobe_slurm.options import granted_minutes, sbatch_options

MAX_STALLED_SECONDS = 3600
REMEDY = "Check the first block of the profile's config.yaml."


@dataclass
class Submission:
    """A shell command to run as a Slurm job, and how far it has got."""

    name: str
    """The same for the same work, also in a later run."""
    command: str
    resources: dict[str, Any]
    folder: Path
    """For its log, on a file system that the nodes share."""
    id: str | None = None
    state: str = "WAITING"
    """Slurm's word for it, once it is submitted."""
    reason: str = ""
    ended: bool = False
    failure: str | None = None
    last_seen: float = 0

    @property
    def is_queued(self) -> bool:
        """Whether it has not been seen to start."""
        return self.state in ("WAITING", "PENDING")

    @property
    def log(self) -> Path:
        """The file that takes the job's output."""
        return self.folder / f"{self.name}.{self.id}"

    @property
    def receipt(self) -> Path:
        """The file that a job leaves when it succeeds, as Slurm may forget it before we ask."""
        return Path(f"{self.log}.done")

    def end(self, failure: str | None = None) -> None:
        """Marks it as ended, with the reason if it failed."""
        self.ended, self.failure = True, failure


@dataclass
class Queue:
    """Submits and follows jobs, and waits while Slurm is full or does not answer."""

    slurm: Slurm
    say: Callable[[str], None]
    latency_seconds: float
    """How long a file that a node wrote may stay unseen here."""
    max_stalled_seconds: float = MAX_STALLED_SECONDS
    _stalled_since: float | None = None
    _has_answered: bool = False
    _is_waiting: bool = False

    def update(self, submissions: Sequence[Submission]) -> None:
        """Moves each submission on, with one call of squeue for all of them."""
        try:
            jobs = self.slurm.jobs()
        except SlurmError as error:
            # A Slurm that has never answered is set up wrongly, not busy.
            if self._has_answered and self._can_wait(error):
                return
            raise
        self._has_answered = True
        live = [job for job in jobs.values() if not job.ended]
        # The job that runs the workflow is in the queue too, but will never make room.
        if any(job.id != os.getenv("SLURM_JOB_ID") for job in live):
            self._stalled_since = None
        for submission in submissions:
            if submission.id:
                self._follow(submission, jobs.get(submission.id))
        waiting = [submission for submission in submissions if not submission.id]
        self._submit(waiting, {job.name: job.id for job in live})

    def cancel(self, submissions: Sequence[Submission]) -> None:
        """Cancels the submissions that Slurm has and that have not ended."""
        live = (submission for submission in submissions if not submission.ended)
        self.slurm.cancel([submission.id for submission in live if submission.id])

    def _submit(self, waiting: Sequence[Submission], live_ids: dict[str, str]) -> None:
        refusal = None
        for submission in waiting:
            # A killed run leaves its jobs behind, and so can an sbatch that timed out.
            submission.id = live_ids.get(submission.name)
            if not submission.id and not refusal:
                try:
                    submission.id = self._sbatch(submission)
                    self._stalled_since = None
                except SlurmBusy as error:
                    refusal = error
                except SlurmError as error:
                    submission.end(f"Slurm refused the job: {error}. {REMEDY}")
            if submission.id:
                submission.state, submission.last_seen = "PENDING", time.monotonic()
                self.say(f"{submission.name} is Slurm job {submission.id}.")
        if not refusal:
            self._is_waiting, self._stalled_since = False, None
        elif not self._can_wait(refusal):
            for submission in waiting:
                if not submission.id:
                    submission.end(f"Slurm goes on refusing the job: {refusal}. {REMEDY}")

    def _sbatch(self, submission: Submission) -> str:
        log = submission.folder.resolve() / submission.name
        command = f'{submission.command} && touch {shlex.quote(str(log))}."$SLURM_JOB_ID".done'
        options = sbatch_options(submission.resources)
        return self.slurm.submit_command(command, submission.name, log, options)

    def _can_wait(self, obstacle: SlurmError) -> bool:
        if not self._is_waiting:
            self.say(f"Waiting for Slurm: {obstacle}")
        now = time.monotonic()
        self._is_waiting, self._stalled_since = True, self._stalled_since or now
        return now - self._stalled_since <= self.max_stalled_seconds

    def _follow(self, submission: Submission, job: QueuedJob | None) -> None:
        if job:
            submission.state, submission.reason = job.state, job.reason
            submission.last_seen = time.monotonic()
        if submission.state == "COMPLETED" or submission.receipt.exists():
            submission.state = "COMPLETED"
            submission.end()
        elif not job:
            if time.monotonic() - submission.last_seen >= self.latency_seconds:
                submission.end(f"Slurm job {submission.id} has left the queue without finishing.")
        elif job.cannot_start:
            with suppress(SlurmError):
                self.slurm.cancel([job.id])
            submission.end(f"Slurm job {job.id} can never start ({job.reason}). {REMEDY}")
        elif job.state == "TIMEOUT" and (minutes := _minutes_left(submission.resources)):
            self.say(f"Slurm job {job.id} reached max_hours. Its work goes on in a new job.")
            submission.id, submission.resources["runtime"] = None, minutes
        elif job.ended:
            submission.end(f"Slurm job {job.id} ended as {job.state}.")


def _minutes_left(resources: dict[str, Any]) -> int:
    """What `max_hours` cut from the time that the job asked for."""
    return max(0, resources.get("runtime", 0) - (granted_minutes(resources) or 0))
